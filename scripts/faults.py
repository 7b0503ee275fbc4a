#!/usr/bin/env python3
"""The checks of a run's safety that are too slow for the tests. Linux only.

kills   Kill a run at 200 random moments. It must end with the weights and metrics of an unbroken one.
length  Train a tiny network for ten times the usual updates. Memory must stay flat and time grow in proportion.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

CONFIG = Path(__file__).resolve().parents[1] / "configs/smoke.toml"
KILLS = 200
USUAL_UPDATES = 17_500
STAGES = 5


def start(trainer: str, runs: Path, *settings: str) -> subprocess.Popen[bytes]:
    command = [trainer, "--json", "--threads", "1", "--runs", str(runs), "run", str(CONFIG), "--name", "run"]
    command += [f"--set={setting}" for setting in ["game=gomoku:6x6:4", "evaluation.games=4", *settings]]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def metrics(runs: Path) -> list[dict[str, Any]]:
    return [json.loads(line) | {"seconds": None} for line in (runs / "run/metrics.jsonl").read_text().splitlines()]


def require(holds: bool, claim: str) -> None:
    print("ok:" if holds else "FAILED:", claim, flush=True)
    if not holds:
        raise SystemExit(1)


def kills(trainer: str, folder: Path) -> None:
    """A run that ends before the kills do is checked, and then begun again."""
    settings = ["budget.updates=60", "evaluation.every_updates=25", "output.metrics_every_updates=3"]
    expected = json.loads(start(trainer, folder / "whole", *settings).communicate()[0])["weights_sha256"]
    rng, killed, during_a_write, finished = random.Random(0), 0, 0, 0
    while True:
        runs = folder / f"broken-{finished}"
        process, started = start(trainer, runs, *settings, "output.checkpoint_every_seconds=0"), time.time()
        try:
            output = process.communicate(timeout=rng.uniform(0, 0.25) if killed < KILLS else None)[0]
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
            killed += 1
            during_a_write += any(path.stat().st_ctime > started for path in runs.rglob("*.partial"))
            continue
        finished += 1
        require(process.returncode == 0 and json.loads(output)["weights_sha256"] == expected, "the same weights")
        require(metrics(runs) == metrics(folder / "whole"), f"the same metrics, after {killed} kills")
        if killed == KILLS:
            return print(f"{during_a_write} of the kills left a checkpoint half written")


def length(trainer: str, folder: Path) -> None:
    tiny = ["network.residual={blocks=0,channels=8}", "learner={batch_size=8,transitions_per_update=8}"]
    tiny += ["learner={muon_scale=0,label_search_states=20}", "output.checkpoint_every_seconds=5"]
    measures = []
    for updates in [USUAL_UPDATES, 10 * USUAL_UPDATES]:
        runs = folder / str(updates)
        _, status, usage = os.wait4(start(trainer, runs, *tiny, f"budget.updates={updates // STAGES}").pid, 0)
        stored = sum(path.stat().st_size for path in runs.rglob("*.ckpt"))
        measures.append((usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime, stored / 1e6))
        require(
            status == 0, "{} updates: {:.0f} MB, {:.1f} CPU s, {:.1f} MB of checkpoints".format(updates, *measures[-1])
        )
    memory, seconds, stored_ratio = (long / short for short, long in zip(*measures, strict=True))
    require(
        memory < 1.3 and stored_ratio < 1.3, f"{memory:.2f} times the memory, {stored_ratio:.2f} times the checkpoints"
    )
    require(seconds < 13, f"{seconds:.1f} times the time")


if __name__ == "__main__":
    checks = {"kills": kills, "length": length}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--trainer", default="target/release/trainer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        checks[arguments.check](arguments.trainer, Path(scratch))
