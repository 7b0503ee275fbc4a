#!/usr/bin/env python3
"""Steps a CPU second of the Python vector environment beside Pgx's: 1,024 games of Connect4, random legal moves.

Our step is a move and the opponent's reply, and Pgx's is one move. Steps that only reset a game are not counted.
"""

import statistics
import time

import gymnasium
import numpy as np
import peers

import boardgym

GAMES, SECONDS, ROUNDS = 1024, 2.0, 3


def steps_per_second() -> float:
    envs, rng = gymnasium.make_vec("boardgym/Connect4-v0", GAMES), np.random.default_rng(0)
    assert isinstance(envs, boardgym.BoardVectorEnv)
    (_, info), steps, started = envs.reset(seed=0), 0, time.process_time()
    while (spent := time.process_time() - started) < SECONDS:
        actions = ((1 + rng.random((GAMES, 7), np.float32)) * info["action_mask"]).argmax(axis=1)
        _, _, ended, _, info = envs.step(actions)
        steps += GAMES - int(np.count_nonzero(ended))
    return steps / spent


if __name__ == "__main__":
    rounds = [(steps_per_second(), peers.pgx_connect4()) for _ in range(ROUNDS)]
    ours, pgx = (statistics.median(column) for column in zip(*rounds, strict=True))
    print(f"boardgym {ours:,.0f}, Pgx {pgx:,.0f}: {ours / pgx:.1f} times as many")
