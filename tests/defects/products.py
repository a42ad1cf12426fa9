"""Small synthetic products, each unlike the others and unlike the real sets, as (image, mask) from a seed."""

import cv2
import numpy as np


def _noise(rng, shape, size):
    coarse = rng.standard_normal((int(shape[0] / size[0]) + 2, int(shape[1] / size[1]) + 2)).astype(np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _finish(image, mask, rng):
    exposed = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 0.7) * rng.uniform(0.8, 1.15)
    return np.clip(exposed + rng.normal(0, 2.5, image.shape), 0, 255).astype(np.uint8), mask > 0


def _stroke(rng, shape, length, width):
    start, heading = rng.uniform(0.25, 0.75, 2) * shape[::-1], rng.uniform(0, 2 * np.pi)
    headings = heading + np.cumsum(rng.normal(0, 0.12, length // 5))
    points = start + np.cumsum(5 * np.column_stack([np.cos(headings), np.sin(headings)]), 0)
    return cv2.polylines(np.zeros(shape, np.uint8), [points.astype(np.int32)], False, 1, width)


def brushed(seed, defective):
    """Grey brushed metal with harmless dark stains. The defect is a thin bright scratch."""
    rng, shape = np.random.default_rng(seed), (200, 260)
    image = 115 + 9 * _noise(rng, shape, (1.3, 30)) + 8 * _noise(rng, shape, (70, 70))
    image -= 14 * np.maximum(_noise(rng, shape, (14, 14)) - 1.2, 0)
    mask = _stroke(rng, shape, int(rng.integers(25, 80)), 1) * np.uint8(defective)
    return _finish(image + rng.uniform(25, 60) * mask, mask, rng)


def cloth(seed, defective):
    """A grey weave. The defect is a patch whose threads are smudged, with the same mean brightness."""
    rng, shape = np.random.default_rng(seed), (224, 224)
    rows, columns = np.indices(shape) + 1.2 * np.array([_noise(rng, shape, (30, 30)) for _ in range(2)])
    weave = 30 * np.sin(rows) * np.sin(columns) * (1 + 0.15 * _noise(rng, shape, (6, 6)))
    mask = _stroke(rng, shape, int(rng.integers(10, 30)), int(rng.integers(8, 16))) * np.uint8(defective)
    return _finish(130 + weave * (1 - rng.uniform(0.6, 0.9) * mask) + 6 * _noise(rng, shape, (3, 3)), mask, rng)


def board(seed, defective):
    """A colour circuit board, always the same way up. The defect is a gap in a track, or a bridge between two."""
    rng, layout, shape = np.random.default_rng(seed), np.random.default_rng(0), (240, 320)
    copper, mask = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    x, y = rng.integers(-3, 4, 2).tolist()
    for row in range(20 + y, 225 + y, 18):
        for end in (ends := [(int(layout.integers(15, 90)) + x, row), (int(layout.integers(230, 305)) + x, row)]):
            cv2.circle(copper, end, 6, 1, -1)
        cv2.line(copper, *ends, 1, 5)
    if defective:
        left, row, bridge = int(rng.integers(100, 220)), 20 + y + 18 * int(rng.integers(10)), rng.random() < 0.5
        mask[row + 4 if bridge else row - 3 : row + 15 if bridge else row + 4, left : left + rng.integers(2, 6)] = 1
        copper[mask > 0] = bridge
    image = np.where(copper[..., None], (70, 130, 190), (50, 100, 30)) + 5 * _noise(rng, shape, (9, 9))[..., None]
    return _finish(image, mask, rng)


def tablet(seed, defective, centres=None):
    """Dark speckled tablets on a pale belt, in colour. The defect is a stain as bright as the tablet."""
    rng, shape = np.random.default_rng(seed), (200, 300)
    image, mask = np.full((*shape, 3), 200.0) + 3 * _noise(rng, shape, (4, 4))[..., None], np.zeros(shape, np.uint8)
    for centre in [rng.integers((80, 70), (220, 130))] if centres is None else centres:
        axes, centre = rng.integers(44, 50, 2).tolist(), np.array(centre)
        body = cv2.ellipse(np.zeros_like(mask), centre.tolist(), axes, rng.uniform(0, 180), 0, 360, 1, -1) > 0
        image[body] = (60, 70, 130) + 7 * _noise(rng, shape, (2.5, 2.5))[body][:, None]
        if defective:
            cv2.circle(mask, (centre + rng.integers(-22, 23, 2)).tolist(), int(rng.integers(5, 10)), 1, -1)
    image[mask > 0] += np.multiply((0, 20, -39), rng.uniform(0.6, 1.2))
    return _finish(image, mask, rng)


PRODUCTS = {"brushed": brushed, "cloth": cloth, "board": board, "tablet": tablet}


def write_folder(folder, product, good_seeds, defective_seeds, kind="flaw"):
    """A labelled folder with no parts.csv."""
    for name, seeds in ("good", good_seeds), (kind, defective_seeds):
        for seed in seeds:
            image, mask = product(seed, name != "good")
            files = {folder / name / f"{seed:06d}.jpg": image}
            if mask.any():
                files[folder / "masks" / name / f"{seed:06d}.png"] = mask * np.uint8(255)
            for path, pixels in files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())
    return folder
