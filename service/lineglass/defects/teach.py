"""Teach a model from labelled images, and say how well it will do by cross-validation over parts."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from lineglass.defects.candidates import find_seeds, rate_cells
from lineglass.defects.exposure import learn_limits, measure_exposure
from lineglass.defects.features import DISTANCE
from lineglass.defects.findings import DefectFindings
from lineglass.defects.labels import GOOD, LabelledImage
from lineglass.defects.model import Model
from lineglass.defects.network import train_network
from lineglass.defects.part import learn_belt
from lineglass.defects.pnn import learn_gains, make_pnn
from lineglass.defects.rates import Rate, TradeOff, choose_threshold, estimate_rate, trade_off
from lineglass.defects.recipe import DefectRecipe
from lineglass.defects.recursion import Classifier, SeededCandidate, conclude
from lineglass.defects.scene import Setup, make_scene
from lineglass.defects.view import make_view, reduction_for
from lineglass_drivers.errors import InputError

DEFAULT_FALSE_REJECT_BUDGET = 0.05
FOLDS = 4

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""


@dataclass(frozen=True)
class HeldOut:
    """An image as judged by a model that never saw its part."""

    image: LabelledImage
    findings: DefectFindings
    correct: bool
    """A good part accepted, or a defective one rejected with the defect outlined in the right place."""


@dataclass(frozen=True)
class Teaching:
    model: Model
    false_reject_budget: float
    detection: Rate
    false_rejects: Rate
    curve: list[TradeOff]
    held_out: list[HeldOut]


def teach(
    images: Sequence[LabelledImage],
    *,
    false_reject_budget: float = DEFAULT_FALSE_REJECT_BUDGET,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Teaching:
    """Learn from `images`, so that about `false_reject_budget` of good parts, or fewer, are rejected."""

    def each(stage: str, work: Any, items: Any) -> list[Any]:
        results = []
        with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
            for result in pool.map(work, items):
                results.append(result)
                if progress:
                    progress(stage, len(results), len(items))
        return results

    good = np.array([image.kind == GOOD for image in images])
    if good.sum() < 2 or (~good).sum() < 2:
        raise InputError("teaching needs at least 2 good and 2 defective parts")
    kinds = sorted({image.kind for image in images} - {GOOD})
    frames = [image.load()[0] for image in images if image.kind == GOOD][:40]
    reduction = float(np.median([reduction_for(frame) for frame in frames]))
    belt = learn_belt([make_view(frame, reduction).cells for frame in frames])
    setup = Setup(colour=frames[0].ndim == 3, reduction=reduction, belt=belt)
    names = list(dict.fromkeys(image.part for image in sorted(images, key=lambda image: image.kind)))
    parts = np.array([names.index(image.part) for image in images])
    folds = parts % FOLDS

    def look(index: int) -> Any:
        pixels, masks = images[index].load()
        view = setup.view(pixels)
        truth = np.any([np.zeros(pixels.shape[:2], bool), *masks.values()], 0).view(np.uint8)
        return make_scene(view, setup.pieces_of_part(view, view.all_cells), view.all_cells), truth

    def sample(index: int) -> Any:
        scene, truth = look(index)
        cover = cv2.resize(truth * 255, scene.view.cells.shape[1::-1], interpolation=cv2.INTER_AREA)[scene.box]
        random, rows = np.random.default_rng(index), scene.channels.reshape(len(scene.channels), -1).T
        on = random.permutation(np.flatnonzero(cover > 0.5 * cover.max()))[:60]
        off = random.permutation(np.flatnonzero((cv2.dilate(cover, np.ones((5, 5))) == 0) & scene.searched))[:600]
        exposure = measure_exposure(scene.view, scene.view.all_cells)
        return rows[np.r_[on, off]], np.r_[on * 0 + 1, off * 0], np.full(len(on) + len(off), folds[index]), exposure

    sampled = each("Reading images", sample, range(len(images)))
    rows, targets, owners = (np.concatenate([item[column] for item in sampled]) for column in range(3))

    def train(fold: int) -> Any:
        shares = (owners != fold) * np.where(targets, 0.1 / targets.mean(), 1)
        return train_network(rows, targets[:, None].astype(np.float32), shares, hidden=(32, 16), steps=2000, seed=fold)

    networks = each("Weighing channels", train, range(FOLDS))

    def segment(index: int) -> Any:
        scene, truth = look(index)
        saliency, near = rate_cells(scene, [networks[folds[index]]]), cv2.dilate(truth, np.ones((11, 11)))
        found = []
        for seed in find_seeds(saliency):
            piece = SeededCandidate(scene, saliency, seed).pieces(1)[0]
            drawn = cv2.fillPoly(np.zeros_like(near), [piece.outline.round().astype(np.int32)], 1) > 0
            harmless = len(kinds) + (piece.features[DISTANCE] > 2)
            found.append((piece, kinds.index(images[index].kind) if near[drawn].mean() > 0.25 else harmless, index))
        return found

    found = each("Segmenting", segment, range(len(images)))
    features = np.array([piece.features for items in found for piece, _, _ in items])
    classes, sources = np.array([item[1:] for items in found for item in items]).T
    start = np.full(features.shape[1], 0.2, np.float32)
    start[0] = 2
    gains = learn_gains(features, classes < len(kinds), parts[sources], start)

    def classifier(chosen: Any, threshold: float) -> Classifier:
        pnn = make_pnn(features[chosen], classes[chosen], len(kinds) + 2, gains)
        return Classifier(kinds=kinds, first=pnn, later=pnn, threshold=threshold)

    def judge(threshold: float) -> list[DefectFindings]:
        held = [classifier(folds[sources] != fold, threshold) for fold in range(FOLDS)]
        return [
            conclude(list(held[fold].classify([item[0] for item in items], 1)), DefectRecipe())
            for fold, items in zip(folds, found, strict=True)
        ]

    scores = np.array([findings.score for findings in judge(0)])
    threshold = choose_threshold(scores[good], scores[~good], false_reject_budget) + 0.1
    held_out = [
        HeldOut(image, findings, (findings.verdict == "accept") == (image.kind == GOOD))
        for image, findings in zip(images, judge(threshold), strict=True)
    ]
    correct, limits = np.array([item.correct for item in held_out]), learn_limits([item[3] for item in sampled])
    model = Model(setup=setup, limits=limits, networks=networks, classifier=classifier(slice(None), threshold))
    return Teaching(
        model,
        false_reject_budget,
        estimate_rate(correct[~good].tolist(), parts[~good].tolist()),
        estimate_rate((~correct[good]).tolist(), parts[good].tolist()),
        trade_off(scores[good] - threshold, scores[~good] - threshold),
        held_out,
    )
