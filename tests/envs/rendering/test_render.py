import itertools

import numpy as np
import pytest
from helpers import positions, stack

from thirtyone.envs import env
from thirtyone.envs.rendering.picture import SIZE, _seat_centres
from thirtyone.envs.rendering.scene import Scene
from thirtyone.envs.rendering.text import TextStyle, table_text


def rendered(mode, seat, other_hand):
    game = env(render_mode=mode, render_seat=seat)
    game.reset(0, {"dealer": 1, "decks": [stack(["AS 10S 5H", other_hand], "9D")]})
    return game.render()


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_seat_sees_only_its_own_cards(mode):
    assert np.array_equal(rendered(mode, 0, "KC QC 2D"), rendered(mode, 0, "7H 8H 3C"))
    assert not np.array_equal(rendered(mode, None, "KC QC 2D"), rendered(mode, None, "7H 8H 3C"))


def test_what_each_mode_gives(capsys):
    assert all(text in rendered("ansi", None, "KC QC 2D") for text in ("A♠", "K♣", "9♦", "21", "stock: 45"))
    picture = rendered("rgb_array", None, "KC QC 2D")
    assert (picture.shape, picture.dtype) == ((SIZE[1], SIZE[0], 3), np.uint8)
    assert rendered("human", 0, "KC QC 2D") is None and "player_1" in capsys.readouterr().out


@pytest.mark.parametrize(
    "rules", ["blind", "wild", {"preset": "points", "three_of_a_kind": 30.5, "jokers": 1, "max_laps": 7}]
)
def test_plain_text_is_ascii_within_80_columns(rules):
    for match in positions(9, rules, 0, limit=150):
        text = table_text(Scene.of(match, None, ["é" * 50] * 9), TextStyle(colour=False, unicode=False))
        assert text.isascii() and max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("players", range(2, 10))
def test_no_two_seats_overlap_in_the_picture(players):
    for (x, y), (other_x, other_y) in itertools.combinations(_seat_centres(players), 2):
        assert abs(x - other_x) > 210 or abs(y - other_y) > 125
