"""Taught values that a model file holds: JSON fields, and arrays that the JSON refers to by name."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

Floats = NDArray[np.float32]
LARGEST = np.finfo(np.float32).max


class Stored(BaseModel):
    """A part of a model. To and from JSON, the context is the dictionary of arrays."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _fetch(value: Any, info: ValidationInfo) -> Floats:
    if isinstance(value, str):
        value = (info.context or {}).get(value)
    if not isinstance(value, np.ndarray) or value.dtype.kind != "f" or not (np.abs(value) <= LARGEST).all():
        raise ValueError("expected an array of finite numbers")
    return np.ascontiguousarray(value, np.float32)


def _put_aside(array: Floats, info: SerializationInfo[Any]) -> str:
    name = f"array{len(info.context)}"
    info.context[name] = array
    return name


StoredArray = Annotated[Floats, PlainValidator(_fetch), PlainSerializer(_put_aside, when_used="json")]


def require_shape(array: Floats, *shape: int) -> None:
    if array.shape != shape:
        raise ValueError(f"expected an array of shape {shape}, found {array.shape}")
