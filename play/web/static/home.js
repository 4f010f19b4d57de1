// Starting a match, and learning the rules.

import { api, matchLink, setup } from "./api.js";
import { card } from "./cards.js";
import { el } from "./dom.js";
import {
  agentsForm,
  chosenAgents,
  chosenRules,
  firstAgent,
  formKey,
  presetName,
  rulesForm,
  usualRules,
} from "./forms.js";
import { deliberate } from "./input.js";
import { button, checkbox, field, link, panel, row } from "./widgets.js";

const STEPS = {
  "Collect one suit.":
    "You hold three cards. Your score is your best total in a single suit: an ace is 11, a picture card 10, any other card its number. A♠ 10♠ 5♥ scores 21.",
  "Improve.":
    "On your turn, draw from the stock or take the top discard. Then discard a card. Everyone sees what you take and what you throw.",
  Knock:
    "instead, once you think that someone is worse off. The others get one last turn, and the lowest hand loses a life.",
  "Or make 31,": "which ends the round at once and costs everyone else a life. The last player with a life wins.",
};
const BUS =
  "A player who goes out guesses red or black, higher or lower, inside or outside, and then the suit. Aces are low, and an equal rank misses. A miss is a forfeit, and the ladder starts again. It never changes who wins.";

function howToPlay() {
  const steps = Object.entries(STEPS).map(([lead, text]) => el("li", {}, el("b", {}, lead), ` ${text}`));
  return panel("How to play", el("ol.steps", {}, steps));
}

let isBeginning = false;

/** A handler that begins a match. While one is being made, it does nothing. */
export const begin = (body) =>
  deliberate(async () => {
    if (isBeginning) return;
    isBeginning = true;
    try {
      location.hash = matchLink("match", (await api("matches", { body })).id);
    } finally {
      isBeginning = false;
    }
  });

export async function home(page) {
  const form = page.stored(localStorage, formKey("play"), {
    agents: [firstAgent("level:3")],
    count: setup.game.players - 1,
    rules: usualRules(),
    bus: false,
  });
  const perfect = ["AS", "KS", "10S"].map((name) => setup.deck.findIndex((face) => face.name === name));
  const quickMatch = { agents: Array(setup.game.players - 1).fill(firstAgent("level:2")) };
  let unfinished;

  const hero = () =>
    el(
      "section.felt.hero",
      {},
      el(
        "div.cards",
        {},
        perfect.map((id) => card(id)),
      ),
      el("h1", {}, "Three cards. One suit. Thirty-one."),
      el("p", {}, "Play a gentle opponent or our strongest, with a coach at your elbow."),
      row(
        button("Play now", begin(quickMatch), { primary: true }),
        unfinished && link("Continue your match", matchLink("match", unfinished.id)),
      ),
    );
  function tableForm() {
    const request = { agents: chosenAgents(form), rules: chosenRules(form.rules), rides_the_bus: form.bus };
    return panel(
      "Set a table",
      el("p.muted", {}, "Level 1 is a beginner, and level 5 is champion-2."),
      agentsForm(form, "Opponent", 1, 8),
      rulesForm(form.rules),
      field(
        "Ride the Bus",
        checkbox(form.bus, (value) => (form.bus = value)),
        "Whoever goes out guesses their way up a ladder of cards.",
      ),
      row(button("Deal", begin(request), { primary: true })),
    );
  }
  page.show(() => [hero(), el("div.split.halves", {}, howToPlay(), tableForm())]);
  unfinished = (await api("history", page)).matches.find((entry) => entry.kind === "played" && entry.winner === null);
}

export function rules(page) {
  const terms = (pairs) =>
    el(
      "dl.terms",
      {},
      pairs.map(([term, text]) => [el("dt", {}, term), el("dd", {}, text)]),
    );
  const presets = Object.entries(setup.preset_titles).map(([name, title]) => [
    presetName(name),
    title ? `${title}.` : "The rules above.",
  ]);
  const options = setup.options.map(({ key, label, meaning, choices, choice_labels: labels }) => {
    const usual = labels[choices.indexOf(setup.presets.texas[key])] ?? setup.presets.texas[key] ?? "none";
    return [label, `${meaning} Usually: ${String(usual).toLowerCase()}.`];
  });
  page.show(() => [
    el("h1", {}, "The rules"),
    howToPlay(),
    panel("Presets", terms(presets)),
    panel("House rules", terms(options)),
    panel("Ride the Bus", el("p", {}, BUS)),
  ]);
}
