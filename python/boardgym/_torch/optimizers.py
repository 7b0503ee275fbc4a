"""The built-in optimiser in PyTorch, and a user's own under the config's schedule."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

from .._pytorch_lines import LineNetwork

MakeOptimizer = Callable[..., Any]

# As in `src/dqn/muon.rs`.
MUON_COEFFICIENTS = (3.4445, -4.775, 2.0315)
MUON_ROUNDS = 5
NORM_GUARD = 1e-12

MODULE_PARAMETERS = ("network", "module", "model")


def _muon_direction(momenta: torch.Tensor) -> torch.Tensor:
    """For a stack of matrices, each with its singular values evened out, at a root mean square of about 1."""
    a, b, c = MUON_COEFFICIENTS
    matrices = momenta / (momenta.norm(dim=(1, 2), keepdim=True) + NORM_GUARD)
    for _ in range(MUON_ROUNDS):
        grams = matrices @ matrices.mT
        matrices = a * matrices + (b * grams + c * grams @ grams) @ matrices
    return matrices * max(momenta.shape[1:]) ** 0.5


def _muon_shapes(module: nn.Module) -> dict[nn.Parameter, tuple[int, ...]]:
    """The weights that may take Muon's steps, each with its shape as a stack of matrices."""
    shapes: dict[nn.Parameter, tuple[int, ...]] = {}
    for layer in module.modules():
        if isinstance(layer, LineNetwork):
            shapes[layer.matrices] = (-1, *layer.matrices.shape[-2:])
        elif isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1) and isinstance(layer.weight, nn.Parameter):
            shapes[layer.weight] = (1, layer.out_channels, -1)
    return shapes


class AdamWithMuon:
    """It follows `src/dqn/optimiser.rs`."""

    learning_rate_factor = 1.0

    def __init__(self, module: nn.Module, device: torch.device) -> None:
        self._muon_shapes = _muon_shapes(module)
        others = [weight for weight in module.parameters() if weight not in self._muon_shapes]
        groups = [{"params": others}, {"params": list(self._muon_shapes)}]
        self.inner = torch.optim.Adam(groups, fused=device.type in ("cpu", "cuda"))

    def step(self, settings: Mapping[str, Any]) -> None:
        rate = settings["learning_rate"]
        uses_muon = settings["muon_scale"] > 0
        adams_group, muons_group = self.inner.param_groups
        adams_group["lr"] = rate
        # Under Muon both moments are still kept up, so that a later stage can go back to Adam.
        muons_group["lr"] = 0.0 if uses_muon else rate
        self.inner.step()
        if not uses_muon:
            return
        with torch.no_grad():
            for weight, shape in self._muon_shapes.items():
                if weight.grad is not None:
                    direction = _muon_direction(self.inner.state[weight]["exp_avg"].reshape(shape))
                    weight.mul_(1 - settings["muon_decay"] * rate)
                    weight.sub_(direction.reshape(weight.shape), alpha=settings["muon_scale"] * rate)


def takes_learning_rate(make: MakeOptimizer) -> bool:
    """Whether it leaves the rate to the config: a class such as `torch.optim.AdamW`, or a function that needs `lr`."""
    if isinstance(make, functools.partial):
        return "lr" not in make.keywords and takes_learning_rate(make.func)
    parameter = inspect.signature(make).parameters.get("lr")
    return parameter is not None and (isinstance(make, type) or parameter.default is parameter.empty)


class OwnOptimizer:
    """The rate that each group is built with stands for the peak of the config's, and follows its schedules."""

    def __init__(self, make: MakeOptimizer, module: nn.Module, peak_learning_rate: float) -> None:
        first_parameter = next(iter(inspect.signature(make).parameters), "")
        argument = module if first_parameter in MODULE_PARAMETERS else module.parameters()
        self.inner = make(argument, lr=peak_learning_rate) if takes_learning_rate(make) else make(argument)
        if not isinstance(self.inner, torch.optim.Optimizer):
            raise TypeError(f"optimizer(parameters) must give a torch.optim.Optimizer, not {self.inner!r}")
        self._factors = [float(group["lr"]) / peak_learning_rate for group in self.inner.param_groups]
        self.learning_rate_factor = self._factors[0]

    def step(self, settings: Mapping[str, Any]) -> None:
        for group, factor in zip(self.inner.param_groups, self._factors, strict=True):
            group["lr"] = factor * settings["learning_rate"]
        self.inner.step()
