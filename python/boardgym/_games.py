"""Games written in Python. docs/your-own.md describes the class."""

import functools
import inspect
import operator
import random
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

REQUIRED = ["actions", "start", "to_move", "winner", "legal_actions", "play", "observe"]
EXTRAS = ["stones", "render", "key", "heuristic", "chances"]
MAX_ACTIONS = 1 << 16
MAX_PLY_LIMIT = 100_000
PLIES_WATCHED = 200
PROBABILITY_TOLERANCE = 1e-6
# What `to_move` gives at a roll of dice, as in OpenSpiel.
CHANCE = -1
NUMBER_THE_ACTIONS = (
    "an action is one whole number below `actions`. Number each move, as in from_cell * cells + to_cell, and give its "
    "cells in action_cells(action)"
)

# A position, its mover, its winner, and its legal actions or at a roll its outcomes and their probabilities.
Described = tuple[Any, int | None, int | None, list[Any]]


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


def _owner_and_symbol(piece: Any) -> tuple[int | None, str | None]:
    if not isinstance(piece, tuple | list | str):
        return _player(piece, "stones"), None
    # A symbol may be followed by a mark that says whether to draw it as an emoji.
    if len(piece) != 2 or not isinstance(piece[1], str) or len(piece[1].rstrip("\ufe0e\ufe0f")) != 1:
        raise ValueError(
            f'stones must give a piece with a kind as its owner and one letter, such as (0, "K"), not {piece!r}'
        )
    return _player(piece[0], "stones"), piece[1][0]


def _chances(given: Any) -> list[tuple[int, float]]:
    try:
        pairs = given.items() if isinstance(given, Mapping) else given
        chances = [(operator.index(outcome), float(probability)) for outcome, probability in pairs if probability != 0]
    except (TypeError, ValueError):
        raise ValueError(
            f"chances must give {{outcome: probability}}, where an outcome is a small whole number, not {given!r}"
        ) from None
    total = sum(probability for _, probability in chances)
    if not abs(total - 1) < PROBABILITY_TOLERANCE or any(outcome < 0 or chance < 0 for outcome, chance in chances):
        raise ValueError(f"chances must give outcomes from 0 up, with probabilities that add up to 1, not {given!r}")
    return chances


def _from_and_to(action: int, cells: Any) -> tuple[int | None, int] | None:
    if cells is None or (isinstance(cells, tuple) and cells == (None, None)):
        return None
    try:
        start, end = cells
        checked = (None if start is None else operator.index(start), operator.index(end))
        if min(checked[0] or 0, checked[1]) >= 0:
            return checked
    except (TypeError, ValueError):
        pass
    raise ValueError(
        f"action_cells({action}) must give (from_cell, to_cell), each a number counted row by row from 0, with None "
        f"as the first for a piece that is put down; not {cells!r}"
    )


def _max_plies(rules: Any) -> int | None:
    plies = getattr(rules, "max_plies", None)
    if plies is not None and not (isinstance(plies, int | np.integer) and 1 <= plies <= MAX_PLY_LIMIT):
        raise ValueError(f"max_plies must be a whole number from 1 to {MAX_PLY_LIMIT}, not {plies!r}")
    return None if plies is None else int(plies)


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

    is_absolute = False

    def __init__(self, rules: Any, name: str) -> None:
        if missing := [method for method in REQUIRED if not hasattr(rules, method)]:
            raise TypeError(f"a game is a name or an object with rules, and {rules!r} lacks {', '.join(missing)}")
        if not isinstance(rules.actions, int | np.integer):
            raise TypeError(f"actions is their count, not a {type(rules.actions).__name__}: {NUMBER_THE_ACTIONS}")
        self.rules, self.name, self.actions = rules, name, operator.index(rules.actions)
        if not 1 <= self.actions <= MAX_ACTIONS:
            raise ValueError(f"a game must have from 1 to {MAX_ACTIONS} actions, and {name} has {self.actions}")
        self._given_shape = given = np.shape(rules.observe(self._after_rolls(self.start())[0], 0))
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
        self.action_moves = None
        # A game may have an attribute of this name for its own use, so only a method counts.
        if callable(getattr(rules, "action_cells", None)):
            if self.action_cells:
                raise TypeError("a game has action_cell or action_cells, not both")
            self.action_moves = [_from_and_to(action, rules.action_cells(action)) for action in range(self.actions)]
        self.max_plies = _max_plies(rules)
        paragraphs = inspect.cleandoc(type(rules).__doc__ or "").split("\n\n")
        self.explanation = "\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)
        self.symmetric = bool(getattr(rules, "symmetric", False))
        self.lines = _lines(rules)
        self.extras = [method for method in EXTRAS if callable(getattr(rules, method, None))]
        self._require_planes_first()
        self._require_new_positions()

    def _after_rolls(self, described: Described) -> Described:
        """The position once the dice have fallen in some way."""
        rng = random.Random(0)
        for _ in range(PLIES_WATCHED):
            if described[1] == CHANCE:
                described = self.play(described[0], rng.choice(described[3])[0])
        return described

    def _require_planes_first(self) -> None:
        """Whatever names the board's cells would otherwise fail without saying why."""
        planes, rows, columns = self.shape
        cells = [cell for move in self.action_moves or [] for cell in move or []] + (self.action_cells or [])
        board = 1 + max((cell for cell in cells if isinstance(cell, int)), default=-1)
        if "stones" in self.extras:
            board = len(self.stones(self.start()[0]))
        is_of_levels = self.lines and board % (rows * columns) == 0
        if board == planes * rows and board > rows * columns and columns > 1 and not is_of_levels:
            raise ValueError(
                f"{self.name}: `observe` has its planes last, as {self.shape}. They must come first, as planes, rows "
                "and columns: in NumPy, add .transpose(2, 0, 1)"
            )

    def _require_new_positions(self) -> None:
        """The native code asks about a position only once, so it would not notice one being changed."""
        moves: list[int] = []
        (position, _, _, legal), rng = self._after_rolls(self.start()), random.Random(0)
        while legal and len(moves) < PLIES_WATCHED:
            before, planes = position, self.observe(position, 0).copy()
            moves.append(rng.choice(legal))
            answers, (position, _, _, legal) = (
                self._describe(before)[1:],
                self._after_rolls(self.play(before, moves[-1])),
            )
            if self._describe(before)[1:] != answers or not np.array_equal(self.observe(before, 0), planes, True):
                raise ValueError(
                    f"{self.name} breaks the law that a move leaves the position before it as it was: play must "
                    f"give a new position, and no method may draw random numbers (dice belong in `chances`). The moves, by their numbers: {' '.join(map(str, moves))}"
                )

    def _describe(self, position: Any) -> Described:
        mover = self.rules.to_move(position)
        if mover == CHANCE:
            if not hasattr(self.rules, "chances"):
                raise ValueError(
                    "to_move must give 0, 1 or None, not -1, unless that is CHANCE and the game has `chances`"
                )
            return position, CHANCE, None, _chances(self.rules.chances(position))
        mover = _player(mover, "to_move")
        if mover is None:
            return position, None, _player(self.rules.winner(position), "winner"), []
        legal = list(self.rules.legal_actions(position))
        if legal and not isinstance(legal[0], int | np.integer):
            raise ValueError(f"legal_actions gave {legal[0]!r}, but {NUMBER_THE_ACTIONS}")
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
        return [_owner_and_symbol(piece)[0] for piece in self.rules.stones(position)]

    def symbols(self, position: Any) -> list[str | None]:
        return [_owner_and_symbol(piece)[1] for piece in self.rules.stones(position)]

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
