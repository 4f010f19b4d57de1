// Choosing rules and agents. Each form writes into the object that it is given.

import { setup } from "./api.js";
import { capital, el, field, fill, number, range, select } from "./dom.js";

export const named = (key) => capital(key.replaceAll("_", " "));
export const worded = (value) =>
  ({ null: "none", true: "yes", false: "no" })[value] ?? String(value).replaceAll("_", " ");

export function rulesForm(rules, onchange = () => {}) {
  const options = el("div");
  function choosePreset(preset) {
    Object.assign(rules, setup.presets[preset]);
    const controls = setup.options.map(({ key, meaning, choices, is_text: isText }) => {
      const set = (value) => onchange((rules[key] = value));
      const control = choices.length
        ? select(
            choices.map((value) => [value, worded(value)]),
            rules[key],
            set,
          )
        : isText
          ? el("input", { type: "text", value: rules[key], onchange: (event) => set(event.target.value) })
          : number(rules[key], set, { min: 1, placeholder: "none" });
      return field(named(key), control, meaning);
    });
    fill(options, controls);
  }
  choosePreset("texas");
  const presets = select(
    Object.keys(setup.presets).map((name) => [name, named(name)]),
    "texas",
    (name) => onchange(choosePreset(name)),
  );
  return [field("Rules", presets), el("details", {}, el("summary", {}, "House rules"), options)];
}

/** A form that edits `agents`, a list of from `fewest` to `most` names. */
export function agentsForm(agents, noun, fewest, most) {
  const seats = el("div");
  const choices = setup.agents.map((name) => [name, name]);
  function resize(count) {
    agents.splice(0, Infinity, ...range(count).map((index) => agents[index] ?? agents.at(-1)));
    fill(
      seats,
      agents.map((name, index) =>
        field(
          `${noun} ${index + 1}`,
          select(choices, name, (value) => (agents[index] = value)),
        ),
      ),
    );
  }
  resize(agents.length);
  const counts = range(most - fewest + 1).map((index) => [fewest + index, fewest + index]);
  return [field(`${noun}s`, select(counts, agents.length, resize)), seats];
}
