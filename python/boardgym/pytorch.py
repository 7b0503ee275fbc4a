"""The networks of `trainer export` as PyTorch modules. It needs `pip install torch safetensors`."""

import itertools
import json
import os
from collections.abc import Mapping

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

__all__ = ["QNetwork", "load", "save"]

FORMAT = 1


def _convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class QNetwork(nn.Module):
    """From a batch of observations in `encoding`, and their masks, to one Q-value an action.

    The values of illegal actions mean nothing.
    """

    def __init__(self, metadata: Mapping[str, str]) -> None:
        super().__init__()
        self.metadata, self.action_outputs = dict(metadata), json.loads(metadata.get("action_outputs", "null"))
        self.game, self.encoding = metadata["game"], metadata["encoding"]
        architecture, actions = json.loads(metadata["architecture"]), int(metadata["actions"])
        planes, rows, columns = json.loads(metadata["observation_shape"])
        self.is_simple, self.is_dense = architecture["kind"] == "simple", architecture["head"] == "dense"
        self.is_dueling, self.reads_landing_cells = architecture["dueling"], metadata["reads_landing_cells"] == "true"
        self.is_bounded = architecture.get("bounded", False)
        sizes = architecture[architecture["kind"]]
        if self.is_simple:
            widths = [planes, *sizes["channels"]]
            self.convolutions = nn.ModuleList(itertools.starmap(_convolution, itertools.pairwise(widths)))
            self.norms = nn.ModuleList(map(nn.BatchNorm2d, widths[1:]))
            width, features = widths[-1], sizes["dense_units"]
            if self.is_dense:
                self.hidden, self.hidden_norm = nn.Linear(width * rows * columns, features), nn.BatchNorm1d(features)
        else:
            width, features = sizes["channels"], sizes["dense_head_channels"] * rows * columns
            self.stem = _convolution(planes, width)
            pairs = ([_convolution(width, width) for _ in range(2)] for _ in range(sizes["blocks"]))
            self.blocks = nn.ModuleList(map(nn.ModuleList, pairs))
            if self.is_dense:
                self.squeeze = nn.Conv2d(width, sizes["dense_head_channels"], 1)
        if self.is_dense:
            self.output = nn.Linear(features, actions + self.is_dueling)
        else:
            per_cell = int(metadata.get("outputs_per_cell", max(1, actions // (rows * columns))))
            self.output = nn.Conv2d(width, per_cell + self.is_dueling, 1)

    def _features(self, features: torch.Tensor) -> torch.Tensor:
        if self.is_simple:
            for convolution, norm in zip(self.convolutions, self.norms, strict=True):
                features = norm(convolution(features)).relu()
            return self.hidden_norm(self.hidden(features.flatten(1))).relu() if self.is_dense else features
        features = self.stem(features).relu()
        for first, second in self.blocks:
            features = (second(first(features).relu()) + features).relu()
        return self.squeeze(features).relu().flatten(1) if self.is_dense else features

    def forward(self, observation: torch.Tensor, action_mask: torch.Tensor) -> torch.Tensor:
        values = self._unbounded(observation, action_mask)
        return values.tanh() if self.is_bounded else values

    def _unbounded(self, observation: torch.Tensor, action_mask: torch.Tensor) -> torch.Tensor:
        raw = self.output(self._features(observation))
        values = raw[:, :-1] if self.is_dueling else raw
        if self.reads_landing_cells:
            heights = observation[:, :2].sum(dim=(1, 2), keepdim=True).long()
            values = values.gather(2, heights.clamp(max=observation.shape[2] - 1))
        if not self.is_dense:
            values = values.permute(0, 2, 3, 1).flatten(1)
        if self.action_outputs:
            values = values[:, self.action_outputs]
        if not self.is_dueling:
            return values
        legal = action_mask.to(values.dtype)
        mean_legal = (values * legal).sum(1, keepdim=True) / legal.sum(1, keepdim=True).clamp(min=1)
        return values + raw[:, -1:].flatten(1).mean(1, keepdim=True) - mean_legal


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
