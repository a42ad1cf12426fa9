// One specimen: its readings, what they come to, and its report.

import { address, decimalComma, get, repeat, send } from "./api.js";
import { button, el, facts, operatorInput, refiller, table, toast } from "./dom.js";
import { dropZone } from "./dropping.js";
import { KINDS, specimenForm } from "./specimen-form.js";
import { REASONS, dayAndClock, diagonals, fileName, hardness, originTag, tags } from "./words.js";

const PAUSE_MS = 1500;

export async function specimenSheet(station, id, onChanged, signal) {
  const path = `/api/specimens/${id}`;
  const [head, body] = [el(".row.middle"), el(".stack")];
  const [showHead, showBody] = [head, body].map(refiller);
  const who = operatorInput();
  let sheet,
    listed,
    asked = 0,
    saving = Promise.resolve();

  async function refresh() {
    const turn = ++asked;
    const fresh = await get(path);
    if (turn !== asked) return;
    sheet = fresh;
    const reportable = !sheet.evaluation.problem;
    showHead([sheet.specimen.name, sheet.specimen.collecting, reportable], () => heading(reportable));
    showBody(sheet, () => [outcome(sheet, recordCheck), sheet.results.length > 0 && readings(sheet, takeOut)]);
    if (listed !== (listed = JSON.stringify(sheet.specimen))) await onChanged();
  }

  /** Changes are saved in turn, each on top of the one before. */
  function save(changes) {
    saving = saving
      .then(() => {
        const { id, readings, ...settings } = sheet.specimen;
        return send("PUT", path, { ...settings, ...changes() });
      })
      .then(refresh)
      .catch((error) => toast(error.message, true));
  }

  const recordCheck = () => send("POST", `${path}/block-check`).then(refresh);
  const takeOut = (result) => send("PUT", `/api/results/${result.id}/specimen`, { specimen: null }).then(refresh);

  async function remove() {
    if (!confirm(`Remove “${sheet.specimen.name}”? Its readings stay in the history.`)) return;
    await send("DELETE", path);
    location.hash = "#/lab";
  }

  function heading(reportable) {
    const { name, kind, collecting } = sheet.specimen;
    const report = {
      href: `${path}/report`,
      onclick: ({ target }) => (target.href = address(report.href, { who: who.value })),
    };
    return [
      el(".grow", el("h1", name), el("span.note", `${KINDS[kind]} · number ${id}`)),
      button(
        collecting ? "● Collecting from the camera" : "Collect from the camera",
        () => save(() => ({ collecting: !collecting })),
        { "aria-pressed": `${collecting}` },
      ),
      reportable && [
        el("a.button", { ...report, target: "_blank" }, "Report"),
        el("a.button", { ...report, download: true }, "Save report"),
      ],
      el("a.button", { href: address(`${path}/readings.csv`, { decimal_comma: decimalComma }) }, "CSV"),
      button("Remove", remove),
    ];
  }

  await refresh();
  setTimeout(() => repeat(refresh, PAUSE_MS, signal), PAUSE_MS);
  return el(
    ".stack",
    el("section.card", head, specimenForm(sheet.specimen, who, save)),
    dropZone(station, id, refresh, signal),
    body,
  );
}

function outcome({ evaluation, results }, recordCheck) {
  if (evaluation.problem) return el("p.notice", `No figures: ${evaluation.problem}.`);
  const checks = evaluation.block_checks;
  const earlier = checks
    .slice(0, -1)
    .reverse()
    .map((check) => [
      dayAndClock(check.time),
      `${check.bias_percent.toFixed(2)}%`,
      `${check.repeatability_percent.toFixed(2)}%`,
      [check.outcome, " ", check.not_live.map(originTag)],
    ]);
  // The station escapes the chart's labels.
  const chart = evaluation.chart && new DOMParser().parseFromString(evaluation.chart, "text/html").querySelector("svg");
  return el(
    ".halves",
    el(
      "section.card",
      el("h2", "Figures ", [...new Set(results.map((result) => result.origin))].map(originTag)),
      facts(evaluation.figures, "dl.facts.large"),
      evaluation.notes.map((note) => el("p.notice", note)),
      checks.length > 0 &&
        (evaluation.recorded
          ? el("p.badge", "✓ Recorded in the block's history")
          : button("Record this check", recordCheck)),
    ),
    chart &&
      el(
        "section.card",
        chart,
        earlier.length > 0 && table(["Earlier check", "Bias", "Repeatability", "Outcome"], earlier),
      ),
  );
}

function readings({ results, evaluation }, takeOut) {
  const traverse = evaluation.case_depth && evaluation.depths_mm;
  const rows = results.map((result, index) => {
    const reading = result.indentations?.[0];
    return [
      `${index + 1}`,
      [fileName(result.source), tags(result)],
      ...(traverse ? [`${traverse[index]} mm`] : []),
      el("td.tight", reading?.status === "ok" && diagonals(reading)),
      hardness(result)
        ? el("strong", hardness(result))
        : el("span.doubt", `▲ Not counted: ${result.detail || REASONS[result.reason]}`),
      el(
        "td.tight",
        el(
          "a.button",
          { href: `#/results/${result.id}`, class: `button ${hardness(result) ? "" : "primary"}` },
          "Review",
        ),
        " ",
        button("Take out", () => takeOut(result)),
      ),
    ];
  });
  return el("section.card", table(["No.", "Image", ...(traverse ? ["Depth"] : []), "Diagonals", "Hardness", ""], rows));
}
