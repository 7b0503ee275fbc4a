#!/usr/bin/env python3
"""Trains OpenSpiel's own DQN by self-play for so many CPU seconds, and plays it against `mcts:100` as docs/results.md has it.

    scripts/open_spiel_dqn.py "hex(board_size=7)" 500

Each seat has a perceptron of its own. The settings are the class's defaults, but for those below.
It needs `pip install torch open_spiel dm-tree`.
"""

import argparse
import time
from typing import Any

import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import dqn

import boardgym

SETTINGS = {
    "hidden_layers_sizes": (256, 256),
    "replay_buffer_capacity": 100_000,
    "optimizer_str": "adam",
    "learning_rate": 1e-3,
    "epsilon_decay_duration": 100_000,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("game")
    parser.add_argument("seconds", type=float)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    environment = rl_environment.Environment(arguments.game)
    sizes = environment.observation_spec()["info_state"][0], environment.action_spec()["num_actions"]
    agents = [dqn.DQN(seat, *sizes, seed=seat, **SETTINGS) for seat in range(2)]
    games, deadline = 0, time.process_time() + arguments.seconds
    while time.process_time() < deadline:
        step, games = environment.reset(), games + 1
        while not step.last():
            step = environment.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)

    def trained(position: boardgym.Position) -> Any:
        environment.set_state(position.own.clone())
        step = environment.get_time_step()
        return agents[step.current_player()].step(step, is_evaluation=True).action

    print(f"{games} games")
    for opponent in ["random", "mcts:100"]:
        result = boardgym.evaluate(
            trained, opponent, f"open_spiel:{arguments.game}", games=100, opening_plies=2, seed=101
        )
        print(opponent, result["score"], result["score_ci95"])


if __name__ == "__main__":
    main()
