"""`load`, `evaluate` and `solve`."""

import copy
import multiprocessing
import pickle
import shlex
import shutil
import signal
import sys
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from pettingzoo.classic.connect_four import connect_four

import boardgym


def without_names(result):
    return {key: value for key, value in result.items() if key not in ("agent", "opponent")}


@pytest.mark.parametrize(
    ("game", "moves"), [("gomoku", "e5 d4 f6"), ("connect4", "4 4 4 4 4 4 3"), ("aggression", "a1:9 c3:2")]
)
def test_a_loaded_agent_is_the_one_that_the_trainer_analyses(game, moves, runs, trainer):
    agent, position = boardgym.load(runs[game]), boardgym.Position(game, moves)
    analysis = trainer.finish("analyze", "--agent", runs[game], moves)
    for seen in [moves, position, *map(position.observation, ["basic", "extended", "threats"])]:
        values = {position.format_action(at): value for at, value in enumerate(agent.q_values(seen)) if value > -np.inf}
        assert values == pytest.approx(analysis["values"])
        assert position.format_action(agent.predict(seen)[0]) == analysis["move"]
    assert agent.predict(np.stack([position.observation()] * 3))[0].shape == (3,)


def test_what_is_no_observation_is_refused(runs):
    agent = boardgym.load(runs["connect4"])
    floating = boardgym.Position("connect4").observation()
    floating[1, 3, 3] = 1
    for seen in [floating, np.zeros((3, 6, 7)), np.full((3, 6, 7), np.nan), np.zeros((3, 9, 9)), "1212121"]:
        with pytest.raises(ValueError, match="observation of connect4|over"):
            agent.predict(seen)


@pytest.mark.parametrize("opponent", ["threatening:0.5", "minimax:3", "mcts:30"])
def test_an_object_of_ones_own_gets_the_statistics_of_trainer_eval(opponent, runs, trainer):
    loaded = boardgym.load(runs["connect4"])

    class Mine:
        def predict(self, observation, action_masks):
            assert threading.current_thread() is threading.main_thread() and action_masks.any()
            return loaded.predict(observation)

    expected = trainer.finish("eval", "--agent", loaded.name, "--opponent", opponent, "--games", "30", "--seed", "4")
    assert boardgym.evaluate(loaded, opponent, games=30, seed=4) == expected
    assert without_names(boardgym.evaluate(Mine(), opponent, "connect4", games=30, seed=4)) == without_names(expected)


def test_an_illegal_action_forfeits_and_an_exception_comes_through():
    class Stubborn:
        def predict(self, observation):
            return 0

    class Broken:
        def predict(self, observation):
            raise KeyError("mine")

    result = boardgym.evaluate(Stubborn(), "random", games=10)
    assert (result["losses"], result["forfeits"]) == (10, 10)
    with pytest.raises(KeyError, match="mine"):
        boardgym.evaluate("random", Broken())
    with pytest.raises(TypeError, match="predict"):
        boardgym.evaluate(object(), "random")


def test_solve_gives_scores_and_never_guesses():
    solution = boardgym.solve("connect4", "4455", memory_mb=16)
    assert (solution["winner"], solution["score"], solution["best"]) == ("first", 18, "3")
    assert boardgym.solve("aggression:6x6", memory_mb=16, time_limit=0.01)["winner"] == "unsolved"
    with pytest.raises(ValueError, match="the cell is taken"):
        boardgym.solve("gomoku", "e5 e5")


@pytest.mark.parametrize(
    "endless",
    [
        lambda: boardgym.solve("aggression:6x6", memory_mb=16),
        lambda: boardgym.evaluate("minimax:20", "random"),
        lambda: boardgym.evaluate("random", "random", games=10_000_000),
        lambda: gymnasium.make("boardgym/Gomoku-v0", opponent="minimax:20", seat="second").reset(),
    ],
)
def test_ctrl_c_interrupts_a_long_call(endless):
    # A background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless()


def wins(run):
    return boardgym.evaluate(run, "random", games=20)["wins"]


def test_the_library_works_in_a_forked_process(runs):
    expected = wins(runs["connect4"])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(wins, [runs["connect4"]]).get(60) == expected


def test_the_waiting_players_observation_is_refused_and_harms_nothing():
    position, agent = boardgym.Position("gomoku:3x3:3", "a1 a2"), boardgym.load("perfect", "gomoku:3x3:3")
    with pytest.raises(ValueError, match="not to move"):
        agent.predict(position.observation(viewer=1))
    assert {position.format_action(agent.predict(position)[0]) for _ in range(50)} == {"b1", "c1", "b2"}


def test_pettingzoos_own_connect_four_is_understood():
    agent, env, ours = boardgym.load("pretrained", "connect4"), connect_four.env(), boardgym.Position("connect4")
    env.reset()
    for action in [3, 3, 2, 4, 1]:
        assert np.array_equal(agent.q_values(env.last()[0]), agent.q_values(ours))
        with pytest.raises(ValueError, match="not to move"):
            agent.predict(env.observe(f"player_{1 - ours.to_move}"))
        env.step(action)
        ours.play(action)


def test_a_run_is_found_by_its_name(runs, monkeypatch, tmp_path):
    (tmp_path / "runs").symlink_to(Path(runs["connect4"]).parent)
    monkeypatch.chdir(tmp_path)
    assert boardgym.load("connect4").game == boardgym.evaluate("search:4:connect4", "random", games=2)["game"]


def test_copies_of_positions_and_agents_are_their_own():
    position, agent = boardgym.Position("aggression", "a1:2"), boardgym.load("random", "aggression", seed=3)
    for twin in [copy.copy(position), copy.deepcopy(position), pickle.loads(pickle.dumps(position))]:
        assert str(twin) == str(position)
        twin.play("b2:1")
        assert (twin.to_move, position.to_move) == (0, 1)
    agent.predict(position)
    assert list(pickle.loads(pickle.dumps(agent)).predict([position] * 9)[0]) == list(agent.predict([position] * 9)[0])


ENGINE = """
import sys
for line in sys.stdin:
    with open(sys.argv[1], "a") as log:
        log.write(line)
    if answer := {"START": "OK", "RESTART": "OK", "BEGIN": "0,0"}.get(line.split()[0]):
        print(answer, flush=True)
"""


def test_an_engine_and_its_copies_are_told_their_time_and_infos(tmp_path):
    script, log = tmp_path / "engine.py", tmp_path / "log"
    script.write_text(ENGINE)
    name = "engine:" + shlex.join([sys.executable, str(script), str(log)])
    engine = boardgym.load(name, engine_time=0.25, engine_info={"max_node": 500, "pondering": False})
    for agent in [engine, pickle.loads(pickle.dumps(engine))]:
        log.write_text("")
        assert agent.predict("")[0] == 0
        assert {"INFO timeout_turn 250", "INFO max_node 500", "INFO pondering 0"} <= set(log.read_text().splitlines())


@pytest.mark.parametrize(
    ("name", "terms", "cause"),
    [
        ("random", {"engine_time": 1}, "are for an `engine:`"),
        ("mcts:10", {"engine_info": {"max_node": 1}}, "are for an `engine:`"),
        ("engine:none", {"engine_time": 0}, "above 0"),
        ("engine:none", {"engine_time": float("nan")}, "above 0"),
        ("engine:none", {"engine_info": {"max_node": "1\nEND"}}, "one line"),
        ("engine:none", {"engine_info": "max_node=1"}, "is a dict"),
    ],
)
def test_an_engines_terms_that_cannot_hold_are_refused(name, terms, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        boardgym.load(name, **terms)


def test_each_side_has_its_own_encoding_and_batches_where_it_can():
    seen = set()

    def single(observation, mask):
        seen.add(observation.shape)
        return mask.argmax()

    class Batched:
        encoding = "threats"

        def predict_batch(self, observations, masks):
            seen.add(observations.shape)
            return masks.argmax(1)

    boardgym.evaluate(single, Batched(), "connect4", games=8, encoding=("extended", "basic"))
    start = boardgym.Position("connect4")
    assert {start.observation("extended").shape, (8, *start.observation("threats").shape)} <= seen
    assert {shape[-3] for shape in seen} == {len(start.observation(name)) for name in ("extended", "threats")}


def test_a_tournament_is_the_commands_and_takes_functions(trainer):
    names = ["random", "mcts:50", "strategic:1"]
    assert boardgym.tournament(names, "connect4", games=10) == trainer.finish(
        "tournament", "--game=connect4", "--games=10", *names
    )

    def mine(position, rng):
        return position.format_action(rng.choice(np.flatnonzero(position.action_mask())))

    ratings = boardgym.tournament([mine, "mcts:200", mine], "connect4", games=20)["ratings"]
    assert ratings[0]["agent"] == "mcts:200" and {one["agent"] for one in ratings[1:]} == {"mine", "mine (2)"}


def test_few_distinct_games_are_warned_of():
    with pytest.warns(UserWarning, match="only 2 of 200 games"):
        assert boardgym.evaluate("pretrained", "pretrained", "connect4", opening_plies=0)["trials"] == 2


def test_games_are_saved_read_and_reviewed(tmp_path):
    (tmp_path / "openings").write_text("4 4 5\r\n1\r\n", "utf-16")
    boardgym.evaluate("random", "pretrained", "connect4", openings=tmp_path / "openings", save=tmp_path / "a.sgf")
    assert [position.outcome for position in boardgym.read_positions(tmp_path / "a.sgf")] == ["second", "first"] * 2
    (review,) = boardgym.review("a1 b1 b2 c3 a3 a2 c1", "gomoku:3x3:3")
    assert (review["turning_move"], review["moves"][1]["best"]) == (2, "b2")
    assert str(boardgym.Position("gomoku:15x15", "(;GM[4];B[hh];W[ii])")) == str(
        boardgym.Position("gomoku:15x15", "h8i9")
    )
    (tmp_path / "bad").write_text("e5\ne5 e5")
    with pytest.raises(ValueError, match="bad:2: move 2"):
        boardgym.read_positions(tmp_path / "bad")


def test_a_column_is_chosen_by_its_heading_and_an_agent_is_never_saved_over(runs, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("Game,Move history\n1,4453\n")
    with pytest.raises(ValueError, match="which column"):
        boardgym.read_positions(table)
    (position,) = boardgym.read_positions(table, column="move history")
    assert str(position) == str(boardgym.Position("connect4", "4453"))
    assert boardgym.evaluate("random", "easy", "connect4", openings=table, column="Move history")["games"] == 2
    agent = shutil.copy(Path(runs["connect4"], "best.ckpt"), tmp_path)
    with pytest.raises(ValueError, match="is an agent"):
        boardgym.evaluate(agent, "random", save=agent)
