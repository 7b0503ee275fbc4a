"""The Gymnasium and PettingZoo environments."""

import copy
import itertools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test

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
def test_gymnasiums_checker_accepts_the_environment(game, options):
    check_env(gymnasium.make(env_id(game), **options).unwrapped)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("game", GAMES)
def test_pettingzoos_api_tests_accept_the_environment(game):
    api_test(boardgym.pettingzoo.env(game), num_cycles=300)
    seed_test(lambda: boardgym.pettingzoo.env(game))
    render_test(lambda **options: boardgym.pettingzoo.env(game, **options))


@pytest.mark.parametrize("game", GAMES)
def test_a_seed_repeats_a_game_against_a_trained_run(game, runs):
    env = gymnasium.make(env_id(game), opponent=runs[game], rewards="shaped", encoding="extended", opening_plies=1)
    assert play_out(env, 3) == play_out(pickle.loads(pickle.dumps(env)), 3)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_from_the_same_position(duplicate):
    env, aec = gymnasium.make("boardgym/Connect4-v0").unwrapped, boardgym.pettingzoo.raw_env("connect4")
    for one in [env, aec]:
        one.reset(seed=1)
        one.step(3)
        twin = duplicate(one)
        for action in [2, 2]:
            twin.step(action)
            assert str(twin.position) != str(one.position)
            one.step(action)
            assert str(twin.position) == str(one.position)
    assert np.array_equal(duplicate(env).reset()[0], env.reset()[0])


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
        ({"opponent": {"random": -1}}, "weights of a mix"),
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


def test_a_finished_games_action_is_ignored_and_a_refused_one_changes_nothing():
    envs = gymnasium.make_vec("boardgym/Connect4-v0", 2, seat="first")
    envs.reset(seed=0, options={"moves": "111111"})
    for outside in [-1, 7]:
        with pytest.raises(ValueError, match=f"the action {outside} is outside 0 to 6"):
            envs.step([3, outside])
    assert envs.step([0, 3])[2].tolist() == [True, False]
    for batch in [pickle.loads(pickle.dumps(envs)), envs]:
        assert batch.step([-1, 3])[0][:, :2].sum((1, 2, 3)).tolist() == [0, 10]


def test_a_reset_starts_from_given_moves_and_warns_of_other_options():
    expected = boardgym.Position("connect4", "4 4").observation()
    single, many = gymnasium.make("boardgym/Connect4-v0"), gymnasium.make_vec("boardgym/Connect4-v0", 3)
    for env in [single, many]:
        assert (env.reset(options={"moves": "4 4"})[0] == expected).all()
        with pytest.raises(ValueError, match="over after these moves"):
            env.reset(options={"moves": "1212121"})
    aec = boardgym.pettingzoo.env("connect4")
    for env in [single, many, aec]:
        with pytest.warns(UserWarning, match="'move'"):
            env.reset(options={"move": "4"})
    aec.reset(options={"moves": "4"})
    assert aec.agent_selection == "player_1"


@pytest.mark.parametrize("game", [*GAMES, "connect4:4x4x4"])
def test_the_plain_loop_over_many_games_never_fails(game):
    envs, agent, ended = boardgym.BoardVectorEnv(game, 32, opening_plies=4), boardgym.load("strategic:1", game), 0
    observations, _ = envs.reset(seed=0)
    for _ in range(100):
        observations, _, terminated, _, info = envs.step(agent.predict(observations)[0])
        assert info["action_mask"].any(1).all() and not info["illegal_action"].any()
        ended += terminated.sum()
    assert ended > 32


def test_a_function_may_be_the_reward_and_one_of_the_opponents():
    def reward(before, action, after):
        return 0.25 * (before.to_move == 0)

    def leftmost(observation, mask):
        return mask.argmax()

    opponents = {leftmost: 3, "pretrained": 1, "random": 0}
    envs = gymnasium.make_vec("boardgym/Connect4-v0", 400, opponent=opponents, rewards=reward, seat="first")
    envs.reset(seed=0)
    observations, rewards, *_ = envs.step(np.full(400, 3))
    assert (rewards == 0.25).all() and 270 < observations[:, 1, 0, 0].sum() < 330


def test_after_an_opponents_exception_the_game_must_be_reset():
    env = gymnasium.make("boardgym/Gomoku-v0", opponent=lambda observation: 1 // 0, seat="first")
    env.reset()
    with pytest.raises(ZeroDivisionError) as raised:
        env.step(0)
    assert "in this position of gomoku" in raised.value.__notes__[0]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(1)


@pytest.mark.parametrize("game", ["connect4:4x4x4", "open_spiel:nim"])
def test_every_game_has_a_picture(game):
    position = boardgym.Position(game)
    before = position._repr_png_()
    position.play(0)
    assert before.startswith(b"\x89PNG") and position._repr_png_() != before


def test_stable_baselines_trains_on_the_vector_environment_and_its_model_is_an_opponent():
    from sb3_contrib import MaskablePPO

    from boardgym import sb3

    envs = sb3.make_vec("boardgym/Gomoku-v0", 16, size=3, win_length=3, encoding="extended")
    model = MaskablePPO("MlpPolicy", envs, n_steps=32, batch_size=128, learning_rate=3e-3, seed=0).learn(8_000)
    result = boardgym.evaluate(model, "random", opening_plies=0)
    assert result["game"] == "gomoku:3x3:3" and result["score"] > 0.75
    assert all(-1 <= episode["r"] <= 1 <= episode["l"] <= 5 for episode in model.ep_info_buffer)
    assert len(model.ep_info_buffer) == 100
    against = sb3.make_vec("gomoku:3x3:3", 4, opponent=model, seat="first")
    against.reset()
    against.step(np.zeros(4, int))
    observations, rewards, ended, infos = against.step(np.zeros(4, int))
    assert ended.all() and (rewards == -1).all() and not observations[:, :2].any()
    assert infos[0]["terminal_observation"][:2].sum() == 2


def test_a_loaded_model_plays_the_game_that_its_shapes_fit_or_asks_for_it(tmp_path):
    from sb3_contrib import MaskablePPO

    from boardgym import sb3

    def loaded(game):
        MaskablePPO("MlpPolicy", sb3.make_vec(game)).save(tmp_path / "model")
        return MaskablePPO.load(tmp_path / "model")

    assert boardgym.evaluate(loaded("connect4"), "random", games=2)["game"] == "connect4"
    with pytest.raises(ValueError, match="name its game"):
        boardgym.evaluate(loaded("gomoku:5x5:4"), "random")


def test_vector_environments_truncate_after_max_episode_steps():
    from boardgym import sb3

    envs = gymnasium.make_vec("boardgym/Connect4-v0", 3, max_episode_steps=2)
    envs.reset(seed=0)
    steps = [envs.step(np.full(3, column))[2:4] for column in range(5)]
    assert [truncated.all() for _, truncated in steps] == [False, True, False, False, True]
    assert not any(terminated.any() for terminated, _ in steps)

    envs = sb3.make_vec("boardgym/Connect4-v0", 2, max_episode_steps=2, seat="first")
    envs.reset()
    envs.step(np.zeros(2, int))
    observations, _, ended, infos = envs.step(np.ones(2, int))
    assert ended.all() and not observations[:, :2].any()
    assert infos[0]["TimeLimit.truncated"] and (infos[0]["episode"]["r"], infos[0]["episode"]["l"]) == (0, 2)


def test_against_self_the_caller_moves_for_both_sides():
    envs = gymnasium.make_vec("boardgym/Connect4-v0", 2, opponent="self")
    _, info = envs.reset(seed=0)
    position = boardgym.Position("connect4")
    for ply, column in enumerate([0, 1, 0, 1, 0, 1, 0]):
        assert info["mover"].tolist() == [ply % 2] * 2
        if ply == 3:
            envs = pickle.loads(pickle.dumps(envs))
        observations, rewards, terminated, _, info = envs.step([column, ply])
        position.play(column)
        assert ply == 6 or np.array_equal(observations[0], position.observation())
    assert rewards.tolist() == [1, 0] and terminated.tolist() == [True, False]
    assert envs.step([0, 0])[4]["mover"].tolist() == [0, 0]
    for options in ({"opponent": ["self", "random"]}, {"opponent": "self", "seat": "first"}):
        with pytest.raises(ValueError, match="self"):
            gymnasium.make_vec("boardgym/Connect4-v0", 2, **options)


def test_a_size_or_length_keeps_the_exact_rule():
    assert boardgym.BoardEnv("gomoku:exact", size=15).game_name == "gomoku:15x15:exact"
    assert boardgym.BoardEnv("gomoku:7x7:exact", win_length=4).game_name == "gomoku:7x7:4:exact"
