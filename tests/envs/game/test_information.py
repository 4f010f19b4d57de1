"""A player is told all that a watchful one could know, and nothing else."""

import collections
import copy
import pickle
import random

import numpy as np
import pytest
from helpers import card, discard, idle, positions, rule_sets, stack, stacked, wander
from hypothesis import given, settings
from hypothesis import strategies as st

from thirtyone.agents import load_agent
from thirtyone.envs import DRAW, SWAP, TAKE, Match, env, hand_score, load_encoding

ENCODINGS = ("cards", "compact", "history", "sequence", "odds")


@settings(max_examples=60)
@given(st.integers(2, 9), rule_sets(), st.integers(0, 2**32), st.sampled_from(ENCODINGS))
def test_a_second_deck_that_differs_only_in_unseen_cards_looks_the_same(players, rules, seed, encoding):
    """Independent of the engine's own idea of what is hidden: play, then swap cards that never showed."""
    generator = random.Random(seed)
    deck, seat = generator.sample(rules.deck, rules.deck_size), generator.randrange(players)
    games = [env(players, rules, encoding) for _ in range(2)]
    games[0].reset(seed, {"dealer": 0, "decks": [deck]})
    actions, seen = [], set()
    for _ in range(generator.randrange(30)):
        ahead = games[0].match.copy()
        if ahead.results or ahead.play(action := wander(ahead.legal_actions, generator, 0.1)):
            break
        seen |= {
            *games[0].view(f"player_{seat}").hand,
            *ahead.view(seat).discard_pile,
            *games[0].match.view().discard_pile,
        }
        games[0].step_action_id(action)
        actions.append(action)
    seen |= {*games[0].view(f"player_{seat}").hand, *games[0].match.view().discard_pile}
    unseen = [card for card in deck if card not in seen]
    swaps = dict(zip(unseen, generator.sample(unseen, len(unseen)), strict=True))
    games[1].reset(seed + 1, {"dealer": 0, "decks": [[swaps.get(card, card) for card in deck]]})
    for action in actions:
        if not games[1].match.results:
            games[1].step_action_id(action)
    if any(game.match.results for game in games):
        return  # someone has shown 31
    name = f"player_{seat}"
    views, observations = [game.view(name) for game in games], [game.observe(name) for game in games]
    assert views[0] == views[1] and pickle.dumps(views[0]) == pickle.dumps(views[1])
    assert all(np.array_equal(observations[0][key], observations[1][key]) for key in observations[0])
    assert games[0].infos == games[1].infos
    assert observations[0]["action_mask"].any() == (games[0].agent_selection == name)


@settings(max_examples=25)
@given(st.sampled_from([2, 3, 9]), rule_sets(), st.integers(0, 2**32))
def test_sampled_states_agree_with_the_view_and_change_nothing_for_it(players, rules, seed):
    """Compiled encodings and agents read the true table, so they are run on both tables here."""
    from thirtyone.envs.game.batch import Batch

    agents = [load_agent(spec) for spec in ("guide", "expert", "search:3", "champion")]
    batch = Batch(2, [(players, rules)])
    for step, match in enumerate(positions(players, rules, seed, 0.01, 200)):
        if step % 5:
            continue
        other_view = match.view((match.to_act + 1) % players)
        assert Match.sample(other_view, step).view(other_view.seat) == other_view
        view = match.view()
        sample = Match.sample(view, step)
        assert sample.view() == view
        table = sample.tables[0]
        cards = [
            *sum(sample.hands, ()),
            *view.discard_pile,
            *table["stock"][: view.stock_size],
            *table["widow"],
        ]
        assert sorted(card for card in cards if card >= 0) == list(rules.deck)
        batch.tables[:] = np.concatenate([match.tables, sample.tables])
        for encoding in map(load_encoding, ENCODINGS):
            observations, _ = encoding.observe(batch, batch.rows)
            assert np.array_equal(observations[0], observations[1])
            assert np.array_equal(observations[0], encoding.encode(view))
            assert encoding.bounds[0] <= observations.min() and observations.max() <= encoding.bounds[1]
        for agent in agents:
            assert agent.act(view) in view.legal_actions
            assert agent.act_batch(batch, batch.rows).tolist() == [agent.act(view)] * 2


def test_samples_are_uniform_but_never_an_unshown_31():
    view = stacked(["2C 3C 4C", "AS KS 2D"], "QS").view()
    counts = collections.Counter(card for seed in range(3200) for card in Match.sample(view, seed).hands[1])
    assert len(counts) == 48 and 150 < min(counts.values()) < max(counts.values()) < 250
    samples = [Match.sample(view, seed) for seed in range(6000)]
    assert max(hand_score(sample.hands[1]) for sample in samples) == 30  # 1 hand in 820 would be a 31
    assert samples[0].hands == Match.sample(view, 0).hands


def test_after_a_reshuffle_a_watchful_player_knows_the_other_hand():
    match = stacked(["2C 3C 4C", "AS KS 2D"])
    for _ in range(46):
        idle(match)
    assert all(sorted(Match.sample(match.view(0), seed).hands[1]) == sorted(match.hands[1]) for seed in range(10))


def test_pickups_are_known_while_they_are_held():
    match = stacked(["2C 3C 4C", "AS KS 2D"], "9H")
    match.play(TAKE)
    match.play(discard("2C"))
    view, cards = match.view(), load_encoding("cards")
    assert view.known_hands[0] == (card("9H"),)
    assert list(view.events) == [(0, TAKE, card("9H")), (0, discard("2C"), card("2C"))]
    plane = cards.layout(2).split(cards.encode(view))["seats"][1, :54]
    assert (np.flatnonzero(plane == 1), np.flatnonzero(plane == -1)) == (card("9H"), card("2C"))
    idle(match)
    match.play(DRAW)
    assert match.view().events[-1].card is None
    match.play(discard("9H"))
    assert match.view().known_hands[0] == ()


def test_the_hand_given_up_is_known_to_its_owner_alone():
    match, cards = stacked(["2C 3C 4C", "AS KS 2D"], rules="blind"), load_encoding("cards")
    match.play(SWAP)
    planes = [cards.layout(2).split(cards.encode(match.view(seat)))["out_of_play"] for seat in range(2)]
    assert (np.flatnonzero(planes[0]).tolist(), planes[1].any(), match.view(1).given_up) == (
        [0, 1, 2],
        False,
        (),
    )


def test_the_pile_and_a_turned_over_stock_can_be_read_in_order():
    match, cards = stacked(["2C 3C 4C", "AS KS 2D"], rules="scat"), load_encoding("cards")
    for _ in range(50):
        idle(match)
    view = match.view()
    fields = cards.layout(2).split(cards.encode(view))
    assert tuple(np.argsort(fields["pile"])[-6:]) == view.discard_pile
    assert tuple(np.argsort(-fields["out_of_play"])[:40]) == view.known_stock


def test_a_view_is_a_snapshot():
    game = env()
    game.reset(options={"decks": [stack(["2C 3C 4C", "AS KS 2D"])]})
    view = game.view(game.agent_selection)
    before = copy.deepcopy(view).to_dict()
    game.step(DRAW)
    assert view.to_dict() == before
    with pytest.raises(AttributeError):
        view.hand = ()
