// A specimen's settings. Each change is saved at once.

import { button, el, field } from "./dom.js";

export const KINDS = {
  series: "Series",
  CHD: "Case depth (CHD)",
  NHD: "Nitriding depth (NHD)",
  block: "Reference block",
};

const NUMBERS = {
  series: { min_hv: "Lower limit, HV", max_hv: "Upper limit, HV" },
  CHD: { limit_hv: "Limit, if not 550 HV" },
  NHD: { core_hv: "Core HV, if known" },
  block: { hv: "Certified HV", max_bias_percent: "Bias limit, %", max_repeatability_percent: "Repeatability limit, %" },
};

/** `save` gets the changed fields. */
export function specimenForm(specimen, operator, save) {
  const isBlock = specimen.kind === "block";
  const held = isBlock ? (specimen.block ?? {}) : specimen;
  const depths = el("textarea", { name: "depths", rows: 2, placeholder: "0.1, 0.2, 0.3" }, specimen.depths);
  const picker = el("input", { type: "file", hidden: true, accept: ".csv,.txt" });

  function changes() {
    const { name, note, serial } = form.elements;
    const numbers = Object.fromEntries(
      Object.entries(NUMBERS[specimen.kind]).map(([key, label]) => [key, number(form.elements[key].value, label)]),
    );
    const block = isBlock && { block: numbers.hv === null ? null : { ...held, ...numbers, name: serial.value } };
    return { name: name.value, note: note.value, depths: depths.value, ...(block || numbers) };
  }

  async function onchange({ target }) {
    if (target === picker) {
      depths.value = (await picker.files[0]?.text()) ?? depths.value;
      picker.value = "";
    }
    save(changes);
  }

  const form = el(
    "form.stack",
    { onchange, onsubmit: (event) => event.preventDefault() },
    el(
      ".row",
      field("Name", el("input", { name: "name", value: specimen.name, maxlength: 200 }), "label.grow"),
      field("Note for the report", el("input", { name: "note", value: specimen.note, maxlength: 2000 }), "label.grow"),
      field("Operator", operator),
      isBlock && field("Block's serial number", el("input", { name: "serial", value: held.name, inputmode: "text" })),
      Object.entries(NUMBERS[specimen.kind]).map(([name, label]) =>
        field(label, el("input", { name, value: held[name], inputmode: "decimal" })),
      ),
    ),
    ["CHD", "NHD"].includes(specimen.kind) &&
      el(
        ".row",
        field("Depths in mm, one for each reading", depths, "label.grow"),
        button("Depths from CSV", () => picker.click()),
        picker,
      ),
  );
  return form;
}

/** With a decimal point or comma. 1,250 could mean either, and is refused. */
function number(text, label) {
  const typed = text.trim();
  if (!typed) return null;
  if (!/^\d+([.,]\d+)?$/.test(typed) || /^[1-9]\d{0,2}[.,]\d{3}$/.test(typed)) {
    throw new Error(`${label}: write “${typed}” as a plain number, such as 1250 or 1.25`);
  }
  return +typed.replace(",", ".");
}
