"""How environments are copied."""

import copy
from typing import Any, Self

from gymnasium.utils import EzPickle


class Copyable(EzPickle):
    """A pickle keeps only the keywords, as is usual. A deep copy keeps the game too, as a search needs."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(copy.deepcopy(self.__dict__, memo))
        return twin
