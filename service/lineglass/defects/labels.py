"""Read a folder of labelled pictures: what each shows, where its defects are, and which part it is of."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np
from numpy.typing import NDArray

from lineglass.defects.labels_polygons import Drawing, Outline, read_drawings
from lineglass.tables import read_table
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image
from lineglass_drivers.images import SUFFIXES, find_images, read_image

Mask = NDArray[np.bool_]

GOOD = "good"
LINE_WIDTH_PX = 5
"""How wide a crack is taken to be where it is drawn as a line."""
MAX_MASK_SHARE = 0.9
"""A mask that marks more of its image than this is black on white by mistake."""


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    kind: str
    """`good`, or its chief kind of defect."""
    part: str
    """Images of one physical part share this."""
    mask_files: tuple[tuple[str, Path], ...] = ()
    drawing: Drawing | None = None

    def load(self) -> tuple[Image, dict[str, Mask]]:
        """The image, and a mask for each kind of defect on it."""
        image = read_image(self.path)
        shape = image.shape[:2]
        masks = {kind: self._read_mask(file, shape) for kind, file in self.mask_files}
        if self.drawing:
            self._check_size(self.drawing.file, self.drawing.size or shape[::-1], shape)
            for outline in self.drawing.outlines:
                drawn = _draw(outline, shape)
                if not drawn.any():
                    raise InputError(f"{self.drawing.file}: a {outline.kind!r} lies outside {self.path.name}")
                masks[outline.kind] = drawn | masks.get(outline.kind, False)
        return image, masks

    def _read_mask(self, file: Path, shape: tuple[int, ...]) -> Mask:
        levels = np.atleast_3d(read_image(file)).max(axis=2)
        self._check_size(file, levels.shape[::-1], shape)
        ringing = levels.max() // 2 if file.suffix.lower() in (".jpg", ".jpeg") else 0
        mask: Mask = levels > ringing
        if not mask.any():
            raise InputError(f"{file}: the mask is all black; paint the defect white, or move the image to {GOOD}/")
        if mask.mean() > MAX_MASK_SHARE:
            raise InputError(f"{file}: the mask marks {mask.mean():.0%} of the image; defects are white on black")
        return mask

    def _check_size(self, file: Path, size: tuple[int, ...], shape: tuple[int, ...]) -> None:
        if size != shape[::-1]:
            raise InputError(
                f"{file}: the mask's size is {size[0]}x{size[1]}, but {self.path} is {shape[1]}x{shape[0]}; "
                "label the image at its own size"
            )


def read_labelled_folder(folder: Path) -> list[LabelledImage]:
    """List the images of a teaching folder, in name order. Pixels are read, and sizes checked, by `load`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    paths = [path for path in _visible(folder, find_images([folder])) if not _in_masks(folder, path)]
    index = _ImageIndex(folder, paths)
    mask_files, drawings = _find_masks(folder, paths), _find_drawings(folder, index)
    drawn_kinds = {outline.kind for drawing in drawings.values() for outline in drawing.outlines}
    has_good_folder = any(_top_folder(folder, path).casefold() == GOOD for path in paths)
    labelled, unlabelled = [], []
    for path in paths:
        image = LabelledImage(path, GOOD, path.relative_to(folder).as_posix(), mask_files[path], drawings.get(path))
        top_folder = _top_folder(folder, path)
        if kind := _kind(image, top_folder, filed_as_defective=has_good_folder or top_folder in drawn_kinds):
            labelled.append(replace(image, kind=kind))
        else:
            unlabelled.append(path)
    if unlabelled:
        raise InputError(_explain_unlabelled(folder, unlabelled))
    parts = _read_parts(folder / "parts.csv", index)
    return [replace(image, part=parts.get(image.path, image.part)) for image in labelled]


class _ImageIndex:
    """Finds the image that a label file means, though the name was written on another machine."""

    def __init__(self, folder: Path, paths: list[Path]) -> None:
        self.paths = paths
        self._folder = folder
        self._by_path: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self._by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in paths:
            for spelling in (path, path.with_suffix("")):
                names = _names(spelling.relative_to(folder))
                self._by_path[names].append(path)
                for ending in _endings(names):
                    self._by_ending[ending].append(path)

    def find(self, name: str, named_in: Path) -> Path | None:
        """The image beside the naming file, or else the one whose path ends `name` or ends in it."""
        names = tuple(part for part in _names(name) if part != "..")
        beside = _names(named_in.parent.relative_to(self._folder)) + names
        matches = [self._by_path.get(beside), self._by_ending.get(names), *map(self._by_path.get, _endings(names))]
        found = next(filter(None, matches), [])
        if len(found) > 1:
            raise InputError(f"{named_in}: {name!r} could be {found[0]} or {found[1]}; give its folder and suffix")
        return found[0] if found else None


def _read_parts(file: Path, index: _ImageIndex) -> dict[Path, str]:
    """Images may be left out, and rows may outlive their images; both at once suggest a mistyped name."""
    if not file.exists():
        return {}
    parts: dict[Path, str] = {}
    strays = []
    for row in read_table(file, ("image", "file", "filename", "path"), ("part", "part_id")):
        path, part = index.find(row.text("image"), file), " ".join(row.text("part").split())
        if path is None:
            strays.append(row)
        elif parts.setdefault(path, part) != part:
            raise row.error(f"{row.text('image')} is already listed as part {parts[path]!r}")
    unlisted = [path for path in index.paths if path not in parts]
    if strays and unlisted:
        raise strays[0].error(f"there is no image {strays[0].text('image')!r}, and no row for {unlisted[0]}")
    return parts


def _endings(names: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [names[start:] for start in range(len(names))]


def _names(path: Path | str) -> tuple[str, ...]:
    return PureWindowsPath(str(path).casefold()).parts


def _visible(folder: Path, paths: Iterable[Path]) -> list[Path]:
    """Leave out what operating systems and editors hide, such as the `._` twin of each file from a Mac."""
    return [path for path in paths if not any(name.startswith(".") for name in path.relative_to(folder).parts)]


def _top_folder(folder: Path, path: Path) -> str:
    names = path.relative_to(folder).parts
    return names[0] if len(names) > 1 else ""


def _in_masks(folder: Path, path: Path) -> bool:
    return _top_folder(folder, path).casefold() == "masks"


def _find_masks(folder: Path, paths: list[Path]) -> dict[Path, tuple[tuple[str, Path], ...]]:
    """The mask of `<kind>/<stem>.jpg` is `masks/<kind>/<stem>.png`, or `<stem>_mask.png` there."""
    files = {
        _names(file.relative_to(folder).with_suffix(""))[1:]: file
        for file in sorted(folder.rglob("*"))
        if _in_masks(folder, file) and file.suffix.lower() in SUFFIXES
    }
    masks: dict[Path, tuple[tuple[str, Path], ...]] = {}
    for path in paths:
        kind = _top_folder(folder, path)
        *folders, stem = _names(path.relative_to(folder).with_suffix(""))
        file = files.get((*folders, stem)) or files.get((*folders, f"{stem}_mask"))
        masks[path] = ((kind, file),) if file and kind.casefold() not in ("", GOOD) else ()
    return masks


def _find_drawings(folder: Path, index: _ImageIndex) -> dict[Path, Drawing]:
    drawings: dict[Path, Drawing] = {}
    by_stem = {path.with_suffix(""): path for path in index.paths}
    for file in _visible(folder, sorted(folder.rglob("*.[jJ][sS][oO][nN]"))):
        in_file = read_drawings(file)
        beside = by_stem.get(file.with_suffix("")) if len(in_file) == 1 else None
        for drawing in in_file:
            path = beside or index.find(drawing.image_name, file)
            if path in drawings:
                raise InputError(f"{path} is labelled twice, in {drawings[path].file} and {file}; keep one")
            if path:
                defects = [outline for outline in drawing.outlines if outline.kind.casefold() != GOOD]
                drawings[path] = replace(drawing, outlines=defects)
    return drawings


def _kind(image: LabelledImage, top_folder: str, *, filed_as_defective: bool) -> str | None:
    """What the image's labels and its place say that it shows; None where they leave that open."""
    kinds = [kind for kind, _ in image.mask_files]
    if image.drawing:
        kinds += [outline.kind for outline in image.drawing.outlines]
        if kinds and top_folder.casefold() == GOOD:
            raise InputError(f"{image.path} is in {top_folder}/, but {image.drawing.file} marks a {kinds[0]!r} on it")
    if kinds:
        return top_folder if top_folder in kinds else kinds[0]
    return GOOD if top_folder.casefold() == GOOD or (image.drawing and not filed_as_defective) else None


def _explain_unlabelled(folder: Path, paths: list[Path]) -> str:
    first = paths[0].relative_to(folder)
    mask = "masks" / (first if _top_folder(folder, paths[0]) else "<kind>" / first).with_suffix(".png")
    others = f" (nor have {len(paths) - 1} more images)" if len(paths) > 1 else ""
    return (
        f"{paths[0]} has no mask{others}: add {mask}, outline its defect in a LabelMe or COCO file, "
        f"or move it to {GOOD}/ if it has none"
    )


def _draw(outline: Outline, shape: tuple[int, ...]) -> Mask:
    sixteenths = [np.round((np.array(outline.points) - 0.5) * 16).astype(np.int32)]
    canvas = np.zeros(shape, np.uint8)
    if outline.closed:
        cv2.fillPoly(canvas, sixteenths, 1, shift=4)
    else:
        cv2.polylines(canvas, sixteenths, False, 1, LINE_WIDTH_PX, shift=4)
    return canvas.astype(bool)
