"""Accuracy, honesty and speed of the indentation measurer, on one thread, beside the floor and scikit-image."""

import time
import tracemalloc
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from lineglass.hardness.measure import measure_indentations, warm_up
from lineglass_drivers.scenes.indentation_surfaces import SURFACES
from lineglass_drivers.scenes.indentations import FACETS, render_indentations
from tests.benchmarks.indentation_peer import measure_with_scikit_image
from tests.benchmarks.indentation_stages import left_out_rows, stage_rows
from tests.hardness.copies import as_result, copies, labelled_images, mean_diagonal, shared_script, vertex_errors
from tests.hardness.spoilt import spoilt_copies

SHARED = Path(__file__).resolve().parents[3] / "shared"
SCENES_A_SURFACE = 40
GRADES = ("right", "near", "declined", "wrong")


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def timed(work, image):
    began = time.thread_time()
    return work(image), 1000 * (time.thread_time() - began)


def synthetic_scenes():
    """Diagonals from 30 to 900 px, evenly on a log scale."""
    for number, surface in enumerate(SURFACES):
        for k, diagonal in enumerate(np.geomspace(30, 900, SCENES_A_SURFACE)):
            style = {"surface": surface, "facets": FACETS[max(k % 5 - 2, 0)], "coloured": k % 7 == 0}
            yield surface, render_indentations(100_000 * (number + 1) + k, diagonal_px=diagonal, **style)


def conveyor_images(every=1):
    for path in sorted(SHARED.glob("data/*/*/*/*.jpg"))[::every]:
        yield cv2.imread(str(path))


def real_rows(real, grade):
    """The floor and the peer are handed grey images; Lineglass converts colour within its time."""
    floor = shared_script(SHARED, "otsu_floor.py")["measure"]
    grades, times = defaultdict(Counter), defaultdict(list)
    for group, image, labels in real:
        grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        for method, work, pixels in (
            ("Lineglass", lambda pixels: as_result(measure_indentations(pixels))["indentations"], image),
            ("Otsu floor", floor, grey),
            ("scikit-image", measure_with_scikit_image, grey),
        ):
            found, elapsed_ms = timed(work, pixels)
            grades[group, method][grade({"indentations": found}, labels)] += 1
            times[group, method].append(elapsed_ms)
    for (group, method), elapsed in times.items():
        spans, floor_ms = (np.median(elapsed), max(elapsed)), np.median(times[group, "Otsu floor"])
        counts = [grades[group, method][name] for name in GRADES]
        yield group, method, *counts, *(f"{span:.1f} ({span / floor_ms:.1f}x)" for span in spans)


def synthetic_rows(grade):
    results = defaultdict(list)
    for surface, scene in synthetic_scenes():
        truth, found = scene.vertices[0], measure_indentations(scene.image)
        diagonal = mean_diagonal(truth)
        verdict = grade(as_result(found), [{"vertices": truth, "diagonal_px": [diagonal, diagonal]}])
        near = np.mean(vertex_errors(found[0].vertices, truth) <= 2) if found else 0
        error = np.mean(found[0].diagonals_px) - diagonal if verdict != "declined" else np.nan
        for key in (surface, "all"):
            results[key].append((verdict, near, error, found[0].uncertainty_px if found else np.nan))
    for surface in (*SURFACES, "all"):
        verdicts, near, errors, bounds = map(np.array, zip(*results[surface], strict=True))
        ok = verdicts != "declined"
        covered = np.mean(np.abs(errors[ok]) <= bounds[ok])
        counts = [np.sum(verdicts == name) for name in GRADES]
        yield surface, *counts, f"{near.mean():.1%}", f"{errors[ok].mean():+.2f}", f"{covered:.1%}"


def copy_rows(real):
    """Of the images that measure `ok`. A copy that loses the indentation counts as a disagreement."""
    changes, wrong = defaultdict(list), Counter()
    for _, image, labels in real:
        found = measure_indentations(image)
        if not labels or not found or found[0].status != "ok":
            continue
        diagonal = np.mean(found[0].diagonals_px)
        for kind, copy in copies(image, np.mean(found[0].vertices, axis=0)):
            again = measure_indentations(copy)
            change = abs(np.mean(again[0].diagonals_px) / diagonal - 1) if again else 1
            for key in (kind, "all"):
                changes[key].append(change)
                wrong[key] += change > 0.05 and bool(again) and again[0].status == "ok"
    for kind in sorted(changes, key="all".__eq__):
        yield (
            kind,
            f"{np.mean(np.less_equal(changes[kind], 0.005)):.1%}",
            f"{np.median(changes[kind]):.3%}",
            wrong[kind],
        )


def spoilt_rows(real, grade):
    """Of the images that measure `ok`."""
    rng, grades = np.random.default_rng(0), defaultdict(Counter)
    textures = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(SHARED.glob("data/vickers/bare-*"))]
    for _, image, labels in real:
        if labels and grade(as_result(measure_indentations(image)), labels) != "declined":
            for kind, copy, label in spoilt_copies(image, labels[0], textures[rng.integers(len(textures))], rng):
                grades[kind][grade(as_result(measure_indentations(copy)), [label])] += 1
    for kind, counts in (*grades.items(), ("All", sum(grades.values(), Counter()))):
        yield kind, *(counts[name] for name in GRADES)


def coverage_rows(real):
    """A label is an interval, so the error is the distance to it."""
    results = defaultdict(list)
    for group, image, labels in real:
        found = measure_indentations(image)
        if labels and found and found[0].status == "ok":
            diagonal, bound = np.mean(found[0].diagonals_px), found[0].uncertainty_px
            results[group].append(
                (abs(diagonal - np.clip(diagonal, *labels[0]["diagonal_px"])) <= bound, bound / diagonal)
            )
    for group, pairs in results.items():
        covered, widths = np.transpose(pairs)
        yield group, f"{covered.sum():.0f} of {len(covered)}", f"{np.median(widths):.1%}"


def size_rows():
    for size in ((640, 480), (1280, 1024), (3072, 2048), (5472, 3648)):
        for count in (1, 0):
            image = render_indentations(1, size=size, diagonal_px=size[1] / 3, count=count, coloured=True).image
            elapsed_ms = min(timed(measure_indentations, image)[1] for _ in range(3))
            tracemalloc.start()
            measure_indentations(image)
            peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            yield f"{size[0]}x{size[1]}", count, f"{elapsed_ms:.1f}", f"{peak_mb:.0f}"


def every_kind(real):
    yield from ((group, image, [label["vertices"] for label in labels]) for group, image, labels in real)
    yield from ((surface, scene.image, scene.vertices) for surface, scene in synthetic_scenes() if surface != "glassy")
    yield from (("conveyor", image, []) for image in conveyor_images(every=5))


def main():
    cv2.setNumThreads(1)
    warm_up()
    table("Image size (synthetic, colour)", ("Size", "Indentations", "ms", "Peak MB"), size_rows())
    if not (SHARED / "data").is_dir():
        print("\nThe other tables need the real images and the scorer in ../shared.")
        return
    real, grade = list(labelled_images(SHARED)), shared_script(SHARED, "score.py")["grade_indentation"]
    table("Real images", ("Group", "Method", *GRADES, "Median ms", "Slowest ms"), real_rows(real, grade))
    table("Uncertainty", ("Group", "Label within the interval", "Median half-width"), coverage_rows(real))
    table("Synthetic", ("Surface", *GRADES, "Vertices within 2 px", "Bias, px", "Coverage"), synthetic_rows(grade))
    table("Copies", ("Copy", "Within 0.5%", "Median change", "`ok` and 5% off"), copy_rows(real))
    table("Spoilt copies", ("Copy", *GRADES), spoilt_rows(real, grade))
    header = ("After", "Real: right", "Synthetic: within 1 px", "Within 2 px", "ms so far")
    table("Stages", header, stage_rows(real, synthetic_scenes(), grade))
    table("Left out", ("Kind", "Indentations passed", "Other outlines passed"), left_out_rows(every_kind(real)))
    accepted = [any(found.status == "ok" for found in measure_indentations(image)) for image in conveyor_images()]
    print(f"\nConveyor images with an `ok` indentation: {sum(accepted)} of {len(accepted)}")


if __name__ == "__main__":
    main()
