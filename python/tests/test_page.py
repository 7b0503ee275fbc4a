"""The web page, in headless Chromium."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = "<img src=x onerror=document.title='run'>"
OVER = re.compile(r"wins? as|A draw")
OVER_OR_YOURS = re.compile(rf"{OVER.pattern}|Your move")

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def url(trainer):
    trainer.finish(*trainer.training("first"))
    trainer.finish(*trainer.training(MARKUP, "seed=1"))
    with trainer.start("serve", "--port", "0", "--think-time", "60", "--seed", "1") as server:
        yield json.loads(server.stdout.readline())["url"]
        server.kill()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))


@pytest.fixture
def page(browser, url):
    page, problems = browser.new_page(base_url=url, reduced_motion="reduce"), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith(url) or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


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


@pytest.mark.parametrize("game", ["gomoku", "connect4", "aggression"])
def test_a_whole_game_ends_as_the_rules_say(page, trainer, game):
    page.goto("#play?game=connect4:4x4")
    expect(page.locator(".cell")).to_have_count(16)
    page.get_by_label("Game").select_option(game)
    expect(page.locator(".cell")).not_to_have_count(16)
    page.get_by_label("moving second").select_option("strategic:1.0")
    page.wait_for_url(re.compile("strategic"))
    play_out(page)
    outcome = trainer.finish("analyze", "--game", game, *moves(page).all_inner_texts())["outcome"]
    expect(page.get_by_role("status")).to_have_attribute("data-outcome", outcome)
    if game == "aggression":
        expect(page.locator(".combat")).to_contain_text(re.compile("Sweep 1.*Sweep 2.*Cells left"))
    else:
        assert page.locator(".cell.winning").count() >= 4


def test_two_agents_play_by_themselves(page):
    page.goto("#play?game=gomoku:3x3:3&first=complex&second=complex")
    expect(page.get_by_role("status")).to_have_text("A draw.")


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


def test_the_keyboard_chooses_the_amount_and_the_cell(page):
    page.goto("#play?game=aggression&first=you&second=you")
    expect(page.get_by_role("status")).to_contain_text("Your move")
    page.locator(".cell[tabindex='0']").focus()
    for key in ["ArrowUp", "ArrowRight", "Tab", "ArrowRight", "ArrowRight", "Shift+Tab", "Enter"]:
        page.keyboard.press(key)
    expect(moves(page)).to_have_text(["c1:3"])
    expect(page.locator("[data-cell=c1]")).to_be_focused()


def test_the_overlay_has_the_agents_value_for_every_move(page, trainer):
    page.goto("#play?game=gomoku&moves=e5+d4&first=you&second=runs/first")
    page.get_by_label("Show the agent's values").check()
    expect(page.locator(".value")).to_have_count(79)
    best = trainer.finish("analyze", "--agent", trainer.runs / "first", "e5", "d4")["move"]
    expect(page.locator(f"[data-cell={best}] .value.best")).to_be_visible()


def test_the_page_works_while_a_slow_opponent_thinks(page):
    page.goto("#play?game=gomoku:15x15&moves=h8&first=you&second=minimax:20")
    expect(page.get_by_role("status")).to_contain_text("is thinking")
    page.get_by_label("moving second").select_option("random")
    expect(moves(page)).to_have_count(2)


def test_runs_share_plots_grow_live_and_show_their_names_as_text(page, trainer):
    page.goto("#runs?run=first")
    page.get_by_text(MARKUP).click()
    loss = page.locator("figure", has_text="Loss")
    expect(loss.locator(".curve")).to_have_count(2)
    expect(loss.locator(".boundary")).to_have_count(8)
    page.get_by_text(f"Config of {MARKUP}").click()
    expect(page.locator("details[open]")).to_contain_text("seed = 1")
    before = loss.locator(".curve").first.get_attribute("points")
    trainer.finish(*trainer.training("first", "stages.stage4_threeway.budget.updates=60"))
    expect(loss.locator(".curve").first).not_to_have_attribute("points", before)
    assert page.locator("main img").count() == 0


def test_the_openings_are_those_of_the_heatmap_command(page, trainer, tmp_path):
    page.goto("#openings?game=aggression:2x3&measure=perfect-openings")
    scores = trainer.finish("heatmap", "--game", "aggression:2x3", "--out", tmp_path / "a.svg")["scores"]
    expect(page.locator("tbody td")).to_have_text([str(score) for row in scores for score in row])


@pytest.mark.parametrize("view", ["play?game=gomoku:20x20", "play?game=aggression", "runs", "openings?game=gomoku"])
def test_every_view_fits_a_phone(page, view):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"#{view}")
    expect(page.locator(".cells, figure").first).to_be_visible()
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
