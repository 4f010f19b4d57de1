// Playing a match, with the coach.

import { api, showProblem } from "./api.js";
import { announce, busy, button, capital, checkbox, el, field, fill, howToPlay, panel, points, wait } from "./dom.js";
import { drawAdvice } from "./figures.js";
import { begin, differences } from "./home.js";
import { card, drawTable } from "./table.js";

const KEYS = { draw: "d", take: "t", knock: "k", stand: "s", keep: "k", swap: "s" };
const PROMPTS = {
  discard: "Discard a card.",
  keep: "Keep your hand, or swap it for three unseen cards?",
  call: "You deal. Shall high or low hands win?",
};
const COSTLY = 0.015; // the least loss, in probability to win, that gets a warning
const STALE = 409; // the server's status for a move in a position that has passed
const MILLISECONDS_PER_TURN = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 550;

function drawRide(ride, guess) {
  const last =
    ride.last &&
    el("div.row", {}, card(ride.last.card), `Said ${ride.last.guess}: ${ride.last.is_right ? "right" : "a forfeit"}`);
  return el(
    "div.picked",
    {},
    el("p", {}, `${ride.name}: ${ride.ladder ? "on" : "off"} the bus. Forfeits: ${ride.forfeits}`),
    ride.ladder && [
      last,
      ride.ladder.length > 0 &&
        el(
          "div.row",
          {},
          "Ladder:",
          ride.ladder.map((id) => card(id)),
        ),
    ],
    el(
      "div.row",
      {},
      ride.choices.map((choice, index) => button(capital(choice), () => guess(choice), { key: String(index + 1) })),
    ),
  );
}

/** The page of one match. */
export async function match(root, id) {
  const [tableArea, actions, advice, warning, extras] = [
    el("div"),
    el("div.actions"),
    el("div"),
    el("div", { role: "status" }),
    el("div.stack"),
  ];
  const log = el("ul.log", { tabindex: 0, "aria-label": "Latest moves" });
  let state, isBusy, shown;

  function addToLog(text) {
    log.prepend(el("li", {}, text));
    announce(
      [...log.children]
        .slice(0, state.table.seats.length)
        .reverse()
        .map((line) => line.textContent)
        .join(" "),
    );
  }

  function draw(table, moves) {
    if (table.reasons && !(shown?.reasons && shown.title === table.title))
      addToLog([table.caption, ...table.reasons].join(" "));
    table.seats.forEach((seat, index) => {
      const isNews = seat.last_turn && seat.last_turn !== shown?.seats[index].last_turn && index !== table.to_act;
      if (isNews) addToLog(`${seat.name} ${seat.last_turn}.`);
    });
    shown = table;
    fill(tableArea, drawTable(table, moves, play));
  }

  function showPrompt(prompt, ...controls) {
    const hadFocus = actions.contains(document.activeElement) || document.activeElement === document.body;
    fill(actions, el("p", { tabindex: -1 }, prompt), el("div.row", {}, controls));
    if (hadFocus && !actions.contains(document.activeElement)) actions.firstChild.focus({ preventScroll: true });
  }

  async function hint() {
    const { at, table } = state;
    fill(advice, busy("Thinking"));
    const found = await api(`matches/${id}/hint?at=${at}`).finally(() => fill(advice));
    if (state.at !== at) return;
    fill(
      advice,
      drawAdvice(found, (seat) => table.seats[seat].name),
    );
    advice.scrollIntoView({ block: "nearest" });
    announce(`The coach says: ${found.moves[0].label}`);
  }

  async function warnIfCostly(at, move) {
    const { moves } = await api(`matches/${id}/hint?at=${at}`);
    const { cost } = moves.find((each) => each.action === move.action);
    if (cost >= COSTLY)
      fill(
        warning,
        el(
          "p.warning",
          {},
          `${capital(move.label)} cost ${points(cost)} points of chance to win. Better: ${moves[0].label}.`,
        ),
      );
  }

  function offerMoves() {
    const { moves, table, winner } = state;
    if (winner !== null) {
      const again = (event) =>
        begin({ agents: state.opponents, rules: state.rules, rides_the_bus: state.rides.length > 0 }, event);
      const prompt = winner === 0 ? "You win the match!" : `${table.seats[winner].name} wins the match.`;
      return showPrompt(
        prompt,
        el("a.button.primary", { href: `#/review/${id}` }, "Review the match"),
        button("Play again", again),
      );
    }
    const hand = table.seats[0].cards;
    const ordered = moves.toSorted((a, b) => (a.kind === "discard" ? hand.indexOf(a.card) - hand.indexOf(b.card) : 0));
    const keyOf = (move, index) =>
      KEYS[move.kind] ?? String(1 + (move.kind === "discard" ? hand.indexOf(move.card) : index));
    const turn =
      table.knocker === null ? "Your turn." : `${table.seats[table.knocker].name} has knocked. This is your last turn.`;
    const buttons = ordered.map((move, index) =>
      button(capital(move.label), (event) => play(move, event), { key: keyOf(move, index), primary: true }),
    );
    showPrompt(PROMPTS[moves[0].kind] ?? turn, buttons, button("Hint", hint, { key: "h" }));
  }

  async function present(next) {
    state = next;
    for (const frame of next.frames) {
      if (!root.isConnected) return;
      draw(frame);
      if (frame.reasons) {
        await new Promise((resolve) =>
          showPrompt("The round is over.", button("Continue", resolve, { key: "n", primary: true })),
        );
      } else {
        showPrompt(`${frame.seats[frame.to_act].name} is playing…`);
        await wait(MILLISECONDS_PER_TURN);
      }
    }
    draw(next.table, next.moves);
    offerMoves();
    const house = differences(next.rules).map(([text, meaning]) => el("p", {}, text, el("small", {}, ` ${meaning}`)));
    const last = next.last_round && next.winner === null && next.last_round;
    fill(
      extras,
      next.rides.length > 0 &&
        panel(
          "Ride the Bus",
          next.rides.map((ride) => drawRide(ride, (guess) => send("guesses", { guess }))),
        ),
      last &&
        panel(
          "The last round",
          [last.caption, ...last.reasons].map((text) => el("p", {}, text)),
        ),
      el("details.panel", {}, el("summary", {}, "The rules at this table"), howToPlay(), house),
      next.caveats.map((text) => el("p.warning", {}, `${text}.`)),
    );
  }

  async function send(kind, body, onPlayed = () => {}) {
    if (isBusy) return;
    isBusy = true;
    showProblem("");
    try {
      const next = await api(`matches/${id}/${kind}`, { at: state.at, ...body });
      fill(advice);
      fill(warning);
      onPlayed();
      await present(next);
    } catch (error) {
      if (error.status !== STALE) throw error;
      await present(await api(`matches/${id}`));
      showProblem("This match had moved on in another tab. Nothing was played; here is how it stands.");
    } finally {
      isBusy = false;
    }
  }

  function play(move, event) {
    // Ignore the second click of a double click, which would hit whichever button has replaced this one.
    if (event.detail > 1) return;
    const { at } = state;
    send("moves", { action: move.action }, () => localStorage.warns === "true" && warnIfCostly(at, move));
  }

  const warns = checkbox(localStorage.warns === "true", (value) => (localStorage.warns = value));
  fill(root, busy("Dealing"));
  const first = await api(`matches/${id}`).finally(() => fill(root));
  fill(
    root,
    el("h1.unseen", {}, "Your match"),
    el(
      "div.split",
      {},
      el("div", {}, tableArea, actions),
      el(
        "div.stack",
        {},
        panel("Coach", warning, advice, field("Warn me after a costly move", warns)),
        extras,
        panel("Moves", log),
      ),
    ),
  );
  await present(first);
}
