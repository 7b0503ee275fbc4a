"""Gomoku, Connect4 and Aggression for Gymnasium and PettingZoo, with their opponents, trained agents and solvers.

Importing this registers `boardgym/Gomoku-v0`, `boardgym/Connect4-v0` and `boardgym/Aggression-v0`.
"""

import gymnasium

from . import _native, pettingzoo
from ._agents import Agent, evaluate, load
from ._environments import BoardEnv, BoardVectorEnv
from ._position import Position, solve

__all__ = ["Agent", "BoardEnv", "BoardVectorEnv", "Position", "evaluate", "load", "pettingzoo", "solve"]

for _game in _native.game_names():
    gymnasium.register(
        f"boardgym/{_game.capitalize()}-v0",
        entry_point="boardgym:BoardEnv",
        vector_entry_point="boardgym:BoardVectorEnv",
        kwargs={"game": _game},
    )
