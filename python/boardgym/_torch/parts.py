"""A user's network, loss and optimiser, as the library takes them."""

import contextlib
import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import nn

from .._networks import Network, name_of, register_network
from .._pytorch_loss import dqn_loss
from .answers import loss_answers, network_answers, optimizer_answers
from .models import Arrays, Blueprint
from .optimizers import MakeOptimizer, takes_learning_rate
from .trainer import Loss, Trainer


def _open_device(name: str) -> torch.device:
    if name.startswith(("gpu", "ndarray")):
        raise ValueError(f'`{name}` is a device of Burn. With PyTorch, write "cpu", "cuda", "cuda:N" or "mps"')
    try:
        return torch.zeros(1, device=name).device
    except (AssertionError, RuntimeError, ImportError) as error:
        raise ValueError(f"PyTorch cannot use the device `{name}`: {str(error).splitlines()[0]}") from None


def _require_loss(loss: Any) -> None:
    if isinstance(loss, nn.Module) and loss.state_dict():
        raise TypeError("a loss's own parameters would be neither trained nor stored: make them part of the network")
    try:
        inspect.signature(loss.forward if isinstance(loss, nn.Module) else loss).bind(None, None, None)
    except TypeError as error:
        raise TypeError(f"a loss is a function of (online, target, batch): {error}") from None


@contextlib.contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class TorchParts:
    """Rust's `torch::Parts`."""

    def __init__(
        self, network: Network | None, loss: Loss | None, optimizer: MakeOptimizer | None, device: str
    ) -> None:
        if network is not None:
            register_network(network)
        if loss is not None:
            _require_loss(loss)
        if optimizer is not None and not callable(optimizer):
            raise TypeError(
                "optimizer is a class such as torch.optim.AdamW, or a function from the parameters to an optimizer, "
                f"not {optimizer!r}"
            )
        self._network = network
        self._loss = None if loss is dqn_loss else loss
        self._optimizer = optimizer
        self._device = _open_device(device)

    def own(self) -> dict[str, Any]:
        return {
            "network": self._network and name_of(self._network),
            "loss": self._loss is not None,
            "optimizer": self._optimizer is not None,
            "learning_rate": self._optimizer is not None and not takes_learning_rate(self._optimizer),
        }

    def trainer(self, blueprint: Blueprint, *start: Any) -> Trainer:
        return Trainer(self._network, self._loss, self._optimizer, self._device, blueprint, *start)

    def answers(self, blueprint: Blueprint, batches: Sequence[Arrays]) -> dict[str, list[float]]:
        answers = {}
        if self._network is not None:
            answers[f"the network `{name_of(self._network)}`"] = network_answers(self._network, blueprint)
        if self._loss is not None:
            answers["the loss"] = loss_answers(self._loss, self._network, blueprint, batches)
        if self._optimizer is not None:
            answers["the optimizer"] = optimizer_answers(self._optimizer, self._network, blueprint)
        return answers
