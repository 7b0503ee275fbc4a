"""Runs as trials of Ray Tune. It needs `pip install "boardgym[ray]"`."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ray import tune

from . import _games, _training
from ._agents import PathLike
from ._games import Game
from ._players import Player

__all__ = ["trainable"]

# Handing checkpoints to Tune takes at most about this share of a trial's time.
CHECKPOINT_SHARE = 0.03
RUN = "run"


def _metrics(event: Mapping[str, Any]) -> dict[str, Any]:
    numbers = {key: value for key, value in event.items() if type(value) in (int, float)}
    win_rates = {f"win_rate/{opponent}": rate for opponent, rate in event.get("win_rates", {}).items()}
    return numbers | win_rates | {"stage": event["stage"]}


class _Reporter:
    """Each report has the latest of every metric, since schedulers want theirs in all of them."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._next_checkpoint = folder, 0.0
        self._node = os.getppid()
        self._latest: dict[str, Any] = {}
        if (metrics := folder / "metrics.jsonl").exists():
            for line in metrics.read_text("utf-8").split("\n")[:-1]:
                self._latest |= _metrics(json.loads(line))

    def __call__(self, event: Mapping[str, Any]) -> None:
        if os.getppid() != self._node:
            # Ray's node was killed, and would leave this worker training for nobody.
            os._exit(1)
        if event["event"] != "saved":
            self._latest |= _metrics(event)
        if event["event"] == "evaluation":
            tune.report(self._latest)
        elif event["event"] == "saved" and time.monotonic() >= self._next_checkpoint:
            self.checkpoint({"updates": event["updates"]})

    def checkpoint(self, more: Mapping[str, Any]) -> None:
        started = time.monotonic()
        tune.report(self._latest | dict(more), checkpoint=tune.Checkpoint.from_directory(self._folder))
        self._next_checkpoint = started + (time.monotonic() - started) / CHECKPOINT_SHARE


def _train(config: str | None, files: Mapping[str, bytes], threads: int, **options: Any) -> None:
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
        reporter = _Reporter(folder)
        summary = _training.prepare(source, runs=folder.parent, name=RUN, **options).run(threads, reporter, True)
        reporter.checkpoint({key: value for key, value in summary.items() if key != "agent"})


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

    It reports `score`, `win_rate/OPPONENT`, `updates` and the other metrics. A checkpoint is a run's folder.
    With `device="gpu"`, a trial asks for `gpus` of them.
    """
    # Other machines have neither the config's files nor a game that was registered here.
    resolved = _training.prepare(config, game=game, overrides=overrides, agents=agents, reward=reward).resolve()
    text, rules = resolved["config"], _games.portable(resolved["game"])

    def boardgym_trial(values: dict[str, Any]) -> None:
        _games.name_of(rules)
        _train(text, {}, threads, overrides=values, agents=agents, reward=reward, device=device)

    return _with_resources(boardgym_trial, threads, device, gpus)
