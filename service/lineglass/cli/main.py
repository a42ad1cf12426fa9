"""Gather the commands, and turn bad input into a plain message."""

import importlib
import io
import logging
import os
import pkgutil
import sys
from typing import Annotated

import typer

from lineglass import __version__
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


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def run() -> None:
    # Work is spread over processes, each of which stays on one thread.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    logging.basicConfig(format="lineglass: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app()
    except InputError as error:
        sys.exit(f"lineglass: {error}")
    except OSError as error:
        sys.exit(f"lineglass: {f'{error.filename}: {error.strerror}' if error.filename else error}")
