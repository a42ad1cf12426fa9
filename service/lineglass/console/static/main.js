// The frame round every page: its header, its warnings, and which page the address names.

import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { historyPage } from "./history.js";
import { labPage } from "./lab.js";
import { livePage } from "./live.js";
import { modelPage } from "./model.js";
import { onPulse, startPulse } from "./pulse.js";
import { publishedPage, resultPage } from "./result.js";
import { originTag } from "./words.js";

const PAGES = {
  live: livePage,
  lab: labPage,
  history: historyPage,
  results: resultPage,
  runs: publishedPage,
  model: modelPage,
};
const byId = (id) => document.getElementById(id);
let station, run, leaving;

async function showPage() {
  if (!station) return;
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const [path, query] = location.hash.slice(2).split("?");
  const [wanted, ...steps] = path.split("/");
  const name = Object.hasOwn(PAGES, wanted) ? wanted : "live";
  const recipes = Object.values(station.recipes);
  const links = {
    live: "Live",
    lab: recipes.some((recipe) => recipe.hardness) ? "Lab" : "Images",
    history: "History",
    ...(recipes.some((recipe) => recipe.defects) && { model: "Model" }),
  };
  const link = ([page, label]) => el("a", { href: `#/${page}`, "aria-current": page === name && "page" }, label);
  fill(byId("pages"), Object.entries(links).map(link));
  const place = {
    station,
    steps: steps.map(encodeURIComponent),
    query: new URLSearchParams(query),
    signal,
    reload: showPage,
  };
  const page = await PAGES[name](place).catch((error) => el("p.notice.narrow", error.message));
  if (!signal.aborted) fill(byId("page"), page);
}

/** A station that has been started again may have other recipes. */
async function meet(newRun) {
  run = newRun;
  const facts = await get("/api/station").catch(() => (run = undefined));
  if (!facts || JSON.stringify(facts) === JSON.stringify(station)) return;
  station = facts;
  document.title = `${station.name} · Lineglass`;
  fill(byId("station"), station.name);
  fill(byId("origin"), originTag(station.origin));
  showPage();
}

function standing(status) {
  if (!status) return ["✕ No connection", "No connection to the station. Nothing on this page is current."];
  if (!status.ready) return ["✕ Not ready", `Not inspecting: ${status.faults.join("; ") || "the station has stopped"}`];
  if (status.alarm) return ["▲ Alarm", "Alarm: a run of rejects"];
  const notes = Object.entries(status.processes).filter(([, health]) => health.note);
  return ["✓ Ready", notes.map(([name, health]) => `${name}: ${health.note}`).join("; "), true];
}

onPulse((snapshot) => {
  const [word, warning, ready] = standing(snapshot?.status);
  const [state, banner] = [byId("state"), byId("banner")];
  if (state.textContent !== word) fill(state, word).className = `state ${ready ? "good" : "bad"}`;
  if (banner.textContent !== warning) fill(banner, warning).className = ready ? "doubt" : "";
  banner.hidden = !warning;
  if (snapshot && snapshot.status.run !== run) meet(snapshot.status.run);
});
addEventListener("hashchange", () => {
  fill(byId("page"));
  showPage();
});
// A file that is dropped beside its target must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
startPulse();
