"""The fields that the `odds` encoding adds to `compact`."""

from .compact_layout import COMPACT, NEIGHBOUR
from .layout import Field, Layout
from .sequence import TURN

CARD = Layout(
    Field("high", 1, "It is worth 10 or more."),
    Field("collected", 1, "The next player's known cards of its suit, over 21."),
    Field("discarded", 1, "The highest value of its suit that the next player discarded, over 11."),
    Field("just_discarded", 1, "The next player's latest discard was of its suit."),
    Field("gives_31", 1, "With the next player's known cards it makes 30 or more."),
    Field("unseen", 1, "The value of the cards of its suit that are not yet placed, over 95."),
    Field("refused", 1, "The highest value of its suit that the observer discarded or passed over, over 11."),
    Field("rank", 3, "For three of a kind: the share of its rank unseen; the next player holds one; refused one."),
)
NEXT_TURNS = 3
OWN_TURNS = 2
ODDS = Layout(
    *COMPACT.fields,
    Field("knock_wins", 1, "The chance that a knock beats an opponent of whom two or three cards are known."),
    Field("knock_loses", 1, "The chance that it loses to them all, if that much is known of each."),
    Field("knock_is_sure", 2, "With two players in, it cannot lose; it cannot win."),
    Field("known_lead", 3, "The next player's hand is known; the lead over it, over 10; there is a lead."),
    Field("laps_left", 4, "`max_laps` allows at most 2, 3, 5 more turns; the stock's last cycle is nearly over."),
    Field("more_lives", 3, "Own lives are at least 6, 10; the lead in lives over the next player, over 4."),
    Field("more_rules", 4, "A tied knocker pays two; one beaten by 31 does; a taken card may go back; 30.5."),
    Field("cards", 5, "The hand's slots, then the top discard.", CARD),
    Field("own_image", 1, "What the others have seen of the observer, as in `neighbours`.", NEIGHBOUR),
    Field("next_turns", NEXT_TURNS, "The next player's latest turns, newest first.", TURN),
    Field("own_turns", OWN_TURNS, "The observer's.", TURN),
    Field("previous_turn", 1, "With three or more in, the previous player's.", TURN),
)

ODDS_AT = ODDS.offsets("OddsOffsets", __name__)
CARD_AT = CARD.offsets("CardOffsets", __name__)
# Numba's cache pickles these classes by name.
OddsOffsets = type(ODDS_AT)
CardOffsets = type(CARD_AT)
