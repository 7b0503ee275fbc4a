"""The vector environments as Stable-Baselines3 takes them. It needs `pip install sb3-contrib`."""

import time
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common import vec_env

from ._batches import Planes, opening_in
from ._environments import BoardVectorEnv
from ._games import Game

__all__ = ["VecEnv", "make_vec"]


class VecEnv(vec_env.VecEnv):
    """Wraps what `gymnasium.make_vec` gives. A finished game starts again within the same step, as SB3 expects.

    The last step of a game has `info["episode"]`, as SB3's monitors write it.
    """

    def __init__(self, envs: gymnasium.vector.VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(envs, BoardVectorEnv):
            raise TypeError(f"this takes a vector environment of boardgym without wrappers, not {envs!r}")
        if envs._games.plays_both_sides:
            raise ValueError('Stable-Baselines3 learns for one player, so it needs another opponent than "self"')
        self.envs = envs
        self._returns = np.zeros(envs.num_envs)
        self._lengths = np.zeros(envs.num_envs, np.int64)
        self._started = time.time()
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Planes:
        if len({opening_in(options) for options in self._options}) > 1:
            raise ValueError("all games start from the same moves")
        observations, _ = self.envs.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0
        self._lengths[:] = 0
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        games = self.envs._games
        batch = games.step(self._actions)
        infos: list[dict[str, Any]] = [{"illegal_action": is_illegal} for is_illegal in batch.illegal.tolist()]
        self._returns += batch.rewards
        self._lengths += 1
        ended = batch.ended
        seconds = time.time() - self._started
        for row in np.flatnonzero(ended):
            infos[row]["terminal_observation"] = batch.observations[row]
            infos[row]["TimeLimit.truncated"] = bool(batch.truncated[row])
            infos[row]["episode"] = {"r": float(self._returns[row]), "l": int(self._lengths[row]), "t": seconds}
        self._returns[ended] = 0
        self._lengths[ended] = 0
        observations = games.reset_finished().observations if ended.any() else batch.observations
        return observations, batch.rewards, ended, infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("the games' settings are fixed when they are made")

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        """Calls a method that gives a row for each game, as `action_masks` does."""
        rows = getattr(self.envs, method_name)(*arguments, **keywords)
        return [rows[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Any:
        return self.envs.render()

    def close(self) -> None:
        self.envs.close()


def make_vec(game: Game, num_envs: int = 1, **options: Any) -> VecEnv:
    """So many games, given by a Gymnasium id or as a game, with the keywords of `gymnasium.make_vec`."""
    is_id = isinstance(game, str) and "/" in game
    return VecEnv(
        gymnasium.make_vec(str(game), num_envs, **options) if is_id else BoardVectorEnv(game, num_envs, **options)
    )
