// Ask the station how it stands, several times a second, and tell whoever listens.

import { get, repeat } from "./api.js";

const PAUSE_MS = 200;
const PATIENCE_MS = 1500;
const listeners = new Set();
let latest;

function announce(snapshot) {
  latest = snapshot;
  for (const listener of listeners) listener(snapshot);
}

/** `listener` gets each snapshot of /api/live, and null whenever the station cannot be heard. */
export function onPulse(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
  if (latest !== undefined) listener(latest);
}

export function startPulse() {
  // A hidden page asks for nothing, so what it last knew must not greet whoever comes back to it.
  document.addEventListener("visibilitychange", () => document.hidden && announce(null));
  repeat(async () => {
    const snapshot = await get("/api/live", PATIENCE_MS).catch(() => null);
    announce(snapshot?.status && !document.hidden ? snapshot : null);
  }, PAUSE_MS);
}
