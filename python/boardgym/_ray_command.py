"""What `trainer sweep --ray` becomes: the sweep's trials on Ray Tune, with their runs brought back to its folder."""

import contextlib
import json
import logging
import os
import shutil
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from . import _native
from .ray import _Reporter, _require_no_gpu_number, _train, _with_resources

# A trial goes on after losing its machine up to this often.
MAX_FAILURES = 5
# Handing checkpoints to Tune takes at most about this share of a trial's time.
CHECKPOINT_SHARE = 0.03

Result = dict[str, Any]
# A config that stands alone, or else the files of a run that has begun.
Start = tuple[str | None, dict[str, bytes]]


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


def _connect(request: dict[str, Any]) -> None:
    try:
        ray.init(request["address"], log_to_driver=False, logging_level=logging.ERROR, include_dashboard=None)
    except ConnectionError as error:
        raise ValueError(f"no Ray answers at {request['address']}: {error}") from error
    # The machines of a cluster at an address may be yet to come.
    needed = {"CPU": request["threads"], "GPU": request["device"] == "gpu"}
    for kind, count in needed.items():
        if count > max(node["Resources"].get(kind, 0) for node in ray.nodes()):
            if request["address"] == "local":
                raise ValueError(f"a trial needs {count:d} {kind}, which Ray does not find here")
            _note(f"waiting for a machine with {count:d} {kind}")


def _tune(starts: dict[int, Start], collector: _Collector, request: Result, scratch: str) -> None:
    threads, device = request["threads"], request["device"]
    kept = {index: ray.put(start) for index, start in starts.items()}

    def boardgym_trial(values: dict[str, Any], kept: dict[int, Any]) -> None:
        try:
            config, files = ray.get(kept[values["trial"]])
            _train(config, files, threads, device, _TimedReporter)
        except (ValueError, RuntimeError) as error:
            # A GPU may have been lost, so a new worker tries again. On a CPU that would end the same way.
            if device == "gpu" and isinstance(error, RuntimeError):
                raise
            tune.report({"error": str(error)})

    storage = request["storage"] or scratch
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
    search = tune.TuneConfig(reuse_actors=device != "gpu")
    tune.Tuner(trainable, param_space=space, tune_config=search, run_config=settings).fit()


def _run(plan: _native.Sweep, request: Result) -> list[Result]:
    trials = plan.trials()
    results: dict[int, Result] = {}
    starts: dict[int, Start] = {}
    folders = [plan.folder() / trial["run"] for trial in trials]
    for index, folder in enumerate(folders):
        if (config := plan.portable_config(index)) is not None:
            starts[index] = (config, {})
        elif result := plan.begin(index):
            results[index] = result
        else:
            starts[index] = (None, _files(folder))
    collector = _Collector({index: folders[index] for index in starts}, len(trials))
    if starts:
        with tempfile.TemporaryDirectory(prefix="ray-", dir=plan.folder()) as scratch, contextlib.ExitStack() as stack:
            stack.enter_context(contextlib.suppress(KeyboardInterrupt))
            stack.callback(ray.shutdown)
            _connect(request)
            signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
            _tune(starts, collector, request, scratch)
    for index in starts:
        error = collector.errors.get(index)
        finished = plan.begin(index) if index in collector.ended and not error else None
        results[index] = finished or trials[index] | {"state": "failed" if error else "stopped", "error": error}
    return [results[index] for index in range(len(trials))]


def main() -> int:
    request = json.loads(sys.argv[1])
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("TUNE_DISABLE_AUTO_CALLBACK_LOGGERS", "1")
    place = (request["runs"], request["name"])
    try:
        _require_no_client(request["address"])
        _require_no_gpu_number(request["device"])
        # `trainer` has given the warnings already.
        with warnings.catch_warnings(action="ignore"):
            plan = _native.Sweep(request["file"], place, None, request["threads"], "cpu")
        with contextlib.redirect_stdout(sys.stderr):
            results = _run(plan, request)
    except ValueError as error:
        _note(f"error: {error}")
        return 2
    return plan.print(results, "--json" in sys.argv[2:])


if __name__ == "__main__":
    sys.exit(main())
