"""A small transformer as a network of your own: python transformer.py [UPDATES]"""

import sys

import torch
from torch import Tensor, nn

import boardgym

WIDTH = 32
HEADS = 2
LAYERS = 2


class Transformer(nn.Module):
    """A token for each cell, made of the 3×3 cells around it."""

    def __init__(self, observation_shape: tuple[int, ...], actions: int) -> None:
        super().__init__()
        planes, rows, columns = observation_shape
        self.tokens = nn.Conv2d(planes, WIDTH, 3, padding=1)
        self.places = nn.Parameter(0.02 * torch.randn(rows * columns, WIDTH))
        self.layers = nn.Sequential()
        for _ in range(LAYERS):
            layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, dropout=0.0, batch_first=True, norm_first=True)
            self.layers.append(layer)
        self.head = nn.Linear(rows * columns * WIDTH, actions)
        nn.init.zeros_(self.head.weight)

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        tokens = self.tokens(observation).relu().flatten(2).transpose(1, 2) + self.places
        return self.head(self.layers(tokens).flatten(1))


if __name__ == "__main__":
    overrides = {"budget.updates": int(sys.argv[1])} if sys.argv[1:] else {}
    run = boardgym.train("configs/textbook.toml", name="transformer", network=Transformer, overrides=overrides)
    agent = boardgym.load(run["agent"], network=Transformer)
    for player in (agent, boardgym.search(agent, 100)):
        print(f"{player.name} scores {boardgym.evaluate(player, 'strategic:0.5')['score']:.0%} against strategic:0.5.")
