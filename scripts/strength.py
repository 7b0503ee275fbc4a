#!/usr/bin/env python3
"""Print the strength table of docs/results.md for the shipped agents, or for an --agent of one --game.

    scripts/strength.py --trainer target/release/trainer --benchmark Test_L*.txt

The benchmark files are Pascal Pons's six Connect4 sets, with a score for each column.
"""

import argparse
import json
import math
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

SEED = 101
GAMES = ["gomoku", "gomoku:15x15", "connect4", "connect4:4x4x4", "aggression", "aggression:5x5"]
VARIED_PLAYERS = ["random", "threatening:0.5", "strategic:0.5", "mcts:200", "perfect"]


def cell(rate: float, low: float, high: float) -> str:
    return f"{100 * rate:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def wilson(count: int, trials: int) -> str:
    rate, pull = count / trials, 1.96**2 / trials
    half = math.sqrt(pull * (rate * (1 - rate) + pull / 4))
    return cell(rate, max(0, (rate + pull / 2 - half) / (1 + pull)), (rate + pull / 2 + half) / (1 + pull))


class Trainer:
    def __init__(self, program: str) -> None:
        self.program, self.game = program, ""

    def ask(self, *words: object, text: str = "") -> Any:
        command = [self.program, "--json", "--seed", str(SEED), *map(str, words), "--game", self.game]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, input=text, text=True).stdout)

    def match(self, measure: str, opponent: str, games: int, *options: str) -> Callable[[str], str]:
        def play(agent: str) -> str:
            result = self.ask("eval", "--agent", agent, "--opponent", opponent, "--games", games, *options)
            return cell(result[measure], *result[f"{measure}_ci95"])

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
            self.ask("tournament", *VARIED_PLAYERS, "--games", 400, "--save", scratch)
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
    parser.add_argument("--agent", default="pretrained")
    parser.add_argument("--benchmark", nargs="+", type=Path, default=[])
    parser.add_argument("--game", action="append", choices=GAMES)
    arguments = parser.parse_args()
    trainer = Trainer(arguments.trainer)
    scratch, paired = tempfile.TemporaryDirectory(), "--opening-plies=2"
    rows = [
        ("gomoku", "Score against `strategic:1.0`", trainer.match("score", "strategic:1.0", 100, paired)),
        ("gomoku", "Score against `minimax:4`", trainer.match("score", "minimax:4", 100, paired)),
        ("gomoku:15x15", "Score against `minimax:2`", trainer.match("score", "minimax:2", 60, paired)),
        ("connect4", "Mistakes on the benchmark", trainer.mistakes(arguments.benchmark)),
        ("connect4", "Score against `mcts:1000`", trainer.match("score", "mcts:1000", 100, paired)),
        ("connect4:4x4x4", "Score against `mcts:1000`", trainer.match("score", "mcts:1000", 100, paired)),
        ("aggression", "Wins kept", trainer.kept_wins(Path(scratch.name, "games.txt"))),
        ("aggression:5x5", "Score against `mcts:1000`", trainer.match("score", "mcts:1000", 100, "--opening-plies=0")),
    ]
    print("| Game | In % | Network | `search:100` |\n|---|---|---|---|")
    for game, label, measure in rows:
        if game in (arguments.game or GAMES) and (arguments.benchmark or "benchmark" not in label):
            trainer.game = game
            cells = [measure(agent) for agent in (arguments.agent, f"search:100:{arguments.agent}")]
            print(f"| `{game}` | {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
