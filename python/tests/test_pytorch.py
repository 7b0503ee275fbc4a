"""A network, a loss and an optimiser of your own, in PyTorch."""

import functools
import json
import os
import pickle
import signal
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from conftest import ROOT, TRAINER
from munchausen import munchausen_loss
from othello import Othello
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

import boardgym
import boardgym.pytorch
from boardgym._torch import storage
from boardgym.pytorch import dqn_loss

TEXTBOOK = ROOT / "configs/textbook.toml"
SHORT = {
    "budget.updates": 24,
    "learner.batch_size": 16,
    "learner.target_every_updates": 5,
    "play.games_at_once": 8,
    "replay.warmup_transitions": 60,
    "evaluation": {"games": 4, "every_updates": 10, "opponents": ["random"]},
    "output.metrics_every_updates": 4,
}
SEARCHED = {"replay.transitions": "valued", "play.search_evaluations": 4, "learner.ranking_weight": 0.05}


class Small(nn.Module):
    """With all that a checkpoint could miss: batch norm, dropout, and noise while it plays."""

    def __init__(self, observation_shape, actions, activation=torch.relu):
        super().__init__()
        self.activation = activation
        self.body = nn.Sequential(nn.Conv2d(observation_shape[0], 4, 3, padding=1), nn.BatchNorm2d(4), nn.Dropout(0.1))
        self.head = nn.Linear(4 * observation_shape[1] * observation_shape[2], actions)

    def forward(self, observation, action_mask):
        values = self.head(self.activation(self.body(observation)).view(len(observation), -1))
        return (values + 0.01 * torch.randn_like(values)).masked_fill(~action_mask, -torch.inf)


class Linear(nn.Module):
    def __init__(self, observation_shape, actions):
        super().__init__()
        self.layer = nn.Linear(int(np.prod(observation_shape)), actions)

    def forward(self, observation, action_mask):
        return self.layer(observation.flatten(1))


def with_decay(online, target, batch, scale=1e-3):
    decay = scale * sum(weight.square().sum() for weight in online.parameters())
    return dqn_loss(online, target, batch) | {"decay": decay}


@pytest.fixture
def train(tmp_path):
    def call(name="a", overrides=None, config=TEXTBOOK, **options):
        return boardgym.train(
            config, runs=tmp_path, name=name, threads=1, overrides=SHORT | (overrides or {}), **options
        )

    return call


def metrics(run, event=None):
    lines = [json.loads(line) for line in Path(run["agent"], "metrics.jsonl").read_text().splitlines()]
    return [{k: v for k, v in line.items() if "seconds" not in k} for line in lines if event in (None, line["event"])]


def sections(run, file="latest.ckpt"):
    rest, found = Path(run["agent"], file).read_bytes()[12:-32], {}
    while rest:
        start = 1 + rest[0] + 8
        (length,) = struct.unpack("<Q", rest[start - 8 : start])
        found[rest[1 : start - 8].decode()], rest = rest[start : start + length], rest[start + length :]
    return found


def exported(run, path):
    subprocess.run([TRAINER, "export", "--agent", Path(run["agent"], "latest.ckpt"), "--out", path], check=True)
    return safetensors.torch.load_file(path)


def stop_at(updates):
    def on_event(event):
        if event["updates"] >= updates:
            raise boardgym.Stop

    return on_event


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"learner.double": False, "learner.proven_label_weight": 1.0, "learner.clamp_bootstrap": True},
        {"network.dueling": True, "network.bounded": True, "learner.muon_scale": 0.3, "learner.muon_decay": 0.1},
        {"network.kind": "simple", "network.simple.channels": [4, 4], "replay.symmetries": True},
        SEARCHED | {"network.head": "dense", "learner.proven_label_weight": 1.0},
        SEARCHED | {"network.kind": "lines", "network.bounded": True, "learner.muon_scale": 0.3},
        SEARCHED | {"game": "aggression:3x3", "network.dueling": True},
    ],
    ids=lambda settings: ",".join(key.split(".")[-1] for key in settings) or "textbook",
)
def test_an_update_has_the_loss_the_gradients_and_the_step_of_burns(train, tmp_path, settings):
    # With random moves alone, both runs have the same first batch.
    settings = settings | {"budget.updates": 1, "play.epsilon": 1.0, "learner.max_gradient_norm": 0.05}
    in_burn, in_torch = train("burn", settings), train("torch", settings, loss=dqn_loss)
    for measure in ("loss", "mean_q"):
        expected = metrics(in_burn, "training")[0][measure]
        assert metrics(in_torch, "training")[0][measure] == pytest.approx(expected, rel=1e-4, abs=1e-6)

    # Adam's first mean is a tenth of the clipped gradient. The two lay their tensors out differently.
    torch_state = storage.from_bytes(sections(in_torch)["torch"])["optimizer"]["state"]
    in_burns = np.frombuffer(sections(in_burn)["adam"][8:], "<f4")
    in_torchs = torch.cat([state[key].flatten() for state in torch_state.values() for key in ("exp_avg", "exp_avg_sq")])
    # Burn also keeps moments, of 0, for batch norm's statistics.
    padded = np.pad(in_torchs.numpy(), (0, len(in_burns) - len(in_torchs)))
    np.testing.assert_allclose(np.sort(padded), np.sort(in_burns), atol=1e-4 * abs(in_burns).max())

    # The step shows that each gradient is in its place. Where one is only rounding noise, so is its sign.
    theirs, ours = exported(in_burn, tmp_path / "burn.safetensors"), exported(in_torch, tmp_path / "torch.safetensors")
    apart = torch.cat([(ours[name] - theirs[name]).flatten() for name in theirs if "running" not in name]).abs()
    assert (apart > 2e-5).float().mean() < 0.03


@pytest.mark.parametrize(
    ("parts", "settings"),
    [
        ({"network": Small}, {"play.opponents": ["self", "pool"], "pool.every_updates": 6}),
        ({"network": Small, "loss": with_decay, "optimizer": torch.optim.AdamW}, SEARCHED),
        ({"loss": munchausen_loss}, {"learner.muon_scale": 0.3}),
    ],
)
def test_a_stopped_run_resumes_to_the_bit_and_leaves_torchs_generator_alone(train, parts, settings):
    torch.manual_seed(1)
    before = torch.get_rng_state()
    whole = train("whole", settings, **parts)
    assert torch.equal(torch.get_rng_state(), before)
    for updates in (0, 8, 10):
        torch.manual_seed(updates)
        assert train("broken", settings, on_event=stop_at(updates), **parts)["state"] == "stopped"
    resumed = train("broken", settings, **parts)
    assert resumed["weights_sha256"] == whole["weights_sha256"] and metrics(resumed) == metrics(whole)
    assert train("other", settings, seed=5, **parts)["weights_sha256"] != whole["weights_sha256"]


KILLED = """
import os, signal, sys, boardgym
from test_pytorch import SHORT, TEXTBOOK, Small, with_decay
def loss(online, target, batch):
    if batch.updates == 13 and sys.argv[2] != "0":
        os.kill(os.getpid(), int(sys.argv[2]))
    return with_decay(online, target, batch)
boardgym.train(TEXTBOOK, runs=sys.argv[1], name="a", threads=1, overrides=SHORT, network=Small, loss=loss)
"""


@pytest.mark.parametrize(("number", "saved_updates"), [(signal.SIGKILL, 10), (signal.SIGINT, 14)])
def test_a_signal_in_the_middle_of_an_update_loses_nothing(train, tmp_path, number, saved_updates):
    command = [sys.executable, "-c", KILLED, tmp_path, str(int(number))]
    assert subprocess.run(command, cwd=Path(__file__).parent, check=False, stderr=subprocess.DEVNULL).returncode != 0
    assert storage.from_bytes(sections({"agent": tmp_path / "a"})["torch"])["updates"] == saved_updates
    parts = {"network": Small, "loss": with_decay}
    assert train("a", **parts)["weights_sha256"] == train("whole", **parts)["weights_sha256"]


def test_the_batch_shows_each_move_and_what_came_of_it(train):
    batches = []

    def loss(online, target, batch):
        batches.append(batch)
        return dqn_loss(online, target, batch)

    train(overrides={"learner.gamma": 0.5}, network=Linear, loss=loss)
    batch = boardgym.pytorch.Batch(
        {key: torch.cat([one[key] for one in batches[-20:]]) for key in list(batches[-1])[:7]}
    )
    assert batch.action_mask.dtype == batch.next_action_mask.dtype == torch.bool and batch.action.dtype == torch.int64
    assert batch.action_mask.gather(1, batch.action[:, None]).all() and batch.next_action_mask.any(1).all()
    assert set(batch.discount.tolist()) == {-0.5, 0} and set(batch.reward[batch.discount == 0].tolist()) <= {0, 1}
    goes_on = batch.discount != 0
    added = (batch.next_observation[:, 1] - batch.observation[:, 0])[goes_on]
    assert (added.sum((1, 2)) == 1).all() and torch.equal(added.sum(1).argmax(1), batch.action[goes_on])


def test_named_terms_reach_the_metrics_tensorboard_and_the_report(train, tmp_path):
    run = train(network=Linear, loss=with_decay)
    for line in metrics(run, "training"):
        assert list(line["loss_terms"]) == ["decay", "temporal_difference"]
        assert sum(line["loss_terms"].values()) == pytest.approx(line["loss"], rel=1e-5)
    logged = EventAccumulator(run["agent"]).Reload().Scalars("loss/decay")
    assert [one.value for one in logged] == pytest.approx(
        [one["loss_terms"]["decay"] for one in metrics(run, "training")]
    )
    written = boardgym.report(run["agent"], out=tmp_path / "a.svg")
    assert (
        "Loss term: decay" in Path(written["picture"]).read_text() and "loss/decay" in Path(written["csv"]).read_text()
    )


def test_a_loss_may_use_other_methods_of_its_module(train):
    class Quantiles(nn.Module):
        def __init__(self, observation_shape, actions):
            super().__init__()
            self.layer = nn.LazyLinear(4 * actions)

        def quantiles(self, observation):
            return self.layer(observation.flatten(1)).unflatten(1, (-1, 4))

        def forward(self, observation, action_mask):
            return self.quantiles(observation).mean(2)

    def towards_a_half(online, target, batch):
        return (online.quantiles(batch["observation"]) - 0.5).square().mean()

    run = train(
        overrides={"budget.updates": 200, "learner.learning_rate": 0.01}, network=Quantiles, loss=towards_a_half
    )
    assert metrics(run, "training")[-1]["mean_q"] == pytest.approx(0.5, abs=0.1)


def test_an_optimizer_follows_the_schedule_from_its_own_rate_or_the_configs(train):
    def rates(name, optimizer):
        return [line["learning_rate"] for line in metrics(train(name, network=Linear, optimizer=optimizer), "training")]

    configs = rates("class", torch.optim.RMSprop)
    assert configs[0] == pytest.approx(1e-3) and configs[-1] == pytest.approx(1e-4)
    assert rates("own", lambda network: torch.optim.SGD(network.parameters(), 0.05)) == pytest.approx(
        np.multiply(configs, 50)
    )
    frozen = train("frozen", network=Linear, optimizer=functools.partial(torch.optim.SGD, lr=0.0))
    assert sections(frozen)["weights"] == sections(frozen)["target"]


@pytest.mark.parametrize(
    ("setting", "parts"),
    [
        ({"learner.muon_scale": 0.3}, {"optimizer": torch.optim.AdamW}),
        ({"learner.learning_rate": 0.01}, {"optimizer": lambda weights: torch.optim.SGD(weights, 0.1)}),
        ({"learner.bfloat16": True}, {"loss": dqn_loss}),
        ({"network.dueling": True}, {"network": Linear}),
    ],
)
def test_a_setting_that_a_part_takes_the_place_of_is_refused(train, setting, parts):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} has no effect"):
        train(overrides=setting, **parts)


def module_with(forward):
    return type("Broken", (Linear,), {"forward": forward})


class Unregistered(Linear):
    def __init__(self, observation_shape, actions):
        super().__init__(observation_shape, actions)
        self.offsets = torch.randn(actions)

    def forward(self, observation, action_mask):
        return super().forward(observation, action_mask) + self.offsets


def q_of(online, batch):
    return online(batch.observation, batch.action_mask)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"network": module_with(lambda self, seen, mask: self.layer(seen.flatten(1))[:, :3])}, r"\(8, 7\), and gave"),
        ({"network": module_with(lambda self, seen, mask: (self.layer(seen.flatten(1)), 0))}, "gave a tuple"),
        ({"network": module_with(lambda self, seen, mask: self.layer(seen.flatten(1)) / 0)}, "not finite"),
        ({"network": module_with(lambda self, seen, mask: self.layer(seen))}, r"\(positions, planes, rows, columns\)"),
        ({"network": module_with(lambda self, seen: seen)}, r"forward\(self, observation, action_mask\)"),
        ({"network": Linear((3, 6, 7), 7)}, "write network=Linear"),
        ({"network": Unregistered}, "register_buffer"),
        ({"loss": lambda online, batch: 0}, r"\(online, target, batch\)"),
        ({"loss": lambda online, target, batch: q_of(online, batch)}, r"take its .mean\(\)"),
        ({"loss": lambda online, target, batch: {"a": q_of(online, batch).mean().item()}}, "`a` must be a tensor"),
        ({"loss": lambda online, target, batch: q_of(target, batch).mean()}, "no gradient"),
        ({"loss": lambda online, target, batch: batch.rewards}, "no `rewards`, but observation"),
        ({"optimizer": lambda weights: None}, "must give a torch.optim.Optimizer"),
        ({"loss": dqn_loss, "device": "gpu"}, '"cuda"'),
        ({"device": "cuda:99"}, "cannot use the device"),
    ],
)
def test_a_mistake_in_a_part_is_explained_before_a_folder_is_made(train, tmp_path, parts, message):
    with pytest.raises((TypeError, ValueError, RuntimeError, AttributeError), match=message):
        train(**parts)
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda values: values.sum() * torch.nan, "term `odd` is not finite at update 14"),
        (lambda values: (values - values.detach()).sum().abs().sqrt(), "gradient is not finite at update 14"),
        (lambda values: 1 // 0, "by zero"),
    ],
)
def test_a_fault_in_the_middle_leaves_a_run_that_resumes(train, fault, message):
    def loss(online, target, batch):
        terms = dqn_loss(online, target, batch)
        return terms | {"odd": fault(q_of(online, batch))} if is_faulty and batch.updates == 13 else terms

    is_faulty = True
    with pytest.raises((RuntimeError, ZeroDivisionError), match=message):
        train(network=Linear, loss=loss)
    is_faulty = False
    assert train(network=Linear, loss=loss)["weights_sha256"] == train("b", network=Linear, loss=loss)["weights_sha256"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"network": functools.partial(Small, activation=torch.tanh)}, "the network `Small` has changed"),
        ({"network": Linear}, "network.own was"),
        ({"network": None}, "network.own was"),
        ({"loss": functools.partial(with_decay, scale=1.1e-3)}, "the loss has changed"),
        ({"loss": None}, "it had a `loss` of your own"),
        ({"optimizer": functools.partial(torch.optim.AdamW, weight_decay=0.011)}, "the optimizer has changed"),
        ({"optimizer": torch.optim.RAdam}, "the optimizer has changed"),
        ({"optimizer": None}, "it had a custom `optimizer`"),
    ],
)
def test_an_edited_part_does_not_pass_for_the_old_one(train, edit, message):
    parts = {"network": Small, "loss": with_decay, "optimizer": torch.optim.AdamW}
    train(on_event=stop_at(4), **parts)
    with pytest.raises(ValueError, match=message):
        train(**parts | edit)


def test_a_run_with_only_a_loss_is_an_agent_of_every_trainer_but_resumes_only_with_it(train):
    run = train(loss=munchausen_loss)
    played = subprocess.run([TRAINER, "eval", "--agent", run["agent"], "--games", "2"], check=False)
    resumed = subprocess.run([TRAINER, "run", run["agent"]], check=False, capture_output=True, text=True)
    assert played.returncode == 0 and "it had a `loss` of your own" in resumed.stderr
    assert train("tuned", fine_tune=run["agent"])["state"] == "finished"


def test_stored_weights_open_with_their_class_alone(train, tmp_path):
    edited = functools.partial(Small, activation=torch.tanh)
    run, other = train(network=Small), train("other", network=edited)
    assert "head.weight" in safetensors.torch.load(sections(run, "best.ckpt")["weights"])
    agent = boardgym.load(run["agent"], network=Small)
    assert np.array_equal(pickle.loads(pickle.dumps(agent)).q_values("4 4"), agent.q_values("4 4"))
    # Two classes have this name now, and each run finds its own.
    assert [boardgym.load(one["agent"]).module.activation for one in (run, other)] == [torch.relu, torch.tanh]
    for network, message in [(edited, "has changed since it was trained"), (Linear, "other layers")]:
        with pytest.raises(ValueError, match=message):
            boardgym.load(run["agent"], network=network)
    with pytest.raises(ValueError, match="leave `network` out"):
        boardgym.load("pretrained", network=Small)
    for command in ("eval", "export"):
        refused = subprocess.run(
            [TRAINER, command, "--agent", run["agent"]], check=False, capture_output=True, text=True
        )
        assert refused.returncode == 2 and "network=Small" in refused.stderr


def test_its_agent_plays_wherever_one_can(train):
    run = train(network=Linear)
    agent = boardgym.load(run["agent"], network=Linear)
    position = boardgym.Position("connect4", "4 4 3")
    expected = agent.module(torch.tensor(position.observation(agent.encoding)[None]), None)[0].detach()
    np.testing.assert_allclose(agent.q_values(position), expected, atol=1e-6)
    searching = boardgym.search(agent, 30)
    assert searching.predict("1 7 1 7 1")[0] == 0
    assert boardgym.tournament([agent, searching, "random"], games=20)["ratings"][0]["agent"] == searching.name
    assert len(boardgym.review("4 1 4 1 4 1 4", agent=agent)) == 1
    mix = {"play.opponents": ["mine", run["agent"]]}
    assert len(metrics(train("pupil", mix, agents={"mine": agent}), "stage_end")[0]["games_by_opponent"]) == 2
    assert train("tuned", network=Linear, fine_tune=run["agent"])["weights_sha256"] != run["weights_sha256"]


def test_the_five_stages_and_a_game_of_your_own_train_a_module(train):
    overrides = {"evaluation.games": 2, "budget.updates": 4, "learner.batch_size": 8}
    run = train(overrides=overrides, config=ROOT / "configs/smoke.toml", game="gomoku:6x6:4", network=Small)
    assert len(metrics(run, "stage_end")) == 5
    run = train("othello", overrides, ROOT / "configs/generic.toml", game=Othello(), network=Linear)
    assert boardgym.evaluate(run["agent"], "random", games=2)["games"] == 2


def test_the_search_takes_any_q_values_and_plays_as_ours_does(tmp_path):
    file = tmp_path / "a.safetensors"
    subprocess.run([TRAINER, "export", "--agent", "pretrained", "--game", "connect4", "--out", file], check=True)
    ours = boardgym.search("pretrained", 40, "connect4")
    in_torch = boardgym.search(boardgym.pytorch.load(file), 40)
    np.testing.assert_allclose(in_torch.q_values("4 4 5"), ours.q_values("4 4 5"), atol=1e-3)

    sizes = []

    class Clueless:
        def q_values(self, observations, action_masks):
            sizes.append(len(observations))
            return np.zeros(action_masks.shape)

    assert boardgym.evaluate(boardgym.search(Clueless(), 50), "random", "connect4", games=40)["score"] > 0.9
    assert max(sizes) >= 20
    assert (
        boardgym.search(lambda seen: np.zeros((len(seen), 7)), 9).predict(boardgym.Position("connect4", "1 7 1 7 1"))[0]
        == 0
    )
    with pytest.raises(ValueError, match="one Q-value for each position and action"):
        boardgym.search(lambda seen, masks: masks[:, 0], 9, "connect4").q_values("4")
    with pytest.raises(ValueError, match="no trained agent"):
        boardgym.search("mcts:10", 9)


def test_every_tensor_goes_to_the_device(train):
    # It computes on the CPU, but refuses to mix its tensors with the CPU's, as a GPU does.
    pytest.importorskip("torch._lazy.ts_backend").init()
    devices = set()

    def loss(online, target, batch):
        if batch.updates < 1000:
            tensors = [*online.parameters(), *target.parameters(), *filter(torch.is_tensor, batch.values())]
            devices.update(tensor.device.type for tensor in tensors)
        return dqn_loss(online, target, batch)

    settings = {"budget.updates": 3, "learner.target_every_updates": 2, "play.opponents": ["pool"]}
    there = train("there", settings, network=Linear, loss=loss, device="lazy")
    assert devices == {"lazy"}
    here = train("here", settings, network=Linear, loss=loss)
    values = [boardgym.load(Path(run["agent"], "latest.ckpt")).q_values("4") for run in (there, here)]
    np.testing.assert_allclose(*values, atol=1e-4)


def test_without_torch_nothing_else_changes(tmp_path):
    program = f"""
import sys
sys.modules["torch"] = sys.modules["safetensors"] = None
import boardgym
options = dict(runs={str(tmp_path)!r}, overrides={SHORT})
sweep = boardgym.sweep({str(TEXTBOOK)!r}, seeds=[1], **options)
boardgym.report(sweep["sweep"], out={str(tmp_path / "a.svg")!r}, games=2)
boardgym.search("pretrained", 5).predict("e5")
boardgym.train({str(TEXTBOOK)!r}, loss=print, **options)
"""
    failed = subprocess.run([sys.executable, "-c", program], check=False, capture_output=True, text=True)
    assert failed.stderr.strip().endswith('pip install "boardgym[torch]"')


def sweep(tmp_path, variants, **options):
    return boardgym.sweep(TEXTBOOK, seeds=[1, 2], overrides=SHORT, variants=variants, runs=tmp_path, **options)


def hashes(result):
    return {trial["run"]: trial["weights_sha256"] for trial in result["trials"]}


def test_a_sweep_sets_own_parts_beside_the_built_in_learner(train, tmp_path):
    variants = {
        "built-in": {},
        "mine": {"network": Small, "loss": lambda *given: with_decay(*given), "learner.gamma": 0.9},
    }
    result = sweep(tmp_path, variants)
    assert Path(result["sweep"]).name == "textbook-sweep"
    assert hashes(result)["built-in-seed2"] == train("b", seed=2)["weights_sha256"]
    alone = train("m", {"learner.gamma": 0.9}, seed=2, network=Small, loss=with_decay)
    assert hashes(result)["mine-seed2"] == alone["weights_sha256"]
    written = boardgym.report(result["sweep"], out=tmp_path / "both.svg", games=10)
    assert [(one["variant"], one["seeds"]) for one in written["variants"]] == [("built-in", [1, 2]), ("mine", [1, 2])]
    assert written["variants"][1]["scores"][0]["difference"]["ci95"] and written["variants"][1]["elo"] is not None
    assert hashes(sweep(tmp_path, variants)) == hashes(result) and not list(tmp_path.glob("*/*.old-1"))


def test_a_variant_that_gains_or_loses_a_part_is_trained_anew(tmp_path):
    plain = hashes(sweep(tmp_path, {"a": {}}))
    with pytest.warns(UserWarning, match="trained anew, since it had no `loss`"):
        assert hashes(sweep(tmp_path, {"a": {"loss": munchausen_loss}})) != plain
    with pytest.warns(UserWarning, match="trained anew, since it had a `loss`"):
        assert hashes(sweep(tmp_path, {"a": {}})) == plain


def test_a_sweep_checks_its_parts_first_and_outlives_a_failed_trial(tmp_path):
    with pytest.raises(ValueError, match="scalar"):
        sweep(tmp_path, {"good": {}, "bad": {"loss": lambda online, target, batch: q_of(online, batch)}})
    with pytest.raises(ValueError, match="unknown part 'optimiser'"):
        sweep(tmp_path, {"bad": {"optimiser": torch.optim.SGD}})
    assert not list(tmp_path.iterdir())

    def dies(online, target, batch):
        return os._exit(3) if batch.updates == 12 else dqn_loss(online, target, batch)

    with pytest.warns(UserWarning, match="bad-seed. failed: its process ended with the status 3"):
        result = sweep(tmp_path, {"bad": {"loss": dies}, "good": {"reward": lambda before, action, after: 0.0}})
    assert [trial["state"] for trial in result["trials"]] == ["failed", "failed", "finished", "finished"]


def test_a_sweep_on_ray_gives_the_same_weights(tmp_path):
    variants = {"built-in": {}, "mine": {"network": Small, "loss": with_decay}}
    assert hashes(sweep(tmp_path, variants, name="ray", ray=True)) == hashes(sweep(tmp_path, variants))
    assert "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS" not in os.environ


@pytest.mark.parametrize("example", ["munchausen", "transformer"])
def test_the_examples_are_short_and_run(tmp_path, example):
    file = ROOT / f"python/examples/{example}.py"
    (tmp_path / "configs").symlink_to(ROOT / "configs")
    printed = subprocess.run([sys.executable, file, "20"], cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True)
    assert len(file.read_text().splitlines()) < 60 and "against strategic:0.5" in printed.stdout


@pytest.mark.parametrize("program", [TRAINER, Path(sys.executable).with_name("trainer")], ids=["cargo", "pip"])
def test_a_trainer_without_the_class_takes_another_run_by_default(tmp_path, program):
    for name, network in [("plain", None), ("own", Small)]:
        boardgym.train(TEXTBOOK, runs=tmp_path, name=name, overrides=SHORT, network=network, threads=1)

    def lines(*words):
        return map(json.loads, subprocess.check_output([program, "--runs", tmp_path, "--json", *words]).splitlines())

    assert next(lines("eval", "--opponent=random", "--games=2"))["agent"] == str(tmp_path / "plain")
    assert {run["name"]: run["is_playable"] for run in lines("runs")} == {"plain": True, "own": False}
