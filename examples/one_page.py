"""The one-page strategy of docs/strategy.md, as a bot: thirtyone eval examples/one_page.py:OnePage"""

import functools

from thirtyone.envs import DISCARD, DRAW, KNOCK, TAKE, Rules, View, hand_score
from thirtyone.eval import evaluate

Cards = tuple[int, ...]


@functools.cache
def score(cards: Cards, rules: Rules) -> float:
    return hand_score(sorted(cards), rules)


def without(cards: Cards, card: int) -> Cards:
    return tuple(sorted(other for other in cards if other != card))


def value(card: int) -> int:
    return 11 if card % 13 == 12 else min(card % 13 + 2, 10)


class OnePage:
    def act(self, view: View) -> int:
        if view.phase not in ("turn", "discard"):
            return view.legal_actions[0]
        following = next(
            seat % view.players for seat in range(view.seat + 1, 2 * view.players) if view.in_game[seat % view.players]
        )
        wanted = {card // 13 for card in view.known_hands[following]}
        return self.discard(view, wanted) if view.phase == "discard" else self.turn(view, following)

    def discard(self, view: View, wanted: set[int]) -> int:
        hand = view.hand

        def merit(action: int) -> tuple[float, int]:
            card = action - DISCARD
            return score(without(hand, card), view.rules), -value(card) - 10 * (card // 13 in wanted)

        return max(view.legal_actions, key=merit)

    def turn(self, view: View, following: int) -> int:
        hand, top, turns, is_heads_up = view.hand, view.discard_pile[-1], view.turns[view.seat], sum(view.in_game) == 2
        now, with_top = score(hand, view.rules), max(score(without((*hand, top), card), view.rules) for card in hand)
        if with_top == 31:
            return TAKE
        if is_heads_up:
            needed = (20 if turns < 2 else 22) + 3 * sum(value(card) >= 9 for card in view.known_hands[following])
        else:
            needed = 18 if turns == 0 else 22 if turns < 4 else 25
        hopes_for_31 = not is_heads_up and any(
            value(ace) + value(ten) == 21 and ace // 13 == ten // 13 for ace in hand for ten in hand
        )
        if KNOCK in view.legal_actions and now >= needed and with_top < now + 4 and not hopes_for_31:
            return KNOCK
        return TAKE if with_top >= now + (1 if now >= 22 else 4 if now >= 17 else 6) else DRAW


if __name__ == "__main__":
    print(f"against expert: {evaluate(OnePage(), 'expert', matches=600, remove_luck=True).results[0].win_rate:.1%}")
