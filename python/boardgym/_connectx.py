"""Kaggle's ConnectX, whose agents are functions `agent(observation, configuration)`."""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._position import Position

GAME = "connect4"
CONFIGURATION_NAMES = ("configuration", "config", "conf", "cfg")
# Kaggle's defaults, which some agents read to budget their time. Our matches do not enforce them.
TIMES = {"episodeSteps": 1000, "actTimeout": 2, "agentTimeout": 60, "runTimeout": 1200, "timeout": 2}
OVERAGE_SECONDS = 60


class Struct(dict[str, Any]):
    """Agents read both `observation.board` and `observation["board"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def is_agent(player: object) -> bool:
    """Whether it is a function whose second parameter is named as Kaggle's configuration is."""
    if not callable(player) or isinstance(player, type) or hasattr(player, "predict"):
        return False
    names = list(inspect.signature(player).parameters)
    return len(names) > 1 and names[1].lstrip("_") in CONFIGURATION_NAMES


def is_observation(thing: object) -> bool:
    return "board" in thing if isinstance(thing, Mapping) else hasattr(thing, "board") and hasattr(thing, "mark")


def _field(thing: Any, name: str) -> Any:
    return thing.get(name) if isinstance(thing, Mapping) else getattr(thing, name, None)


def game_of(configuration: Any) -> str:
    rows, columns, length = (_field(configuration, name) for name in ("rows", "columns", "inarow"))
    if None in (rows, columns, length):
        raise ValueError(f"a ConnectX configuration has rows, columns and inarow, and this is {configuration!r}")
    return _native.Position(f"{GAME}:{rows}x{columns}:{length}", "").game()


def position_of(observation: Any, game: str) -> _native.Position:
    mark = _field(observation, "mark")
    board = [int(cell) for cell in _field(observation, "board")]
    return _native.Position(game, json.dumps({"board": board, "mark": None if mark is None else int(mark)}))


def taking_positions(agent: Callable[[Any, Any], Any], game: str) -> Callable[[Position], Any]:
    start = _native.Position(game, "")
    if start.scene()["look"] != "discs":
        raise ValueError(f"an agent that takes (observation, configuration) plays ConnectX, so {GAME}, not {game}")
    _, rows, columns = start.shape("basic")
    length = start.scene()["line_length"]

    def choose(position: Position) -> Any:
        first, second = position.observation(viewer=0)[:2, ::-1]
        board = (first + 2 * second).astype(int).ravel().tolist()
        step = len(board) - board.count(0)
        observation = Struct(board=board, mark=step % 2 + 1, step=step, remainingOverageTime=OVERAGE_SECONDS)
        return agent(observation, Struct(rows=rows, columns=columns, inarow=length, **TIMES))

    return choose
