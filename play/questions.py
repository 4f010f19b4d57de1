"""Turns a view into the `advise` command that asks about it."""

from ..common.shell import shell_words
from ..common.yaml_file import inline_yaml
from ..envs.game.actions import TAKE, is_discard
from ..envs.game.cards import card_name, card_names
from ..envs.game.view import View


def advise_command(view: View) -> str:
    """Return the command that asks about this position. It loses the order of the moves."""
    seats = [(view.seat + step) % view.players for step in range(view.players)]
    spec = view.rules.to_spec()
    options = {"preset": spec} if isinstance(spec, str) else spec
    words = []
    if view.hand:
        words += ["--hand", card_names(view.hand)]
    if view.discard_pile:
        words += ["--top", card_name(view.discard_pile[-1])]
    words += ["--players", str(view.players), "--rules", options.pop("preset"), "--turns", str(view.turns[view.seat])]
    if options:
        words += ["--set", *(f"{key}={inline_yaml(value)}" for key, value in options.items())]
    if view.phase in ("widow", "call"):
        words.append(f"--{view.phase}")
    if view.rules.target_points:
        words += ["--points", *(f"{view.points[seat]:g}" for seat in seats)]
    else:
        words += [
            "--lives",
            *(str(view.lives[seat] - (view.rules.county and not view.in_game[seat])) for seat in seats),
        ]
    throwers = {event.card: event.seat for event in view.events if is_discard(event.action)}
    for place, seat in enumerate(seats):
        if place and view.known_hands[seat]:
            words += ["--taken", f"{place}: {card_names(view.known_hands[seat])}"]
        thrown = [card for card in view.discard_pile[:-1] if throwers.get(card) == seat]
        if thrown:
            words += ["--discarded", f"{place or 'me'}: {card_names(thrown)}"]
    if view.knocker is not None:
        words += ["--knocked", str(seats.index(view.knocker))]
    if view.phase == "discard" and view.events[-1].action == TAKE:
        words += ["--took", card_name(view.hand[-1])]
    if view.low:
        words.append("--low")
    return shell_words("thirtyone", "advise", *words)
