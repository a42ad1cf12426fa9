// An image with its findings drawn over it, as SVG in the image's own pixels.

import { svg } from "./dom.js";
import { diagonals, partName } from "./words.js";

const LINES_A_PICTURE = 42;
const CLOSE_UP_MARGIN = 1.7;
const LEAST_CLOSE_UP_PX = 160;

/** `image` has `width`, `height` and `jpeg`, its address. `box` is the [x, y, width, height] to show. */
export function picture(image, shapes, box = wholeBox(image)) {
  const { width, height, jpeg: href } = image;
  const attributes = { viewBox: box.join(" "), role: "img", "aria-label": "The image with its findings" };
  const pixels = svg("image", { href, x: -0.5, y: -0.5, width, height, preserveAspectRatio: "none" });
  return svg("svg.picture", { ...attributes, "font-size": Math.max(box[2], box[3]) / LINES_A_PICTURE }, pixels, shapes);
}

export const wholeBox = ({ width, height }) => [-0.5, -0.5, width, height];

/** The box round what matters most: the indentation under test, or the worst defect. */
export function closeUpBox(image, findings, aspect = 4 / 3) {
  const points = findings.indentations?.[0]?.vertices ?? findings.regions?.find((one) => one.defect)?.outline;
  if (!points) return wholeBox(image);
  const [left, top, right, bottom] = bounds(points);
  const height = Math.max(LEAST_CLOSE_UP_PX, CLOSE_UP_MARGIN * Math.max((right - left) / aspect, bottom - top));
  if (height > image.height) return wholeBox(image);
  return [(left + right - height * aspect) / 2, (top + bottom - height) / 2, height * aspect, height];
}

/** Without an `image`, nothing is captioned. */
export function findingShapes(findings, image) {
  const caption = image ? captioner(image) : () => null;
  return [
    image && partMark(findings, image, caption),
    (findings.regions ?? []).map((region) => {
      const words = `${region.label} · ${Math.round(100 * region.confidence)}% · round ${region.round}`;
      return regionShape(region.outline, region.defect, region.defect && caption(words, region.outline));
    }),
    (findings.indentations ?? []).map((reading) => {
      const sure = reading.status === "ok";
      const words = sure ? diagonals(reading) : "needs review";
      const radius = Math.max(...reading.diagonals_px) / 28;
      return svg(
        sure ? "g.sure" : "g.review",
        cross(reading.vertices),
        reading.vertices.map(([cx, cy]) => svg("circle", { cx, cy, r: radius })),
        caption(words, reading.vertices),
      );
    }),
  ];
}

/** On a belt several parts are in view, and this tells which one the verdict is about. */
export function partMark(result, image, caption) {
  if (!result.position) return null;
  const [[cx, cy], r] = [result.position, Math.max(image.width, image.height) / 60];
  return svg("g.judged", svg("circle", { cx, cy, r }), caption(partName(result), [[cx, cy - r]]));
}

export const regionShape = (outline, defect, label) =>
  svg(defect ? "g.defect" : "g.harmless", svg("polygon", { points: outline.join(" ") }), label);

/** The two diagonals. */
export const cross = (vertices) =>
  [0, 1].map((first) => svg("polyline", { points: [vertices[first], vertices[first + 2]].join(" ") }));

/** A function that captions points: above them or, near the top, below, and clear of the sides and of each other. */
export function captioner({ width, height }) {
  const line = (1.25 * Math.max(width, height)) / LINES_A_PICTURE;
  const placed = [];
  return (words, points) => {
    const [left, top, right, bottom] = bounds(points);
    const reach = Math.min(width / 2, 0.26 * line * words.length);
    const x = Math.min(Math.max((left + right) / 2, reach), width - reach);
    const step = top > 3 * line ? -line : line;
    let y = step < 0 ? top - 0.6 * line : bottom + 1.1 * line;
    const collides = (other) => Math.abs(other.x - x) < other.reach + reach && Math.abs(other.y - y) < 0.9 * line;
    while (placed.some(collides)) y += step;
    placed.push({ x, y, reach });
    return svg("text", { x, y }, words);
  };
}

/** Where a pointer event is, in the image's pixels. */
export function pointOf(event, view, { width, height }) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(view.getScreenCTM().inverse());
  return inside([x, y], { width, height });
}

export const inside = ([x, y], { width, height }) =>
  [Math.min(Math.max(x, 0), width - 1), Math.min(Math.max(y, 0), height - 1)].map((value) => +value.toFixed(2));

/** Resolves once the browser can paint the image, so that it never lags its overlay. */
export async function decoded(address) {
  const element = Object.assign(new Image(), { src: address });
  await element.decode();
  return element;
}

function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}
