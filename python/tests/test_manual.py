"""The manual's examples and links, in a folder of their own with the package's `trainer`."""

import re
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest
from conftest import ROOT, TRAINER

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "runs/README.md", ROOT / "agents/README.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    subprocess.run(["trainer", "init"], check=True)
    return lambda *words: subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_your_own_parts_in_python(run):
    run(sys.executable, "-c", "\n".join(blocks("your-own.md", "python")))
    assert len(run("trainer", "--json", "runs").splitlines()) == 5


def test_trying_an_idea_ends_in_a_figure(run, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python/examples"), prepend=":")
    program = "\n".join(blocks("pytorch.md", "python")).replace("4_000", "20").replace("[1, 2, 3]", "[1]")
    printed = run(sys.executable, "-c", program.replace('"budget', '"evaluation.games": 4, "budget'))
    assert "| munchausen |" in printed and "transformer" in Path("ideas.svg").read_text()


def test_your_own_parts_in_rust(run):
    assert "against lefty" in run(TRAINER.parent / "examples/own_parts")


def test_the_configs_of_the_reference_page(run):
    for text in blocks("config.md", "toml"):
        Path("mine.toml").write_text(text)
        assert '"warnings":[]' in run("trainer", "--json", "config", "mine.toml")


def test_the_packages_trainer_installs_an_engine(run):
    run("trainer", "brain", "--agent", "pretrained", "--install", "engines/pbrain-mine")
    assert '"wins":2' in run(
        "trainer", "--json", "eval", "--agent=engine:engines/pbrain-mine", "--opponent=random", "--games=2"
    )


def test_the_notebook_draws_its_curves_and_its_position(run):
    notebook = nbclient.execute(nbformat.read(ROOT / "python/examples/first_agent.ipynb", 4), timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        assert target.exists() and (not anchor or anchor in anchors), f"{file}#{anchor}"
