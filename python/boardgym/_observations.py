"""From whatever shows a position back to the position."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _connectx, _games, _native, _open_spiel
from ._position import Position

ENCODINGS = ("basic", "extended", "threats", "lines", "legal")

Observation = ArrayLike | Position | Sequence[Position] | Mapping[str, Any]


def positions(observation: Observation, start: _native.Position) -> tuple[list[_native.Position], bool]:
    """The positions in the game of `start`, and whether they were a batch."""
    if (position := _whole(observation, start)) is not None:
        return [position], False
    if isinstance(observation, list | tuple) and observation and _whole(observation[0], start) is not None:
        return [position for one in observation for position in positions(one, start)[0]], True
    if not _games.is_built_in(start.game()):
        raise ValueError(
            f"an observation of {start.game()} does not give its position back: pass a Position, such as "
            "env.unwrapped.position"
        )
    planes = _from_pettingzoo(observation, start) if isinstance(observation, Mapping) else observation
    planes, shapes = np.asarray(planes, np.float32), [start.shape(encoding) for encoding in ENCODINGS]
    if planes.ndim > 4 or planes.shape[-3:] not in shapes:
        raise ValueError(f"an observation of {start.game()} has the shape {shapes[0]}, not {planes.shape}")
    shown = [start.showing(one) for one in planes.reshape(-1, *planes.shape[-3:])]
    if isinstance(observation, Mapping) and "action_mask" in observation:
        masks = np.reshape(observation["action_mask"], (len(shown), -1))
        if any(one.to_move() is not None and not mask.any() for one, mask in zip(shown, masks, strict=True)):
            raise ValueError("this is the observation of the player who is not to move")
    return shown, planes.ndim == 4


def _whole(thing: object, start: _native.Position) -> _native.Position | None:
    if isinstance(thing, Position):
        return thing._native
    if isinstance(thing, str):
        return _native.Position(start.game(), thing)
    if _connectx.is_observation(thing):
        return _connectx.position_of(thing, start.game())
    return _open_spiel.position_of(thing, start) if _open_spiel.is_state(thing) else None


def _from_pettingzoo(observation: Mapping[str, Any], start: _native.Position) -> NDArray[Any]:
    planes: NDArray[Any] = np.moveaxis(observation["observation"], -1, -3)
    if not start.game().startswith("connect4") or planes.shape[-3] != 2:
        return planes
    # connect_four_v3 has the top row first, and no plane for the seat.
    own, enemy = planes[..., :1, ::-1, :], planes[..., 1:, ::-1, :]
    is_second = own.sum((-1, -2), keepdims=True) < enemy.sum((-1, -2), keepdims=True)
    return np.concatenate([own, enemy, np.broadcast_to(np.where(is_second, -1, 1), own.shape)], -3)
