// Choosing rules and agents. Each form draws the object that it is given, and writes into it.

import { setup } from "./api.js";
import { el } from "./dom.js";
import { button, field, fold, number, range, row, select } from "./widgets.js";
import { capital } from "./words.js";

/** A choice of rules is a preset and the house rules entered, so another preset keeps those. */
export const usualRules = () => structuredClone(setup.game.rules);
export const chosenRules = ({ preset, changes }) => ({ ...setup.presets[preset], ...changes });
export const presetName = (name) => capital(name.replace("_", "-"));

/** `onchange` is called after each change, and may return a promise. */
export function rulesForm(choice, onchange = () => {}) {
  const rules = chosenRules(choice);
  const change = (changed) => onchange(Object.assign(choice, changed));
  function control({ key, choices, choice_labels: labels, is_text: isText }) {
    function set(value) {
      const changes = { ...choice.changes, [key]: value };
      if (value === setup.presets[choice.preset][key]) delete changes[key]; // then it is no house rule any more
      return change({ changes });
    }
    if (isText) return el("input", { type: "text", typed: rules[key], oninput: ({ target }) => set(target.value) });
    if (!choices.length) return number(rules[key], set, { min: 1 });
    return select(
      choices.map((value, index) => [value, labels[index]]),
      rules[key],
      set,
    );
  }
  const presets = Object.keys(setup.presets).map((name) => [name, presetName(name)]);
  const changed = setup.options.filter(({ key }) => rules[key] !== setup.presets[choice.preset][key]);
  return el(
    "div",
    {},
    field(
      "Rules",
      select(presets, choice.preset, (preset) => change({ preset })),
      setup.preset_titles[choice.preset],
    ),
    fold(
      choice,
      "isOpen",
      ["House rules", changed.length > 0 && el("small", {}, `: ${changed.map(({ label }) => label).join(", ")}`)],
      setup.options.map((option) => field(option.label, control(option), option.meaning)),
      row(button("Undo the house rules", () => change({ changes: {} }))),
    ),
  );
}

/** The agent to offer first: the one that the server was started with, if any, or else `usual`. */
export const firstAgent = (usual) => (setup.agents[0] === "level:1" ? usual : setup.agents[0]);

/** Where a form is stored. A server that was started with an agent has its own, so no earlier choice hides it. */
export const formKey = (name) => (firstAgent(null) ? `${name} ${JSON.stringify([setup.agents[0], setup.game])}` : name);

/** The agents of a lineup. It remembers those beyond its `count`, and those that this server does not have. */
export function chosenAgents({ agents, count }) {
  const names = range(count).map((index) => agents[index] ?? agents.at(-1));
  return names.map((name) => (setup.agents.includes(name) ? name : setup.agents[0]));
}

/** A form for a lineup of from `fewest` to `most` agents. */
export function agentsForm(lineup, noun, fewest, most) {
  const agents = chosenAgents(lineup);
  const names = setup.agents.map((name) => [name, name]);
  const counts = range(most - fewest + 1).map((index) => [fewest + index, fewest + index]);
  const seat = (name, index) =>
    field(
      `${noun} ${index + 1}`,
      select(names, name, (chosen) => Object.assign(lineup.agents, agents, { [index]: chosen })),
    );
  return el(
    "div",
    {},
    field(
      `${noun}s`,
      select(counts, lineup.count, (count) => (lineup.count = count)),
    ),
    agents.map(seat),
  );
}
