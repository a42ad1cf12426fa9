"""Gather the commands, and turn bad input into a plain message."""

import importlib
import pkgutil
import sys

import typer

from lineglass.cli import commands
from lineglass_drivers.errors import InputError

app = typer.Typer(
    help="Measure Vickers indentations and find surface defects, in files or live from camera to PLC.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.command(module.name.replace("_", "-"))(importlib.import_module(f"{commands.__name__}.{module.name}").command)


@app.callback()
def _group() -> None:
    pass


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"lineglass: {error}")
