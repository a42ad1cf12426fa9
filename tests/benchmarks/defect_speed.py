"""Tables of the defect inspector's speed, beside the Otsu floor and scikit-image's snake."""

import time

import cv2
import numpy as np
from skimage.segmentation import chan_vese, morphological_chan_vese

from lineglass.contours.evolution import Energy, evolve
from lineglass.defects.candidates import DEFECT, find_seeds
from lineglass.defects.inspector import DefectInspector
from lineglass.defects.scene import make_scene
from lineglass.defects.segmentation import FIRST_SMOOTHNESS, ITERATIONS, cut_clip, evidence_of
from lineglass_drivers.images import find_images, read_image
from tests.benchmarks.defect_sets import SHARED, folder_of, print_table, shared_script, teaching_of

SNAKES = {
    "Lineglass": lambda image, start: evolve(
        image, start, Energy.MEAN_SEPARATION, smoothness=FIRST_SMOOTHNESS, iterations=ITERATIONS
    ),
    "morphological_chan_vese": lambda image, start: morphological_chan_vese(image, ITERATIONS, start),
    "chan_vese": lambda image, start: chan_vese(image, max_num_iter=ITERATIONS, init_level_set=start - 0.5),
}


def cpu_ms(function, *arguments):
    started_s = time.thread_time()
    function(*arguments)
    return 1000 * (time.thread_time() - started_s)


def print_speed(names):
    rows, snakes = [], []
    testers = [
        cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted((SHARED / "data/vickers").glob("*.[jp][pn]g"))
    ]
    testers, floor = [image for image in testers if image.shape == (1024, 1280)], shared_script("otsu_floor").measure
    for name in names:
        model = teaching_of(name)[0].model
        inspector, paths = DefectInspector(model), find_images([folder_of(name) / "check"])
        images = [read_image(path) for path in paths[:: max(1, len(paths) // 68)]]
        inspector.warm_up()
        # In turns, so that both feel the same load on the machine.
        pairs = [
            (cpu_ms(inspector.inspect, image), cpu_ms(floor, testers[index % len(testers)]))
            for index, image in enumerate(images)
        ]
        (median, floor_ms), worst = np.median(pairs, 0), max(pairs)[0]
        speckled = np.median([cpu_ms(inspector.inspect, _speckled(image)) for image in images[:9]])
        size = "×".join(map(str, images[0].shape[1::-1]))
        rows.append([name, size, *(f"{ms:.1f}" for ms in (median, worst, speckled, floor_ms, median / floor_ms))])
        clips = [_best_clip(model, image) for image in images[:20]]
        snakes.append(
            [name, *(f"{np.mean([cpu_ms(snake, *clip) for clip in clips]):.2f}" for snake in SNAKES.values())]
        )
    print_table("Time a frame, in ms", "Set|Frame|Median|Worst|Speckled|Otsu floor|Median / floor", rows)
    print_table("Time of the snake on the same regions, in ms", "|".join(["Set", *SNAKES]), snakes)


def _speckled(image):
    image = image.copy()
    for centre in np.random.default_rng(0).integers(
        image.shape[1::-1], size=(image.shape[0] * image.shape[1] // 400, 2)
    ):
        cv2.circle(image, centre.tolist(), 2, (20, 20, 20), -1)
    return image


def _best_clip(model, image):
    view = model.setup.view(image)
    scene = make_scene(view, model.setup.pieces_of_part(view, view.all_cells), view.all_cells)
    saliency = model.rater.rate(scene.channels)[DEFECT]
    clip = cut_clip(scene, saliency, next(find_seeds(saliency)), view.reduction)
    return evidence_of(clip), clip.seeded
