"""The shared images with their labels, and copies of an image that must measure alike."""

import json
import runpy

import cv2
import numpy as np


def shared_script(shared, name):
    return runpy.run_path(str(shared / name))


def labelled_images(shared):
    """Yield (group, image, labelled indentations)."""
    folder = shared / "data" / "vickers"
    for name, label in json.loads((folder / "labels.json").read_text()).items():
        yield label["group"], cv2.imread(str(folder / name), cv2.IMREAD_ANYCOLOR), label["indentations"]


def as_result(indentations):
    """In the form that the scorer reads."""
    return {"indentations": [indentation.model_dump() for indentation in indentations]}


def vertex_errors(found, truth):
    """The distance from each true vertex to the nearest found one."""
    return np.linalg.norm(np.array(found)[:, None] - np.array(truth), axis=2).min(axis=0)


def mean_diagonal(vertices):
    vertices = np.array(vertices)
    return np.linalg.norm(vertices[:2] - vertices[2:], axis=1).mean()


def moved(image, pivot, angle_deg=0, shift=(0, 0)):
    matrix = cv2.getRotationMatrix2D(tuple(map(float, pivot)), angle_deg, 1)
    matrix[:, 2] += shift
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def copies(image, pivot):
    """Yield (kind, copy). `pivot` is the centre of the indentation, which so stays in the frame."""
    yield "turned 90 degrees", np.rot90(image)
    yield "turned 17 degrees", moved(image, pivot, 17)
    yield "turned 52 degrees", moved(image, pivot, 52)
    yield "mirrored", image[:, ::-1]
    yield "shifted", moved(image, pivot, shift=(13, 7))
    yield "dimmed to half", image // 2
    yield "JPEG at quality 80", cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], -1)
