"""Munchausen DQN (Vieillard, Pietquin and Geist, 2020) as a loss of your own: python munchausen.py [UPDATES]"""

import sys

import torch
from torch import Tensor, nn

import boardgym
from boardgym.pytorch import Batch

TEMPERATURE = 0.03
BONUS_SCALE = 0.9
LEAST_LOG_POLICY = -1.0


def soft_values(q_values: Tensor, action_mask: Tensor) -> Tensor:
    """Each position's value under the softmax policy, entropy included."""
    legal = q_values.masked_fill(~action_mask, -torch.inf)
    return TEMPERATURE * torch.logsumexp(legal / TEMPERATURE, dim=1)


def munchausen_loss(online: nn.Module, target: nn.Module, batch: Batch) -> Tensor:
    taken = batch.action[:, None]
    with torch.no_grad():
        now = target(batch.observation, batch.action_mask)
        # The temperature times the log of the policy's probability of the action taken.
        log_policy = now.gather(1, taken).squeeze(1) - soft_values(now, batch.action_mask)
        bonus = BONUS_SCALE * log_policy.clamp(min=LEAST_LOG_POLICY)
        next_values = soft_values(target(batch.next_observation, batch.next_action_mask), batch.next_action_mask)
        # The discount is negative where the other side moves next, and 0 where the game is over.
        targets = batch.reward + bonus + batch.discount * next_values
    values = online(batch.observation, batch.action_mask).gather(1, taken).squeeze(1)
    return (values - targets).square().mean()


if __name__ == "__main__":
    overrides = {"budget.updates": int(sys.argv[1])} if sys.argv[1:] else {}
    run = boardgym.train("configs/textbook.toml", name="munchausen", loss=munchausen_loss, overrides=overrides)
    print(f"It scores {boardgym.evaluate(run['agent'], 'strategic:0.5')['score']:.0%} against strategic:0.5.")
