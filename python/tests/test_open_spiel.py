"""The rules, beside OpenSpiel's."""

import random

import numpy as np
import pyspiel
import pytest

import boardgym

RETURNS = {"first": [1, -1], "second": [-1, 1], "draw": [0, 0]}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("gomoku", "gomoku(size=9)"),
        ("gomoku:5x5:4", "gomoku(size=5,connect=4)"),
        ("connect4", "connect_four"),
        ("connect4:4x5", "connect_four(rows=4,columns=5)"),
    ],
)
def test_random_games_have_the_same_moves_and_results(ours, theirs):
    rng, game, outcomes = random.Random(0), pyspiel.load_game(theirs), set()
    for _ in range(500):
        position, state = boardgym.Position(ours), game.new_initial_state()
        while not state.is_terminal():
            assert position.to_move == state.current_player()
            assert np.flatnonzero(position.action_mask()).tolist() == state.legal_actions()
            action = rng.choice(state.legal_actions())
            state.apply_action(action)
            position.play(action)
        assert RETURNS[position.outcome] == state.returns()
        outcomes.add(position.outcome)
    assert outcomes >= {"first", "second"}
