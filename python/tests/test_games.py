"""Games whose positions repeat, whose pieces move, and that have dice; `check`'s advice; and `balance`."""

import copy
import json
import pickle
import random
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from breakthrough import Breakthrough
from conftest import ROOT, TRAINER
from pettingzoo.test import api_test, seed_test
from small_games import Chase, KeyedRing, Noughts, Race, Ring, race_values, variant

import boardgym

TRANSITIONS = {
    "replay.transitions": "negamax",
    "play.search_evaluations": 0,
    "replay.newest_share": 1.0,
    "learner.ranking_weight": 0.0,
}


def waits(observation, mask):
    return 0


def stop_after(updates):
    def on_event(event):
        if event["updates"] >= updates:
            raise boardgym.Stop

    return on_event


def test_a_game_that_goes_round_in_circles_is_drawn_at_its_limit():
    result = boardgym.evaluate("minimax:4", "mcts:20", variant(Ring, max_plies=30), games=4, opening_plies=0)
    assert (result["draws"], result["cut_off"]) == (4, 4)
    position = boardgym.Position(Ring(), "0 " * 499)
    assert position.outcome is None
    position.play(0)
    assert (position.outcome, position.to_move, position.is_cut_off) == ("draw", None, True)
    with pytest.raises(ValueError, match="ply limit"):
        position.play(0)
    assert boardgym.Position(variant(Ring, max_plies=3), "1 1 1").outcome == "first"


def test_environments_report_the_limit_as_truncated():
    game = variant(Ring, max_plies=4)
    env = boardgym.BoardEnv(game, opponent=waits, seat="first")
    env.reset(seed=0)
    assert [env.step(0)[1:4] for _ in range(2)] == [(0, False, False), (0, False, True)]
    zoo = boardgym.pettingzoo.env(game)
    zoo.reset()
    for _ in range(4):
        zoo.step(0)
    assert all(zoo.truncations.values()) and not any(zoo.terminations.values())


@pytest.mark.parametrize(
    ("game", "moves", "winner"),
    [
        (KeyedRing(), "", "draw"),
        (KeyedRing(), "1 0 1", "second"),
        (Ring(), "1 1", "first"),
        (variant(Ring, max_plies=12), "", "draw"),
        # The win would be one ply too late.
        (variant(KeyedRing, max_plies=4, legal_actions=lambda self, position: [1]), "", "first"),
        (variant(KeyedRing, max_plies=2, legal_actions=lambda self, position: [1]), "", "draw"),
        (variant(Chase, key=lambda self, position: repr(position), max_plies=40), "a2b2 d2c2", "first"),
    ],
)
def test_the_solver_goes_by_the_limit_and_never_by_a_cycle(game, moves, winner):
    boardgym.check(game)
    assert boardgym.solve(game, moves, memory_mb=16)["winner"] == winner


@pytest.mark.parametrize("game", [Ring(), KeyedRing()])
def test_the_search_and_a_review_end_on_a_game_with_cycles(game):
    agent = boardgym.search(lambda seen, masks: np.zeros(masks.shape), 200, game)
    assert agent.q_values(boardgym.Position(game, "1")) == pytest.approx([0, -1], abs=0.3)
    assert boardgym.review("1 0 0 1 1", game, agent=agent)[0]["outcome"] == "first"


@pytest.mark.parametrize("overrides", [{}, TRANSITIONS])
def test_a_run_counts_the_games_that_were_cut_off_and_resumes_through_them(train, overrides):
    game = variant(Chase, max_plies=6, key=lambda self, position: repr(position))
    whole = train("whole", overrides, game=game)
    assert 0 < whole["cut_off"] < whole["games"]
    train("broken", overrides, game=game, on_event=stop_after(25))
    assert train("broken", overrides, game=game)["weights_sha256"] == whole["weights_sha256"]


def test_a_run_does_not_resume_under_another_limit(train):
    train(game=variant(Noughts, max_plies=20), on_event=stop_after(5))
    with pytest.raises(ValueError, match="ply limit was 20, and is 30"):
        train(game=variant(Noughts, max_plies=30))


def test_moves_have_names_and_pieces_have_kinds():
    position = boardgym.Position(Chase(), "a2b1 D2-D3")
    assert position.own == ((1, 11), 0) and position.format_action(12 * 4 + 1) == "a2b1"
    assert "XK" in str(position) and position._repr_png_()
    promoting = variant(Noughts, action_cells=lambda self, action: (None, 4) if action < 2 else (0, action))
    assert [boardgym.Position(promoting).format_action(action) for action in range(3)] == ["b2", "b2=2", "a1c1"]


def test_moving_pieces_get_a_convolutional_head_and_the_boards_symmetries(train, tmp_path):
    boardgym.check(Breakthrough())
    assert len((ROOT / "python/examples/breakthrough.py").read_text().splitlines()) < 100
    run = train(game=Chase(), overrides={"budget.updates": 300, "replay.symmetries": True, "learner.batch_size": 64})
    assert tomllib.loads((tmp_path / "a/config.toml").read_text())["network"]["head"] == "convolutional"
    assert boardgym.evaluate(run["agent"], "random", games=100, opening_plies=0)["score"] > 0.9
    lopsided = variant(Chase, legal_actions=lambda self, position: Chase.legal_actions(self, position)[1:])
    with pytest.raises(ValueError, match="a symmetry"):
        boardgym.check(lopsided)


def test_a_position_may_be_a_roll():
    position = boardgym.Position(Race())
    assert (position.to_move, position.outcome, position.chances()) == (boardgym.CHANCE, None, {0: 0.5, 1: 0.5})
    assert not position.action_mask().any()
    for move in (1, 1):
        position.play(move)
    for move, cause in [(1, "no such outcome"), ("0", "rolled first")]:
        with pytest.raises(ValueError, match=cause):
            position.play(move)
    with pytest.raises(ValueError, match="rolled first"):
        boardgym.load("random", Race()).predict(position)
    position.play(3)
    assert str(pickle.loads(pickle.dumps(position))) == str(boardgym.Position(Race(), "roll1 1 roll3")) == "0 to 3"


def test_environments_roll_by_their_seeds_and_by_the_probabilities():
    def first_steps(seed):
        envs = boardgym.BoardVectorEnv(Race(), 3000, opponent="self")
        movers = envs.reset(seed=seed)[1]["mover"]
        twin = copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))
        observations, *others = (one.step(np.ones(3000, int))[0] for one in (envs, *twin))
        assert all(np.array_equal(observations, other) for other in others)
        return movers, observations[:, Race.goal + 3 + 3, 0, 0]

    movers, threes = first_steps(1)
    assert movers.mean() == pytest.approx(0.5, abs=0.03) and threes.mean() == pytest.approx(1 / 3, abs=0.03)
    assert np.array_equal(first_steps(1)[1], threes) and not np.array_equal(first_steps(2)[1], threes)
    api_test(boardgym.pettingzoo.env(Race()), num_cycles=50)
    seed_test(lambda: boardgym.pettingzoo.env(Race()), num_cycles=20)


def test_paired_games_share_their_dice_and_saved_games_keep_them(tmp_path):
    def rolls(observation, mask):
        return 1

    result = boardgym.evaluate(rolls, rolls, Race(), games=100, save=tmp_path / "games.txt")
    assert result["score"] == 0.5 and result["distinct_games"] > 50
    ends = list(boardgym.read_positions(tmp_path / "games.txt", Race()))
    assert len(ends) == 100 and all(end.outcome for end in ends)
    assert [end.own for end in ends[::2]] == [end.own for end in ends[1::2]]


def race_position(own, other):
    position = boardgym.Position(Race(), "roll0")
    for turn in range(max(own, other)):
        for place in (own, other):
            for move in ["0"] if turn < place else ["1", "roll0"]:
                position.play(move)
    return position


@pytest.mark.parametrize("agent", ["minimax:6", "mcts:3000"])
def test_the_searches_weigh_the_dice(agent):
    values, player = race_values(), boardgym.load(agent, Race())
    clear = [(own, other) for own in range(2, 6) for other in range(2, 6) if np.ptp(values[own, other]) > 0.25]
    best = [values[place].argmax() for place in clear]
    assert set(best) == {0, 1} and [player.predict(race_position(*place))[0] for place in clear] == best


def test_the_search_on_exact_values_keeps_them():
    values = race_values()

    def exact(observations):
        own, other = observations.reshape(len(observations), 2, -1).argmax(2).T
        return values[own, other]

    for place in [(0, 0), (2, 4), (3, 5)]:
        np.testing.assert_allclose(
            boardgym.search(exact, 4, Race()).q_values(race_position(*place)), values[place], atol=1e-5
        )


@pytest.mark.parametrize("overrides", [{}, TRANSITIONS])
def test_both_ways_of_learning_find_the_values_of_a_game_with_dice(tmp_path, overrides):
    overrides = overrides | {"budget.updates": 1000, "learner.gamma": 1.0, "learner.ranking_weight": 0.0}
    overrides |= {"play.epsilon": 0.3, "replay.warmup_transitions": 500, "evaluation.games": 10}
    options = {"game": Race(), "runs": tmp_path, "overrides": overrides, "threads": 1}
    run = boardgym.train(ROOT / "configs/generic.toml", name="whole", **options)
    assert tomllib.loads((tmp_path / "whole/config.toml").read_text())["network"]["kind"] == "mlp"
    agent, exact = boardgym.load(tmp_path / "whole/latest.ckpt"), race_values()
    errors = [agent.q_values(race_position(own, other)) - exact[own, other] for own in range(6) for other in range(6)]
    assert np.abs(errors).mean() < 0.06
    boardgym.train(ROOT / "configs/generic.toml", name="broken", on_event=stop_after(1800), **options)
    assert (
        boardgym.train(ROOT / "configs/generic.toml", name="broken", **options)["weights_sha256"]
        == run["weights_sha256"]
    )


@pytest.mark.parametrize("name", ["pig(winscore=10)", "backgammon", "einstein_wurfelt_nicht"])
def test_open_spiels_games_with_dice_work_by_name(train, name):
    boardgym.check(f"open_spiel:{name}")
    agent = boardgym.load(train(game=f"open_spiel:{name}", kind="lines")["agent"])
    state, rng = pyspiel.load_game(name).new_initial_state(), random.Random(0)
    for _ in range(30):
        if not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()) if state.is_chance_node() else agent.predict(state)[0])
    assert boardgym.evaluate(boardgym.search(agent, 30), "minimax:1", games=2)["games"] == 2


def test_a_search_that_cannot_afford_a_roll_for_each_move_compares_them_all_under_the_same_dice():
    asked = []

    def level(observations):
        asked.extend(observations)
        return np.zeros((len(observations), 1352))

    position = boardgym.Position("open_spiel:backgammon", "roll3")
    boardgym.search(level, 100, "open_spiel:backgammon").predict(position)
    moves = position.action_mask().sum()
    dice = np.array(asked)[1:, 198:200, 0, 0].reshape(moves, 99 // moves, 2)
    assert (dice == dice[0]).all()


def test_a_review_blames_no_move_for_its_luck():
    values = race_values()

    def exact(observations):
        own, other = observations.reshape(len(observations), 2, -1).argmax(2).T
        return values[own, other]

    agent = boardgym.search(exact, 4, Race())
    lucky, unlucky = (boardgym.review(f"roll0 0 0 1 roll{steps} 0", Race(), agent=agent)[0] for steps in (3, 0))
    assert lucky["set_up"] == ["roll0"] and [move.get("rolls") for move in lucky["moves"]] == [
        None,
        None,
        ["roll3"],
        None,
    ]
    for review in (lucky, unlucky):
        assert review["moves"][2]["value"] == pytest.approx(values[1, 1, 1], abs=1e-4)
    with pytest.raises(ValueError, match="needs a trained agent"):
        boardgym.review("roll0 0", Race())


def test_the_terminal_rolls_the_dice(tmp_path):
    def trainer(*words, typed=""):
        command = [Path(sys.executable).with_name("trainer"), *words, "--game", "open_spiel:einstein_wurfelt_nicht"]
        return subprocess.run(command, check=False, input=typed, cwd=tmp_path, capture_output=True, text=True)

    played = trainer("play", "--agent", "random", "--seat", "second", "--seed", "1", typed="undo\nnew\nquit\n")
    assert played.returncode == 0 and "The dice give roll" in played.stdout
    assert sum(json.loads(trainer("analyze", "start", "--json").stdout)["chances"].values()) == pytest.approx(1)
    assert "begins with a roll" in trainer("heatmap", "--agent", "random", "--opponent", "random").stderr


def test_what_cannot_follow_chance_says_why():
    with pytest.raises(ValueError, match="has chance"):
        boardgym.solve(Race(), "roll0")
    with pytest.raises(ValueError, match="has chance"):
        boardgym.load("perfect", Race())


def test_value_iteration_gives_the_published_figure_for_pig():
    printed = subprocess.run([sys.executable, ROOT / "scripts/pig.py"], check=True, stdout=subprocess.PIPE, text=True)
    assert "53.06%" in printed.stdout


def play_with_a_die(self, position, action):
    return Noughts.play(self, position, random.choice(self.legal_actions(position)))


def planes(position, sides):
    return np.reshape([[owner in side for owner in position[0]] for side in sides], (-1, 3, 3))


def turned_for_the_second(self, position, viewer):
    return Breakthrough.observe(self, position, viewer)[:, :: 1 - 2 * viewer]


@pytest.mark.parametrize(
    ("game", "changes", "advice"),
    [
        (Noughts, {"play": play_with_a_die, "symmetric": True}, "`chances`"),
        (Noughts, {"observe": lambda self, position, viewer: planes(position, [[0], [1]])}, "ignores its viewer"),
        (Noughts, {"observe": lambda self, position, viewer: planes(position, [[0, 1]])}, "hides who owns"),
        (Noughts, {"observe": lambda self, *seen: Noughts.observe(self, *seen).transpose(1, 2, 0)}, "planes last"),
        (Chase, {"observe": lambda self, *seen: Chase.observe(self, *seen).transpose(1, 2, 0)}, "planes last"),
        (Breakthrough, {"observe": turned_for_the_second}, "turns the board"),
        (Noughts, {"legal_actions": lambda self, position: [(0, 0), (0, 1)]}, "one whole number"),
        (Noughts, {"action_cells": lambda self, action: ((0, 0), (0, 1))}, "counted row by row"),
        (Chase, {"action_cells": lambda self, action: divmod(action, 12)[::-1]}, "from, and then to"),
        (Chase, {"stones": lambda self, position: ["K"] * 12}, "its owner and one letter"),
        (Noughts, {"chances": lambda self, position: {0: 1.0}}, "boardgym.CHANCE"),
        (Noughts, {"max_plies": 0}, "max_plies must be"),
        (Race, {"chances": lambda self, position: {0: 0.5, 1: 0.4}}, "add up to 1"),
        (Race, {"chances": lambda self, position: {(1, 1): 1.0}}, "small whole number"),
    ],
)
def test_check_names_the_real_fault(game, changes, advice):
    random.seed(0)
    with pytest.raises(ValueError, match=advice):
        boardgym.check(variant(game, **changes))


@pytest.mark.parametrize(
    "observe",
    [
        lambda self, position, viewer: planes(position, [[position[1]], [1 - position[1]]]),
        lambda self, position, viewer: np.vstack([planes(position, [[0], [1]]), np.full((1, 3, 3), position[1])]),
        lambda self, position, viewer: np.subtract(*planes(position, [[viewer], [1 - viewer]]), dtype=int),
    ],
)
def test_check_passes_other_sound_observations(observe):
    assert boardgym.check(variant(Noughts, observe=observe)) is None


def test_a_poor_observation_still_trains_with_a_warning(train):
    game = variant(Noughts, observe=lambda self, position, viewer: planes(position, [[0], [1]]))
    with pytest.warns(UserWarning, match="ignores its viewer"):
        assert train(game=game)["state"] == "finished"


def test_the_printed_next_step_works_for_a_game_of_your_own(tmp_path):
    settings = ["game=breakthrough", "budget.updates=2", "replay.warmup_transitions=50", "evaluation.games=2"]
    command = [sys.executable, ROOT / "python/examples/breakthrough.py", "run", ROOT / "configs/generic.toml"]
    printed = subprocess.check_output([*command, *(f"--set={one}" for one in settings)], cwd=tmp_path, text=True)
    program, *words = shlex.split(printed.split("Next: ")[1])
    assert program == "python"
    assert "minimax:1" in subprocess.check_output([sys.executable, *words, "--games=2"], cwd=tmp_path, text=True)


def test_balance_gives_the_known_figures_of_noughts_and_crosses(tmp_path):
    (chance,) = boardgym.balance(variant(Noughts, symmetric=True), "random", games=4000, out=tmp_path / "a.svg")
    # Exactly, the first player wins 737 of 1,260 random games and draws 160.
    low, high = chance["first_player_score_ci95"]
    assert low < (737 + 80) / 1260 < high < low + 0.04 and chance["draw_rate"] == pytest.approx(160 / 1260, abs=0.02)
    assert chance["mean_plies"] == pytest.approx(7.626, abs=0.06) and chance["cut_off"] == 0
    assert [opening["move"] for opening in chance["openings"]] == ["b2", "a1", "b1"]
    assert "first player wins" in (tmp_path / "a.svg").read_text()
    assert boardgym.balance(Noughts(), ["perfect"], games=20)[0]["draw_rate"] == 1
    (stuck,) = boardgym.balance(variant(Ring, max_plies=9), [waits], games=10)
    assert (stuck["cut_off"], stuck["mean_plies"], stuck["distinct_games"]) == (10, 9, 1)
    assert stuck["first_player_score_ci95"][0] < 0.1


def test_a_run_that_was_trained_before_an_edit_is_not_taken_for_one_of_the_new_game(train, tmp_path):
    run = train(game=variant(Ring, max_plies=20))
    assert boardgym.balance(variant(Ring, max_plies=20), games=2, runs=tmp_path)[-2]["agent"] == run["agent"]
    edited = variant(Ring, max_plies=20, winner=lambda self, position: position[1])
    with pytest.warns(UserWarning, match="leaving out"):
        assert run["agent"] not in [line["agent"] for line in boardgym.balance(edited, games=2, runs=tmp_path)]
    with pytest.warns(UserWarning, match="has been edited since"):
        boardgym.evaluate(run["agent"], "random", edited, games=2)


def test_the_balance_command_goes_from_random_to_the_trained_agent_with_search(tmp_path):
    command = [TRAINER, "balance", "--game", "connect4:4x4", "--games", "10", "--json"]
    lines = [json.loads(line) for line in subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()]
    assert (lines[0]["agent"], lines[-1]["agent"]) == ("random", "search:100:pretrained")
    assert lines[-1]["distinct_games"] > 1 and Path(tmp_path, "balance-connect4-4x4.png").exists()
