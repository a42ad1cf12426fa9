"""Read a station file."""

import re
import tomllib
from pathlib import Path
from typing import Any

from lineglass.recipe import Recipe
from lineglass.station.settings import FIRST_RECIPE, Station
from lineglass.validation import validated
from lineglass_drivers.errors import InputError

MAX_BYTES = 1_000_000


def read_station(path: Path) -> Station:
    tables, text = _read_toml(path)
    return validated(Station, tables, path, text)


def read_station_or_recipe(path: Path) -> Station | Recipe:
    """For work on files alone, a station file needs no more than a recipe's tables."""
    tables, text = _read_toml(path)
    return validated(Station, tables, path, text) if "camera" in tables else validated(Recipe, tables, path, text)


def read_recipe(path: Path) -> Recipe:
    """A station file's first recipe."""
    filed = read_station_or_recipe(path)
    return filed.all_recipes[FIRST_RECIPE] if isinstance(filed, Station) else filed


def _read_toml(path: Path) -> tuple[dict[str, Any], str]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: over {MAX_BYTES:,} bytes, so not a station file")
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text), text
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply to be a station file") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}{_syntax_hint(text, error)}") from None


def _syntax_hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
    if "password" in line:  # messages end up in logs
        return ": put the password in single quotes"
    if "\\" in line:
        return f": {line} (put a path with backslashes in single quotes)"
    if re.search(r"=\s*\d+,\d", line):
        return f": {line} (write decimals with a point)"
    return f": {line}" if line else ""
