"""Get the backbone from the published weights of ResNet-50. Only teaching does: a model carries its own copy."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError, safe_open

from lineglass.defects.backbone import Backbone, Block, Convolution
from lineglass_drivers.errors import InputError

REPOSITORY, FILE = "timm/resnet50.a1_in1k", "model.safetensors"
REVISION = "767268603ca0cb0bfe326fa87277f19c419566ef"
STAGES = (3, 4)
"""The blocks in each of its first two stages. The later ones know objects, and tell defects apart less well."""
NORM_EPSILON = 1e-5


def load_backbone(path: Path | None = None) -> Backbone:
    """From a copy of the published file; by default from the Hugging Face Hub, which is cached after the first time."""
    path = path or download()
    try:
        with Path(path).open("rb"), safe_open(path, "numpy") as file:  # Python's own error says what is amiss
            blocks = [
                _block(file, f"layer{stage}.{index}", stride=1 if index or stage == 1 else 2, projected=not index)
                for stage, count in enumerate(STAGES, 1)
                for index in range(count)
            ]
            return Backbone(stem=_convolution(file, "conv1", "bn1", 2), blocks=blocks)
    except (OSError, SafetensorError, TypeError, ValueError) as error:
        raise InputError(f"{path}: expected the {FILE} of {REPOSITORY} ({error})") from error


def download() -> Path:
    if not try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION):
        logging.getLogger(__name__).warning("downloading %s, 102 MB; HF_HUB_OFFLINE=1 skips that", REPOSITORY)
    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION, token=False))
    except Exception as error:  # the client passes on the errors of whichever HTTP library its release uses
        raise InputError(f"cannot download {REPOSITORY} from the Hugging Face Hub: {error}") from error


def _block(file: Any, name: str, *, stride: int, projected: bool) -> Block:
    path = [_convolution(file, f"{name}.conv{n}", f"{name}.bn{n}", stride if n == 2 else 1) for n in (1, 2, 3)]
    shortcut = _convolution(file, f"{name}.downsample.0", f"{name}.downsample.1", stride) if projected else None
    return Block(path=path, shortcut=shortcut)


def _convolution(file: Any, name: str, norm: str, stride: Any) -> Convolution:
    mean, variance, scale, shift = (
        file.get_tensor(f"{norm}.{key}") for key in ("running_mean", "running_var", "weight", "bias")
    )
    gain = scale / np.sqrt(variance + NORM_EPSILON)
    weights = file.get_tensor(f"{name}.weight").transpose(2, 3, 1, 0)
    return Convolution(weights=weights * gain, biases=shift - mean * gain, stride=stride)
