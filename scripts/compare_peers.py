#!/usr/bin/env python3
"""Times `trainer bench` beside PyTorch, Pgx and OpenSpiel, and prints the tables of docs/performance.md.

Needs `pip install './python[torch]' pgx open_spiel` and an idle machine. Rounds alternate between the two sides,
since a machine's speed drifts, and each figure is the median over the rounds.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parent
PEER_ENVIRONMENTS = {"connect4": "Pgx", "gomoku": "OpenSpiel"}

Figures = dict[str, Any]


def measure(*command: str | Path) -> Figures:
    figures: Figures = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return figures


def median(rounds: list[Figures], table: str, key: str) -> float:
    return float(statistics.median(figures[table][key] for figures in rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainer", type=Path, default=SCRIPTS.parent / "target/release/trainer")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    ours, single, peers = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        exported = Path(scratch, "gomoku.safetensors")
        # PyTorch must time the main config's network, and the shipped agent is wider.
        config = SCRIPTS.parent / "configs/stage4_threeway.toml"
        brief = ["--set=budget.updates=1", "--set=evaluation.games=2"]
        run = measure(arguments.trainer, "--json", "--runs", scratch, "run", config, *brief)
        measure(arguments.trainer, "--json", "export", "--agent", run["agent"], "--out", exported)
        for _ in range(arguments.rounds):
            ours.append(measure(arguments.trainer, "--json", "bench"))
            peers.append(measure(sys.executable, SCRIPTS / "peers.py", str(ours[0]["batch"]), exported))
            single.append(measure(arguments.trainer, "--json", "--threads", "1", "bench", "--seconds", "1"))

    print("| network | update, ms | PyTorch, ms | times as fast | on one thread, ms | one position, ms |")
    print("|---|---|---|---|---|---|")
    for name in ours[0]["update_ms"]:
        mine, theirs, alone = (median(rounds, "update_ms", name) for rounds in (ours, peers, single))
        latency = median(ours, "latency_ms", name)
        print(f"| `{name}` | {mine:.1f} | {theirs:.1f} | {theirs / mine:.2f} | {alone:.1f} | {latency:.2f} |")
    print("\n| game | million plies a second | peer | times as fast |\n|---|---|---|---|")
    for name in ours[0]["plies_per_second"]:
        mine, comparison = median(ours, "plies_per_second", name), "|"
        if name in PEER_ENVIRONMENTS:
            theirs = median(peers, "plies_per_second", name)
            comparison = f"{PEER_ENVIRONMENTS[name]} {theirs / 1e6:.2f} | {mine / theirs:.1f}"
        print(f"| {name} | {mine / 1e6:.1f} | {comparison} |")
    print(f"\n{ours[0]['threads']} threads; peak memory {ours[0]['peak_memory_mb']} MB")


if __name__ == "__main__":
    main()
