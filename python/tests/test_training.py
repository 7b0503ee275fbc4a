"""`boardgym.train`, with games, opponents and rewards written in Python."""

import json
import pickle
import signal
import threading
import tomllib

import numpy as np
import pytest
from conftest import OTHELLO, ROOT, TINY, Trainer
from othello import Othello

import boardgym

MINE = {"play.opponents": [{"agent": "mine"}, {"agent": "self"}]}


def at_random(observation, mask, rng):
    return rng.choice(np.flatnonzero(mask))


def test_a_game_in_python_gives_the_weights_of_the_same_game_in_rust(train, tmp_path):
    events = []
    run = train(game=Othello(6), threads=2, on_event=events.append)
    rust = Trainer(tmp_path, OTHELLO).finish("run", tmp_path / "a/config.toml", "--name", "rust")
    assert (run["weights_sha256"], run["state"]) == (rust["weights_sha256"], "finished") and set(rust) < set(run)
    assert events == [json.loads(line) for line in (tmp_path / "a/metrics.jsonl").read_text().splitlines()]


def test_a_game_in_python_is_played_solved_and_pickled():
    game = Othello(4)
    boardgym.check(game)
    assert boardgym.solve(game, memory_mb=16)["winner"] == "second"
    assert boardgym.evaluate("perfect", "random", game, games=10, seat="second", opening_plies=0)["wins"] == 10
    env = boardgym.BoardEnv(game, opponent="mcts:10", seat="second")
    env.reset(seed=0)
    assert str(pickle.loads(pickle.dumps(env)).position) == str(env.position) != str(boardgym.Position(game))


class Triples:
    """Three in a row of four columns, in which stones fall."""

    actions = 4

    def start(self):
        return (None,) * 12

    def lines(self):
        across = [[row + first + step for step in range(3)] for row in (0, 4, 8) for first in (0, 1)]
        return across + [[column, column + 4, column + 8] for column in range(4)]

    def stones(self, position):
        return position

    def winner(self, position):
        for first, second, third in self.lines():
            if position[first] is not None and position[first] == position[second] == position[third]:
                return position[first]
        return None

    def to_move(self, position):
        return position.count(None) % 2 if None in position and self.winner(position) is None else None

    def legal_actions(self, position):
        return [column for column in range(4) if position[8 + column] is None]

    def play(self, position, action):
        cell = next(cell for cell in range(action, 12, 4) if position[cell] is None)
        return (*position[:cell], self.to_move(position), *position[cell + 1 :])

    def observe(self, position, viewer):
        return np.array([[stone == side for stone in position] for side in (viewer, 1 - viewer)]).reshape(2, 3, 4)


def test_a_game_in_python_with_lines_learns_on_them(train, tmp_path):
    boardgym.check(Triples())
    run = train(game=Triples(), kind="lines", overrides={"budget.updates": 100})
    assert tomllib.loads((tmp_path / "a/config.toml").read_text())["network"]["kind"] == "lines"
    assert boardgym.evaluate(run["agent"], "random", Triples(), games=200)["score"] > 0.8


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([[0, 12]], "each below 12"),
        ([[0, -1]], "negative"),
        ([[(0, 0), (0, 1)]], "cell numbers"),
        ([0, 1], "each line"),
    ],
)
def test_wrong_lines_are_refused_with_the_cause(lines, cause):
    wrong = type("Wrong", (Triples,), {"lines": lambda self: lines, "winner": lambda self, position: None})
    with pytest.raises(ValueError, match=cause):
        boardgym.check(wrong())


class Counting:
    actions = 2

    def start(self):
        return [0, 0]

    def to_move(self, position):
        return position[1] if position[0] < 9 else None

    def winner(self, position):
        return position[1]

    def legal_actions(self, position):
        return [0, 1]

    def play(self, position, action):
        return [position[0] + action + 1, 1 - position[1]]

    def observe(self, position, viewer):
        return np.arange(11) == position[0]


def in_place(self, position, action):
    position[:] = Counting.play(self, position, action)
    return position


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"play": in_place}, "play must give a new position"),
        ({"play": lambda *_: None}, "gave None"),
        ({"winner": lambda *_: -1}, "winner must give 0, 1 or None"),
        ({"legal_actions": lambda *_: [0, 2]}, "from 0 to 1"),
        ({"legal_actions": lambda *_: [0, 0]}, "listed once. The moves: start"),
        ({"observe": lambda _, position, __: np.ones(position[0] + 1)}, "shape"),
    ],
)
def test_a_broken_law_is_named(fault, cause):
    with pytest.raises(ValueError, match=cause):
        boardgym.check(type("Broken", (Counting,), fault)())


@pytest.mark.parametrize("part", ["game", "opponent", "reward", "on_event"])
def test_an_exception_stops_the_run_with_its_position_and_it_resumes_exactly(part, train):
    calls_left = dict.fromkeys(["game", "opponent", "reward", "on_event"], -1)

    def spend(name):
        calls_left[name] -= 1
        if calls_left[name] == 0:
            raise KeyError("mine")

    class Tiring(Counting):
        def play(self, position, action):
            spend("game")
            return super().play(position, action)

    parts = {
        "game": Tiring(),
        "agents": {"mine": lambda observation, mask, rng: spend("opponent") or at_random(observation, mask, rng)},
        "reward": lambda before, action, after: spend("reward") or action / 10,
        "on_event": lambda event: spend("on_event"),
        "overrides": MINE | {"output.checkpoint_every_seconds": 0},
    }
    expected = train("whole", **parts)
    calls_left[part] = -calls_left[part] * 2 // 3
    with pytest.raises(KeyError, match="mine") as raised:
        train(**parts)
    notes = "".join(getattr(raised.value, "__notes__", []))
    assert {"game": "tiring after `", "on_event": ""}.get(part, "in this position of tiring") in notes
    assert train(**parts)["weights_sha256"] == expected["weights_sha256"]


@pytest.mark.parametrize("within_opponent", [False, True])
def test_ctrl_c_saves_the_run(within_opponent, train, tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    updates, signals = [0], [signal.SIGINT]

    def interrupt(now):
        if now and signals and updates[-1] >= 10:
            signal.raise_signal(signals.pop())

    def mine(observation, mask, rng):
        assert threading.current_thread() is threading.main_thread()
        interrupt(within_opponent)
        return at_random(observation, mask, rng)

    def on_event(event):
        updates.append(event["updates"])
        interrupt(not within_opponent)

    with pytest.raises(KeyboardInterrupt):
        train(overrides=MINE, agents={"mine": mine}, on_event=on_event)
    stopped_after = updates[-1]
    updates.clear()
    resumed = boardgym.train(
        tmp_path / "a", agents={"mine": at_random}, threads=1, on_event=lambda event: updates.append(event["updates"])
    )
    assert 10 <= stopped_after < 20 and updates[0] == stopped_after + 5
    assert resumed["weights_sha256"] == train("b", MINE, agents={"mine": at_random})["weights_sha256"]


@pytest.mark.parametrize(
    ("part", "edited", "cause"),
    [
        ("game", type("Counting", (Counting,), {"winner": lambda _, position: 1 - position[1]})(), "the game"),
        ("reward", lambda before, action, after: action / 5, "the reward function"),
        ("agents", {"mine": lambda observation, mask: 1}, "the opponent `mine`"),
    ],
)
def test_an_edited_part_is_a_changed_setting(part, edited, cause, train):
    parts = {
        "game": Counting(),
        "reward": lambda before, action, after: action / 10,
        "agents": {"mine": lambda observation, mask: 0},
        "overrides": MINE,
    }
    first = train(**parts)
    assert train(**parts | {"game": Counting()})["weights_sha256"] == first["weights_sha256"]
    with pytest.raises(ValueError, match=f"{cause} has changed"):
        train(**parts | {part: edited})
    assert train(**parts | {part: edited}, fresh=True)["weights_sha256"] != first["weights_sha256"]


def test_an_opponent_with_a_generator_of_its_own_still_resumes(train):
    own = np.random.default_rng(0)
    parts = {"game": "connect4", "overrides": MINE, "agents": {"mine": lambda seen, mask: at_random(seen, mask, own)}}
    assert train(**parts)["weights_sha256"] == train(**parts)["weights_sha256"]


def test_a_key_that_forgets_the_mover_is_refused_by_the_solver():
    forgetful = type("Forgetful", (Counting,), {"key": lambda _, position: str(position[0])})
    with pytest.raises(ValueError, match="share a key"):
        boardgym.solve(forgetful(), "0 1")
    sound = type("Sound", (Counting,), {"key": lambda _, position: str(position)})
    assert boardgym.solve(sound(), "0 1")["winner"] == boardgym.solve(Counting(), "0 1")["winner"]


def test_what_would_do_nothing_is_warned_of_or_refused(train):
    with pytest.raises(ValueError, match="has no effect without rewards.shaped"):
        train(overrides={"rewards.weights.made_two_short": 1})
    with pytest.warns(UserWarning, match="names no opponent 'mine'"):
        train("b", agents={"mine": "random"})
    with pytest.raises(ValueError, match="did you mean `gamma`"):
        train("c", {"learner.gama": 1})
    with pytest.raises(ValueError, match="seed is given twice"):
        train("c", {"seed": 1}, seed=2)
    with pytest.raises(TypeError, match="before, action, after"):
        train("c", reward=lambda position: 0)


def test_overrides_arrive_as_the_values_that_they_are(train, tmp_path):
    overrides = {"learner.gamma": np.float32(0.5), "seed": np.int64(3), "play.opponents": ("minimax:1", "self")}
    train(overrides=overrides | {"replay.symmetries": np.False_})
    config = tomllib.loads((tmp_path / "a/config.toml").read_text())
    stage = config["stages"]["stage0_sparse"]
    assert (config["seed"], stage["learner"]["gamma"], stage["replay"]["symmetries"]) == (3, 0.5, False)
    assert [opponent["agent"] for opponent in stage["play"]["opponents"]] == ["minimax:1", "self"]
    with pytest.raises(ValueError, match='expected a number, found "0.5"'):
        train("b", {"learner.gamma": "0.5"})
    with pytest.raises(ValueError, match="seed: a config cannot hold"):
        train("b", seed=2**64 - 1)
    with pytest.raises(TypeError, match="cannot hold None"):
        train("b", {"learner.gamma": None})


def test_a_sweep_is_a_call_too(train, tmp_path):
    settings = "\n".join(f"{key} = {value}" for key, value in TINY.items() if key != "network.residual")
    config = json.dumps(str(ROOT / "configs/generic.toml"))
    (tmp_path / "s.toml").write_text(
        f"config = {config}\nseeds = [4]\n[set]\nnetwork.residual = {{blocks=1,channels=8}}\n{settings}"
    )
    (trial,) = boardgym.sweep(tmp_path / "s.toml", runs=tmp_path)["trials"]
    assert trial["weights_sha256"] == train(seed=4)["weights_sha256"]
