"""Committed matches catch any drift in the deals, the baselines or what an encoding means.

`python tests/envs/test_playthroughs.py` adds missing files. One that exists must never need to change.
"""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from thirtyone.agents import load_agent
from thirtyone.envs import PRESETS, action_name, env

FOLDER = Path(__file__).parent.parent / "fixtures" / "playthroughs"


def playthrough(rules):
    players = 2 + list(PRESETS).index(rules) % 3
    games = [env(players, rules, encoding, "share") for encoding in ("cards", "compact", "history")]
    agents, digests, lines, moves = (
        [load_agent("expert"), load_agent("guide")],
        [hashlib.sha256() for _ in games],
        [],
        [],
    )
    for game in games:
        game.reset(seed=31)
    while not (match := games[0].match).is_over:
        action, rounds = agents[match.to_act % 2].act(match.view()), len(match.results)
        moves.append(f"{match.to_act}: {action_name(action)}")
        for game, digest in zip(games, digests, strict=True):
            while game.terminations[game.agent_selection]:
                game.step(None)
            seen = game.last()[0]
            # Rounded at an odd step, so that no feature lies on an edge where processors might differ.
            digest.update(
                np.round(seen["observation"] * np.float64(314.159)).astype("<i4").tobytes()
                + seen["action_mask"].tobytes()
            )
            game.step_action_id(action)
        for result in match.results[rounds:]:
            lines += [
                ", ".join(moves),
                f"  {result.reason} {result.scores} {[round(r, 4) for r in games[0].rewards.values()]}",
            ]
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
