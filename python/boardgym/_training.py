"""Training as a call."""

import contextlib
import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _games, _native
from ._agents import PathLike
from ._games import Game
from ._players import Player, reward_on_natives, seated
from ._position import Position, require_count

Event = dict[str, Any]
Reward = Callable[[Position, int, Position], float]


class Stop(Exception):
    """Raise it in `on_event` to have `train` save the run and return."""


def _plain(value: Any) -> Any:
    """The value in Python's basic types, which are those that a config has."""
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | int | float):
        return value
    raise TypeError(f"a config cannot hold {value!r}")


def prepare(
    config: PathLike,
    *,
    game: Game | None = None,
    runs: PathLike = "runs",
    name: str | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    agents: Mapping[str, Player] | None = None,
    reward: Reward | None = None,
    fine_tune: PathLike | None = None,
    fresh: bool = False,
    retunes: bool = False,
    device: str = "cpu",
) -> _native.Training:
    named = {"game": game and _games.name_of(game), "seed": seed, "from": fine_tune}
    settings = dict(overrides or {})
    for key, value in named.items():
        if value is not None and settings.setdefault(key, value) != value:
            raise ValueError(f"{key} is given twice: as {value!r}, and in overrides as {settings[key]!r}")
    request: dict[str, Any] = {
        "runs": runs,
        "name": name,
        "fresh": fresh,
        "retunes": retunes,
        "device": device,
        "overrides": [(key, _plain(value)) for key, value in settings.items()],
        "agents": [],
        "reward": None,
    }
    if agents or reward:
        # The config says which game they are for, and can only be read once something stands in for them.
        stand_ins = {
            "agents": [(label, _native.Agent("random", "gomoku", runs)) for label in agents or {}],
            "reward": reward and (reward, "gomoku"),
        }
        played = _native.Training(config, request | stand_ins).resolve()["game"]
        request["agents"] = [(label, seated(player, played)[1]) for label, player in (agents or {}).items()]
        request["reward"] = reward and (reward_on_natives(reward), played)
    return _native.Training(config, request)


def train(
    config: PathLike,
    *,
    game: Game | None = None,
    runs: PathLike = "runs",
    name: str | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    agents: Mapping[str, Player] | None = None,
    reward: Reward | None = None,
    on_event: Callable[[Event], object] | None = None,
    fine_tune: PathLike | None = None,
    fresh: bool = False,
    threads: int | None = None,
    device: str = "cpu",
) -> dict[str, Any]:
    """Trains a config, or resumes its run or a run's folder. Gives the fields of `trainer run`, and its `state`.

    `on_event` gets each line of the run's metrics. If it raises `Stop`, the run is saved and its state is "stopped".
    Ctrl-C saves it too. The names in `agents` may stand in the config's opponents, and `reward(before, action, after)`
    is added to the mover's reward.
    """
    require_count("threads", 1 if threads is None else threads, 1, 1024)
    training = prepare(
        config, game=game, runs=runs, name=name, seed=seed, overrides=overrides, agents=agents, reward=reward,
        fine_tune=fine_tune, fresh=fresh, device=device,
    )  # fmt: skip
    resolved = training.resolve()
    played = {name.strip().lower() for name in resolved["agents"]}
    if unused := [label for label in agents or {} if label.lower() not in played]:
        warnings.warn(f"the config names no opponent {unused[0]!r}: add it to play.opponents", stacklevel=2)

    def goes_on(event: Event) -> bool:
        try:
            if on_event:
                on_event(event)
        except Stop:
            return False
        return True

    return {"agent": resolved["folder"], "state": "finished"} | training.run(threads, goes_on, False)


def sweep(
    file: PathLike,
    *,
    runs: PathLike = "runs",
    name: str | None = None,
    jobs: int | None = None,
    threads: int = 1,
    device: str = "cpu",
) -> dict[str, Any]:
    """Trains or resumes every trial of a sweep file, and gives the fields of `trainer sweep`."""
    require_count("jobs", 1 if jobs is None else jobs, 1, 1024)
    require_count("threads", threads, 1, 1024)
    with contextlib.closing(_native.Sweep(file, (runs, name), jobs, threads, device)) as plan:
        return {"sweep": os.fspath(plan.folder()), "trials": plan.run()}
