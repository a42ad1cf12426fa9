// One stored result: its picture, all that it rests on, and the tools to correct it.

import { get, send } from "./api.js";
import { action, button, choice, el, facts, field, toast } from "./dom.js";
import { markingTools } from "./marking.js";
import { decoded, findingShapes, picture } from "./overlay.js";
import { vertexTools } from "./vertices.js";
import { REASONS, dayAndClock, diagonals, hardness, partName, tags, verdictBadge } from "./words.js";

/** A result by its run and serial, as the Live page knows it. */
export async function publishedPage({ steps: [run, serial] }) {
  location.replace(`#/results/${(await get(`/api/runs/${run}/${serial}`)).id}`);
}

export async function resultPage({ steps: [id], query, reload }) {
  const result = await get(`/api/results/${id}`);
  const path = `/api/results/${result.id}/image`;
  const element = result.image && (await decoded(path).catch(() => null));
  const image = element && { width: element.naturalWidth, height: element.naturalHeight, jpeg: path, element };

  const marking = result.regions && (!result.conditions || query.has("defects"));
  let tools;
  if (image && marking) tools = await markingTools(result, image, reload);
  else if (image && result.conditions) tools = vertexTools(result, image, reload);
  const view = tools?.view ?? (image ? picture(image, findingShapes(result, image)) : "No image of this part is kept.");
  const otherTools = `#/results/${result.id}${marking ? "" : "?defects"}`;

  return el(
    ".result",
    el(".screen", view),
    el(
      ".stack",
      el(
        "section.card",
        el(
          ".row.middle",
          el("h1.grow", `${partName(result)} `, verdictBadge(result)),
          button("Back", () => history.back()),
        ),
        el("p", el("strong", REASONS[result.reason]), result.detail && `: ${result.detail}`, tags(result)),
        result.regions &&
          result.conditions &&
          el("a.button", { href: otherTools }, marking ? "Place vertices" : "Mark defects"),
      ),
      tools?.panel,
      result.corrections && trail(result),
      el("section.card", el("h2", "Record"), record(result), result.conditions && (await specimenChoice(result))),
    ),
  );
}

function trail({ original, corrections, time }) {
  const step = (findings, title, why) =>
    el(
      "p",
      el("strong", title),
      el("br"),
      verdictBadge(findings),
      ` ${findings.detail}`,
      why && el("span.note", el("br"), `“${why}”`),
    );
  return el(
    "section.card",
    el("h2", "Changes"),
    step(original, `Measured ${dayAndClock(time)}`),
    corrections.map((one) => step(one.findings, `${one.who}, ${dayAndClock(one.time)}`, one.why)),
  );
}

function record(result) {
  const reading = result.indentations?.[0];
  const scale = result.conditions?.scale;
  return [
    facts({
      Time: dayAndClock(result.time),
      Source: result.source,
      Hardness: hardness(result) && `${hardness(result)} ± ${reading.hv_uncertainty}`,
      Diagonals: reading && diagonals(reading),
      Calibration:
        scale &&
        [reading?.calibration, reading?.calibration_date, `${+scale.um_per_px_x.toPrecision(5)} µm/px`]
          .filter(Boolean)
          .join(", "),
      Score: result.score?.toFixed(2),
      Recipe: `${result.recipe} (${result.recipe_hash})`,
      Model: result.model_hash,
      Station: `${result.station}, run ${result.run}`,
      Latency: `${result.latency_ms.toFixed(1)} ms`,
      Software: `Lineglass ${result.version}`,
    }),
    reading?.rules.filter((rule) => rule.outcome === "failed").map((rule) => el("p.doubt", `▲ ${rule.detail}`)),
  ];
}

async function specimenChoice(result) {
  const options = (await get("/api/specimens")).map(({ id, name }) => [id, name]);
  if (result.specimen && !options.some(([id]) => id === result.specimen))
    options.push([result.specimen, `Number ${result.specimen}`]);
  const onchange = action(async ({ target }) => {
    await send("PUT", `/api/results/${result.id}/specimen`, { specimen: +target.value || null });
    toast("Filed.");
  });
  return field("Specimen", choice({ onchange }, [["", "None"], ...options], result.specimen));
}
