"""Games that are small enough to know everything about."""

import numpy as np

import boardgym

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


class Noughts:
    actions = 9

    def start(self):
        return (None,) * 9, 0

    def winner(self, position):
        board = position[0]
        return next((board[a] for a, b, c in LINES if board[a] is not None and board[a] == board[b] == board[c]), None)

    def to_move(self, position):
        return None if None not in position[0] or self.winner(position) is not None else position[1]

    def legal_actions(self, position):
        return [cell for cell in range(9) if position[0][cell] is None]

    def play(self, position, action):
        board, mover = position
        return (*board[:action], mover, *board[action + 1 :]), 1 - mover

    def observe(self, position, viewer):
        return np.reshape([[owner == side for owner in position[0]] for side in (viewer, 1 - viewer)], (2, 3, 3))


class Chase:
    """Two kings on 3×4 step to a neighbouring cell, and the one who lands on the other wins. Neither can force that."""

    actions = 12 * 12
    symmetric = True

    def start(self):
        return (4, 7), 0

    def to_move(self, position):
        return None if position[0][0] == position[0][1] else position[1]

    def winner(self, position):
        return 1 - position[1]

    def legal_actions(self, position):
        cell = position[0][position[1]]
        return [12 * cell + to for to in range(12) if max(abs(to // 4 - cell // 4), abs(to % 4 - cell % 4)) == 1]

    def play(self, position, action):
        (first, second), mover = position
        return ((action % 12, second) if mover == 0 else (first, action % 12)), 1 - mover

    def observe(self, position, viewer):
        return np.eye(12)[[position[0][viewer], position[0][1 - viewer]]].reshape(2, 3, 4)

    def action_cells(self, action):
        return divmod(action, 12)

    def stones(self, position):
        return [(position[0].index(cell), "K") if cell in position[0] else None for cell in range(12)]


class Ring:
    """Either side may wait for ever. A step forward from 2 wins, and one from 1 lets the other side do that."""

    actions = 2

    def start(self):
        return 0, 0

    def to_move(self, position):
        return None if position[0] == 3 else position[1]

    def winner(self, position):
        return 1 - position[1]

    def legal_actions(self, position):
        return [0, 1]

    def play(self, position, action):
        return position[0] + action, 1 - position[1]

    def observe(self, position, viewer):
        return np.eye(4)[position[0]]


class KeyedRing(Ring):
    def key(self, position):
        return repr(position)


class Race:
    """Walk one step, or roll: three steps with a third's chance and otherwise none. A coin says who begins."""

    actions = 2
    goal = 6

    def start(self):
        return (0, 0), None, True

    def to_move(self, position):
        places, mover, is_rolling = position
        return None if max(places) >= self.goal else boardgym.CHANCE if is_rolling else mover

    def winner(self, position):
        return int(position[0][1] >= self.goal)

    def legal_actions(self, position):
        return [0, 1]

    def chances(self, position):
        return {0: 0.5, 1: 0.5} if position[1] is None else {0: 2 / 3, 3: 1 / 3}

    def play(self, position, action):
        places, mover, is_rolling = position
        if mover is None:
            return places, action, False
        if not is_rolling and action == 1:
            return places, mover, True
        steps = action if is_rolling else 1
        return tuple(place + steps * (side == mover) for side, place in enumerate(places)), 1 - mover, False

    def observe(self, position, viewer):
        return np.concatenate([np.eye(self.goal + 3)[position[0][side]] for side in (viewer, 1 - viewer)])

    def render(self, position):
        return f"{position[0][0]} to {position[0][1]}"


def race_values():
    """For the mover's place and the other's, the mover's value of each action, by value iteration."""
    values = np.zeros((Race.goal + 3, Race.goal + 3, 2))
    for _ in range(200):
        after = -values.max(2).T
        after[Race.goal :] = 1
        for own in range(Race.goal):
            values[own, :, 0] = after[own + 1]
            values[own, :, 1] = 2 / 3 * after[own] + 1 / 3 * after[own + 3]
    return values


def variant(game, **changes):
    return type("Variant", (game,), changes)()
