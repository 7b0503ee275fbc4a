"""The update of `trainer bench` in PyTorch."""

import copy
import itertools
import statistics
import time

import torch
from torch import nn

SIDE = 9
ACTIONS = SIDE * SIDE


def convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Conv2d(inputs, outputs, kernel_size=3, padding="same")


class Skip(nn.Sequential):
    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return (super().forward(features) + features).relu()


def simple() -> nn.Module:
    network, widths = nn.Sequential(), [3, 64, 128, 128]
    for inputs, outputs in itertools.pairwise(widths):
        network.extend([convolution(inputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU()])
    network.extend([nn.Flatten(), nn.Linear(widths[-1] * ACTIONS, 512), nn.BatchNorm1d(512), nn.ReLU()])
    return network.append(nn.Linear(512, ACTIONS))


def residual(blocks: int, channels: int) -> nn.Module:
    network = nn.Sequential(convolution(3, channels), nn.ReLU())
    for _ in range(blocks):
        network.append(Skip(convolution(channels, channels), nn.ReLU(), convolution(channels, channels)))
    return network.extend([nn.Conv2d(channels, 32, 1), nn.ReLU(), nn.Flatten(), nn.Linear(32 * ACTIONS, ACTIONS)])


def update_ms(network: nn.Module, batch: int = 64, device: str = "cpu") -> float:
    """One Double-DQN update with PyTorch's best settings for 32-bit floats: channels-last and fused Adam."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    network.to(device).to(memory_format=torch.channels_last)
    frozen = copy.deepcopy(network).eval()
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-4, fused=True)

    def update() -> float:
        states, successors = torch.rand(2, batch, SIDE, SIDE, 3).permute(0, 1, 4, 2, 3)
        started = time.perf_counter()
        states, successors = states.to(device), successors.to(device)
        with torch.no_grad():
            choices = network.eval()(successors).argmax(dim=1, keepdim=True)
            targets = frozen(successors).gather(1, choices)
        optimiser.zero_grad()
        (network.train()(states)[:, :1] - targets).square().mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), max_norm=1.0)
        optimiser.step()
        torch.get_device_module(device).synchronize()
        return 1e3 * (time.perf_counter() - started)

    return statistics.median([update() for _ in range(13)][2:])
