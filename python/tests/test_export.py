"""PyTorch and onnxruntime give Burn's Q-values for what `trainer export` writes."""

import copy
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from breakthrough import Breakthrough
from othello import Othello
from small_games import LINES, Chase, Noughts, Race

import boardgym.pytorch

SIZES = {
    ("simple", "convolutional"): "network.simple={channels=[8,12]}",
    ("simple", "dense"): "network.simple={channels=[8,12],dense_units=16}",
    ("residual", "convolutional"): "network.residual={blocks=2,channels=8}",
    ("residual", "dense"): "network.residual={blocks=2,channels=8,dense_head_channels=3}",
}


def random_positions(game):
    rng = np.random.default_rng(0)
    found = []
    while len(found) < 200:
        position = boardgym.Position(game)
        while position.outcome is None:
            if position.to_move == boardgym.CHANCE:
                position.play(rng.choice(list(position.chances())))
            else:
                found.append(copy.copy(position))
                position.play(rng.choice(np.flatnonzero(position.action_mask())))
    return found


@pytest.mark.parametrize("game", ["gomoku:5x6:4", "connect4:4x5", "aggression:2x3"])
@pytest.mark.parametrize("kind", ["simple", "residual"])
@pytest.mark.parametrize("head", ["dense", "convolutional"])
@pytest.mark.parametrize(
    ("dueling", "bounded", "planes"),
    [("true", "false", "threats"), ("false", "false", "basic"), ("true", "true", "extended")],
)
def test_pytorch_and_onnx_give_burns_values(trainer, tmp_path, game, kind, head, dueling, bounded, planes):
    if planes == "threats" and game.startswith("aggression"):
        planes = "extended"  # Aggression has no threat planes, so asking for them is an error.
    network = f"network={{kind='{kind}',head='{head}',dueling={dueling},bounded={bounded},planes='{planes}'}}"
    settings = [f"game={game}", network, SIZES[kind, head], "budget.updates=4"]
    run = trainer.finish(*trainer.training(tmp_path.name, *settings))["agent"]
    assert_exports_give_burns_values(trainer, tmp_path, run, game, planes)


@pytest.mark.parametrize("game", ["gomoku:5x6:4", "gomoku:7x7:6", "connect4:4x5", "connect4:3x3x3:3"])
@pytest.mark.parametrize("bounded", ["true", "false"])
def test_pytorch_and_onnx_give_burns_values_on_lines(trainer, tmp_path, game, bounded):
    settings = [f"game={game}", f"network={{bounded={bounded},lines={{layers=3,channels=16}}}}", "budget.updates=4"]
    run = trainer.finish(*trainer.training(tmp_path.name, *settings))["agent"]
    assert_exports_give_burns_values(trainer, tmp_path, run, game, "lines")


def assert_exports_give_burns_values(trainer, tmp_path, run, game, planes):
    trainer.finish("export", "--agent", run, "--out", tmp_path / "a.safetensors", "--out", tmp_path / "a.onnx")
    module = boardgym.pytorch.load(tmp_path / "a.safetensors")
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    assert (module.game, module.encoding) == (game, planes)
    assert session.get_modelmeta().custom_metadata_map["game"] == game

    positions = random_positions(game)
    observations = np.stack([position.observation(planes) for position in positions])
    masks = np.stack([position.action_mask() for position in positions])
    burn = boardgym.load(run).q_values(observations)[masks]
    assert burn.std() > 1e-3
    with torch.no_grad():
        np.testing.assert_allclose(module(torch.tensor(observations), torch.tensor(masks))[masks], burn, atol=1e-5)
    for given in (observations, np.stack([position.observation() for position in positions])):
        onnx = session.run(["q_values"], {"observation": given, "action_mask": masks})[0]
        np.testing.assert_allclose(onnx[masks], burn, atol=1e-5)


def export_and_compare(run, game, tmp_path, encoding="basic"):
    agent = boardgym.load(run["agent"], game)
    program = (
        "import sys, pickle, boardgym; boardgym.register(pickle.load(sys.stdin.buffer)); sys.exit(boardgym.main())"
    )
    command = [Path(sys.executable).with_name("trainer")] if isinstance(game, str) else [sys.executable, "-c", program]
    subprocess.run(
        [*command, "export", "--agent", run["agent"], "--out", tmp_path / "a.onnx"],
        input=pickle.dumps(game),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        check=True,
    )
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    assert session.get_modelmeta().custom_metadata_map["encoding"] == encoding
    positions = random_positions(game)
    masks = np.stack([position.action_mask() for position in positions])
    observations = np.stack([position.observation(encoding) for position in positions])
    ours = agent.q_values(positions)[masks]
    assert ours.std() > 1e-3
    onnx = session.run(["q_values"], {"observation": observations, "action_mask": masks})[0]
    np.testing.assert_allclose(onnx[masks], ours, atol=1e-4)


class LinedNoughts(Noughts):
    def lines(self):
        return LINES

    def stones(self, position):
        return position[0]


@pytest.mark.parametrize(
    ("game", "kind"),
    [
        ("gomoku:7x8:4:exact", "residual"),
        ("gomoku:7x8:4:exact", "lines"),
        ("gomoku:3x3:3", "residual"),
        ("connect4:4x4x4", "residual"),
        ("aggression:4x4", "residual"),
        ("open_spiel:hex(board_size=4)", "residual"),
        ("open_spiel:pig(winscore=10)", "lines"),
        (Noughts(), "residual"),
        (LinedNoughts(), "lines"),
        (Othello(), "residual"),
        (Chase(), "residual"),
        (Breakthrough(), "residual"),
        (Race(), "lines"),
    ],
)
def test_an_onnx_file_needs_only_the_basic_planes_and_the_mask(train, tmp_path, game, kind):
    export_and_compare(train(game=game, kind=kind), game, tmp_path)


def test_planes_that_do_not_follow_from_the_observation_stay_an_input(train, tmp_path, capfd):
    export_and_compare(train(game=Chase(), overrides={"network.planes": "extended"}), Chase(), tmp_path, "extended")
    assert "takes all the planes" in capfd.readouterr().err


def test_the_module_is_built_from_the_metadata_alone(trainer, tmp_path):
    trainer.finish("export", "--agent", "pretrained", "--game", "connect4", "--out", tmp_path / "a.safetensors")
    module = boardgym.pytorch.load(tmp_path / "a.safetensors")

    unregistered = boardgym.pytorch.QNetwork(module.metadata | {"game": "a_game_of_another_program"})
    unregistered.load_state_dict(module.state_dict())
    position = boardgym.Position("connect4", "4 4")
    inputs = torch.tensor(position.observation(module.encoding)[None]), torch.tensor(position.action_mask()[None])
    assert torch.equal(unregistered.eval()(*inputs), module(*inputs))

    with pytest.raises(ValueError, match="encoding `lines`"):
        module(torch.tensor(position.observation("threats")[None]), inputs[1])
    with pytest.raises(ValueError, match="observation_shape"):
        boardgym.pytorch.QNetwork(module.metadata | {"observation_shape": "[3, 0, 7]"})
    architecture = json.loads(module.metadata["architecture"])
    architecture["residual"]["blocks"] = 10**12
    with pytest.raises(ValueError, match=r"network\.residual\.blocks"):
        boardgym.pytorch.QNetwork(module.metadata | {"architecture": json.dumps(architecture)})


@pytest.mark.parametrize(
    ("game", "kind"),
    [
        ("connect4:4x4x4", "lines"),
        ("connect4:4x4x4", "residual"),
        ("open_spiel:othello", "residual"),
        ("open_spiel:nim", "residual"),
    ],
)
def test_weights_changed_in_pytorch_come_back(game, kind, train, tmp_path):
    def trainer(*words):
        subprocess.run([Path(sys.executable).with_name("trainer"), *words], check=True, cwd=tmp_path)

    trainer("export", "--agent", train(game=game, kind=kind)["agent"], "--out", "a.safetensors", "--out", "a.onnx")
    module = boardgym.pytorch.load(tmp_path / "a.safetensors")
    positions = random_positions(game)
    observations = np.stack([position.observation(module.encoding) for position in positions])
    masks = np.stack([position.action_mask() for position in positions])
    onnx = onnxruntime.InferenceSession(tmp_path / "a.onnx").run(
        None, {"observation": observations, "action_mask": masks}
    )
    with torch.no_grad():
        np.testing.assert_allclose(
            module(torch.tensor(observations), torch.tensor(masks))[masks], onnx[0][masks], atol=1e-5
        )
        torch.manual_seed(0)
        for weights in module.parameters():
            weights += 0.05 * torch.randn_like(weights)
        expected = module(torch.tensor(observations), torch.tensor(masks))[masks]
    boardgym.pytorch.save(module, tmp_path / "b.safetensors")
    trainer("import", "b.safetensors", "--out", "b.ckpt")
    np.testing.assert_allclose(boardgym.load(tmp_path / "b.ckpt").q_values(positions)[masks], expected, atol=1e-4)


def test_the_pytorch_module_plays_as_its_agent_does(trainer, tmp_path):
    trainer.finish("export", "--agent", "pretrained", "--game", "connect4", "--out", tmp_path / "a.safetensors")
    found = boardgym.evaluate(boardgym.pytorch.load(tmp_path / "a.safetensors"), "minimax:2", games=20)
    expected = boardgym.evaluate("pretrained", "minimax:2", "connect4", games=20)
    assert found | {"agent": "pretrained"} == expected
