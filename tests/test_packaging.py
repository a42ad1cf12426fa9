"""What an install needs, beyond the environment that the tests happen to run in."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = {file: file.read_text("utf-8") for top in ("service", "drivers") for file in (ROOT / top).rglob("*.py")}


def plain(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = project["dependencies"], *project["optional-dependencies"].values()
    declared = {plain(requirement) for group in groups for requirement in group}
    nodes = [node for text in SOURCES.values() for node in ast.walk(ast.parse(text))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    outside = {module.partition(".")[0] for module in modules} - {
        *sys.stdlib_module_names,
        "lineglass",
        "lineglass_drivers",
    }
    providers = packages_distributions()
    assert [module for module in outside if not declared & set(map(plain, providers[module]))] == []


def test_no_query_needs_a_newer_sqlite_than_3_34():
    """Python takes SQLite from the system, and RHEL 9 and Debian 11 have no RETURNING."""
    assert [file for file, text in SOURCES.items() if "RETURNING" in text] == []
