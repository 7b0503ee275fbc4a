"""Sweeps and the trainable on a real Ray, with two nodes on this machine."""

import json
import os
import sys
import time

import pytest
import ray
from conftest import ROOT, TINY
from ray import tune
from ray.cluster_utils import Cluster

import boardgym.ray

SWEEP = f"""
config = {json.dumps(str(ROOT / "configs/smoke.toml"))}
seeds = [1]
[set]
game = "connect4"
budget.updates = 250
evaluation.games = 4
output.checkpoint_every_seconds = 0.2
[variants]
plain = {{}}
[variants.wild]
network.bounded = false
rewards = {{ as_advice = false, weights.made_two_short = 1e38 }}
budget.updates = 20
"""


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("BOARDGYM_PYTHON", sys.executable)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    small = {"object_store_memory": 100 << 20}
    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False} | small)
    yield cluster, lambda cpus: cluster.add_node(num_cpus=cpus, **small)
    ray.shutdown()
    cluster.shutdown()


def test_a_trial_that_loses_its_node_ends_with_the_weights_of_the_local_sweep(cluster, trainer, tmp_path):
    (cluster, add_node), file = cluster, tmp_path / "s.toml"
    file.write_text(SWEEP)
    doomed = add_node(2)
    process = trainer.start("sweep", file, "--name", "ray", "--ray", cluster.address)
    while not (trainer.runs / "ray/plain-seed1/latest.ckpt").exists():
        assert process.poll() is None
        time.sleep(0.02)
    cluster.remove_node(doomed, allow_graceful=False)
    assert not (trainer.runs / "ray/plain-seed1/stages/stage4_threeway.ckpt").exists()
    kept = (trainer.runs / "ray/plain-seed1/metrics.jsonl").read_text()
    add_node(2)
    found = json.loads(process.communicate()[0])["trials"]
    expected = json.loads(trainer.start("sweep", file, "--name", "local").communicate()[0])["trials"]
    assert [trial["state"] for trial in found] == ["finished", "failed"] and process.returncode == 1
    assert found[0]["weights_sha256"] == expected[0]["weights_sha256"] and "no longer finite" in found[1]["error"]
    # The metrics hold times, so a trial that had begun again would have others.
    assert (trainer.runs / "ray/plain-seed1/metrics.jsonl").read_text().startswith(kept)
    assert sorted(os.listdir(trainer.runs / "ray")) == sorted(os.listdir(trainer.runs / "local"))


def test_asha_stops_the_trial_that_does_not_learn(cluster, tmp_path):
    cluster, add_node = cluster
    add_node(1)
    ray.init(cluster.address, log_to_driver=False)
    settings = TINY | {"budget.updates": 150, "evaluation": {"games": 100, "every_updates": 50}}
    results = tune.Tuner(
        boardgym.ray.trainable(ROOT / "configs/generic.toml", game="connect4", overrides=settings),
        param_space={"learner": {"learning_rate": tune.grid_search([2e-3, 0.0])}},
        tune_config=tune.TuneConfig(
            metric="score", mode="max", scheduler=tune.schedulers.ASHAScheduler("updates", grace_period=150, max_t=999)
        ),
        run_config=tune.RunConfig(storage_path=str(tmp_path), verbose=0),
    ).fit()
    assert [result.metrics["updates"] for result in results] == [300, 150] and not results.errors
    with results.get_best_result().checkpoint.as_directory() as run:
        assert boardgym.evaluate(run, "random")["win_rate"] > 0.8
