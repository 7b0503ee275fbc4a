"""Breakthrough on 6×6, a game whose pieces move. This program is a `trainer` that also knows it:

python python/examples/breakthrough.py run configs/generic.toml --set game=breakthrough
python python/examples/breakthrough.py serve
"""

import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import boardgym

SIDE = 6
CELLS = SIDE * SIDE
EMPTY = -1
# The first player starts at the bottom and moves up, towards row 0.
FORWARD = (-1, 1)
GOALS = (range(SIDE), range(CELLS - SIDE, CELLS))
# An action is the index of its step here: from a cell to one of the three in the next row, up or down.
STEPS = [
    (start, end)
    for start in range(CELLS)
    for end in range(CELLS)
    if abs(end // SIDE - start // SIDE) == 1 and abs(end % SIDE - start % SIDE) <= 1
]
# For each player, its steps with their actions and whether they may capture.
STEPS_OF = [
    [
        (action, start, end, start % SIDE != end % SIDE)
        for action, (start, end) in enumerate(STEPS)
        if end // SIDE - start // SIDE == forward
    ]
    for forward in FORWARD
]


class Position(NamedTuple):
    # For each cell, its pawn's owner.
    board: tuple[int, ...]
    mover: int


class Breakthrough:
    """Move a pawn one row forward, straight or diagonally. It captures only diagonally.

    You win by reaching the far row, or by taking every enemy pawn.
    """

    actions = len(STEPS)
    symmetric = True

    def start(self) -> Position:
        return Position((1,) * 2 * SIDE + (EMPTY,) * (CELLS - 4 * SIDE) + (0,) * 2 * SIDE, 0)

    def to_move(self, position: Position) -> int | None:
        board, mover = position
        has_lost = mover not in board or any(board[cell] == 1 - mover for cell in GOALS[1 - mover])
        return None if has_lost else mover

    def winner(self, position: Position) -> int:
        return 1 - position.mover

    def legal_actions(self, position: Position) -> list[int]:
        board, mover = position
        return [
            action
            for action, start, end, may_capture in STEPS_OF[mover]
            if board[start] == mover and (board[end] == EMPTY or (may_capture and board[end] != mover))
        ]

    def play(self, position: Position, action: int) -> Position:
        start, end = STEPS[action]
        board = list(position.board)
        board[start], board[end] = EMPTY, position.mover
        return Position(tuple(board), 1 - position.mover)

    def observe(self, position: Position, viewer: int) -> NDArray[np.bool_]:
        board = np.reshape(position.board, (SIDE, SIDE))
        return np.array([board == viewer, board == 1 - viewer])

    def action_cells(self, action: int) -> tuple[int, int]:
        return STEPS[action]

    def stones(self, position: Position) -> list[tuple[int, str] | None]:
        return [None if owner == EMPTY else (owner, "♟") for owner in position.board]


if __name__ == "__main__":
    boardgym.register(Breakthrough())
    sys.exit(boardgym.main())
