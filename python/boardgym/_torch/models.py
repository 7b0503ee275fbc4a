"""Modules as the library plays with them: built, asked for Q-values, stored and opened."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import nn

from .._networks import Network, name_of
from .._q_values import checked_q_values
from ..pytorch import QNetwork
from .generator import CPU, Generator
from .storage import tensors_to_bytes

Arrays = Mapping[str, NDArray[Any]]
# `class_name`, `metadata` and `samples`, as in Rust's `torch::Blueprint`.
Blueprint = Mapping[str, Any]

# Stored beside a user's weights: what they gave for the legal actions of the blueprint's samples.
SAMPLE_VALUES = "boardgym.sample_q_values"
# Another machine may round otherwise.
TOLERANCE = 1e-3


class Mismatch(ValueError):
    """A class is not the one that some weights were trained with."""


def _require_signature(function: Any, usage: str) -> None:
    try:
        inspect.signature(function).bind(None, None)
    except TypeError as error:
        raise TypeError(f"a network must take {usage}: {error}") from None


def build(network: Network | None, blueprint: Blueprint) -> nn.Module:
    """The user's module or else the config's, on the CPU, with weights from torch's current generator."""
    if network is None:
        return QNetwork(blueprint["metadata"])
    samples = blueprint["samples"]
    _require_signature(network, f"{name_of(network)}(observation_shape, actions)")
    module = network(samples["observation"].shape[1:], samples["action_mask"].shape[1])
    if not isinstance(module, nn.Module):
        raise TypeError(f"{name_of(network)}(observation_shape, actions) must give a torch.nn.Module, not {module!r}")
    _require_signature(module.forward, "forward(self, observation, action_mask)")
    # This also gives lazy layers their sizes.
    q_values(module.eval(), samples)
    return module


def q_values(module: nn.Module, positions: Arrays, device: torch.device = CPU) -> NDArray[np.float32]:
    observation = torch.from_numpy(positions["observation"]).to(device)
    action_mask = torch.from_numpy(positions["action_mask"]).to(device)
    try:
        with torch.no_grad():
            values = module(observation, action_mask)
    except Exception as error:
        error.add_note(
            f"{type(module).__name__}.forward was given observations of the shape {tuple(observation.shape)}, which is "
            f"(positions, planes, rows, columns), and boolean masks of the shape {tuple(action_mask.shape)}"
        )
        raise
    return checked_q_values(values, positions["action_mask"], f"{type(module).__name__}.forward")


def sample_values(module: nn.Module, blueprint: Blueprint) -> NDArray[np.float32]:
    samples = blueprint["samples"]
    with Generator(0).in_use():
        values: NDArray[np.float32] = q_values(module, samples)[samples["action_mask"]]
    return values


def are_close(first: NDArray[np.float32], second: NDArray[np.float32]) -> bool:
    return first.shape == second.shape and bool(abs(first - second).max() <= TOLERANCE * abs(first).max() + 1e-6)


def with_state(network: Network | None, blueprint: Blueprint, state: Mapping[str, torch.Tensor]) -> nn.Module:
    """A module on the CPU, in evaluation mode."""
    with Generator(0).in_use():
        module = build(network, blueprint)
    try:
        module.load_state_dict({name: tensor.cpu() for name, tensor in state.items()})
    except RuntimeError as error:
        raise Mismatch(
            f"the network {type(module).__name__} has other layers than those that were trained. {error}"
        ) from None
    return module.eval()


def opened(network: Network | None, blueprint: Blueprint, weights: bytes) -> nn.Module:
    state = safetensors.torch.load(weights)
    stored_values = state.pop(SAMPLE_VALUES, None)
    module = with_state(network, blueprint, state)
    if stored_values is not None and not are_close(stored_values.numpy(), sample_values(module, blueprint)):
        raise Mismatch(
            f"the network {type(module).__name__} has changed since it was trained: its stored weights give other "
            "Q-values than they did. Undo the edit, or train it anew"
        )
    return module


class Model:
    """Rust's `torch::Module`, for a network that is being trained."""

    def __init__(
        self, module: nn.Module, network: Network | None, blueprint: Blueprint, device: torch.device, rng: Generator
    ) -> None:
        self.module = module
        self._network = network
        self._blueprint = blueprint
        self._device = device
        self._generator = rng

    def q_values(self, positions: Arrays) -> NDArray[np.float32]:
        if self.module.training:
            self.module.eval()
        with self._generator.in_use():
            return q_values(self.module, positions, self._device)

    def set_bounded(self, is_bounded: bool) -> None:
        if self._network is None:
            self.module.is_bounded = is_bounded

    def weights(self) -> bytes:
        state = self.module.state_dict()
        if self._network is None:
            return tensors_to_bytes(state, self._blueprint["metadata"])
        # On the CPU, where it will be opened: a GPU rounds far more coarsely.
        twin = with_state(self._network, self._blueprint, state)
        state[SAMPLE_VALUES] = torch.from_numpy(sample_values(twin, self._blueprint))
        return tensors_to_bytes(state)

    def with_weights(self, weights: bytes) -> "FrozenModel":
        return FrozenModel(self._network, self._blueprint, weights, self._device)


class FrozenModel(Model):
    """Stored weights. It answers the same every time, even if the module draws noise."""

    def __init__(
        self, network: Network | None, blueprint: Blueprint, weights: bytes, device: torch.device = CPU
    ) -> None:
        super().__init__(opened(network, blueprint, weights).to(device), network, blueprint, device, Generator(0))
        self._weights = weights

    def q_values(self, positions: Arrays) -> NDArray[np.float32]:
        with Generator(0, self._device).in_use():
            return q_values(self.module, positions, self._device)

    def weights(self) -> bytes:
        return self._weights
