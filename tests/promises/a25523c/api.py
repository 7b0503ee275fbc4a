"""A script written against the release a25523c: `python api.py TRAINER`, in an empty folder."""

import copy
import json
import pickle
import shutil
import subprocess
import sys
import tomllib
import urllib.request
from pathlib import Path

import gymnasium
import numpy as np
import torch

import boardgym
import boardgym.pytorch

HERE = Path(__file__).resolve().parent
TRAINER = sys.argv[1]
RUN_FIELDS = "agent games updates seconds update_seconds weights_sha256"
EVAL_FIELDS = """game agent opponent games wins draws losses win_rate win_rate_ci95 score score_ci95 forfeits
    opponent_forfeits distinct_games opening_plies as_first as_second"""
TINY = "--set game=gomoku:4x4:3 --set budget.updates=2 --set evaluation.games=2 --set replay.warmup_transitions=9"


def text(*words, given=""):
    done = subprocess.run([TRAINER, "--threads", "1", *words], input=given, capture_output=True, text=True, check=False)
    assert done.returncode == 0, (words, done.stderr)
    return done.stdout


def lines(command, *more, given=""):
    return [json.loads(line) for line in text("--json", *command.split(), *more, given=given).splitlines()]


def has(record, fields):
    assert set(fields.split()) <= set(record), (fields, record)
    return record


def one(command, fields, *more):
    (record,) = lines(command, *more)
    return has(record, fields)


def holds(new, old):
    """Whether `new` has every value of `old`."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    return new == old


def stored_runs():
    shutil.copytree(HERE / "runs", "runs")
    listed = {run["name"]: run for run in lines("runs")}
    for name, stored in json.loads((HERE / "runs.json").read_text()).items():
        has(listed[name], "name agent state game smoke stage updates games seconds best problem")
        has(listed[name]["best"], "updates score win_rates")
        assert listed[name]["state"] == name.split("-")[1]
        values = one(f"analyze --agent runs/{name}", "values", stored["moves"])["values"]
        assert all(abs(values[move] - value) < 1e-4 for move, value in stored["values"].items())
        for checkpoint in Path("runs", name).rglob("*.ckpt"):
            one(f"analyze --agent {checkpoint}", "move")
        metrics = Path("runs", name, "metrics.jsonl")
        before = metrics.read_text()
        summary = one("run", RUN_FIELDS, *stored["arguments"])
        assert summary["updates"] == stored["updates"] and metrics.read_text().startswith(before)
        if name.endswith("finished"):
            assert summary["weights_sha256"] == stored["weights_sha256"]
    fields = {
        "stage_start": "",
        "training": "loss mean_q epsilon learning_rate",
        "evaluation": "win_rates score best",
        "stage_end": "games_by_opponent",
    }
    for line in Path("runs/gomoku-stopped/metrics.jsonl").read_text().splitlines():
        record = has(json.loads(line), "stage event updates games seconds")
        has(record, fields.get(record["event"], ""))


def shipped_configs():
    for resolved in sorted((HERE / "configs").rglob("*.toml")):
        config, old = Path("configs", resolved.relative_to(HERE / "configs")), tomllib.loads(resolved.read_text())
        for source in [config, resolved]:
            folder = Path("resolved", str(len(list(Path("resolved").glob("*")))))
            command = [TRAINER, "--threads", "1", "--runs", folder, "run", source, "--name", "a"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
                while not (folder / "a/config.toml").exists():
                    assert process.poll() is None, process.stderr.read()
                process.kill()
            new = tomllib.loads((folder / "a/config.toml").read_text())
            assert holds(new, old) and list(new["stages"]) == list(old["stages"]), source
            shutil.rmtree(folder / "a")


def commands():
    one(f"run configs/smoke.toml {TINY} --name a --seed 1 --device cpu --runs runs", RUN_FIELDS)
    one(f"run configs/smoke.toml {TINY} --name a --from runs/a/stages/stage0_sparse.ckpt --fresh", RUN_FIELDS)
    seeds = one(f"run configs/smoke.toml {TINY} --seeds 1,2", "runs mean standard_deviation")
    has(seeds["runs"][1], f"{RUN_FIELDS} seed win_rates")

    match = "eval --game connect4 --agent easy --opponent random --opponent mcts:9 --games 10 --seat first"
    for result in lines(f"{match} --opening-plies 1 --seed 3"):
        assert has(has(result, EVAL_FIELDS)["as_first"], "wins draws losses")["wins"] == result["wins"]
    engine = f"engine:'{TRAINER}' brain --agent strategic:1 --game gomoku"
    assert one("eval --opponent random --games 2 --engine-time 0.5 --agent", EVAL_FIELDS, engine)["wins"] == 2
    Path("scored.txt").write_text("Positions\n112233 18 -2 -2 -2 18 -2 -2 -2\n")
    mistakes = "game agent positions decisive_positions mistakes mistake_rate random_mistake_rate"
    solver = "--memory 32MB --time-limit 1m --no-book"
    counted = one(f"eval --game connect4 --agent minimax:1 --positions scored.txt --scored {solver}", mistakes)
    assert (counted["positions"], counted["mistakes"]) == (1, 0)

    tournament = "tournament random easy --game connect4 --games 4 --opening-plies 2 --save games.txt"
    standings = one(tournament, "game games_per_pair opening_plies ratings pairs")
    has(standings["ratings"][0], "agent elo ci95 as_first as_second")
    has(standings["pairs"][0], "agent opponent as_first as_second distinct_games forfeits opponent_forfeits")
    assert len(lines("analyze --positions games.txt")) == 4
    assert lines("analyze --game connect4 --positions - --scored=false", given="7 2")[0]["moves"] == "7 2"
    assert one("analyze --agent runs/a b2 a1", "moves to_move outcome legal move values")["to_move"] == 1

    solution = one(f"solve --game connect4 4455 {solver}", "moves winner best score states seconds")
    assert (solution["winner"], solution["score"]) == ("first", 18)
    assert lines("solve --game gomoku:3x3:3 --winner-only --positions -", given="start")[0]["winner"] == "draw"
    heatmap = "game title picture scores"
    assert one(f"heatmap --game aggression:1x2 --all-amounts --out a.svg {solver}", heatmap)["scores"] == [[1, 1]]
    one("heatmap --game gomoku:3x3:3 --agent random --opponent easy --games 2", heatmap)
    one("heatmap --agent runs/a --values", heatmap)
    one("report a runs/smoke-seed1 --out curves.svg --csv table.csv", "picture csv")
    columns = "run,stage,event,updates,games,seconds,loss,mean_q,epsilon,learning_rate,updates_per_second,score"
    assert Path("table.csv").read_text().startswith(columns)
    assert one("export --agent runs/a --out a.onnx --out a.safetensors", "game files")["game"] == "gomoku:4x4:3"
    one("bench --seconds 0", "threads peak_memory_mb update_ms latency_ms plies_per_second")

    play = "play --game gomoku:3x3:3 --agent easy --seat first --think-time 1"
    assert "Moves: b2 " in text(*play.split(), given="hint\nb2\nundo\nnew\nchallenging\nb2\nquit\n")
    assert text("brain", "--agent", "random", given="START 9\nINFO rule 0\nPLAY 1,1\nEND\n").split() == ["OK", "1,1"]
    assert "tournament" in text("completions", "bash") and "trainer" in text("--version")
    assert subprocess.run([TRAINER, "analyze", "z99"], capture_output=True, check=False).returncode == 2


def routes():
    command = [TRAINER, "--json", "serve", "--port", "0", "--think-time", "30"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

            def ask(topic, fields, **question):
                return has(json.load(opener.open(f"{url}api/{topic}", json.dumps(question).encode())), fields)

            assert b"<html" in opener.open(url).read()
            ask("catalogue", "games runs")
            ask("run", "name curves stages config", run="a")
            position = "game rows columns cell_names scene to_move outcome legal history agents"
            scene = ask("position", position, game="gomoku", moves="e5")["scene"]
            has(scene, "look cells line_length winning_cells armies")
            small, heatmap = "gomoku:4x4:3", "title columns rows range decimals"
            ask("move", "move hurried", game=small, moves="b2", agent="search:9:runs/a")
            ask("values", "a1", game=small, agent="runs/a")
            ask("perfect-openings", heatmap, game="gomoku:3x3:3")
            ask("opening-values", heatmap, game=small, agent="runs/a")
            ask("opening-win-rates", heatmap, game=small, agent="random", opponent="random")
        finally:
            server.kill()


def python_environments():
    keywords = {
        "opponent": "threatening:0.5",
        "rewards": {"made_one_short": 0.5},
        "size": (6, 7),
        "win_length": 4,
        "seat": "first",
        "encoding": "extended",
        "opening_plies": 2,
        "illegal_action": "raise",
        "render_mode": "ansi",
    }
    env = gymnasium.make("boardgym/Gomoku-v0", **keywords)
    observation, info = env.reset(seed=0, options=None)
    assert isinstance(env.unwrapped, boardgym.BoardEnv) and observation in env.observation_space
    assert np.array_equal(env.unwrapped.action_masks(), has(info, "action_mask illegal_action")["action_mask"])
    _, reward, terminated, truncated, _ = copy.deepcopy(env).step(env.action_space.sample(info["action_mask"]))
    assert isinstance(reward, float) and not terminated and not truncated and "X" in env.render()
    assert np.array_equal(pickle.loads(pickle.dumps(env)).reset(seed=0)[0], observation)
    alone = boardgym.BoardEnv("connect4", "rgb_array", opponent=Path("runs/connect4-finished"), rewards="shaped")
    assert alone.reset()[0].shape == (3, 6, 7) and alone.render().shape == (288, 336, 3)

    envs = gymnasium.make_vec("boardgym/Aggression-v0", 4, opponent=boardgym.load("easy", "aggression"), seat="first")
    assert isinstance(envs, boardgym.BoardVectorEnv) and envs.reset(seed=1)[0].shape == (4, 8, 3, 3)
    assert envs.step(envs.action_masks().argmax(1))[4]["action_mask"].shape == (4, 81)
    assert gymnasium.make("boardgym/Connect4-v0", size="7x7").action_space.n == 7
    assert boardgym.BoardVectorEnv("gomoku", num_envs=2, size=5).single_action_space.n == 25

    for make in [boardgym.pettingzoo.env, boardgym.pettingzoo.raw_env]:
        both = make("connect4", size=5, win_length=3, render_mode="ansi")
        both.reset(seed=0)
        both.step(2)
        seen = has(both.observe(both.agent_selection), "observation action_mask")
        assert both.agents == ["player_0", "player_1"] and seen["observation"].shape == (5, 5, 3)
        assert "X" in both.render()


def python_agents():
    position = boardgym.Position("gomoku:4x4:3", moves="b2")
    position.play("a1")
    position.play(3)
    assert (position.game, position.to_move, position.outcome) == ("gomoku:4x4:3", 1, None)
    assert position.format_action(3) == "d1" and "X" in str(position) and position.action_mask().sum() == 13
    assert position.observation(encoding="basic", viewer=0)[0].sum() == 2

    agent = boardgym.load(path="runs/a", game=None, seed=1)
    assert isinstance(agent, boardgym.Agent) and (agent.name, agent.encoding) == ("runs/a", "threats")
    assert pickle.loads(pickle.dumps(agent)).game == boardgym.Agent("random", agent.game, 1).game
    action, state = agent.predict(position, state=None, episode_start=None, deterministic=True, action_masks=None)
    values = agent.q_values(position.observation())
    assert state is None and action == values.argmax() == agent.predict("b2 a1 d1")[0]
    assert agent.predict(np.stack([position.observation("extended")] * 2))[0].tolist() == [action] * 2

    class Mine:
        def predict(self, observation, action_masks, deterministic):
            assert observation.shape == (7, 4, 4) and deterministic
            return action_masks.argmax(), None

    options = {"games": 4, "opening_plies": 1, "seat": "second", "seed": 2, "encoding": "extended"}
    assert has(boardgym.evaluate(agent=Mine(), opponent=agent, game=agent.game, **options), EVAL_FIELDS)["games"] == 4
    solution = boardgym.solve(game="connect4", moves="4455", memory_mb=16, time_limit=60)
    assert has(solution, "winner best score states seconds")["best"] == "3"

    network = boardgym.pytorch.load("a.safetensors")
    assert isinstance(network, boardgym.pytorch.QNetwork) and network.game == agent.game
    planes, mask = position.observation(network.encoding)[None], position.action_mask()[None]
    exported = network(torch.tensor(planes), torch.tensor(mask)).detach().numpy()
    assert np.allclose(exported[mask], values[mask[0]], atol=1e-4)


assert one("init .", "folder written kept")["kept"] == 0
for part in [stored_runs, shipped_configs, commands, routes, python_environments, python_agents]:
    part()
