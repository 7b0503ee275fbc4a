#!/usr/bin/env python3
"""Does the work of `trainer bench` in PyTorch, Pgx and OpenSpiel, and prints the same JSON fields."""

import copy
import itertools
import json
import random
import statistics
import time
from collections.abc import Callable
from typing import Any

import jax
import pgx
import pgx.experimental
import pyspiel
import torch
from torch import nn

BATCH, SIDE = 64, 9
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


def update_ms(network: nn.Module) -> float:
    """One Double-DQN update with PyTorch's best CPU settings: channels-last tensors and fused Adam."""
    network.to(memory_format=torch.channels_last)
    frozen = copy.deepcopy(network).eval()
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-4, fused=True)

    def update() -> float:
        states, successors = torch.rand(2, BATCH, SIDE, SIDE, 3).permute(0, 1, 4, 2, 3)
        started = time.perf_counter()
        with torch.no_grad():
            choices = network.eval()(successors).argmax(dim=1, keepdim=True)
            targets = frozen(successors).gather(1, choices)
        optimiser.zero_grad()
        (network.train()(states)[:, :1] - targets).square().mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), max_norm=1.0)
        optimiser.step()
        return 1e3 * (time.perf_counter() - started)

    return statistics.median([update() for _ in range(13)][2:])


def per_cpu_second(play_some: Callable[[], int]) -> float:
    """The first call is not counted, since it compiles."""
    play_some()
    plies, deadline = 0, time.process_time() + 2
    while time.process_time() < deadline:
        plies += play_some()
    return plies / (2 + time.process_time() - deadline)


def open_spiel_gomoku() -> float:
    game = pyspiel.load_game("gomoku", {"size": SIDE})

    def one_game() -> int:
        state, plies = game.new_initial_state(), 0
        while legal := state.legal_actions():
            state.observation_tensor()
            state.apply_action(random.choice(legal))
            plies += 1
        return plies

    return per_cpu_second(one_game)


def pgx_connect4() -> float:
    games, plies = 1024, 64
    environment = pgx.make("connect_four")
    advance = jax.vmap(pgx.experimental.auto_reset(environment.step, environment.init))

    def one_ply(states: Any, key: Any) -> tuple[Any, Any]:
        actions = pgx.experimental.act_randomly(key, states.legal_action_mask)
        states = advance(states, actions, jax.random.split(key, games))
        return states, states.observation.sum()

    first = jax.vmap(environment.init)(jax.random.split(jax.random.key(0), games))
    rollout = jax.jit(lambda states: jax.lax.scan(one_ply, states, jax.random.split(jax.random.key(1), plies)))

    def one_rollout() -> int:
        jax.block_until_ready(rollout(first))
        return games * plies

    return per_cpu_second(one_rollout)


if __name__ == "__main__":
    updates = {
        "simple": update_ms(simple()),
        "residual-3x32": update_ms(residual(3, 32)),
        "residual-5x128": update_ms(residual(5, 128)),
    }
    rates = {"gomoku": open_spiel_gomoku(), "connect4": pgx_connect4()}
    print(json.dumps({"update_ms": updates, "plies_per_second": rates}))
