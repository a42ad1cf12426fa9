"""The shapes that the stages hand on: a strict square, and four vertices joined by bowed sides."""

import math
from typing import NamedTuple

import numpy as np

from lineglass.compiled import kernel
from lineglass.hardness.pyramid import Floats

SIDE_ENDS = np.array([(0, 1), (1, 2), (2, 3), (3, 0)])


class Square(NamedTuple):
    x: float
    y: float
    radius: float
    """Half the diagonal."""
    angle: float
    """From the x axis to vertex 0, in radians."""

    def outline(self) -> "Outline":
        x, y, u, v = self.x, self.y, self.radius * math.cos(self.angle), self.radius * math.sin(self.angle)
        return Outline(np.array([(x + u, y + v), (x - v, y + u), (x - u, y - v), (x + v, y - u)]), np.zeros(4))

    def holds(self, x: float, y: float, scale: float = 1) -> bool:
        """Whether a point lies inside this square, enlarged by `scale`."""
        cos, sin, dx, dy = math.cos(self.angle), math.sin(self.angle), x - self.x, y - self.y
        return abs(dx * cos + dy * sin) + abs(dx * sin - dy * cos) < scale * self.radius


class Outline(NamedTuple):
    """Side k is a parabola from vertex k to vertex k + 1."""

    vertices: Floats
    """(4, xy), clockwise on the screen."""
    bows: Floats
    """How far the middle of each side stands outside its chord: pile-up is positive, sink-in negative."""

    @property
    def ends(self) -> Floats:
        return self.vertices.take(SIDE_ENDS, axis=0)

    @property
    def centre(self) -> tuple[float, float]:
        x, y = self.vertices.sum(axis=0).tolist()
        return x / 4, y / 4

    @property
    def diagonals(self) -> tuple[float, float]:
        a, b, c, d = self.vertices.tolist()
        return math.dist(a, c), math.dist(b, d)

    @property
    def diagonal(self) -> float:
        return sum(self.diagonals) / 2

    @property
    def side(self) -> float:
        return self.diagonal / math.sqrt(2)

    @property
    def arms(self) -> Floats:
        """(4, xy): the unit vector along its diagonal that points out of each vertex."""
        diagonals = self.vertices - self.vertices[[2, 3, 0, 1]]
        return np.asarray(diagonals / np.hypot(*diagonals.T)[:, None])

    def scaled(self, factor: float) -> "Outline":
        """Enlarged about its centre."""
        return Outline(self.centre + factor * (self.vertices - self.centre), factor * self.bows)

    def square(self) -> Square:
        """The nearest strict square."""
        (ax, ay), (bx, by), (cx, cy), (dx, dy) = self.vertices.tolist()
        u, v = (ax - cx + by - dy) / 4, (ay - cy - bx + dx) / 4
        return Square(*self.centre, math.hypot(u, v), math.atan2(v, u))

    @property
    def skew(self) -> float:
        """The root mean square distance of the vertices from the nearest strict square's, in half diagonals."""
        square = self.square()
        return math.dist(self.vertices.flat, square.outline().vertices.flat) / (2 * square.radius + 1e-9)

    def margin(self, size: tuple[int, int]) -> float:
        """How far the nearest vertex stays inside a frame of (width, height); negative where one is outside."""
        return float(min(min(x, y, size[0] - 1 - x, size[1] - 1 - y) for x, y in self.vertices.tolist()))

    def points(self, shares: Floats) -> Floats:
        """(side, point, xy) at some `shares` of the way along each side."""
        chords, t = self.vertices[SIDE_ENDS[:, 1]] - self.vertices, shares[:, None]
        rises = chords[:, ::-1] * (1, -1) * (self.bows / (np.hypot(*chords.T) + 1e-9))[:, None]
        return np.asarray(self.vertices[:, None] + t * chords[:, None] + 4 * t * (1 - t) * rises[:, None])

    def moved(self, offsets: Floats, extra_bows: Floats | float = 0.0) -> "Outline":
        """Push the (side, start or end) of each side outwards by `offsets`, and meet the sides again."""
        bows = self.bows + extra_bows
        return Outline(_meet(self.vertices, bows, offsets), bows)


@kernel
def _meet(vertices: Floats, bows: Floats, offsets: Floats) -> Floats:
    """Cross the tangents of the two moved sides at each vertex."""
    met = np.empty((4, 2))
    for k in range(4):
        x, y, before = vertices[k, 0], vertices[k, 1], (k + 3) % 4
        ax, ay = vertices[(k + 1) % 4, 0] - x, vertices[(k + 1) % 4, 1] - y
        bx, by = vertices[before, 0] - x, vertices[before, 1] - y
        a, b = max(math.hypot(ax, ay), 1e-9), max(math.hypot(bx, by), 1e-9)
        anx, any_, bnx, bny = ay / a, -ax / a, -by / b, bx / b
        px, py = offsets[k, 0] * anx, offsets[k, 0] * any_
        qx, qy = offsets[before, 1] * bnx, offsets[before, 1] * bny
        rise_a = 4 * bows[k] + offsets[k, 1] - offsets[k, 0]
        rise_b = 4 * bows[before] + offsets[before, 0] - offsets[before, 1]
        ax, ay, bx, by = ax + rise_a * anx, ay + rise_a * any_, bx + rise_b * bnx, by + rise_b * bny
        along = ((qx - px) * by - (qy - py) * bx) / max(ax * by - ay * bx, 0.3 * a * b)
        met[k, 0], met[k, 1] = x + px + along * ax, y + py + along * ay
    return met
