"""Trains sb3-contrib's MaskablePPO on Gomoku for some minutes, then evaluates it as `trainer eval` would."""

import argparse
import time
from typing import Any

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn

import boardgym

OPPONENTS = ["random", "threatening:1.0", "strategic:0.5", "strategic:1.0"]
# Each opponent that it never trains against, with the random plies that open its games.
UNSEEN = [("mcts:10000", 0), ("minimax:4", 0), ("minimax:4", 2)]
WIDTH, CELLS = 32, 81


class Trunk(BaseFeaturesExtractor):
    def __init__(self, space: gymnasium.spaces.Box) -> None:
        super().__init__(space, WIDTH * CELLS)
        self.layers = nn.Sequential()
        for inputs in [space.shape[0], WIDTH, WIDTH, WIDTH]:
            self.layers.extend([nn.Conv2d(inputs, WIDTH, 3, padding=1), nn.ReLU()])

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations.contiguous(memory_format=torch.channels_last)).flatten(1)


class Policy(MaskableActorCriticPolicy):
    """Each cell's logit comes from a 1×1 convolution, which learns far faster than the usual dense layer."""

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Sequential(nn.Unflatten(1, (WIDTH, CELLS)), nn.Conv1d(WIDTH, 1, 1), nn.Flatten())
        self.optimizer = torch.optim.Adam(self.parameters(), lr=lr_schedule(1), eps=1e-5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--encoding", default="threats", help="threats gives it the input of our own network")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--unseen-games", type=int, default=100)
    arguments = parser.parse_args()
    seconds, started = 60 * arguments.minutes, time.monotonic()

    def share_left() -> float:
        return max(0.0, 1 - (time.monotonic() - started) / seconds)

    envs = [gymnasium.make("boardgym/Gomoku-v0", opponent=name, encoding=arguments.encoding) for name in OPPONENTS * 16]
    model = MaskablePPO(
        Policy,
        DummyVecEnv([lambda env=env: env for env in envs]),
        learning_rate=lambda _: 1e-3 * min(1, 2 * share_left()),
        n_steps=32,
        batch_size=256,
        n_epochs=3,
        gamma=0.95,
        ent_coef=0.01,
        policy_kwargs={"features_extractor_class": Trunk, "net_arch": []},
        seed=0,
    )
    model.learn(total_timesteps=10**12, callback=lambda *_: share_left() > 0)
    print(f"{model.num_timesteps} steps")

    def report(name: str, measure: str, games: int, plies: int) -> None:
        result = boardgym.evaluate(model, name, games=games, opening_plies=plies, seed=101, encoding=arguments.encoding)
        (low, high), distinct = result[f"{measure}_ci95"], result["distinct_games"]
        print(f"{name}, {plies} random plies: {measure} {result[measure]:.1%} ({low:.1%} to {high:.1%})", end=", ")
        print(f"{distinct} of {games} games distinct")

    for name in OPPONENTS:
        report(name, "win_rate", arguments.games, 0)
    for name, plies in UNSEEN:
        report(name, "score", arguments.unseen_games, plies)


if __name__ == "__main__":
    main()
