"""The search of `search:N`, on the Q-values of an agent or of any object."""

import inspect
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _games, _native
from ._agents import Agent
from ._games import Game
from ._observations import Observation
from ._players import encoding_of
from ._position import Position, require_count
from ._q_values import checked_q_values

MAX_EVALUATIONS = 1_000_000


class _Values:
    """Asks a user's object for Q-values, in the form that it takes."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self._is_module = hasattr(source, "forward") and hasattr(source, "parameters")
        self._ask = getattr(source, "q_values", source)
        if isinstance(source, type) or not callable(self._ask):
            raise TypeError(
                "a search needs a trained agent, a PyTorch module, or a function or a method q_values from "
                f"(observations, action_masks) to a value for each position and action, not {source!r}"
            )
        is_forward = self._is_module and self._ask is source
        try:
            inspect.signature(source.forward if is_forward else self._ask).bind(None, None)
            self._argument_count = 2
        except TypeError:
            self._argument_count = 1
        self._takes_tensors = is_forward

    def q_values(self, observations: NDArray[np.float32], action_masks: NDArray[np.bool_]) -> NDArray[np.float32]:
        arguments = [observations, action_masks.copy()][: self._argument_count]
        if self._takes_tensors:
            from .pytorch import _in_play

            answer = _in_play(self._source, *arguments)
        else:
            answer = self._ask(*arguments)
        return checked_q_values(answer, action_masks, _name_of(self._source))


def _name_of(source: Any) -> str:
    return str(getattr(source, "__name__", type(source).__name__))


class Search(Agent):
    """A search on a user's Q-values. Without a game of its own, it takes that of the match or the `Position`."""

    def __init__(self, source: Any, evaluations: int, game: Game | None, encoding: str | None) -> None:
        self._arguments = (source, evaluations, game, encoding)
        self._values = _Values(source)
        self.name = f"search:{evaluations}:{_name_of(source)}"
        self.module = None
        self._connectx_natives = {}
        self._rng = np.random.default_rng(0)
        own_game = game or getattr(source, "game", None)
        self.has_own_game = own_game is not None
        self._take_game(_games.name_of(own_game) if own_game else _native.game_names()[0])

    def _take_game(self, game: str) -> None:
        self._start = _native.Position(game, "")
        self.game = self._start.game()
        self.encoding = self._encoding_for(game)
        self._native = self._native_for(game)

    def _encoding_for(self, game: str) -> str:
        source, _, _, encoding = self._arguments
        return encoding or encoding_of(source, _native.Position(game, ""), "basic")

    def _native_for(self, game: str) -> _native.Agent:
        return _native.Agent.searching(self._values, game, self._encoding_for(game), self._arguments[1])

    def _positions(self, observation: Observation) -> tuple[list[_native.Position], bool]:
        first = observation[0] if isinstance(observation, list | tuple) and observation else observation
        if not self.has_own_game and isinstance(first, Position) and first._native.game() != self.game:
            self._take_game(first._native.game())
        return super()._positions(observation)

    def __reduce__(self) -> tuple[Any, ...]:
        return Search, self._arguments

    def __repr__(self) -> str:
        return f"boardgym.search({self._arguments[0]!r}, {self._arguments[1]})"


def search(agent: Any, evaluations: int, game: Game | None = None, *, encoding: str | None = None) -> Agent:
    """An agent that looks ahead with so many evaluations a move.

    `agent` is a trained agent or its path, a PyTorch module, or a function or an object with a method `q_values` from
    (observations, action_masks) to a value for each position and action: the mover's, from −1 to 1.
    """
    require_count("evaluations", evaluations, 1, MAX_EVALUATIONS)
    if isinstance(agent, str | os.PathLike):
        agent = Agent(agent, game)
    if not isinstance(agent, Agent):
        return Search(agent, evaluations, game, encoding)
    if encoding not in (None, agent.encoding):
        raise ValueError(f"{agent.name} takes the encoding {agent.encoding!r}, not {encoding!r}")
    return agent._with_search(evaluations, game)
