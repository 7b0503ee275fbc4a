#!/usr/bin/env python3
"""Train short runs with one setting changed at a time, and print the ablation table of docs/results.md.

    scripts/ablation.py --trainer target/release/trainer Test_L*.txt

The files are scored Connect4 positions, such as Pascal Pons's six benchmark sets. Finished runs are not trained again.
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

STAGES = ["stage0_sparse", "stage1_shaped", "stage2_threatening", "stage3_mixed", "stage4_threeway"]


def budgets(*updates: int) -> list[str]:
    return [f"stages.{stage}.budget.updates={count}" for stage, count in zip(STAGES, updates, strict=True)]


CONFIGS = {"connect4": "configs/connect4/stage4_threeway.toml", "gomoku": "configs/stage4_threeway.toml"}
SHORT = {
    "connect4": [*budgets(360, 360, 360, 1170, 2250), "evaluation={opponents=['mcts:100'],games=100}"],
    "gomoku": [*budgets(250, 100, 250, 1500, 2900), "evaluation={opponents=['strategic:1.0'],games=100}"],
}
PROMOTION = [f"stages.{stage}.evaluation={{every_updates=120,promote_at_win_rate=0.5}}" for stage in STAGES[:4]]
VARIANTS = {
    "connect4/shipped": [],
    "connect4/adam-only": ["learner.muon_scale=0"],
    "connect4/two-ply-labels": ["learner.label_search_states=0"],
    "connect4/bare-planes-no-labels": ["network.planes=basic", "learner.proven_label_weight=0"],
    "connect4/promotion": PROMOTION,
    "connect4/no-random-openings": ["play.max_opening_plies=0"],
    "gomoku/shipped": [],
    "gomoku/one-step": ["replay.lambda=0"],
    "gomoku/extended-planes": ["network.planes=extended"],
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

    def score(agent: str, opponent: str, games: int, opening_plies: int) -> float:
        options = ["--games", games, "--opening-plies", opening_plies, "--seed", 101]
        return 100 * float(trainer("eval", "--agent", agent, "--opponent", opponent, *options)["score"])

    def train(name: str) -> Any:
        game = name.split("/")[0]
        settings = [word for setting in SHORT[game] + VARIANTS[name] for word in ("--set", setting)]
        return trainer("--runs", arguments.runs / name, "run", CONFIGS[game], "--seeds", "1,2,3", *settings)["runs"]

    print("| Variant | Updates | Mistakes | Wins, `mcts:100` | Score, `minimax:4` | Score, as shipped |")
    print("|---|---|---|---|---|---|")
    for name in arguments.only or VARIANTS:
        runs = train(name)
        agents = [run["agent"] for run in runs]
        if name.startswith("connect4"):
            wins = [100 * run["win_rates"]["mcts:100"] for run in runs]
            results = [spread([mistakes(agent) for agent in agents]), spread(wins), "", ""]
        else:
            # From the empty board, the results would turn on a few opening lines.
            pairs = zip(agents, train("gomoku/shipped"), strict=True)
            duels = [score(agent, shipped["agent"], 400, 4) for agent, shipped in pairs]
            results = ["", "", spread([score(agent, "minimax:4", 200, 2) for agent in agents]), spread(duels)]
        updates = statistics.mean(run["updates"] for run in runs)
        print(f"| {name} | {updates:,.0f} | {' | '.join(results)} |", flush=True)


if __name__ == "__main__":
    main()
