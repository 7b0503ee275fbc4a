"""How environments are copied."""

import copy
from typing import Any, ClassVar, Self

from gymnasium.utils import EzPickle


class Copyable(EzPickle):
    """A pickle keeps the keywords, as is usual, and the game in progress. So does any copy."""

    # The attributes that hold the game.
    _kept: ClassVar[tuple[str, ...]] = ()

    def __getstate__(self) -> dict[str, Any]:
        return dict(super().__getstate__(), kept={name: vars(self)[name] for name in self._kept if name in vars(self)})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.__dict__.update(state.get("kept", {}))

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        # An opponent among the keywords may be a large model.
        shared = {name: value for name, value in vars(self).items() if name.startswith("_ezpickle") or name == "spec"}
        copied = {name: value for name, value in vars(self).items() if name not in shared}
        twin.__dict__.update(copy.deepcopy(copied, memo) | shared)
        return twin
