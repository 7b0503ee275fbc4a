"""Positions, and what is known of them without an agent."""

import copy
import math
import time
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _games, _native, _rendering
from ._games import CHANCE, Game

Size = int | str | tuple[int, ...] | None


def game_name(game: Game, size: Size = None, win_length: int | None = None) -> str:
    """The name of `game` at this size: a side, "ROWSxCOLUMNS" or (rows, columns)."""
    game = _games.name_of(game)
    if size is None and win_length is None:
        return game
    family, *options = game.split(":")
    rule = [options.pop()] if options and options[-1].lower() == "exact" else []
    sizes = [option.lower() for option in options if "x" in option.lower()]
    if size is None:
        size = sizes[0] if sizes else _native.Position(game, "").shape("basic")[1:]
    if not isinstance(size, str):
        sides = sizes[0].count("x") + 1 if sizes else 2
        size = "x".join(map(str, size if isinstance(size, tuple | list) else [size] * sides))
    rest = [option for option in options if "x" not in option.lower()] if win_length is None else [str(win_length)]
    return ":".join([family, size, *rest, *rule])


def require_count(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")


class Position:
    """A position of any game, such as `Position("connect4", "4 4 5")`. `str` draws it.

    In place of moves it takes one record of any form that `trainer` reads.
    """

    def __init__(self, game: Game, moves: str = "") -> None:
        self._native = _native.Position(_games.name_of(game), moves)

    def __copy__(self) -> Self:
        twin = self._of(self._native.copy())
        twin.__dict__ = self.__dict__ | twin.__dict__
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = self.__copy__()
        twin.__dict__.update(copy.deepcopy({key: one for key, one in vars(self).items() if key != "_native"}, memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_native": (_games.portable(self.game), self._native.packed())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        game, packed = state["_native"]
        self.__dict__ = state | {"_native": _native.Position(_games.name_of(game), "").unpacked(packed)}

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
        """0 for the first player, 1 for the second, `CHANCE` at a roll, None once the game is over."""
        return self._native.to_move()

    @property
    def outcome(self) -> str | None:
        """Who won, "first" or "second", or "draw"; None while the game goes on."""
        return self._native.outcome()

    @property
    def is_cut_off(self) -> bool:
        """Whether the game is drawn because it has reached its ply limit."""
        return self._native.is_cut_off()

    def chances(self) -> dict[int, float]:
        """At a roll, each outcome with its probability. `play` takes an outcome."""
        return {action - self._native.action_count(): chance for action, chance in self._native.chances()}

    @property
    def own(self) -> Any:
        """The position as a game's own class holds it, or OpenSpiel's state; not to be changed. Otherwise None."""
        return self._native.python_position()

    def observation(self, encoding: str = "basic", viewer: int | None = None) -> NDArray[np.float32]:
        """Planes, rows and columns as `viewer` sees them; by default the player to move, or else the first."""
        if viewer not in (None, 0, 1):
            raise ValueError(f"viewer must be 0 or 1, not {viewer!r}")
        return self._native.observation((self.to_move if viewer is None else viewer) == 1, encoding)

    def action_mask(self) -> NDArray[np.bool_]:
        return self._native.mask()

    def play(self, move: SupportsIndex | str) -> None:
        """Plays an action, an outcome or a move such as "e5". An illegal one raises ValueError and changes nothing."""
        if isinstance(move, str):
            actions = self._native.parse_moves(move)
        elif self.to_move == CHANCE:
            actions = self._native.parse_moves(f"roll{move.__index__()}")
        else:
            actions = [move.__index__()] if 0 <= move.__index__() < self._native.action_count() else []
        if len(actions) != 1:
            raise ValueError(f"{move!r} is not one move of {self.game}")
        self._native.play(actions[0])

    def format_action(self, action: SupportsIndex) -> str:
        return self._native.format_action(action.__index__())

    def __str__(self) -> str:
        return self._native.text()

    def _repr_png_(self) -> bytes:
        return _rendering.png(self._native)


def solve(game: Game, moves: str = "", *, memory_mb: int = 512, time_limit: float = math.inf) -> dict[str, Any]:
    """Who wins under perfect play, with the fields of `trainer solve`. After `time_limit` seconds: "unsolved"."""
    require_count("memory_mb", memory_mb, 1, 1 << 20)
    if not time_limit >= 0:
        raise ValueError(f"time_limit must be 0 seconds or more, not {time_limit}")
    started = time.perf_counter()
    solution = Position(game, moves)._native.solve(memory_mb << 20, time_limit)
    return solution | {"seconds": time.perf_counter() - started}
