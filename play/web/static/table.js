// Draws cards and tables as the server describes them.

import { setup } from "./api.js";
import { capital, el } from "./dom.js";

/** Draw a card by its number; null is face down. With `onclick` it is a button. */
export function card(id, { onclick, label, seen, ...attributes } = {}) {
  const face = id === null ? null : setup.deck[id];
  const name = label ?? (face ? face.label + (seen ? ", seen by all" : "") : "a hidden card");
  const kind = `${onclick ? "button" : "span"}.card.${face ? (face.red ? "red" : "") : "back"}`;
  return el(
    kind,
    { "aria-label": name, ...(onclick ? { type: "button", onclick } : { role: "img" }), ...attributes },
    face && [
      el("span.index", {}, face.joker ? "★" : face.rank, el("small", {}, face.joker ? "" : face.suit)),
      el("span.pip", {}, face.suit),
    ],
    seen && el("span.seen", {}, "seen"),
  );
}

function standing(table, seat) {
  const label = table.for_points ? `${seat.points} points` : seat.lives ? `lives: ${seat.lives}` : seat.standing;
  return el("span.lives", { role: "img", "aria-label": label }, seat.standing);
}

function seatBox(table, index, clickable) {
  const seat = table.seats[index];
  const isOwn = index === (table.viewer ?? 0);
  const isActing = index === table.to_act;
  const tags = [
    index === table.dealer && el("span.tag", {}, "dealer"),
    isActing && el("span.tag.loud", {}, "to play"),
    index === table.knocker && el("span.tag.loud", {}, "knocked"),
    seat.lives_lost > 0 && el("span.tag.lost", {}, `−${seat.lives_lost}`),
  ];
  const cards = seat.cards.map((id) =>
    card(id, { seen: seat.known.includes(id), ...(isOwn && id !== null && clickable("discard", id)) }),
  );
  const note = [seat.score !== null && `${seat.score} points`, seat.last_turn].filter(Boolean).join(" · ");
  return el(
    `section.seat.${isOwn ? "own" : ""}.${isActing ? "acting" : ""}.${seat.in_game || seat.cards.length ? "" : "out"}`,
    { "aria-label": seat.name },
    el("h3", { title: seat.name }, seat.name),
    el("p", {}, standing(table, seat), tags),
    el("div.cards", {}, cards),
    el("p", {}, note),
  );
}

function middle(table, clickable) {
  if (table.reasons) {
    return el(
      "div.verdict",
      {},
      el("h2", {}, table.caption),
      table.reasons.map((reason) => el("p", {}, reason)),
    );
  }
  const [top, ...under] = table.discard_pile.toReversed();
  const pile = (caption, content) => el("figure", {}, content, el("figcaption", {}, caption));
  const small = (cards) =>
    el(
      "div.cards.under",
      {},
      cards.map((id) => card(id)),
    );
  return [
    pile(`Stock: ${table.stock_size}`, card(table.next_in_stock[0] ?? null, clickable("draw"))),
    pile("Discard", top === undefined ? el("span.card.empty") : card(top, clickable("take"))),
    under.length > 0 && pile(under.length > 10 ? `Under it (${under.length})` : "Under it", small(under.slice(0, 10))),
    table.given_up.length > 0 && pile("Given up", small(table.given_up)),
  ];
}

/** Draw a table. A card that belongs to one of `moves` can be clicked, which calls `play`. */
export function drawTable(table, moves = [], play = null) {
  function clickable(kind, id) {
    const move = moves.find((each) => each.kind === kind && (id === undefined || each.card === id));
    return move && { onclick: (event) => play(move, event), label: capital(move.label), tabindex: -1 };
  }
  const own = table.viewer ?? 0;
  const others = table.seats
    .slice(1)
    .map((_, step) => seatBox(table, (own + step + 1) % table.seats.length, clickable));
  return el(
    "div.felt",
    {},
    el("p.title", {}, table.title),
    el(others.length > 2 ? "div.others.crowded" : "div.others", {}, others),
    el("div.middle", {}, middle(table, clickable)),
    seatBox(table, own, clickable),
  );
}
