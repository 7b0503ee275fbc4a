"""The games for two agents, after the manner of PettingZoo's classic ones."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import wrappers

from . import _rendering
from ._batches import opening_in, planes_space
from ._copying import Copyable
from ._games import CHANCE, Game
from ._position import Position, Size, game_name

__all__ = ["env", "raw_env"]

PLAYERS = ["player_0", "player_1"]
REWARDS = {None: (0, 0), "draw": (0, 0), "first": (1, -1), "second": (-1, 1)}


def env(game: Game = "gomoku", **options: Any) -> Any:
    """`raw_env` in the classic wrappers: an illegal move ends the game with −1 for its player."""
    wrapped = wrappers.TerminateIllegalWrapper(raw_env(game, **options), illegal_reward=-1)
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(wrapped))


class raw_env(AECEnv, Copyable):
    """An observation holds the basic planes as rows, columns and planes, and a mask that is empty out of turn."""

    _kept = (
        "_position",
        "_dice",
        "agents",
        "agent_selection",
        "rewards",
        "_cumulative_rewards",
        "terminations",
        "truncations",
        "infos",
        "_skip_agent_selection",
    )

    def __init__(
        self, game: Game = "gomoku", *, size: Size = None, win_length: int | None = None, render_mode: str | None = None
    ) -> None:
        Copyable.__init__(self, game, size=size, win_length=win_length, render_mode=render_mode)
        super().__init__()
        self._position = Position(game_name(game, size, win_length))
        self._dice = np.random.default_rng()
        self._roll(self._position)
        self.render_mode = _rendering.check_mode(render_mode)
        self.metadata = {
            "name": f"{self._position.game.replace(':', '_')}_v0",
            "render_modes": _rendering.RENDER_MODES,
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.possible_agents = PLAYERS[:]
        seen = self.observe(PLAYERS[0])
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=planes_space(self._position.game, "basic", seen["observation"].shape),
                action_mask=spaces.Box(0, 1, seen["action_mask"].shape, np.int8),
            )
            for agent in PLAYERS
        }
        self.action_spaces = {agent: spaces.Discrete(len(seen["action_mask"])) for agent in PLAYERS}

    @property
    def position(self) -> Position:
        """A copy of the game in progress."""
        return copy.copy(self._position)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> dict[str, Any]:
        seat = PLAYERS.index(agent)
        planes = self._position.observation(viewer=seat).transpose(1, 2, 0)
        mask = self._position.action_mask() & (seat == self._position.to_move)
        return {"observation": np.ascontiguousarray(planes), "action_mask": mask.astype(np.int8)}

    def _roll(self, position: Position) -> None:
        while position.to_move == CHANCE:
            outcomes, probabilities = zip(*position.chances().items(), strict=True)
            position.play(self._dice.choice(outcomes, p=np.divide(probabilities, sum(probabilities))))

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._dice = np.random.default_rng(seed)
        position = Position(self._position.game, opening_in(options) or "")
        self._roll(position)
        if position.to_move is None:
            raise ValueError("the game is over after these moves")
        self._position, self.agents, self.agent_selection = position, PLAYERS[:], PLAYERS[position.to_move]
        self.rewards, self._cumulative_rewards = dict.fromkeys(PLAYERS, 0), dict.fromkeys(PLAYERS, 0)
        self.terminations, self.truncations = dict.fromkeys(PLAYERS, False), dict.fromkeys(PLAYERS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in PLAYERS}

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self._position.play(action)
        self._roll(self._position)
        mover, waiting = self._position.to_move, 1 - PLAYERS.index(self.agent_selection)
        self.rewards = dict(zip(PLAYERS, REWARDS[self._position.outcome], strict=True))
        self.terminations = dict.fromkeys(PLAYERS, mover is None and not self._position.is_cut_off)
        self.truncations = dict.fromkeys(PLAYERS, self._position.is_cut_off)
        self.agent_selection = PLAYERS[waiting if mover is None else mover]
        self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        return _rendering.render(self._position._native, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""
