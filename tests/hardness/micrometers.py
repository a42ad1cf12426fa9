"""Synthetic stage micrometers with exact scales."""

import cv2
import numpy as np


def micrometer(pitch_px, *, tilt_deg=0.0, axes="x", aspect=1.0, bright=False, blur_px=1.0, size=(800, 600), seed=0):
    """A hundred divisions with longer fifth and tenth lines, numerals, dust, vignetting and noise.

    A pixel is `aspect` times as tall as it is wide; `pitch_px` counts in pixel widths.
    """
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[: size[1], : size[0]].astype(np.float32)
    x, y = x - size[0] / 2 - rng.uniform(0, 9), (y - size[1] / 2) * aspect
    cos, sin = np.cos(np.radians(tilt_deg)), np.sin(np.radians(tilt_deg))
    u, v = x * cos + y * sin, y * cos - x * sin
    ink = np.zeros(x.shape, np.float32)
    for along, across in [{"x": (u, v), "y": (v, u)}[axis] for axis in axes]:
        count = np.round(along / pitch_px)
        length = np.select([count % 10 == 0, count % 5 == 0], [90, 65], 40)
        cover = (max(0.1 * pitch_px, 0.6) + 0.5 - abs(along - count * pitch_px)).clip(0, 1)
        ink = np.maximum(ink, cover * (abs(across) < length) * (abs(count) <= 50)).astype(np.float32)
    marks = np.zeros(x.shape, np.uint8)
    cv2.putText(marks, "0   10   20   0.01 mm", (40, 90), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 255, 3)
    for spot in rng.uniform(0, size, (25, 2)):
        cv2.circle(marks, spot.astype(int).tolist(), int(rng.integers(2, 9)), 255, -1)
    ink = cv2.GaussianBlur(np.maximum(ink, marks / np.float32(255)), (0, 0), blur_px)
    light = (40 + 170 * ink if bright else 210 - 170 * ink) * (1 - 0.35 * (x**2 + y**2) / (size[0] / 2) ** 2 / 2)
    return (light + rng.normal(0, 3, x.shape)).clip(0, 255).astype(np.uint8)
