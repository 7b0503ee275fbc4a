"""`load`, `evaluate` and `solve`."""

import multiprocessing
import signal
import threading

import gymnasium
import numpy as np
import pytest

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


def test_it_works_in_a_forked_process(runs):
    expected = wins(runs["connect4"])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(wins, [runs["connect4"]]).get(60) == expected
