"""Put an image, as an operator has labelled it, into a teaching folder."""

import json
from pathlib import Path

from pydantic import Field

from lineglass.history.images import encode_png
from lineglass.history.records import StoredResult
from lineglass.history.specimens import Name
from lineglass.judgement import Point, Record
from lineglass.whole_files import write_whole
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image

GOOD, MARKED = "good", "marked"
PREFIX = "marked-"
LEAST_SPAN_PX = 2


class Defect(Record):
    kind: Name
    outline: list[Point] = Field(min_length=3, max_length=5000)


class Marks(Record):
    """Every defect in the image. A region that is not listed is a false alarm."""

    who: Name
    defects: list[Defect] = Field(max_length=200)


def marked_name(result: StoredResult) -> str:
    """The time tells apart the dropped images of histories that share a teaching folder."""
    return f"{PREFIX}{result.time:%Y%m%d-%H%M%S}-{result.run}-{result.serial}"


def save_marks(folder: Path, result: StoredResult, image: Image, marks: Marks) -> Path:
    """Write the image with a LabelMe file beside it, in place of any earlier marks. No user's text names a path."""
    height, width = image.shape[:2]
    for defect in marks.defects:
        _check(defect, width, height)
    # Making a good/ folder would change the meaning of the unlabelled images in a folder that has none.
    path = folder / (GOOD if not marks.defects and (folder / GOOD).is_dir() else MARKED) / f"{marked_name(result)}.png"
    shapes = [
        {"label": defect.kind, "shape_type": "polygon", "points": [(x + 0.5, y + 0.5) for x, y in defect.outline]}
        for defect in marks.defects
    ]
    drawing = {"shapes": shapes, "imagePath": path.name, "imageWidth": width, "imageHeight": height}
    drawing |= {"imageData": None, "markedBy": marks.who, "partId": result.part_id, "origin": result.origin}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path.with_suffix(".json"), json.dumps(drawing).encode())
    write_whole(path, encode_png(image))
    remove_marks(folder, result, but_in=path.parent)
    return path


def read_marks(folder: Path, result: StoredResult) -> Marks | None:
    for file in _files(folder, result, ".json"):
        try:
            drawing = json.loads(file.read_bytes())
            defects = [
                Defect(kind=shape["label"], outline=[(x - 0.5, y - 0.5) for x, y in shape["points"]])
                for shape in drawing["shapes"]
            ]
            return Marks(who=drawing.get("markedBy") or "unknown", defects=defects)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{file}: was changed into something that the page cannot show") from error
    return None


def remove_marks(folder: Path, result: StoredResult, *, but_in: Path | None = None) -> None:
    for file in (*_files(folder, result, ".png"), *_files(folder, result, ".json")):
        if file.parent != but_in:
            file.unlink()


def marked_names(folder: Path) -> set[str]:
    return {path.stem for place in (GOOD, MARKED) for path in (folder / place).glob(f"{PREFIX}*.png")}


def _files(folder: Path, result: StoredResult, suffix: str) -> list[Path]:
    paths = (folder / place / f"{marked_name(result)}{suffix}" for place in (GOOD, MARKED))
    return [path for path in paths if path.is_file()]


def _check(defect: Defect, width: int, height: int) -> None:
    xs, ys = zip(*defect.outline, strict=True)
    if defect.kind.casefold() == GOOD:
        raise InputError(f"{defect.kind!r} cannot name a kind of defect")
    if min(*xs, *ys) < -1 or max(xs) > width or max(ys) > height:
        raise InputError(f"an outline of {defect.kind!r} leaves the {width}x{height} image")
    if max(max(xs) - min(xs), max(ys) - min(ys)) < LEAST_SPAN_PX:
        raise InputError(f"an outline of {defect.kind!r} is too small to teach from")
