"""Training as a call."""

import contextlib
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _games, _native
from ._agents import PathLike
from ._games import Game
from ._networks import Network
from ._parts import Loss, Optimizer, Parts, Reward
from ._players import Player
from ._position import require_count

Event = dict[str, Any]


class Stop(Exception):
    """Raise it in `on_event` to have `train` save the run and return."""


def plain(value: Any) -> Any:
    """The value in Python's basic types, which are those that a config has."""
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | int | float):
        return value
    raise TypeError(f"a config cannot hold {value!r}")


def with_named_settings(overrides: Mapping[str, Any] | None, /, **named: Any) -> dict[str, Any]:
    """The overrides, with those of the named settings that are not None."""
    settings = dict(overrides or {})
    for key, value in named.items():
        if value is not None and settings.setdefault(key, value) != value:
            raise ValueError(f"{key} is given twice: as {value!r}, and in overrides as {settings[key]!r}")
    return settings


def _request(runs: PathLike, settings: Mapping[str, Any], native_parts: Mapping[str, Any]) -> dict[str, Any]:
    overrides = [(key, plain(value)) for key, value in settings.items()]
    return {"runs": runs, "overrides": overrides, "parts": native_parts, "name": None, "fresh": False, "retunes": False}


def game_played(config: PathLike, runs: PathLike, settings: Mapping[str, Any]) -> str:
    return _native.Training(config, _request(runs, settings, Parts().native())).game()


def prepare(
    config: PathLike,
    parts: Parts,
    *,
    game: Game | None = None,
    runs: PathLike = "runs",
    name: str | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    fine_tune: PathLike | None = None,
    fresh: bool = False,
    retunes: bool = False,
) -> _native.Training:
    settings = with_named_settings(overrides, game=game and _games.name_of(game), seed=seed, **{"from": fine_tune})
    native_parts = parts.native(lambda: game_played(config, runs, settings))
    request = _request(runs, settings, native_parts) | {"name": name, "fresh": fresh, "retunes": retunes}
    return _native.Training(config, request)


@contextlib.contextmanager
def _finishing_the_step(training: _native.Training) -> Iterator[None]:
    """Within this, a first Ctrl-C is only raised once the run is saved. An update in Python cannot be made twice."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        training.stop()

    signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        was_interrupted = signal.signal(signal.SIGINT, signal.default_int_handler) is not stop
    if was_interrupted:
        raise KeyboardInterrupt


def run(
    training: _native.Training,
    parts: Parts,
    threads: int | None,
    goes_on: Callable[[Event], object],
    tells_of_saves: bool = False,
) -> dict[str, Any]:
    patience = _finishing_the_step(training) if parts.uses_torch else contextlib.nullcontext()
    with parts.torch_threads(threads), patience:
        return training.run(threads, goes_on, tells_of_saves)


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
    network: Network | None = None,
    loss: Loss | None = None,
    optimizer: Optimizer | None = None,
    on_event: Callable[[Event], object] | None = None,
    fine_tune: PathLike | None = None,
    fresh: bool = False,
    threads: int | None = None,
    device: str = "cpu",
) -> dict[str, Any]:
    """Trains a config, or resumes its run or a run's folder. Gives the fields of `trainer run`, and its `state`.

    `on_event` gets each line of the run's metrics. If it raises `Stop`, the run is saved and its state is "stopped".
    Ctrl-C saves it too. The names in `agents` may stand in the config's opponents, and `reward(before, action, after)`
    is added to the mover's reward. With `network`, `loss`, `optimizer` or a device such as "cuda", PyTorch makes the
    updates: see docs/pytorch.md.
    """
    require_count("threads", 1 if threads is None else threads, 1, 1024)
    parts = Parts(agents, reward, network, loss, optimizer, device)
    training = prepare(
        config, parts, game=game, runs=runs, name=name, seed=seed, overrides=overrides, fine_tune=fine_tune, fresh=fresh
    )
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

    return {"agent": resolved["folder"], "state": "finished"} | run(training, parts, threads, goes_on)
