"""Test forces as people write them, and the hardness number."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from lineglass.tables import number_meanings
from lineglass_drivers.errors import InputError

NEWTONS_PER_KGF = 9.80665
VICKERS_CONSTANT = 0.1891
"""2 sin(136° / 2) / g, as the standard rounds it."""
NOMINAL_KGF = (
    *(0.001, 0.002, 0.003, 0.005, 0.01, 0.015, 0.02, 0.025, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5),
    *(1, 2, 2.5, 3, 5, 10, 20, 30, 50, 100, 120),
)
NOMINAL_TOLERANCE = 0.001
"""A force this close to a nominal one is that one, rounded: 9.8 N is HV 1."""
USUAL_DWELL_S = (10, 15)
MAX_HV = 15_000
"""Harder than diamond."""

KGF_PER_UNIT = {
    "kgf": 1,
    "kg": 1,
    "kp": 1,
    "gf": 1e-3,
    "g": 1e-3,
    "n": 1 / NEWTONS_PER_KGF,
    "mn": 1e-3 / NEWTONS_PER_KGF,
}
_AMOUNT = r"(?:\d{1,7}(?:[.,]\d{1,12})?|[.,]\d{1,12})"
LOAD_SYNTAX = rf"hv[ _]?{_AMOUNT}|{_AMOUNT}[ _]?(?:{'|'.join(KGF_PER_UNIT)})"
"""A regular expression for a load, to be matched ignoring case."""


@dataclass(frozen=True)
class Load:
    kgf: float

    @property
    def newtons(self) -> float:
        return self.kgf * NEWTONS_PER_KGF

    def __str__(self) -> str:
        return f"HV {self.kgf:g}"

    def hardness(self, diagonal_um: float) -> float:
        """HV = 0.1891 F / d², with F in newtons and the mean diagonal d in millimetres."""
        return VICKERS_CONSTANT * self.newtons / (diagonal_um / 1000) ** 2

    def diagonal_um(self, hv: float) -> float:
        """The mean diagonal that this load leaves in a material of that hardness."""
        return 1000 * math.sqrt(VICKERS_CONSTANT * self.newtons / hv)

    def designation(self, hv: float, dwell_s: float | None = None) -> str:
        """`640 HV 30`, or `640 HV 30/20` for a dwell outside the usual range."""
        usual = dwell_s is None or USUAL_DWELL_S[0] <= dwell_s <= USUAL_DWELL_S[1]
        number = f"{hv:.1f}" if round(hv, 1) < 100 else f"{hv:.0f}"
        return f"{number} {self}" + ("" if usual else f"/{dwell_s:g}")


@lru_cache(maxsize=256)
def parse_load(text: str) -> Load:
    """Read `HV0,2`, `HV 10`, `500 gf`, `1 kgf` or `9.807 N`. A bare number is refused: its unit would be a guess."""
    words = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    if not re.fullmatch(LOAD_SYNTAX, words, re.ASCII):
        hint = "; give the dwell time separately" if "/" in words else ""
        raise InputError(f"{text!r} is not a load: write it like HV0.2, HV 10, 500 gf or 9.807 N{hint}")
    amount = re.sub(r"[^\d.,]", "", words)
    if re.fullmatch(r"0\d+", amount):
        raise InputError(f"{text!r} could mean 0.{amount[1:]} or {int(amount)}: write the one that is meant")
    kgf_per_unit = KGF_PER_UNIT.get(re.sub(r"[^a-z]", "", words), 1)
    forces = {_nominal(value * kgf_per_unit) for value in number_meanings(amount).values()}
    possible = sorted(kgf for kgf in forces if NOMINAL_KGF[0] <= kgf <= NOMINAL_KGF[-1])
    if not possible:
        raise InputError(f"{text!r} is outside the Vickers loads, {Load(NOMINAL_KGF[0])} to {Load(NOMINAL_KGF[-1])}")
    if len(possible) > 1:
        raise InputError(f"{text!r} could be {Load(possible[0])} or {Load(possible[1])}: write the one that is meant")
    return Load(possible[0])


def _nominal(kgf: float) -> float:
    nearest = min(NOMINAL_KGF, key=lambda nominal: abs(nominal - kgf))
    return nearest if abs(kgf / nearest - 1) <= NOMINAL_TOLERANCE else float(f"{kgf:.5g}")


LoadText = Annotated[str, AfterValidator(lambda text: str(parse_load(text)))]
"""A model's field that takes a load in any spelling, and holds it as `HV 0.2`."""
