"""The sets that the defect benchmarks share, each taught once a run."""

import importlib.util
import tempfile
import time
from functools import cache
from pathlib import Path

import cv2

from lineglass.defects.inspector import DefectInspector
from lineglass.defects.labels import read_labelled_folder
from lineglass.defects.pretrained import load_backbone
from lineglass.defects.teach import teach
from lineglass_drivers.images import find_images, read_image
from lineglass_drivers.scenes.fillets import write_teaching_folder
from tests.defects.products import PRODUCTS, write_folder

SHARED = Path(__file__).resolve().parents[3] / "shared"
REAL = [name for name in ("tiles", "screws", "cookies") if (SHARED / "data" / name).is_dir()]
SETS = [*REAL, "fillets", *PRODUCTS]
_scratch = tempfile.TemporaryDirectory()


@cache
def folder_of(name):
    """It holds teach/ and check/."""
    if name in REAL:
        return SHARED / "data" / name
    folder = Path(_scratch.name) / name
    if name == "fillets":
        write_teaching_folder(folder / "teach", range(200))
        write_teaching_folder(folder / "check", range(1000, 2000))
    else:
        write_folder(folder / "teach", PRODUCTS[name], range(60), range(100, 108))
        write_folder(folder / "check", PRODUCTS[name], range(1000, 1200), range(2000, 2100))
    return folder


@cache
def teaching_of(name):
    """The teaching, and the CPU seconds that it took on one thread."""
    cv2.setNumThreads(1)
    images, backbone, started_s = read_labelled_folder(folder_of(name) / "teach"), load_backbone(), time.thread_time()
    return teach(images, backbone=backbone, jobs=1), time.thread_time() - started_s


def score_of(name, model):
    """On the set's check/ folder: the defective and good images, detection, false rejects and AUROC."""
    inspect, folder = DefectInspector(model).inspect, folder_of(name) / "check"
    results = [{"source": path, **inspect(read_image(path)).model_dump()} for path in find_images([folder])]
    score = shared_script("score").score_defects(results, folder)[0]
    shares = f"{score['detection']:.1%}", f"{score['false_rejects']:.1%}", f"{score['auroc']:.3f}"
    return score["defective"], score["good"], *shares


def shared_script(name):
    spec = importlib.util.spec_from_file_location(name, SHARED / f"{name}.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header.split("|"), ["---"] * len(header.split("|")), *rows]:
        print("|", " | ".join(map(str, row)), "|", flush=True)
