"""Runs as trials of Ray Tune. It needs `pip install "boardgym[ray]"`."""

import dataclasses
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ray
from ray import tune

from . import _training
from ._agents import PathLike
from ._games import Game
from ._networks import Network
from ._parts import Loss, Optimizer, Parts, Reward
from ._players import Player
from ._trials import packed, unpacked

__all__ = ["trainable"]

RUN = "run"


def _metrics(event: Mapping[str, Any]) -> dict[str, Any]:
    numbers = {key: value for key, value in event.items() if type(value) in (int, float)}
    win_rates = {f"win_rate/{opponent}": rate for opponent, rate in event.get("win_rates", {}).items()}
    loss_terms = {f"loss/{name}": value for name, value in event.get("loss_terms", {}).items()}
    return numbers | win_rates | loss_terms | {"stage": event["stage"]}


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
    return f"gpu:{ids[0]}" if device == "gpu" and ids and ids[0].isdigit() else device


def _train(
    config: str | None,
    files: Mapping[str, bytes],
    threads: int,
    packed_parts: bytes,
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
        parts = unpacked(packed_parts)
        parts = dataclasses.replace(parts, device=_own_device(parts.device_name))
        training = _training.prepare(source, parts, runs=folder.parent, name=RUN, **options)
        summary = _training.run(training, parts, threads, reporter, tells_of_saves=True)
        reporter.report({key: value for key, value in summary.items() if key != "agent"})


def _require_no_gpu_number(device: str) -> None:
    kind, _, number = device.partition(":")
    if number:
        raise ValueError(f"Ray gives each trial a GPU of its own, so the device is `{kind}`, not `{device}`")


def _is_gpu(device: str) -> bool:
    return device in ("gpu", "cuda")


def _with_resources(function: Callable[..., None], threads: int, device: str, gpus: float = 1) -> Any:
    return tune.with_resources(function, {"CPU": threads, "GPU": gpus if _is_gpu(device) else 0})


def trainable(
    config: PathLike,
    *,
    game: Game | None = None,
    overrides: Mapping[str, Any] | None = None,
    agents: Mapping[str, Player] | None = None,
    reward: Reward | None = None,
    network: Network | None = None,
    loss: Loss | None = None,
    optimizer: Optimizer | None = None,
    threads: int = 1,
    device: str = "cpu",
    gpus: float = 1,
) -> Any:
    """A trainable whose search space holds overrides of the config, such as `"learner.gamma"` and `"seed"`.

    At each evaluation it reports `rating`, `score`, `win_rate/OPPONENT`, `updates` and the other metrics, with a
    checkpoint, which is a run's folder.
    With `device="gpu"` or `"cuda"`, a trial asks for `gpus` of them.
    """
    parts = Parts(agents, reward, network, loss, optimizer, device)
    _require_no_gpu_number(parts.device_name)
    # Other machines have neither the config's files nor a game that was registered here.
    text = _training.prepare(config, parts.on_cpu(), game=game, overrides=overrides).resolve()["config"]
    packed_parts = packed(parts, text)

    def boardgym_trial(values: dict[str, Any]) -> None:
        # Population-based training hands a trial the checkpoint of another, with other values.
        _train(text, {}, threads, packed_parts, overrides=values, retunes=True)

    return _with_resources(boardgym_trial, threads, parts.device_name, gpus)
