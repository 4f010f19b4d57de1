"""A table as a picture."""

import functools
import importlib.util
import math
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ..game.cards import JOKER, RANK_NAMES, SUIT_SYMBOLS, card_name
from .scene import Scene, SeatScene, verb

SIZE = 1000, 720
_SCALE = 2  # drawn larger and reduced, since Pillow does not smooth shapes
_CENTRE = 500, 368
_INK, _MUTED, _RED, _BACK = "#1d232a", "#5d6870", "#c0262d", "#33608f"
_FELT, _RIM, _ACTIVE = "#e3efe6", "#9db8a5", "#d98e04"

Box = tuple[float, float, float, float]


@functools.cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """Load DejaVu Sans, which has the suit symbols. The file comes with Matplotlib, which is not imported for it."""
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / name, size)


class Canvas:
    """Pillow's drawing, smoothed, in the coordinates of the finished picture."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._image = Image.new("RGB", (size[0] * _SCALE, size[1] * _SCALE), "white")
        self._draw = ImageDraw.Draw(self._image)

    def box(self, box: Box, fill: str, outline: str | None = None, radius: float = 5, width: int = 1) -> None:
        """Draw a rounded rectangle."""
        self._draw.rounded_rectangle([edge * _SCALE for edge in box], radius * _SCALE, fill, outline, width * _SCALE)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: int,
        fill: str = _INK,
        anchor: str = "mm",
        *,
        bold: bool = False,
        room: float = 960,
    ) -> None:
        """Draw a line of text. One that is wider than `room` loses its start."""
        face = font(size * _SCALE, bold)
        while face.getlength(text) > room * _SCALE and len(text) > 2:
            text = "…" + text[-min(len(text) - 2, 200) :]
        self._draw.text((x * _SCALE, y * _SCALE), text, fill, face, anchor)

    def card(self, x: float, y: float, card: int | None, width: float) -> None:
        """Draw a card centred on the point. None is face down."""
        half = width / 2
        tall = width * 0.7
        self.box((x - half, y - tall, x + half, y + tall), "white", _MUTED)
        if card is None:
            self.box((x - half + 3, y - tall + 3, x + half - 3, y + tall - 3), _BACK, radius=3)
            return
        rank, suit = ("Jkr", "★") if card >= JOKER else (RANK_NAMES[card % 13], SUIT_SYMBOLS[card // 13])
        colour = _RED if 13 <= card < 39 else _INK
        self.text(x, y - tall * 0.42, rank, int(width * 0.44), colour, bold=True)
        self.text(x, y + tall * 0.38, suit, int(width * 0.6), colour)

    def finish(self) -> Image.Image:
        """Return the picture at its final size."""
        return self._image.reduce(_SCALE)


def _seat_centres(players: int) -> list[tuple[float, float]]:
    """Return the seats' positions round the table, clockwise from the bottom."""
    angles = [2 * math.pi * place / players for place in range(players)]

    def bend(value: float) -> float:
        return math.copysign(abs(value) ** 1.1, value)  # a slightly pointed ellipse has room for nine panels

    return [(_CENTRE[0] - 388 * bend(math.sin(angle)), _CENTRE[1] + 248 * bend(math.cos(angle))) for angle in angles]


def _note(seat: SeatScene, knocked: bool) -> str:
    parts = (
        ["knocked"]
        if knocked
        else [
            verb(event.action) + ("" if event.card is None else f" {card_name(event.card, symbols=True)}")
            for event in seat.last_turn
        ]
    )
    return ", ".join(parts + ([f"loses {seat.lives_lost}"] if seat.lives_lost else []))


def _draw_seat(canvas: Canvas, scene: Scene, index: int, x: float, y: float) -> None:
    seat = scene.seats[index]
    active = index == scene.to_act
    knocked = index == scene.knocker
    ink = _INK if seat.in_game or seat.cards else _MUTED
    canvas.box((x - 98, y - 60, x + 98, y + 60), "white", _ACTIVE if active else _RIM, 10, 3 if active else 1)
    canvas.text(x - 88, y - 44, seat.name, 14, ink, "lm", bold=True, room=118)
    canvas.text(x + 88, y - 44, scene.standing(seat, "●"), 13, _RED if seat.in_game else _MUTED, "rm")
    for place, card in enumerate(seat.cards):
        canvas.card(x - 68 + 45 * place, y, card, 41)
    if seat.score is not None:
        canvas.text(x + 68, y, f"{seat.score:g}", 17 if seat.score % 1 else 24, ink, bold=True)
    stands_out = knocked or bool(seat.lives_lost)
    canvas.text(x, y + 45, _note(seat, knocked), 13, _RED if stands_out else _MUTED, bold=stands_out, room=184)
    if index == scene.dealer:
        canvas.box((x - 110, y - 72, x - 88, y - 50), _INK, radius=11)
        canvas.text(x - 99, y - 61, "D", 12, "white", bold=True)


def _draw_middle(canvas: Canvas, scene: Scene) -> None:
    x, y = _CENTRE
    if scene.stock_size is None:
        canvas.text(x, y, "Showdown", 26, _MUTED, bold=True)
        return
    for layer in range(min(scene.stock_size, 3)):
        canvas.card(x - 84 + 2 * layer, y - 8 - 2 * layer, None, 60)
    canvas.text(x - 82, y + 52, f"stock: {scene.stock_size}", 14, _MUTED)
    pile = scene.discard_pile[-3:]
    for place, card in enumerate(pile, 1 - len(pile)):
        canvas.card(x + 64 + 24 * (len(pile) - 1) + 48 * place, y - 10, card, 60)
    canvas.text(x + 64, y + 52, f"discards: {len(scene.discard_pile)}", 14, _MUTED)


def draw_table(scene: Scene) -> Image.Image:
    """Draw a scene. The viewer, or else seat 0, sits at the bottom, and play runs clockwise."""
    canvas = Canvas(SIZE)
    players = len(scene.seats)
    canvas.box((110, 120, 890, 616), _FELT, _RIM, 240, 2)
    canvas.text(_CENTRE[0], 24, scene.title, 18, bold=True)
    _draw_middle(canvas, scene)
    for place, (x, y) in enumerate(_seat_centres(players)):
        _draw_seat(canvas, scene, (place + (scene.viewer or 0)) % players, x, y)
    canvas.text(_CENTRE[0], 700, scene.caption, 16)
    return canvas.finish()
