#!/usr/bin/env python3
"""Writes the Connect4 opening book: who wins every position of the first few plies.

Only the deepest ply is searched, by `trainer solve --no-book`; earlier plies follow by minimax.
Mirror images are listed once. Rebuild the trainer afterwards, since the book is compiled in.
"""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COLUMNS = "1234567"
MARKS = {1: "+", 0: "=", -1: "-"}

Board = tuple[str, ...]


def canonical(moves: str) -> Board:
    board = tuple("".join("XO"[ply % 2] for ply, move in enumerate(moves) if move == column) for column in COLUMNS)
    return min(board, board[::-1])


def levels(plies: int) -> list[dict[Board, str]]:
    """For each ply, one way to reach each position."""
    found = [{canonical(""): ""}]
    for _ in range(plies):
        level: dict[Board, str] = {}
        for moves in found[-1].values():
            for column in COLUMNS:
                level.setdefault(canonical(moves + column), moves + column)
        found.append(level)
    return found


def solve(trainer: Path, memory: str, positions: list[str]) -> list[int]:
    """The first player's result in each position."""
    command = [str(trainer), "--json", "solve", "--game", "connect4", "--winner-only", "--no-book"]
    command += ["--memory", memory, "--positions", "-"]
    output = subprocess.run(command, input="\n".join(positions), stdout=subprocess.PIPE, text=True, check=True)
    return [{"first": 1, "draw": 0, "second": -1}[json.loads(line)["winner"]] for line in output.stdout.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    # Beyond 6 plies a game can be over or a column full, which `levels` does not look for.
    parser.add_argument("--plies", type=int, default=4, choices=range(1, 7))
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--memory", default="2GB", help="for each job")
    parser.add_argument("--trainer", type=Path, default=ROOT / "target/release/trainer")
    arguments = parser.parse_args()

    by_ply = levels(arguments.plies)
    deepest = list(by_ply[-1].values())
    # Neighbours in this order share most of their search, so each job takes a stretch of it.
    size = -(-len(deepest) // arguments.jobs)
    stretches = [deepest[start : start + size] for start in range(0, len(deepest), size)]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda stretch: solve(arguments.trainer, arguments.memory, stretch), stretches)
    sign = (-1) ** arguments.plies
    values = dict(zip(by_ply[-1], (sign * result for stretch in results for result in stretch), strict=True))
    for level in reversed(by_ply[:-1]):
        for board, moves in level.items():
            values[board] = max(-values[canonical(moves + column)] for column in COLUMNS)
    lines = [f"{moves}{MARKS[values[board]]}\n" for level in by_ply for board, moves in level.items()]
    (ROOT / "src/games/connect4/book.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
