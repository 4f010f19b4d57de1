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

    def wants_to_knock(self, view: View, following: int, now: float, gain: float) -> bool:
        turns, pickups = min(view.turns[view.seat], 4), len(view.known_hands[following])
        if sum(view.in_game) > 2:
            hand = view.hand
            hopes_for_31 = any(value(a) + value(b) == 21 and a // 13 == b // 13 for a in hand for b in hand)
            return now >= (17, 19, 19, 20, 23)[turns] and gain <= 0 and not pickups and not hopes_for_31
        theirs = [event for event in view.events if event.seat == following]
        threw_high = any(event.action >= DISCARD and value(event.card or 0) >= 9 for event in theirs)
        just_took = len(theirs) > 1 and theirs[-2].action == TAKE
        return now >= (21, 19, 20, 20, 21)[turns] + pickups + threw_high + 7 * just_took and gain < 3

    def turn(self, view: View, following: int) -> int:
        hand, top = view.hand, view.discard_pile[-1]
        now, with_top = score(hand, view.rules), max(score(without((*hand, top), card), view.rules) for card in hand)
        if with_top == 31:
            return TAKE
        if KNOCK in view.legal_actions and self.wants_to_knock(view, following, now, with_top - now):
            return KNOCK
        return TAKE if with_top >= now + (1 if now >= 22 else 3 if now >= 17 else 6) else DRAW


if __name__ == "__main__":
    print(f"against expert: {evaluate(OnePage(), 'expert', matches=600, remove_luck=True).results[0].win_rate:.1%}")
