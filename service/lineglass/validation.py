"""Check settings, and say where and how they are wrong."""

import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lineglass_drivers.errors import InputError

M = TypeVar("M", bound=BaseModel)
Models = list[type[BaseModel]]


def validated(model: type[M], values: dict[str, Any], file: Path | None = None, text: str = "") -> M:
    """`text` is the TOML that `file` holds. Paths count from its folder, and errors name its lines."""
    try:
        return model.model_validate(values, context={"folder": file.resolve().parent} if file else None)
    except ValidationError as error:
        problems = [_explain(problem, model, str(file or ""), text) for problem in error.errors()]
        raise InputError("\n".join(problems)) from None


def amended(settings: M, **options: Any) -> M:
    """The settings with each option that was given in place of its key, checked again as a whole."""
    given = {key: value for key, value in options.items() if value is not None}
    return validated(type(settings), {**dict(settings), **given})


def _explain(problem: ErrorDetails, model: type[BaseModel], name: str, text: str) -> str:
    keys, siblings = _follow(model, problem["loc"])
    context, message = problem.get("ctx", {}), problem["msg"].removeprefix("Value error, ")
    match problem["type"]:
        case "extra_forbidden":
            message = f"unknown key; {_nearest(keys[-1], siblings)}"
        case "missing":
            message = "is missing"
        case "union_tag_not_found":
            message = f"needs the key {context['discriminator']}"
        case "union_tag_invalid":
            keys.append(context["discriminator"].strip("'"))
            message = f"unknown value {context['tag']!r}; {_nearest(context['tag'], _quoted(context['expected_tags']))}"
        case "literal_error" | "enum" if choices := _quoted(context["expected"]):
            message = f"unknown value {problem['input']!r}; {_nearest(str(problem['input']), choices)}"
        case _ if not isinstance(problem["input"], dict | BaseModel) and problem["type"] != "value_error":
            message = f"{message}, not {problem['input']!r}"
    line = _line_of(keys, text)
    return ": ".join(filter(None, [f"{name}, line {line}" if line else name, ".".join(keys), message]))


def _quoted(text: str) -> list[str]:
    return re.findall(r"'([^']*)'", text)


def _nearest(word: str, choices: Sequence[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0)
    return f"the nearest is {nearest[0]!r} (valid: {', '.join(choices)})" if nearest else "none is valid here"


def _follow(root: type[BaseModel], location: Sequence[int | str]) -> tuple[list[str], list[str]]:
    """Return the keys that the user typed to get to `location`, and the keys valid beside the last."""
    keys: list[str] = []
    models: Models = [root]
    siblings: list[str] = []
    for step in map(str, location):
        tagged = [m for m in models if any(get_args(f.annotation) == (step,) for f in m.model_fields.values())]
        if tagged and len(models) > 1:  # pydantic names the member of a union as if it were a key
            models = tagged
            continue
        keys.append(step)
        siblings = list(dict.fromkeys(key for model in models for key in model.model_fields))
        if step in siblings:
            fields = [model.model_fields[step] for model in models if step in model.model_fields]
            models = [inner for field in fields for inner in _models_in(field.annotation)]
    return keys, siblings


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)


def _line_of(keys: list[str], text: str) -> int | None:
    """The line that sets the longest leading part of `keys`."""
    lines: dict[tuple[str, ...], int] = {}
    table: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        if found := re.match(r"\s*(\[*)([^=\]#]+)[=\]]", line):
            names = tuple(name.strip(" \t\"'") for name in found[2].split("."))
            table = names if found[1] else table
            lines.setdefault(names if found[1] else table + names, number)
    return next((lines[lead] for end in range(len(keys), 0, -1) if (lead := tuple(keys[:end])) in lines), None)
