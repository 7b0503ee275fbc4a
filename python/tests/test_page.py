"""The web page, in headless Chromium and Firefox."""

import json
import os
import re
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from conftest import OTHELLO, ROOT, TINY, Trainer
from playwright.sync_api import expect, sync_playwright
from small_games import Race
from transformer import Transformer

import boardgym

MARKUP = "<img src=x onerror=document.title='run'>"
OVER = re.compile(r"wins? as|A draw")
OVER_OR_YOURS = re.compile(rf"{OVER.pattern}|Your move")

expect.set_options(timeout=30_000)
in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


class Server:
    def __init__(self, trainer, think_time=60):
        self.trainer, self.think_time, self.port = trainer, think_time, "0"

    def __enter__(self):
        self.process = self.trainer.start(
            "serve", "--port", self.port, "--think-time", str(self.think_time), "--seed", "1"
        )
        self.url = json.loads(self.process.stdout.readline())["url"]
        self.port = self.url.split(":")[-1].strip("/")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="module")
def url(trainer):
    trainer.finish(*trainer.training("first"))
    trainer.finish(*trainer.training(MARKUP, "seed=1", "learner.gamma=0.5"))
    trainer.finish(*trainer.training("idea", "budget.updates=6"), "--seeds=1,2")
    with Server(trainer) as server:
        yield server.url


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright, request):
    if getattr(request, "param", "chromium") == "chromium":
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
    else:
        program = os.environ.get("FIREFOX") or shutil.which("firefox") or shutil.which("firefox-esr")
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
    yield browser
    browser.close()


@pytest.fixture
def page(browser, url):
    page, problems = browser.new_page(base_url=url, reduced_motion="reduce"), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


def status(page):
    return expect(page.get_by_role("status"))


def moves(page):
    return page.locator(".record li")


def play_out(page):
    while True:
        expect(page.get_by_role("status")).to_contain_text(OVER_OR_YOURS)
        if OVER.search(page.get_by_role("status").inner_text()):
            return
        played = moves(page).count()
        page.locator(".cell.open").first.click()
        expect(moves(page).nth(played)).to_be_visible()


@in_both_browsers
@pytest.mark.parametrize("game", ["gomoku", "connect4", "connect4:4x4x4", "aggression"])
def test_a_whole_game_ends_as_the_rules_say(page, trainer, game):
    page.goto("#play?game=connect4:4x4")
    expect(page.locator(".cell")).to_have_count(16)
    page.locator("[name=game]").select_option(game)
    expect(page.locator(".cell")).not_to_have_count(16)
    page.get_by_label("moving second").select_option("strategic:1.0")
    page.wait_for_url(re.compile("strategic"))
    play_out(page)
    outcome = trainer.finish("analyze", "--game", game, *moves(page).all_inner_texts())["outcome"]
    expect(page.get_by_role("status")).to_have_attribute("data-outcome", outcome)
    if game == "aggression":
        expect(page.locator(".combat")).to_contain_text(re.compile("Sweep 1.*Sweep 2.*Cells left.* wins: "))
    else:
        assert page.locator(".cell.winning").count() >= 4


def test_two_agents_play_by_themselves(page):
    page.goto("#play?game=gomoku:3x3:3&first=complex&second=complex")
    expect(page.get_by_role("status")).to_have_text("A draw.")


@in_both_browsers
def test_a_link_reopens_the_position_and_moves_can_be_stepped_through_and_undone(page):
    page.goto("#play?game=gomoku&moves=e5+d4+f6+c3&first=you&second=random")
    page.get_by_label("Previous move").click()
    expect(page.locator(".cell .piece")).to_have_count(3)
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("After move 3 of 4")
    page.get_by_label("Last position").click()
    expect(page.locator(".cell .piece")).to_have_count(4)
    page.get_by_text("Undo").click()
    expect(moves(page)).to_have_text(["e5", "d4"])


def test_a_bad_link_or_size_is_explained(page):
    page.goto("#play?game=gomoku&moves=e5+e5")
    expect(page.get_by_role("alert")).to_contain_text("the cell is taken")
    page.get_by_label("Rows").fill("99")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("from 3 to 20")
    expect(page.get_by_label("Rows")).to_have_value("9")


@in_both_browsers
def test_the_keyboard_chooses_the_amount_and_the_cell(page):
    page.goto("#play?game=aggression&first=you&second=you")
    expect(page.get_by_role("status")).to_contain_text("Your move")
    page.locator(".cell[tabindex='0']").focus()
    for key in ["ArrowUp", "ArrowRight", "Tab", "ArrowRight", "ArrowRight", "Shift+Tab", "Enter"]:
        page.keyboard.press(key)
    expect(moves(page)).to_have_text(["c1:3"])
    expect(page.locator("[data-cell=c1]")).to_be_focused()
    expect(page.get_by_label("Troops to place")).to_have_attribute("aria-valuetext", "1")


def test_the_overlay_has_the_agents_value_for_every_move(page, trainer):
    page.goto("#play?game=gomoku&moves=e5+d4&first=you&second=runs/first")
    page.get_by_label("Show the agent's values").check()
    expect(page.locator(".value")).to_have_count(79)
    best = trainer.finish("analyze", "--agent", trainer.runs / "first", "e5", "d4")["move"]
    expect(page.locator(f"[data-cell={best}] .value.best")).to_be_visible()
    page.reload()
    expect(page.locator(".value")).to_have_count(79)


def test_the_page_works_while_a_slow_opponent_thinks(page):
    page.goto("#play?game=gomoku:15x15&moves=h8&first=you&second=minimax:20")
    expect(page.get_by_role("status")).to_contain_text("is thinking")
    page.get_by_label("moving second").select_option("random")
    status(page).to_contain_text("Paused, with random to move")
    page.get_by_text("Let it move").click()
    expect(moves(page)).to_have_count(2)


@in_both_browsers
def test_runs_share_plots_grow_live_and_show_their_names_as_text(page, browser, trainer):
    # Each browser trains a copy on, since the other must find the run as it was.
    name = shutil.copytree(trainer.runs / "first", trainer.runs / f"growing-{browser.browser_type.name}").name
    page.goto(f"#runs?run={name}")
    page.get_by_text(MARKUP, exact=True).click()
    loss = page.locator("figure", has_text="Loss")
    expect(loss.locator(".curve")).to_have_count(2)
    expect(loss.locator(".boundary")).to_have_count(8)
    expect(page.locator(".differences tbody th")).to_have_text(["seed", "learner.gamma"])
    page.get_by_text(f"Config of {MARKUP}").click()
    expect(page.locator("details[open]")).to_contain_text("seed = 1")
    before = loss.locator(".curve").first.get_attribute("points")
    loss.get_by_role("img").hover(position={"x": 80, "y": 50})
    pointed = loss.locator(".readout b").all_inner_texts()
    trainer.finish(*trainer.training(name, "stages.stage4_threeway.budget.updates=60"))
    expect(loss.locator(".curve").first).not_to_have_attribute("points", before)
    expect(loss.locator(".readout b")).to_have_text(pointed)
    assert page.locator("main img").count() == 0


@in_both_browsers
def test_openings_start_from_the_exact_answer_and_tell_draws_from_losses(page):
    page.goto("#openings?game=connect4")
    expect(page.locator("tbody td")).to_have_text(["loss", "loss", "draw", "win", "draw", "loss", "loss"])
    expect(page.locator("figcaption")).to_contain_text("A win: column 4. A draw: column 3 and column 5.")
    page.locator("[name=game]").select_option("aggression")
    expect(page.locator("figcaption")).to_contain_text(
        "the second player wins, whatever the first does. A loss: every move shown."
    )
    expect(page.locator("tbody td").first).to_contain_text("any troops")


def test_sampled_openings_repeat_show_how_sure_they_are_and_keep_their_choices(page):
    page.goto("#openings?game=connect4&measure=opening-win-rates&agent=random&opponent=threatening:1.0")
    expect(page.locator("tbody td").first).to_have_text(re.compile(r"\d+%\d+–\d+"))
    before = page.locator("tbody td").all_text_contents()
    page.reload()
    expect(page.locator("tbody td")).to_have_text(before)
    page.locator("[name=game]").select_option("aggression")
    expect(page.locator("tbody td")).to_have_count(9)
    expect(page.get_by_label("Opponent")).to_have_value("threatening:1.0")
    page.goto("#openings?game=connect4&measure=opening-win-rates&agent=pretrained&opponent=pretrained")
    expect(page.locator("tbody td").first).to_contain_text("1 game")


@in_both_browsers
def test_nothing_destroys_a_game(page):
    line = ["e5", "d4", "f6", "c3"]
    page.goto(f"#play?game=gomoku&moves={'+'.join(line)}&first=you&second=you")
    slips = [
        lambda: page.locator("[name=game]").select_option("connect4"),
        lambda: (page.get_by_label("Rows").fill("7"), page.keyboard.press("Enter")),
        lambda: (
            moves(page).first.click(),
            status(page).to_contain_text("After move 1"),
            page.locator("[data-cell=a1]").click(),
        ),
        lambda: (
            moves(page).nth(1).click(),
            status(page).to_contain_text("After move 2"),
            page.get_by_text("Undo").click(),
        ),
        lambda: page.get_by_text("New game").click(),
    ]
    for slip in slips:
        expect(moves(page)).to_have_text(line)
        slip()
        page.get_by_text("gomoku, 4 moves, to c3").click()
    expect(moves(page)).to_have_text(line)
    page.get_by_text("New game").click()
    expect(moves(page)).to_have_count(0)
    page.evaluate("history.back()")
    expect(moves(page)).to_have_text(line)


def test_seats_change_neither_a_result_nor_in_silence(page):
    page.goto("#play?game=connect4&moves=1212121&first=you&second=minimax:3")
    page.get_by_label("moving first").select_option("perfect")
    expect(page.get_by_text("never gives away a win")).to_be_visible()
    page.reload()
    status(page).to_have_text("You win as Red!")
    page.locator("[name=game]").select_option("gomoku")
    expect(page.get_by_text(re.compile("takes the place of perfect.*too large"))).to_be_visible()
    expect(page.get_by_label("moving second")).to_have_value("minimax:3")
    status(page).to_contain_text("Paused")


def test_two_agents_can_be_paused_and_a_size_typed_while_they_play(page):
    page.goto("#play?game=gomoku:20x20&first=random&second=random")
    page.get_by_label("Rows").fill("1")
    expect(moves(page).nth(moves(page).count() + 2)).to_be_visible()
    expect(page.get_by_label("Rows")).to_have_value("1")
    page.get_by_label("Rows").fill("20")
    page.get_by_text("Pause", exact=True).click()
    status(page).to_contain_text("Paused")


def test_the_move_list_follows_the_game_and_takes_the_keyboard(page):
    line = [f"{column}{row}" for row in range(1, 11) for column in ("acegikmo" if row // 2 % 2 else "cagekiom")]
    page.goto(f"#play?game=gomoku:15x15:9&first=you&second=you&moves={'+'.join(line)}")
    expect(moves(page).last).to_be_in_viewport()
    moves(page).last.click()
    for key, ply in [("ArrowLeft", 79), ("Home", 0), ("ArrowRight", 1)]:
        page.keyboard.press(key)
        status(page).to_contain_text(f"After move {ply} of 80")


def test_aggression_explains_itself_and_outlines_only_its_best_move(page, trainer):
    page.goto("#play?game=aggression&moves=a1:9+c3:9&first=you&second=you")
    expect(page.locator(".rules")).to_contain_text("The centre does not attack the corners")
    expect(page.locator(".combat")).to_contain_text(
        "Blue wins: the cells and the troops are level, and it has the initiative"
    )
    page.goto("#play?game=aggression&moves=b2:4&first=you&second=you&values=1")
    cell, amount = trainer.finish("analyze", "--game=aggression", "--agent=pretrained", "b2:4")["move"].split(":")
    expect(page.locator(".value")).to_have_count(8)
    for shown in range(1, 10):
        page.get_by_label("Troops to place").fill(str(shown - 1))
        expect(page.locator(".value.best")).to_have_count(int(shown == int(amount)))
        expect(page.locator(f"[data-cell={cell}] .value.best")).to_have_count(int(shown == int(amount)))


def test_the_page_goes_on_when_the_server_returns_and_says_when_time_ran_out(page, tmp_path):
    server = Server(Trainer(tmp_path), think_time=0.2)
    with server:
        page.goto(f"{server.url}#runs")
        expect(page.locator("code").first).to_contain_text(f"--runs {tmp_path}")
        page.get_by_text("Play", exact=True).click()
        expect(page.get_by_label("moving second")).to_have_value("level:5")
        page.goto(f"{server.url}#play?first=mcts:10000000&second=you&paused=1")
        status(page).to_contain_text("Paused")
    page.get_by_text("Let it move").click()
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    status(page).not_to_contain_text("thinking")
    with server:
        expect(page.get_by_text("time ran out on move 1")).to_be_visible()
        expect(page.get_by_text("The server does not answer")).to_be_hidden()
        page.get_by_label("moving first").select_option("random")
        page.locator(".cell.open").first.click()
        expect(moves(page)).to_have_count(3)
        expect(page.get_by_text("time ran out")).to_be_hidden()


def test_a_game_from_outside_is_played_with_its_pass(page, tmp_path):
    with Server(Trainer(tmp_path, OTHELLO)) as server:
        page.goto(f"{server.url}#play?game=othello&first=you&second=you&moves=d3+c3+b3+b2+f5+a3+a1+c1")
        expect(page.locator(".cell.open")).to_have_count(0)
        page.get_by_role("button", name="pass").click()
        page.locator(".cell.open").first.click()
        expect(moves(page)).to_have_count(10)


@pytest.fixture(scope="module")
def own_url(tmp_path_factory):
    runs = tmp_path_factory.mktemp("own")
    overrides = {key: value for key, value in TINY.items() if key != "network.residual"}
    options = {"runs": runs, "overrides": overrides, "threads": 1}
    boardgym.train(ROOT / "configs/generic.toml", name="race", game=Race(), **options)
    boardgym.train(ROOT / "configs/generic.toml", name="torch", game="connect4:4x4", network=Transformer, **options)
    with Server(Trainer(runs, sys.executable, ROOT / "python/tests/own_trainer.py")) as server:
        yield server.url


def cell(page, name):
    return page.locator(f"[data-cell={name}]")


@in_both_browsers
def test_a_piece_is_clicked_and_then_one_of_its_marked_destinations(page, own_url):
    page.goto(f"{own_url}#play?game=breakthrough&first=you&second=you")
    expect(page.locator(".cell.movable")).to_have_count(6)
    expect(cell(page, "c5")).to_contain_text("♟")
    cell(page, "a5").click()
    expect(page.locator(".cell.destination")).to_have_count(2)
    cell(page, "c5").click()
    expect(page.locator(".cell.destination")).to_have_count(3)
    page.keyboard.press("Escape")
    expect(page.locator(".cell.destination")).to_have_count(0)
    for key in ("Enter", "ArrowUp", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(moves(page)).to_have_text(["c5d4"])
    cell(page, "b2").click()
    cell(page, "b3").click()
    expect(moves(page)).to_have_text(["c5d4", "b2b3"])


def test_the_page_says_when_the_ply_limit_ends_a_game(page, own_url):
    page.goto(f"{own_url}#play?game=short_chase&first=you&second=you&moves=a2a1+d2d1")
    status(page).to_contain_text("ply limit")


def test_the_dice_roll_by_themselves_and_a_game_with_dice_is_reviewed(page, own_url):
    page.goto(f"{own_url}#play?game=race&first=you&second=runs/race")
    status(page).to_contain_text("Your move")
    played = moves(page).count()
    page.get_by_role("group", name="Moves to play").get_by_role("button", name="1").click()
    expect(moves(page).nth(played + 1)).to_contain_text("roll")
    status(page).to_contain_text("Your move")
    page.get_by_text("Undo").click()
    expect(moves(page)).to_have_count(played)
    page.goto(f"{own_url}#play?game=race&first=random&second=runs/race")
    status(page).to_contain_text("wins as")
    without_rolls = [move for move in moves(page).all_inner_texts() if not move.startswith("roll")]
    page.get_by_text("Review this game").click()
    expect(page.get_by_text("Judged as race.")).to_be_visible()
    expect(moves(page)).to_have_text(without_rolls)


def test_a_module_in_pytorch_plays_and_shows_its_values(page, own_url):
    page.goto(f"{own_url}#play?game=connect4:4x4&first=runs/torch&second=you&values=1")
    status(page).to_contain_text("Your move")
    expect(page.locator(".cell .value")).to_have_count(4)


@pytest.mark.parametrize(("game", "actions"), [("gomoku", [40, 30, 41, 39, 32]), ("connect4", [3, 3, 2, 4, 3])])
def test_the_example_page_plays_an_exported_agent_with_our_q_values(page, trainer, tmp_path, game, actions):
    trainer.finish("export", "--agent", "pretrained", "--game", game, "--out", tmp_path / "a.onnx")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=ROOT)) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{files.server_port}/examples/web/")
        page.locator("#file").set_input_files(tmp_path / "a.onnx")
        status(page).to_have_text("Your move.")
        page.locator("#board button").first.click()
        expect(page.locator("#board [data-owner='1']")).to_have_count(1)
        values = page.evaluate(
            """async (actions) => {
                const [{ Agent }, { Game }] = await Promise.all([import("./agent.js"), import("./game.js")]);
                const agent = await Agent.open(await document.getElementById("file").files[0].bytes());
                const game = new Game(agent, document.getElementById("length").valueAsNumber);
                actions.forEach((action) => game.play(action));
                return agent.qValues(game.observation(), game.mask());
            }""",
            actions,
        )
        files.shutdown()
    position = boardgym.Position(game)
    for action in actions:
        position.play(action)
    mask = position.action_mask()
    ours = boardgym.load("pretrained", game).q_values(position)
    np.testing.assert_allclose(np.array(values)[mask], ours[mask], atol=1e-4)


def test_runs_have_groups_steady_colours_honest_readouts_and_a_link_to_play(page):
    page.goto("#runs?run=gone")
    expect(page.get_by_text("There is no run gone")).to_be_visible()
    page.goto("#runs?run=idea/seeds&run=first")
    loss = page.locator("figure", has_text="Loss")
    expect(loss.locator(".band")).to_have_count(1)
    box = loss.get_by_role("img").bounding_box()
    loss.get_by_role("img").hover(position={"x": 0.9 * box["width"], "y": 50})
    expect(loss.locator(".readout b")).to_have_text(["none here", re.compile(r"at update \d+")])
    expect(loss.locator(".readout span")).to_have_text(["idea/seeds", "first"])
    colour = loss.locator(".readout p").last.get_attribute("style")
    page.get_by_text("idea/seeds", exact=True).first.click()
    expect(loss.locator(".readout b")).to_have_count(1)
    expect(loss.locator(".readout p")).to_have_attribute("style", colour)
    page.locator(".run", has=page.get_by_text("first", exact=True)).get_by_text("Play its agent").click()
    expect(page.get_by_label("moving second")).to_have_value("runs/first")


def test_a_training_run_shows_its_stage_and_the_time_left(page, tmp_path):
    trainer = Trainer(tmp_path)
    with (
        Server(trainer) as server,
        trainer.start("run", ROOT / "configs/smoke.toml", "--set=budget.updates=1e6") as run,
    ):
        try:
            page.goto(f"{server.url}#runs")
            expect(page.locator(".run")).to_contain_text(
                re.compile(r"stage 1 of 5, stage0_sparse · \d+% done · about .* left")
            )
        finally:
            run.kill()


@in_both_browsers
def test_a_pasted_or_chosen_game_is_reviewed(page, tmp_path):
    page.goto("#review")
    page.get_by_label("Moves or records").fill("# game: gomoku:3x3:3\na1 b1 b2 c3 a3 a2 c1")
    page.get_by_role("button", name="Review").click()
    expect(page.locator(".verdict")).to_contain_text(
        re.compile("Black won. It turned on move 2: White played b1.*b2 would")
    )
    expect(page.locator(".chart circle:not(.ring)")).to_have_count(8)
    (tmp_path / "a.sgf").write_text("(;GM[4]SZ[7];B[dd])\r\n(;GM[4]SZ[7];B[dd];W[dd])", "utf-16")
    page.get_by_label("A file").set_input_files(tmp_path / "a.sgf")
    expect(page.get_by_role("alert")).to_contain_text("line:2: move 2")


def review(page, text):
    page.get_by_label("Moves or records").fill(text)
    page.get_by_role("button", name="Review").click()


def test_a_review_opens_at_the_move_that_lost_and_keeps_its_place(page):
    page.goto("#review")
    review(page, "1. 4 2. 1 3. 4 4. 1 5. 4 6. 1 7. 4")
    expect(page.locator(".remark")).to_have_text(
        "Move 6: Yellow played column 1, which lets Red win at once; column 4 would have held out longer."
    )
    expect(page.locator(".cell.mistake")).to_have_attribute("data-cell", "a3")
    expect(page.locator(".cell.better")).to_have_attribute("data-cell", "d4")
    moves(page).nth(5).click()
    for _ in range(4):
        page.keyboard.press("ArrowLeft")
    expect(page.locator(".readout b")).to_contain_text("at move 2")
    page.reload()
    expect(page.locator(".remark")).to_contain_text("Move 2:")
    expect(page.locator(".caveats")).to_contain_text("is a guess")


def test_the_box_takes_its_own_example_and_renju_only_under_a_chosen_rule(page):
    page.goto("#review")
    review(page, page.get_by_label("Moves or records").get_attribute("placeholder"))
    expect(page.locator(".caveats")).to_contain_text("gomoku:15x15")
    expect(page.locator(".cell")).to_have_count(225)
    review(page, "(;GM[4]SZ[15]RU[Renju];B[hh];W[hi])")
    expect(page.get_by_role("alert")).to_contain_text("played under renju")
    page.get_by_label("Game and rules").select_option("gomoku:15x15:exact")
    expect(page.locator(".caveats")).to_contain_text("played under renju and is judged as gomoku:15x15:exact")


def test_trying_another_move_seats_you_once_and_keeps_the_game_in_progress(page):
    page.goto("#play?game=gomoku&moves=e5+d4&first=you&second=you")
    expect(moves(page)).to_have_count(2)
    page.goto("#review?game=connect4&moves=4+1+4+1+4+1+4")
    page.get_by_text("Try another move here").click()
    status(page).to_have_text("Your move as Yellow.")
    page.locator("[data-cell=g1]").click()
    status(page).to_have_text("Level 8 wins as Red.")
    page.get_by_text("gomoku, 2 moves, to d4").click()
    expect(moves(page)).to_have_text(["e5", "d4"])
    page.goto("#play?game=connect4&moves=1212121&first=you&second=you")
    status(page).to_have_text("Red wins.")


@pytest.mark.parametrize(
    ("game", "line"),
    [
        ("gomoku:7x7:exact", "d4 c3 e5"),
        ("connect4", "4 4"),
        ("connect4:4x4x4", "a1 a1 d4"),
        ("aggression", "b2:4 a1:9 c3:1"),
    ],
)
def test_a_game_that_is_downloaded_or_copied_is_read_back_by_review(page, game, line):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"#play?game={game}&moves={line}&first=you&second=you")
    expect(moves(page)).to_have_text(line.split())
    with page.expect_download() as download:
        page.get_by_text("Download").click()
    page.get_by_text("Copy game").click()
    expect(page.get_by_text("The game is copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    for give in [
        lambda: page.get_by_label("A file").set_input_files(download.value.path()),
        lambda: review(page, copied),
    ]:
        page.goto("#review")
        expect(moves(page)).to_have_count(0)
        give()
        expect(moves(page)).to_have_text(line.split())
        expect(page.get_by_text(f"Judged as {game}.")).to_be_visible()
        expect(page.locator(".caveats")).to_be_hidden()


def test_the_levels_come_first_and_the_exact_rule_can_be_chosen(page):
    page.goto("#play?game=gomoku&moves=e5+d4")
    expect(page.get_by_label("moving second").locator("option").nth(1)).to_have_text("Level 1")
    page.get_by_label("A longer row is no win").check()
    expect(page.locator(".rules")).to_contain_text("Exactly 5 in a row")
    page.locator("[name=game]").select_option("connect4")
    expect(page.get_by_label("A longer row is no win")).to_be_hidden()


def test_keys_that_are_pressed_before_the_server_answers_all_count(page):
    page.goto("#play?game=gomoku&moves=e5+d4+f6+c3&first=you&second=you")
    moves(page).last.click()
    held = []
    page.route("**/api/position", lambda route: held.append(route))
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    page.locator("[data-cell=a1]").click()
    page.locator("[data-cell=b1]").click()
    page.unroute("**/api/position")
    expect(moves(page)).to_have_text(["e5", "a1", "b1"])
    assert held


def test_a_view_that_was_left_while_the_server_was_away_is_gone(page, trainer):
    page.set_viewport_size({"width": 800, "height": 400})
    server = Server(trainer)
    with server:
        page.goto(f"{server.url}#runs?run=first")
        expect(page.locator("figure").first).to_be_visible()
        box = page.locator(".run input").first.element_handle()
    page.mouse.wheel(0, 600)
    expect(page.get_by_text("The server does not answer")).to_be_in_viewport()
    page.get_by_text("Openings").click()
    expect(page.locator(".run")).to_have_count(0)
    box.dispatch_event("change")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with server:
        expect(page.locator(".heatmap")).to_be_visible()
    assert "#openings" in page.url and not any(url.endswith("/api/run") for url in asked)


def test_an_openings_address_has_all_that_is_shown_and_the_caption_is_of_the_map(page):
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto("#openings?game=gomoku:15x15")
    expect(page.locator("tbody td")).to_have_count(225)
    assert "measure=opening-values&agent=pretrained" in page.url
    assert page.locator(".scrolling").evaluate("part => part.scrollWidth <= part.clientWidth")
    page.goto("#openings?game=aggression&measure=opening-win-rates&agent=random&opponent=perfect&amount=9")
    expect(page.locator("figcaption")).to_contain_text("Every move shown scored 0.0%")


def test_a_difference_shows_although_a_third_run_lacks_the_stage(page, tmp_path):
    trainer = Trainer(tmp_path)
    trainer.finish(*trainer.training("a", "budget.updates=3"))
    trainer.finish(*trainer.training("b", "budget.updates=3", "stages.stage3_mixed.learner.gamma=0.5"))
    trainer.finish(*trainer.training("c", "budget.updates=3", 'order=["stage0_sparse"]'))
    with Server(trainer) as server:
        page.goto(f"{server.url}#runs?run=a&run=b&run=c")
        row = page.locator(".differences tr", has_text="stages.stage3_mixed.learner.gamma")
        expect(row.locator("td")).to_have_text([re.compile(r"^(0\.9|1)"), "0.5", "no such stage"])


def test_a_sweep_shows_its_progress_and_its_agents_can_be_played(page, tmp_path):
    trainer = Trainer(tmp_path / "runs")
    sweep = tmp_path / "idea.toml"
    sweep.write_text(
        f"config = '{ROOT / 'configs/smoke.toml'}'\nseeds = [1, 2]\n"
        "[set]\nbudget.updates = 3\nevaluation.games = 2\n[variants.plain]\n"
    )
    assert trainer.start("sweep", sweep, "--name=idea").wait() == 0
    shutil.rmtree(next((trainer.runs / "idea").glob("*seed2")))
    with Server(trainer) as server:
        page.goto(f"{server.url}#runs")
        expect(page.locator(".sweep")).to_contain_text("1 of 2 trials finished · 50% done")
        page.get_by_text("Play seed 1").click()
        expect(page.get_by_label("moving second")).to_have_value("runs/idea/plain-seed1")
        page.locator(".cell.open").first.click()
        expect(moves(page)).to_have_count(2)


@pytest.mark.parametrize("text", ["h8 i9 j7 h9", "4 1 4 1 4 1 4", "# game: connect4:4x4x4\na1 b2"])
def test_a_reviews_board_and_buttons_fit_one_screen_of_a_phone(page, text):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto("#review")
    review(page, text)
    for part in [page.locator(".table"), page.get_by_label("Next move"), page.locator(".remark")]:
        expect(part).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize(
    "view",
    [
        "play?game=gomoku:20x20",
        "play?game=aggression",
        "runs",
        "openings?game=gomoku",
        "review?moves=4453",
        "play?game=connect4:4x4x4",
    ],
)
def test_every_view_fits_a_phone(page, view):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"#{view}")
    expect(page.locator(".cells, figure").first).to_be_visible()
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    sizes = "parts => parts.filter(part => !part.children.length && part.innerText).map(part => parseFloat(getComputedStyle(part).fontSize))"
    assert min(page.locator("body *").evaluate_all(sizes)) >= 12
