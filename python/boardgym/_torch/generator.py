"""Torch's random generator is shared by the whole process, so each run swaps its own state in and out."""

import contextlib
import threading
from collections.abc import Iterator

import torch

CPU = torch.device("cpu")

_LOCK = threading.RLock()


class Generator:
    def __init__(self, seed: int, device: torch.device = CPU) -> None:
        self._device = device
        has_own_generator = hasattr(getattr(torch, device.type, None), "get_rng_state")
        devices = [CPU, device] if has_own_generator else [CPU]
        # By the device's type, so that a run may resume on another.
        self.states = {one.type: torch.Generator(one).manual_seed(seed).get_state() for one in devices}

    def _swap(self, states: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        old = {"cpu": torch.get_rng_state()}
        torch.set_rng_state(states["cpu"])
        kind = self._device.type
        if kind != "cpu" and kind in states:
            old[kind] = getattr(torch, kind).get_rng_state(self._device)
            getattr(torch, kind).set_rng_state(states[kind], self._device)
        return old

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        with _LOCK:
            callers_states = self._swap(self.states)
            try:
                yield
            finally:
                self.states = self._swap(callers_states)
