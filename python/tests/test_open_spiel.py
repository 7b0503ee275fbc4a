"""The rules, beside OpenSpiel's."""

import json
import random
import shutil

import numpy as np
import pyspiel
import pytest
from conftest import OTHELLO, ROOT, Trainer

import boardgym

RETURNS = {"first": [1, -1], "second": [-1, 1], "draw": [0, 0]}
STORED_HEX_VALUES = [0.14454, 0.25770, 0.28094]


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


def test_the_othello_example_is_openspiels(tmp_path):
    rng, game, lines, expected = random.Random(0), pyspiel.load_game("othello"), [], []
    for _ in range(100):
        state, moves = game.new_initial_state(), ["start"]
        while True:
            lines.append(" ".join(moves))
            expected.append(
                (sorted(map(state.action_to_string, state.legal_actions())), state.is_terminal() and state.returns())
            )
            if state.is_terminal():
                break
            moves.append(state.action_to_string(action := rng.choice(state.legal_actions())))
            state.apply_action(action)
    (tmp_path / "games").write_text("\n".join(lines))
    output, _ = (
        Trainer(tmp_path, OTHELLO).start("analyze", "--game=othello", "--positions", tmp_path / "games").communicate()
    )
    found = [(sorted(one["legal"]), RETURNS.get(one["outcome"], False)) for one in map(json.loads, output.splitlines())]
    assert found == expected and any("pass" in line for line in lines)


@pytest.mark.parametrize("name", ["hex(board_size=4)", "nim", "dots_and_boxes", "clobber(rows=3,columns=4)", "mancala"])
def test_a_game_trains_resumes_and_answers_openspiels_states(name, train):
    game = f"open_spiel:{name}"
    boardgym.check(game)

    def stop(event):
        if event["updates"] >= 25:
            raise boardgym.Stop

    assert train("b", game=game, on_event=stop)["state"] == "stopped"
    run = train("b", game=game)
    assert run["weights_sha256"] == train(game=game)["weights_sha256"]
    agents, state = (
        [boardgym.load(run["agent"]), boardgym.load(f"search:8:{run['agent']}")],
        pyspiel.load_game(name).new_initial_state(),
    )
    while not state.is_terminal():
        action, _ = agents[state.current_player()].predict(state)
        assert action in state.legal_actions()
        state.apply_action(action)
    with pytest.raises(ValueError, match="not open_spiel:breakthrough"):
        agents[0].predict(pyspiel.load_game("breakthrough").new_initial_state())


def test_the_side_that_moves_first_is_our_first():
    position = boardgym.Position("open_spiel:chess")
    for move in ["f3", "e5", "g4", "Qh4#"]:
        position.play(position.own.string_to_action(move))
    assert position.outcome == "second"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("kuhn_poker", "hidden"),
        ("pig(players=3)", "3 players"),
        ("phantom_ttt", "hidden"),
        ("matrix_rps", "simultaneous"),
        ("catch", "1 players"),
        ("hexx", "hex"),
        ("hex(size=3)", "size"),
    ],
)
def test_other_kinds_are_refused_with_the_reason(name, reason):
    with pytest.raises(ValueError, match=reason):
        boardgym.Position(f"open_spiel:{name}")


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("hex(num_rows=4,num_cols=6)", (9, 4, 6)),
        ("hex(num_rows=5,num_cols=3)", (9, 5, 3)),
        ("hex(board_size=4)", (9, 4, 4)),
        ("gomoku(size=7)", (3, 7, 7)),
        ("mnk(m=5,n=3,k=3)", (3, 3, 5)),
    ],
)
def test_a_move_shows_in_its_own_row_and_column(name, shape):
    start = boardgym.Position(f"open_spiel:{name}")
    position = boardgym.Position(start.game)
    position.play(shape[2] + 1)
    changes = position.observation(viewer=0) != start.observation(viewer=0)
    # A plane for the player to move changes everywhere.
    changed = changes[~changes.all(axis=(1, 2))].any(axis=0)
    assert start.observation().shape == shape and np.argwhere(changed).tolist() == [[1, 1]]


def test_a_run_that_was_stored_on_the_declared_shape_keeps_it(tmp_path):
    run = shutil.copytree(ROOT / "python/tests/stored_runs/hex-stopped", tmp_path / "hex")
    values = boardgym.load(run).q_values("")
    assert values[:3] == pytest.approx(STORED_HEX_VALUES, abs=1e-4)
    assert boardgym.train(run, threads=1)["updates"] == 20
