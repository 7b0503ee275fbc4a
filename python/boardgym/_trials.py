"""A sweep's trial in another process, since PyTorch's work does not run side by side in one.

The parts go there as a pickle that this program has just made. None is ever stored in a run.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import tomllib
import traceback
from pathlib import Path

from gymnasium.vector.utils import CloudpickleWrapper

from . import _games, _networks, _training
from ._parts import Parts

SECONDS_BETWEEN_LOOKS = 0.1
PARTS_FILE = "parts"
ERROR_FILE = "error"


def packed(parts: Parts, config: str) -> bytes:
    """The parts, with the game of this stored config and the classes that its opponents may need."""
    contents = (parts, _games.portable(tomllib.loads(config)["game"]), _networks.OPENED)
    try:
        # Unlike pickle, cloudpickle takes lambdas and the classes of a script or a notebook.
        return pickle.dumps((sys.path, pickle.dumps(CloudpickleWrapper(lambda: contents))))
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(f"a trial runs in a process of its own, and its parts cannot be sent there: {error}") from None


def unpacked(sent: bytes) -> Parts:
    paths, pickled = pickle.loads(sent)
    sys.path.extend(path for path in paths if path not in sys.path)
    parts, game, networks = pickle.loads(pickled)()
    _games.name_of(game)
    for network, name in networks.items():
        _networks.remember(network, name)
    assert isinstance(parts, Parts)
    return parts


class TrialProcess:
    """Resumes a run until it ends, or its standard input closes, which it also does if this process dies."""

    def __init__(self, folder: Path, threads: int, parts: bytes) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        Path(self._scratch.name, PARTS_FILE).write_bytes(parts)
        program = "from boardgym._trials import main; main()"
        command = [sys.executable, "-c", program, str(folder), str(threads), self._scratch.name]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE)

    def has_ended(self) -> bool:
        """It waits a moment for that."""
        try:
            self._process.wait(SECONDS_BETWEEN_LOOKS)
        except subprocess.TimeoutExpired:
            return False
        return True

    def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def error(self) -> str | None:
        self.stop()
        with self._scratch:
            file = Path(self._scratch.name, ERROR_FILE)
            if file.exists():
                return file.read_text("utf-8")
        status = self._process.returncode
        # Ctrl-C may have reached it before it had begun to ignore that.
        return None if status in (0, -signal.SIGINT) else f"its process ended with the status {status}"


def main() -> None:
    # Ctrl-C reaches the sweep, which stops its trials.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    folder, threads, scratch = sys.argv[1:]
    try:
        parts = unpacked(Path(scratch, PARTS_FILE).read_bytes())
        training = _training.prepare(folder, parts)

        def stop_when_input_closes() -> None:
            os.read(sys.stdin.fileno(), 1)
            training.stop()

        threading.Thread(target=stop_when_input_closes, daemon=True).start()
        _training.run(training, parts, int(threads), lambda event: True)
    except Exception as error:  # noqa: BLE001 (the sweep reports it, and goes on)
        traceback.print_exc()
        Path(scratch, ERROR_FILE).write_text("".join(traceback.format_exception_only(error)).strip(), "utf-8")
