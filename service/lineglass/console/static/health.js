// The station's figures, and the health of its processes.

import { el } from "./dom.js";
import { counted } from "./words.js";

const NAMES = { camera: "Camera", judge: "Judge", plc: "PLC", history: "History", recorder: "Recorder" };
const LOSSES = {
  lost: "lost",
  dropped: "dropped",
  missing_results: "results missing",
  missing_images: "images missing",
  missing_frames: "frames missing",
};

export function figures({ status, parts_per_minute, latency_median_ms, latency_worst_ms }, station) {
  const parts = status.accepted + status.rejected;
  // Rounded down, so that 100% means no reject at all.
  const yieldPercent = parts ? (Math.floor((1000 * status.accepted) / parts) / 10).toFixed(1) : null;
  const worst =
    latency_worst_ms == null ? `deadline ${station.deadline_ms} ms` : `worst ${latency_worst_ms.toFixed(0)} ms`;
  return [
    figure("Yield", yieldPercent, "%", `${status.rejected.toLocaleString()} rejected`),
    figure("Rate", parts_per_minute?.toFixed(0), "/min", counted(parts, "part")),
    figure("Latency", latency_median_ms?.toFixed(0), "ms", worst),
  ];
}

function figure(title, value, unit, note) {
  return el(".card", el("h2", title), el("strong", value ?? "–", el("small", ` ${unit}`)), el("span.note", note));
}

export function health({ processes }) {
  const workers = Object.entries(processes)
    .filter(([name]) => name.startsWith("worker"))
    .map(([, one]) => one);
  const ready = processes.camera.counts.workers ?? 0;
  const items = Object.entries(NAMES)
    .filter(([name]) => name in processes)
    .map(([name, label]) => processItem(name, label, processes[name]));
  const restarts = workers.reduce((sum, worker) => sum + worker.restarts, 0);
  const level = !ready ? "bad" : ready < workers.length ? "doubt" : "good";
  items.splice(
    1,
    0,
    item(level, `Workers ${ready}/${Math.max(ready, workers.length)}`, [restarts && counted(restarts, "restart")]),
  );
  return [items, !processes.plc && el("li.note", "– No PLC")];
}

function processItem(name, label, { ready, note, restarts, counts }) {
  const unarmed = name === "plc" && !counts.armed;
  const losses = Object.entries(LOSSES).map(
    ([key, words]) => counts[key] && `${counts[key].toLocaleString()} ${words}`,
  );
  const level = !ready ? "bad" : note || unarmed ? "doubt" : "good";
  return item(level, label, [unarmed && "not armed", ...losses, restarts && counted(restarts, "restart")]);
}

function item(level, label, notes) {
  const sign = { good: "✓", doubt: "▲", bad: "✕" }[level];
  return el(
    "li",
    el(`span.badge.${level}`, `${sign} ${label}`),
    " ",
    el("span.note", notes.filter(Boolean).join(", ")),
  );
}
