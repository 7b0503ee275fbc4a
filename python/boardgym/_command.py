"""The `trainer` command that comes with the package."""

import os
import sys

from . import _native


def main() -> int:
    """Runs `trainer` on this process's arguments, with the games that it has registered. Gives the exit status."""
    os.environ.setdefault("BOARDGYM_PYTHON", sys.executable)
    # The launcher on Windows takes its own ending off.
    launcher = f"{sys.argv[0]}.exe"
    return _native.command_line([launcher if os.path.isfile(launcher) else sys.argv[0], *sys.argv[1:]])
