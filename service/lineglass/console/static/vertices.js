// Place an indentation's vertices: drag one, or nudge it with the keys or the pad, under a magnifier.

import { send } from "./api.js";
import { action, button, el, field, fill, operatorInput, svg, toast } from "./dom.js";
import { closeUpBox, cross, inside, picture, pointOf, wholeBox } from "./overlay.js";
import { diagonals, hardness, verdictBadge } from "./words.js";

const NUDGE_PX = 0.25;
const STRIDE_PX = 2;
const LENS = { width: 520, height: 360, zoom: 8 };
const ARROWS = { Up: [0, -1, "↑"], Left: [-1, 0, "←"], Right: [1, 0, "→"], Down: [0, 1, "↓"] };

export function vertexTools(result, image, reload) {
  const measured = result.indentations?.[0]?.vertices;
  const vertices = (measured ?? diamond(image)).map((point) => inside(point, image));
  const lines = svg("g.sure");
  const handles = vertices.map((_, index) =>
    svg(
      "g.handle",
      { tabindex: 0, role: "button", "aria-label": `Vertex ${index + 1}`, onfocus: () => choose(index) },
      svg("circle"),
    ),
  );
  const view = picture(image, [measured && svg("g.first", cross(measured)), lines, handles]);
  const lens = el("canvas", { width: LENS.width, height: LENS.height, "aria-label": "Magnifier" });
  const reading = el("", { role: "status" });
  let chosen = 0,
    closeUp = true,
    grip,
    asked = 0,
    asking;

  function frame() {
    const box = closeUp ? closeUpBox(image, result) : wholeBox(image);
    view.setAttribute("viewBox", box.join(" "));
    for (const handle of handles) handle.firstChild.setAttribute("r", box[3] / 28);
  }

  function choose(index) {
    chosen = index;
    fill(lines, cross(vertices));
    handles.forEach((handle, place) => {
      handle.setAttribute("transform", `translate(${vertices[place]})`);
      handle.classList.toggle("chosen", place === chosen);
    });
    magnify(lens, image.element, vertices[chosen]);
  }

  function move(x, y) {
    vertices[chosen] = inside([x, y], image);
    choose(chosen);
    reading.classList.add("note");
    clearTimeout(asking);
    asking = setTimeout(tryOut, 60);
  }

  const nudge = ([dx, dy], step) => move(vertices[chosen][0] + dx * step, vertices[chosen][1] + dy * step);

  async function tryOut() {
    const turn = ++asked;
    const shown = await send("POST", `/api/results/${result.id}/reading`, { vertices }).then(
      (findings) => [
        el(".row.middle", el("span.reading.grow", hardness(findings) ?? "No HV"), verdictBadge(findings)),
        el("p.note", `${diagonals(findings.indentations[0])} with these vertices`),
      ],
      (error) => el("p.bad", `✕ ${error.message}`),
    );
    if (turn === asked) fill(reading, shown).className = "";
  }

  // A press anywhere takes the nearest vertex and keeps its distance, so that a finger need not cover the tip.
  view.classList.add("editing");
  view.setAttribute("role", "group");
  view.addEventListener("pointerdown", (event) => {
    const [x, y] = pointOf(event, view, image);
    const distances = vertices.map((vertex) => Math.hypot(vertex[0] - x, vertex[1] - y));
    choose(distances.indexOf(Math.min(...distances)));
    grip = [vertices[chosen][0] - x, vertices[chosen][1] - y];
    view.setPointerCapture(event.pointerId);
    handles[chosen].focus({ preventScroll: true });
    event.preventDefault();
  });
  view.addEventListener("pointermove", (event) => {
    const [x, y] = pointOf(event, view, image);
    if (grip) move(x + grip[0], y + grip[1]);
  });
  view.addEventListener("lostpointercapture", () => (grip = undefined));

  function onKey(event) {
    const arrow = event.key.startsWith("Arrow") && ARROWS[event.key.slice("Arrow".length)];
    if (!arrow) return;
    event.preventDefault();
    nudge(arrow, event.shiftKey ? STRIDE_PX : NUDGE_PX);
  }
  view.addEventListener("keydown", onKey);

  const pad = el(
    ".pad",
    { onkeydown: onKey },
    Object.entries(ARROWS).map(([name, arrow]) =>
      button(arrow[2], () => nudge(arrow, NUDGE_PX), { class: name.toLowerCase(), "aria-label": name }),
    ),
    button("Next", () => choose((chosen + 1) % 4), { class: "next", "aria-label": "Next vertex" }),
  );
  const save = action(async ({ target }) => {
    await send("POST", `/api/results/${result.id}/corrections`, {
      vertices,
      ...Object.fromEntries(new FormData(target)),
    });
    toast("The reading is saved beside the original.");
    reload();
  });
  const zoom = button("Whole image", () => {
    closeUp = !closeUp;
    fill(zoom, closeUp ? "Whole image" : "Close-up");
    frame();
  });
  const panel = el(
    "form.card",
    { onsubmit: save },
    el("h2", "Place the vertices"),
    el(".placing", lens, pad),
    el("p.note", "Drag a vertex to its tip. Arrow keys move it a quarter of a pixel, or two with Shift."),
    reading,
    el(
      ".row",
      field("Your name", operatorInput(), "label.grow"),
      field("Why", el("input", { name: "why", required: true, maxlength: 1000 }), "label.grow"),
    ),
    el(".row", el("button.primary.grow", "Save this reading"), zoom),
  );
  frame();
  choose(0);
  // Until someone has looked at them, the vertices of an unsure reading show no HV.
  if (hardness(result)) tryOut();
  return { view, panel };
}

function diamond({ width, height }) {
  const [x, y, arm] = [width / 2, height / 2, Math.min(width, height) / 5];
  return [
    [x, y - arm],
    [x + arm, y],
    [x, y + arm],
    [x - arm, y],
  ];
}

/** The cross-hair leaves its middle open, so that the tip stays visible. */
function magnify(canvas, element, [x, y]) {
  const pen = canvas.getContext("2d");
  pen.resetTransform();
  pen.fillRect(0, 0, LENS.width, LENS.height);
  pen.translate(LENS.width / 2, LENS.height / 2);
  pen.drawImage(
    element,
    -(x + 0.5) * LENS.zoom,
    -(y + 0.5) * LENS.zoom,
    element.naturalWidth * LENS.zoom,
    element.naturalHeight * LENS.zoom,
  );
  pen.beginPath();
  for (const [dx, dy] of Object.values(ARROWS)) {
    pen.moveTo(12 * dx, 12 * dy);
    pen.lineTo(LENS.width * dx, LENS.width * dy);
  }
  Object.assign(pen, { strokeStyle: "#38f07d", lineWidth: 2 }).stroke();
}
