// The Model page: teach again, compare the old model with the new, switch, and go back.

import { address, get, repeat, send } from "./api.js";
import { button, choice, el, facts, field, operatorInput, refiller, table, toast } from "./dom.js";
import { REASONS, counted, dayAndClock, needsHistory, percent, verdictBadge } from "./words.js";

const PAUSE_MS = 700;
const BUDGETS = [0.005, 0.01, 0.02, 0.05, 0.1];

export async function modelPage({ station, signal }) {
  if (!station.history) return el(".narrow", needsHistory("Teaching again"));
  const who = operatorInput();
  const recipes = Object.entries(station.recipes).filter(([, recipe]) => recipe.defects);
  const sections = await Promise.all(recipes.map(([number, { name }]) => recipeSection(number, name, who, signal)));
  return el(
    ".stack.narrow",
    sections,
    el("section.card", el(".row", field("Your name, for the record of switches", who))),
  );
}

async function recipeSection(number, name, who, signal) {
  const path = `/api/models/${number}`;
  const [summary, work, rest] = [el(".stack"), el(".stack"), el(".stack")];
  const [showSummary, showWork, showRest] = [summary, work, rest].map(refiller);
  const [stage, bar] = [el("span.grow", { role: "status" }), el("progress")];
  const budget = choice({}, [["", "The default"], ...BUDGETS.map((share) => [share, percent(share)])]);
  const teach = () => send("POST", address(`${path}/teaching`, { false_reject_budget: budget.value })).then(refresh);

  async function switchTo(hash) {
    if (!who.reportValidity() || !confirm(`Inspect with model ${hash} from the next part on?`)) return;
    await send("PUT", path, { model_hash: hash, who: who.value });
    toast(`Model ${hash} applies from the next part on.`);
  }

  async function refresh() {
    const { progress, ...state } = await get(path);
    const busy = Boolean(progress && !progress.error);
    stage.textContent = progress?.stage;
    bar.value = busy ? progress.done / progress.total : 0;
    showSummary(state, () => [
      el("h1", `Recipe ${number}: ${name}`),
      facts({
        "Model in use": state.model_hash,
        "Defects it knows": state.kinds.join(", "),
        "Marked images": `${state.marked}`,
      }),
      state.problem
        ? el("p.notice", `To teach again, ${state.problem}`)
        : el(
            "p.note",
            `Open a part in the History to mark a false alarm or a missed defect. Marked images go to ${state.teaching_folder}.`,
          ),
    ]);
    showWork([busy, progress?.error, state.problem], () => [
      progress?.error && el("p.bad", `✕ Teaching failed: ${progress.error}`),
      busy
        ? [
            el(
              ".row.middle",
              stage,
              button("Cancel", () => send("DELETE", `${path}/teaching`)),
            ),
            bar,
          ]
        : !state.problem &&
          el(".row", field("Good parts it may reject", budget), button("Teach again", teach, { class: "primary" })),
    ]);
    showRest(state, () => [
      state.outcome && comparison(state, switchTo),
      state.switches.length > 0 && switches(state, switchTo),
    ]);
  }

  await refresh();
  repeat(refresh, PAUSE_MS, signal);
  return [el("section.card", summary, work), rest];
}

function comparison({ outcome, model_hash }, switchTo) {
  const share = ({ count, total, low, high }) => [
    `${count} of ${total} `,
    el("br"),
    el("small.note", `${percent(low)} to ${percent(high)}`),
  ];
  const judged = (reason) => [
    verdictBadge({ verdict: reason === "ok" ? "accept" : "reject" }),
    reason !== "ok" && ` ${REASONS[reason]}`,
  ];
  const freed = outcome.changes.filter((change) => change.new === "ok" && !change.marked).length;
  const rows = outcome.changes.map((change) => [
    `Part ${change.part_id}`,
    dayAndClock(change.time),
    judged(change.old),
    judged(change.new),
    [change.detail, " ", change.marked && el("span.tag", "taught on")],
    el("a.button", { href: `#/results/${change.id}` }, "Picture"),
  ]);
  return el(
    "section.card",
    el("h2", `Taught ${dayAndClock(outcome.time)}`),
    facts({
      Model: outcome.model_hash,
      "Defects found, held out": share(outcome.detection),
      "Good rejected, held out": share(outcome.false_rejects),
      "Allowed to reject": percent(outcome.false_reject_budget),
      "Stored parts compared": `${outcome.compared}`,
      "Old model rejects": `${outcome.old_rejects}`,
      "New model rejects": `${outcome.new_rejects}`,
    }),
    freed > 0 &&
      el(
        "p.notice",
        `▲ The new model accepts ${counted(freed, "part")} that the old one rejects. Look at each before you switch.`,
      ),
    rows.length
      ? table(["Part", "Time", "Old model", "New model", "Findings", ""], rows)
      : el("p.note", "No stored part changes its verdict."),
    outcome.model_hash === model_hash
      ? el("p.good.badge", "✓ This model is in use")
      : el(
          ".row",
          button("Switch to this model", () => switchTo(outcome.model_hash), { class: "primary" }),
        ),
  );
}

function switches({ switches, model_hash }, switchTo) {
  const rows = switches.map((one) => [
    dayAndClock(one.time),
    one.who,
    one.previous_hash,
    one.model_hash,
    one.previous_hash !== model_hash && button("Go back to the model before", () => switchTo(one.previous_hash)),
  ]);
  return el("section.card", el("h2", "Switches"), table(["Time", "Who", "From", "To", ""], rows));
}
