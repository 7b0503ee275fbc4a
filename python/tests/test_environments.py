"""The Gymnasium and PettingZoo environments."""

import copy
import itertools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import boardgym

GAMES = ["gomoku", "connect4", "aggression"]


def env_id(game):
    return f"boardgym/{game.capitalize()}-v0"


def play_out(env, seed):
    rng, (_, info), rewards, is_over = np.random.default_rng(seed), env.reset(seed=seed), [], False
    while not is_over:
        observation, reward, is_over, _, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
        assert observation in env.observation_space and not info["illegal_action"]
        rewards.append(reward)
    return rewards


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("options", [{}, {"opponent": "mcts:20", "rewards": "shaped", "encoding": "extended"}])
def test_gymnasium_accepts_it(game, options):
    check_env(gymnasium.make(env_id(game), **options).unwrapped)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("game", GAMES)
def test_pettingzoo_accepts_it(game):
    api_test(boardgym.pettingzoo.env(game), num_cycles=300)
    seed_test(lambda: boardgym.pettingzoo.env(game))


@pytest.mark.parametrize("game", GAMES)
def test_a_seed_repeats_a_game_against_a_trained_run(game, runs):
    env = gymnasium.make(env_id(game), opponent=runs[game], rewards="shaped", encoding="extended", opening_plies=1)
    assert play_out(env, 3) == play_out(pickle.loads(pickle.dumps(env)), 3)


def test_a_copy_goes_on_from_the_same_position():
    env = gymnasium.make("boardgym/Connect4-v0")
    env.reset(seed=1)
    env.step(3)
    twin = copy.deepcopy(env)
    assert np.array_equal(twin.step(2)[0], env.step(2)[0])


def test_the_keywords_set_the_size_the_seat_and_the_rewards():
    env = gymnasium.make("boardgym/Gomoku-v0", size=(6, 7), win_length=4, seat="second", rewards={"made_two_short": 7})
    observation, _ = env.reset(seed=0)
    assert (observation.shape, observation[0].sum(), observation[1].sum(), observation[2, 0, 0]) == (
        (3, 6, 7),
        0,
        1,
        -1,
    )
    assert max(abs(reward) for seed in range(5) for reward in play_out(env, seed)) > 6
    assert gymnasium.make("boardgym/Aggression-v0", size=5).action_space.n == 625


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"opponent": "threatning:1"}, "did you mean `threatening`"),
        ({"size": 99}, "from 3 to 20"),
        ({"seat": "third"}, "seat must be one of"),
        ({"rewards": {"nothing": 1}}, "shaping term"),
    ],
)
def test_a_bad_keyword_is_a_value_error(options, cause):
    with pytest.raises(ValueError, match=cause):
        gymnasium.make("boardgym/Gomoku-v0", **options)


def test_an_illegal_action_loses_or_raises():
    loses, raises = (
        gymnasium.make("boardgym/Gomoku-v0", seat="first", illegal_action=way) for way in ["lose", "raise"]
    )
    for env in [loses, raises]:
        env.reset(seed=0)
        before = env.step(40)[0]
        assert not env.unwrapped.action_masks()[40]
    observation, reward, is_over, _, info = loses.step(40)
    assert (reward, is_over, info["illegal_action"]) == (-1, True, True) and np.array_equal(observation, before)
    with pytest.raises(gymnasium.error.ResetNeeded):
        loses.step(0)
    with pytest.raises(ValueError, match="`e5` is illegal: the cell is taken"):
        raises.step(40)
    assert raises.step(raises.unwrapped.action_masks().argmax())[0][0].sum() == 2


def test_a_disc_is_rendered_at_the_bottom():
    text, picture = (boardgym.pettingzoo.env("connect4", render_mode=mode) for mode in ["ansi", "rgb_array"])
    for env in [text, picture]:
        env.reset()
        env.step(0)
    assert text.render().splitlines()[-2].split() == ["X", *"......"]
    assert [picture.render()[row, 24].tolist() for row in (24, -24)] == [[245, 242, 236], [222, 52, 40]]


def test_in_pettingzoo_a_player_without_troops_is_skipped():
    env = boardgym.pettingzoo.env("aggression")
    env.reset()
    movers = []
    for action in [8, 8 * 9, 7 * 9, 6 * 9 + 6]:
        movers.append(env.agent_selection)
        env.step(action)
    assert movers == ["player_0", *["player_1"] * 3] and env.rewards == {"player_0": -1, "player_1": 1}


@pytest.mark.parametrize("opponent", ["strategic:0.5", "minimax:1"])
def test_the_vector_environment_resets_on_the_step_after_the_end(opponent):
    def transcript():
        envs = gymnasium.make_vec("boardgym/Connect4-v0", 16, opponent=opponent, seat="first")
        assert isinstance(envs, boardgym.BoardVectorEnv)
        assert envs.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.NEXT_STEP
        envs.reset(seed=5)
        return [envs.step(actions) for actions in np.random.default_rng(0).integers(7, size=(100, 16))]

    steps = transcript()
    assert all(np.array_equal(a[0], b[0]) for a, b in zip(steps, transcript(), strict=True))
    assert sum(step[2].sum() for step in steps) > 100
    for (_, rewards, ended, _, info), (after, next_rewards, *_) in itertools.pairwise(steps):
        assert not after[ended, :2].any() and not next_rewards[ended].any() and not rewards[~ended].any()
        assert (rewards[info["illegal_action"]] == -1).all()
