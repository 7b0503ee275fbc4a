#!/usr/bin/env python3
"""Times short copies of the shipped curricula: how the whole loop scales with threads, and the share outside updates.

Each stage is cut to a few updates, and its evaluation is cut in the same proportion. Figures are medians over rounds.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CURRICULA = [".", "connect4", "aggression", "aggression/5x5"]


def train(trainer: Path, config: Path, threads: int, updates: int) -> tuple[float, float]:
    """The seconds that a run took, and the share of them outside updates."""
    with tempfile.TemporaryDirectory() as runs:
        command = [str(trainer), "--json", "--runs", runs, "--threads", str(threads), "run", str(config)]
        command += ["--set", f"budget.updates={updates}", "--set", f"evaluation.games={max(1, updates // 5)}"]
        summary = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return summary["seconds"], 1 - summary["update_seconds"] / summary["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainer", type=Path, default=ROOT / "target/release/trainer")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--updates", type=int, default=80, help="for each stage")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    print(f"| curriculum | outside updates | {arguments.threads} threads against 1 |\n|---|---|---|")
    for folder in CURRICULA:
        config, shares, gains = Path("configs", folder, "stage4_threeway.toml"), [], []
        for _ in range(arguments.rounds):
            alone, _ = train(arguments.trainer, ROOT / config, 1, arguments.updates)
            together, share = train(arguments.trainer, ROOT / config, arguments.threads, arguments.updates)
            shares.append(share)
            gains.append(alone / together)
        print(f"| `{config}` | {statistics.median(shares):.0%} | {statistics.median(gains):.2f} |", flush=True)


if __name__ == "__main__":
    main()
