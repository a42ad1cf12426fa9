"""The front of a pretrained residual network, which describes the texture and form of a small patch."""

from typing import Literal, Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, model_validator

from lineglass.defects.stored import Floats, RoundedArray, Stored, StoredArray, require_shape

CHANNELS = 512
STRIDE = 8


class Convolution(Stored):
    weights: RoundedArray
    """(side, side, inputs, outputs), with the batch normalisation folded in."""
    biases: StoredArray
    stride: Literal[1, 2]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        side, _, inputs, outputs = self.weights.shape
        require_shape(self.weights, side | 1, side | 1, inputs, outputs)
        require_shape(self.biases, outputs)
        return self

    def __call__(self, planes: Floats) -> Floats:
        """(rows, columns, inputs), padded with zeros, to (rows, columns, outputs) over the stride."""
        side, (rows, columns, inputs) = len(self.weights), planes.shape
        if reach := side // 2:
            padded = np.zeros((rows + 2 * reach, columns + 2 * reach, inputs), np.float32)
            padded[reach:-reach, reach:-reach] = planes
            planes = sliding_window_view(padded, (side, side, inputs))
        windows = planes[:: self.stride, :: self.stride]
        result: Floats = windows.reshape(-1, side * side * inputs) @ self.weights.reshape(-1, len(self.biases))
        result += self.biases
        return result.reshape(*windows.shape[:2], -1)


class Block(Stored):
    path: list[Convolution] = Field(min_length=1)
    shortcut: Convolution | None

    def __call__(self, planes: Floats) -> Floats:
        result = self.path[0](planes)
        for convolution in self.path[1:]:
            result = convolution(_rectify(result))
        result += self.shortcut(planes) if self.shortcut else planes
        return _rectify(result)


class Backbone(Stored):
    stem: Convolution
    blocks: list[Block]

    @model_validator(mode="after")
    def _check_layers_fit(self) -> Self:
        require_shape(self(np.zeros((STRIDE + 1, STRIDE + 1, 3), np.float32)), 2, 2, CHANNELS)
        return self

    def __call__(self, patch: Floats) -> Floats:
        """(rows, columns, RGB) to (rows, columns, `CHANNELS`) at every `STRIDE`th pixel. None is negative."""
        highest = cv2.dilate(_rectify(self.stem(patch)), np.ones((3, 3), np.uint8))
        planes = np.asarray(highest, np.float32)[::2, ::2]
        for block in self.blocks:
            planes = block(planes)
        return planes


def _rectify(planes: Floats) -> Floats:
    return np.maximum(planes, 0, out=planes)
