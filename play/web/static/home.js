// Starting a match, and learning the rules.

import { api, setup } from "./api.js";
import { button, checkbox, el, field, fill, grid, howToPlay, panel } from "./dom.js";
import { agentsForm, named, rulesForm, worded } from "./forms.js";
import { card } from "./table.js";

export async function begin(lineup, event) {
  event.target.disabled = true; // so that a double click begins one match
  try {
    location.hash = `#/match/${(await api("matches", lineup)).id}`;
  } finally {
    event.target.disabled = false;
  }
}

export async function home(root) {
  const lineup = {
    agents: [setup.agents[0] === "level:1" ? "level:3" : setup.agents[0]],
    rules: {},
    rides_the_bus: false,
  };
  const perfect = ["AS", "KS", "10S"].map((name) => card(setup.deck.findIndex((face) => face.name === name)));
  const start = el(
    "div.row",
    {},
    button("Play now", (event) => begin({ agents: ["level:2"] }, event), { primary: true }),
  );
  const bus = checkbox(false, (value) => (lineup.rides_the_bus = value));
  fill(
    root,
    el(
      "section.felt.hero",
      {},
      el("div.cards", {}, perfect),
      el("h1", {}, "Three cards. One suit. Thirty-one."),
      el("p", {}, "Play a gentle opponent or our strongest, with a coach at your elbow."),
      start,
    ),
    el(
      "div.split.halves",
      {},
      panel("How to play", howToPlay()),
      panel(
        "Set a table",
        el("p.muted", {}, "Level 1 is a beginner, and level 5 is champion-2."),
        agentsForm(lineup.agents, "Opponent", 1, 8),
        rulesForm(lineup.rules),
        field("Ride the Bus", bus, "Whoever goes out guesses their way up a ladder of cards."),
        el(
          "div.row",
          {},
          button("Deal", (event) => begin(lineup, event), { primary: true }),
        ),
      ),
    ),
  );
  const unfinished = (await api("history")).matches.find((entry) => entry.kind === "played" && entry.winner === null);
  if (unfinished) start.append(el("a.button", { href: `#/match/${unfinished.id}` }, "Continue your match"));
}

/** List the options in which these rules differ from the default ones, each with its meaning. */
export function differences(rules) {
  return setup.options
    .filter(({ key }) => rules[key] !== setup.presets.texas[key])
    .map(({ key, meaning }) => [`${named(key)}: ${worded(rules[key])}`, meaning]);
}

export function rules(root) {
  const presets = Object.entries(setup.presets).map(([name, options]) => [
    named(name),
    differences(options)
      .map(([text]) => text)
      .join("; ") || "As above",
  ]);
  fill(
    root,
    el("h1", {}, "The rules"),
    panel("How to play", howToPlay()),
    panel("Presets", grid(["Preset", "Changes"], presets)),
    panel(
      "House rules",
      grid(
        ["Rule", "Usually", "Meaning"],
        setup.options.map(({ key, meaning }) => [named(key), worded(setup.presets.texas[key]), meaning]),
      ),
    ),
    panel(
      "Ride the Bus",
      el(
        "p",
        {},
        "A player who goes out guesses red or black, higher or lower, inside or outside, and then the suit. Aces are low, and an equal rank misses. A miss is a forfeit, and the ladder starts again. It never changes who wins.",
      ),
    ),
  );
}
