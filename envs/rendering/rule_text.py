"""The rules in force, in a player's words. A language model's prompt and the browser both show these."""

from ..game.rules import Rules

_SUITS = ("clubs", "diamonds", "hearts", "spades")
_KNOCK_FROM = {
    "first_turn": "",
    "second_turn": " Nobody may knock on a round's very first turn.",
    "second_lap": " You may not knock on your first turn of a round.",
}


def counted(number: float, one: str, many: str = "") -> str:
    """Write a number with its noun, such as `1 life` or `3 lives`."""
    return f"{number:,g} {one if number == 1 else many or one + 's'}"


def _lives(number: int) -> str:
    return counted(number, "life", "lives")


def _scoring(rules: Rules, is_high: bool) -> list[str]:
    lines = [
        "A hand of three cards scores its largest total in one suit. Aces count 11, and tens and picture cards 10."
    ]
    if rules.suits < len(_SUITS) or rules.ranks != "all":
        ranks = "every rank" if rules.ranks == "all" else f"the ranks {', '.join(rules.ranks.split())}"
        lines.append(f"The deck has {ranks} in {', '.join(_SUITS[: rules.suits - 1])} and {_SUITS[rules.suits - 1]}.")
    if rules.three_of_a_kind and is_high:
        lines.append(f"Three cards of one rank score {rules.three_of_a_kind:g}.")
    if rules.jokers:
        lines.append(
            f"The deck has {counted(rules.jokers, 'joker')}. A joker counts as 2 to 11 in any suit, whichever is best "
            "for you, up to a total of 31."
        )
        if rules.three_of_a_kind and is_high:
            lines[-1] += " It can complete three of a rank."
    return lines


def _turns(rules: Rules) -> list[str]:
    lines = []
    if rules.widow:
        lines.append("The first player may swap their hand for three unseen cards, before their turn.")
    taken = "" if rules.discard_taken_card else " A card just taken may not go straight back."
    stand = ", in which they may stand on their hand" if rules.may_stand else ""
    barred = _KNOCK_FROM[rules.knock_from]
    return [
        *lines,
        f"On your turn, draw from the stock or take the top discard, then discard one card.{taken}",
        f"Or knock instead: everyone else has one more turn{stand}, and hands are shown.{barred}",
    ]


def _stakes(rules: Rules, worst: str) -> list[str]:
    if rules.target_points:
        return [
            "When a round ends, everyone adds their hand's score to their points. Once someone has "
            f"{rules.target_points:,}, the highest total wins; a tie plays another round."
        ]
    lines = [f"The {worst} hand loses a life, and so do all that tie with it."]
    if rules.knocker_penalty == 2:
        lines[0] += f" A knocker who alone is {worst} loses 2."
    if rules.knocker_tie != "loses":
        lines[0] += f" A knocker who ties {'is safe' if rules.knocker_tie == 'safe' else 'loses 2'}."
    out = "With none left you play on until you lose one more" if rules.county else "With none left you are out"
    return [
        *lines,
        f"Everyone starts with {_lives(rules.lives)}. {out}, and the last player in wins. A round that would put "
        "everyone out costs nothing.",
    ]


def _thirty_one(rules: Rules) -> str:
    dealt = " A dealt 31 is shown only on its holder's turn." if rules.dealt_31 == "on_turn" else ""
    if rules.target_points:
        return f"A hand of 31 ends the round at once.{dealt}"
    knocker = ", a knocker 2" if rules.knocker_on_31 == 2 else ""
    return f"A hand of 31 ends the round at once, and everyone else loses a life{knocker}.{dealt}"


def _limits(rules: Rules) -> list[str]:
    ends = [f"{counted(rules.max_laps, 'turn')} each"] if rules.max_laps else []
    cycles = rules.max_stock_cycles
    if cycles:
        ends.append("the stock has run out" if cycles == 1 else f"the stock has run out {cycles:,} times")
    how = "turned over without shuffling" if rules.stock == "turn_over" else "shuffled"
    lines = []
    if cycles != 1:
        lines.append(f"When the stock runs out, the discards under the top one are {how} to make a new one.")
    if ends:
        lines.append(f"If nobody knocks, hands are shown after {', or after '.join(ends)}.")
    return lines


def rules_in_words(rules: Rules, low: bool | None = None) -> list[str]:
    """State a rule set as short paragraphs.

    Args:
        rules: The rules.
        low: Whether this round is low. With None, where the dealer picks, both kinds of round are described.
    """
    picks = rules.goal == "dealer_picks"
    is_low = bool(low) if picks else rules.goal == "low"
    lines = [*_scoring(rules, not is_low), *_turns(rules), *_stakes(rules, "highest" if is_low else "lowest")]
    lines.append("Low hands are good, and 31 ends nothing." if is_low else _thirty_one(rules))
    if picks:
        lines.append("Before each deal the dealer calls high or low.")
        if low is None:
            three = ", three of a rank is nothing special" if rules.three_of_a_kind else ""
            lines[-1] += f" In a low round the highest hand loses instead{three}, and 31 ends nothing."
        else:
            lines[-1] += f" This round is {'low' if low else 'high'}."
    return lines + _limits(rules)
