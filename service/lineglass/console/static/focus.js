// The focus and exposure aid: the camera's newest frame, its sharpness against the best so far, and its histogram.

import { get, repeat } from "./api.js";
import { el, fill, svg } from "./dom.js";
import { decoded, picture } from "./overlay.js";
import { ago, percent } from "./words.js";

const PAUSE_MS = 200;
const OLD_S = 2;
const CLIPPED_SHARE = 0.02;
const DIM_BAND = 12; // of 32: an image with nothing brighter wastes most of the sensor's range

export function focusAid({ frame, caption, title, plot }, signal) {
  let best = 0;
  fill(title, "Exposure, from black to white");
  repeat(
    async () => {
      const aid = await get("/api/live/camera", 2000).catch(() => null);
      if (aid) await decoded(aid.jpeg);
      if (signal.aborted) return;
      fill(frame, aid ? picture(aid, []) : "The camera has no frame to show");
      fill(plot, aid && histogram(aid.histogram));
      best = Math.max(best, aid?.sharpness ?? 0);
      fill(
        caption,
        aid && [
          el("strong", `Sharpness ${aid.sharpness.toFixed(1)}`),
          el("progress.grow", { value: aid.sharpness, max: best || 1, "aria-label": "Sharpness against the best" }),
          `best ${best.toFixed(1)}`,
          el("span.tag", exposure(aid)),
          aid.age_s > OLD_S && el("span.tag", `frame from ${ago(aid.age_s)}`),
        ],
      );
    },
    PAUSE_MS,
    signal,
  );
}

function exposure({ white_share, histogram }) {
  if (white_share > CLIPPED_SHARE) return `▲ ${percent(white_share)} saturated: less light`;
  const bright = histogram.slice(DIM_BAND).reduce((sum, share) => sum + share);
  return bright < CLIPPED_SHARE ? "▲ dark: more light" : "✓ exposure is fine";
}

function histogram(shares) {
  const tallest = Math.sqrt(Math.max(...shares));
  const bars = shares.map((share, x) => svg("rect", { x, y: 1 - Math.sqrt(share) / tallest, width: 0.85, height: 1 }));
  return svg("svg", { viewBox: `0 0 ${shares.length} 1`, preserveAspectRatio: "none" }, bars);
}
