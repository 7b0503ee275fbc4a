"""What a run gets beside its config: opponents, a reward, the PyTorch parts and a device."""

import contextlib
import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from ._networks import Network
from ._players import Player, reward_on_natives, seated
from ._position import Position

Reward = Callable[[Position, int, Position], float]
Loss = Callable[[Any, Any, Any], Any]
Optimizer = Callable[..., Any]

TORCH_DEVICES = ("cuda", "mps", "xpu")


@dataclasses.dataclass(frozen=True)
class Parts:
    agents: Mapping[str, Player] | None = None
    reward: Reward | None = None
    network: Network | None = None
    loss: Loss | None = None
    optimizer: Optimizer | None = None
    # A name, or a `torch.device`.
    device: Any = "cpu"

    @property
    def device_name(self) -> str:
        return str(self.device).strip().lower()

    @property
    def uses_torch(self) -> bool:
        has_own = any(part is not None for part in (self.network, self.loss, self.optimizer))
        return has_own or self.device_name.startswith(TORCH_DEVICES)

    def on_cpu(self) -> "Parts":
        """For a machine that only plans what others train, and may have no GPU."""
        if self.uses_torch and self.loss is None:
            from .pytorch import dqn_loss

            # The built-in loss is no part of the user's, but keeps the run in PyTorch.
            return dataclasses.replace(self, device="cpu", loss=dqn_loss)
        return dataclasses.replace(self, device="cpu")

    def torch_threads(self, threads: int | None) -> contextlib.AbstractContextManager[None]:
        """Within this, PyTorch has so many threads, if these parts use it."""
        if not self.uses_torch:
            return contextlib.nullcontext()
        from ._torch.parts import using_threads

        return using_threads(threads)

    def native(self, game_of: Callable[[], str] | None = None) -> dict[str, Any]:
        """The bindings' `Parts`. Agents and a reward need `game_of`, which says what game they are for."""
        native: dict[str, Any] = {"device": self.device_name, "agents": [], "reward": None, "torch": None}
        if self.uses_torch:
            from ._torch.parts import TorchParts

            native |= {"device": "cpu", "torch": TorchParts(self.network, self.loss, self.optimizer, self.device_name)}
        if self.agents or self.reward:
            assert game_of
            game = game_of()
            native["agents"] = [(label, seated(player, game)[1]) for label, player in (self.agents or {}).items()]
            native["reward"] = self.reward and (reward_on_natives(self.reward), game)
        return native
