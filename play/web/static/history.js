// Past matches and what they add up to.

import { api, matchLink, matchRoute } from "./api.js";
import { el } from "./dom.js";
import { downloadLink } from "./download.js";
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
          downloadLink(entry.id),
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

/** Word an estimate with its interval. From few matches, either may reach past what a win rate can be. */
function estimate(rate, [low, high]) {
  if (low < 0 && high > 1) return "too few matches to tell";
  if (low < 0) return high > 0 ? `probably under ${percent(high, 0)}` : "close to 0%";
  if (high > 1) return low < 1 ? `probably over ${percent(low, 0)}` : "close to 100%";
  return `${percent(rate, 0)} (95% interval: ${percent(low, 0)} to ${percent(high, 0)})`;
}

function drawResult({ opponents, players, title, won, matches, note, without_luck: rate, ci95 }) {
  const corrected = note ?? (ci95 ? estimate(rate, ci95) : "being worked out");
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
