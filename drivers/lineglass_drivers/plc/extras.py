"""Import a protocol's adapter only when it is wanted, since its library may be absent."""

import importlib
from types import ModuleType

from lineglass_drivers.errors import InputError

LIBRARY_OF_EXTRA = {"opcua": "asyncua", "s7": "snap7", "logix": "pylogix"}


def import_adapter(protocol: str) -> ModuleType:
    try:
        return importlib.import_module(f"lineglass_drivers.plc.adapters.{protocol}")
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != LIBRARY_OF_EXTRA.get(protocol):
            raise
        raise InputError(f'this PLC protocol needs an extra: pip install "lineglass[{protocol}]"') from error
