"""A bot of one's own. Run this file, or: thirtyone eval examples/my_bot.py:KnockAt22"""

from thirtyone.envs import DISCARD, DRAW, KNOCK, TAKE, View, hand_score
from thirtyone.eval import evaluate


class KnockAt22:
    def act(self, view: View) -> int:
        def without(cards: tuple[int, ...], card: int) -> float:
            return hand_score([kept for kept in cards if kept != card], view.rules)

        if view.phase == "discard":
            return max(view.legal_actions, key=lambda action: without(view.hand, action - DISCARD))
        if view.phase != "turn":
            return view.legal_actions[0]
        score = hand_score(view.hand, view.rules)
        if score >= 22 and KNOCK in view.legal_actions:
            return KNOCK
        with_top = (*view.hand, view.discard_pile[-1])
        return TAKE if max(without(with_top, card) for card in view.hand) >= score + 4 else DRAW


if __name__ == "__main__":
    for result in evaluate(KnockAt22(), ["guide", "expert"], matches=500).results:
        print(f"against {result.opponent}: {result.win_rate:.1%}")
