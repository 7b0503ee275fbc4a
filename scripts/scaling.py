#!/usr/bin/env python3
"""Trains each config, keeps its network at each doubling of the CPU time, and draws its strength.

    scripts/scaling.py configs/connect4/stage4_threeway.toml --out scaling.svg

Strength is the score against the game's shipped agent, from openings of four random plies. After any stop, the same
command goes on. The points go into a JSON file beside the figure, which keeps the curves of other configs, so long runs
can be added one at a time. It needs matplotlib.
"""

import argparse
import json
import math
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.ticker import NullLocator

MATCH_SEED = 101
INTERRUPTED = 130

Point = dict[str, float]


class Run:
    def __init__(self, trainer: list[str], config: Path, runs: Path, seed: int | None) -> None:
        self.trainer, self.config = trainer, config
        self.seed_flags = [] if seed is None else [f"--seed={seed}"]
        self.folder = runs / f"scaling-{config.parent.name}-{config.stem}{'' if seed is None else f'-seed{seed}'}"
        self.kept = self.folder / "doublings"

    def ask(self, *words: object) -> Any:
        return json.loads(subprocess.run([*self.trainer, *map(str, words)], stdout=subprocess.PIPE, check=True).stdout)

    def cpu_minutes(self) -> float:
        metrics = self.folder / "metrics.jsonl"
        whole_lines = metrics.read_text().split("\n")[:-1] if metrics.exists() else []
        return float(json.loads(whole_lines[-1])["cpu_seconds"]) / 60 if whole_lines else 0.0

    def train(self, until_minutes: float) -> bool:
        """Whether the run came to its end."""
        command = [*self.trainer, *self.seed_flags, "run", str(self.config), "--name", self.folder.name]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and self.cpu_minutes() < until_minutes:
                time.sleep(1)
            process.terminate()
        if process.returncode not in (0, INTERRUPTED):
            raise SystemExit(f"{self.config}: the trainer ended with status {process.returncode}")
        return process.returncode == 0

    def doublings(self, minutes: float) -> list[tuple[Path, float]]:
        """The checkpoint at each doubling of the time and at the end, with the CPU minutes that it took."""
        kept: list[tuple[Path, float]] = []
        while True:
            checkpoint, record_file = self.kept / f"{minutes:g}.ckpt", self.kept / f"{minutes:g}.json"
            if not record_file.exists():
                is_last = self.train(minutes)
                self.kept.mkdir(exist_ok=True)
                shutil.copy(self.folder / "latest.ckpt", checkpoint)
                record_file.write_text(json.dumps({"minutes": self.cpu_minutes(), "is_last": is_last}))
            record = json.loads(record_file.read_text())
            if record["is_last"]:
                # The end takes the place of a doubling that is close before it.
                earlier = [point for point in kept if point[1] * math.sqrt(2) < record["minutes"]]
                return [*earlier, (checkpoint, record["minutes"])]
            kept.append((checkpoint, record["minutes"]))
            minutes *= 2


def measure(run: Run, first_minutes: float, games: int) -> list[Point]:
    match = ["--opponent=pretrained", "--opening-plies=4", f"--games={games}", f"--seed={MATCH_SEED}"]
    points = []
    for checkpoint, minutes in run.doublings(first_minutes):
        result = run.ask("eval", "--agent", checkpoint, *match)
        score, low, high = (round(100 * share, 1) for share in (result["score"], *result["score_ci95"]))
        print(f"{run.config}: {minutes:.1f} CPU minutes, {score} ({low}-{high})", flush=True)
        points.append({"cpu_minutes": round(minutes, 2), "score": score, "low": low, "high": high})
    return points


def draw(curves: dict[str, list[Point]], out: Path) -> None:
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7, 3.5), layout="constrained")
    for label, points in curves.items():
        times, scores, lows, highs = ([one[key] for one in points] for key in ("cpu_minutes", "score", "low", "high"))
        (line,) = axes.plot(times, scores, "o-", label=label)
        axes.fill_between(times, lows, highs, color=line.get_color(), alpha=0.15, lw=0)
    axes.axhline(50, color="grey", lw=0.8, ls="--")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel="CPU minutes", ylabel="score against the shipped agent, %")
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("configs", type=Path, nargs="+")
    parser.add_argument("--trainer", default="trainer")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, help="of the training, in place of the config's")
    parser.add_argument("--first-minutes", type=float, default=1.0, help="the CPU time of the first point")
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--out", type=Path, default=Path("scaling.svg"))
    arguments = parser.parse_args()
    if not arguments.first_minutes > 0:
        parser.error("--first-minutes must be above 0")
    trainer = [arguments.trainer, "--json", f"--runs={arguments.runs}", f"--threads={arguments.threads}"]
    runs = [Run(trainer, config, arguments.runs, arguments.seed) for config in arguments.configs]
    for run in runs:
        run.ask("config", run.config)  # a mistake in a later config should not take hours to show
    table = arguments.out.with_suffix(".json")
    for run in runs:
        points = measure(run, arguments.first_minutes, arguments.games)
        curves = json.loads(table.read_text()) if table.exists() else {}
        curves[f"{run.config.parent.name}/{run.config.name}"] = points
        table.write_text(json.dumps(curves, indent=1) + "\n")
        draw(curves, arguments.out)


if __name__ == "__main__":
    main()
