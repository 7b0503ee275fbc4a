"""Matches and tournaments between any agents."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._agents import PathLike
from ._games import Game
from ._players import Player, game_of, seated
from ._position import require_count


def _series(game: str, **terms: Any) -> _native.Series:
    require_count("games", 1 if terms["games"] is None else terms["games"], 1, 10_000_000)
    require_count("opening_plies", terms["opening_plies"] or 0, 0, 400)
    require_count("seed", terms["seed"], 0, (1 << 63) - 1)
    if terms["openings"] is not None and terms["opening_plies"] is not None:
        raise ValueError("give either openings or opening_plies")
    if terms["column"] is not None and terms["openings"] is None:
        raise ValueError("column has no effect without openings")
    files = [terms["openings"], terms["save"]]
    if all(file and os.path.exists(file) for file in files) and os.path.samefile(*files):
        raise ValueError("save would replace the file of the openings")
    return _native.Series(game, terms)


def evaluate(
    agent: Player,
    opponent: Player,
    game: Game | None = None,
    *,
    games: int | None = None,
    opening_plies: int | None = None,
    seat: str = "alternate",
    seed: int = 0,
    encoding: str | tuple[str, str] = "basic",
    openings: PathLike | None = None,
    column: str | None = None,
    save: PathLike | None = None,
) -> dict[str, Any]:
    """Plays a match, and gives the fields of `trainer eval`. The game defaults to a trained agent's, or to Gomoku.

    There are 200 games, or two for each line of the file `openings`. `encoding` may be one for each side.
    An illegal action forfeits its game.
    """
    name = game_of([agent, opponent], game)
    series = _series(
        name,
        games=games,
        opening_plies=opening_plies,
        seat=seat,
        seed=seed,
        openings=openings,
        column=column,
        save=save,
    )
    ours, theirs = (encoding, encoding) if isinstance(encoding, str) else encoding
    return series.play([seated(agent, name, ours), seated(opponent, name, theirs)])


def tournament(
    agents: Iterable[Player] | Mapping[str, Player],
    game: Game | None = None,
    *,
    games: int | None = None,
    opening_plies: int | None = None,
    seed: int = 0,
    encoding: str = "basic",
    openings: PathLike | None = None,
    column: str | None = None,
    save: PathLike | None = None,
) -> dict[str, Any]:
    """Plays a round robin, and gives the fields of `trainer tournament`. A dict gives the agents names of your own."""
    if isinstance(agents, str):
        raise TypeError("a tournament takes a list of agents")
    players = list(agents.values() if isinstance(agents, Mapping) else agents)
    name = game_of(players, game)
    series = _series(
        name,
        games=games,
        opening_plies=opening_plies,
        seat="alternate",
        seed=seed,
        openings=openings,
        column=column,
        save=save,
    )
    entries = [seated(player, name, encoding) for player in players]
    labels = list(agents) if isinstance(agents, Mapping) else [label for label, _ in entries]
    labels = [
        f"{label} ({labels[:at].count(label) + 1})" if label in labels[:at] else label
        for at, label in enumerate(labels)
    ]
    return series.round_robin([(str(label), native) for label, (_, native) in zip(labels, entries, strict=True)])


def balance(
    game: Game,
    agents: Iterable[Player] | None = None,
    *,
    games: int = 200,
    seed: int = 0,
    encoding: str = "basic",
    out: PathLike | None = None,
    runs: PathLike = "runs",
) -> list[dict[str, Any]]:
    """Lets each agent play both sides, and gives the lines of `trainer balance`. `out` is a file for the figure.

    By default the agents go from `random` to the game's newest run in `runs`, with a search.
    """
    require_count("games", games, 1, 10_000_000)
    require_count("seed", seed, 0, (1 << 63) - 1)
    if isinstance(agents, str | os.PathLike):
        agents = [agents]
    players = [] if agents is None else list(agents)
    name = game_of(players, game)
    if agents is None:
        players = list(_native.usual_players(name, runs))
    return _native.balance(name, [seated(player, name, encoding) for player in players], games, seed, out)
