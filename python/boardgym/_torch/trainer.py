"""An update in PyTorch: the loss, its gradients and the optimiser's step."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

from .._networks import Network
from .._pytorch_loss import Batch, dqn_loss
from . import storage
from .generator import Generator
from .models import Arrays, Blueprint, Model, build, opened, with_state
from .optimizers import AdamWithMuon, MakeOptimizer, OwnOptimizer

Loss = Callable[[nn.Module, nn.Module, Batch], Any]

MAX_TERMS = 32
# If a loss never calls `forward` on the batch, the mean Q-value is that of so many of its positions.
ROWS_FOR_MEAN_Q = 16
ADVICE = (
    "The last checkpoint is untouched. Mask illegal actions with a finite number such as -1e9, since 0 times -inf is "
    "NaN; look for a log or a square root of 0; or lower learner.learning_rate"
)


def as_batch(arrays: Arrays, device: torch.device, **settings: Any) -> Batch:
    """On the CPU, the tensors share the arrays' memory."""
    return Batch({name: torch.from_numpy(array).to(device) for name, array in arrays.items()} | settings)


def total_and_terms(loss: Loss, online: nn.Module, target: nn.Module, batch: Batch) -> tuple[Any, dict[str, Any]]:
    """The whole loss, and its terms if it names any."""
    try:
        answer = loss(online, target, batch)
    except Exception as error:
        shapes = [f"{name} {tuple(value.shape)}" for name, value in batch.items() if isinstance(value, torch.Tensor)]
        error.add_note(f"the loss was given a batch of {', '.join(shapes)}")
        raise
    is_named = isinstance(answer, Mapping)
    terms = dict(answer) if is_named else {"": answer}
    if is_named and not (1 <= len(terms) <= MAX_TERMS and all(isinstance(name, str) and name for name in terms)):
        raise ValueError(f"a loss that gives a dict needs 1 to {MAX_TERMS} terms with names, not {list(terms)}")
    for name, term in terms.items():
        what = f"the loss's term `{name}`" if name else "the loss"
        if not isinstance(term, torch.Tensor):
            raise TypeError(f"{what} must be a tensor, not {term!r}: return it as it is, without .item()")
        if term.numel() != 1:
            raise ValueError(f"{what} must be a scalar, and has the shape {tuple(term.shape)}: take its .mean()")
        terms[name] = term.reshape(())
    first, *others = terms.values()
    total = sum(others, first)
    if not total.requires_grad:
        raise ValueError("the loss has no gradient: compute it from `online`, outside torch.no_grad() and .detach()")
    return total, terms if is_named else {}


class Trainer:
    """Rust's `torch::Trainer`."""

    def __init__(
        self,
        network: Network | None,
        loss: Loss | None,
        optimizer: MakeOptimizer | None,
        device: torch.device,
        blueprint: Blueprint,
        seed: int,
        peak_learning_rate: float,
        online: bytes | None,
        target: bytes | None,
        state: bytes | None,
    ) -> None:
        self._loss = loss
        self._device = device
        self._generator = Generator(seed, device)
        with self._generator.in_use():
            online_module = build(network, blueprint) if online is None else opened(network, blueprint, online)
        if target is None:
            target_module = with_state(network, blueprint, online_module.state_dict())
        else:
            target_module = opened(network, blueprint, target)
        self._online = online_module.to(device)
        self._target = target_module.to(device).requires_grad_(False)
        self._online_model = Model(self._online, network, blueprint, device, self._generator)
        self._target_model = Model(self._target, network, blueprint, device, self._generator)
        self._weights = list(self._online.parameters())
        self._optimizer: AdamWithMuon | OwnOptimizer
        if optimizer is None:
            self._optimizer = AdamWithMuon(self._online, device)
        else:
            self._optimizer = OwnOptimizer(optimizer, self._online, peak_learning_rate)
        self._updates = 0
        self._is_updating = False
        if state is not None:
            self._restore(storage.from_bytes(state))

    def online_model(self) -> Model:
        return self._online_model

    def target_model(self) -> Model:
        return self._target_model

    def copy_to_target(self) -> None:
        self._target.load_state_dict(self._online.state_dict())

    def set_bounded(self, is_bounded: bool) -> None:
        for model in (self._online_model, self._target_model):
            model.set_bounded(is_bounded)

    def state(self) -> bytes:
        optimizer = self._optimizer.inner.state_dict()
        return storage.to_bytes({"optimizer": optimizer, "generator": self._generator.states, "updates": self._updates})

    def _restore(self, state: Mapping[str, Any]) -> None:
        self._optimizer.inner.load_state_dict(state["optimizer"])
        states = self._generator.states
        states.update({kind: stored for kind, stored in state["generator"].items() if kind in states})
        self._updates = state["updates"]

    def update(self, arrays: Arrays, settings: Mapping[str, Any]) -> dict[str, Any]:
        # The library calls again after a Ctrl-C, but half an update must never reach a checkpoint.
        if self._is_updating:
            raise KeyboardInterrupt
        self._is_updating = True
        batch = as_batch(
            arrays,
            self._device,
            double=settings["double"],
            clamp_bootstrap=settings["clamp_bootstrap"],
            updates=self._updates,
        )
        with self._generator.in_use(), torch.enable_grad():
            measures = self._learn(batch, settings)
        self._updates += 1
        self._is_updating = False
        return measures

    def _learn(self, batch: Batch, settings: Mapping[str, Any]) -> dict[str, Any]:
        # The loss may put other tensors into its batch.
        observation, action_mask, action = batch.observation, batch.action_mask, batch.action
        seen_values = []

        def note_values(module: nn.Module, arguments: Any, keywords: Any, values: torch.Tensor) -> None:
            if arguments and arguments[0] is observation:
                seen_values.append(values.detach().tanh() if keywords.get("before_tanh") else values.detach())

        with self._online.train().register_forward_hook(note_values, with_kwargs=True):
            total, terms = total_and_terms(self._loss or dqn_loss, self._online, self._target, batch)
        if self._loss is None:
            terms = {}
        if not seen_values:
            with torch.no_grad():
                seen_values.append(self._online.eval()(observation[:ROWS_FOR_MEAN_Q], action_mask[:ROWS_FOR_MEAN_Q]))
        values = seen_values[-1]
        mean_q = values.gather(1, action[: len(values), None]).mean()

        for weight in self._weights:
            weight.grad = None
        total.backward()
        norm = nn.utils.clip_grad_norm_(self._weights, settings["max_gradient_norm"])
        # One transfer, since each makes a GPU wait.
        numbers = torch.stack([one.detach().float() for one in (total, norm, mean_q, *terms.values())]).cpu().tolist()
        loss, gradient_norm, mean_q, *term_values = numbers
        named = dict(zip(terms, term_values, strict=True))
        self._require_finite(loss, named, gradient_norm)
        self._optimizer.step(settings)
        factor = self._optimizer.learning_rate_factor
        return {"loss": loss, "terms": named, "mean_q": mean_q, "learning_rate_factor": factor}

    def _require_finite(self, loss: float, terms: Mapping[str, float], gradient_norm: float) -> None:
        numbers = {f"the loss's term `{name}`": value for name, value in terms.items()}
        for what, value in (numbers | {"the loss": loss, "the loss's gradient": gradient_norm}).items():
            if not math.isfinite(value):
                raise RuntimeError(f"{what} is not finite at update {self._updates + 1}, but {value}. {ADVICE}")
