"""Runs the `trainer` program that TRAINER names, or else the one in target/release."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TRAINER = Path(os.environ.get("TRAINER", ROOT / "target/release/trainer")).resolve()
OTHELLO = TRAINER.parent / "examples/othello"
QUICK = ["budget.updates=30", "evaluation.games=4", "evaluation.every_updates=10", "output.metrics_every_updates=3"]
TINY = {
    "network.residual": {"blocks": 1, "channels": 8},
    "budget.updates": 20,
    "learner.batch_size": 16,
    "replay.warmup_transitions": 100,
    "evaluation.games": 4,
    "output.metrics_every_updates": 5,
}

sys.path.append(str(ROOT / "python/examples"))


class Trainer:
    def __init__(self, runs, *program):
        self.runs, self.program = runs, program or [TRAINER]

    def start(self, *words):
        command = [*self.program, "--json", "--threads", "2", "--runs", self.runs, *words]
        return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)

    def finish(self, *words):
        process = self.start(*words)
        output, _ = process.communicate()
        assert process.returncode == 0
        return json.loads(output)

    @staticmethod
    def training(name, *settings):
        return ["run", "configs/smoke.toml", "--name", name, *(f"--set={setting}" for setting in [*QUICK, *settings])]


@pytest.fixture(scope="module")
def trainer(tmp_path_factory):
    return Trainer(tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A briefly trained run of each game."""
    trainer = Trainer(tmp_path_factory.mktemp("trained"))
    games = ["gomoku", "connect4", "aggression"]
    return {game: trainer.finish(*trainer.training(game, f"game={game}"))["agent"] for game in games}


@pytest.fixture
def train(tmp_path):
    """`boardgym.train` on the generic config, made tiny. With the kind "lines", the game chooses its network."""
    import boardgym

    def call(name="a", overrides=None, kind="residual", **options):
        tiny = dict(TINY)
        if kind == "lines":
            del tiny["network.residual"]
        options = {"runs": tmp_path, "name": name, "threads": 1} | options
        return boardgym.train(ROOT / "configs/generic.toml", overrides=tiny | (overrides or {}), **options)

    return call
