// Label a stored image for teaching: call a region a false alarm, or outline a defect that was missed.

import { get, send } from "./api.js";
import { action, button, el, field, fill, operatorInput, svg, toast } from "./dom.js";
import { captioner, partMark, picture, pointOf, regionShape, wholeBox } from "./overlay.js";
import { counted } from "./words.js";

const LEAST_STEP_PX = 1.5;
const ZOOM = 4;

export async function markingTools(result, image, reload) {
  const title = el("h2", "Teach from this image");
  const model = await get(`/api/models/${result.recipe_number}`).catch((error) => ({ problem: error.message }));
  if (model.problem) return { panel: el("section.card", title, el("p.notice", `To mark images, ${model.problem}`)) };

  const path = `/api/results/${result.id}/marks`;
  const saved = await get(path);
  const found = result.regions
    .filter((region) => region.defect)
    .map(({ label, outline }) => ({ kind: label, outline }));
  const regions = (saved?.defects ?? found).map((defect) => ({ ...defect, real: true }));
  const [shapes, sketch, list, submit] = [svg("g"), svg("g"), el(".stack"), el("button.primary.grow")];
  const view = picture(image, [shapes, sketch]);
  const outlining = button("Outline a missed defect", () => setDrawing(!drawing), { "aria-pressed": "false" });
  let drawing = false,
    stroke;

  function setDrawing(on) {
    drawing = on;
    outlining.setAttribute("aria-pressed", `${on}`);
    fill(outlining, on ? "Now draw round it on the picture" : "Outline a missed defect");
    for (const name of ["editing", "drawing"]) view.classList.toggle(name, on);
  }

  function toggleZoom([x, y]) {
    const [width, height] = [image.width / ZOOM, image.height / ZOOM];
    const zoomed = view.classList.toggle("zoomed");
    view.setAttribute("viewBox", (zoomed ? [x - width / 2, y - height / 2, width, height] : wholeBox(image)).join(" "));
  }

  function draw() {
    const caption = captioner(image);
    fill(
      shapes,
      partMark(result, image, caption),
      regions.map(({ kind, outline, real }, index) =>
        regionShape(outline, real, caption(`${index + 1}: ${real ? kind : "false alarm"}`, outline)),
      ),
    );
    const defects = regions.filter((region) => region.real).length;
    fill(submit, defects ? `Save with ${counted(defects, "defect")}` : "Save as a good part");
  }

  function row(region, index) {
    const oninput = ({ target }) => {
      region.kind = target.value;
      draw();
    };
    const kind = el("input.grow", {
      value: region.kind,
      list: "kinds",
      required: true,
      "aria-label": `Kind of region ${index + 1}`,
      oninput,
    });
    const toggle = button(
      "False alarm",
      () => {
        region.real = !region.real;
        kind.disabled = !region.real;
        toggle.setAttribute("aria-pressed", `${!region.real}`);
        draw();
      },
      { "aria-pressed": "false" },
    );
    return el(".row.middle", el("strong", `${index + 1}`), kind, toggle);
  }

  view.addEventListener("pointerdown", (event) => {
    if (!drawing) return toggleZoom(pointOf(event, view, image));
    stroke = [pointOf(event, view, image)];
    view.setPointerCapture(event.pointerId);
  });
  view.addEventListener("pointermove", (event) => {
    const [x, y] = pointOf(event, view, image);
    if (!stroke || Math.hypot(x - stroke.at(-1)[0], y - stroke.at(-1)[1]) < LEAST_STEP_PX) return;
    stroke.push([x, y]);
    fill(sketch, regionShape(stroke, true));
  });
  view.addEventListener("lostpointercapture", () => {
    if (stroke?.length > 2) {
      regions.push({ kind: model.kinds.length === 1 ? model.kinds[0] : "", outline: stroke, real: true });
      list.append(row(regions.at(-1), regions.length - 1));
      setDrawing(false);
      draw();
    }
    stroke = undefined;
    fill(sketch);
  });

  const save = action(async ({ target }) => {
    const defects = regions.filter((region) => region.real).map(({ kind, outline }) => ({ kind, outline }));
    await send("PUT", path, { who: target.elements.who.value, defects });
    toast("The image is in the teaching folder. Teach again on the Model page.");
    reload();
  });
  const withdraw = async () => {
    await send("DELETE", path);
    reload();
  };
  fill(list, regions.map(row));
  draw();
  const panel = el(
    "form.card",
    { onsubmit: save },
    title,
    saved && el("p.good.badge", `✓ In the teaching folder, marked by ${saved.who}`),
    el(
      "p.note",
      "Every defect in the picture needs an outline, on every part in view. The rest is taught as good. Tap the picture to zoom.",
    ),
    list,
    el(
      "datalist",
      { id: "kinds" },
      model.kinds.map((value) => el("option", { value })),
    ),
    outlining,
    field("Your name", operatorInput()),
    el(".row", submit, saved && button("Withdraw", withdraw)),
  );
  return { view, panel };
}
