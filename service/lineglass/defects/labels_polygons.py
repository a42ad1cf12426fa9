"""Read the outlines that LabelMe and COCO files draw round defects."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from lineglass_drivers.errors import InputError

MAX_COORDINATE_PX = 100_000
Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_PX, le=MAX_COORDINATE_PX)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Points = list[tuple[float, float]]


@dataclass(frozen=True)
class Outline:
    kind: str
    points: Points
    """With the image's corner at (0, 0), as both formats have it."""
    closed: bool = True
    """False for a line drawn along a crack."""


@dataclass(frozen=True)
class Drawing:
    """All that one file says about one image."""

    file: Path
    image_name: str
    size: tuple[int, int] | None
    """The (width, height) that the outlines were drawn at."""
    outlines: list[Outline]


def read_drawings(file: Path) -> list[Drawing]:
    """What a LabelMe or COCO file holds; nothing for any other JSON."""
    try:
        content = json.loads(file.read_bytes())
        if isinstance(content, dict) and "shapes" in content:
            return [_LabelMe.model_validate(content).drawing(file)]
        if isinstance(content, dict) and "annotations" in content:
            return _Coco.model_validate(content).drawings(file)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not valid JSON: {error}") from error
    return []


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _LabelMeShape(_Entry):
    label: Name
    points: list[tuple[Coordinate, Coordinate]]
    shape_type: str | None = None

    def outline(self) -> Outline:
        match self.shape_type or "polygon", self.points:
            case "rectangle", [(left, top), (right, bottom)]:
                return Outline(self.label, _box(left, top, right, bottom))
            case "circle", [(x, y), (rim_x, rim_y)]:
                rim = np.hypot(rim_x - x, rim_y - y) * np.exp(2j * np.pi * np.arange(64) / 64)
                return Outline(self.label, [(x + point.real, y + point.imag) for point in rim.tolist()])
            case (("polygon" | "rectangle"), [_, _, _, *_]):
                return Outline(self.label, self.points)
            case (("line" | "linestrip"), [_, _, *_]):
                return Outline(self.label, self.points, closed=False)
        raise InputError(
            f"{self.label!r} is a {self.shape_type or 'polygon'} of {len(self.points)} point(s); "
            "draw it as a polygon, rectangle, circle or line"
        )


class _LabelMe(_Entry):
    shapes: list[_LabelMeShape]
    width: int | None = Field(None, alias="imageWidth")
    height: int | None = Field(None, alias="imageHeight")
    image_path: str | None = Field(None, alias="imagePath")

    def drawing(self, file: Path) -> Drawing:
        size = (self.width, self.height) if self.width and self.height else None
        return Drawing(file, self.image_path or file.stem, size, [shape.outline() for shape in self.shapes])


class _CocoImage(_Entry):
    id: int | str
    file_name: Name
    width: int
    height: int


class _CocoCategory(_Entry):
    id: int | str
    name: Name


class _CocoAnnotation(_Entry):
    image_id: int | str
    category_id: int | str
    segmentation: list[list[Coordinate]] | dict[str, Any] | None = None
    bbox: list[Coordinate] | None = None

    def polygons(self) -> Iterator[Points]:
        if isinstance(self.segmentation, dict):
            raise InputError(f"image {self.image_id} has a run-length mask; export polygons, or PNG masks")
        for flat in self.segmentation or []:
            if len(flat) < 6 or len(flat) % 2:
                raise InputError(
                    f"image {self.image_id} has a polygon of {len(flat)} numbers, not 3 or more x, y pairs"
                )
            yield list(zip(flat[::2], flat[1::2], strict=True))
        if not self.segmentation:
            if not self.bbox or len(self.bbox) != 4:
                raise InputError(f"image {self.image_id} has an annotation with neither a polygon nor a box")
            left, top, width, height = self.bbox
            yield _box(left, top, left + width, top + height)


class _Coco(_Entry):
    images: list[_CocoImage]
    categories: list[_CocoCategory]
    annotations: list[_CocoAnnotation]

    def drawings(self, file: Path) -> list[Drawing]:
        kinds = {str(category.id): category.name for category in self.categories}
        listed = {str(image.id) for image in self.images}
        outlines: dict[str, list[Outline]] = defaultdict(list)
        for annotation in self.annotations:
            image_id, category_id = str(annotation.image_id), str(annotation.category_id)
            if image_id not in listed:
                raise InputError(f'an annotation is for image {image_id}, which is not among "images"')
            if category_id not in kinds:
                raise InputError(f'an annotation has category {category_id}, which is not among "categories"')
            outlines[image_id] += [Outline(kinds[category_id], points) for points in annotation.polygons()]
        return [Drawing(file, one.file_name, (one.width, one.height), outlines[str(one.id)]) for one in self.images]


def _box(left: float, top: float, right: float, bottom: float) -> Points:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
