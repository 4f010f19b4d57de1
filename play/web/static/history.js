// Past matches and what they add up to.

import { api } from "./api.js";
import { busy, button, el, fill, grid, panel, percent, points, signed, wait } from "./dom.js";
import { curve } from "./figures.js";

function outcome(entry) {
  if (entry.winner === null) return "Unfinished";
  return entry.kind === "played" ? (entry.winner === 0 ? "Won" : "Lost") : `Won by ${entry.names[entry.winner]}`;
}

function row(entry, refresh) {
  const link = (text, href) => el("a.button", { href }, text);
  const remove = button(
    "Delete",
    async () => {
      if (confirm("Delete this match for good?")) await api(`matches/${entry.id}`, null, "DELETE").then(refresh);
    },
    { "data-focus": `delete-${entry.id}` },
  );
  if (entry.error) return ["", entry.error, "", "", "", "", remove];
  const isInPlay = entry.kind === "played" && entry.winner === null;
  const links = isInPlay
    ? [link("Continue", `#/match/${entry.id}`)]
    : [
        link("Review", `#/review/${entry.id}`),
        link("Watch", `#/watch/${entry.id}`),
        link("Download", `api/matches/${entry.id}/record`),
      ];
  const when = new Date(1000 * entry.started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const [luck, cost] = "luck" in entry ? [signed(entry.luck), points(entry.cost_per_decision, 2)] : ["", ""];
  return [when, entry.names.join(", "), entry.rules, outcome(entry), luck, cost, el("div.row", {}, links, remove)];
}

function resultRow(result) {
  const [low, high] = result.ci95 ?? [];
  const corrected =
    result.ci95 && !result.note
      ? `${percent(result.without_luck, 0)} (${points(low, 0)} to ${points(high, 0)})`
      : (result.note ?? "…");
  return [
    result.opponents,
    result.players,
    `${result.won} of ${result.matches}`,
    corrected,
    percent(1 / result.players, 0),
  ].map(String);
}

export async function history(root) {
  let shown;
  async function refresh() {
    const found = await api("history");
    if (JSON.stringify(found) === shown) return found;
    shown = JSON.stringify(found);
    const costs = found.matches
      .filter((entry) => "luck" in entry)
      .map((entry) => entry.cost_per_decision)
      .reverse();
    fill(
      root,
      el("h1", {}, "History"),
      !found.matches.length && el("p", {}, "No matches yet. ", el("a", { href: "#/" }, "Play one.")),
      found.unreviewed > 0 && busy(`Matches left to review: ${found.unreviewed}`),
      found.results.length > 0 &&
        panel(
          "Your results",
          grid(
            ["Against", "Players", "Won", "Without luck (95% interval)", "A fair share"],
            found.results.map(resultRow),
          ),
        ),
      costs.length > 0 &&
        panel(
          "Cost per decision, match by match",
          curve("Cost per decision, oldest match first", costs, { top: Math.max(...costs, 0.005), digits: 2 }),
        ),
      found.matches.length > 0 &&
        panel(
          "Matches",
          grid(
            ["When", "Players", "Rules", "Result", "Luck", "Cost", "Actions"],
            found.matches.map((entry) => row(entry, refresh)),
          ),
        ),
      el("p.muted", {}, `The game records are in ${found.folder}`),
    );
    return found;
  }
  while (root.isConnected && (await refresh()).unreviewed) await wait(1000);
}
