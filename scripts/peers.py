#!/usr/bin/env python3
"""Does the work of `trainer bench` in PyTorch, Pgx and OpenSpiel, and prints the same JSON fields.

scripts/peers.py BATCH gomoku.safetensors    # the file is from `trainer export`
"""

import json
import random
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import pgx
import pgx.experimental
import pyspiel
from torch_peer import SIDE, cnn_update_ms, lines_update_ms, residual, simple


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
    batch = int(sys.argv[1])
    updates = {
        "lines": lines_update_ms(sys.argv[2], batch),
        "simple": cnn_update_ms(simple(), batch),
        "residual-3x32": cnn_update_ms(residual(3, 32), batch),
        "residual-5x128": cnn_update_ms(residual(5, 128), batch),
    }
    rates = {"gomoku": open_spiel_gomoku(), "connect4": pgx_connect4()}
    print(json.dumps({"update_ms": updates, "plies_per_second": rates}))
