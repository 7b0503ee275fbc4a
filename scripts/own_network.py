"""Trains the network of textbook.toml as a user would write it in PyTorch, beside the built-in learner.

It prints the share of a run's time that is spent outside PyTorch's own calls, and compares the two over three seeds.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

import boardgym

CONFIG = Path(__file__).resolve().parents[1] / "configs/textbook.toml"
CHANNELS = 32
BLOCKS = 2


class Residual(nn.Module):
    def __init__(self, observation_shape: tuple[int, ...], actions: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(observation_shape[0], CHANNELS, 3, padding=1)
        self.blocks = nn.ModuleList()
        for _ in range(BLOCKS):
            first, second = (nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1) for _ in range(2))
            self.blocks.append(nn.Sequential(first, nn.ReLU(), second))
        self.head = nn.Conv2d(CHANNELS, 1, 1)

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        features = self.stem(observation).relu()
        for block in self.blocks:
            features = (features + block(features)).relu()
        # A column's value is that of the cell on which its disc lands.
        heights = observation[:, :2].sum((1, 2), keepdim=True).long().clamp(max=observation.shape[2] - 1)
        return self.head(features).gather(2, heights).flatten(1)


class Stopwatch:
    """Adds up the time of the calls that it is put on. The loss's own arithmetic is not among them."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def timing(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **keywords: Any) -> Any:
            started = time.perf_counter()
            answer = function(*arguments, **keywords)
            self.seconds += time.perf_counter() - started
            return answer

        return timed


def print_times(updates: int, threads: int) -> None:
    stopwatch = Stopwatch()
    calls = [(Residual, "forward"), (Tensor, "backward"), (nn.utils, "clip_grad_norm_"), (torch.optim.Adam, "step")]
    for owner, name in calls:
        setattr(owner, name, stopwatch.timing(getattr(owner, name)))
    seconds = {}
    for name, network in [("Burn", None), ("PyTorch", Residual)]:
        with tempfile.TemporaryDirectory() as runs:
            overrides = {"budget.updates": updates}
            run = boardgym.train(CONFIG, runs=runs, threads=threads, overrides=overrides, network=network)
        seconds[name] = run["seconds"]
    outside = 1 - stopwatch.seconds / seconds["PyTorch"]
    print(f"Burn {seconds['Burn']:.1f} s, PyTorch {seconds['PyTorch']:.1f} s, of which {outside:.1%} outside its calls")


def print_strength(updates: int) -> None:
    with tempfile.TemporaryDirectory() as runs:
        variants: dict[str, dict[str, Any]] = {"Burn": {}, "PyTorch": {"network": Residual}}
        overrides = {"budget.updates": updates}
        sweep = boardgym.sweep(CONFIG, runs=runs, seeds=[1, 2, 3], overrides=overrides, variants=variants)
        report = boardgym.report(sweep["sweep"], out=Path(runs, "report.svg"), games=1000)
        print(Path(report["markdown"]).read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["time", "strength"])
    parser.add_argument("--updates", type=int, default=4000)
    parser.add_argument("--threads", type=int, default=2, help="for the time")
    asked = parser.parse_args()
    if asked.measure == "time":
        print_times(asked.updates, asked.threads)
    else:
        print_strength(asked.updates)
