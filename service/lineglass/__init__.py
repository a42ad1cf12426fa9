"""Real-time inspection: Vickers indentations and surface defects.

The names below are the Python API. Each is imported on first use, so that the command starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineglass.defects.findings import DefectFindings as DefectFindings
    from lineglass.defects.inspector import DefectInspector as DefectInspector
    from lineglass.defects.labels import read_labelled_folder as read_labelled_folder
    from lineglass.defects.model import read_model as read_model
    from lineglass.defects.model import write_model as write_model
    from lineglass.defects.pretrained import load_backbone as load_backbone
    from lineglass.defects.recipe import DefectRecipe as DefectRecipe
    from lineglass.defects.teach import teach as teach
    from lineglass.hardness.inspector import HardnessInspector as HardnessInspector
    from lineglass.hardness.measure import measure_indentations as measure_indentations
    from lineglass.hardness.reading import HardnessFindings as HardnessFindings
    from lineglass.hardness.recipe import HardnessRecipe as HardnessRecipe
    from lineglass_drivers.errors import InputError as InputError
    from lineglass_drivers.images import read_image as read_image

__version__ = "0.1.0"

_HOMES = {
    "DefectFindings": "lineglass.defects.findings",
    "DefectInspector": "lineglass.defects.inspector",
    "DefectRecipe": "lineglass.defects.recipe",
    "HardnessFindings": "lineglass.hardness.reading",
    "HardnessInspector": "lineglass.hardness.inspector",
    "HardnessRecipe": "lineglass.hardness.recipe",
    "InputError": "lineglass_drivers.errors",
    "load_backbone": "lineglass.defects.pretrained",
    "measure_indentations": "lineglass.hardness.measure",
    "read_image": "lineglass_drivers.images",
    "read_labelled_folder": "lineglass.defects.labels",
    "read_model": "lineglass.defects.model",
    "teach": "lineglass.defects.teach",
    "write_model": "lineglass.defects.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lineglass' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
