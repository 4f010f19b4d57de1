// Ride the Bus.

import { cardName, cards } from "./cards.js";
import { el } from "./dom.js";
import { counted } from "./words.js";

/** Say how a ride stands, or how it ended. */
export function rideSummary({ name, ladder, made_it: madeIt, forfeits }) {
  const how = ladder ? "on the bus" : madeIt ? "made it off the bus" : "ran out of cards on the bus";
  return `${name}: ${how}, with ${counted(forfeits, "forfeit")}.`;
}

/** Say how the latest guess turned out. */
export function lastGuess({ last }) {
  if (!last) return "You are out, so you ride the bus. Four right guesses in a row get you off.";
  return `You said ${last.guess}, and it was ${cardName(last.card)}: ${last.is_right ? "right" : "a forfeit"}.`;
}

/** Draw the ladder so far or, where there is none, the last card that was turned. */
export function drawRide(ride) {
  const shown = ride.ladder?.length ? ride.ladder : ride.last ? [ride.last.card] : [];
  const title = ride.ladder?.length || !ride.last ? "The ladder" : "The last card";
  return el(
    "div.seat.own.bus",
    {},
    el("div.about", {}, el("h2", {}, title), el("p", {}, "Aces are low, and an equal rank misses.")),
    cards(shown),
  );
}
