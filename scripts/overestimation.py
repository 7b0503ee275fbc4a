#!/usr/bin/env python3
"""Trains configs/textbook.toml as DQN and as Double DQN, and draws what each expects beside what it then gets.

At intervals a network plays itself greedily from random openings. Its highest Q-value in each position is set beside
the discounted return that followed. It needs the boardgym package and matplotlib.
"""

import argparse
import random
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import boardgym

CONFIG = Path(__file__).resolve().parent.parent / "configs/textbook.toml"
GAMES, OPENING_PLIES, EVERY_UPDATES = 300, 4, 1_000


def expected_and_got(agent: boardgym.Agent, gamma: float) -> tuple[float, float]:
    """The means over all positions, each for its mover."""
    rng, expected, got = random.Random(0), [], []
    for _ in range(GAMES):
        position, movers = boardgym.Position(agent.game), []
        for _ in range(OPENING_PLIES):
            position.play(int(rng.choice(np.flatnonzero(position.action_mask()).tolist())))
        while position.to_move is not None:
            values = agent.q_values(position)
            expected.append(float(values.max()))
            movers.append(position.to_move)
            position.play(int(values.argmax()))
        # In Connect4 a win is always the last mover's.
        result = float(position.outcome != "draw")
        got += [result * gamma**ply * (1 if mover == movers[-1] else -1) for ply, mover in enumerate(reversed(movers))]
    return float(np.mean(expected)), float(np.mean(got))


def pause(event: dict[str, Any]) -> None:
    if event["event"] == "training" and event["updates"] % EVERY_UPDATES == 0:
        raise boardgym.Stop


def curve(double: bool, seed: int, threads: int) -> list[tuple[float, float, float]]:
    points: list[tuple[float, float, float]] = []
    with tempfile.TemporaryDirectory() as runs:
        while True:
            overrides = {"learner.double": double, "evaluation.opponents": []}
            run = boardgym.train(CONFIG, runs=runs, seed=seed, overrides=overrides, on_event=pause, threads=threads)
            if run["state"] != "stopped":
                return points
            folder = Path(run["agent"])
            (stage,) = tomllib.loads((folder / "config.toml").read_text())["stages"].values()
            agent = boardgym.load(folder / "latest.ckpt")
            points.append((run["updates"], *expected_and_got(agent, stage["learner"]["gamma"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("overestimation.svg"))
    arguments = parser.parse_args()
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7, 3.5), layout="constrained")
    for name, double, colour in [("DQN", False, "C1"), ("Double DQN", True, "C0")]:
        updates, expected, got = np.array([curve(double, seed, arguments.threads) for seed in arguments.seeds]).T
        for values, style, label in [(expected, "-", "highest Q"), (got, "--", "true return")]:
            axes.plot(updates[:, 0], values.mean(axis=1), style, color=colour, label=f"{name}: {label}")
            axes.fill_between(updates[:, 0], values.min(axis=1), values.max(axis=1), color=colour, alpha=0.15, lw=0)
        print(f"{name}: Q less the return, by seed: {(expected - got).mean(axis=0).round(3)}", flush=True)
    axes.set(xlabel="updates", ylabel="mean over positions")
    axes.legend(frameon=False)
    figure.savefig(arguments.out)


if __name__ == "__main__":
    main()
