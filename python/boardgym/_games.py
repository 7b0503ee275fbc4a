"""Games written in Python. docs/your-own.md describes the class."""

import functools
import inspect
import operator
import random
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

REQUIRED = ["actions", "start", "to_move", "winner", "legal_actions", "play", "observe"]
EXTRAS = ["stones", "render", "key", "heuristic"]
MAX_ACTIONS = 1 << 16
PLIES_WATCHED = 200

# A position, its mover, its winner and its legal actions.
Described = tuple[Any, int | None, int | None, list[int]]


class Rules(Protocol):
    actions: int

    def start(self) -> Any: ...
    def to_move(self, position: Any, /) -> int | None: ...
    def winner(self, position: Any, /) -> int | None: ...
    def legal_actions(self, position: Any, /) -> Any: ...
    def play(self, position: Any, action: int, /) -> Any: ...
    def observe(self, position: Any, viewer: int, /) -> ArrayLike: ...


Game = str | Rules


def _player(answer: Any, method: str) -> int | None:
    if answer not in (0, 1, None):
        raise ValueError(f"{method} must give 0, 1 or None, not {answer!r}")
    return None if answer is None else int(answer)


def _lines(rules: Any) -> list[list[int]]:
    # A game may have an attribute of this name for its own use, so only a method counts.
    if not callable(getattr(rules, "lines", None)):
        return []
    given = rules.lines()
    try:
        lines = [[operator.index(cell) for cell in line] for line in given]
    except TypeError as error:
        raise ValueError(f"lines must give a list of cell numbers for each line, counted row by row: {error}") from None
    if any(cell < 0 for line in lines for cell in line):
        raise ValueError("lines must give cell numbers from 0 up, and gave a negative one")
    return lines


class Adapter:
    """What the native code calls in place of the user's class, whose every answer it checks."""

    def __init__(self, rules: Any, name: str) -> None:
        if missing := [method for method in REQUIRED if not hasattr(rules, method)]:
            raise TypeError(f"a game is a name or an object with rules, and {rules!r} lacks {', '.join(missing)}")
        self.rules, self.name, self.actions = rules, name, operator.index(rules.actions)
        if not 1 <= self.actions <= MAX_ACTIONS:
            raise ValueError(f"a game must have from 1 to {MAX_ACTIONS} actions, and {name} has {self.actions}")
        self._given_shape = given = np.shape(rules.observe(rules.start(), 0))
        if not 1 <= len(given) <= 3:
            raise ValueError(
                f"observe must give planes, rows and columns, one board or a vector, not the shape {given}"
            )
        # Each number of a vector is a plane of one cell, where a convolution is a dense layer.
        self.shape = [(*given, 1, 1), (1, *given), given][len(given) - 1]
        self.action_cells, self.action_names = (
            list(map(getattr(rules, method), range(self.actions))) if hasattr(rules, method) else None
            for method in ("action_cell", "action_name")
        )
        paragraphs = inspect.cleandoc(type(rules).__doc__ or "").split("\n\n")
        self.explanation = "\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)
        self.symmetric = bool(getattr(rules, "symmetric", False))
        self.lines = _lines(rules)
        self.extras = [method for method in EXTRAS if hasattr(rules, method)]
        self._require_new_positions()

    def _require_new_positions(self) -> None:
        """The native code asks about a position only once, so it would not notice one being changed."""
        moves: list[int] = []
        (position, _, _, legal), rng = self.start(), random.Random(0)
        while legal and len(moves) < PLIES_WATCHED:
            before, planes = position, self.observe(position, 0).copy()
            moves.append(rng.choice(legal))
            answers, (position, _, _, legal) = self._describe(before)[1:], self.play(before, moves[-1])
            if self._describe(before)[1:] != answers or not np.array_equal(self.observe(before, 0), planes, True):
                raise ValueError(
                    f"{self.name} breaks the law that a move leaves the position before it as it was: play must "
                    f"give a new position. The actions: {' '.join(map(str, moves))}"
                )

    def _describe(self, position: Any) -> Described:
        mover = _player(self.rules.to_move(position), "to_move")
        if mover is None:
            return position, None, _player(self.rules.winner(position), "winner"), []
        legal = list(self.rules.legal_actions(position))
        if legal and (min(legal) < 0 or max(legal) >= self.actions):
            raise ValueError(f"legal_actions must give numbers from 0 to {self.actions - 1}, not {legal}")
        return position, mover, None, legal

    def start(self) -> Described:
        return self._describe(self.rules.start())

    def play(self, position: Any, action: int) -> Described:
        if (after := self.rules.play(position, action)) is None:
            raise ValueError("play must give the new position, and gave None")
        return self._describe(after)

    def observe(self, position: Any, viewer: int) -> NDArray[np.float32]:
        planes = np.asarray(self.rules.observe(position, viewer), np.float32)
        if planes.shape != self._given_shape:
            raise ValueError(f"observe gave the shape {planes.shape}, and {self._given_shape} at the start")
        return planes.ravel()

    def stones(self, position: Any) -> list[int | None]:
        return [_player(owner, "stones") for owner in self.rules.stones(position)]

    def render(self, position: Any) -> str:
        return str(self.rules.render(position))

    def key(self, position: Any) -> bytes:
        key = self.rules.key(position)
        if not isinstance(key, str | bytes):
            raise TypeError(f"key must give a str or bytes, not {key!r}")
        return key.encode() if isinstance(key, str) else key

    def heuristic(self, position: Any, side: int) -> int:
        # The library counts in whole numbers.
        return round(1e6 * min(max(float(self.rules.heuristic(position, side)), -1e11), 1e11))


_ADAPTERS: dict[str, Adapter] = {}


def _find(family: str, options: str) -> Adapter:
    name = f"{family}:{options}" if options else family
    if name not in _ADAPTERS:
        raise ValueError(f"no game `{name}` is registered; there are {', '.join(_ADAPTERS)}")
    return _ADAPTERS[name]


def register(game: Rules) -> str:
    """Lets the game's name stand for it in this process, in place of an earlier game of that name, and gives the name.

    Every function that takes a game does this itself.
    """
    if isinstance(game, type):
        raise TypeError(f"a game is an object, not a class: write {game.__name__}()")
    name = str(getattr(game, "name", type(game).__name__)).lower()
    if name not in _ADAPTERS or _ADAPTERS[name].rules is not game:
        adapter, family = Adapter(game, name), name.split(":")[0]
        _native.register_game(family, functools.partial(_find, family))
        _ADAPTERS[name] = adapter
    return name


def name_of(game: Game) -> str:
    return game if isinstance(game, str) else register(game)


def portable(name: str) -> Game:
    """What gives this game back in another process."""
    return _ADAPTERS[name].rules if name in _ADAPTERS else name


def is_built_in(name: str) -> bool:
    return name not in _ADAPTERS and not name.startswith("open_spiel:")


def check(game: Game) -> None:
    """Tries a game's rules along random games. A ValueError names the law that is broken, and the moves."""
    _native.check(name_of(game))
