"""PyTorch and onnxruntime give Burn's Q-values for what `trainer export` writes."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import boardgym.pytorch

SIZES = [
    "network.simple={channels=[8,12],dense_units=16}",
    "network.residual={blocks=2,channels=8,dense_head_channels=3}",
]


def random_positions(game):
    rng, found = np.random.default_rng(0), []
    while len(found) < 200:
        position, moves = boardgym.Position(game), ""
        while position.outcome is None:
            found.append(boardgym.Position(game, moves))
            action = rng.choice(np.flatnonzero(position.action_mask()))
            moves += " " + position.format_action(action)
            position.play(action)
    return found


@pytest.mark.parametrize("game", ["gomoku:5x6:4", "connect4:4x5", "aggression:2x3"])
@pytest.mark.parametrize("kind", ["simple", "residual"])
@pytest.mark.parametrize("head", ["dense", "convolutional"])
@pytest.mark.parametrize(
    ("dueling", "bounded", "planes"),
    [("true", "false", "threats"), ("false", "false", "basic"), ("true", "true", "extended")],
)
def test_all_three_agree(trainer, tmp_path, game, kind, head, dueling, bounded, planes):
    network = f"network={{kind='{kind}',head='{head}',dueling={dueling},bounded={bounded},planes='{planes}'}}"
    run = trainer.finish(*trainer.training(tmp_path.name, f"game={game}", network, *SIZES, "budget.updates=4"))["agent"]
    trainer.finish("export", "--agent", run, "--out", tmp_path / "a.safetensors", "--out", tmp_path / "a.onnx")
    module, session = (
        boardgym.pytorch.load(tmp_path / "a.safetensors"),
        onnxruntime.InferenceSession(tmp_path / "a.onnx"),
    )
    assert (module.game, module.encoding) == (game, planes) and session.get_modelmeta().custom_metadata_map[
        "game"
    ] == game

    positions = random_positions(game)
    observations = np.stack([position.observation(planes) for position in positions])
    masks = np.stack([position.action_mask() for position in positions])
    burn = boardgym.load(run).q_values(observations)[masks]
    assert burn.std() > 1e-3
    with torch.no_grad():
        np.testing.assert_allclose(module(torch.tensor(observations), torch.tensor(masks))[masks], burn, atol=1e-5)
    onnx = session.run(["q_values"], {"observation": observations, "action_mask": masks})[0]
    np.testing.assert_allclose(onnx[masks], burn, atol=1e-5)


@pytest.mark.parametrize("game", ["connect4:4x4x4", "open_spiel:othello", "open_spiel:nim"])
def test_weights_changed_in_pytorch_come_back(game, train, tmp_path):
    def trainer(*words):
        subprocess.run([Path(sys.executable).with_name("trainer"), *words], check=True, cwd=tmp_path)

    trainer("export", "--agent", train(game=game)["agent"], "--out", "a.safetensors", "--out", "a.onnx")
    module, positions = boardgym.pytorch.load(tmp_path / "a.safetensors"), random_positions(game)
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
