// The place where image files are dropped or chosen, and the conditions that they are measured under.

import { address, upload } from "./api.js";
import { button, choice, el, field, fill, remembered } from "./dom.js";

/** As the lab's commands order them: p2 before p10, and 0.15 before 0.2, unless 3.1 beside 3.10 shows two counts. */
function inNumberOrder(files) {
  const [decimals, wholes] = [/(\d+(?:[.,]\d+)?)/, /(\d+)/].map((number) => {
    const apart = (piece, place) => (place % 2 ? +piece.replace(",", ".") : piece);
    return new Map(files.map((file) => [file, file.name.toLowerCase().split(number).map(apart)]));
  });
  const distinct = (keys) => new Set([...keys.values()].map(String)).size;
  const keys = distinct(decimals) < distinct(wholes) ? wholes : decimals;
  return files.sort((one, other) => {
    const [first, second] = [keys.get(one), keys.get(other)];
    const place = first.findIndex((piece, index) => piece !== second[index]);
    return place < 0 || place >= second.length ? first.length - second.length : first[place] < second[place] ? -1 : 1;
  });
}

/** `onMeasured` gets each answer of /api/images. Files go one at a time. */
export function dropZone(station, specimen, onMeasured, signal) {
  const recipes = Object.values(station.recipes).flatMap((recipe) => recipe.hardness ?? []);
  const objectives = [...new Set(recipes.flatMap((recipe) => recipe.objectives))].map((name) => [name, name]);
  const onchange = ({ target }) => sessionStorage.setItem("objective", target.value);
  const objective = choice(
    { onchange },
    [["", "As the recipe says"], ...objectives],
    sessionStorage.getItem("objective"),
  );
  const scale = remembered("um_per_px", { inputmode: "decimal", placeholder: "from recipe" });
  const load = remembered("load", { inputmode: "text", placeholder: "from recipe" });
  const [progress, problems] = [el("span.note", { role: "status" }, "PNG, TIFF, BMP or JPEG"), el(".stack")];
  const picker = el("input", { type: "file", multiple: true, hidden: true, accept: ".png,.tif,.tiff,.bmp,.jpg,.jpeg" });
  let queue = Promise.resolve();

  async function measure(files, conditions) {
    fill(problems);
    for (const [index, file] of files.entries()) {
      fill(progress, `Inspecting ${index + 1} of ${files.length}: ${file.name}`);
      try {
        if (file.size > station.max_upload_bytes)
          throw new Error(`over the limit of ${station.max_upload_bytes / 1e6} MB`);
        await onMeasured(await upload(address("/api/images", { name: file.name, specimen, ...conditions }), file));
      } catch ({ message }) {
        problems.append(el("p.bad", `✕ ${message.startsWith(file.name) ? message : `${file.name}: ${message}`}`));
      }
    }
    fill(progress, `${files.length - problems.childElementCount} of ${files.length} inspected`);
  }

  function take(fileList) {
    const files = inNumberOrder([...fileList]);
    const typed = {
      objective: objective.value,
      um_per_px: scale.value.trim().replace(",", "."),
      load: load.value.trim(),
    };
    if (files.length) queue = queue.then(() => measure(files, recipes.length ? typed : {}));
  }

  picker.addEventListener("change", () => {
    take(picker.files);
    picker.value = "";
  });
  const zone = el(
    "section.card.drop",
    el(
      ".row",
      el(".grow", el("strong", "Drop images on this page"), progress),
      recipes.length > 0 && [
        objectives.length > 0 && field("Objective", objective),
        field(objectives.length ? "or µm per pixel" : "µm per pixel", scale),
        field("Load, such as HV1", load),
      ],
      button("Choose files", () => picker.click(), { class: "primary" }),
      picker,
    ),
    problems,
  );
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, () => zone.classList.toggle("over", type === "dragover"), { signal });
  }
  addEventListener("drop", (event) => take(event.dataTransfer.files), { signal });
  return zone;
}
