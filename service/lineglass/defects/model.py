"""A taught model, and its file: a ZIP archive of a JSON header and its arrays. Nothing in it is code."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any, Self

import safetensors.numpy
from pydantic import ValidationError, model_validator

from lineglass.defects.backbone import Backbone
from lineglass.defects.candidates import Rater
from lineglass.defects.channels import COLOUR_CHANNELS, GREY_CHANNELS
from lineglass.defects.features import COLOUR_FEATURES, GREY_FEATURES
from lineglass.defects.part import SHAPE_MEASURES
from lineglass.defects.recursion import HARMLESS, Classifier
from lineglass.defects.scene import Setup
from lineglass.defects.screening import Screen
from lineglass.defects.stored import Stored, require_shape
from lineglass.whole_files import write_whole
from lineglass_drivers.errors import InputError

KIND = "lineglass defect model"
VERSION = 1
HEADER, ARRAYS = "header.json", "arrays.safetensors"
MAX_BYTES = 64 << 20
"""Unpacked. A model is under 7 MB however much was taught."""


class Model(Stored):
    setup: Setup
    screen: Screen
    rater: Rater
    backbone: Backbone | None
    classifier: Classifier
    max_strangeness: float
    """In log odds. A mark that is more foreign to the taught surface than this is an unknown defect."""

    @model_validator(mode="after")
    def _check_parts_fit(self) -> Self:
        channels = COLOUR_CHANNELS if self.colour else GREY_CHANNELS
        classifier, belt = self.classifier, self.setup.belt
        for network in self.rater.gate, *self.rater.panel:
            require_shape(network.weights[0][0], channels)
            require_shape(network.biases[-1], 2, 1)
        classes = 2, 2, len(self.kinds) + len(HARMLESS)
        for pnn, count in zip(
            (classifier.first.network, classifier.later.network, classifier.namer), classes, strict=True
        ):
            require_shape(pnn.centre, len(COLOUR_FEATURES if self.colour else GREY_FEATURES))
            if len(pnn.prototypes) != count:
                raise ValueError(f"expected a PNN of {count} classes, found {len(pnn.prototypes)}")
        if classifier.first.resemblance or (classifier.later.resemblance and not self.backbone):
            raise ValueError("expected close-ups only in later rounds, and a backbone for them")
        for array in self.screen.surface_mean, self.screen.surface_gain:
            require_shape(array, channels)
        for array in self.screen.outline_low, self.screen.outline_high:
            require_shape(array, SHAPE_MEASURES if belt else 0)
        if belt:
            require_shape(belt.normal, 3 if self.colour else 1)
        return self

    @property
    def colour(self) -> bool:
        return self.setup.colour

    @property
    def kinds(self) -> list[str]:
        """The classes of defect that it knows."""
        return self.classifier.kinds

    def to_bytes(self) -> bytes:
        """The model's file. The same model always gives the same bytes."""
        arrays: dict[str, Any] = {}
        header = {"kind": KIND, "version": VERSION, "model": self.model_dump(mode="json", context=arrays)}
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header, indent=1))
            archive.writestr(zipfile.ZipInfo(ARRAYS), safetensors.numpy.save(arrays))
        return buffer.getvalue()


def parse_model(data: bytes, name: str) -> Model:
    """Read a model file's bytes; `name` is for messages."""
    wrong_kind = InputError(f"{name}: not a Lineglass defect model; `lineglass teach` writes one")
    if not data.startswith(b"PK"):
        raise wrong_kind
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if HEADER not in archive.namelist() or sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise wrong_kind
            header = json.loads(archive.read(HEADER))
            if not isinstance(header, dict) or header.get("kind") != KIND:
                raise wrong_kind
            if header["version"] > VERSION:
                raise InputError(
                    f"{name}: the model's format is version {header['version']}, newer than the version {VERSION} "
                    "that this Lineglass reads; upgrade Lineglass, or teach the model again"
                )
            arrays = safetensors.numpy.load(archive.read(ARRAYS))
        return Model.model_validate(header["model"], context=arrays)
    except InputError:
        raise
    except Exception as error:  # zipfile and its codecs raise errors of a dozen kinds on damaged bytes, and list none
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise InputError(f"{name}: the model file is corrupt ({cause}); copy or teach it again") from error


def read_model(path: Path) -> Model:
    return read_model_file(path)[0]


def read_model_file(path: Path) -> tuple[Model, bytes]:
    """The model, and the bytes that it was read from."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: over {MAX_BYTES >> 20} MB, so not a model; `lineglass teach` writes one")
    return parse_model(data, str(path)), data


def write_model(model: Model, path: Path) -> None:
    """Write to exactly `path`, which holds the old file or the whole new one at every moment."""
    try:
        write_whole(Path(path), model.to_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot write the model: {error.strerror}") from error
