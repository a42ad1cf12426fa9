"""Oval parts on a belt, and the views that a faultless inspector would give of them."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from lineglass.defects.findings import PartView
from lineglass.defects.tracking import BeltSettings, Tracker
from lineglass_drivers.reasons import Reason

LENGTH, WIDTH = 1000, 600
PERIOD_S = 0.1


@dataclass
class Oval:
    x: float
    """Along the belt, before it moves."""
    y: float = 300
    length: float = 200
    width: float = 260
    reason: Reason = Reason.OK


@dataclass
class World:
    """A view's score is the number of its part, so that a verdict tells whose it is."""

    ovals: list[Oval]
    settings: BeltSettings = field(default_factory=BeltSettings)
    visible: tuple[int, int] = (0, LENGTH)
    travel: float = 0
    frame: int = -1

    def __post_init__(self):
        self.tracker = Tracker(self.settings)
        self.size = (LENGTH, WIDTH) if self.settings.direction in ("left", "right") else (WIDTH, LENGTH)

    def run(self, steps, lost=()):
        """Move the belt by each step and take a frame; the steps whose indices are in `lost` give no picture."""
        verdicts = []
        for index, step in enumerate(steps):
            self.travel += step
            verdicts += self.lose() if index in lost else self.show(self.views())
        return verdicts

    def show(self, views):
        self.frame += 1
        return self.tracker.update(self.frame, self.frame * PERIOD_S, self.size, views)

    def lose(self):
        self.frame += 1
        return self.tracker.gap(self.frame, self.frame * PERIOD_S)

    def views(self):
        picture = np.zeros((WIDTH, LENGTH), np.uint8)
        near = [
            (n, oval) for n, oval in enumerate(self.ovals) if -oval.length < oval.x + self.travel < LENGTH + oval.length
        ]
        for _, oval in near:
            cv2.ellipse(picture, ((oval.x + self.travel, oval.y), (oval.length, oval.width), 0), 1, cv2.FILLED)
        first, end = self.visible
        views = []
        for contour in cv2.findContours(picture[:, first:end], cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            points = contour.reshape(-1, 2) + np.array([first, 0])
            moments = cv2.moments(points.astype(np.int32))
            if moments["m00"] < 300:
                continue
            centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
            number, oval = min(near, key=lambda each: np.hypot(*centre - (each[1].x + self.travel, each[1].y)))
            views.append(
                PartView(
                    reason=oval.reason,
                    score=number,
                    regions=[],
                    outline=self._in_image(points),
                    centre=self._in_image(centre[None])[0],
                    area_px=moments["m00"],
                    whole=bool((points > (first, 0)).all() and (points < (end - 1, WIDTH - 1)).all()),
                )
            )
        return views

    def _in_image(self, points):
        if self.settings.direction in ("left", "up"):
            points = points * (-1, 1) + (LENGTH - 1, 0)
        return (points if self.settings.direction in ("left", "right") else points[:, ::-1]).tolist()


def row(count, pitch=330):
    """Identical parts at an even pitch, all yet to enter."""
    return [Oval(-150 - number * pitch) for number in range(count)]
