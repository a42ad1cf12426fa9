"""The example station files, which are installed from `config/`."""

from importlib import resources
from pathlib import Path


def example_station(name: str) -> Path:
    return Path(str(resources.files("lineglass_config") / f"{name}.toml"))
