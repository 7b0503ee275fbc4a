"""The keywords that the environments take, and the native games behind them."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from . import _games, _native
from ._games import Game
from ._players import Player, reward_on_natives, seated
from ._position import Position, Size, game_name, require_count

Planes = NDArray[np.float32]
Flags = NDArray[np.bool_]
Opponents = Player | Mapping[Any, float] | Sequence[Player]

MAX_GAMES = 1 << 20
MAX_STEPS = 1 << 31
# The counts among the extended planes stay within this on every board.
EXTENDED_BOUND = 144


class Batch(NamedTuple):
    observations: Planes
    rewards: NDArray[np.float32]
    masks: Flags
    terminated: Flags
    truncated: Flags
    illegal: Flags
    # Only where the caller moves for both sides.
    movers: NDArray[np.int8] | None

    @property
    def ended(self) -> Flags:
        return self.terminated | self.truncated


def planes_space(game: str, encoding: str, shape: tuple[int, ...]) -> spaces.Space[Any]:
    bound = (1 if encoding == "basic" else EXTENDED_BOUND) if _games.is_built_in(game) else np.inf
    return spaces.Box(-bound, bound, shape, np.float32)


def opening_in(options: Mapping[str, Any] | None) -> str | None:
    """The moves in the options of a reset."""
    if others := [key for key in options or {} if key != "moves"]:
        warnings.warn(f"reset ignores the option {others[0]!r}; its only option is 'moves'", stacklevel=3)
    moves = (options or {}).get("moves")
    if not isinstance(moves, str | None):
        raise TypeError(f'the option "moves" is a text such as "4 4", not {moves!r}')
    return moves


def _weighted(opponents: Opponents) -> list[tuple[Player, float]]:
    if isinstance(opponents, Mapping):
        return list(opponents.items())
    members: Any = opponents if isinstance(opponents, list | tuple) else [opponents]
    return [(member, 1.0) for member in members]


def _is_self(opponent: object) -> bool:
    return isinstance(opponent, str) and opponent.strip().lower() == "self"


def _seated_opponents(opponents: Opponents, game: str, encoding: str) -> list[tuple[_native.Agent, float]] | None:
    """None if the caller moves for both sides."""
    if _is_self(opponents):
        return None
    if any(_is_self(one) for one, _ in _weighted(opponents)):
        raise ValueError('the opponent "self" stands alone: it cannot be drawn from among others')
    return [(seated(one, game, encoding)[1], weight) for one, weight in _weighted(opponents)]


class Games:
    """The library's `BatchEnv`, built from an environment's keywords, with the arrays that it last gave."""

    def __init__(self, count: int, game: Game, **keywords: Any) -> None:
        self._count = count
        self._game = game
        self._keywords = keywords
        self._last: Batch | None = None
        self._build(game, **keywords)

    def _build(
        self,
        game: Game,
        *,
        opponent: Opponents = "random",
        rewards: str | Mapping[str, float] | Callable[[Position, int, Position], float] = "sparse",
        size: Size = None,
        win_length: int | None = None,
        seat: str = "random",
        encoding: str = "basic",
        opponent_encoding: str = "basic",
        opening_plies: int = 0,
        illegal_action: str = "lose",
        max_episode_steps: int | None = None,
    ) -> None:
        require_count("num_envs", self._count, 1, MAX_GAMES)
        require_count("opening_plies", opening_plies, 0, 400)
        # Gymnasium writes "no limit" as -1 too.
        max_steps = None if max_episode_steps == -1 else max_episode_steps
        if max_steps is not None:
            require_count("max_episode_steps", max_steps, 1, MAX_STEPS)
        if not (isinstance(rewards, str | Mapping) or callable(rewards)):
            raise TypeError(f"rewards must be a name, a dict of weights or a function, not {rewards!r}")
        start = _native.Position(game_name(game, size, win_length), "")
        members = _seated_opponents(opponent, start.game(), opponent_encoding)
        if members is None and (seat, opponent_encoding) != ("random", "basic"):
            raise ValueError(
                'seat and opponent_encoding have no effect with opponent="self", where you have both seats'
            )
        options = {
            "scheme": rewards if isinstance(rewards, str) else "sparse" if callable(rewards) else "shaped",
            "weights": list(rewards.items()) if isinstance(rewards, Mapping) else [],
            "reward": reward_on_natives(rewards) if callable(rewards) else None,
            "seat": seat,
            "encoding": encoding,
            "opening_plies": opening_plies,
            "illegal_action": illegal_action,
            "max_steps": max_steps,
        }
        self.name: str = start.game()
        self.plays_both_sides = members is None
        self._native = _native.BatchEnv(start.game(), members, self._count, options)
        self.observation_space = planes_space(start.game(), encoding, start.shape(encoding))
        self.action_space = spaces.Discrete(start.action_count())

    def __getstate__(self) -> tuple[Any, ...]:
        return self._count, self._game, self._keywords, self._last, self._native.snapshot()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._count, self._game, self._keywords, self._last, snapshot = state
        self._build(self._game, **self._keywords)
        self._native.restore(snapshot)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__ | {"_native": self._native.copy()}
        return twin

    @property
    def last(self) -> Batch:
        if self._last is None or self._native.needs_reset():
            raise gymnasium.error.ResetNeeded("call reset first")
        return self._last

    def positions(self) -> list[Position]:
        return [Position._of(position) for position in self._native.positions()]

    def reset(self, rng: np.random.Generator, moves: str | None) -> Batch:
        self._last = Batch(**self._native.reset(int(rng.integers(1 << 63)), moves))
        return self._last

    def step(self, actions: ArrayLike) -> Batch:
        numbers = np.asarray(actions)
        if numbers.dtype.kind not in "iu" or numbers.size != len(self.last.rewards):
            raise ValueError(f"expected {self._count} whole numbers as actions, not {actions!r}")
        self._last = Batch(**self._native.step(numbers.astype(np.int64, copy=False).ravel()))
        return self._last

    def reset_finished(self) -> Batch:
        self._last = Batch(**self._native.reset_finished())
        return self._last
