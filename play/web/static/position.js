// A position as it is entered on the page Ask: which card lies on which spot, and the question that follows from it.
//
// A spot is `held SEAT`, `thrown SEAT` or `top`. What does not fit the present table, such as the cards of a seat
// beyond its size, is neither shown nor asked about, but is kept in case the table changes back.

import { setup } from "./api.js";
import { cardName } from "./cards.js";
import { chosenRules, usualRules } from "./forms.js";
import { range } from "./widgets.js";
import { capital } from "./words.js";

export const HAND = "held 0";
export const who = (seat) => (Number(seat) ? `opponent ${seat}` : "you");

export function spotName(spot) {
  const [kind, seat] = spot.split(" ");
  if (kind === "top") return "the top discard";
  return spot === HAND ? "your hand" : `the cards ${kind === "held" ? "taken" : "thrown"} by ${who(seat)}`;
}

/** Whether a card can lie on both spots: one player threw it, and another took it. */
function wasPickedUp(first, second) {
  const [[kind, seat], [otherKind, otherSeat]] = [first.split(" "), second.split(" ")];
  return seat !== otherSeat && [kind, otherKind].sort().join() === "held,thrown";
}

export class Position {
  static blank = () => ({ cards: {}, knocked: null, tookLast: false, low: false, turns: 1, spot: HAND });
  static defaults = () => ({
    ...Position.blank(),
    players: setup.game.players,
    rules: usualRules(),
    phase: "turn",
    lives: {},
    points: {},
    opponent: 1,
  });

  /** `entered` is the stored state, and `deck` the cards that its rules are played with. */
  constructor(entered, deck) {
    Object.assign(this, { entered, deck });
  }

  get rules() {
    return chosenRules(this.entered.rules);
  }

  /** The kinds of decision that these rules have, each with its name. */
  get phases() {
    const { widow, goal } = this.rules;
    return {
      turn: "My turn",
      discard: "My discard",
      ...(widow && { widow: "The widow" }),
      ...(goal === "dealer_picks" && { call: "High or low" }),
    };
  }

  get phase() {
    return this.entered.phase in this.phases ? this.entered.phase : "turn";
  }

  get isOpening() {
    return this.phase === "widow" || this.phase === "call";
  }

  get spots() {
    if (this.isOpening) return this.phase === "call" ? [] : [HAND, "top"];
    return ["top", ...range(this.entered.players).flatMap((seat) => [`held ${seat}`, `thrown ${seat}`])];
  }

  /** The spot on which the next card goes. */
  get spot() {
    return this.spots.includes(this.entered.spot) ? this.entered.spot : HAND;
  }

  get knocker() {
    return this.entered.knocked < this.entered.players && !this.isOpening ? this.entered.knocked : null;
  }

  /** `lives` or `points`, whichever these rules count. */
  get counts() {
    return this.rules.target_points ? "points" : "lives";
  }

  standing(seat) {
    return this.entered[this.counts][seat] ?? (this.counts === "lives" ? this.rules.lives : 0);
  }

  room(spot) {
    if (spot.startsWith("thrown")) return Infinity;
    return spot === "top" ? 1 : spot === HAND && this.phase === "discard" ? 4 : 3;
  }

  cardsOn(spot) {
    const entered = (this.spots.includes(spot) && this.entered.cards[spot]) || [];
    return entered.filter((id) => this.deck.includes(id)).slice(0, this.room(spot));
  }

  /** The cards that were entered, but that these rules' deck lacks. */
  get leftOut() {
    return this.spots.flatMap((spot) => this.entered.cards[spot] ?? []).filter((id) => !this.deck.includes(id));
  }

  spotsOf(id) {
    return this.spots.filter((spot) => this.cardsOn(spot).includes(id));
  }

  remove(id, spot) {
    this.entered.cards[spot] = this.entered.cards[spot].filter((other) => other !== id);
  }

  /** Put a card on the chosen spot, or take it back from there. Returns a message if anything else happened. */
  place(id) {
    const { spot, entered } = this;
    const [here, before] = [this.cardsOn(spot), this.spotsOf(id)];
    if (here.includes(id)) return this.remove(id, spot);
    if (here.length === this.room(spot) && spot !== "top") {
      return `${capital(spotName(spot))}: no room for more. Tap a card to take it back${spot === HAND && here.length === 3 ? ", or ask about a discard" : ""}.`;
    }
    for (const other of Object.keys(entered.cards)) if (!wasPickedUp(spot, other)) this.remove(id, other);
    entered.cards[spot] = spot === "top" ? [id] : [...here, id];
    if (spot === HAND && here.length + 1 === this.room(HAND) && !this.cardsOn("top").length) entered.spot = "top";
    const [left, kept] = [
      before.find((other) => !wasPickedUp(spot, other)),
      before.find((other) => wasPickedUp(spot, other)),
    ];
    if (left) return `${capital(cardName(id))} has moved from ${spotName(left)} to ${spotName(spot)}.`;
    const [holder, thrower] = kept ? [spot, kept].sort().map((each) => who(each.split(" ")[1])) : [];
    return kept && `${capital(cardName(id))} was thrown by ${thrower} and then taken by ${holder}.`;
  }

  /** The body of the request for advice. */
  question() {
    const { entered, rules, phase, isOpening } = this;
    const [seats, hand] = [range(entered.players), this.cardsOn(HAND)];
    const bySeat = (kind, from) =>
      Object.fromEntries(seats.slice(from).map((seat) => [seat, this.cardsOn(`${kind} ${seat}`)]));
    return {
      hand,
      top: this.cardsOn("top")[0],
      took: entered.tookLast ? hand[3] : null,
      taken: bySeat("held", 1),
      discarded: bySeat("thrown", 0),
      players: entered.players,
      rules,
      [this.counts]: seats.map((seat) => this.standing(seat)),
      turns: isOpening ? 0 : entered.turns,
      knocked: this.knocker,
      low: entered.low && rules.goal === "dealer_picks" && phase !== "call",
      phase: isOpening ? phase : null,
    };
  }
}
