"""Event files, as TensorBoard's own reader sees them."""

import json
import time

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def records(folder):
    path = folder / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def test_a_run_that_is_killed_and_resumed_has_each_step_once_and_in_order(trainer):
    folder = trainer.runs / "killed"
    training = trainer.training("killed", "budget.updates=120", "output.checkpoint_every_seconds=0.1")
    # This one reads along, as a running TensorBoard does.
    watching = EventAccumulator(str(folder), purge_orphaned_data=False)
    for updates in [50, 170, 290, 410]:
        with trainer.start(*training) as process:
            while process.poll() is None and not any(record["updates"] > updates for record in records(folder)):
                time.sleep(0.005)
            process.kill()
        watching.Reload()
    trainer.finish(*training)

    lines = records(folder)
    losses = [(line["updates"], pytest.approx(line["loss"])) for line in lines if "loss" in line]
    wins = [(line["updates"], line["win_rates"]["random"]) for line in lines if "win_rates" in line]
    assert [step for step, _ in losses] == list(range(3, 601, 3))
    for reader in [watching.Reload(), EventAccumulator(str(folder), purge_orphaned_data=False).Reload()]:
        assert [(event.step, event.value) for event in reader.Scalars("train/loss")] == losses
        assert [(event.step, event.value) for event in reader.Scalars("win_rate/random")] == wins
        assert [event.step for event in reader.Scalars("train/stage")] == [0, 120, 240, 360, 480]
