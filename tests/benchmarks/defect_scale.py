"""Teaching on ten times the images: python -m tests.benchmarks.defect_scale"""

import time

import cv2
import numpy as np

from lineglass.defects.inspector import DefectInspector
from lineglass.defects.labels import read_labelled_folder
from lineglass.defects.pretrained import load_backbone
from lineglass.defects.teach import teach
from lineglass_drivers.images import find_images, read_image
from tests.benchmarks.defect_sets import REAL, folder_of, print_table, score_of
from tests.benchmarks.defect_speed import cpu_ms


def main():
    if "tiles" not in REAL:
        print("Skipped: needs the real images and the scorer in ../shared.")
        return
    cv2.setNumThreads(1)
    images, rows = read_labelled_folder(folder_of("tiles") / "teach"), []
    frames = [read_image(path) for path in find_images([folder_of("tiles") / "check"])]
    for copies in 1, 10:
        started_s = time.thread_time()
        model = teach(images * copies, backbone=load_backbone(), jobs=1).model
        seconds, inspect = time.thread_time() - started_s, DefectInspector(model).inspect
        median_ms = np.median([cpu_ms(inspect, frame) for frame in frames])
        sizes = f"{seconds:.0f} s", f"{len(model.to_bytes()) / 1e6:.2f} MB", f"{median_ms:.1f} ms"
        rows.append([copies * len(images), *sizes, *score_of("tiles", model)[2:]])
    print_table("Ten times the images", "Images|Teaching|Model|A frame|Detection|False rejects|AUROC", rows)


if __name__ == "__main__":
    main()
