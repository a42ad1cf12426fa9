"""Decode what can be replayed: image files, videos and recordings."""

import itertools
import logging
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame, Unreadable
from lineglass_drivers.futures import results_in_order
from lineglass_drivers.images import check_pixels, find_images, read_image
from lineglass_drivers.recording.entries import Cut, RecordedFrame
from lineglass_drivers.recording.reader import is_recording, read_recording

log = logging.getLogger(__name__)

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"})
DECODERS = 2

Frames = Generator[Frame | Unreadable, None, None]


@dataclass(frozen=True)
class Footage:
    frames_from: Callable[[int], Frames]
    """The frames from this index on. Their `taken_s` means nothing."""
    timed: bool
    """Whether frames have a `recorded_s`."""


def find_footage(path: Path) -> Footage:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if is_recording(path):
        return Footage(partial(_recorded_frames, path), timed=True)
    if path.is_file() and path.suffix.lower() in VIDEO_SUFFIXES:
        return Footage(partial(_video_frames, path), timed=True)
    return Footage(partial(_image_frames, find_images([path])), timed=False)


def image_frame(path: Path) -> Frame | Unreadable:
    try:
        pixels = read_image(path)
    except InputError as error:
        return Unreadable(str(path), str(error))
    return Frame(pixels, str(path), taken_s=0.0, bit_depth=8 * pixels.itemsize)


def _image_frames(paths: list[Path], first: int) -> Frames:
    """Decoding a PNG file takes longer than inspecting it, so a few are decoded at once."""
    decoders = ThreadPoolExecutor(DECODERS)
    try:
        yield from results_in_order((decoders.submit(image_frame, path) for path in paths[first:]), DECODERS)
    finally:
        decoders.shutdown(wait=False, cancel_futures=True)


def _video_frames(path: Path, first: int) -> Frames:
    # An absolute path, because FFmpeg reads a name such as "tcp:1.avi" as an address.
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        check_pixels(round(video.get(cv2.CAP_PROP_FRAME_WIDTH)), round(video.get(cv2.CAP_PROP_FRAME_HEIGHT)))
        for index in itertools.count():
            if not video.grab():
                break
            if index < first:
                continue
            source = f"{path}#{index}"
            decoded, pixels = video.retrieve()
            if not decoded:
                yield Unreadable(source, f"{source}: this frame cannot be decoded")
                continue
            if np.array_equal(pixels[..., 0], pixels[..., 1]) and np.array_equal(pixels[..., 1], pixels[..., 2]):
                pixels = pixels[..., 0].copy()  # The decoder gives a grey video three equal channels.
            yield Frame(pixels, source, taken_s=0.0, recorded_s=video.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        if index == 0 and first == 0:
            yield Unreadable(str(path), f"{path}: not a readable video")
        elif index < (promised := round(video.get(cv2.CAP_PROP_FRAME_COUNT))):
            log.warning("%s: ends after %d frames, though its header gives %d", path, index, promised)
    except InputError as error:
        yield from [Unreadable(str(path), f"{path}: {error}")][first:]
    finally:
        video.release()


def _recorded_frames(path: Path, first: int) -> Frames:
    for entry in read_recording(path, pixels_from=first):
        if isinstance(entry, Cut):
            log.warning("%s", entry)
        elif isinstance(entry, RecordedFrame) and entry.frame is not None:
            yield entry.frame
