"""The scripts that were written against earlier releases."""

import subprocess
import sys

import pytest
from conftest import ROOT, TRAINER


@pytest.mark.parametrize("script", sorted(ROOT.glob("tests/promises/*/api.py")), ids=lambda path: path.parent.name)
def test_a_script_of_an_earlier_release_still_works(script, tmp_path):
    subprocess.run([sys.executable, script, TRAINER], cwd=tmp_path, check=True)
