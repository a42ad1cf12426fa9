"""Taught values that a model file holds: JSON fields, and arrays that the JSON refers to by name."""

from functools import partial
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

Floats = NDArray[np.float32]


class Stored(BaseModel):
    """A part of a model. To and from JSON, the context is the dictionary of arrays."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _fetch(precision: type[np.floating], value: Any, info: ValidationInfo) -> Floats:
    if isinstance(value, str):
        value = (info.context or {}).get(value)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        with np.errstate(over="ignore"):
            array = np.ascontiguousarray(value.astype(precision, copy=False), np.float32)
        if np.isfinite(array).all():
            return array
    raise ValueError("expected an array of finite numbers")


def _put_aside(precision: type[np.floating], array: Floats, info: SerializationInfo[Any]) -> str:
    name = f"array{len(info.context)}"
    info.context[name] = array.astype(precision, copy=False)
    return name


StoredArray = Annotated[
    Floats,
    PlainValidator(partial(_fetch, np.float32)),
    PlainSerializer(partial(_put_aside, np.float32), str, when_used="json"),
]
RoundedArray = Annotated[
    Floats,
    PlainValidator(partial(_fetch, np.float16)),
    PlainSerializer(partial(_put_aside, np.float16), str, when_used="json"),
]
"""A large array, kept to half precision in memory too, so that a model judges alike before and after it is stored."""


def require_shape(array: Floats, *shape: int) -> None:
    if array.shape != shape:
        raise ValueError(f"expected an array of shape {shape}, found {array.shape}")
