"""Kaggle's ConnectX agents in our matches, and ours in theirs."""

from types import SimpleNamespace

import pytest

import boardgym

CONFIGURATION = {"rows": 6, "columns": 7, "inarow": 4}
# The first player has three discs in the leftmost column, and the second must block.
THREAT = [0] * 21 + [1, 0, 0, 0, 0, 0, 0] + [1, 0, 0, 0, 0, 0, 2] * 2


def test_a_connectx_agent_gets_the_board_top_row_first_and_plays_connect4():
    seen = []

    def leftmost(observation, configuration):
        seen.append((observation, configuration))
        return next(column for column in range(configuration.columns) if observation["board"][column] == 0)

    result = boardgym.evaluate(leftmost, lambda position: "7", games=1, opening_plies=0, seat="first")
    assert (result["game"], result["wins"]) == ("connect4", 1)
    observation, configuration = seen[1]
    assert (observation.board, observation.mark, observation.step) == ([0] * 35 + [1, 0, 0, 0, 0, 0, 2], 1, 2)
    assert configuration.items() >= CONFIGURATION.items()

    boardgym.evaluate("random", leftmost, "connect4:5x8:3", games=1, opening_plies=0, seat="first")
    observation, configuration = seen[-1]
    assert (observation.mark, configuration.rows, configuration.columns, configuration.inarow) == (2, 5, 8, 3)


def test_a_connectx_agent_plays_no_other_game():
    with pytest.raises(ValueError, match="plays ConnectX"):
        boardgym.evaluate(lambda obs, config: 0, "random", "gomoku")


def test_our_agents_answer_a_connectx_observation():
    observation = {"board": THREAT, "mark": 2}
    assert boardgym.load("pretrained", "connect4").predict(observation)[0] == 0
    agent = boardgym.load("level:7")
    column = agent(SimpleNamespace(**observation), SimpleNamespace(**CONFIGURATION))
    assert type(column) is int and column == 0
    small = [0] * 10 + [2, 2, 0, 0, 0] + [1, 1, 1, 0, 2]
    assert agent({"board": small, "mark": 1}, {"rows": 4, "columns": 5, "inarow": 4}) == 3
    with pytest.raises(ValueError, match="`mark` is 1"):
        agent({"board": THREAT, "mark": 1}, CONFIGURATION)
