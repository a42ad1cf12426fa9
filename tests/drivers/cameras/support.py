"""Real producers, and patient ways to take frames."""

import time
from pathlib import Path

import cv2
import genicam
import numpy as np
import pytest

from lineglass_drivers.cameras.base import EndOfFrames

PATIENCE_S = 30
TLSIMU_MONO, TLSIMU_COLOUR = "SN_InterfaceA_0", "SN_InterfaceA_1"


def viky_cti():
    return Path(genicam.__file__).parent / "viky.cti"


def tlsimu_cti():
    path = Path(__file__).resolve().parents[3] / ".test-peers/genicam-1.4.0/genicam/TLSimu.cti"
    if not path.is_file():
        pytest.skip("needs TLSimu.cti: uv pip install --no-deps --target .test-peers/genicam-1.4.0 genicam==1.4.0")
    return path


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.001)
    return value


def take(camera):
    return wait_until(lambda: camera.grab(0.05))


def take_all(camera):
    frames = []
    try:
        while True:
            frames.append(take(camera))
    except EndOfFrames:
        return frames


def picture(seed, shape=(48, 64)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def encoded(seed, suffix=".png"):
    return cv2.imencode(suffix, picture(seed))[1].tobytes()


def save_pictures(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(count):
        (folder / f"{seed:03d}.png").write_bytes(encoded(seed))
    return folder


def save_video(path, count, fps=25.0, colour=False):
    """A lossless video of `picture(0)`, `picture(1)` and so on."""
    video = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"FFV1"), fps, (64, 48), colour)
    for seed in range(count):
        video.write(picture(seed, (48, 64, 3) if colour else (48, 64)))
    video.release()
    return path
