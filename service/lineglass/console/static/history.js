// The History page: search, browse and export stored results.

import { address, decimalComma, get } from "./api.js";
import { choice, el, field, table } from "./dom.js";
import { REASONS, counted, dayAndClock, fileName, needsHistory, partName, tags, verdictBadge } from "./words.js";

export async function historyPage({ station, query, reload }) {
  if (!station.history) return el(".narrow", needsHistory("Searching results"));
  const { after, ...typed } = Object.fromEntries(query);
  const zoned = (local) => local && new Date(local).toISOString();
  const search = { ...typed, since: zoned(typed.since), until: zoned(typed.until) };
  const page = await get(address("/api/results", { ...search, after }));

  function submit(event) {
    event.preventDefault();
    const hash = address("#/history", Object.fromEntries(new FormData(event.target)));
    if (hash === location.hash) reload();
    else location.hash = hash;
  }

  const form = el(
    "form.card",
    { onsubmit: submit },
    el(
      ".row",
      field("From", el("input", { name: "since", type: "datetime-local", value: typed.since })),
      field("Until", el("input", { name: "until", type: "datetime-local", value: typed.until })),
      field(
        "Verdict",
        choice(
          { name: "verdict" },
          [
            ["", "Any"],
            ["accept", "Accept"],
            ["reject", "Reject"],
          ],
          typed.verdict,
        ),
      ),
      field("Reason", choice({ name: "reason" }, [["", "Any"], ...Object.entries(REASONS)], typed.reason)),
      field("Part id or file name", el("input", { name: "part", value: typed.part }), "label.grow"),
      el("button.primary", "Search"),
      el("a.button", { href: address("/api/results.csv", { ...search, decimal_comma: decimalComma }) }, "CSV"),
    ),
  );
  const rows = page.results.map((result) => [
    el("td.tight", dayAndClock(result.time)),
    el("td.tight", partName(result)),
    verdictBadge(result),
    REASONS[result.reason],
    [result.detail, tags(result)],
    fileName(result.source),
    el("td.tight", el("a.button", { href: `#/results/${result.id}` }, result.image ? "Picture" : "Details")),
  ]);
  return el(
    ".stack.narrow",
    form,
    page.gaps.length > 0 && gapList(page.gaps),
    el(
      "section.card",
      rows.length
        ? table(["Time", "Part", "Verdict", "Reason", "Findings", "Source", ""], rows)
        : el("p.note", "No result matches."),
      el(
        ".row",
        after && el("a.button", { href: address("#/history", typed) }, "Newest"),
        page.next && el("a.button", { href: address("#/history", { ...typed, after: page.next }) }, "Older"),
      ),
    ),
  );
}

function gapList(gaps) {
  const rows = gaps.map((gap) => [
    dayAndClock(gap.time),
    gap.count ? counted(gap.count, gap.what.slice(0, -1)) : "unknown",
    gap.cause,
  ]);
  const summary = el(
    "summary",
    `▲ The history has gaps in this period. The latest was noticed ${dayAndClock(gaps[0].time)}.`,
  );
  return el("details.notice", summary, table(["Noticed", "Missing", "Cause"], rows));
}
