"""A sweep's trials on Ray Tune, with their runs brought back to its folder."""

import contextlib
import logging
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from . import _native
from ._parts import Parts
from ._trials import packed
from .ray import _is_gpu, _Reporter, _require_no_gpu_number, _train, _with_resources

# A trial goes on after losing its machine up to this often.
MAX_FAILURES = 5
NO_LOGGERS = "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS"
# Handing checkpoints to Tune takes at most about this share of a trial's time.
CHECKPOINT_SHARE = 0.03

Result = dict[str, Any]
# A config that stands alone, or else the files of a run that has begun; and its packed parts.
Start = tuple[str | None, dict[str, bytes], bytes]


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _files(folder: Path) -> dict[str, bytes]:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _bring_back(source: Path, folder: Path) -> None:
    """`latest.ckpt` is the truth of a run, so it comes last."""
    for path in sorted(filter(Path.is_file, source.rglob("*")), key=lambda path: path.name == "latest.ckpt"):
        target = folder / path.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        os.replace(shutil.copy(path, target.with_name(f"{target.name}.partial")), target)


class _TimedReporter(_Reporter):
    """No scheduler reads a sweep's reports, so they go by the clock and not by evaluations."""

    _next_report = 0.0

    def _is_due(self) -> bool:
        return time.monotonic() >= self._next_report

    def report(self, more: Mapping[str, Any]) -> None:
        started = time.monotonic()
        super().report(more)
        self._next_report = started + (time.monotonic() - started) / CHECKPOINT_SHARE


class _Collector(tune.Callback):
    """Keeps each trial's latest checkpoint in the sweep's folder, so that the same command resumes after any kill."""

    def __init__(self, folders: dict[int, Path], total: int) -> None:
        self.folders, self.total = folders, total
        self.errors: dict[int, str] = {}
        self.ended: set[int] = set()

    def on_checkpoint(self, iteration: int, trials: Any, trial: Any, checkpoint: Any, **info: Any) -> None:
        with checkpoint.as_directory() as source:
            _bring_back(Path(source), self.folders[trial.config["trial"]])

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._end(trial.config["trial"], trial.last_result.get("error"))

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._end(trial.config["trial"], str(trial.get_error() or "Ray lost the trial").strip().splitlines()[-1])

    def _end(self, index: int, error: str | None) -> None:
        self.ended.add(index)
        if error:
            self.errors[index] = error
            _note(f"{self.folders[index].name} failed: {error}")
        _note(f"{self.total - len(self.folders) + len(self.ended)} of {self.total} trials")


def _require_no_client(address: str) -> None:
    """Through Ray Client all of Tune runs on the cluster, and so could not write to the sweep's folder."""
    resolved = os.environ.get("RAY_ADDRESS", address) if address == "auto" else address
    if resolved.lower().startswith("ray://"):
        raise ValueError(
            f"through {resolved} the results would stay on the cluster: run this on one of its machines, "
            "with the address that `ray start` printed"
        )


def _require_shared(storage: str) -> None:
    """Tune would only find out at a trial's first checkpoint on each machine."""
    os.makedirs(storage, exist_ok=True)
    sees = ray.remote(num_cpus=0)(lambda path: os.path.exists(path) and os.access(os.path.dirname(path), os.W_OK))
    with tempfile.NamedTemporaryFile(dir=storage) as marker:
        for node in ray.nodes():
            if not node["Alive"] or "CPU" not in node["Resources"]:
                continue
            # If the machine is lost meanwhile, another answers for it.
            there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
            if not ray.get(sees.options(scheduling_strategy=there).remote(marker.name)):
                raise ValueError(
                    f"the machine {node['NodeManagerHostname']} does not share {storage}: "
                    "give --ray-storage a folder or URI that all machines can write"
                )


def _connect(address: str, stack: contextlib.ExitStack) -> None:
    """A Ray that the user's program has started serves as it is, and stays."""
    if ray.is_initialized():
        if address not in ("local", "auto"):
            raise ValueError(f"this program is connected to a Ray already, so write ray=True, not {address!r}")
        return
    stack.callback(ray.shutdown)
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, include_dashboard=None)
    except ConnectionError as error:
        raise ValueError(f"no Ray answers at {address}: {error}") from error


def _require_resources(address: str, threads: int, device: str) -> None:
    # The machines of a cluster at an address may be yet to come.
    for kind, count in {"CPU": threads, "GPU": _is_gpu(device)}.items():
        if count > max(node["Resources"].get(kind, 0) for node in ray.nodes()):
            if address == "local":
                raise ValueError(f"a trial needs {count:d} {kind}, which Ray does not find here")
            _note(f"waiting for a machine with {count:d} {kind}")


def _tune(starts: dict[int, Start], collector: _Collector, threads: int, device: str, storage: str) -> None:
    kept = {index: ray.put(start) for index, start in starts.items()}

    def boardgym_trial(values: dict[str, Any], kept: dict[int, Any]) -> None:
        try:
            config, files, packed_parts = ray.get(kept[values["trial"]])
            _train(config, files, threads, packed_parts, _TimedReporter)
        except Exception as error:
            # A GPU may have been lost, so a new worker tries again. On a CPU that would end the same way.
            if _is_gpu(device) and isinstance(error, RuntimeError):
                raise
            tune.report({"error": str(error)})

    if "://" not in storage:
        storage = os.path.abspath(storage)
        _require_shared(storage)
    settings = tune.RunConfig(
        storage_path=storage,
        callbacks=[collector],
        verbose=0,
        checkpoint_config=tune.CheckpointConfig(num_to_keep=2),
        failure_config=tune.FailureConfig(max_failures=MAX_FAILURES),
    )
    trainable = _with_resources(tune.with_parameters(boardgym_trial, kept=kept), threads, device)
    space = {"trial": tune.grid_search(list(starts))}
    # A process keeps its GPU, even a lost one.
    search = tune.TuneConfig(reuse_actors=not _is_gpu(device))
    tune.Tuner(trainable, param_space=space, tune_config=search, run_config=settings).fit()


def run_on_ray(
    plan: _native.Sweep, address: str, storage: str | None, threads: int, parts: Sequence[Parts]
) -> list[Result]:
    """`parts` has those of each trial."""
    device = parts[0].device_name
    _require_no_client(address)
    _require_no_gpu_number(device)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    trials = plan.trials()
    results: dict[int, Result] = {}
    starts: dict[int, Start] = {}
    folders = [plan.folder() / trial["run"] for trial in trials]
    for index, folder in enumerate(folders):
        if (config := plan.portable_config(index)) is not None:
            starts[index] = (config, {}, packed(parts[index], config))
        elif result := plan.begin(index):
            results[index] = result
        else:
            starts[index] = (None, _files(folder), packed(parts[index], (folder / "config.toml").read_text("utf-8")))
    collector = _Collector({index: folders[index] for index in starts}, len(trials))
    if starts:
        with tempfile.TemporaryDirectory(prefix="ray-", dir=plan.folder()) as scratch, contextlib.ExitStack() as stack:
            stack.enter_context(contextlib.suppress(KeyboardInterrupt))
            # Only for this sweep: the caller's own use of Tune needs its loggers.
            if NO_LOGGERS not in os.environ:
                os.environ[NO_LOGGERS] = "1"
                stack.callback(os.environ.pop, NO_LOGGERS)
            _connect(address, stack)
            _require_resources(address, threads, device)
            if threading.current_thread() is threading.main_thread():
                before = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
                stack.callback(signal.signal, signal.SIGTERM, before)
            _tune(starts, collector, threads, device, storage or scratch)
    for index in starts:
        error = collector.errors.get(index)
        finished = plan.begin(index) if index in collector.ended and not error else None
        results[index] = finished or trials[index] | {"state": "failed" if error else "stopped", "error": error}
    return [results[index] for index in range(len(trials))]
