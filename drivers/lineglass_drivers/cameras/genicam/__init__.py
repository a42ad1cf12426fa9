"""GenICam cameras, through harvesters and a GenTL producer."""

from lineglass_drivers.errors import InputError

try:
    from genicam import genapi, gentl  # noqa: F401
except ImportError as error:
    raise InputError(
        f"the GenICam library cannot be loaded ({error}); on Linux it needs Python's shared library, "
        "which Debian and Ubuntu ship apart, as a package such as libpython3.11"
    ) from error
