"""The labelled images of a teach-in: checked, split into folds by part, and handed out as pictures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from lineglass.defects.labels import GOOD, LabelledImage
from lineglass.defects.part import learn_belt
from lineglass.defects.recursion import HARMLESS
from lineglass.defects.scene import Setup
from lineglass.defects.search import UNKNOWN
from lineglass.defects.teach_picture import Picture
from lineglass.defects.view import make_view, reduction_for
from lineglass.threads import available_cores
from lineglass_drivers.errors import InputError

FOLDS = 5
MIN_GOOD_PARTS = 3
MIN_DEFECTIVE_PARTS = 2
"""Of each kind: one to learn from while the other is held out."""
SETUP_FRAMES = 40

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""
Item = TypeVar("Item")
Result = TypeVar("Result")


class Course:
    """Images are read afresh for each pass, so memory does not hold their pixels."""

    def __init__(self, images: Sequence[LabelledImage], jobs: int | None, progress: Progress | None) -> None:
        self.images, self._jobs, self._progress = images, jobs or available_cores(), progress
        self.kinds = _check_classes(images)
        self.good = np.array([image.kind == GOOD for image in images])
        self.parts = np.unique([image.part for image in images], return_inverse=True)[1]
        self.folds = deal_folds(images)
        self.fold_count = int(self.folds.max()) + 1
        copies = Counter((image.part, image.kind) for image in images)
        self.weights = np.array([copies[image.part, image.kind] ** -0.5 for image in images], np.float32)
        """Several images of one part say more than one, but less than as many parts would."""
        self.setup = _learn_setup([image for image in images if image.kind == GOOD])
        if self.setup.belt and not self._defects_lie_on_parts():
            self.setup = self.setup.model_copy(update={"belt": None})

    def _defects_lie_on_parts(self) -> bool:
        """If they do not, what was taken for the belt is the product itself."""
        defective = np.flatnonzero(~self.good)
        pictures = (self.picture(index) for index in defective[_spread(len(defective))])
        return bool(np.mean([picture.shows_part and len(picture.cover[0]) > 0 for picture in pictures]) >= 0.9)

    def picture(self, index: int) -> Picture:
        image = self.images[index]
        pixels, masks = image.load()
        if (pixels.ndim == 3) != self.setup.colour:
            found, others = ("grey", "colour") if self.setup.colour else ("colour", "grey")
            raise InputError(f"{image.path} is {found}, but other images are {others}; teach on one colour mode")
        truth = np.zeros(pixels.shape[:2], np.uint8)
        for kind, mask in masks.items():
            truth[mask] = self.kinds.index(kind) + 1
        try:
            return Picture(self.setup.view(pixels), truth, self.setup)
        except InputError as error:
            raise InputError(f"{image.path}: {error}") from error

    def each(self, stage: str, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Map `work` over `items` on the allowed threads, reporting progress."""
        todo, results = list(items), []
        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                for result in pool.map(work, todo) if self._jobs > 1 else map(work, todo):
                    results.append(result)
                    if self._progress:
                        self._progress(stage, len(results), len(todo))
            finally:
                pool.shutdown(cancel_futures=True)
        return results


def _kinds_on(image: LabelledImage) -> set[str]:
    drawn = [outline.kind for outline in image.drawing.outlines] if image.drawing else []
    return {image.kind, *drawn, *(kind for kind, _ in image.mask_files)}


def _check_classes(images: Sequence[LabelledImage]) -> list[str]:
    """The kinds of defect, given that every class has parts enough."""
    parts: dict[str, set[str]] = defaultdict(set, {GOOD: set()})
    for image in images:
        for kind in _kinds_on(image):
            parts[kind].add(image.part)
    if len(parts) == 1:
        raise InputError(f"there are no defective images; add at least {MIN_DEFECTIVE_PARTS} parts with a defect")
    if UNKNOWN in parts:
        raise InputError(f"{UNKNOWN!r} is the label of regions unlike anything taught; give that class another name")
    for kind, names in parts.items():
        needed = MIN_GOOD_PARTS if kind == GOOD else MIN_DEFECTIVE_PARTS
        if len(names) < needed:
            raise InputError(
                f"the class {kind!r} has too few parts: {len(names)}, where cross-validation needs {needed} or more; "
                + ("add images of other good parts" if kind == GOOD else "add parts, or merge it with another class")
            )
    if len(parts) > np.iinfo(np.uint8).max - len(HARMLESS):
        raise InputError(f"there are {len(parts) - 1} kinds of defect; merge them into at most 250")
    return sorted(parts.keys() - {GOOD})


def deal_folds(images: Sequence[LabelledImage]) -> NDArray[np.intp]:
    """Each image's fold. A part stays in one fold, and every class is spread over the folds.

    Neighbours in name order share a fold, since without `parts.csv` they are the likeliest to be near copies.
    """
    by_kind: dict[str, dict[str, None]] = defaultdict(dict)
    for image in images:
        for kind in sorted(_kinds_on(image)):
            by_kind[kind][image.part] = None
    folds: dict[str, int] = {}
    turn = 0
    for parts in sorted(by_kind.values(), key=len):
        fresh = [part for part in parts if part not in folds]
        for run in np.array_split(np.arange(len(fresh)), min(FOLDS, len(fresh)) or 1):
            folds |= {fresh[index]: turn % FOLDS for index in run}
            turn += bool(len(run))
    return np.array([folds[image.part] for image in images])


def _spread(count: int) -> NDArray[np.intp]:
    return np.unique(np.linspace(0, count - 1, SETUP_FRAMES).astype(np.intp))


def _learn_setup(good: Sequence[LabelledImage]) -> Setup:
    spread = _spread(len(good))
    sizes = [(frame.ndim == 3, reduction_for(frame)) for frame in (good[index].load()[0] for index in spread)]
    colour, reduction = (float(value) for value in np.quantile(sizes, 0.5, axis=0, method="lower"))
    frames = (good[index].load()[0] for index, size in zip(spread, sizes, strict=True) if size[0] == colour)
    belt = learn_belt([make_view(frame, reduction).cells for frame in frames])
    return Setup(colour=bool(colour), reduction=reduction, belt=belt)
