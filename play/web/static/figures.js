// Ratings of moves, likely cards and curves.

import { setup } from "./api.js";
import { capital, el, percent, points } from "./dom.js";

/** A bar for each move, from its `win_chance` or its `probability`. */
export function bars(moves, mark = "") {
  const items = moves.map((move, index) => {
    const share = move.win_chance ?? move.probability;
    const margin = move.ci95 && el("small", {}, ` ±${points((move.ci95[1] - move.ci95[0]) / 2)}`);
    const tags = [mark && index === 0 && el("span.tag.loud", {}, mark), move.played && el("span.tag", {}, "played")];
    const label = el("span", {}, capital(move.label), tags);
    return el(
      "li",
      {},
      label,
      el("span", {}, percent(share), margin),
      el("progress", { value: share, "aria-hidden": "true" }),
    );
  });
  return el("ul.bars", {}, items);
}

function holding(name, probabilities) {
  const most = Math.max(...probabilities.filter((probability) => probability < 0.999), 0.01);
  const cells = setup.deck.flatMap((face, id) => {
    if (face.joker && !probabilities[id]) return [];
    const bar = el("i");
    bar.style.setProperty("--share", percent(Math.min(probabilities[id] / most, 1)));
    const title = `${face.label}: ${percent(probabilities[id], 0)}`;
    return el(
      `span.${face.red ? "red" : ""}.${probabilities[id] ? "" : "never"}`,
      { title },
      face.rank,
      el("span", {}, face.suit),
      bar,
    );
  });
  const likeliest = [...probabilities.keys()].sort((a, b) => probabilities[b] - probabilities[a]).slice(0, 4);
  const words = likeliest
    .map((id) => `${setup.deck[id].rank}${setup.deck[id].suit} ${percent(probabilities[id], 0)}`)
    .join(", ");
  return [
    el("div.deck", { role: "img", "aria-label": `What ${name} probably holds` }, cells),
    el("p.muted", {}, `Likeliest: ${words}`),
  ];
}

/** The moves with their estimates, and what each opponent probably holds. */
export function drawAdvice(advice, nameOf) {
  const opponents = Object.entries(advice.holdings).map(([seat, probabilities], index) =>
    el(
      "details",
      { open: index === 0 },
      el("summary", {}, `What ${nameOf(seat)} probably holds`),
      holding(nameOf(seat), probabilities),
    ),
  );
  const note = advice.note && el("p.muted", {}, advice.note);
  return [el("h3", {}, "Chance to win the match"), bars(advice.moves, "advised"), note, opponents];
}

/** A curve of shares up to `top`. A triangle stands on each index in `marked`. */
export function curve(label, values, { top = 1, marked = [], cursor, onpick, digits = 0 } = {}) {
  const width = Math.min(window.innerWidth - 50, 1140);
  const step = (width - 60) / Math.max(values.length - 1, 1);
  const x = (index) => 48 + step * index;
  const y = (value) => 140 - (130 * value) / top;
  const rules = [0, top / 2, top].map((value) => [
    el("line", { x1: 44, x2: width, y1: y(value), y2: y(value) }),
    el("text", { x: 40, y: y(value) + 4, "text-anchor": "end" }, percent(value, digits)),
  ]);
  const dots = values.map((value, index) => [
    marked.includes(index)
      ? el("path", { d: `M${x(index) - 7} ${y(value) - 6}h14l-7 13z` })
      : el("circle", { cx: x(index), cy: y(value), r: 2.5 }),
    onpick && el("rect", { x: x(index) - step / 2, width: step, y: 0, height: 150, onclick: () => onpick(index) }),
  ]);
  return el(
    "svg.chart",
    { viewBox: `0 0 ${width} 150`, role: "img", "aria-label": label },
    rules,
    cursor !== undefined && el("line.cursor", { x1: x(cursor), x2: x(cursor), y1: 0, y2: 150 }),
    el("polyline", { points: values.map((value, index) => `${x(index)},${y(value)}`).join(" ") }),
    dots,
  );
}
