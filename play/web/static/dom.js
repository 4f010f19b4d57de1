// Builds elements. Text is only ever added as text, so no name can become markup.

const SVG = new Set(["svg", "line", "polyline", "circle", "path", "rect", "text"]);

/** `el("p.muted", {title: "x"}, "text", child)`. Children that are null or false are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}

/** Replaces the children. The focus stays on the control with the same `data-focus`, if there is one. */
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.dataset.focus;
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  if (focused) node.querySelector(`[data-focus="${focused}"]`)?.focus({ preventScroll: true });
  return node;
}

export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
export const points = (share, digits = 1) => (100 * share).toFixed(digits);
export const signed = (share) => (share > 0 ? "+" : "") + points(share);
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const range = (count) => [...Array(count).keys()];
export const panel = (title, ...children) => el("section.panel", {}, el("h2", {}, title), children);
export const busy = (what, value) =>
  el("p", { role: "status" }, `${what} `, el("progress", { value, "aria-label": what }));
export const howToPlay = () => document.getElementById("how-to-play").content.cloneNode(true);

/** Have a screen reader say this. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

/** A button. With `key`, that key on the keyboard presses it too. */
export function button(label, onclick, { key, primary, ...attributes } = {}) {
  const all = { type: "button", onclick, "aria-keyshortcuts": key, "data-focus": key, ...attributes };
  return el(
    primary ? "button.primary" : "button",
    all,
    label,
    key?.length === 1 && el("kbd", { "aria-hidden": "true" }, key.toUpperCase()),
  );
}

/** A control with its label and, in small print, its meaning. */
export function field(label, control, meaning) {
  return el("label.field", {}, el("span", {}, label, meaning && el("small", {}, meaning)), control);
}

/** A drop-down list. `choices` are pairs of a value and its text. */
export function select(choices, chosen, onchange, attributes = {}) {
  const options = choices.map(([value, text], index) =>
    el("option", { value: index, selected: value === chosen }, String(text)),
  );
  return el("select", { ...attributes, onchange: (event) => onchange(choices[event.target.value][0]) }, options);
}

/** A number input. `onchange` gets null while it is empty. */
export function number(value, onchange, attributes = {}) {
  const oninput = ({ target }) => onchange(target.value === "" ? null : Number(target.value));
  return el("input", { type: "number", value, ...attributes, oninput });
}

export function checkbox(checked, onchange) {
  return el("input", { type: "checkbox", checked, onchange: (event) => onchange(event.target.checked) });
}

/** A table of text that scrolls sideways if it is too wide. */
export function grid(header, rows) {
  const head = el(
    "thead",
    {},
    el(
      "tr",
      {},
      header.map((text) => el("th", { scope: "col" }, text)),
    ),
  );
  const body = el(
    "tbody",
    {},
    rows.map((row) =>
      el(
        "tr",
        {},
        row.map((cell) => el("td", {}, cell)),
      ),
    ),
  );
  return el("div.scroll", {}, el("table", {}, head, body));
}
