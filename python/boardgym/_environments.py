"""The Gymnasium environments: one learner against an opponent."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple, SupportsIndex

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _native, _rendering
from ._agents import Agent, AgentName
from ._copying import Copyable
from ._position import Size, game_name, require_count

Planes = NDArray[np.float32]
Flags = NDArray[np.bool_]
Info = dict[str, Any]

ILLEGAL_ACTION = 2
MAX_GAMES = 1 << 20
# The counts among the extended planes stay within this on every board.
EXTENDED_BOUND = 144


class Batch(NamedTuple):
    observations: Planes
    rewards: NDArray[np.float32]
    masks: Flags
    statuses: NDArray[np.uint8]


class Games:
    """The keywords that both environments take, and the native games behind them."""

    def __init__(
        self,
        count: int,
        game: str,
        *,
        opponent: AgentName | Agent = "random",
        rewards: str | Mapping[str, float] = "sparse",
        size: Size = None,
        win_length: int | None = None,
        seat: str = "random",
        encoding: str = "basic",
        opening_plies: int = 0,
        illegal_action: str = "lose",
    ) -> None:
        require_count("num_envs", count, 1, MAX_GAMES)
        require_count("opening_plies", opening_plies, 0, 400)
        start = _native.Position(game_name(game, size, win_length), "")
        agent = _native.Agent(opponent.name if isinstance(opponent, Agent) else os.fspath(opponent), start.game())
        scheme = (rewards, []) if isinstance(rewards, str) else ("shaped", list(rewards.items()))
        self.native = _native.Games(agent, count, seat, scheme, encoding, opening_plies, illegal_action)
        bound = 1 if encoding == "basic" else EXTENDED_BOUND
        self.observation_space = spaces.Box(-bound, bound, start.shape(encoding), np.float32)
        self.action_space = spaces.Discrete(start.action_count())
        self._count, self._shape, self._actions = count, start.shape(encoding), start.action_count()
        self._last: Batch | None = None

    @property
    def last(self) -> Batch:
        if self._last is None:
            raise gymnasium.error.ResetNeeded("call reset first")
        return self._last

    def reset(self, rng: np.random.Generator) -> Batch:
        self.native.restart(int(rng.integers(1 << 63)))
        return self._advance(np.zeros(self._count, np.int64))

    def step(self, actions: ArrayLike) -> Batch:
        numbers = np.asarray(actions)
        if numbers.dtype.kind not in "iu" or numbers.size != len(self.last.rewards):
            raise ValueError(f"expected {self._count} whole numbers as actions, not {actions!r}")
        return self._advance(numbers.astype(np.int64, copy=False))

    def _advance(self, actions: NDArray[np.int64]) -> Batch:
        data, count = self.native.step(actions.tobytes()), self._count
        floats = np.frombuffer(data, np.float32, count * (self._shape[0] * self._shape[1] * self._shape[2] + 1))
        tail = np.frombuffer(data, np.uint8, offset=floats.nbytes)
        masks = tail[:-count].view(np.bool_).reshape(count, self._actions)
        self._last = Batch(floats[:-count].reshape(count, *self._shape), floats[-count:], masks, tail[-count:])
        return self._last


class BoardEnv(gymnasium.Env[Planes, SupportsIndex], Copyable):
    """A step is the learner's move and every reply to it. docs/python.md lists the keywords."""

    metadata = {"render_modes": _rendering.RENDER_MODES, "render_fps": 2}  # noqa: RUF012 (as in the base class)

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        Copyable.__init__(self, game, render_mode, **options)
        self._games = Games(1, game, **options)
        self.render_mode = _rendering.check_mode(render_mode)
        self.observation_space, self.action_space = self._games.observation_space, self._games.action_space

    def action_masks(self) -> Flags:
        """Which actions are legal now."""
        return np.array(self._games.last.masks[0])

    def _info(self) -> Info:
        is_illegal = bool(self._games.last.statuses[0] == ILLEGAL_ACTION)
        return {"action_mask": self.action_masks().astype(np.int8), "illegal_action": is_illegal}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Planes, Info]:
        super().reset(seed=seed)
        return self._games.reset(self.np_random).observations[0], self._info()

    def step(self, action: SupportsIndex) -> tuple[Planes, float, bool, bool, Info]:
        if self._games.last.statuses[0]:
            raise gymnasium.error.ResetNeeded("the game is over: call reset")
        batch = self._games.step(np.asarray(action))
        return batch.observations[0], float(batch.rewards[0]), bool(batch.statuses[0]), False, self._info()

    def render(self) -> Any:
        return _rendering.render(self._games.native.position(0), self.render_mode)


class BoardVectorEnv(VectorEnv[Planes, Any, Any]):
    """Many games, stepped in Rust without the GIL. The step after a game's end ignores its action and resets it."""

    metadata = BoardEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, game: str, num_envs: int = 1, render_mode: str | None = None, **options: Any) -> None:
        self._games, self.num_envs = Games(num_envs, game, **options), num_envs
        self.render_mode = _rendering.check_mode(render_mode)
        self.single_observation_space = self._games.observation_space
        self.single_action_space = self._games.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def action_masks(self) -> Flags:
        """A row for each game."""
        return self._games.last.masks.copy()

    def _info(self) -> Info:
        batch, everywhere = self._games.last, np.ones(self.num_envs, np.bool_)
        info = {"action_mask": batch.masks.astype(np.int8), "illegal_action": batch.statuses == ILLEGAL_ACTION}
        return info | {f"_{key}": everywhere for key in info}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Planes, Info]:
        if options:
            raise ValueError(f"reset takes no options, such as {next(iter(options))!r}")
        super().reset(seed=seed)
        return self._games.reset(self.np_random).observations, self._info()

    def step(self, actions: ArrayLike) -> tuple[Planes, NDArray[np.float32], Flags, Flags, Info]:
        batch = self._games.step(actions)
        return batch.observations, batch.rewards, batch.statuses > 0, np.zeros(self.num_envs, np.bool_), self._info()

    def render(self) -> Any:
        positions = map(self._games.native.position, range(self.num_envs))
        return self.render_mode and tuple(_rendering.render(position, self.render_mode) for position in positions)
