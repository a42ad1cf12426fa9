"""Draw findings over their image."""

from collections.abc import Sequence

import cv2
import numpy as np

from lineglass.defects.findings import Region
from lineglass.findings import Findings
from lineglass.hardness.indentation import Indentation
from lineglass.judgement import Point
from lineglass_drivers.frame import Image

Colour = tuple[int, int, int]
GREEN, AMBER, RED, BLUE = (90, 220, 60), (0, 190, 255), (60, 60, 255), (255, 190, 90)
SUBPIXEL_BITS = 4
JPEG_SIDE_PX = 65_500  # the longest that the format takes


def eight_bit(image: Image) -> Image:
    return image if image.dtype == np.uint8 else cv2.convertScaleAbs(image, alpha=255 / 65535)


def displayable(image: Image) -> Image:
    """A fresh 8-bit BGR copy."""
    image = eight_bit(image)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()


def jpeg_of(image: Image, longest_side_px: int = JPEG_SIDE_PX, quality: int = 95) -> bytes:
    """Of an 8-bit image, reduced if it is larger."""
    height, width = image.shape[:2]
    if (reduction := longest_side_px / max(height, width)) < 1:
        size = max(1, round(width * reduction)), max(1, round(height * reduction))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def draw_findings(image: Image, findings: Findings) -> Image:
    return draw_regions(draw_indentations(image, findings.indentations or ()), findings.regions or ())


def draw_indentations(image: Image, indentations: Sequence[Indentation]) -> Image:
    """Diagonals and their lengths: green where `ok`, amber for review."""
    canvas = displayable(image)
    for indentation in indentations:
        colour = GREEN if indentation.status == "ok" else AMBER
        for pair in (indentation.vertices[0::2], indentation.vertices[1::2]):
            _outline(canvas, pair, colour)
        for x, y in indentation.vertices:
            cv2.circle(canvas, (round(x), round(y)), 6 * _pen(canvas), colour, _pen(canvas), cv2.LINE_AA)
        words = f"{np.mean(indentation.diagonals_px):.1f} px {indentation.status}"
        _caption(canvas, words, indentation.vertices, colour)
    return canvas


def draw_regions(image: Image, regions: Sequence[Region]) -> Image:
    """Defects in red with class, confidence and round; harmless regions in blue."""
    canvas = displayable(image)
    for region in reversed(regions):
        _outline(canvas, region.outline, RED if region.defect else BLUE)
        if region.defect:
            _caption(canvas, f"{region.label} {region.confidence:.2f} r{region.round}", region.outline, RED)
    return canvas


def _pen(canvas: Image) -> int:
    return max(1, round(int(max(canvas.shape)) / 1000))


def _outline(canvas: Image, points: Sequence[Point], colour: Colour) -> None:
    fixed = np.round(np.array(points) * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(canvas, [fixed], True, colour, _pen(canvas), cv2.LINE_AA, SUBPIXEL_BITS)


def _caption(canvas: Image, words: str, points: Sequence[Point], colour: Colour) -> None:
    """Write above the topmost point, kept inside the picture."""
    font, scale, pen = cv2.FONT_HERSHEY_SIMPLEX, max(0.4, max(canvas.shape) / 1800), _pen(canvas)
    (width, height), descent = cv2.getTextSize(words, font, scale, pen)
    x, y = min(points, key=lambda point: point[1])
    left = round(max(0, min(x - width / 2, canvas.shape[1] - width)))
    base = round(max(height + 2, y - 8 * pen - descent))
    cv2.rectangle(canvas, (left - 2, base - height - 2), (left + width + 2, base + descent), (0, 0, 0), cv2.FILLED)
    cv2.putText(canvas, words, (left, base), font, scale, colour, pen, cv2.LINE_AA)
