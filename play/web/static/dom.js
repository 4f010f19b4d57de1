// Builds elements, and updates the page in place. Text is only ever added as text, so no name can become markup.

const SVG = new Set(["svg", "line", "polyline", "circle", "path", "rect", "text"]);
const PROPERTIES = new Set(["checked", "selectedIndex", "typed"]);

/** Have `wrap` enclose every event handler from now on. */
export function wrapHandlers(wrap) {
  wrapped = wrap;
}
let wrapped = (handler) => handler;

// A child that is left out becomes empty text, so that the children after it keep their places.
const nodes = (children) =>
  children.flat(Infinity).map((child) => (child instanceof Node ? child : new Text(child === 0 ? 0 : child || "")));

function setProperties(node, properties) {
  for (const name of Object.keys(node.properties ?? {})) if (name.startsWith("on")) node[name] = null;
  const { typed, ...others } = (node.properties = properties);
  Object.assign(node, others);
  const isBeingTyped = node === document.activeElement && node.type !== "range";
  if (typed !== undefined && !isBeingTyped) node.value = typed ?? "";
}

/** `el("p.muted", {title: "x"}, "text", child)`. `typed` is an input's value. Null and false are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  const properties = {};
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) properties[name] = value && wrapped(value);
    else if (PROPERTIES.has(name)) properties[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...nodes(children));
  setProperties(node, properties);
  return node;
}

function patchNode(old, wanted) {
  if (old.nodeName !== wanted.nodeName || old.type !== wanted.type) return old.replaceWith(wanted);
  if (old instanceof Text) return old.data !== wanted.data && (old.data = wanted.data);
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patch(old, [...wanted.childNodes]);
  setProperties(old, wanted.properties);
}

/** Make a node's children look like these. Elements are kept, and with them the focus and any click under way. */
export function patch(node, ...children) {
  const [old, wanted] = [[...node.childNodes], nodes(children)];
  wanted.forEach((child, index) => (old[index] ? patchNode(old[index], child) : node.append(child)));
  old.slice(wanted.length).forEach((child) => child.remove());
}
