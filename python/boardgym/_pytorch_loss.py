"""The batch that a loss gets, and the built-in loss. It follows `src/dqn/terms.rs`."""

from typing import Any

import torch
from torch import nn

RANKING_TEMPERATURE = 0.1
# Sinks an illegal action's value. It is finite because −inf times a weight of 0 is NaN.
ILLEGAL = -1e9


class Batch(dict[str, Any]):
    """The tensors of one update, as attributes and as items. docs/pytorch.md lists them."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        if "reward" in self:
            kind = 'transitions. For search targets, set replay.transitions = "valued"'
        else:
            kind = 'search targets. For transitions, train configs/textbook.toml, or set replay.transitions = "negamax"'
        raise AttributeError(f"this batch has no `{name}`, but {', '.join(self)}. It holds {kind}")


def _double_dqn_targets(online: nn.Module, target: nn.Module, batch: Batch) -> torch.Tensor:
    judged = target(batch.next_observation, batch.next_action_mask)
    chosen = judged
    if batch.double:
        # As when it plays: without dropout, and leaving batch norm's statistics alone.
        was_training = online.training
        chosen = online.eval()(batch.next_observation, batch.next_action_mask)
        online.train(was_training)
    best = chosen.masked_fill(~batch.next_action_mask, ILLEGAL).argmax(1, keepdim=True)
    next_values = judged.gather(1, best).squeeze(1)
    return batch.reward + batch.discount * (next_values.clamp(-1, 1) if batch.clamp_bootstrap else next_values)


def dqn_loss(online: nn.Module, target: nn.Module, batch: Batch) -> dict[str, torch.Tensor]:
    """The built-in loss for either way of learning, by its terms: `temporal_difference`, `targets` and `ranking`."""
    has_transitions = "reward" in batch
    if has_transitions:
        with torch.no_grad():
            step_targets = _double_dqn_targets(online, target, batch)

    is_bounded = getattr(online, "is_bounded", False) and hasattr(online, "metadata")
    options = {"before_tanh": True} if is_bounded else {}
    # A module may give its illegal actions any value, −inf included.
    unbounded = online(batch.observation, batch.action_mask, **options).masked_fill(~batch.action_mask, 0)
    # The gradients pass the tanh unscaled, so that a value that is sure and wrong still learns.
    values = unbounded + (unbounded.tanh() - unbounded).detach() if is_bounded else unbounded

    def reachable(targets: torch.Tensor) -> torch.Tensor:
        return targets.clamp(-1, 1) if is_bounded else targets

    terms = {}
    if has_transitions:
        taken = values.gather(1, batch.action[:, None]).squeeze(1)
        terms["temporal_difference"] = (taken - reachable(step_targets)).square().mean()
    if "targets" in batch:
        terms["targets"] = (batch.weights * (values - reachable(batch.targets)).square()).sum(1).mean()
    if "ranking" in batch:
        logits = (unbounded / RANKING_TEMPERATURE).masked_fill(~batch.action_mask, ILLEGAL)
        terms["ranking"] = -(batch.ranking * logits.log_softmax(1)).sum(1).mean()
    return terms
