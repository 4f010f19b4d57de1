"""Evaluates a player that reads and writes text. Put a call to a language model in place of `reply`."""

import re

from thirtyone.agents import TextAgent
from thirtyone.envs import Match, describe, hand_score
from thirtyone.eval import evaluate


def reply(prompt: str) -> str:
    """A stand-in that, like a model, has only the prompt to go by."""
    hand = re.findall(r"Your hand: ([^,.]+)", prompt)[0].split()
    moves = prompt.rpartition("Legal moves:")[2]
    if len(hand) == 4:
        card = max(
            (card for card in hand if f"discard {card}" in moves), key=lambda card: hand_score(set(hand) - {card})
        )
        return f"The others score best without {card}.\nMove: discard {card}"
    return "That should do.\nMove: knock" if hand_score(hand) >= 22 and "knock" in moves else "Move: draw"


if __name__ == "__main__":
    print(describe(Match(seed=1).view()))
    (result,) = evaluate(TextAgent(reply), "guide", matches=200, remove_luck=True).results
    print(f"against guide: {result.win_rate:.1%} ({result.ci95[0]:.1%} to {result.ci95[1]:.1%})")
    print(f"moves for which it had to be asked again: {result.retry_rate:.1%}")
