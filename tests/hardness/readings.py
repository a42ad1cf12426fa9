"""Indentations and findings with chosen values, made without an image."""

from lineglass.findings import Findings
from lineglass.hardness.indentation import Indentation
from lineglass.hardness.loads import parse_load
from lineglass.hardness.reading import read_indentations
from lineglass.hardness.recipe import HardnessRecipe

SIZE = (1000, 800)
NAMES_IN_ORDER = [
    ["p1.png", "P2.png", "p10.png"],
    ["0.05mm.png", "0.15mm.png", "0.2mm.png"],
    ["0,05mm.png", "0,15mm.png", "0,2mm.png"],
    ["3.1.png", "3.2.png", "3.10.png"],
]


def diamond(wide, tall=None, centre=(500, 400)):
    (x, y), tall = centre, tall or wide
    return (x - wide / 2, y), (x, y - tall / 2), (x + wide / 2, y), (x, y + tall / 2)


def indentation(wide, tall=None, centre=(500, 400), status="ok"):
    return Indentation(
        status=status,
        reason=None if status == "ok" else "out of focus",
        vertices=diamond(wide, tall, centre),
        diagonals_px=(wide, tall or wide),
        uncertainty_px=1,
        confidence=0.9,
    )


def judged(recipe, indentations, source="a.png", size=SIZE):
    conditions = recipe.conditions(source, size)
    return recipe.judge(read_indentations(indentations, conditions), conditions)


def findings(hv, source="a.png", load="HV 1", status="ok"):
    measured = indentation(parse_load(load).diagonal_um(hv) / 0.2, status=status)
    return Findings(source=source, **dict(judged(HardnessRecipe(um_per_px=0.2, load=load), [measured])))
