"""The built-in networks and the built-in loss in PyTorch. It needs `pip install "boardgym[torch]"`."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from . import _native
from ._pytorch_lines import LineNetwork
from ._pytorch_loss import Batch, dqn_loss

__all__ = ["Batch", "QNetwork", "dqn_loss", "load", "save"]

FORMAT = 1


def _layer(step: Mapping[str, Any], metadata: Mapping[str, str]) -> nn.Module:
    """The module for a step of `src/nn/architecture.rs`. `QNetwork` adds the step's skip connection and ReLU."""
    shape = step["input"]
    outputs = step["output"]["channels"]
    match step["operation"]["kind"]:
        case "convolution":
            return nn.Conv2d(shape["channels"], outputs, 3, padding=1)
        case "pointwise":
            return nn.Conv2d(shape["channels"], outputs, 1)
        case "dense":
            return nn.Linear(shape["rows"] * shape["columns"] * shape["channels"], outputs)
        case "batch_norm_relu":
            return nn.BatchNorm2d(outputs)
        case "lines":
            return LineNetwork(step, json.loads(metadata["lines"]))
        case kind:
            raise NotImplementedError(f"the operation `{kind}` has no PyTorch module")


def _add_layer(network: nn.Module, name: str, layer: nn.Module) -> None:
    """Adds `layer` under a name such as `blocks.2.0`, in which each dot stands for a list of modules."""
    *list_names, last_name = name.split(".")
    parent = network
    for list_name in list_names:
        if not hasattr(parent, list_name):
            parent.add_module(list_name, nn.ModuleList())
        parent = parent.get_submodule(list_name)
    parent.add_module(last_name, layer)


def _in_play(module: nn.Module, observations: NDArray[Any], *action_masks: NDArray[Any]) -> torch.Tensor:
    """The module's Q-values without dropout, and without moving batch norm's statistics."""
    weight = next(module.parameters(), torch.zeros(()))
    masks = [torch.as_tensor(mask, device=weight.device).bool() for mask in action_masks]
    was_training = module.training
    module.eval()
    try:
        with torch.no_grad():
            return module(torch.as_tensor(observations).to(weight), *masks)
    finally:
        module.train(was_training)


class QNetwork(nn.Module):
    """From a batch of observations in `encoding`, and their masks, to one Q-value an action.

    The values of illegal actions mean nothing.
    """

    def __init__(self, metadata: Mapping[str, str]) -> None:
        super().__init__()
        self.metadata = dict(metadata)
        self.game = metadata["game"]
        self.encoding = metadata["encoding"]
        self.reads_landing_cells = metadata["reads_landing_cells"] == "true"
        self.action_outputs = json.loads(metadata.get("action_outputs", "null"))

        description = _native.describe_exported_network(self.metadata)
        self.is_dueling = description["dueling"]
        self.is_bounded = description["bounded"]
        self._steps = description["steps"]
        self._planes = json.loads(metadata["observation_shape"])[0]
        for step in self._steps:
            _add_layer(self, step["name"], _layer(step, metadata))

    def forward(self, observation: torch.Tensor, action_mask: torch.Tensor, before_tanh: bool = False) -> torch.Tensor:
        if observation.shape[1] != self._planes:
            raise ValueError(
                f"this network takes a batch in the encoding `{self.encoding}`, which has {self._planes} planes, "
                f"and got the shape {tuple(observation.shape)}"
            )
        outputs = self._run_layers(observation)
        if self.is_dueling:
            advantages = self._by_action(outputs[:, :-1], observation)
            state_value = outputs[:, -1].flatten(1).mean(1, keepdim=True)
            legal = action_mask.to(advantages.dtype)
            mean_legal = (advantages * legal).sum(1, keepdim=True) / legal.sum(1, keepdim=True).clamp(min=1)
            values = advantages + state_value - mean_legal
        else:
            values = self._by_action(outputs, observation)
        return values.tanh() if self.is_bounded and not before_tanh else values

    def predict_batch(self, observations: NDArray[np.float32], action_masks: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The best legal action in each position. With it, the network is an agent for `boardgym.evaluate`."""
        values = _in_play(self, observations, action_masks).cpu()
        return np.asarray(values.masked_fill(~torch.as_tensor(action_masks).bool(), -torch.inf).argmax(1), np.int64)

    def _run_layers(self, features: torch.Tensor) -> torch.Tensor:
        skip = None
        for step in self._steps:
            operation = step["operation"]
            layer = self.get_submodule(step["name"])
            if step["opens_skip"]:
                skip = features
            if operation["kind"] == "dense":
                # Its output is a board of one cell.
                features = layer(features.flatten(1))[:, :, None, None]
            else:
                features = layer(features)
            if operation.get("adds_skip"):
                features = features + skip
            if operation.get("relu") or operation["kind"] == "batch_norm_relu":
                features = features.relu()
        return features

    def _by_action(self, by_cell: torch.Tensor, observation: torch.Tensor) -> torch.Tensor:
        """From the last layer's outputs for each cell to those for each action."""
        if self.reads_landing_cells:
            heights = observation[:, :2].sum(dim=(1, 2), keepdim=True).long()
            by_cell = by_cell.gather(2, heights.clamp(max=observation.shape[2] - 1))
        values = by_cell.permute(0, 2, 3, 1).flatten(1)
        return values[:, self.action_outputs] if self.action_outputs else values


def load(path: str | os.PathLike[str]) -> QNetwork:
    """The network of a .safetensors file, in evaluation mode."""
    with safe_open(path, framework="pt") as file:
        metadata = file.metadata() or {}
    if metadata.get("boardgym_format") != str(FORMAT):
        raise ValueError(f"{os.fspath(path)} is not from `trainer export`, or needs a newer boardgym")
    network = QNetwork(metadata)
    network.load_state_dict(load_file(path))
    network.eval()
    return network


def save(network: QNetwork, path: str | os.PathLike[str]) -> None:
    """Writes a .safetensors file that `trainer import` makes an agent of."""
    save_file({name: tensor.contiguous() for name, tensor in network.state_dict().items()}, path, network.metadata)
