"""Train, compare and play agents for any two-player board game.

Importing this registers `boardgym/Gomoku-v0`, `boardgym/Connect4-v0` and `boardgym/Aggression-v0`.
"""

import gymnasium

from . import _native, _open_spiel, pettingzoo
from ._agents import Agent, load
from ._command import main
from ._environments import BoardEnv, BoardVectorEnv
from ._games import CHANCE, check, register
from ._matches import balance, evaluate, tournament
from ._networks import register_network
from ._position import Position, solve
from ._records import read_positions, review
from ._search import search
from ._sweeps import report, sweep
from ._training import Stop, train

__all__ = [
    "CHANCE",
    "Agent",
    "BoardEnv",
    "BoardVectorEnv",
    "Position",
    "Stop",
    "balance",
    "check",
    "evaluate",
    "load",
    "main",
    "pettingzoo",
    "read_positions",
    "register",
    "register_network",
    "report",
    "review",
    "search",
    "solve",
    "sweep",
    "tournament",
    "train",
]

for _game in filter(str.isalnum, _native.game_names()):
    gymnasium.register(
        f"boardgym/{_game.capitalize()}-v0",
        entry_point="boardgym:BoardEnv",
        vector_entry_point="boardgym:BoardVectorEnv",
        kwargs={"game": _game},
    )

_native.register_game(_open_spiel.FAMILY, _open_spiel.OpenSpiel)
