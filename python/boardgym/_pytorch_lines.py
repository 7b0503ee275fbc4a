"""The network on lines in PyTorch. It follows `src/nn/lines/stock.rs`, which has the formulas."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import nn

OWN, ENEMY, EMPTY, LANDING = 0, 1, 2, 24
TO_LINES, MIX, OWN_CELL, FROM_LINES, POOLED, ABOVE = range(6)
MOST_LACKING = 4
KINDS = 1 + 2 * MOST_LACKING
LINE_SCALE = 0.25


def _uniform(*shape: int) -> nn.Parameter:
    bound = shape[-1] ** -0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class LineNetwork(nn.Module):
    """From observations in the encoding `lines` to two planes over the actions: the advantage, and the value."""

    line_cells: torch.Tensor

    def __init__(self, step: Mapping[str, Any], lines: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.levels = step["input"]["rows"]
        self.columns = step["input"]["columns"]
        layers = step["operation"]["layers"]
        channels = step["operation"]["channels"]
        self.stem = _uniform(step["input"]["channels"], channels)
        self.matrices = _uniform(layers, ABOVE + (self.levels > 1), channels, channels)
        self.kinds = _uniform(layers, KINDS, channels)
        self.biases = _uniform(layers, 2, channels)
        self.head = _uniform(3, channels)

        line_cells = torch.zeros(len(lines), self.levels * self.columns)
        for row, cells in zip(line_cells, lines, strict=True):
            row[list(cells)] = 1
        self.register_buffer("line_cells", line_cells, persistent=False)

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        shape = (len(self.stem), self.levels * self.columns)
        after_basic_planes = observation.flatten(1)[:, -shape[0] * shape[1] :]
        # Activations are laid out as cell, position, channel, so that a sum over lines is one matrix product.
        planes = after_basic_planes.unflatten(1, shape).permute(2, 0, 1)
        empty = planes[..., EMPTY, None]
        has_own = (self.line_cells @ planes[..., OWN]).clamp(max=1)
        has_enemy = (self.line_cells @ planes[..., ENEMY]).clamp(max=1)
        lacking = (self.line_cells @ planes[..., EMPTY]).clamp(max=MOST_LACKING)
        live = 1 - has_own * has_enemy
        kind = ((has_own * lacking + has_enemy * (lacking + MOST_LACKING)) * live).long()
        line_scale = LINE_SCALE * live[..., None]

        x = (planes @ self.stem).relu() * empty
        for matrices, kinds, biases in zip(self.matrices, self.kinds, self.biases, strict=True):
            line = torch.tensordot(self.line_cells, x @ matrices[TO_LINES], 1) + nn.functional.embedding(kind, kinds)
            from_lines = torch.tensordot(self.line_cells.T, line.relu() * line_scale, 1)
            shared = x.amax(0) @ matrices[POOLED] + biases[0]
            hidden = x @ matrices[OWN_CELL] + from_lines @ matrices[FROM_LINES] + shared
            if self.levels > 1:
                above = torch.cat([x[self.columns :], torch.zeros_like(x[: self.columns])])
                hidden = hidden + above @ matrices[ABOVE]
            x = (x + hidden.relu() @ matrices[MIX] + biases[1]).relu() * empty

        mean = x.sum(0) / empty.sum(0).clamp(min=1)
        value = x.amax(0) @ self.head[1] + mean @ self.head[2]
        advantages = x @ self.head[0]
        if self.levels > 1:
            advantages = (advantages * planes[..., LANDING]).unflatten(0, (self.levels, self.columns)).sum(0)
        return torch.stack([advantages.T, value[:, None].expand(-1, self.columns)], 1)[:, :, None]
