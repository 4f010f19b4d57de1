"""The fields of the `compact` encoding.

Suits are numbered by the observer's strength in them, so suit 0 is the one being collected.
"Better" follows the round: in a low round a gain is a fall in the score.
"""

from .layout import Field, Layout

SLOT = Layout(
    Field("value", 1, "The card's value over 11; 0 for an empty slot."),
    Field("suit", 2, "It is of suit 0; of suit 1."),
    Field("joker", 1, "It is a joker."),
    Field("paired", 1, "Three of a kind counts, and another card in the hand has its rank."),
    Field("public", 1, "Everyone knows that it is held."),
    Field("best", 1, "Discarding it keeps the best score that a legal discard can."),
    Field("cost", 1, "Points lost by discarding it rather than the best card, over 10."),
    Field("later_cost", 1, "As `cost`, but in the mean score after one more draw, over 2."),
    Field("feeds", 1, "Its value plus the next player's known cards of its suit, over 31; 0 if none are known."),
    Field("refused", 1, "The highest value of its suit that the next player discarded or passed over, over 11."),
)
SUIT = Layout(
    Field("total", 1, "The own cards' value over 31, at most 1."),
    Field("top", 1, "The top discard's value over 11, if it is of this suit."),
    Field("unseen", 3, "The share not yet placed of the ace; of the ten-valued cards; of 7 to 9."),
)
OPPONENT = Layout(
    Field("lives", 1, "Lives over 4, at most 1; in the points version, the lead over the observer over 20."),
    Field("last_life", 1, "One life is left."),
    Field("knocked", 1, "The opponent has knocked."),
    Field("known_score", 1, "The best suit total among the cards known to be held, over 31."),
)
NEIGHBOUR = Layout(
    Field("held", 4, "By suit, the value of the cards known to be held, over 21."),
    Field("discarded", 4, "By suit, the highest value discarded, over 11."),
    Field("passed", 4, "By suit, the highest value passed over, over 11."),
    Field("held_count", 2, "At least one card is known; at least two."),
    Field("last_discard", 1, "The latest discard's value over 11."),
    Field("upgraded", 1, "The highest value discarded of a suit known to be held, over 11."),
    Field("has_played", 1, "The opponent has had a turn."),
    Field("swapped", 1, "The opponent swapped for the widow."),
)
LOWEST_LEVEL = 13
COMPACT = Layout(
    Field("phase", 4, "Start of a turn, discard, widow choice, high-low call."),
    Field("low", 1, "This is a low round."),
    Field("score", 1, "The score over 31; with four cards, after the best discard."),
    Field("score_levels", 18, "The score is at least 13, 14, ... 30; in a low round at most 20, 19, ... 3."),
    Field("top_score", 1, "The score after taking the top discard, over 31."),
    Field("top_gain", 1, "What taking it gains, over 10."),
    Field("top_gain_levels", 4, "That gain is at least 1, 2, 4, 7."),
    Field("top_makes_31", 1, "Taking it makes 31."),
    Field("top_joker", 1, "The top discard is a joker."),
    Field("top_pairs", 1, "Three of a kind counts, and the hand holds the top discard's rank."),
    Field("top_feeds", 1, "As `feeds` below, for the top discard."),
    Field(
        "draw_gain",
        1,
        "The mean gain from a draw, over 5, exact if the next card is known; with four cards, from the next one.",
    ),
    Field("top_over_draw", 1, "What taking gains beyond drawing, over 5."),
    Field("draw_improves", 1, "The chance that a draw improves the hand."),
    Field("draw_makes_31", 1, "Five times the chance that a draw makes 31."),
    Field("turn_levels", 8, "Own turns so far are at least 1, 2, 3, 4, 5, 6, 8, 12."),
    Field("last_lap", 1, "`max_laps` makes this the last turn."),
    Field("stock_size", 1, "Cards in the stock over 54."),
    Field("stock_known", 1, "The stock has been turned over."),
    Field("may_knock", 1, "The observer may knock now."),
    Field("knocked", 1, "Someone has knocked."),
    Field("to_follow", 2, "After a knock: someone plays after the observer; how many do, over 8."),
    Field("position", 1, "The share of opponents who come before the observer in each lap."),
    Field("players_in", 5, "At least 3, 4, 5, 7 players are still in; the count over 9."),
    Field("lives", 4, "Own lives, counting the county: at least 2, 3, 4; their share of all lives."),
    Field(
        "points",
        3,
        "Points version: 1; the lead over the best opponent over 20; points that the leader lacks over 100.",
    ),
    Field("rules", 5, "Three of a kind counts; knocker pays two; tied knocker is safe; jokers over 2; widow."),
    Field("slots", 4, "The hand: jokers first, then by suit and falling value.", SLOT),
    Field("suits", 4, "The suits, strongest first.", SUIT),
    Field("opponents", 8, "Each opponent still in, in turn order, then zeros.", OPPONENT),
    Field("neighbours", 3, "The next two opponents and, with three or more, the last.", NEIGHBOUR),
)

AT = COMPACT.offsets("CompactOffsets", __name__)
SLOT_AT = SLOT.offsets("SlotOffsets", __name__)
SUIT_AT = SUIT.offsets("SuitOffsets", __name__)
OPPONENT_AT = OPPONENT.offsets("OpponentOffsets", __name__)
NEIGHBOUR_AT = NEIGHBOUR.offsets("NeighbourOffsets", __name__)
# Numba's cache pickles them by name.
CompactOffsets = type(AT)
SlotOffsets = type(SLOT_AT)
SuitOffsets = type(SUIT_AT)
OpponentOffsets = type(OPPONENT_AT)
NeighbourOffsets = type(NEIGHBOUR_AT)
