// The strip of recent rejects. It changes at most once a second, so that a finger can hit one.

import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { closeUpBox, findingShapes, picture } from "./overlay.js";
import { REASONS, clock, hardness, partName } from "./words.js";

const STEADY_MS = 1000;

export function rejectStrip(station) {
  const strip = el(".strip");
  let tiles = new Map();
  let shownKeys;
  let changedAt = -Infinity;

  function show(rejects) {
    const keys = rejects.map((result) => `${result.run}/${result.serial}`);
    if (`${keys}` === shownKeys || performance.now() - changedAt < STEADY_MS) return;
    [shownKeys, changedAt] = [`${keys}`, performance.now()];
    tiles = new Map(rejects.map((result, index) => [keys[index], tiles.get(keys[index]) ?? tile(result, station)]));
    fill(strip, tiles.size ? [...tiles.values()] : el("p.note", "None in this run"));
  }

  return { node: el("section.card.rejects", el("h2", "Recent rejects"), strip), show };
}

function tile(result, station) {
  const screen = el(".screen");
  get(`/api/live/pictures/${result.serial}`).then(
    (image) => fill(screen, picture(image, findingShapes(result), closeUpBox(image, result, 1.8))),
    () => fill(screen, "no picture"),
  );
  const what =
    result.reason === "defect" ? result.regions?.[0].label : result.reason === "out_of_tolerance" && hardness(result);
  return el(
    "a",
    {
      href: station.history && `#/runs/${result.run}/${result.serial}`,
      title: `${clock(result.time)}: ${result.detail}`,
    },
    screen,
    el("strong.bad", `✕ ${what || REASONS[result.reason]}`),
    el("span.note", partName(result)),
  );
}
