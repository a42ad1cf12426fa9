// The latest values against their limits. Accepts are dots and rejects are crosses.

import { svg } from "./dom.js";

const SLOTS = 60;
const LABEL_ROOM = 16;

export function trendChart(points, limits, { clientWidth: width, clientHeight: height }) {
  limits = limits.filter((limit) => limit != null);
  const values = [...points.map((point) => point.value).filter((value) => value != null), ...limits];
  if (!values.length || !width) return null;
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const [left, edge] = [Math.max(44, width / 12), Math.max(4, width / 150)];
  const x = (index) => left + edge + ((width - left - 2 * edge) * (index + SLOTS - points.length)) / (SLOTS - 1);
  const y = (value) => (high === low ? height / 2 : 10 + ((height - 26) * (high - value)) / (high - low));

  const level = (kind, value) =>
    svg(
      `g.${kind}`,
      svg("line", { x1: left, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 6, y: y(value) }, `${+value.toFixed(Math.abs(value) < 100 ? 1 : 0)}`),
    );
  const ends = [low, high].filter((end) => limits.every((limit) => Math.abs(y(limit) - y(end)) > LABEL_ROOM));
  const line = points.flatMap(({ value }, index) => (value == null ? [] : [[x(index), y(value)]]));
  const marks = points.map(({ value, accepted }, index) => {
    const [cx, cy, arm] = [x(index), value == null ? height - edge - 1 : y(value), edge];
    if (accepted) return svg("circle", { cx, cy, r: 0.8 * edge });
    return svg("path", { d: `M${cx - arm} ${cy - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}` });
  });
  return svg(
    "svg",
    { role: "img", "aria-label": `Trend of the last ${points.length} parts` },
    ends.map((end) => level("rule", end)),
    limits.map((limit) => level("limit", limit)),
    svg("polyline", { points: line.join(" ") }),
    marks,
  );
}
