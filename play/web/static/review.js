// The review of a finished match.

import { api } from "./api.js";
import { busy, button, capital, el, field, fill, panel, points, select, signed, wait } from "./dom.js";
import { bars, curve } from "./figures.js";
import { drawTable } from "./table.js";

function figures(report) {
  const entries = [
    ["Result", { null: "Unfinished", true: "Won", false: "Lost" }[report.won]],
    ["Luck of the cards", signed(report.luck)],
    ["Cost of the moves", signed(-report.total_cost)],
    ["Cost per decision", points(report.cost_per_decision, 2)],
    ...(report.won === null ? [] : [["Result less the luck", points(report.without_luck, 0)]]),
  ];
  return el(
    "dl.figures",
    {},
    entries.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))),
  );
}

/** The page that reviews one seat of a match. */
export async function review(root, id, seat = "0") {
  let report;
  fill(root, el("h1", {}, "Review"));
  while (!(report = await api(`matches/${id}/review?seat=${seat}`)).moves) {
    if (!root.isConnected) return;
    fill(root, el("h1", {}, "Review"), busy("Rating each move", report.progress));
    await wait(400);
  }
  const { moves } = report;
  const worst = report.worst.map((number) => moves.findIndex((move) => move.number === number));
  const winProbabilities = [
    ...moves.map((move) => move.win_chance),
    ...(report.won === null ? [] : [Number(report.won)]),
  ];
  const [chart, tableArea, side] = [el("div"), el("div"), el("div.stack")];

  function show(index) {
    const move = moves[index];
    if (!move) return;
    const costliest = worst.map((each) => {
      const label = [`Round ${moves[each].round}: ${moves[each].played}`, el("b", {}, signed(-moves[each].cost))];
      return button(label, () => show(each), { "aria-pressed": String(each === index), "data-focus": `worst-${each}` });
    });
    const verdict = move.cost
      ? `${capital(move.played)} cost ${points(move.cost)} points. Better: ${move.best}.`
      : "No move was clearly better.";
    const steps = [
      button("Previous", () => show(index - 1), { key: "ArrowLeft" }),
      button("Next", () => show(index + 1), { key: "ArrowRight" }),
    ];
    fill(
      chart,
      curve("The chance to win at each decision", winProbabilities, { marked: worst, cursor: index, onpick: show }),
    );
    fill(tableArea, drawTable(move.table));
    fill(
      side,
      panel(
        `Decision ${index + 1} of ${moves.length}`,
        el(move.cost ? "p.warning" : "p", { role: "status" }, verdict),
        bars(move.alternatives),
        el("div.row", {}, steps),
      ),
      panel("The costliest moves", el("div.worst", {}, costliest.length ? costliest : "None cost anything.")),
    );
  }

  const seats = select(
    report.names.map((name, index) => [index, `${index}: ${name}`]),
    report.seat,
    (index) => (location.hash = `#/review/${id}/${index}`),
  );
  fill(
    root,
    el("h1", {}, `Review: ${report.player}`),
    panel(
      "Luck against skill",
      figures(report),
      el(
        "p.muted",
        {},
        "In points of chance to win the match. The curve is that chance at each decision, and triangles mark the costliest.",
      ),
      chart,
      report.won !== null && el("p.muted", {}, report.note),
    ),
    el("div.split", {}, tableArea, side),
    el("div.row", {}, field("Seat", seats), el("a.button", { href: `#/watch/${id}` }, "Watch the match")),
  );
  show(worst[0] ?? 0);
}
