"""OpenSpiel's games as `open_spiel:NAME`."""

import difflib
import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._games import CHANCE, MAX_PLY_LIMIT, Described

FAMILY = "open_spiel"
DECLARED = "declared"

Shape = tuple[int, int, int]


def _name(game: Any) -> str:
    return f"{FAMILY}:{str(game).lower().removesuffix('()')}"


def _load(text: str) -> Any:
    try:
        import pyspiel
    except ImportError as error:
        raise ValueError("OpenSpiel's games need `pip install open_spiel`") from error
    known = pyspiel.registered_names()
    if (name := text.split("(")[0]) not in known:
        nearest = difflib.get_close_matches(name, known) or ["hex(board_size=7)"]
        raise ValueError(f"OpenSpiel has no game `{name}`; write one such as {FAMILY}:{nearest[0]}")
    try:
        game = pyspiel.load_game(text.replace(" ", ""))
    except (pyspiel.SpielError, IndexError) as error:
        raise ValueError(f"OpenSpiel cannot load `{text}`: {error}") from error
    kind, kinds = game.get_type(), pyspiel.GameType
    objections = {
        f"is for {game.num_players()} players": game.num_players() != 2,
        "has simultaneous moves": kind.dynamics != kinds.Dynamics.SEQUENTIAL,
        "does not list the outcomes of its chance": kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC,
        "has hidden information": kind.information != kinds.Information.PERFECT_INFORMATION,
        "is not zero-sum": kind.utility not in (kinds.Utility.ZERO_SUM, kinds.Utility.CONSTANT_SUM),
        "has no observation tensor": not kind.provides_observation_tensor,
    }
    if reasons := [reason for reason, holds in objections.items() if holds]:
        raise ValueError(
            f"{name} {' and '.join(reasons)}. boardgym plays zero-sum games of perfect information for two players"
        )
    return game


def _has_chance(game: Any) -> bool:
    return bool(game.max_chance_outcomes() > 0)


def _declared_shape(game: Any) -> Shape:
    shape = game.observation_tensor_shape()
    # Two axes are lists of counts, not a board. Stored networks of games without chance have taken them for one.
    if len(shape) == 2 and _has_chance(game):
        shape = [int(np.prod(shape))]
    *planes, rows, columns = shape if len(shape) > 1 else [*shape, 1, 1]
    return int(np.prod(planes)), rows, columns


def _shape_in_play(game: Any) -> Shape:
    """The declared shape, unless the first moves show that the planes are filled in rows of another length.

    Where each action takes the cell of its number, the cells of a row are those that change the same line of the text.
    """
    start = game.new_initial_state()
    cells = game.num_distinct_actions()
    if _has_chance(game):
        return _declared_shape(game)
    before = np.array(start.observation_tensor(0))
    if before.size % cells != 0 or start.legal_actions() != list(range(cells)):
        return _declared_shape(game)
    changed_lines = []
    for action in range(cells):
        after = start.child(action)
        changes = (np.array(after.observation_tensor(0)) != before).reshape(-1, cells)
        if not changes[~changes.all(axis=1), action].any():
            return _declared_shape(game)
        pairs = zip(str(start).splitlines(), str(after).splitlines(), strict=False)
        changed_lines.append([number for number, (old, new) in enumerate(pairs) if old != new])
    row_lengths = [len(list(row)) for _, row in itertools.groupby(changed_lines)]
    if len(set(row_lengths)) > 1 or len(row_lengths) == 1 or row_lengths[0] == 1:
        return _declared_shape(game)
    return before.size // cells, len(row_lengths), row_lengths[0]


class OpenSpiel:
    """Has the shape of `_games.Adapter`. Actions keep their numbers."""

    action_cells = action_moves = action_names = None
    symmetric = False
    lines = ()

    def __init__(self, text: str) -> None:
        text, _, layout = text.partition(":")
        self._game = game = _load(text)
        self.actions = game.num_distinct_actions()
        self.extras = ["render", "chances"] if _has_chance(game) else ["render"]
        # Its games end by rules of their own, but do not all keep to the length that they declare.
        self.max_plies = min(2 * game.max_game_length(), MAX_PLY_LIMIT)
        self.explanation = f"OpenSpiel's {game.get_type().long_name}."
        # The name tells the two shapes apart, since a stored network fits only the one that it was trained on.
        in_play = _shape_in_play(game)
        size = f"{in_play[1]}x{in_play[2]}"
        if layout not in ("", size, DECLARED):
            raise ValueError(f"the board of {text} is {size}, not `{layout}`")
        self.shape = _declared_shape(game) if layout == DECLARED else in_play
        self.name = _name(game) if in_play == _declared_shape(game) else f"{_name(game)}:{layout or size}"
        # Most of OpenSpiel's observations are the same for both players, so a number that is good for one seat is bad
        # for the other. Dense layers learn that far sooner from the vector times ±1 for the seat, which `observe` adds.
        # Games without chance keep the plain vector, which their stored networks take.
        self._shows_seat = _has_chance(game) and self.shape[1:] == (1, 1)
        self.is_absolute = not self._shows_seat
        if self._shows_seat:
            self.shape = (2 * self.shape[0], 1, 1)
        # Our first player is the one who moves first, which in chess is OpenSpiel's second.
        self._first = max(0, game.new_initial_state().current_player())

    def _describe(self, state: Any) -> Described:
        if (player := state.current_player()) >= 0:
            return state, player ^ self._first, None, state.legal_actions()
        if player == CHANCE:
            return state, CHANCE, None, [(outcome, chance) for outcome, chance in state.chance_outcomes() if chance > 0]
        one, other = state.returns()
        return state, None, None if one == other else int(other > one) ^ self._first, []

    def start(self) -> Described:
        return self._describe(self._game.new_initial_state())

    def play(self, state: Any, action: int) -> Described:
        return self._describe(state.child(action))

    def observe(self, state: Any, viewer: int) -> NDArray[np.float32]:
        tensor = np.fromiter(state.observation_tensor(viewer ^ self._first), np.float32)
        if self._shows_seat:
            return np.concatenate([tensor, -tensor if viewer else tensor])
        return tensor

    def render(self, state: Any) -> str:
        if not _has_chance(self._game) or state.is_terminal():
            return str(state)
        # Games with dice have no cells to show what a number means.
        prefix = "roll" if state.is_chance_node() else ""
        meanings = [f"{prefix}{action}: {state.action_to_string(action)}" for action in state.legal_actions()]
        return "\n".join([str(state).rstrip(), *meanings])


def _identity(game: Any) -> tuple[str, dict[str, Any]]:
    return game.get_type().short_name, game.get_parameters()


def is_state(thing: object) -> bool:
    return hasattr(thing, "get_game") and hasattr(thing, "history")


def position_of(state: Any, start: _native.Position) -> _native.Position:
    """The same position in the game of `start`."""
    game, position = state.get_game(), start.copy()
    parameters = game.get_parameters()
    twins = {
        "connect_four": f"connect4:{parameters.get('rows', 6)}x{parameters.get('columns', 7)}:{parameters.get('x_in_row', 4)}",
        "tic_tac_toe": "gomoku:3x3:3",
    }
    twin = twins.get(game.get_type().short_name)
    if _name(game) != start.game().removesuffix(f":{DECLARED}") and not (
        twin and _native.Position(twin, "").game() == start.game()
    ):
        known = start.python_position()
        # The same game may be written with or without its default parameters.
        if not is_state(known) or _identity(known.get_game()) != _identity(game):
            raise ValueError(f"this agent plays {start.game()}, not {_name(game)}")
    for action in state.history():
        # The library numbers the outcomes of a roll after the actions.
        offset = start.action_count() if position.to_move() == CHANCE else 0
        position.play(offset + action)
    if is_state(known := position.python_position()) and str(known) != str(state):
        raise ValueError("the moves of this state do not lead to it from the start")
    return position
