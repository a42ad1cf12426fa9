"""Inside the indentation measurer: what each stage adds, and how its weights carry over to unseen surfaces."""

import time
from collections import defaultdict
from unittest import mock

import numpy as np

from lineglass.hardness import confidence
from lineglass.hardness.balance import balance
from lineglass.hardness.estimate import SURE_ODDS
from lineglass.hardness.locate import descend
from lineglass.hardness.measure import measure_indentations
from lineglass.hardness.outline import evolve_band
from lineglass.hardness.pyramid import Pyramid, to_grey
from lineglass.hardness.sides import bend_alike, bend_each
from lineglass.hardness.starts import coarse_starts, fine_starts
from lineglass.hardness.vertices import close_tips, fit_tips
from tests.hardness.copies import mean_diagonal, vertex_errors


def contour_extremes(sides, band):
    """The points of the Chan-Vese contour that lie furthest along each diagonal, as the paper reads that stage."""
    outline, columns = sides.outline, band.contour.shape[1]
    chords = outline.ends[:, 1] - outline.ends[:, 0]
    normals = chords[:, ::-1] * (1, -1) / np.linalg.norm(chords, axis=1, keepdims=True)
    points = outline.points((np.arange(columns) + 0.5) / columns)
    points = (points + band.pitch_px * band.contour[..., None] * normals[:, None]).reshape(-1, 2)
    return points[(points @ (outline.vertices - outline.centre).T).argmax(axis=0)]


def stages(image, truth):
    """Yield (stage, vertices), from the best square start that lies on the true indentation."""
    pyramid = Pyramid(to_grey(image))
    centre, radius = np.mean(truth, axis=0), mean_diagonal(truth) / 2
    starts = coarse_starts(pyramid).squares + (fine_starts(pyramid, np.inf).squares if radius < 30 else [])
    near = [one for one in starts if np.linalg.norm(one.square[:2] - centre) < radius / 3 < one.square.radius / 2]
    if not near:
        return
    start = max(near).square
    yield "Start", start.outline().vertices
    square = descend(pyramid, start)
    yield "Shape-prior descent", square.outline().vertices
    sides = bend_each(pyramid, bend_each(pyramid, bend_alike(pyramid, square).outline).outline)
    yield "Bowed sides", sides.outline.vertices
    band = evolve_band(pyramid, sides)
    yield "Chan-Vese, extreme points", contour_extremes(sides, band)
    tips = fit_tips(band, sides.outline.side)
    outline = sides.outline.moved(tips.offsets_px)
    yield "Local Hough", outline.vertices
    outline = close_tips(pyramid, sides._replace(outline=outline), band.pitch_px)
    yield "Closed tips", outline.vertices
    yield "Balanced", balance(outline, tips.support, sides, None).vertices


def stage_rows(real, synthetic, grade):
    right, times, errors = defaultdict(int), defaultdict(list), defaultdict(list)
    for group, image, labels in real:
        if labels:
            began = time.thread_time()
            reached = [(*stage, time.thread_time()) for stage in stages(image, labels[0]["vertices"])]
            for stage, vertices, ended in reached:
                right[stage] += grade({"indentations": [{"status": "ok", "vertices": vertices}]}, labels) == "right"
                times[stage] += [1000 * (ended - began)] if group == "tester" else []
    for surface, scene in synthetic:
        for stage, vertices in stages(scene.image, scene.vertices[0]) if surface != "glassy" else ():
            errors[stage].extend(vertex_errors(vertices, scene.vertices[0]))
    for stage, found in errors.items():
        within = [f"{np.mean(np.less(found, limit)):.1%}" for limit in (1, 2)]
        yield stage, right[stage], *within, f"{np.median(times[stage]):.1f}"


def candidates(image, truths):
    """Yield (evidence, is an indentation) for each outline that is weighed, but for near misses."""
    with mock.patch.object(confidence, "gather_evidence", wraps=confidence.gather_evidence) as spy:
        measure_indentations(image)
    for call in spy.call_args_list:
        outline = call.args[0]
        misses = [vertex_errors(outline.vertices, truth).max() / mean_diagonal(truth) for truth in truths]
        miss = min(misses, default=1)
        if outline.margin(image.shape[1::-1]) > 0 and not 0.05 < miss < 0.3:
            yield confidence.gather_evidence(*call.args), miss <= 0.05


def fit_weights(evidence, truth):
    """Logistic regression by Newton's method, lightly regularised."""
    scales = np.sqrt((evidence**2).mean(axis=0)) + 1e-9
    scaled, weights, ridge = evidence / scales, np.zeros(len(scales)), 0.01
    for _ in range(25):
        chance = 1 / (1 + np.exp(-(scaled @ weights).clip(-30, 30)))
        curvature = scaled.T * (chance * (1 - chance)) @ scaled + ridge * np.eye(len(scales))
        weights += np.linalg.solve(curvature, scaled.T @ (truth - chance) - ridge * weights)
    return weights / scales


def left_out_rows(images):
    """Fit the weights without each kind in turn, and judge that kind. `images` yields (kind, image, truths)."""
    pool = [(kind, *candidate) for kind, image, truths in images for candidate in candidates(image, truths)]
    kinds, evidence, truth = map(np.array, zip(*pool, strict=True))
    for kind in dict.fromkeys(kinds.tolist()):
        out = kinds == kind
        passed = evidence[out] @ fit_weights(evidence[~out], truth[~out]) >= SURE_ODDS
        yield kind, *(f"{passed[which].sum()} of {which.sum()}" for which in (truth[out], ~truth[out]))
