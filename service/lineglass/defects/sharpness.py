"""Measure the detail of a frame in each direction, which defocus, motion, haze and noise take away."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lineglass.defects.stored import Floats

DIRECTIONS = 8
"""Motion spares the detail that runs along it, so each direction is judged alone."""
WAVELENGTHS_PX = 6, 16
"""In working pixels. The shorter is that of the smallest defects; any finer detail is mostly sensor noise."""
BANDS = len(WAVELENGTHS_PX) * DIRECTIONS + 1
"""The last is the shorter wavelength in the dullest half of the frame, as under a smear on the lens."""
PATCH_PX = 24
PATCHES = 800
BEND = np.array([1, -2, 1], np.float32) / np.float32(np.sqrt(6))
"""Applied along both axes, it keeps the power of white noise and removes shading, edges and streaks."""
PLASTIC_NUMBER = 1.324718
"""Multiples of its inverse powers cover a square evenly, in no rows that a regular pattern could fall between."""


class Detail(NamedTuple):
    """Standard deviations, with white at 1."""

    bands: Floats
    """In each of `BANDS`, less what the noise accounts for, since that stays on a blurred frame."""
    noise: float


def _wavelets() -> Floats:
    """(pixels of a patch, wavelengths x directions x 2 phases): windowed waves of mean 0 and length 1."""
    taper = np.hanning(PATCH_PX + 2)[1:-1]
    window = np.outer(taper, taper).ravel()
    angles = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
    rows, columns = np.indices((PATCH_PX, PATCH_PX)).reshape(2, -1, 1) - (PATCH_PX - 1) / 2
    along = columns * np.cos(angles) + rows * np.sin(angles)
    phases = 2 * np.pi * np.hstack([along / wavelength for wavelength in WAVELENGTHS_PX])
    waves = np.stack([np.cos(phases), np.sin(phases)], -1).reshape(len(window), -1)
    waves = window[:, None] * (waves - np.average(waves, 0, window))
    return np.asarray(waves / np.linalg.norm(waves, axis=0), np.float32)


_WAVELETS = _wavelets()
_PLACES = np.outer(PLASTIC_NUMBER ** np.array([-1.0, -2.0]), np.arange(PATCHES)) % 1
_HALVES = np.vstack([_PLACES < 0.5, _PLACES >= 0.5]) / np.float32(PATCHES / 2)


def measure_detail(grey: Floats) -> Detail:
    """From a fixed number of patches spread over `grey`."""
    if min(grey.shape) < PATCH_PX:
        grey = np.pad(grey, PATCH_PX // 2, "symmetric")
    patches = sliding_window_view(grey, (PATCH_PX, PATCH_PX))
    rows, columns = (_PLACES * np.array(patches.shape[:2])[:, None]).astype(np.intp)
    responses = patches[rows, columns].reshape(PATCHES, -1) @ _WAVELETS
    energies = (responses[:, ::2] ** 2 + responses[:, 1::2] ** 2) / 2
    powers = np.append(energies.mean(0), (_HALVES @ energies[:, :DIRECTIONS]).mean(1).min())
    noise = cv2.norm(cv2.sepFilter2D(grey, -1, BEND, BEND), cv2.NORM_L2SQR) / grey.size
    return Detail(np.sqrt(np.maximum(powers - np.float32(noise), 0)), noise**0.5)
