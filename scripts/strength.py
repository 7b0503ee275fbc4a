#!/usr/bin/env python3
"""Print the strength table of docs/results.md for the four shipped curricula, once they are trained.

    scripts/strength.py --trainer target/release/trainer --benchmark Test_L*.txt

The benchmark files are Pascal Pons's six Connect4 sets, with a score for each column.
"""

import argparse
import json
import math
import random
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

SEED = 101
RUNS = {
    "gomoku": "stage4_threeway",
    "connect4": "connect4-stage4_threeway",
    "aggression": "aggression-stage4_threeway",
    "aggression:5x5": "aggression-5x5-stage4_threeway",
}
VARIED_PLAYERS = ["random", "threatening:0.5", "strategic:0.5", "mcts:200", "perfect"]


def cell(rate: float, low: float, high: float) -> str:
    return f"{100 * rate:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def wilson(count: int, trials: int) -> str:
    rate, pull = count / trials, 1.96**2 / trials
    half = math.sqrt(pull * (rate * (1 - rate) + pull / 4))
    return cell(rate, max(0, (rate + pull / 2 - half) / (1 + pull)), (rate + pull / 2 + half) / (1 + pull))


class Trainer:
    def __init__(self, program: str) -> None:
        self.program = program

    def ask(self, *words: object, text: str = "") -> Any:
        command = [self.program, "--json", "--seed", str(SEED), *map(str, words)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, input=text, text=True).stdout)

    def match(self, measure: str, opponent: str, games: int, *options: str) -> Callable[[str], str]:
        def play(agent: str) -> str:
            result = self.ask("eval", "--agent", agent, "--opponent", opponent, "--games", games, *options)
            distinct = result["distinct_games"]
            return cell(result[measure], *result[f"{measure}_ci95"]) + f", {distinct} of {games}"

        return play

    def mistakes(self, files: list[Path]) -> Callable[[str], str]:
        def count(agent: str) -> str:
            reports = [self.ask("eval", "--agent", agent, "--positions", path) for path in files]
            mean = wilson(*(sum(report[key] for report in reports) for key in ("mistakes", "positions")))
            return f"{mean}; by set " + ", ".join(f"{100 * report['mistake_rate']:.1f}" for report in reports)

        return count

    def kept_wins(self, scratch: Path) -> Callable[[str], str]:
        """On one random position from each game of a tournament, where both a winning and a losing move are legal."""

        def count(agent: str) -> str:
            self.ask("tournament", "--game", "aggression", *VARIED_PLAYERS, "--games", 400, "--save", scratch)
            games = [line.split("#")[0].split() for line in scratch.read_text().splitlines()[1:]]
            rng = random.Random(SEED)
            positions = sorted({" ".join(moves[: rng.randrange(1, len(moves))]) for moves in games})
            report = self.ask("eval", "--agent", agent, "--positions", "-", text="\n".join(positions))
            decisive = report["decisive_positions"]
            return f"{wilson(decisive - report['mistakes'], decisive)}, {decisive} positions"

        return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trainer", default="trainer")
    parser.add_argument("--runs", default="runs", type=Path)
    parser.add_argument("--benchmark", nargs="+", type=Path, default=[])
    parser.add_argument("--game", action="append", choices=RUNS)
    arguments = parser.parse_args()
    trainer = Trainer(arguments.trainer)
    rows = [
        ("gomoku", "wins against `strategic:1.0`", trainer.match("win_rate", "strategic:1.0", 200)),
        ("gomoku", "score against `mcts:10000`", trainer.match("score", "mcts:10000", 100)),
        ("gomoku", "score against `minimax:4`", trainer.match("score", "minimax:4", 100)),
        ("gomoku", "the same after two random plies", trainer.match("score", "minimax:4", 100, "--opening-plies=2")),
        ("connect4", "mistakes on the benchmark", trainer.mistakes(arguments.benchmark)),
        ("connect4", "wins moving first against `perfect`", trainer.match("win_rate", "perfect", 100, "--seat=first")),
        (
            "aggression",
            "wins moving second against `perfect`",
            trainer.match("win_rate", "perfect", 500, "--seat=second"),
        ),
        ("aggression", "wins kept", trainer.kept_wins(arguments.runs / "varied-games.txt")),
        ("aggression:5x5", "score against `mcts:1000`", trainer.match("score", "mcts:1000", 100)),
    ]
    print("| Game | Measure, % | Network | `search:600` |\n|---|---|---|---|")
    for game, label, measure in rows:
        if game in (arguments.game or RUNS) and (arguments.benchmark or "benchmark" not in label):
            run = arguments.runs / RUNS[game]
            print(f"| {game} | {label} | {measure(str(run))} | {measure(f'search:600:{run}')} |", flush=True)


if __name__ == "__main__":
    main()
