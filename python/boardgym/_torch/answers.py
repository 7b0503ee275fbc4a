"""How a user's network, loss and optimiser behave on fixed inputs. An edit shows in that.

Checkpoints hold the answers, so the questions may never change.
"""

import zlib
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from .._networks import Network, name_of
from . import storage
from .generator import CPU, Generator
from .models import Arrays, Blueprint, are_close, build, q_values, sample_values, with_state
from .optimizers import MakeOptimizer, OwnOptimizer
from .trainer import Loss, as_batch, total_and_terms

# A loss is asked at both sizes of noise, since a clipping or a Huber threshold shows only in large errors.
NOISES = (0.5, 3.0)
LEARNING_RATE = 1e-3
STEPS = 3


def _compressed(values: ArrayLike) -> list[float]:
    """On a nearly logarithmic scale, so that large answers do not hide a change in small ones."""
    finite = np.nan_to_num(np.asarray(values, np.float64), nan=0, posinf=0, neginf=0)
    return [float(value) for value in np.arcsinh(100 * finite).ravel()]


def _noise_like(weight: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    fan_in = weight[0].numel() if weight.ndim > 1 else 16
    return torch.tensor(rng.uniform(-1, 1, tuple(weight.shape)) / fan_in**0.5, dtype=weight.dtype)


def _noisy(network: Network | None, blueprint: Blueprint, noise: float, seed: int) -> nn.Module:
    """A new module with noise on its weights, since a layer that begins at 0 would hide all before it."""
    module = build(network, blueprint)
    rng = np.random.default_rng(seed)
    with torch.no_grad():
        for weight in module.parameters():
            weight += noise * _noise_like(weight, rng)
    return module


def network_answers(network: Network, blueprint: Blueprint) -> list[float]:
    name = name_of(network)
    with Generator(1).in_use():
        module = _noisy(network, blueprint, NOISES[0], 0)
        if not any(weight.requires_grad for weight in module.parameters()):
            raise ValueError(f"{name} has no parameters to train. Keep layers in an nn.ModuleList, not in a list")
        state = module.state_dict()
        if others := [key for key, value in state.items() if not isinstance(value, torch.Tensor)]:
            raise TypeError(f"a checkpoint holds only tensors, and `{others[0]}` in the state_dict of {name} is none")
        in_play = sample_values(module, blueprint)
        if not are_close(in_play, sample_values(with_state(network, blueprint, state), blueprint)):
            raise ValueError(
                f"two modules of {name} with the same state_dict give other Q-values, so it could not be stored. Keep "
                "layers in an nn.ModuleList, register other tensors with register_buffer, and draw only from torch's "
                "generator"
            )
        samples = blueprint["samples"]
        in_training = q_values(module.train(), samples)[samples["action_mask"]]
    return [*in_play.tolist(), *in_training.tolist()]


def loss_answers(loss: Loss, network: Network | None, blueprint: Blueprint, batches: Sequence[Arrays]) -> list[float]:
    answers = []
    with Generator(1).in_use(), torch.enable_grad():
        for arrays in batches:
            for noise in NOISES:
                online = _noisy(network, blueprint, noise, 0).train()
                target = _noisy(network, blueprint, noise, 1).eval().requires_grad_(False)
                copies = {name: array.copy() for name, array in arrays.items()}
                batch = as_batch(copies, CPU, double=True, clamp_bootstrap=False, updates=1000)
                total, terms = total_and_terms(loss, online, target, batch)
                total.backward()
                norms = [float(weight.grad.norm()) for weight in online.parameters() if weight.grad is not None]
                answers += [total.item(), *(term.item() for term in terms.values()), float(np.linalg.norm(norms))]
    return _compressed(answers)


def optimizer_answers(make: MakeOptimizer, network: Network | None, blueprint: Blueprint) -> list[float]:
    with Generator(1).in_use():
        module = _noisy(network, blueprint, NOISES[0], 0)
        optimizer = OwnOptimizer(make, module, LEARNING_RATE)
        # A few steps would not show a small weight decay, so the settings count too.
        settings = [
            (len(group["params"]), key, value)
            for group in optimizer.inner.param_groups
            for key, value in sorted(group.items())
            if value and isinstance(value, int | float | tuple)
        ]
        before = nn.utils.parameters_to_vector(module.parameters()).detach()
        rng = np.random.default_rng(0)
        for _ in range(STEPS):
            for weight in module.parameters():
                weight.grad = _noise_like(weight, rng) if weight.requires_grad else None
            optimizer.step({"learning_rate": LEARNING_RATE})
        moved = (nn.utils.parameters_to_vector(module.parameters()).detach() - before).norm()
    # This fails now if the state cannot be stored, and not at the first checkpoint.
    storage.to_bytes({"optimizer": optimizer.inner.state_dict()})
    hashed = zlib.crc32(repr(settings).encode())
    return [*_compressed(float(moved)), *(byte / 64 for byte in hashed.to_bytes(4))]
