// The Live page: the latest part, and how the station is doing.

import { get, send } from "./api.js";
import { action, button, choice, el, fill, refiller } from "./dom.js";
import { focusAid } from "./focus.js";
import { figures, health } from "./health.js";
import { decoded, findingShapes, picture } from "./overlay.js";
import { onPulse } from "./pulse.js";
import { rejectStrip } from "./rejects.js";
import { trendChart } from "./trend.js";
import { REASONS, ago, clock, fileName, hardness, originTag, partName, verdictWord } from "./words.js";

const CURRENT_S = 5;
const PICTURE_PATIENCE_MS = 1000;

export async function livePage({ station, signal }) {
  const [frame, caption, verdict] = [el(".frame"), el(".caption"), el("section.verdict", { "aria-label": "Verdict" })];
  const [numbers, processes, trendTitle, plot] = [el(".figures"), el("ul.health"), el("h2"), el(".plot")];
  const rejects = rejectStrip(station);
  const showHealth = refiller(processes);
  let snapshot, shownKey, fetching, aid;

  const recipe = choice(
    { "aria-label": "Recipe", class: "grow", onchange: action(selectRecipe) },
    Object.entries(station.recipes).map(([number, { name }]) => [number, `Recipe ${number}: ${name}`]),
  );
  const trigger = button("Trigger", () => send("POST", "/api/trigger"), { class: "primary grow" });
  const focus = button("Focus aid", toggleAid, { "aria-pressed": "false" });
  const page = el(
    ".live",
    el(".screen", frame, caption),
    el(
      ".side.stack",
      verdict,
      numbers,
      el("section.card.trend", trendTitle, plot),
      el("section.card", processes, el(".row", station.trigger === "software" && trigger, recipe, focus)),
    ),
    rejects.node,
  );

  async function selectRecipe() {
    const number = +recipe.value;
    recipe.blur();
    if (confirm(`Inspect with “${station.recipes[number].name}” from the next part on?`)) {
      await send("PUT", "/api/recipe", { number });
    }
  }

  function toggleAid() {
    aid?.abort();
    aid = aid ? undefined : new AbortController();
    focus.setAttribute("aria-pressed", `${Boolean(aid)}`);
    shownKey = undefined;
    if (aid) focusAid({ frame, caption, title: trendTitle, plot }, aid.signal);
  }

  /** The verdict never waits for its picture, but the picture of another part is captioned as such. */
  async function showPicture(result) {
    const key = result ? `${result.run}/${result.serial}` : "none";
    if (fetching || key === shownKey) return;
    fetching = true;
    const image = result && (await get(`/api/live/pictures/${result.serial}`, PICTURE_PATIENCE_MS).catch(() => null));
    if (image) await decoded(image.jpeg).catch(() => null);
    fetching = false;
    if (aid) return;
    shownKey = key;
    const absent = result ? "No picture of this part" : "No image yet";
    fill(frame, image ? picture(image, findingShapes(result, image)) : absent);
    fill(
      caption,
      result && [el("strong", partName(result)), el("span.grow", fileName(result.source)), originTag(result.origin)],
    );
  }

  onPulse((heard) => {
    snapshot = heard;
    page.classList.toggle("cut-off", !snapshot);
    trigger.disabled = !snapshot?.status.ready;
    recipe.disabled = !snapshot || recipe.length < 2;
    showVerdict(verdict, snapshot, station);
    if (!snapshot) return;
    if (document.activeElement !== recipe) recipe.value = snapshot.status.recipe_number;
    fill(numbers, figures(snapshot, station));
    showHealth(snapshot.status.time, () => health(snapshot.status));
    rejects.show(snapshot.rejects);
    if (aid) return;
    const limits = station.recipes[snapshot.status.recipe_number]?.hardness;
    fill(trendTitle, limits ? "Hardness (HV)" : "Defect score (unsure near 0)");
    fill(plot, trendChart(snapshot.trend, limits ? [limits.min_hv, limits.max_hv] : [0], plot));
    showPicture(snapshot.result);
  }, signal);
  signal.addEventListener("abort", () => aid?.abort());
  return page;
}

/** Only a fresh verdict of a ready station gets its colour and full size. */
function showVerdict(node, snapshot, station) {
  const { result, status, result_age_s: age } = snapshot ?? {};
  if (!status?.ready || !result) {
    const waiting = station.trigger === "free" ? "for the first part" : "for a trigger";
    const [word, detail] = !status
      ? ["NO CONNECTION", "The station cannot be heard."]
      : status.ready
        ? ["WAITING", waiting]
        : ["NOT READY", status.faults.join("; ")];
    fill(node, el(".word", word), el(".detail", detail)).className = "verdict blank";
    return;
  }
  const old = age > CURRENT_S;
  const headline = [hardness(result), result.reason !== "ok" && REASONS[result.reason]].filter(Boolean).join(" · ");
  fill(
    node,
    el(
      ".when",
      old ? `Last part, ${ago(age)}: ` : "",
      `${partName(result)} · ${clock(result.time)} `,
      originTag(result.origin),
    ),
    el(".word", verdictWord(result)),
    el(".headline", headline || "No defect found"),
    el(".detail", result.detail),
  ).className = `verdict ${old ? "old" : result.verdict}`;
}
