"""The agent `search`: one step of policy improvement on `expert`.

It is the toolkit with `expert` as both the opponent model and the rollout policy. It has about a millisecond for a
move, less than the toolkit's Python would take, so it calls the toolkit's compiled steps from one kernel.
"""

from typing import Any, NamedTuple

import numpy as np

from ...common.compilation.intrinsics import count_bits, lowest_bit
from ...common.compilation.jit import as_int, kernel, subroutine
from ...common.sampling import write_softmax
from ...common.values import whole_number
from ...envs.game.actions import CALL_HIGH, DISCARD, KEEP, SWAP, unpack_event
from ...envs.game.batch import Batch
from ...envs.game.cards import bit
from ...envs.game.engine import hand_set, legal_actions
from ...envs.game.hidden import given_up, redact
from ...envs.game.paired import play_row_paired
from ...envs.game.replay import deal_again, replay_event
from ...envs.game.rng import derive, random_fraction, root_seed
from ...envs.game.rules import MAX_PLAYERS
from ...envs.game.state import CALLING, RECENT_EVENTS, ROUND_OVER, TABLE, Table
from ...envs.game.view import View, redacted_table
from ..base import Agent, require_turn
from ..scripted.heuristics import expert_move
from .beliefs import possible_cards
from .hand_distribution import ALL_HANDS, every_hand, exchange_cards, filter_hands, resample_hands
from .match_equity import DEFAULT_WEIGHTS, write_features
from .rollouts import MAX_DECISIONS
from .selection import ERRORS_TO_PREFER, best_row, eliminate
from .worlds import deal_worlds

_NOISE = 0.05  # the share of an opponent's moves taken to be random, so that one unlike `expert` breaks no belief
_WORLDS_AT_ONCE = 32  # between two eliminations
_FIRST_WORLD = 2  # among the scratch tables
_MAX_HANDS = 320  # in the belief about each opponent
_OVERSAMPLING = 20.0 ** np.arange(4)  # by how many of an opponent's coming discards a hand holds


class _Scratch(NamedTuple):
    """The arrays that the kernel works in, since it cannot allocate."""

    tables: np.ndarray  # the position, a table to replay or play on, and then the worlds
    hands: np.ndarray  # one opponent's belief, twice, to copy between
    weights: np.ndarray
    seats: np.ndarray  # from here to `held`: every opponent's belief, as `deal_worlds` takes them
    starts: np.ndarray
    all_hands: np.ndarray
    totals: np.ndarray
    held: np.ndarray
    features: np.ndarray  # from here to `equities`: for the value of a round's end
    is_in: np.ndarray
    equities: np.ndarray
    log: np.ndarray  # empty
    actions: np.ndarray  # `expert`'s move first
    returns: np.ndarray  # [action, world]


def _scratch(rollouts: int) -> _Scratch:
    every_belief = MAX_PLAYERS * (_MAX_HANDS + 1)
    return _Scratch(
        tables=np.zeros(_FIRST_WORLD + _WORLDS_AT_ONCE, TABLE),
        hands=np.empty((2, len(ALL_HANDS)), np.int64),
        weights=np.empty((2, len(ALL_HANDS))),
        seats=np.zeros(MAX_PLAYERS + 1, np.int64),
        starts=np.zeros(MAX_PLAYERS + 1, np.int64),
        all_hands=np.empty(every_belief, np.int64),
        totals=np.empty(every_belief),
        held=np.zeros(MAX_PLAYERS + 1, np.int64),
        features=np.zeros((1, MAX_PLAYERS, len(DEFAULT_WEIGHTS))),
        is_in=np.zeros((1, MAX_PLAYERS), np.int8),
        equities=np.zeros((1, MAX_PLAYERS)),
        log=np.zeros((0, 0), np.uint16),
        actions=np.empty(4, np.int64),
        returns=np.empty((4, rollouts)),
    )


@subroutine
def _reweight(table: Table, hands: np.ndarray, weights: np.ndarray, fourth: int, action: int) -> None:
    """Multiply each hand's weight by the likelihood that a noisy `expert` plays the action with it."""
    hand = table.hands[table.seat]
    at_random = _NOISE / count_bits(legal_actions(table))
    original = hand[0], hand[1], hand[2], hand[3]
    for row in range(len(hands)):
        cards = hands[row] | fourth
        for slot in range(count_bits(cards)):
            hand[slot] = lowest_bit(cards)
            cards &= cards - 1
        weights[row] *= (1 - _NOISE) * (expert_move(table) == action) + at_random
    hand[0], hand[1], hand[2], hand[3] = original


@subroutine
def _track(s: _Scratch, seat: int, prior: Any, every: np.ndarray, events: int) -> int:
    """Filter one opponent's hand through the round's first `events`, as `BeliefTracker` does.

    The belief is left in the first row of `hands` and `weights`. Returns its size, which is 0 if no hand is left.
    """
    root = s.tables[0]
    s.tables[1] = root
    replayed = s.tables[1:2]
    table = replayed[0]
    own = hand_set(root, root.seat) | given_up(root, root.seat)
    unseen = own & ~root.known[root.seat]  # own cards that no opponent can have held
    prior_hands, prior_weights = prior
    # Each step reads the belief from the first row and writes it to the second, and `_sample` brings it back.
    hands = s.hands[0]
    weights = s.weights[0]
    new_hands = s.hands[1]
    new_weights = s.weights[1]

    first = 1 if unpack_event(root.recent[0])[1] >= CALL_HIGH else 0  # a call comes before the deal
    if events > first:
        deal_again(replayed, unpack_event(root.recent[first])[2])
    count = 0
    for number in range(first, events):
        actor, action, _ = unpack_event(root.recent[number])
        if actor == seat and action != SWAP:
            possible, drawable = possible_cards(replayed, seat)
            card = bit(action - DISCARD) if DISCARD <= action < KEEP else 0
            if card:
                drawable &= ~unseen
                count = exchange_cards(hands[:count], weights[:count], drawable, card, every, new_hands, new_weights)
            elif count:
                count = filter_hands(hands[:count], weights[:count], ~possible, 0, False, new_hands, new_weights)
            else:
                excluded = ~possible | unseen
                known = table.known[seat]
                count = filter_hands(prior_hands, prior_weights, excluded, known, False, new_hands, new_weights)
            coming_discards = root.discarded[seat] & ~table.discarded[seat] & ~card
            count = _sample(s, count, coming_discards)
            _reweight(table, hands[:count], weights[:count], card, action)
        if not replay_event(replayed, as_int(root.recent[number])):
            return 0

    excluded = own | ~possible_cards(s.tables, seat)[0]
    known = root.known[seat]
    if count:
        count = filter_hands(hands[:count], weights[:count], excluded, known, not root.low, new_hands, new_weights)
    else:
        count = filter_hands(prior_hands, prior_weights, excluded, known, False, new_hands, new_weights)
    return _sample(s, count, 0)


@subroutine
def _sample(s: _Scratch, count: int, coming: int) -> int:
    """Resample a belief from the second row of `hands` and `weights` to the first, and return its size.

    A hand that holds some of the opponent's `coming` discards has far more descendants. So such hands are oversampled,
    and their weights lowered to match, as in an auxiliary particle filter.
    """
    kept = _MAX_HANDS + 1
    uniform = random_fraction(s.tables[0])
    if coming:
        for row in range(count):
            s.weights[1, row] *= _OVERSAMPLING[count_bits(s.hands[1, row] & coming)]
    count = resample_hands(s.hands[1, :count], s.weights[1, :count], uniform, s.hands[0, :kept], s.weights[0, :kept])
    if coming:
        for row in range(count):
            s.weights[0, row] /= _OVERSAMPLING[count_bits(s.hands[0, row] & coming)]
    return count


@subroutine
def _roll_out(s: _Scratch, world: int, action: int) -> float:
    """Play the action in a world, finish the round as `expert`, and return the mover's match equity."""
    s.tables[1] = s.tables[_FIRST_WORLD + world]
    table = s.tables[1]
    for _ in range(MAX_DECISIONS):
        play_row_paired(s.tables, s.log, 1, action)
        if table.phase == ROUND_OVER:
            break
        action = expert_move(table)
    write_features(s.tables[1:2], s.features, s.is_in)
    for seat in range(MAX_PLAYERS):
        if seat >= table.players:
            s.is_in[0, seat] = 0
        s.equities[0, seat] = 0
        for feature in range(len(DEFAULT_WEIGHTS)):
            s.equities[0, seat] += s.features[0, seat, feature] * DEFAULT_WEIGHTS[feature]
    write_softmax(s.equities, s.is_in, s.equities)
    return s.equities[0, s.tables[0].seat]


@subroutine
def _write_beliefs(s: _Scratch, prior: Any, every: np.ndarray) -> int:
    """Write the belief about each opponent, as `deal_worlds` takes them, and return the number of opponents."""
    root = s.tables[0]
    if root.phase == CALLING:  # no cards have been dealt
        return 0
    events = as_int(root.event_count) if root.event_count <= RECENT_EVENTS else 0  # a table keeps only so many
    seat = as_int(root.seat)
    for index in range(root.players_in - 1):
        seat = as_int(root.left[seat])
        count = _track(s, seat, prior, every, events)
        if count == 0:  # the sample has died out, so go by the public cards alone
            count = _track(s, seat, prior, every, 0)
        start = s.starts[index]
        total = 0.0
        for hand in range(count):
            total += s.weights[0, hand]
            s.all_hands[start + hand] = s.hands[0, hand]
            s.totals[start + hand] = total
        s.seats[index] = seat
        s.starts[index + 1] = start + count
    return root.players_in - 1


@subroutine
def _write_actions(s: _Scratch) -> int:
    """List the legal actions, with `expert`'s first, and return the bit set of the others' rows."""
    root = s.tables[0]
    s.actions[0] = expert_move(root)
    others = legal_actions(root) & ~bit(s.actions[0])
    rivals = 0
    for index in range(1, 1 + count_bits(others)):
        s.actions[index] = lowest_bit(others)
        others &= others - 1
        rivals |= bit(index)
    return rivals


@kernel
def _search(tables: np.ndarray, row: int, seed: Any, races: bool, prior: Any, every: np.ndarray, s: _Scratch) -> int:
    """Fill `actions` and `returns` for one row, and return the action chosen. With `races`, poor ones drop out."""
    s.tables[0] = tables[row]
    root = s.tables[0]
    redact(root, as_int(root.seat))
    # Seeded by the position alone, so that a view always gets the same answer.
    root.stream = derive(derive(derive(seed, hand_set(root, root.seat)), root.piled), root.event_count)
    opponent_count = _write_beliefs(s, prior, every)
    opponents = s.seats[:opponent_count]
    rivals = _write_actions(s)

    budget = s.returns.shape[1]
    worlds = 0
    is_decided = False
    while worlds < budget and not is_decided:
        count = min(_WORLDS_AT_ONCE, budget - worlds)
        dealt = s.tables[_FIRST_WORLD : _FIRST_WORLD + count]
        for world in range(count):
            dealt[world] = root
        deal_worlds(dealt, derive(root.stream, worlds), opponents, s.starts, s.all_hands, s.totals, s.held)
        for index in range(len(s.actions)):
            if index == 0 or rivals >> index & 1:
                for world in range(count):
                    s.returns[index, worlds + world] = _roll_out(s, world, s.actions[index])
        worlds += count
        if races:
            rivals, is_decided = eliminate(s.returns, rivals, worlds)
    return s.actions[best_row(s.returns, rivals, worlds, ERRORS_TO_PREFER, 0.0)]


class SearchAgent(Agent):
    """Tries each legal action in likely worlds, finishes the round as `expert` in every seat, and picks the best.

    This is the rollout algorithm of Tesauro and Galperin, "On-line policy improvement using Monte-Carlo search"
    (1996), with the hidden hands drawn from a particle filter. A view always gets the same answer.

    Args:
        rollouts: The most worlds in which an action is tried.
        seed: Fixes the worlds.

    Raises:
        InputError: `rollouts` is not from 1 to 1,000,000.
    """

    name = "search"
    needs_views = False
    batch_size = 32
    DEFAULT_ROLLOUTS = 400

    def __init__(self, rollouts: int = DEFAULT_ROLLOUTS, seed: int = 0) -> None:
        self.rollouts = whole_number("the search budget, rollouts,", rollouts, 1, 1_000_000)
        self.name = "search" if rollouts == self.DEFAULT_ROLLOUTS else f"search:{rollouts}"
        self._seed = root_seed(seed, "agent")

    def _choose(self, tables: np.ndarray, row: int, scratch: _Scratch, races: bool = True) -> int:
        prior = tuple(every_hand(drops_31s=not tables["low"][row]))
        return _search(tables, row, self._seed, races, prior, ALL_HANDS, scratch)

    def act(self, view: View) -> int:
        require_turn(view)
        return self._choose(redacted_table(view), 0, _scratch(self.rollouts))

    def act_batch(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        scratch = _scratch(self.rollouts)
        return np.array([self._choose(batch.tables, row, scratch) for row in rows.tolist()], np.int64)

    def values(self, view: View) -> dict[int, float]:
        """Estimate, for each legal action in `view`, the probability of winning the match after it."""
        require_turn(view)
        scratch = _scratch(self.rollouts)
        self._choose(redacted_table(view), 0, scratch, races=False)
        count = len(view.legal_actions)
        actions = scratch.actions[:count].tolist()
        means = scratch.returns[:count].mean(1).tolist()
        return dict(sorted(zip(actions, means, strict=True)))
