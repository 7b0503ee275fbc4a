#!/usr/bin/env python3
"""Train short Connect4 runs with one setting changed at a time, and print the ablation table of docs/results.md.

    scripts/ablation.py --trainer target/release/trainer Test_L*.txt

The files are scored positions, such as Pascal Pons's six benchmark sets. Finished runs are not trained again.
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

UPDATES = {
    "stage0_sparse": 360,
    "stage1_shaped": 360,
    "stage2_threatening": 360,
    "stage3_mixed": 1170,
    "stage4_threeway": 2250,
}
SHORT = [f"stages.{stage}.budget.updates={updates}" for stage, updates in UPDATES.items()] + [
    "evaluation.opponents=['mcts:100']",
    "evaluation.games=100",
]
EARLY_STAGES = list(UPDATES)[:4]
VARIANTS = {
    "shipped": [],
    "adam-only": ["learner.muon_scale=0"],
    "two-ply-labels": ["learner.label_search_states=0"],
    "bare-planes-no-labels": ["network.planes=basic", "learner.proven_label_weight=0"],
    "promotion": [f"stages.{stage}.evaluation={{every_updates=120,promote_at_win_rate=0.5}}" for stage in EARLY_STAGES],
}


def spread(values: list[float]) -> str:
    return f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("positions", nargs="+", type=Path)
    parser.add_argument("--trainer", default="trainer")
    parser.add_argument("--runs", default="runs/ablation", type=Path)
    parser.add_argument("--only", action="append", choices=VARIANTS)
    arguments = parser.parse_args()

    def trainer(*words: object) -> Any:
        command = [arguments.trainer, "--json", "--threads", "1", *map(str, words)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def mistakes(agent: str) -> float:
        reports = [trainer("eval", "--agent", agent, "--positions", path) for path in arguments.positions]
        return 100 * statistics.mean(float(report["mistake_rate"]) for report in reports)

    print("| Variant | Updates | Mistakes, % | Wins against `mcts:100`, % |\n|---|---|---|---|")
    for name in arguments.only or VARIANTS:
        settings = [word for setting in SHORT + VARIANTS[name] for word in ("--set", setting)]
        config = "configs/connect4/stage4_threeway.toml"
        runs = trainer("--runs", arguments.runs / name, "run", config, "--seeds", "1,2,3", *settings)["runs"]
        cells = [
            name,
            f"{statistics.mean(run['updates'] for run in runs):,.0f}",
            spread([mistakes(run["agent"]) for run in runs]),
            spread([100 * run["win_rates"]["mcts:100"] for run in runs]),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
