"""Files of games and positions. docs/records.md lists their forms."""

import os
from collections.abc import Iterator
from typing import Any

from . import _games, _native
from ._agents import Agent, AgentName, PathLike
from ._games import Game
from ._players import own_game, seated
from ._position import Position, require_count


def read_positions(
    path: PathLike, game: Game | None = None, *, scored: bool | None = None, column: str | None = None
) -> Iterator[Position]:
    """The last position of each record in a file. All are checked before the first is given.

    `column` is the heading of the moves in a table, if that is not "moves".
    """
    hints = [_games.name_of(game) if game else None, None]
    return map(Position._of, _native.Records(path, None, hints, scored, column, False))


def review(
    games: PathLike,
    game: Game | None = None,
    *,
    agent: AgentName | Agent | None = None,
    memory_mb: int = 256,
    column: str | None = None,
) -> list[dict[str, Any]]:
    """The fields of `trainer review` for each game of a file, or of a text if no file has that name."""
    require_count("memory_mb", memory_mb, 1, 1 << 20)
    is_text = isinstance(games, str) and not os.path.exists(games) and not os.path.splitext(games)[1][1:].isalpha()
    hints = [_games.name_of(game) if game else None, None if agent is None else own_game(agent)]
    if is_text:
        records = _native.Records("the text", str(games), hints, None, column, True)
    else:
        records = _native.Records(games, None, hints, None, column, True)
    return records.review(None if agent is None else seated(agent, records.game())[1], memory_mb << 20)
