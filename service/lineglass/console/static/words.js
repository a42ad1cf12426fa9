// Results in words and signs.

import { el } from "./dom.js";

export const REASONS = {
  ok: "Good",
  defect: "Defect",
  out_of_tolerance: "Out of tolerance",
  rule_failed: "Rule failed",
  unsure: "Unsure",
  no_part: "Nothing found",
  bad_image: "Bad image",
  no_hv: "No scale or load",
  late: "Too late",
  lost: "Frame lost",
  failed: "Inspection failed",
  unpaired: "Trigger not paired",
  unseen: "Not fully seen",
};

const DROPPED_RUN = "page";
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const clock = (time) => CLOCK.format(new Date(time));
export const dayAndClock = (time) => `${DAY.format(new Date(time))}, ${clock(time)}`;
export const fileName = (source) => source.split(/[/\\]/).at(-1);
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const verdictWord = ({ verdict }) => (verdict === "accept" ? "✓ ACCEPT" : "✕ REJECT");
export const partName = (result) => `${result.run === DROPPED_RUN ? "Image" : "Part"} ${result.part_id}`;

export function ago(seconds) {
  const [size, unit] = [
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
  ].find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}

/** The hardness as it is reported, unless the reading needs review. */
export function hardness(findings) {
  const first = findings.indentations?.[0];
  return first?.status === "ok" ? first.designation : undefined;
}

export function diagonals(reading) {
  const lengths = reading.diagonals_um ?? reading.diagonals_px;
  return `${lengths.map((length) => length.toFixed(2)).join(" × ")} ${reading.diagonals_um ? "µm" : "px"}`;
}

export const verdictBadge = (findings) =>
  el(`span.badge.${findings.verdict === "accept" ? "good" : "bad"}`, verdictWord(findings));

export const originTag = (origin) => ["replay", "simulated"].includes(origin) && el("span.tag.unreal", origin);

export const tags = (result) =>
  [
    originTag(result.origin),
    result.run === DROPPED_RUN && el("span.tag", "dropped"),
    result.corrections && el("span.tag", "corrected"),
  ].flatMap((tag) => (tag ? [" ", tag] : []));

export const needsHistory = (what) =>
  el("p.notice", `${what} needs a history. Start the station with --data DIR, or give it a [history] table.`);
