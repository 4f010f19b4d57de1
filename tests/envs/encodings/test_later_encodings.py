"""`sequence`, `odds` and the critic's features."""

import hashlib
import itertools

import numpy as np
import pytest
import reference
from helpers import discard, positions, stacked

from thirtyone.agents.neural.critic import critic_inputs
from thirtyone.envs import DRAW, KNOCK, PRESETS, TAKE, load_encoding
from thirtyone.envs.encodings.sequence import TURN
from thirtyone.envs.game.batch import Batch


def test_sequence_is_compact_and_then_the_turns_newest_first():
    match, sequence = stacked(["AS KS 2H", "7D 8D 3C"], "5C 4D"), load_encoding("sequence")
    for action in (DRAW, discard("4D"), TAKE, discard("3C")):
        match.play(action)
    observation, compact = sequence.encode(match.view()), load_encoding("compact").encode(match.view())
    turns = TURN.split(sequence.layout(2).split(observation)["recent_turns"])
    assert np.array_equal(observation[: len(compact)], compact) and not turns["move"][2:].any()
    assert turns["move"][:2].argmax(1).tolist() == [TAKE, DRAW] and turns["player"][:2, 0].tolist() == [0, 1]
    assert (11 * turns["top"][:2, 0]).round().tolist() == [4, 5] and (11 * turns["thrown"][:2, 0]).round().tolist() == [
        3,
        4,
    ]


@pytest.mark.parametrize("rules", ["texas", "scat", "wild", {"goal": "low"}])
def test_the_odds_of_a_knock_equal_trying_every_card(rules):
    odds, seen = load_encoding("odds"), set()
    for match in itertools.chain(*(positions(2, rules, seed, 0, 60) for seed in range(150))):
        if int(match.tables["known"][0, 1 - match.to_act]).bit_count() < 3 or KNOCK not in match.legal_actions:
            continue
        view = match.view()
        theirs = view.known_hands[1 - view.seat]

        def merit(cards, view=view):
            return (-1 if view.low else 1) * reference.score(cards, view.rules.three_of_a_kind, view.low)

        unseen = set(view.rules.deck) - {*view.hand, *theirs, *view.discard_pile}
        top, *drawn = (
            max(map(merit, itertools.combinations([*theirs, card], 3))) for card in (view.discard_pile[-1], *unseen)
        )
        leads = merit(view.hand) - np.maximum(drawn, top)
        wins, loses = np.mean(leads >= 0 if view.rules.knocker_tie == "safe" else leads > 0), np.mean(leads < 0)
        fields = odds.layout(2).split(odds.encode(view))
        assert (fields["knock_wins"][0], fields["knock_loses"][0]) == pytest.approx((wins, loses))
        assert fields["knock_is_sure"].tolist() == [wins == 1, loses == 1]
        seen.add(wins)
    assert len(seen) > 3


def test_their_meaning_never_changes():
    digests = {name: hashlib.sha256() for name in ("sequence", "odds", "critic")}
    for players, rules in enumerate(PRESETS, 2):
        for match in positions(players, rules, 0, limit=80):
            batch = Batch(1, [(players, match.rules)])
            batch.tables[:] = match.tables
            for name, digest in digests.items():
                numbers = (
                    critic_inputs(batch, batch.rows, players)
                    if name == "critic"
                    else load_encoding(name).observe(batch, batch.rows)
                )
                digest.update(np.rint(numbers[0] * 997).astype(np.int16).tobytes())
    assert [digest.hexdigest()[:8] for digest in digests.values()] == ["4e897163", "4352498c", "12303260"]
