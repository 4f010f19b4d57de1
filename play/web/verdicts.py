"""What a showdown meant for each player, in sentences that stay short at any size of table."""

from collections import defaultdict
from collections.abc import Sequence

from ...envs.game.round_result import RoundResult
from ...envs.rendering.scene import Scene

_MOST_NAMED = 2  # more players than this are called by the numbers on their seats
_MOST_TOTALS_BY_NAME = 4


def _players(scene: Scene, seats: Sequence[int]) -> str:
    if len(seats) <= _MOST_NAMED:
        return " and ".join(scene.seats[seat].name for seat in seats)
    *others, last = (scene.seats[seat].name if seat == scene.viewer else str(seat) for seat in seats)
    return f"{'' if seats[0] == scene.viewer else 'Seats '}{', '.join(others)} and {last}"


def _totals(scene: Scene, result: RoundResult) -> str:
    is_small = len(scene.seats) <= _MOST_TOTALS_BY_NAME
    names = [each.name if is_small or seat == scene.viewer else f"seat {seat}" for seat, each in enumerate(scene.seats)]
    totals = ", ".join(f"{name} {points:g}" for name, points in zip(names, result.points, strict=True))
    return f"Everyone adds their hand's score. Totals: {totals}."


def _knocker_was_spared(result: RoundResult) -> bool:
    if result.knocker is None or result.reason == "thirty_one" or result.void or result.lives_lost[result.knocker]:
        return False
    scores = [score for score in result.scores if score is not None]
    return result.scores[result.knocker] == (max(scores) if result.low else min(scores))


def reasons(scene: Scene, result: RoundResult) -> list[str]:
    """Explain the `result` of the round that `scene` shows. The viewer's fate comes first."""
    if scene.rules.target_points:
        return [_totals(scene, result)]
    losers = [seat for seat, lost in enumerate(result.lives_lost) if lost]
    losers.sort(key=lambda seat: seat != scene.viewer)
    by_price = defaultdict(list)
    for seat in losers:
        by_price[result.lives_lost[seat]].append(seat)

    sentences = []
    for lost, seats in by_price.items():
        worst = f"the {'highest' if result.low else 'lowest'} hand, {result.scores[seats[0]]:g}"
        cause = "no 31" if result.reason == "thirty_one" else worst
        price = "one life" if lost == 1 else f"{lost} lives as the knocker"
        sentences.append(f"{_players(scene, seats)} had {cause}, and lost {price}.")
    if _knocker_was_spared(result) and result.knocker is not None:
        sentences.append(f"{scene.seats[result.knocker].name} tied with that, but a tied knocker is safe.")

    on_the_county = [seat for seat in losers if result.in_game[seat] and not result.lives[seat]]
    if on_the_county:
        sentences.append(f"{_players(scene, on_the_county)} went on the county: the next loss is the last.")
    out = [seat for seat in losers if not result.in_game[seat]]
    if out:
        sentences.append(f"Out of the match: {_players(scene, out)}.")
    return sentences
