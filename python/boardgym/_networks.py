"""The PyTorch classes that this process knows. A run stores only a name and weights, never code."""

import contextlib
import contextvars
import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

# Builds a module from the shape of an observation and the number of actions.
Network = Callable[[tuple[int, ...], int], Any]

# A notebook may define a class again, and a sweep may have several of one name. The newest comes last.
_BY_NAME: dict[str, list[Network]] = {}
# Those that have opened stored weights, by name. Another process may need them for its opponents.
OPENED: dict[Network, str] = {}


@dataclass
class Opening:
    """The class that the caller asks for, if any; afterwards the class that served, and its module."""

    network: Network | None
    module: Any = None


_OPENING: contextvars.ContextVar[Opening] = contextvars.ContextVar("opening")


def name_of(network: Network) -> str:
    if isinstance(network, functools.partial):
        return name_of(network.func)
    return str(getattr(network, "__name__", type(network).__name__))


def require_class(network: Any) -> None:
    if hasattr(network, "forward") and not isinstance(network, type):
        raise TypeError(f"network is a class, not an object of it: write network={type(network).__name__}")
    if not callable(network):
        raise TypeError(f"network is a torch.nn.Module class, or a function that builds a module, not {network!r}")


def remember(network: Network, name: str) -> None:
    known = _BY_NAME.setdefault(name, [])
    if network in known:
        known.remove(network)
    known.append(network)


def knows(name: str) -> bool:
    return name in _BY_NAME


def register_network(network: Network) -> None:
    """Lets this process open the runs of a PyTorch class by their paths. `train`, `sweep` and `load` do this too."""
    require_class(network)
    remember(network, name_of(network))


@contextlib.contextmanager
def opening(network: Network | None) -> Iterator[Opening]:
    """Within this, stored weights are opened with `network` alone, unless that is None."""
    token = _OPENING.set(Opening(network))
    try:
        yield _OPENING.get()
    finally:
        _OPENING.reset(token)


def load(blueprint: Mapping[str, Any], weights: bytes) -> Any:
    """Called by the library. Tries the classes of the stored name, the newest first."""
    name = blueprint["class_name"]
    asked = _OPENING.get(Opening(None))
    candidates = [asked.network] if asked.network else _BY_NAME.get(name, [])[::-1]
    if not candidates:
        raise ValueError(
            f"its network is the PyTorch module {name}, and a run stores no code. Pass network={name} to "
            f"boardgym.load, or call boardgym.register_network({name}) first. A script that then calls "
            "boardgym.main() is a trainer that knows it"
        )
    from ._torch.models import FrozenModel, Mismatch

    mismatches = []
    for network in candidates:
        try:
            model = FrozenModel(network, blueprint, weights)
        except Mismatch as mismatch:
            mismatches.append(mismatch)
            continue
        if network not in _BY_NAME.get(name, []):
            remember(network, name)
        OPENED[network] = name
        asked.network = network
        asked.module = model.module
        return model
    raise mismatches[0]
