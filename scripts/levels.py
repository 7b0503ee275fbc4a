#!/usr/bin/env python3
"""Print the table of docs/agents.md: each level's score against the one below, and the time of level 8's first move.

scripts/levels.py --trainer target/release/trainer [--game GAME]…
"""

import argparse
import json
import resource
import subprocess
from typing import Any

SEED = 101
GAMES = ["gomoku", "gomoku:15x15", "connect4", "connect4:4x4x4", "aggression", "aggression:5x5"]
TOP = 8


def ask(trainer: str, game: str, *words: object) -> Any:
    command = [trainer, "--json", "--threads", "1", "--seed", str(SEED), *map(str, words), "--game", game]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)


def score(trainer: str, game: str, level: int, games: int) -> str:
    # In Aggression, random amounts all but decide a game.
    opening = ["--opening-plies", 0] if game.startswith("aggression") else []
    pair = ["--agent", f"level:{level}", "--opponent", f"level:{level - 1}"]
    return f"{100 * ask(trainer, game, 'eval', *pair, '--games', games, *opening)['score']:.0f}"


def first_move_seconds(trainer: str, game: str) -> float:
    """The empty board has the most moves to value, and nothing is proven there."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ask(trainer, game, "analyze", "--agent", f"level:{TOP}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trainer", default="trainer")
    parser.add_argument("--game", action="append")
    parser.add_argument("--games", type=int, default=400, help="for each step but the last")
    parser.add_argument("--top-games", type=int, default=40, help="for the last step, which takes far longer")
    arguments = parser.parse_args()
    print("| Game |", " | ".join(str(level) for level in range(2, TOP + 1)), "| CPU seconds |")
    print("|---" * (TOP + 1) + "|")
    for game in arguments.game or GAMES:
        scores = [score(arguments.trainer, game, level, arguments.games) for level in range(2, TOP)]
        scores.append(score(arguments.trainer, game, TOP, arguments.top_games))
        print(f"| `{game}` |", " | ".join(scores), f"| {first_move_seconds(arguments.trainer, game):.1f} |", flush=True)


if __name__ == "__main__":
    main()
