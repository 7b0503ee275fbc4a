"""Our agents as Python objects, and matches between any agents."""

import inspect
import json
import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._position import Position, require_count

AgentName = str | os.PathLike[str]
Observation = ArrayLike | Position | Mapping[str, Any]


class Predictor(Protocol):
    @property
    def predict(self) -> Callable[..., Any]: ...


class Agent:
    """Any agent that `trainer` knows. `load` makes one.

    Its methods take a `Position`, moves as text, an observation of either encoding or of PettingZoo, or a batch of
    observations.
    """

    def __init__(self, name: AgentName, game: str | None = None, seed: int = 0) -> None:
        self.name = os.fspath(name)
        trained_game, self.encoding = _native.trained_for(self.name) or (_native.game_names()[0], "basic")
        self._start = _native.Position(game or trained_game, "")
        self.game = self._start.game()
        self._native = _native.Agent(self.name, self.game)
        self._rng = np.random.default_rng(seed)

    def __reduce__(self) -> tuple[type["Agent"], tuple[str, str]]:
        return Agent, (self.name, self.game)

    def __repr__(self) -> str:
        return f"boardgym.load({self.name!r}, game={self.game!r})"

    def _positions(self, observation: Observation) -> tuple[list[_native.Position], bool]:
        """The positions, and whether they were a batch."""
        if isinstance(observation, Position):
            return [observation._native], False
        if isinstance(observation, str):
            return [_native.Position(self.game, observation)], False
        if isinstance(observation, Mapping):
            observation = np.moveaxis(observation["observation"], -1, -3)
        planes = np.asarray(observation, np.float32)
        shapes = [self._start.shape(encoding) for encoding in ("basic", "extended", "threats")]
        if planes.ndim > 4 or planes.shape[-3:] not in shapes:
            raise ValueError(f"an observation of {self.game} has the shape {shapes[0]}, not {planes.shape}")
        return [self._start.showing(one.tobytes()) for one in planes.reshape(-1, *planes.shape[-3:])], planes.ndim == 4

    def predict(
        self,
        observation: Observation,
        state: object = None,
        episode_start: object = None,
        deterministic: bool = True,
        action_masks: object = None,
    ) -> tuple[Any, None]:
        """A legal action, or an array of them, and None, as in Stable-Baselines3. Only the observation matters."""
        positions, is_batch = self._positions(observation)
        actions = self._native.act(positions, int(self._rng.integers(1 << 63)))
        return (np.array(actions, np.int64) if is_batch else actions[0]), None

    def q_values(self, observation: Observation) -> NDArray[np.float32]:
        """Each action's value for the player to move; −inf where it is illegal."""
        positions, is_batch = self._positions(observation)
        values = np.full((len(positions), self._start.action_count()), -np.inf, np.float32)
        for row, position in zip(values, positions, strict=True):
            for action, value in self._native.values(position):
                row[action] = value
        return values if is_batch else values[0]


def load(path: AgentName, game: str | None = None, *, seed: int = 0) -> Agent:
    """The agent of a run or checkpoint, which knows its game, or any other such as "search:600:PATH" or "mcts:100"."""
    return Agent(path, game, seed)


def _callback(player: Predictor, encoding: str) -> Callable[[list[_native.Position]], list[int]]:
    if not callable(getattr(player, "predict", None)):
        raise TypeError(f"an agent is a name, a path or an object with a predict method, not {player!r}")
    parameters = inspect.signature(player.predict).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    others = [name for name, one in parameters.items() if one.kind is one.POSITIONAL_OR_KEYWORD][1:]
    candidates = [name for name in parameters if "mask" in name or "legal" in name]
    candidates += [name for name in others if parameters[name].default is inspect.Parameter.empty]
    mask_names = (candidates or ["action_masks"] * takes_any)[:1]
    options = {"deterministic": True} if "deterministic" in parameters else {}

    def choose(position: Position) -> int:
        masks = {name: position.action_mask() for name in mask_names}
        answer = player.predict(position.observation(encoding), **masks, **options)
        return int(np.asarray(answer[0] if isinstance(answer, tuple) else answer).item())

    return lambda positions: [choose(Position._of(position)) for position in positions]


def evaluate(
    agent: AgentName | Predictor,
    opponent: AgentName | Predictor,
    game: str | None = None,
    *,
    games: int = 200,
    opening_plies: int | None = None,
    seat: str = "alternate",
    seed: int = 0,
    encoding: str = "basic",
) -> dict[str, Any]:
    """Plays a match, and gives the fields of `trainer eval`. The game defaults to a trained agent's, or to Gomoku.

    An object of your own is asked `predict(observation)`, with the mask as well if it takes one, and answers with an
    action or a tuple that begins with one. An illegal action forfeits its game.
    """
    require_count("games", games, 1, 10_000_000)
    require_count("opening_plies", opening_plies or 0, 0, 400)
    require_count("seed", seed, 0, (1 << 63) - 1)
    players = [os.fspath(one) if isinstance(one, os.PathLike) else one for one in (agent, opponent)]
    known = [one.game for one in players if isinstance(one, Agent)]
    known += [trained[0] for one in players if isinstance(one, str) and (trained := _native.trained_for(one))]
    name = _native.Position(game or [*known, *_native.game_names()][0], "").game()

    def seated(player: str | Predictor) -> tuple[str, _native.Agent | Callable[[list[_native.Position]], list[int]]]:
        if isinstance(player, Agent):
            return player.name, player._native if player.game == name else _native.Agent(player.name, name)
        if isinstance(player, str):
            return player, _native.Agent(player, name)
        return type(player).__name__, _callback(player, encoding)

    result: dict[str, Any] = json.loads(
        _native.evaluate(name, [seated(player) for player in players], games, opening_plies, seat, seed)
    )
    return result
