"""Our agents as Python objects."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _connectx, _games, _native, _networks, _observations
from ._games import Game
from ._networks import Network
from ._observations import Observation

PathLike = str | os.PathLike[str]
AgentName = PathLike


class Agent:
    """Any agent that `trainer` knows. `load` makes one.

    Its methods take a `Position`, moves as text, an OpenSpiel state, an observation of any encoding, of PettingZoo or
    of ConnectX, or a batch of them. If its network is your own, `module` is that PyTorch module, and otherwise None.
    """

    has_own_game = True

    def __init__(
        self,
        name: AgentName,
        game: Game | None = None,
        seed: int = 0,
        runs: PathLike = "runs",
        engine_time: float | None = None,
        engine_info: Mapping[str, str | int] | None = None,
        network: Network | None = None,
    ) -> None:
        if network is not None:
            _networks.require_class(network)
        self._network = network
        self.module: Any = None
        if not isinstance(engine_info, Mapping | None):
            raise TypeError(f'engine_info is a dict such as {{"max_node": 10000}}, not {engine_info!r}')
        self.name, self._runs = os.fspath(name), runs
        self._engine_time, self._engine_info = engine_time, dict(engine_info or {})
        asked = game and _games.name_of(game)
        trained_game, self.encoding = _native.trained_for(self.name, runs) or (_native.game_names()[0], "basic")
        self._start = _native.Position(asked or trained_game, "")
        self.game = self._start.game()
        self._native = self._native_for(self.game)
        self._connectx_natives = {self.game: self._native}
        self._rng = np.random.default_rng(seed)

    def _native_for(self, game: str) -> _native.Agent:
        # The protocol writes a switch as 0 or 1.
        infos = [
            (key, str(int(value) if isinstance(value, bool) else value)) for key, value in self._engine_info.items()
        ]
        with _networks.opening(self._network) as opening:
            native = _native.Agent(self.name, game, self._runs, self._engine_time, infos)
        if self._network is not None and opening.module is None:
            raise ValueError(f"{self.name} has no network of your own, so leave `network` out")
        self._network = opening.network
        self.module = opening.module
        return native

    def _with_search(self, evaluations: int, game: Game | None) -> "Agent":
        if self.name.lower().startswith("search:"):
            raise ValueError(f"{self.name} searches already: pass its network alone")
        if self.name.strip().lower() != "pretrained" and not _native.trained_for(self.name, self._runs):
            raise ValueError(f"a search needs Q-values, and {self.name} is no trained agent")
        return Agent(f"search:{evaluations}:{self.name}", game or self.game, runs=self._runs, network=self._network)

    def _positions(self, observation: Observation) -> tuple[list[_native.Position], bool]:
        return _observations.positions(observation, self._start)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (self.name, _games.portable(self.game), 0, self._runs, self._engine_time, self._engine_info)
        return Agent, (*arguments, self._network), {"_rng": self._rng}

    def __repr__(self) -> str:
        return f"boardgym.load({self.name!r}, game={self.game!r})"

    def predict(
        self,
        observation: Observation,
        state: object = None,
        episode_start: object = None,
        deterministic: bool = True,
        action_masks: object = None,
    ) -> tuple[Any, None]:
        """A legal action, or an array of them, and None, as in Stable-Baselines3. Only the observation matters.

        A finished game in a batch gets 0, which a vector environment ignores.
        """
        positions, is_batch = self._positions(observation)
        rows = [row for row, position in enumerate(positions) if position.to_move() is not None or not is_batch]
        actions = np.zeros(len(positions), np.int64)
        actions[rows] = self._native.act([positions[row] for row in rows], int(self._rng.integers(1 << 63)))
        return (actions if is_batch else int(actions[0])), None

    def __call__(self, observation: Any, configuration: Any = None) -> int:
        """A column, as an agent of Kaggle's ConnectX gives it. The configuration says which board it is."""
        game = self.game if configuration is None else _connectx.game_of(configuration)
        if not _connectx.is_observation(observation):
            raise TypeError(
                "calling an agent takes a ConnectX observation, which has a `board`; `predict` takes others"
            )
        if game not in self._connectx_natives:
            self._connectx_natives[game] = self._native_for(game)
        position = _connectx.position_of(observation, game)
        return self._connectx_natives[game].act([position], int(self._rng.integers(1 << 63)))[0]

    def q_values(self, observation: Observation) -> NDArray[np.float32]:
        """Each action's value for the player to move; −inf where it is illegal."""
        positions, is_batch = self._positions(observation)
        values = np.full((len(positions), self._start.action_count()), -np.inf, np.float32)
        for row, position in zip(values, positions, strict=True):
            for action, value in [] if is_batch and position.to_move() is None else self._native.values(position):
                row[action] = value
        return values if is_batch else values[0]


def load(
    path: AgentName,
    game: Game | None = None,
    *,
    seed: int = 0,
    runs: PathLike = "runs",
    engine_time: float | None = None,
    engine_info: Mapping[str, str | int] | None = None,
    network: Network | None = None,
) -> Agent:
    """The agent of a run or checkpoint, which knows its game, or any other such as "search:600:PATH" or "mcts:100".

    A run may be given by its name within `runs`. An "engine:COMMAND" is told that it has `engine_time` seconds for a
    move, and is sent an INFO line for each item of `engine_info`. A run with a PyTorch network of your own needs that
    class as `network`, unless this process knows it already.
    """
    _native.require_unambiguous(os.fspath(path), runs)
    return Agent(path, game, seed, runs, engine_time, engine_info, network)
