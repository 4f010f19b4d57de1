"""A slow, plain second statement of the rules, which shares no code with the engine."""

import itertools

DRAW, TAKE, KNOCK, KEEP, SWAP, HIGH, LOW = 0, 1, 2, 57, 58, 59, 60


def value(card):
    return [2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 11][card % 13]


def score(hand, three_of_a_kind=None, low=False):
    naturals = [card for card in hand if card < 52]
    wild = itertools.product(itertools.product(range(4), range(2, 12)), repeat=len(hand) - len(naturals))
    scores = []
    for stand_ins in wild:
        cards = [(card // 13, value(card)) for card in naturals] + list(stand_ins)
        scores.append(min(31, max(sum(worth for of, worth in cards if of == suit) for suit in range(4))))
    if low:
        return min(scores)
    if three_of_a_kind and len({card % 13 for card in naturals}) == 1:
        scores.append(three_of_a_kind)
    return max(scores)


class Reference:
    """`deck_for(round)` gives a deck, top card first, and `reshuffle(cards)` the new stock's order."""

    def __init__(self, players, rules, dealer, deck_for, reshuffle):
        self.players, self.rules, self.dealer = players, rules, dealer
        self.deck_for, self.reshuffle = deck_for, reshuffle
        self.tokens, self.in_game, self.points = [rules.lives] * players, [True] * players, [0] * players
        self.round, self.winner, self.results, self.paths = 0, None, [], set()
        self.new_round()

    def left_of(self, seat):
        seat = (seat + 1) % self.players
        return seat if self.in_game[seat] else self.left_of(seat)

    def seats(self):
        return [seat for seat in range(self.players) if self.in_game[seat]]

    def score(self, seat):
        return score(self.hands[seat], self.rules.three_of_a_kind, self.low)

    def has_31(self, seat):
        return not self.low and self.score(seat) == 31

    def new_round(self):
        self.stock, self.pile = list(self.deck_for(self.round)), []
        self.hands, self.turns = [[] for _ in range(self.players)], [0] * self.players
        self.events, self.knocker, self.taken, self.cycles = [], None, None, 0
        self.low = self.rules.goal == "low"
        if self.rules.goal == "dealer_picks":
            self.seat, self.phase = self.dealer, "call"
        else:
            self.deal()

    def deal(self):
        seat = self.dealer
        for _ in range(3 * len(self.seats())):
            seat = self.left_of(seat)
            self.hands[seat].append(self.stock.pop(0))
        self.widow = [self.stock.pop(0) for _ in range(3 if self.rules.widow else 0)]
        self.pile.append(self.stock.pop(0))
        self.seat = self.left_of(self.dealer)
        if self.rules.dealt_31 == "at_once" and any(map(self.has_31, self.seats())):
            self.end_round("thirty_one")
        elif self.rules.widow:
            self.phase = "widow"
        else:
            self.start_turn()

    def start_turn(self):
        self.phase = "turn"
        if self.has_31(self.seat):
            self.paths.add("31 shown on turn")
            self.end_round("thirty_one")

    def legal(self):
        if self.winner is not None:
            return []
        if self.phase == "discard":
            barred = None if self.rules.discard_taken_card else self.taken
            return sorted(3 + card for card in self.hands[self.seat] if card != barred)
        if self.phase != "turn":
            return [HIGH, LOW] if self.phase == "call" else [KEEP, SWAP]
        waited = {
            "first_turn": True,
            "second_turn": sum(self.turns) > 0,
            "second_lap": self.turns[self.seat] > 0,
        }
        return [DRAW, TAKE] + [KNOCK] * (
            waited[self.rules.knock_from] if self.knocker is None else self.rules.may_stand
        )

    def play(self, action):
        seat, hand = self.seat, self.hands[self.seat]
        shown = self.pile[-1] if action == TAKE else action - 3 if 3 <= action < KEEP else None
        self.events.append((seat, action, shown))
        if action in (HIGH, LOW):
            self.low = action == LOW
            self.deal()
        elif action in (KEEP, SWAP):
            if action == SWAP:
                self.hands[seat], self.widow = self.widow, hand
            self.start_turn()
        elif action in (DRAW, TAKE):
            hand.append(self.stock.pop(0) if action == DRAW else self.pile.pop())
            self.taken, self.phase = shown, "discard"
        elif action == KNOCK:
            self.knocker = seat if self.knocker is None else self.knocker
            self.end_turn()
        else:
            hand.remove(shown)
            self.pile.append(shown)
            if self.has_31(seat):
                self.end_round("thirty_one")
            else:
                self.end_turn()

    def end_turn(self):
        self.turns[self.seat] += 1
        if not self.stock:
            self.cycles += 1
            if self.knocker is None and self.cycles == self.rules.max_stock_cycles:
                return self.end_round("stock_limit")
            self.paths.add(f"{self.rules.stock} at {len(self.seats())} seats")
            old, self.pile = self.pile[:-1], self.pile[-1:]
            self.stock = old if self.rules.stock == "turn_over" else self.reshuffle(old)
        self.seat = self.left_of(self.seat)
        if self.seat == self.knocker:
            return self.end_round("knock")
        laps = min(self.turns[seat] for seat in self.seats())
        if self.knocker is None and laps == self.rules.max_laps:
            return self.end_round("stalled")
        return self.start_turn()

    def owed(self, reason, scores):
        if reason == "thirty_one":
            self.paths.add("31 after a knock" if self.knocker is not None else "31")
            if list(scores.values()).count(31) > 1:
                self.paths.add("several 31s")
            return {
                seat: self.rules.knocker_on_31 if seat == self.knocker else 1 for seat in scores if scores[seat] != 31
            }
        worst = (max if self.low else min)(scores.values())
        owed = {seat: 1 for seat in scores if scores[seat] == worst}
        if self.knocker in owed:
            self.paths.add("knocker alone" if len(owed) == 1 else f"knocker tied, {self.rules.knocker_tie}")
            if len(owed) == 1:
                owed[self.knocker] = self.rules.knocker_penalty
            elif self.rules.knocker_tie == "safe":
                del owed[self.knocker]
            elif self.rules.knocker_tie == "double":
                owed[self.knocker] = 2
        return owed

    def end_round(self, reason):
        self.paths.add(reason)
        scores = {seat: self.score(seat) for seat in self.seats()}
        lost = [0] * self.players
        if self.rules.target_points:
            for seat in scores:
                self.points[seat] += scores[seat]
            best = max(self.points)
            if best >= self.rules.target_points:
                self.winner = self.points.index(best) if self.points.count(best) == 1 else None
                self.paths.add("tie on points" if self.winner is None else "won on points")
        else:
            owed = self.owed(reason, scores)
            spare = {seat: self.tokens[seat] + self.rules.county for seat in scores}
            out = [seat for seat in owed if owed[seat] >= spare[seat]]
            if len(out) == len(scores):
                self.paths.add("void")
                owed, out = {}, []
            if len(out) > 1:
                self.paths.add("several out")
            for seat in owed:
                lost[seat] = min(owed[seat], spare[seat])
                self.tokens[seat] = max(self.tokens[seat] - owed[seat], 0)
                self.in_game[seat] = seat not in out
            if len(self.seats()) == 1:
                self.winner = self.seats()[0]
        self.results.append((reason, [scores.get(seat) for seat in range(self.players)], lost))
        if self.winner is None:
            self.round, self.dealer = self.round + 1, self.left_of(self.dealer)
            self.new_round()
