"""An endless belt of synthetic fillets that moves to the right, with the truth about each."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lineglass_drivers.frame import Image
from lineglass_drivers.scenes.fillets import FRAME_SIZE, LENGTH_SHARES, Size, add_sensor_noise, bare_belt, lay_fillet
from lineglass_drivers.scenes.meat import Fillet, paint_fillet

PITCH = 0.42
"""From one fillet to the next, against the frame's shorter side."""
MAX_SKEW = 0.3
"""How far a fillet may lie from square across the belt, in radians."""
PLACING_SCATTER = 0.03
"""Along the belt, in pitches."""
OVERLAP = 0.012
"""How far touching fillets lie over each other, against the frame's shorter side."""

CYCLE_TIMES_S = (0, 6, 7, 10, 11, 13, 13.4, 14.6, 14.8, 15, 15.5, 16, 19, 20, 30)
CYCLE_SPEEDS = (1, 1, 1.3, 1.3, 0.55, 0.55, 0, 0, -0.15, 0, 0, 1.2, 1.2, 1, 1)
"""Relative speeds at those times: the belt speeds up, slows, stops, backs up a little and starts again."""


@dataclass(frozen=True)
class BeltPart:
    number: int
    """From 0, in the order in which they arrive."""
    defective: bool
    touching: bool
    centre: tuple[float, float]
    """Its centre of area in the frame at time 0. Add `Belt.travel_px` to x for any other time."""
    fillet: Fillet
    corner: tuple[int, int]
    """Where the top left of `fillet` is at time 0."""


class Belt:
    """Frames and parts are pure functions of the seed, so they can be asked for in any order.

    The frame is empty at time 0. `parts_per_s` is the long-run mean; a `steady` belt never changes speed.
    """

    def __init__(
        self,
        seed: int,
        *,
        size: Size = FRAME_SIZE,
        parts_per_s: float = 2.0,
        defective_share: float = 0.25,
        touching_share: float = 0.04,
        steady: bool = False,
    ) -> None:
        self.size = size
        self._seed = seed
        self._defective_share = defective_share
        self._touching_share = touching_share
        self._steady = steady
        self._pitch_px = PITCH * min(size)
        self._speed_px_s = parts_per_s * self._pitch_px
        self.part = lru_cache(maxsize=math.ceil(size[0] / self._pitch_px) + 6)(self._make_part)

    def travel_px(self, time_s: float) -> int:
        """How far the belt has moved since time 0."""
        if self._steady:
            return round(self._speed_px_s * time_s)
        cycle_s = CYCLE_TIMES_S[-1]
        cycles, into_cycle_s = divmod(time_s, cycle_s)
        return round(float(self._speed_px_s * cycle_s * (cycles + _distance(into_cycle_s) / _distance(cycle_s))))

    def parts_near(self, time_s: float) -> list[BeltPart]:
        """The parts in the frame, and those about to enter or just gone."""
        travel_px = self.travel_px(time_s)
        first, last = (travel_px - self.size[0]) / self._pitch_px - 1.5, travel_px / self._pitch_px + 0.5
        return [self.part(number) for number in range(max(0, math.floor(first)), math.floor(last) + 1)]

    def frame_at(self, time_s: float) -> Image:
        travel_px = self.travel_px(time_s)
        image = bare_belt(self.size, travel_px)
        for part in self.parts_near(time_s):
            lay_fillet(image, part.fillet, part.corner[0] + travel_px, part.corner[1])
        return add_sensor_noise(image, np.random.default_rng([self._seed, abs(round(time_s * 1e6))]))

    def _make_part(self, number: int) -> BeltPart:
        rng = np.random.default_rng([self._seed, number, 0])
        defective = bool(rng.random() < self._defective_share)
        fillet = paint_fillet(
            rng,
            length_px=rng.uniform(*LENGTH_SHARES) * min(self.size),
            angle=rng.choice([-0.5, 0.5]) * np.pi + rng.uniform(-MAX_SKEW, MAX_SKEW),
            defective=defective,
        )
        rows, columns = fillet.truth.shape
        top = int(rng.uniform(0.15, 0.85) * (self.size[1] - rows))
        left = round((rng.uniform(-1, 1) * PLACING_SCATTER - number - 0.6) * self._pitch_px - columns / 2)
        # Parts 2k and 2k + 1 may be a touching pair.
        touching = bool(np.random.default_rng([self._seed, number // 2, 1]).random() < self._touching_share)
        if touching and number % 2:
            ahead = self.part(number - 1)
            top = int(np.clip(ahead.corner[1] + rng.normal(0, rows / 8), 0, self.size[1] - rows))
            left = _left_when_touching(fillet, top, ahead) + round(OVERLAP * min(self.size))
        ys, xs = np.nonzero(fillet.truth)
        return BeltPart(number, defective, touching, (left + xs.mean(), top + ys.mean()), fillet, (left, top))


def _distance(time_s: float) -> float:
    """The integral of the relative speed from the cycle's start."""
    times = np.minimum(CYCLE_TIMES_S, time_s)
    return float(np.trapezoid(np.interp(times, CYCLE_TIMES_S, CYCLE_SPEEDS), times))


def _left_when_touching(fillet: Fillet, top: int, ahead: BeltPart) -> int:
    """Slide a fillet forward until it meets the one ahead."""
    fronts = {top + y: np.flatnonzero(row)[-1] for y, row in enumerate(fillet.truth) if row.any()}
    backs = {ahead.corner[1] + y: np.flatnonzero(row)[0] for y, row in enumerate(ahead.fillet.truth) if row.any()}
    return ahead.corner[0] + int(min(backs[y] - fronts[y] for y in fronts.keys() & backs.keys()))
