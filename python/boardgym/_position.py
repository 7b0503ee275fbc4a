"""Positions, and what is known of them without an agent."""

import json
import math
import time
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _native

Size = int | str | tuple[int, int] | None


def game_name(game: str, size: Size = None, win_length: int | None = None) -> str:
    """The name of `game` at this size: a side, "ROWSxCOLUMNS" or (rows, columns)."""
    if size is None and win_length is None:
        return game
    family, *options = game.split(":")
    if size is None:
        size = _native.Position(game, "").shape("basic")[1:]
    if not isinstance(size, str):
        rows, columns = size if isinstance(size, tuple | list) else (size, size)
        size = f"{rows}x{columns}"
    rest = [option for option in options if "x" not in option.lower()] if win_length is None else [str(win_length)]
    return ":".join([family, size, *rest])


def require_count(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")


class Position:
    """A position of any game, such as `Position("connect4", "4 4 5")`. `str` draws it."""

    def __init__(self, game: str, moves: str = "") -> None:
        self._native = _native.Position(game, moves)

    @classmethod
    def _of(cls, native: _native.Position) -> Self:
        position = cls.__new__(cls)
        position._native = native
        return position

    @property
    def game(self) -> str:
        return self._native.game()

    @property
    def to_move(self) -> int | None:
        """0 for the first player, 1 for the second, None once the game is over. A player may move twice in a row."""
        return self._native.to_move()

    @property
    def outcome(self) -> str | None:
        """Who won, "first" or "second", or "draw"; None while the game goes on."""
        return self._native.outcome()

    def observation(self, encoding: str = "basic", viewer: int | None = None) -> NDArray[np.float32]:
        """Planes, rows and columns as `viewer` sees them; by default the player to move, or else the first."""
        planes = self._native.observation(bool(self.to_move if viewer is None else viewer), encoding)
        return np.frombuffer(planes, np.float32).reshape(self._native.shape(encoding))

    def action_mask(self) -> NDArray[np.bool_]:
        return np.frombuffer(self._native.mask(), np.bool_)

    def play(self, move: SupportsIndex | str) -> None:
        """Plays an action or a move such as "e5". An illegal one raises ValueError and changes nothing."""
        actions = self._native.parse_moves(move) if isinstance(move, str) else [move.__index__()]
        if len(actions) != 1 or not 0 <= actions[0] < self._native.action_count():
            raise ValueError(f"{move!r} is not one move of {self.game}")
        self._native.play(actions[0])

    def format_action(self, action: SupportsIndex) -> str:
        return self._native.format_action(action.__index__())

    def __str__(self) -> str:
        return self._native.text()


def solve(game: str, moves: str = "", *, memory_mb: int = 512, time_limit: float = math.inf) -> dict[str, Any]:
    """Who wins under perfect play, with the fields of `trainer solve`. After `time_limit` seconds: "unsolved"."""
    require_count("memory_mb", memory_mb, 1, 1 << 20)
    started = time.perf_counter()
    solution: dict[str, Any] = json.loads(_native.Position(game, moves).solve(memory_mb, time_limit))
    return solution | {"seconds": time.perf_counter() - started}
