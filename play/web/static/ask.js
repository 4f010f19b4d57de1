// Asking about a position at a real table, by clicking cards.

import { api, setup, showProblem } from "./api.js";
import { announce, busy, button, checkbox, el, field, fill, number, panel, range, select } from "./dom.js";
import { drawAdvice } from "./figures.js";
import { rulesForm } from "./forms.js";
import { card } from "./table.js";

const who = (seat) => (Number(seat) ? `opponent ${seat}` : "you");

export function ask(root) {
  const question = { players: 2, rules: {}, turns: 1, knocked: null, low: false };
  const placed = new Map(); // each chosen card's place, in the order of the clicks
  const [picker, details, answer] = [el("div"), el("div"), el("div")];
  let [place, standings, tookLast] = ["hand", [], false];
  let inDeck = setup.deck.flatMap((face, id) => (face.joker ? [] : [id]));

  const cardsAt = (name) => [...placed.keys()].filter((id) => placed.get(id) === name);
  const places = () => [
    ["hand", "Your hand"],
    ["top", "The top discard"],
    ...range(question.players)
      .slice(1)
      .map((seat) => [`taken ${seat}`, `Taken by ${who(seat)}, and still held`]),
    ...range(question.players).map((seat) => [`discarded ${seat}`, `Discarded earlier by ${who(seat)}`]),
  ];

  function pick(id) {
    if (!placed.delete(id)) {
      if (place === "top") cardsAt("top").forEach((other) => placed.delete(other));
      placed.set(id, place);
      if (place === "hand" && cardsAt("hand").length === 3 && !cardsAt("top").length) place = "top";
    }
    drawPicker();
  }

  function drawPicker() {
    const deck = inDeck.map((id) => {
      const face = setup.deck[id];
      const attributes = {
        type: "button",
        "aria-label": face.label,
        "aria-pressed": String(placed.has(id)),
        "data-focus": `card-${id}`,
        onclick: () => pick(id),
      };
      return el(
        face.red ? "button.red" : "button",
        attributes,
        face.rank,
        el("span", {}, face.suit),
        placed.has(id) && el("small", {}, "✓"),
      );
    });
    const chosen = places()
      .filter(([name]) => cardsAt(name).length)
      .map(([name, text]) => [
        el("h3", {}, text),
        el(
          "div.cards.picked",
          {},
          cardsAt(name).map((id) => card(id)),
        ),
      ]);
    const chooser = select(places(), place, (value) => (place = value), { "data-focus": "place" });
    fill(answer);
    fill(
      picker,
      field("Click the cards of", chooser, "Click a card again to take it back."),
      el("div.deck", {}, deck),
      chosen,
    );
  }

  async function changeRules() {
    drawDetails();
    try {
      inDeck = await api("deck", { rules: question.rules });
    } catch (error) {
      return showProblem(error.message);
    }
    [...placed.keys()].filter((id) => !inDeck.includes(id)).forEach((id) => placed.delete(id));
    drawPicker();
  }

  function drawDetails() {
    const { players, rules } = question;
    const others = range(players)
      .slice(1)
      .map((seat) => [seat, who(seat)]);
    const isPlace = (name) => places().some(([each]) => each === name);
    [...placed].filter(([, name]) => !isPlace(name)).forEach(([id]) => placed.delete(id));
    place = isPlace(place) ? place : "hand";
    standings = range(players).map(() => (rules.target_points ? 0 : rules.lives));
    Object.assign(question, { knocked: null, low: false, phase: null });
    const phases = [
      [null, "a turn or a discard"],
      ...(rules.widow ? [["widow", "swapping for the widow"]] : []),
      ...(rules.goal === "dealer_picks" ? [["call", "calling high or low"]] : []),
    ];
    fill(
      details,
      phases.length > 1 &&
        field(
          "Ask about",
          select(phases, null, (phase) => (question.phase = phase)),
        ),
      standings.map((value, seat) =>
        field(
          `${rules.target_points ? "Points" : "Lives"}: ${who(seat)}`,
          number(value, (count) => (standings[seat] = count)),
        ),
      ),
      field(
        "Who has knocked",
        select([[null, "nobody"], ...others], null, (seat) => (question.knocked = seat)),
      ),
      rules.goal === "dealer_picks" &&
        field(
          "This is a low round",
          checkbox(false, (value) => (question.low = value)),
        ),
    );
    drawPicker();
  }

  async function advise() {
    const bySeat = (kind) =>
      Object.fromEntries(range(question.players).map((seat) => [seat, cardsAt(`${kind} ${seat}`)]));
    const hand = cardsAt("hand");
    const told = {
      hand,
      top: cardsAt("top")[0],
      took: tookLast ? hand[3] : null,
      taken: bySeat("taken"),
      discarded: bySeat("discarded"),
      turns: question.phase ? 0 : question.turns,
    };
    showProblem("");
    fill(answer, busy("Thinking"));
    const body = { ...question, ...told, [question.rules.target_points ? "points" : "lives"]: standings };
    const advice = await api("advice", body).finally(() => fill(answer));
    fill(answer, panel("Advice", drawAdvice(advice, who))).scrollIntoView({ block: "nearest" });
    announce(`The coach says: ${advice.moves[0].label}`);
  }

  const sizes = select(
    range(8).map((index) => [index + 2, index + 2]),
    2,
    (count) => drawDetails((question.players = count)),
  );
  const clear = () => {
    placed.clear();
    place = "hand";
    drawPicker();
  };
  fill(
    root,
    el("h1", {}, "Ask about a position"),
    el(
      "div.split",
      {},
      el(
        "div.stack",
        {},
        panel(
          "The cards",
          picker,
          el("div.row", {}, button("Advise me", advise, { key: "a", primary: true }), button("Clear", clear)),
        ),
        answer,
      ),
      panel(
        "The table",
        el("p.muted", {}, "Opponent 1 sits to your left, and plays next."),
        field("Players", sizes),
        rulesForm(question.rules, changeRules),
        field(
          "Turns that you have had",
          number(1, (count) => (question.turns = count), { min: 0 }),
        ),
        details,
        field(
          "Your fourth card came from the pile",
          checkbox(false, (value) => (tookLast = value)),
        ),
      ),
    ),
  );
  drawDetails();
}
