// The Lab page: specimens at the side, and single images where none is open.

import { address, get, send } from "./api.js";
import { action, choice, el, field, fill } from "./dom.js";
import { dropZone } from "./dropping.js";
import { closeUpBox, findingShapes, picture, wholeBox } from "./overlay.js";
import { specimenSheet } from "./specimen.js";
import { KINDS } from "./specimen-form.js";
import { REASONS, counted, diagonals, hardness, needsHistory, verdictBadge } from "./words.js";

const SHOWN_IMAGES = 60;
const gallery = el(".gallery"); // outlives the page, so that coming back from a review finds the images still there
const cards = new Map();

export async function labPage({ station, steps: [id], signal }) {
  const lab = Object.values(station.recipes).some((recipe) => recipe.hardness);
  const singles = async () => {
    await Promise.all([...cards.values()].map((refresh) => refresh()));
    return el(".stack", dropZone(station, null, addCard, signal), gallery);
  };
  if (!lab) return singles();
  if (!station.history)
    return el(".stack", needsHistory("Reviewing readings, or keeping specimens and reports,"), await singles());

  const list = el(".specimens");
  const finder = el("input", {
    type: "search",
    placeholder: "Find a specimen",
    "aria-label": "Find a specimen",
    oninput: () => listSpecimens(),
  });

  async function listSpecimens() {
    const named = finder.value;
    const specimens = await get(address("/api/specimens", { named }));
    const link = (href, current, title, note) =>
      el("a", { href, "aria-current": current && "page" }, el("strong", title), el("small", note));
    if (named !== finder.value) return;
    fill(
      list,
      link("#/lab", !id, "Single images", "Measure without a specimen"),
      link("#/history?reason=unsure", false, "To review", "Readings that are unsure"),
      specimens.map((one) => {
        const note = `${KINDS[one.kind]} · ${counted(one.readings, "reading")}${one.collecting ? " · collecting" : ""}`;
        return link(`#/lab/${one.id}`, `${one.id}` === id, one.name, note);
      }),
    );
  }

  await listSpecimens();
  const main = id ? await specimenSheet(station, id, listSpecimens, signal) : await singles();
  return el(".lab", el(".stack", newSpecimenForm(station), el("section.card", finder, list)), main);
}

function newSpecimenForm(station) {
  const onsubmit = action(async ({ target }) => {
    const { name, kind } = Object.fromEntries(new FormData(target));
    const recipe = station.recipes[(await get("/api/live")).status?.recipe_number]?.hardness ?? {};
    const presets = {
      series: { min_hv: recipe.min_hv, max_hv: recipe.max_hv },
      block: { block: recipe.reference_block },
    };
    // A tester's next images are this specimen's; a camera that streams would flood it.
    const collecting = station.origin === "folder" || station.trigger !== "free";
    location.hash = `#/lab/${(await send("POST", "/api/specimens", { name, kind, collecting, ...presets[kind] })).id}`;
  });
  return el(
    "form.card",
    { onsubmit },
    field("New specimen", el("input", { name: "name", required: true, maxlength: 200, placeholder: "Name" })),
    choice({ name: "kind", "aria-label": "Kind of test" }, Object.entries(KINDS)),
    el("button", "Create"),
  );
}

function addCard({ result, preview }) {
  const card = el("section.card");
  const show = (shown) => fill(card, cardContent(shown, preview));
  gallery.prepend(show(result));
  if (result.id) cards.set(card, () => get(`/api/results/${result.id}`).then(show, () => card.remove()));
  for (const old of [...gallery.children].slice(SHOWN_IMAGES)) {
    cards.delete(old);
    old.remove();
  }
}

function cardContent(result, preview) {
  const reading = result.indentations?.[0];
  const box = reading ? closeUpBox(preview, result) : wholeBox(preview);
  return [
    el(".screen", picture(preview, findingShapes(result, !reading && preview), box)),
    el(".row.middle", el("span.reading.grow", hardness(result) ?? REASONS[result.reason]), verdictBadge(result)),
    el(
      "p",
      el("strong", result.source),
      el("br"),
      reading?.status === "ok" && `${diagonals(reading)}; `,
      result.detail,
    ),
    result.id && el("a.button", { href: `#/results/${result.id}` }, "Review"),
  ];
}
