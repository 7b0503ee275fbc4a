"""Runs as trials of Ray Tune. It needs `pip install "boardgym[ray]"`."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ray
from ray import tune

from . import _games, _training
from ._agents import PathLike
from ._games import Game
from ._players import Player

__all__ = ["trainable"]

RUN = "run"


def _metrics(event: Mapping[str, Any]) -> dict[str, Any]:
    numbers = {key: value for key, value in event.items() if type(value) in (int, float)}
    win_rates = {f"win_rate/{opponent}": rate for opponent, rate in event.get("win_rates", {}).items()}
    return numbers | win_rates | {"stage": event["stage"]}


class _Reporter:
    """Reports each evaluation with the checkpoint of that very update, so that a scheduler compares like with like.

    Each report has the latest of every metric, since schedulers want theirs in all of them.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._node = os.getppid()
        self._has_evaluated = False
        self._latest: dict[str, Any] = {}
        if (metrics := folder / "metrics.jsonl").exists():
            for line in metrics.read_text("utf-8").split("\n")[:-1]:
                self._latest |= _metrics(json.loads(line))

    def __call__(self, event: Mapping[str, Any]) -> None:
        if os.getppid() != self._node:
            # Ray's node was killed, and would leave this worker training for nobody.
            os._exit(1)
        if event["event"] == "evaluation":
            self._has_evaluated = True
        if event["event"] != "saved":
            self._latest |= _metrics(event)
        elif self._is_due():
            self.report({})

    def _is_due(self) -> bool:
        return self._has_evaluated

    def report(self, more: Mapping[str, Any]) -> None:
        self._has_evaluated = False
        tune.report(self._latest | dict(more), checkpoint=tune.Checkpoint.from_directory(self._folder))


def _own_device(device: str) -> str:
    """Vulkan ignores the variable by which Ray hides other trials' GPUs, so the trial's own is named."""
    ids = [str(one) for one in ray.get_gpu_ids()]
    return f"gpu:{ids[0]}" if device.lower() == "gpu" and ids and ids[0].isdigit() else device


def _train(
    config: str | None,
    files: Mapping[str, bytes],
    threads: int,
    device: str,
    make_reporter: Callable[[Path], _Reporter] = _Reporter,
    **options: Any,
) -> None:
    """Goes on from Tune's checkpoint or else from `files`, a run's folder. Without a config, that folder has it."""
    # Within the trial's folder, so that a killed trial leaves its files to Ray.
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        folder = Path(scratch, RUN).resolve()
        if checkpoint := tune.get_checkpoint():
            with checkpoint.as_directory() as kept:
                shutil.copytree(kept, folder)
        for name, contents in {} if checkpoint else files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)
        source = folder if config is None else Path(scratch, "config.toml")
        if config is not None:
            source.write_text(config, "utf-8")
        reporter = make_reporter(folder)
        training = _training.prepare(source, runs=folder.parent, name=RUN, device=_own_device(device), **options)
        summary = training.run(threads, reporter, True)
        reporter.report({key: value for key, value in summary.items() if key != "agent"})


def _require_no_gpu_number(device: str) -> None:
    if device.lower().startswith("gpu:"):
        raise ValueError(f"Ray gives each trial a GPU of its own, so the device is `gpu`, not `{device}`")


def _with_resources(function: Callable[..., None], threads: int, device: str, gpus: float = 1) -> Any:
    return tune.with_resources(function, {"CPU": threads, "GPU": gpus if device.lower() == "gpu" else 0})


def trainable(
    config: PathLike,
    *,
    game: Game | None = None,
    overrides: Mapping[str, Any] | None = None,
    agents: Mapping[str, Player] | None = None,
    reward: _training.Reward | None = None,
    threads: int = 1,
    device: str = "cpu",
    gpus: float = 1,
) -> Any:
    """A trainable whose search space holds overrides of the config, such as `"learner.gamma"` and `"seed"`.

    At each evaluation it reports `rating`, `score`, `win_rate/OPPONENT`, `updates` and the other metrics, with a
    checkpoint, which is a run's folder.
    With `device="gpu"`, a trial asks for `gpus` of them.
    """
    _require_no_gpu_number(device)
    # Other machines have neither the config's files nor a game that was registered here.
    resolved = _training.prepare(config, game=game, overrides=overrides, agents=agents, reward=reward).resolve()
    text, rules = resolved["config"], _games.portable(resolved["game"])

    def boardgym_trial(values: dict[str, Any]) -> None:
        _games.name_of(rules)
        # Population-based training hands a trial the checkpoint of another, with other values.
        _train(text, {}, threads, device, overrides=values, agents=agents, reward=reward, retunes=True)

    return _with_resources(boardgym_trial, threads, device, gpus)
