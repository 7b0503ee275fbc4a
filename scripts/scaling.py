#!/usr/bin/env python3
"""Trains each config, keeps its network at each doubling of the updates, and draws strength against CPU time.

    scripts/scaling.py configs/valued/connect4.toml --out scaling.svg

Strength is the score against the game's shipped agent, from openings of four random plies. After any stop, the same
command goes on. It needs matplotlib.
"""

import argparse
import json
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.ticker import NullLocator

SEED = 101


class Run:
    def __init__(self, trainer: list[str], config: Path, runs: Path) -> None:
        self.trainer, self.config = trainer, config
        self.folder = runs / f"scaling-{config.parent.name}-{config.stem}"
        self.kept = self.folder / "doublings"

    def ask(self, *words: object) -> Any:
        return json.loads(subprocess.run([*self.trainer, *map(str, words)], stdout=subprocess.PIPE, check=True).stdout)

    def total_updates(self) -> int:
        settings = self.ask("config", self.config)["settings"]
        budgets = [int(setting["value"]) for setting in settings if setting["key"].endswith(".budget.updates")]
        if not all(budgets):
            raise SystemExit(f"{self.config}: every stage needs a budget.updates")
        return sum(budgets)

    def progress(self) -> Any:
        metrics = self.folder / "metrics.jsonl"
        whole_lines = metrics.read_text().split("\n")[:-1] if metrics.exists() else []
        return json.loads(whole_lines[-1]) if whole_lines else {"updates": 0}

    def train(self, until: int | None, threads: int) -> None:
        command = [*self.trainer, f"--threads={threads}", "run", str(self.config), "--name", self.folder.name]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and (until is None or self.progress()["updates"] < until):
                time.sleep(1)
            process.terminate()
        if process.returncode not in ((0,) if until is None else (0, 130)):
            raise SystemExit(f"{self.config}: the trainer ended with status {process.returncode}")

    def keep(self, updates: int, is_last: bool, threads: int) -> tuple[Path, float]:
        """The checkpoint after about so many updates, and the CPU minutes that it took."""
        checkpoint, record = self.kept / f"{updates}.ckpt", self.kept / f"{updates}.json"
        if not record.exists():
            self.train(None if is_last else updates, threads)
            self.kept.mkdir(exist_ok=True)
            shutil.copy(self.folder / "latest.ckpt", checkpoint)
            record.write_text(json.dumps(self.progress()))
        return checkpoint, json.loads(record.read_text())["cpu_seconds"] / 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("configs", type=Path, nargs="+")
    parser.add_argument("--trainer", default="trainer")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--doublings", type=int, default=5)
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--out", type=Path, default=Path("scaling.svg"))
    arguments = parser.parse_args()
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7, 3.5), layout="constrained")
    runs = [
        Run([arguments.trainer, "--json", f"--runs={arguments.runs}"], c, arguments.runs) for c in arguments.configs
    ]
    match = ["--opponent=pretrained", "--opening-plies=4", f"--games={arguments.games}", f"--seed={SEED}"]
    for run, total in [(run, run.total_updates()) for run in runs]:
        points = []
        for halvings in range(arguments.doublings, -1, -1):
            checkpoint, minutes = run.keep(total >> halvings, halvings == 0, arguments.threads)
            result = run.ask("eval", "--agent", checkpoint, *match)
            score, low, high = (100 * share for share in (result["score"], *result["score_ci95"]))
            print(f"{run.config}: {minutes:.1f} CPU minutes, {score:.1f} ({low:.1f}-{high:.1f})", flush=True)
            points.append((minutes, score, low, high))
        times, scores, lows, highs = zip(*points, strict=True)
        (line,) = axes.plot(times, scores, "o-", label=f"{run.config.parent.name}/{run.config.name}")
        axes.fill_between(times, lows, highs, color=line.get_color(), alpha=0.15, lw=0)
    axes.axhline(50, color="grey", lw=0.8, ls="--")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel="CPU minutes", ylabel="score against the shipped agent, %")
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(arguments.out)


if __name__ == "__main__":
    main()
