// Past matches and what they add up to.

import { api, matchLink, matchRoute } from "./api.js";
import { el } from "./dom.js";
import { curve } from "./figures.js";
import { busy, button, link, panel, row } from "./widgets.js";
import { percent, points, signed } from "./words.js";

const POLL_MILLISECONDS = 1000;

function outcome(entry) {
  if (entry.winner === null) return "Unfinished";
  return entry.kind === "played" ? (entry.winner === 0 ? "Won" : "Lost") : `Won by ${entry.names[entry.winner]}`;
}

function drawEntry(entry, remove) {
  const deletion = button("Delete", () => confirm("Delete this match for good?") && remove(entry.id));
  if (entry.error)
    return el(
      "li",
      {},
      el("div", {}, el("b", {}, `${entry.id}.json`), el("p.warning", {}, entry.error)),
      row(deletion),
    );
  const links =
    entry.kind === "played" && entry.winner === null
      ? [link("Continue", matchLink("match", entry.id))]
      : [
          link("Review", matchLink("review", entry.id)),
          link("Watch", matchLink("watch", entry.id)),
          link("Download", `api/${matchRoute(entry.id, "/record")}`),
        ];
  const when = new Date(1000 * entry.started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const about = [
    el("b", {}, `${outcome(entry)}: ${entry.names.join(", ")}`),
    el("p.muted", {}, `${when} · ${entry.title}`),
    "luck" in entry &&
      el("p", {}, `Luck: ${signed(entry.luck)} points. Cost: ${points(entry.cost_per_decision, 2)} points a decision.`),
    entry.is_copy && el("p.muted", {}, "This is a copy of another match, so it is not counted."),
    entry.warning && el("p.warning", {}, entry.warning),
  ];
  return el("li", {}, el("div", {}, about), row(links, deletion));
}

function drawResult({ opponents, players, title, won, matches, note, without_luck: rate, ci95 }) {
  const corrected =
    note ??
    (ci95 ? `${percent(rate, 0)} (95% interval: ${points(ci95[0], 0)} to ${points(ci95[1], 0)})` : "being worked out");
  return el(
    "li",
    {},
    el(
      "div",
      {},
      el("b", {}, `Won ${won} of ${matches} against ${opponents}`),
      el("p.muted", {}, `${title} · ${players} players`),
    ),
    el("p", {}, `Win rate without the luck: ${corrected}. A fair share is ${percent(1 / players, 0)}.`),
  );
}

export async function history(page) {
  let found = await api("history", page);
  async function remove(id) {
    await api(matchRoute(id), { method: "DELETE" });
    found = await api("history", page);
  }
  page.show(() => {
    const costs = found.matches.flatMap((entry) => entry.cost_per_decision ?? []).reverse();
    const axis = { top: Math.max(...costs, 0.005), format: (value) => points(value, 2) };
    return [
      el("h1", {}, "History"),
      !found.matches.length && el("p", {}, "No matches yet. ", el("a", { href: "#/" }, "Play one.")),
      found.results.length > 0 && panel("Your results", el("ul.entries", {}, found.results.map(drawResult))),
      found.matches.length > 0 &&
        panel(
          "Matches",
          el("p.muted", {}, "Luck and cost are in percentage points of your chance to win the match."),
          el(
            "ul.entries",
            {},
            found.matches.map((entry) => drawEntry(entry, remove)),
          ),
        ),
      costs.length > 0 &&
        panel("Points lost per decision, match by match", curve("Cost per decision, oldest match first", costs, axis)),
      found.unreviewed > 0 && busy(`Matches left to review: ${found.unreviewed}`),
      el("p.muted", {}, `The game records are in ${found.folder}`),
    ];
  });
  while (found.unreviewed) {
    await page.wait(POLL_MILLISECONDS);
    found = await api("history", page);
  }
}
