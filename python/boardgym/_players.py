"""Anything that plays, as an agent of the library."""

import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any, Protocol, cast

import numpy as np

from . import _connectx, _games, _native
from ._agents import Agent, AgentName
from ._games import Game
from ._observations import ENCODINGS
from ._position import Position


class Predictor(Protocol):
    @property
    def predict(self) -> Callable[..., Any]: ...


Player = AgentName | Predictor | Callable[..., Any]

# Nothing else is registered until the package has been imported.
BUILT_IN_GAMES = _native.game_names()


class Callback:
    """Asks a user's object or function for moves, with the arguments that its signature names."""

    def __init__(self, player: Any, game: str, encoding: str) -> None:
        is_function = not hasattr(player, "predict") and not hasattr(player, "predict_batch")
        self._ask: Any = player if is_function else getattr(player, "predict_batch", None) or player.predict
        if not callable(self._ask) or isinstance(player, type):
            raise TypeError(
                f"an agent is a name, a path, a function or an object with a predict method, not {player!r}"
            )
        self._takes_batches = hasattr(player, "predict_batch") or _is_sb3_model(player)
        self._encoding = encoding_of(player, _native.Position(game, ""), encoding)
        parameters = inspect.signature(self._ask).parameters
        first, *others = [name for name, one in parameters.items() if one.kind is one.POSITIONAL_OR_KEYWORD] or [""]
        self._takes_positions = is_function and first == "position"
        self.is_random = "rng" in parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        candidates = [name for name in parameters if "mask" in name or "legal" in name]
        candidates += [name for name in others if parameters[name].default is inspect.Parameter.empty and name != "rng"]
        self._mask_names = (candidates or ["action_masks"] * takes_any)[:1]
        self._options = {"deterministic": True} if "deterministic" in parameters else {}

    def _answer(self, seen: Any, mask: Any, seed: Any) -> Any:
        options: dict[str, Any] = dict.fromkeys(self._mask_names, mask) | self._options
        answer = self._ask(seen, **options, **({"rng": np.random.default_rng(seed)} if self.is_random else {}))
        return answer[0] if isinstance(answer, tuple) else answer

    def _choose(self, positions: list[Position], seeds: list[int]) -> list[int]:
        seen = positions if self._takes_positions else [position.observation(self._encoding) for position in positions]
        masks = [position.action_mask() for position in positions]
        if self._takes_batches:
            answer = self._answer(np.array(seen), np.array(masks), seeds)
        elif isinstance(answer := self._answer(seen[0], masks[0], seeds[0]), str):
            answer = positions[0]._native.parse_moves(answer)
        actions = np.asarray(answer).ravel()
        if len(actions) != len(positions) or actions.dtype.kind not in "iuf" or (actions % 1 != 0).any():
            raise ValueError(
                f"an agent must give one whole number for each of {len(positions)} positions, not {answer!r}"
            )
        return [int(action) for action in actions]

    def __call__(self, natives: list[_native.Position], seeds: list[int]) -> list[int]:
        actions, size = [], len(natives) if self._takes_batches else 1
        for at in range(0, len(natives), size):
            try:
                actions += self._choose(
                    [Position._of(one.copy()) for one in natives[at : at + size]], seeds[at : at + size]
                )
            except Exception as error:
                place = "in this position" if size == 1 else "in a batch that begins with this position"
                error.add_note(f"{place} of {natives[at].game()}:\n{natives[at].text().rstrip()}")
                raise
        return actions


def _encodings_that_fit(player: Any, start: _native.Position, usual: str) -> list[str]:
    """Those that have the shape of its `observation_space`, if the game has as many actions as its `action_space`."""
    if getattr(getattr(player, "action_space", None), "n", start.action_count()) != start.action_count():
        return []
    return [encoding for encoding in (usual, *ENCODINGS) if start.shape(encoding) == player.observation_space.shape]


def _is_sb3_model(player: Any) -> bool:
    return hasattr(player, "observation_space") and hasattr(player, "policy")


def encoding_of(player: Any, start: _native.Position, usual: str) -> str:
    """Its `encoding`, or the one that has the shape of its `observation_space`."""
    if getattr(player, "encoding", None) in ENCODINGS:
        return str(player.encoding)
    if not hasattr(getattr(player, "observation_space", None), "shape"):
        return usual
    fitting = _encodings_that_fit(player, start, usual)
    if not fitting and _is_sb3_model(player):
        raise ValueError(
            f"this model takes observations of the shape {player.observation_space.shape} and has the actions "
            f"{player.action_space}: name its game. The match would have been of {start.game()}"
        )
    return fitting[0] if fitting else usual


def own_game(player: Any) -> str | None:
    """The game that a trained player, or one of ConnectX, is for."""
    if isinstance(player, str | os.PathLike):
        trained = _native.trained_for(os.fspath(player), "runs")
        return str(trained[0]) if trained else None
    is_exported = hasattr(player, "metadata") and hasattr(player, "predict_batch")
    if isinstance(player, Agent):
        return player.game if player.has_own_game else None
    if is_exported:
        return getattr(player, "game", None)
    if _connectx.is_agent(player):
        return _connectx.GAME
    if not _is_sb3_model(player):
        return None
    env = getattr(player, "env", None)
    if env is not None and env.has_attr("game_name"):
        return str(env.get_attr("game_name")[0])
    # A model that was loaded from a file knows only its shapes.
    for name in BUILT_IN_GAMES:
        if _encodings_that_fit(player, _native.Position(name, ""), "basic"):
            return str(name)
    return None


def game_of(players: Sequence[Player], game: Game | None) -> str:
    """`game`, or else that of a trained player, or else Gomoku."""
    for player in players:
        if isinstance(player, str):
            _native.require_unambiguous(player, "runs")
    if game is None:
        game = next(filter(None, map(own_game, players)), _native.game_names()[0])
    return _native.Position(_games.name_of(game), "").game()


def seated(player: Player, game: str, encoding: str = "basic") -> tuple[str, _native.Agent]:
    """A name for the player, and its native agent for `game`."""
    if isinstance(player, Agent):
        return player.name, player._native if player.game == game else player._native_for(game)
    if isinstance(player, str | os.PathLike):
        return os.fspath(player), _native.Agent(os.fspath(player), game, "runs")
    is_connectx = _connectx.is_agent(player)
    callback = Callback(_connectx.taking_positions(cast(Any, player), game) if is_connectx else player, game, encoding)
    return getattr(player, "__name__", type(player).__name__), _native.Agent.calling(callback, game, callback.is_random)


def reward_on_natives(reward: Callable[[Position, int, Position], float]) -> Callable[..., float]:
    try:
        inspect.signature(reward).bind(None, 0, None)
    except TypeError as error:
        raise TypeError(f"a reward function takes (before, action, after): {error}") from error
    return lambda before, action, after: float(reward(Position._of(before), action, Position._of(after)))
