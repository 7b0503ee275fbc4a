"""Runs the `trainer` program that TRAINER names, or else the one in target/release."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TRAINER = Path(os.environ.get("TRAINER", ROOT / "target/release/trainer")).resolve()
QUICK = ["budget.updates=30", "evaluation.games=4", "evaluation.every_updates=10", "output.metrics_every_updates=3"]


class Trainer:
    def __init__(self, runs):
        self.runs = runs

    def start(self, *words):
        command = [TRAINER, "--json", "--threads", "2", "--runs", self.runs, *words]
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
