"""The end of a round: who pays, who is out and who has won."""

from ...common.compilation.jit import inline, subroutine
from .scoring import THIRTY_ONE, seat_score
from .state import BY_THIRTY_ONE, NOBODY, ROUND_OVER, Table


@inline
def link_seats(table: Table) -> None:
    """Set each seat's `left` to the next seat that is still in."""
    next_seat = 0
    while table.lives[next_seat] == 0:
        next_seat += 1
    for seat in range(table.players - 1, -1, -1):
        table.left[seat] = next_seat
        if table.lives[seat]:
            next_seat = seat


@inline
def _add_points(table: Table) -> None:
    best = -1
    leader = NOBODY
    for seat in range(table.players):
        table.points[seat] += table.scores[seat]
        if table.points[seat] >= best:
            leader = seat if table.points[seat] > best else NOBODY
            best = table.points[seat]
    if best >= table.rules.target_points:
        table.winner = leader


@inline
def _charge_knocker(table: Table, lives: int) -> None:
    """If the knocker has lost, charge so many lives in place of one."""
    if table.knocker != NOBODY and table.lives_lost[table.knocker]:
        table.lives_lost[table.knocker] = min(lives, table.lives[table.knocker])


@inline
def _charge_worst_hands(table: Table) -> None:
    worst = 0 if table.low else THIRTY_ONE
    for seat in range(table.players):
        if table.lives[seat]:
            worst = max(worst, table.scores[seat]) if table.low else min(worst, table.scores[seat])
    losers = 0
    for seat in range(table.players):
        table.lives_lost[seat] = table.scores[seat] == worst  # a seat that is out scores 0
        losers += table.lives_lost[seat]
    rules = table.rules
    on_a_tie = 1 - rules.knocker_tie_is_safe + rules.knocker_tie_is_double
    _charge_knocker(table, rules.knocker_penalty if losers == 1 else on_a_tie)


@inline
def _take_lives(table: Table) -> None:
    survivors = 0
    for seat in range(table.players):
        survivors += table.lives[seat] > table.lives_lost[seat]
    table.void = survivors == 0
    for seat in range(table.players):
        if table.void:
            table.lives_lost[seat] = 0
        table.lives[seat] -= table.lives_lost[seat]
        if table.lives_lost[seat] and table.lives[seat] == 0:
            table.out_in_round[seat] = table.round
    if 0 < survivors < table.players_in:
        table.players_in = survivors
        link_seats(table)
        if survivors == 1:
            table.winner = table.left[0]


@subroutine
def show_hands(table: Table) -> None:
    """Settle a round whose `ending` is set: score the hands, take lives or add points, and find any winner."""
    table.phase = ROUND_OVER
    for seat in range(table.players):
        table.scores[seat] = seat_score(table, seat) if table.lives[seat] else 0
    if table.rules.target_points:
        _add_points(table)
        return
    if table.ending == BY_THIRTY_ONE:
        for seat in range(table.players):
            table.lives_lost[seat] = table.lives[seat] > 0 and table.scores[seat] != THIRTY_ONE
        _charge_knocker(table, table.rules.knocker_on_31)
    else:
        _charge_worst_hands(table)
    _take_lives(table)
