"""What a simulated camera sees in frame n, and the truth about it. Frames count from 0."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

from lineglass_drivers.cameras.settings import SimulatedSettings
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image
from lineglass_drivers.scenes.belt import Belt
from lineglass_drivers.scenes.fillets import render_fillet
from lineglass_drivers.scenes.indentations import render_indentations

HV_SCATTER = 0.01
VICKERS_CONSTANT = 2 * math.sin(math.radians(136 / 2))
"""HV = this × load in kgf / (diagonal in mm)², for a pyramid with 136° between its faces."""

GOLDEN_STEP = (math.sqrt(5) - 1) / 2
"""Steps of this spread evenly over 0 to 1, so even a short run has its share of bad parts."""


@dataclass(frozen=True)
class Truth:
    bad: bool
    hv: float | None
    """None for a fillet."""


def truth_of(settings: SimulatedSettings, number: int) -> Truth:
    """The part in frame `number` of the indentations or fillets scene."""
    if settings.scene == "belt":
        raise ValueError("a frame of the belt is not one part: ask `belt_of` about its fillets")
    scene = scene_number(settings, number)
    bad = (random.Random(settings.seed).random() + scene * GOLDEN_STEP) % 1 < settings.bad_share
    if settings.scene == "fillets":
        return Truth(bad, None)
    scatter = random.Random(_scene_seed(settings, scene)).uniform(-HV_SCATTER, HV_SCATTER)
    return Truth(bad, (settings.bad_hv if bad else settings.good_hv) * (1 + scatter))


def belt_of(settings: SimulatedSettings) -> Belt:
    """The belt scene, with the truth about its parts. Frame n shows it at n / fps seconds."""
    return Belt(
        settings.seed,
        size=settings.size,
        parts_per_s=settings.parts_per_s,
        defective_share=settings.bad_share,
        steady=settings.steady,
    )


def scene_number(settings: SimulatedSettings, number: int) -> int:
    return number % settings.pool if settings.pool else number


def source_of(settings: SimulatedSettings, number: int) -> str:
    """Named as a hardness tester names its files, with objective and load."""
    conditions = f"_{settings.objective}_HV{settings.load_kgf:g}" if settings.scene == "indentations" else ""
    return f"sim-{number:06d}{conditions}"


def make_renderer(settings: SimulatedSettings) -> Callable[[int], Image]:
    """Return a function from a frame's number to its pixels."""
    if settings.scene == "belt":
        belt = belt_of(settings)
        return lambda number: belt.frame_at(number / settings.fps)

    if settings.scene == "fillets":

        def fillet(number: int) -> Image:
            defective = truth_of(settings, number).bad
            return render_fillet(_scene_seed(settings, number), defective=defective, size=settings.size).image

        return fillet

    widest_px = _diagonal_px(settings, min(settings.good_hv, settings.bad_hv) * (1 - HV_SCATTER))
    if widest_px > min(settings.size):
        raise InputError(
            f"a simulated diagonal of {widest_px:.0f} px does not fit a frame of {settings.size[0]}x{settings.size[1]}:"
            " raise um_per_px or lower load_kgf"
        )

    def indentation(number: int) -> Image:
        hv = truth_of(settings, number).hv
        assert hv
        seed, diagonal_px = _scene_seed(settings, number), _diagonal_px(settings, hv)
        return render_indentations(seed, size=settings.size, diagonal_px=diagonal_px, surface=settings.surface).image

    return indentation


def _diagonal_px(settings: SimulatedSettings, hv: float) -> float:
    return 1000 * math.sqrt(VICKERS_CONSTANT * settings.load_kgf / hv) / settings.um_per_px


def _scene_seed(settings: SimulatedSettings, scene: int) -> int:
    """Far from the small seeds that models are taught on."""
    return (settings.seed + 1) * 2**40 + scene
