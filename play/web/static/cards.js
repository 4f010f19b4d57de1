// Draws cards.

import { setup } from "./api.js";
import { el } from "./dom.js";

export const cardName = (id) => (setup.deck[id].joker ? "the joker" : setup.deck[id].rank + setup.deck[id].suit);

/** A card's rank and suit as a picture, which is neither read aloud nor selected by a double click. */
export const printed = ({ rank, suit, joker }) => [
  el("span.rank", { "data-print": joker ? "★" : rank }),
  el("span.suit", { "data-print": joker ? "☺" : suit }),
];

/** Draw a card by its number; null is face down. With `onclick` it is a button. `seen` marks one that all know of. */
export function card(id, { onclick, label, seen, ...attributes } = {}) {
  const face = id === null ? null : setup.deck[id];
  const name = (label ?? face?.label ?? "a hidden card") + (seen ? ", seen by all" : "");
  return el(
    `${onclick ? "button" : "span"}.card.${face ? (face.red ? "red" : "") : "back"}.${seen ? "seen" : ""}`,
    { "aria-label": name, title: name, ...(onclick ? { type: "button", onclick } : { role: "img" }), ...attributes },
    face && printed(face),
  );
}

export const cards = (ids, kind = "") =>
  el(
    `div.cards.${kind}`,
    {},
    ids.map((id) => card(id)),
  );

/** Lay out one element for each of these cards, with a row for each suit. */
export function deckGrid(ids, cell, attributes = {}) {
  const suits = [...new Set(ids.map((id) => setup.deck[id].suit))];
  const rows = suits.map((suit) => el("div", {}, ids.filter((id) => setup.deck[id].suit === suit).map(cell)));
  return el("div.deck", attributes, rows);
}
