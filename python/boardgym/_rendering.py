"""A position as text or as a picture."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from . import _native

RENDER_MODES = ["ansi", "rgb_array", "human"]
CELL = 48
LETTER = (8, 14)

# For each look: the board, an empty cell, the first player's piece and the second's.
PALETTES = {
    "stones": [(226, 184, 112), (90, 60, 18), (28, 28, 32), (248, 247, 242)],
    "discs": [(36, 88, 198), (245, 242, 236), (222, 52, 40), (246, 198, 30)],
    "beads": [(92, 64, 40), (170, 136, 96), (222, 52, 40), (246, 198, 30)],
    "squares": [(120, 84, 48), (222, 190, 140), (28, 28, 32), (248, 247, 242)],
    "troops": [(85, 112, 79), (228, 227, 196), (42, 104, 190), (204, 98, 20)],
}
# Five rows of three pixels for each digit, an octal digit a row.
DIGITS = ["75557", "26227", "71747", "71717", "55711", "74717", "74757", "71111", "75757", "75717"]

Picture = NDArray[np.uint8]


def check_mode(mode: str | None) -> str | None:
    if mode not in (None, *RENDER_MODES):
        raise ValueError(f"render_mode must be None or one of {RENDER_MODES}, not {mode!r}")
    return mode


def render(position: _native.Position, mode: str | None) -> str | Picture | None:
    """The mode "human" prints the position."""
    if mode == "human":
        print(position.text())
    if mode in ("human", None):
        return None
    return position.text() if mode == "ansi" else _picture(position)


def png(position: _native.Position) -> bytes:
    file = io.BytesIO()
    Image.fromarray(_picture(position)).save(file, "png")
    return file.getvalue()


def _lettering(text: str) -> Picture:
    lines, (width, height) = text.splitlines(), LETTER
    image = Image.new("RGB", (width * (2 + max(map(len, lines), default=0)), height * (1 + len(lines))), "white")
    for row, line in enumerate(lines):
        # Letter by letter, since the built-in font is not monospaced.
        for column, letter in enumerate(line):
            ImageDraw.Draw(image).text((width * (column + 1), height * (row + 0.5)), letter, "black")
    return np.array(image)


def _write_number(tile: Picture, number: int) -> None:
    rows = ["0".join(f"{int(DIGITS[int(digit)][row]):03b}" for digit in str(number)) for row in range(5)]
    pixels = np.array([[bit == "1" for bit in row] for row in rows]).repeat(3, axis=0).repeat(3, axis=1)
    (height, width), middle = pixels.shape, CELL // 2
    tile[middle - height // 2 :, middle - width // 2 :][:height, :width][pixels] = 255


def _write_symbol(tile: Picture, symbol: str, colour: tuple[int, int, int]) -> None:
    image = Image.fromarray(tile)
    ImageDraw.Draw(image).text((CELL / 2, CELL / 2), symbol, colour, anchor="mm", font_size=CELL / 2)
    tile[:] = np.asarray(image)


def _picture(position: _native.Position) -> Picture:
    scene, (_, rows, columns) = position.scene(), position.shape("basic")
    if scene["look"] == "text":
        return _lettering(position.text())
    cells, gap = scene["cells"], np.full((rows * CELL, CELL // 4, 3), 255, np.uint8)
    levels = [
        _board(scene["look"], cells[at : at + rows * columns], columns) for at in range(0, len(cells), rows * columns)
    ]
    return np.hstack([part for level in levels for part in (gap, level)][1:])


def _board(look: str, cells: list[Any], columns: int) -> Picture:
    (board, empty, first, second), rows = PALETTES[look], len(cells) // columns
    down, across = np.abs(np.indices((CELL, CELL)) - (CELL - 1) / 2)
    disc = np.hypot(down, across) < 0.42 * CELL
    square = np.maximum(down, across) < 22
    empty_shapes = {"stones": np.minimum(down, across) < 1, "discs": disc, "troops": square, "squares": square}
    picture = np.full((rows * CELL, columns * CELL, 3), board, np.uint8)
    for cell, piece in enumerate(cells):
        row, column = divmod(cell, columns)
        top = CELL * (rows - 1 - row if look == "discs" else row)
        tile = picture[top : top + CELL, column * CELL : (column + 1) * CELL]
        tile[empty_shapes.get(look, np.hypot(down, across) < 5)] = empty
        if piece:
            tile[disc] = first if piece["owner"] == "first" else second
            if piece["troops"]:
                _write_number(tile, piece["troops"])
            if "symbol" in piece:
                _write_symbol(tile, piece["symbol"], second if piece["owner"] == "first" else first)
    return picture
