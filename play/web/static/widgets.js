// The controls and boxes that the pages share.

import { el } from "./dom.js";

export const range = (count) => [...Array(count).keys()];
export const panel = (title, ...children) => el("section.panel", {}, el("h2", {}, title), children);
export const row = (...children) => el("div.row", {}, children);
export const paragraphs = (texts, kind = "") =>
  el(
    "div",
    {},
    texts.map((text) => el(`p.${kind}`, {}, text)),
  );
export const busy = (what, value) =>
  el("p", { role: "status" }, `${what} `, el("progress", { value, "aria-label": what }));
export const link = (text, href, kind = "") => el(`a.button.${kind}`, { href }, text);

/** A button. With `key`, that key on the keyboard presses it too. */
export function button(label, onclick, { key, primary, ...attributes } = {}) {
  return el(
    primary ? "button.primary" : "button",
    { type: "button", onclick, "aria-keyshortcuts": key, ...attributes },
    label,
    key?.length === 1 && el("kbd", { "aria-hidden": "true" }, key.toUpperCase()),
  );
}

/** A control with its label and, in small print, its meaning. */
export function field(label, control, meaning) {
  return el("label.field", {}, el("span", {}, label, meaning && el("small", {}, meaning)), control);
}

/** A drop-down list. `choices` are pairs of a value and its text. */
export function select(choices, chosen, onchange) {
  const selectedIndex = choices.findIndex(([value]) => value === chosen);
  const options = choices.map(([, text]) => el("option", {}, String(text)));
  return el("select", { selectedIndex, oninput: ({ target }) => onchange(choices[target.selectedIndex][0]) }, options);
}

/** A number input. `onchange` gets null while it is empty. */
export function number(typed, onchange, attributes = {}) {
  const oninput = ({ target }) => onchange(target.value === "" ? null : Number(target.value));
  return el("input", { type: "number", typed, ...attributes, oninput });
}

export function checkbox(checked, onchange, attributes = {}) {
  return el("input", { type: "checkbox", checked, ...attributes, oninput: ({ target }) => onchange(target.checked) });
}

/** A part that opens and closes. `state[key]` says whether it is open. */
export function fold(state, key, title, ...children) {
  function onclick(event) {
    event.preventDefault();
    state[key] = !state[key];
  }
  return el("details", { open: Boolean(state[key]) }, el("summary", { onclick }, title), children);
}
