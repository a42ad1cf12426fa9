"""Find and measure the Vickers indentations in an image."""

import cv2
import numpy as np

from lineglass.hardness.indentation import Indentation
from lineglass_drivers.frame import Image


def measure_indentations(image: Image) -> list[Indentation]:
    """Return the indentations, the one under test first."""
    grey = image if image.ndim == 2 else image[..., :3].mean(2)
    grey = cv2.normalize(grey.astype(np.float32), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    dark = cv2.threshold(cv2.GaussianBlur(grey, (5, 5), 0), 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    dark = cv2.morphologyEx(dark, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    found = []
    for contour in cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        hull = cv2.convexHull(contour).reshape(-1, 2)
        rect = cv2.minAreaRect(hull)
        if min(rect[1]) < max(20, 0.9 * max(rect[1])) or cv2.contourArea(hull) < 0.85 * rect[1][0] * rect[1][1]:
            continue
        v = np.array([hull[np.argmax(hull @ (c - rect[0]))] for c in cv2.boxPoints(rect)], float)
        d = np.linalg.norm(v[:2] - v[2:], axis=1)
        found.append(
            Indentation(status="ok", vertices=v.tolist(), diagonals_px=d.tolist(), uncertainty_px=3, confidence=0.9)
        )
    return sorted(found, key=lambda f: np.linalg.norm(np.mean(f.vertices, 0) - np.array(grey.shape[::-1]) / 2))


def warm_up() -> None:
    """Load every kernel, so that the first image is as quick as the rest."""
    measure_indentations(np.zeros((64, 64), np.uint8))
