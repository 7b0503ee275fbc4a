"""Scores an agent of OpenSpiel's Pig against optimal play, which value iteration finds.

The score is exact, and no games are played: it is the agent's chance of winning, as the mean over both seats.
"""

import argparse

import numpy as np
import pyspiel
from numpy.typing import NDArray

import boardgym

ROLL, STOP = 0, 1
FACES = range(2, 7)
SIDES = 6
TOLERANCE = 1e-9

# Indexed by the mover's score, the other player's, and the points of this turn.
Table = NDArray[np.float64]
Policy = NDArray[np.bool_]


def values_of_actions(goal: int, own: Table, others: Table) -> tuple[Table, Table]:
    """The mover's chances after a roll and after a stop, given both players' tables."""
    score, other_score, points = np.indices((goal, goal, goal))
    padded = np.concatenate([own, np.ones((goal, goal, max(FACES)))], axis=2)
    rolled = (1 - others[other_score, score, 0] + sum(padded[:, :, face : face + goal] for face in FACES)) / SIDES
    stopped = 1 - others[other_score, np.minimum(score + points, goal - 1), 0]
    has_won = score + points >= goal
    return np.where(has_won, 1, rolled), np.where(has_won, 1, stopped)


def optimal(goal: int) -> tuple[Table, Policy]:
    """The mover's chance of winning under optimal play, and where that rolls."""
    values = np.zeros((goal, goal, goal))
    while True:
        rolled, stopped = values_of_actions(goal, values, values)
        new = np.maximum(rolled, stopped)
        if abs(new - values).max() < TOLERANCE:
            return new, rolled >= stopped
        values = new


def first_players_chance(goal: int, policies: list[Policy]) -> float:
    tables = [np.zeros((goal, goal, goal)) for _ in policies]
    change = 1.0
    while change > TOLERANCE:
        change = 0.0
        for seat, rolls in enumerate(policies):
            new = np.where(rolls, *values_of_actions(goal, tables[seat], tables[1 - seat]))
            change = max(change, abs(new - tables[seat]).max())
            tables[seat] = new
    return float(tables[0][0, 0, 0])


def _turn(points: int) -> list[int]:
    """Actions and outcomes that collect so many points, which must not be 1. The outcome k is the face k + 1."""
    faces = [3] * (points % 2) + [2] * ((points - 3 * (points % 2)) // 2)
    return [move for face in faces for move in (ROLL, face - 1)]


def policy_of(agent: boardgym.Agent, goal: int, seat: int) -> Policy:
    rolls = np.ones((goal, goal, goal), np.bool_)
    possible = [0, *range(2, goal)]
    for score in possible:
        for other_score in possible:
            position = boardgym.Position(agent.game)
            for points in [score, other_score] if seat == 0 else [other_score, score, 0]:
                for move in [*_turn(points), STOP]:
                    position.play(move)
            turns = [points for points in possible if score + points < goal]
            positions = [position.__copy__() for _ in turns]
            for one, points in zip(positions, turns, strict=True):
                for move in _turn(points):
                    one.play(move)
            rolls[score, other_score, turns] = agent.predict(positions)[0] == ROLL
    return rolls


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", help="runs of open_spiel:pig; without any, the value of Pig to 100")
    names = parser.parse_args().agents
    if not names:
        print(f"In Pig to 100, the first player wins {optimal(100)[0][0, 0, 0]:.2%}.")
    for name in names:
        agent = boardgym.load(name)
        goal = pyspiel.load_game(agent.game.split(":")[1]).get_parameters()["winscore"]
        best = optimal(goal)[1]
        as_first = first_players_chance(goal, [policy_of(agent, goal, 0), best])
        as_second = 1 - first_players_chance(goal, [best, policy_of(agent, goal, 1)])
        print(f"{name} scores {(as_first + as_second) / 2:.2%}: {as_first:.2%} as first, {as_second:.2%} as second")
