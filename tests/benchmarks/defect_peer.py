"""The defect inspector beside PatchCore: uv run --with timm python -m tests.benchmarks.defect_peer"""

import importlib.util

import cv2
import numpy as np

from lineglass.defects.inspector import DefectInspector
from lineglass_drivers.images import find_images, read_image
from tests.benchmarks.defect_sets import REAL, folder_of, print_table, teaching_of
from tests.benchmarks.defect_speed import cpu_ms

SIDE_PX = 256
POOL, BANK = 60_000, 6_000
"""Patches drawn from the good images, and the tenth of them that the coreset keeps."""


class PatchCore:
    """Roth et al., 2022, on ResNet-18: an image scores the distance from its oddest patch to the nearest good one."""

    def __init__(self, good_images):
        import timm
        import torch

        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        torch.manual_seed(0)
        self._torch = torch
        self._network = timm.create_model("resnet18.tv_in1k", pretrained=True, features_only=True, out_indices=(2, 3))
        self._network.eval()
        patches = map(self._patches, good_images)
        pool = torch.cat([each[torch.randperm(len(each))[: POOL // len(good_images)]] for each in patches])
        sketch = pool @ torch.randn(pool.shape[1], 32)
        squares, distances, kept = (sketch**2).sum(1), torch.full((len(pool),), torch.inf), [0]
        while len(kept) < BANK:
            distances = torch.minimum(distances, squares + squares[kept[-1]] - 2 * sketch @ sketch[kept[-1]])
            kept.append(int(distances.argmax()))
        self._bank = pool[kept]

    def score(self, image):
        return float(self._torch.cdist(self._patches(image), self._bank).min(1).values.max())

    def _patches(self, image):
        torch, layers = self._torch, self._torch.nn.functional
        small = np.atleast_3d(cv2.resize(image, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA))[..., ::-1]
        pixels = np.float32((small / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))
        maps = self._network(torch.from_numpy(pixels)[None].permute(0, 3, 1, 2))
        fine, coarse = (layers.avg_pool2d(each, 3, 1, 1) for each in maps)
        return torch.cat([fine, layers.interpolate(coarse, fine.shape[2:], mode="bilinear")], 1)[0].flatten(1).T


def main():
    if not REAL or not importlib.util.find_spec("timm"):
        print("Skipped: needs the real images in ../shared, and timm, which fetches ResNet-18.")
        return
    rows = []
    for name in "tiles", "screws":
        inspector = DefectInspector(teaching_of(name)[0].model)
        peer = PatchCore([read_image(path) for path in find_images([folder_of(name) / "teach/good"])])
        scorers = {"Lineglass": lambda image: inspector.inspect(image).score, "PatchCore": peer.score}
        paths = find_images([folder_of(name) / "check"])
        good, images = np.array([path.parent.name == "good" for path in paths]), list(map(read_image, paths))
        # In turns, so that both feel the same load on the machine.
        times = np.median([[cpu_ms(scorer, image) for scorer in scorers.values()] for image in images[::3]], 0)
        for (method, scorer), median_ms in zip(scorers.items(), times, strict=True):
            scores = np.array([scorer(image) for image in images])
            auroc = np.mean(1 + np.sign(scores[~good, None] - scores[good])) / 2
            rows.append([name, method, f"{auroc:.3f}", f"{median_ms:.1f}", f"{median_ms / times[0]:.1f}"])
    print_table("Beside PatchCore", "Set|Method|AUROC|Median ms|Times ours", rows)


if __name__ == "__main__":
    main()
