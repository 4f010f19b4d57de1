"""Committed matches catch any drift in the deals, the baselines or what an encoding means.

`python tests/envs/test_playthroughs.py` adds missing files. One that exists must never need to change.
"""

import hashlib
import itertools
from pathlib import Path

import numpy as np
import pytest

from thirtyone.agents import load_agent
from thirtyone.envs import PRESETS, action_name, env

FOLDER = Path(__file__).parent.parent / "fixtures" / "playthroughs"


def playthrough(rules):
    players = 2 + list(PRESETS).index(rules) % 3
    games = [env(players, rules, encoding, "share") for encoding in ("cards", "compact", "history")]
    agents = [load_agent("expert"), load_agent("guide")]
    digests = [hashlib.sha256() for _ in games]
    lines = []
    moves = []
    for game in games:
        game.reset(seed=31)
    match = games[0].match
    while not match.is_over:
        action = agents[match.to_act % 2].act(match.view())
        rounds = len(match.results)
        in_game = match.view().in_game
        moves.append(f"{match.to_act}: {action_name(action)}")
        for game, digest in zip(games, digests, strict=True):
            seen = game.last()[0]
            # Rounded at an odd step, so that no feature lies on an edge where processors might differ.
            digest.update(np.round(seen["observation"] * np.float64(314.159)).astype("<i4").tobytes())
            digest.update(seen["action_mask"].tobytes())
            game.step_action_id(action)
        for result in match.results[rounds:]:
            rewards = [round(reward, 4) for reward in itertools.compress(games[0].rewards.values(), in_game)]
            lines.append(", ".join(moves))
            lines.append(f"  {result.reason} {result.scores} {rewards}")
            lines.append("  " + " ".join(digest.hexdigest()[:12] for digest in digests))
            moves = []
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("rules", PRESETS)
def test_playthrough(rules):
    assert playthrough(rules) == (FOLDER / f"{rules}.txt").read_text()


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for preset in PRESETS:
        if not (FOLDER / f"{preset}.txt").exists():
            (FOLDER / f"{preset}.txt").write_text(playthrough(preset))
