"""Othello as a game written in Python. This program is a `trainer` that also knows `othello` and `othello:6x6`:

python python/examples/othello.py run configs/generic.toml --set game=othello:6x6
"""

import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import boardgym


class Position(NamedTuple):
    # Each side's discs, a bit a cell. Every row has a spare bit, at which lines end.
    discs: tuple[int, int]
    mover: int


class Othello:
    """Place a disc so that it encloses enemy discs, which turn over. More discs win."""

    symmetric = True

    def __init__(self, side: int = 8) -> None:
        self.name = "othello" if side == 8 else f"othello:{side}x{side}"
        self.side, self.passing, self.actions = side, side * side, side * side + 1
        self.bits = [1 << cell + cell // side for cell in range(self.passing)]
        self.board, self.steps = sum(self.bits), (1, side, side + 1, side + 2)

    def placements(self, own: int, enemy: int) -> int:
        found = 0
        for step in self.steps:
            up, down = own << step & enemy, own >> step & enemy
            while up or down:
                up, down = up << step, down >> step
                found, up, down = found | up | down, up & enemy, down & enemy
        return found & self.board & ~(own | enemy)

    def start(self) -> Position:
        corner = (self.side // 2 - 1) * (self.side + 1)
        a, b, c, d = (self.bits[corner + offset] for offset in (0, 1, self.side, self.side + 1))
        return Position((b | c, a | d), 0)

    def to_move(self, position: Position) -> int | None:
        first, second = position.discs
        return position.mover if self.placements(first, second) or self.placements(second, first) else None

    def winner(self, position: Position) -> int | None:
        lead = self.heuristic(position, 0)
        return None if lead == 0 else int(lead < 0)

    def legal_actions(self, position: Position) -> list[int]:
        found = self.placements(position.discs[position.mover], position.discs[1 - position.mover])
        return [cell for cell, bit in enumerate(self.bits) if found & bit] or [self.passing]

    def play(self, position: Position, action: int) -> Position:
        own, enemy, turned = position.discs[position.mover], position.discs[1 - position.mover], 0
        for step in self.steps if action != self.passing else ():
            for shift in (int.__lshift__, int.__rshift__):
                line, bit = self.bits[action], shift(self.bits[action], step)
                while bit & enemy:
                    line, bit = line | bit, shift(bit, step)
                turned |= line if bit & own else 0
        own, enemy = own | turned, enemy & ~turned
        return Position((enemy, own) if position.mover else (own, enemy), 1 - position.mover)

    def observe(self, position: Position, viewer: int) -> NDArray[np.bool_]:
        planes = [[position.discs[side] & bit != 0 for bit in self.bits] for side in (viewer, 1 - viewer)]
        return np.reshape(planes, (2, self.side, self.side))

    # The rest is optional.

    def action_cell(self, action: int) -> int | None:
        return None if action == self.passing else action

    def action_name(self, action: int) -> str:
        return "pass" if action == self.passing else f"{chr(97 + action % self.side)}{action // self.side + 1}"

    def stones(self, position: Position) -> list[int | None]:
        return [0 if position.discs[0] & bit else 1 if position.discs[1] & bit else None for bit in self.bits]

    def key(self, position: Position) -> str:
        return str(position)

    def heuristic(self, position: Position, side: int) -> int:
        return position.discs[side].bit_count() - position.discs[1 - side].bit_count()


if __name__ == "__main__":
    for size in (6, 8):
        boardgym.register(Othello(size))
    sys.exit(boardgym.main())
