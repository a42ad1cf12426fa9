"""Real images as other microscopes and specimens might show them, each with its label."""

import cv2
import numpy as np

WORKING_WIDTH_PX = 1280


def scaled(image, label, factor):
    copy = cv2.resize(
        image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    )
    vertices, diagonals = np.array(label["vertices"]), np.array(label["diagonal_px"])
    return copy, {"vertices": (vertices + 0.5) * factor - 0.5, "diagonal_px": diagonals * factor}


def bowed(grey, vertices, sink):
    """Draw the middles of the sides in, and leave the tips where they are."""
    centre, rows, columns = complex(*vertices.mean(axis=0)), *np.indices(grey.shape, np.float32)
    spots = (columns + 1j * rows - centre) / (complex(*vertices[0]) - centre)
    stretch = sink * np.abs(np.sin(2 * np.angle(spots))) * np.exp(-(np.maximum(abs(spots) - 1, 0) ** 2))
    sources = (
        np.float32(place + stretch * (place - middle))
        for place, middle in ((columns, centre.real), (rows, centre.imag))
    )
    return cv2.remap(grey, *sources, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def roughened(grey, vertices, texture):
    """The indenter flattens most of the texture."""
    inside = cv2.fillPoly(np.zeros(grey.shape, np.float32), [vertices.round().astype(np.int32)], 1)
    relief = cv2.resize(texture, grey.shape[::-1]) / texture.mean() - 1
    return 0.85 * grey * (1 + relief * (0.55 - 0.33 * inside))


def spoilt_copies(image, label, texture, rng):
    """Yield (kind, copy, label). `texture` is a grey image of a bare surface."""
    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    grey, label = scaled(grey, label, min(WORKING_WIDTH_PX / grey.shape[1], 1))
    vertices, diagonal = label["vertices"], label["diagonal_px"][1]
    yield "Shrunk to 35 to 70 px", *scaled(grey, label, min(rng.uniform(35, 70) / diagonal, 0.8))
    yield "Enlarged by half", *scaled(grey, label, 1.5)
    corner = np.maximum(vertices.min(axis=0) - 0.055 * diagonal - 3, 0).astype(int)
    right, bottom = (vertices.max(axis=0) + 0.055 * diagonal + 4).astype(int)
    yield (
        "Filling 90% of the frame",
        grey[corner[1] : bottom, corner[0] : right],
        label | {"vertices": vertices - corner},
    )

    rows, columns = np.indices(grey.shape) / grey.shape[1] - rng.uniform(0.2, 0.7, (2, 1, 1))
    for kind, copy in (
        ("Gamma 0.45 or 2.2", 255 * (grey / 255) ** rng.choice([0.45, 2.2])),
        ("Inverted", 255 - grey),
        ("Blue or red light", grey[..., None] * np.array([1, 0.08, 0.03])[:: rng.choice([1, -1])]),
        ("Overexposed red", grey[..., None] * np.array([0.1, 0.35, 2.5])),
        ("Vignetted", grey * np.exp(-4 * (rows**2 + columns**2))),
        ("Blurred by 2 px", cv2.GaussianBlur(grey, (0, 0), 2)),
        ("Noisy", rng.normal(grey, 0.25 * grey.std())),
        ("On real texture", roughened(grey, vertices, texture)),
        ("Sides sunk in", bowed(grey, vertices, 0.12)),
        ("Sides piled up", bowed(grey, vertices, -0.07)),
    ):
        yield kind, np.rint(copy).clip(0, 255).astype(np.uint8), label
