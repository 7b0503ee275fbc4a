"""The web page, in headless Chromium and Firefox."""

import json
import os
import re
import shutil

import pytest
from conftest import OTHELLO, ROOT, Trainer
from playwright.sync_api import expect, sync_playwright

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
    trainer.finish(*trainer.training(name, "stages.stage4_threeway.budget.updates=60"))
    expect(loss.locator(".curve").first).not_to_have_attribute("points", before)
    assert page.locator("main img").count() == 0


@in_both_browsers
def test_openings_start_from_the_exact_answer_and_tell_draws_from_losses(page):
    page.goto("#openings?game=connect4")
    expect(page.locator("tbody td")).to_have_text(["loss", "loss", "draw", "win", "draw", "loss", "loss"])
    page.locator("[name=game]").select_option("aggression")
    expect(page.locator("figcaption")).to_contain_text(
        "the second player wins, whatever the first does. Of 81 first moves"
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
        expect(page.get_by_label("moving second")).to_have_value("pretrained")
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


def test_runs_have_groups_steady_colours_honest_readouts_and_a_link_to_play(page):
    page.goto("#runs?run=gone")
    expect(page.get_by_text("There is no run gone")).to_be_visible()
    page.goto("#runs?run=idea/seeds&run=first")
    loss = page.locator("figure", has_text="Loss")
    expect(loss.locator(".band")).to_have_count(1)
    box = loss.locator("svg").bounding_box()
    loss.locator("svg").hover(position={"x": 0.9 * box["width"], "y": 50})
    expect(loss.locator(".readout b")).to_have_text(["none here", re.compile(r"at update \d+")])
    colour = loss.locator(".readout b").last.get_attribute("style")
    page.get_by_text("idea/seeds", exact=True).first.click()
    expect(loss.locator(".readout b")).to_have_count(1)
    expect(loss.locator(".readout b")).to_have_attribute("style", colour)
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
    expect(page.locator(".verdict")).to_contain_text("turned on move 2, b1; b2 was better")
    expect(page.locator(".chart circle:not(.ring)")).to_have_count(7)
    (tmp_path / "a.sgf").write_text("(;GM[4]SZ[7];B[dd])\r\n(;GM[4]SZ[7];B[dd];W[dd])", "utf-16")
    page.get_by_label("A file").set_input_files(tmp_path / "a.sgf")
    expect(page.get_by_role("alert")).to_contain_text("line:2: move 2")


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
