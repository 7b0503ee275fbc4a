"""The Gymnasium environments: one learner against an opponent, or in both seats."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _rendering
from ._batches import Flags, Games, Planes, opening_in
from ._copying import Copyable
from ._games import Game
from ._position import Position

Info = dict[str, Any]


class BoardEnv(gymnasium.Env[Planes, SupportsIndex], Copyable):
    """A step is the learner's move and every reply to it. docs/python.md lists the keywords."""

    metadata = {"render_modes": _rendering.RENDER_MODES, "render_fps": 2}  # noqa: RUF012 (as in the base class)
    _kept = ("_games", "_np_random", "_np_random_seed")

    def __init__(self, game: Game, render_mode: str | None = None, **options: Any) -> None:
        Copyable.__init__(self, game, render_mode, **options)
        self._games = Games(1, game, **options)
        self.game_name = self._games.name
        self.render_mode = _rendering.check_mode(render_mode)
        self.observation_space = self._games.observation_space
        self.action_space = self._games.action_space

    @property
    def position(self) -> Position:
        """A copy of the game in progress."""
        return self._games.positions()[0]

    def action_masks(self) -> Flags:
        """Which actions are legal now."""
        return np.array(self._games.last.masks[0])

    def _report(self) -> Info:
        if self.render_mode == "human":
            self.render()
        last = self._games.last
        info = {"action_mask": self.action_masks().astype(np.int8), "illegal_action": bool(last.illegal[0])}
        if last.movers is not None:
            info["mover"] = int(last.movers[0])
        return info

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Planes, Info]:
        super().reset(seed=seed)
        return self._games.reset(self.np_random, opening_in(options)).observations[0], self._report()

    def step(self, action: SupportsIndex) -> tuple[Planes, float, bool, bool, Info]:
        if self._games.last.ended[0]:
            raise gymnasium.error.ResetNeeded("the game is over: call reset")
        batch = self._games.step(np.asarray(action))
        truncated = bool(batch.truncated[0])
        return batch.observations[0], float(batch.rewards[0]), bool(batch.terminated[0]), truncated, self._report()

    def render(self) -> Any:
        return _rendering.render(self.position._native, self.render_mode)


class BoardVectorEnv(VectorEnv[Planes, Any, Any]):
    """Many games, stepped in Rust without the GIL. The step after a game's end ignores its action and resets it."""

    metadata = BoardEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, game: Game, num_envs: int = 1, render_mode: str | None = None, **options: Any) -> None:
        self._games = Games(num_envs, game, **options)
        self.game_name = self._games.name
        self.num_envs = num_envs
        self.render_mode = _rendering.check_mode(render_mode)
        self.single_observation_space = self._games.observation_space
        self.single_action_space = self._games.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @property
    def positions(self) -> list[Position]:
        """Copies of the games in progress."""
        return self._games.positions()

    def action_masks(self) -> Flags:
        """A row for each game. That of a finished game allows every action, since the next step ignores it."""
        masks = self._games.last.masks.copy()
        masks[self._games.last.ended] = True
        return masks

    def _report(self) -> Info:
        if self.render_mode == "human":
            self.render()
        everywhere = np.ones(self.num_envs, np.bool_)
        last = self._games.last
        info: Info = {"action_mask": self.action_masks().view(np.int8), "illegal_action": last.illegal}
        if last.movers is not None:
            info["mover"] = last.movers
        return info | {f"_{key}": everywhere for key in info}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Planes, Info]:
        if options and "reset_mask" in options:
            raise ValueError("reset starts every game, and takes no 'reset_mask'")
        super().reset(seed=seed)
        return self._games.reset(self.np_random, opening_in(options)).observations, self._report()

    def step(self, actions: ArrayLike) -> tuple[Planes, NDArray[np.float32], Flags, Flags, Info]:
        batch = self._games.step(actions)
        return batch.observations, batch.rewards, batch.terminated.copy(), batch.truncated.copy(), self._report()

    def render(self) -> Any:
        return self.render_mode and tuple(_rendering.render(one._native, self.render_mode) for one in self.positions)
