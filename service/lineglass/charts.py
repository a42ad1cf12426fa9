"""Line charts as inline SVG. Lines differ in dash and marker as well as colour, so they print in grey."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

WIDTH, HEIGHT = 680, 320
LEFT, RIGHT, TOP, BOTTOM = 64, 20, 30, 46
MAX_MARKERS = 120
"""A line with more points is drawn without markers."""
_STYLES = (("#1d5fa8", "none"), ("#c2570c", "7 4"), ("#2b7a4b", "2 3"), ("#7a3fa0", "9 3 2 3"))
_GUIDE_COLOUR = "#b3261e"


@dataclass(frozen=True)
class Line:
    label: str
    """Shown in the legend, which a chart with one line leaves out."""
    points: Sequence[tuple[float, float]]
    joined: bool = True
    """False draws hollow markers only."""


@dataclass(frozen=True)
class Guide:
    """A labelled straight line across the chart, such as a limit."""

    label: str
    value: float


@dataclass(frozen=True)
class _Axis:
    ticks: list[float]
    start_px: float
    end_px: float

    def place(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start_px + share * (self.end_px - self.start_px), 1)


def line_chart(
    lines: Sequence[Line],
    x_label: str,
    y_label: str,
    *,
    x_guides: Sequence[Guide] = (),
    y_guides: Sequence[Guide] = (),
    whole_x: bool = False,
) -> Markup:
    """An `<svg>` element that scales to its container. The axes cover every point and guide; labels are escaped.

    `whole_x` keeps the ticks of the x axis on whole numbers, for counts.
    """
    xs = [x for line in lines for x, _ in line.points] + [guide.value for guide in x_guides]
    ys = [y for line in lines for _, y in line.points] + [guide.value for guide in y_guides]
    x_axis = _Axis(round_ticks(xs, least_step=float(whole_x)), LEFT, WIDTH - RIGHT)
    y_axis = _Axis(round_ticks(ys), HEIGHT - BOTTOM, TOP)
    parts = _grid(x_axis, y_axis, x_label, y_label) + _guides(x_axis, y_axis, x_guides, y_guides)
    legend_x = LEFT
    for index, line in enumerate(lines):
        parts += _line([(x_axis.place(x), y_axis.place(y)) for x, y in line.points], line.joined, index)
        if len(lines) > 1:
            parts += _line([(legend_x, 12), (legend_x + 24, 12)][not line.joined :], line.joined, index)
            parts.append(_text(line.label, legend_x + 32, 16, "start"))
            legend_x += 52 + 7 * len(line.label)
    return Markup(
        '<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{} against {}" font-size="12">{}</svg>'
    ).format(WIDTH, HEIGHT, y_label, x_label, Markup().join(parts))


def round_ticks(values: Sequence[float], least_step: float = 0) -> list[float]:
    """About six round, evenly spaced numbers that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    if math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-12):
        margin = abs(low) * 0.01 if abs(low) > 1e-6 else 1
        low, high = low - margin, high + margin
    rough = max((high - low) / 7, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= rough)
    return [count * step for count in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _grid(x_axis: _Axis, y_axis: _Axis, x_label: str, y_label: str) -> list[Markup]:
    parts = [_text(x_label, (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 6, "middle")]
    parts.append(Markup('<g transform="rotate(-90)">{}</g>').format(_text(y_label, -HEIGHT / 2 + 8, 14, "middle")))
    for tick in x_axis.ticks:
        x = x_axis.place(tick)
        parts += [_rule(x, TOP, x, HEIGHT - BOTTOM), _text(f"{tick:.7g}", x, HEIGHT - BOTTOM + 17, "middle")]
    for tick in y_axis.ticks:
        y = y_axis.place(tick)
        parts += [_rule(LEFT, y, WIDTH - RIGHT, y), _text(f"{tick:.7g}", LEFT - 8, y + 4, "end")]
    return parts


def _guides(x_axis: _Axis, y_axis: _Axis, x_guides: Sequence[Guide], y_guides: Sequence[Guide]) -> list[Markup]:
    parts = []
    for guide in x_guides:
        x = x_axis.place(guide.value)
        beside, anchor = (x + 5, "start") if x < 0.7 * WIDTH else (x - 5, "end")
        parts += [
            _rule(x, TOP, x, HEIGHT - BOTTOM, guide=True),
            _text(guide.label, beside, TOP + 14, anchor, guide=True),
        ]
    for guide in y_guides:
        y = y_axis.place(guide.value)
        parts += [
            _rule(LEFT, y, WIDTH - RIGHT, y, guide=True),
            _text(guide.label, WIDTH - RIGHT - 4, y - 5, "end", guide=True),
        ]
    return parts


def _line(points: Sequence[tuple[float, float]], joined: bool, index: int) -> list[Markup]:
    colour, dashes = _STYLES[index % len(_STYLES)]
    path = Markup('<polyline points="{}" fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{}"/>')
    marker = Markup('<circle cx="{}" cy="{}" r="3" fill="{}" stroke="{}" stroke-width="1.5"/>')
    parts = [path.format(" ".join(f"{x},{y}" for x, y in points), colour, dashes)] if joined else []
    if not joined or len(points) <= MAX_MARKERS:
        parts += [marker.format(x, y, colour if joined else "none", colour) for x, y in points]
    return parts


def _rule(x1: float, y1: float, x2: float, y2: float, *, guide: bool = False) -> Markup:
    style = f'stroke="{_GUIDE_COLOUR}" stroke-dasharray="5 4"' if guide else 'stroke="currentColor" opacity="0.15"'
    return Markup(f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" {style}/>')


def _text(words: str, x: float, y: float, anchor: str, *, guide: bool = False) -> Markup:
    fill = _GUIDE_COLOUR if guide else "currentColor"
    return Markup('<text x="{}" y="{}" text-anchor="{}" fill="{}">{}</text>').format(x, y, anchor, fill, words)
