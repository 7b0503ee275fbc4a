"""The update of `trainer bench` in PyTorch."""

import itertools
import statistics
import time
from collections import defaultdict
from collections.abc import Callable

import torch
from torch import nn

SIDE = 9
ACTIONS = SIDE * SIDE
MUON_COEFFICIENTS = (3.4445, -4.775, 2.0315)
LEARNING_RATE = 1e-4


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


def muon_directions(momenta: torch.Tensor) -> torch.Tensor:
    """For a stack of matrices, none of which is taller than wide."""
    a, b, c = MUON_COEFFICIENTS
    matrices = momenta / (momenta.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        grams = matrices @ matrices.mT
        matrices = torch.baddbmm(matrices, torch.baddbmm(grams, grams, grams, beta=b, alpha=c), matrices, beta=a)
    directions: torch.Tensor = matrices * momenta.shape[2] ** 0.5
    return directions


def update_ms(
    network: nn.Module,
    q_values: Callable[[], torch.Tensor],
    as_matrices: Callable[[torch.Tensor], torch.Tensor],
    device: str,
) -> float:
    """Search targets and ranking, clipping, fused Adam, and Muon on all matrices of one shape at once.

    Muon takes the weights of rank 4, which `as_matrices` turns into a stack.
    """
    by_shape = defaultdict(list)
    for weights in network.parameters():
        if weights.dim() == 4 and weights.shape[-1] > 1:
            by_shape[weights.shape].append(weights)
    for_muon = [weights for group in by_shape.values() for weights in group]
    for_adam = [weights for weights in network.parameters() if weights.shape not in by_shape]
    optimiser = torch.optim.Adam([{"params": for_adam}, {"params": for_muon, "lr": 0}], lr=LEARNING_RATE, fused=True)
    targets, shares, ranks = torch.rand(3, *q_values().shape, device=device) / ACTIONS

    def update() -> float:
        started = time.perf_counter()
        optimiser.zero_grad()
        values = q_values()
        losses = shares * (values - targets).square() - ranks * (values / 0.1).log_softmax(1)
        losses.sum(1).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), max_norm=1.0)
        optimiser.step()
        with torch.no_grad():
            for group in by_shape.values():
                momenta = torch.cat([as_matrices(optimiser.state[weights]["exp_avg"]) for weights in group])
                for weights, direction in zip(group, muon_directions(momenta).chunk(len(group)), strict=True):
                    weights.sub_(direction.reshape(weights.shape), alpha=0.4 * LEARNING_RATE)
        torch.get_device_module(device).synchronize()
        return 1e3 * (time.perf_counter() - started)

    return statistics.median([update() for _ in range(13)][2:])


def cnn_update_ms(network: nn.Module, batch: int, device: str = "cpu") -> float:
    """With PyTorch's best settings for 32-bit floats."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    network.to(device).to(memory_format=torch.channels_last)
    planes = torch.rand(batch, SIDE, SIDE, 3).permute(0, 3, 1, 2)
    return update_ms(network, lambda: network(planes.to(device)), lambda filters: filters.flatten(1)[None], device)


def lines_update_ms(exported: str, batch: int) -> float:
    """The better of eager and compiled. It works on all cells and lines, so every position costs it the same."""
    import boardgym.pytorch

    network = boardgym.pytorch.load(exported)
    position = boardgym.Position(network.game, "e5 d4 e4")
    planes = torch.tensor(position.observation(network.encoding)).repeat(batch, 1, 1, 1)
    mask = torch.tensor(position.action_mask()).repeat(batch, 1)

    def time_of(forward: Callable[..., torch.Tensor]) -> float:
        return update_ms(network, lambda: forward(planes, mask), lambda layers: layers.flatten(0, 1), "cpu")

    return min(time_of(network), time_of(torch.compile(network)))
