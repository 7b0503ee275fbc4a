"""Sweeps and the trainable on a real Ray, with two nodes on this machine."""

import json
import os
import subprocess
import sys
import time

import pytest
import ray
from conftest import ROOT, TINY, TRAINER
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
rewards.weights.made_two_short = 1e38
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
    settings["output.checkpoint_every_seconds"] = 0.01
    results = tune.Tuner(
        boardgym.ray.trainable(ROOT / "configs/generic.toml", game="connect4", overrides=settings),
        param_space={"learner": {"learning_rate": tune.grid_search([2e-3, 0.0])}},
        tune_config=tune.TuneConfig(
            metric="score", mode="max", scheduler=tune.schedulers.ASHAScheduler("updates", grace_period=150, max_t=999)
        ),
        run_config=tune.RunConfig(storage_path=str(tmp_path), verbose=0),
    ).fit()
    assert [result.metrics["updates"] for result in results] == [300, 150] and not results.errors
    for result in results:
        reports = result.metrics_dataframe
        assert set(reports["updates"]) <= set(range(0, 301, 50)), "only evaluations are reported"
        with result.checkpoint.as_directory() as run, open(f"{run}/metrics.jsonl") as lines:
            last = [line for line in map(json.loads, lines) if line["event"] == "evaluation"][-1]
        assert (last["updates"], last["score"]) == (result.metrics["updates"], result.metrics["score"])
    with results.get_best_result().checkpoint.as_directory() as run:
        assert boardgym.evaluate(run, "random")["win_rate"] > 0.8


def test_population_based_training_hands_the_better_run_to_the_worse_trial(cluster, tmp_path):
    cluster, add_node = cluster
    add_node(2)
    ray.init(cluster.address, log_to_driver=False)
    settings = TINY | {"budget.updates": 100, "evaluation": {"games": 100, "every_updates": 50}}
    mutations = {"learner.learning_rate": tune.uniform(1e-3, 2e-3)}
    scheduler = tune.schedulers.PopulationBasedTraining(
        "updates", perturbation_interval=150, hyperparam_mutations=mutations, synch=True
    )
    results = tune.Tuner(
        boardgym.ray.trainable(ROOT / "configs/generic.toml", game="connect4", overrides=settings),
        param_space={"learner.learning_rate": tune.grid_search([2e-3, 0.0])},
        tune_config=tune.TuneConfig(metric="rating", mode="max", scheduler=scheduler),
        run_config=tune.RunConfig(storage_path=str(tmp_path), verbose=0),
    ).fit()
    assert not results.errors
    for result in results:
        assert result.metrics["updates"] == 200 and result.metrics["rating"] > 100
        assert result.metrics["learning_rate"] == result.config["learner.learning_rate"] > 0


def test_what_would_leave_the_results_out_of_reach_is_refused_at_once(cluster, tmp_path):
    cluster, add_node = cluster
    add_node(1)
    (tmp_path / "s.toml").write_text(SWEEP)

    def refusal(*words):
        command = [TRAINER, "sweep", "s.toml", "--ray", *words]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert finished.returncode == 2
        return finished.stderr

    assert "would stay on the cluster" in refusal(f"ray://{cluster.address}")
    # Each process has this path lead to its own current folder.
    assert "does not share" in refusal(cluster.address, "--ray-storage", "/proc/self/cwd/store")


def test_a_trial_names_the_gpu_that_ray_gave_it(monkeypatch):
    monkeypatch.setattr(ray, "get_gpu_ids", lambda: ["2"])
    assert [boardgym.ray._own_device(device) for device in ("gpu", "cpu")] == ["gpu:2", "cpu"]
    with pytest.raises(ValueError, match="a GPU of its own"):
        boardgym.ray.trainable(ROOT / "configs/generic.toml", device="gpu:1")
