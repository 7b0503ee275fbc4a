#!/usr/bin/env python3
"""Trains a curriculum with shares of its budgets, and draws each network's strength against the CPU time that it took.

    scripts/scaling.py configs/stage4_threeway.toml --kind residual --shares 1/32 1/8 --opponent pretrained

Each point is a whole run through every stage. Its strength is the score against the opponent, from openings of four
random plies. After any stop, the same command goes on. The points go into a JSON file beside the figure, which keeps
those of earlier commands, so the curves can be added one at a time. It needs matplotlib.
"""

import argparse
import json
import statistics
import subprocess
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.ticker import NullFormatter

MATCH_SEED = 101


@dataclass(frozen=True)
class Point:
    kind: str
    share: float
    seed: int
    cpu_seconds: int
    score: float


def ask(arguments: argparse.Namespace, *words: object) -> Any:
    trainer = [arguments.trainer, "--json", f"--runs={arguments.runs}", f"--threads={arguments.threads}"]
    return json.loads(subprocess.run([*trainer, *map(str, words)], stdout=subprocess.PIPE, check=True).stdout)


def scaled_budgets(arguments: argparse.Namespace, share: Fraction) -> list[str]:
    settings = ask(arguments, "config", arguments.config)["settings"]
    budgets = [setting for setting in settings if ".budget." in setting["key"] and setting["value"] > 0]
    return [f"--set={budget['key']}={max(1, round(share * budget['value']))}" for budget in budgets]


def measure(arguments: argparse.Namespace, share: Fraction, seed: int) -> Point:
    config, kind = arguments.config, arguments.kind
    name = f"scaling-{config.parent.name}-{config.stem}-{kind}-{share.numerator}of{share.denominator}-seed{seed}"
    overrides = [f"--set=network.kind={kind}", *scaled_budgets(arguments, share)]
    agent = ask(arguments, "run", config, f"--name={name}", f"--seed={seed}", *overrides)["agent"]
    last_metrics = json.loads((arguments.runs / name / "metrics.jsonl").read_text().splitlines()[-1])
    match = [f"--opponent={arguments.opponent}", "--opening-plies=4", f"--games={arguments.games}"]
    result = ask(arguments, "eval", "--agent", agent, *match, f"--seed={MATCH_SEED}")
    return Point(kind, float(share), seed, round(last_metrics["cpu_seconds"]), round(100 * result["score"], 1))


def add(point: Point, table: Path) -> list[Point]:
    """All points of the table, in which this one takes the place of an earlier one of the same run."""
    known = [Point(**fields) for fields in json.loads(table.read_text())] if table.exists() else []
    by_run = {(one.kind, one.share, one.seed): one for one in [*known, point]}
    points = [by_run[run] for run in sorted(by_run)]
    table.write_text("[\n" + ",\n".join(json.dumps(asdict(one)) for one in points) + "\n]\n")
    return points


def draw(points: list[Point], out: Path) -> None:
    """A dot for each run, and a line through the means over the seeds."""
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7, 3.5), layout="constrained")
    for kind in sorted({point.kind for point in points}):
        own = [point for point in points if point.kind == kind]
        groups = [[point for point in own if point.share == share] for share in sorted({one.share for one in own})]
        times = [statistics.mean(point.cpu_seconds for point in group) for group in groups]
        scores = [statistics.mean(point.score for point in group) for group in groups]
        (line,) = axes.plot(times, scores, label=kind)
        axes.plot([point.cpu_seconds for point in own], [point.score for point in own], ".", color=line.get_color())
    axes.axhline(50, color="grey", lw=0.8, ls="--")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel="CPU seconds of training", ylabel="score against a fixed agent, %")
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("config", type=Path)
    parser.add_argument("--kind", choices=["lines", "residual", "simple"], default="lines")
    parser.add_argument("--shares", type=Fraction, nargs="+", required=True, help="of the budgets, such as 1/8")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--opponent", default="pretrained")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--trainer", default="trainer")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("scaling.svg"))
    arguments = parser.parse_args()
    if min(arguments.shares) <= 0:
        parser.error("--shares must be above 0")
    for share in arguments.shares:
        for seed in arguments.seeds:
            point = measure(arguments, share, seed)
            print(point, flush=True)
            draw(add(point, arguments.out.with_suffix(".json")), arguments.out)


if __name__ == "__main__":
    main()
