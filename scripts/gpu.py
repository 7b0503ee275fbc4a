#!/usr/bin/env python3
"""Takes every GPU figure of docs/performance.md, in under eight minutes whatever the GPU.

Needs a trainer built with `--features gpu` and, for the last row, PyTorch with CUDA. Each row is printed as it is
taken. One that fails or runs out of time says so, and the others go on.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
GOMOKU = ROOT / "configs/stage4_threeway.toml"


class Trainer:
    def __init__(self, program: Path, scratch: Path, patience: float) -> None:
        self.command = [str(program), "--json", "--device", "gpu"]
        self.scratch, self.patience = scratch, patience

    def ask(self, seconds: float, *words: str) -> Any:
        command, limit = [*self.command, *words], seconds * self.patience
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=limit).stdout)

    def train(self, config: Path, seconds: float, updates: int | None, *options: str) -> tuple[float, int, bool]:
        """The seconds from the command and the updates made, by the end or by `updates`; and whether it got there."""
        runs = Path(tempfile.mkdtemp(dir=self.scratch))
        metrics, started, made = runs / "a/metrics.jsonl", time.monotonic(), 0
        command = [*self.command, "--runs", str(runs), "run", str(config), "--name", "a", *options]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while True:
                time.sleep(0.02)
                status, spent = process.poll(), time.monotonic() - started
                if status:
                    raise subprocess.CalledProcessError(status, command)
                whole_lines = metrics.read_text().split("\n")[:-1] if metrics.exists() else []
                made = json.loads(whole_lines[-1])["updates"] if whole_lines else 0
                is_there = status == 0 or (updates is not None and made >= updates)
                if is_there or spent > seconds * self.patience:
                    process.kill()
                    return spent, made, is_there

    def first_update(self) -> str:
        seconds, _, is_there = self.train(GOMOKU, 30, 1, "--set=output.metrics_every_updates=1")
        return f"{'' if is_there else 'over '}{seconds:.1f} s"

    def curriculum(self, config: Path) -> str:
        seconds, updates, is_there = self.train(config, 120, None)
        return f"{updates / seconds:.0f} updates a second; {'whole in' if is_there else 'stopped at'} {seconds:.0f} s"

    def evaluation(self, games: int) -> str:
        started = time.monotonic()
        self.ask(45, "eval", "--game=gomoku", "--agent=pretrained", "--opponent=strategic:1.0", f"--games={games}")
        return f"{time.monotonic() - started:.1f} s"

    def bench(self, batch: int) -> str:
        figures = self.ask(90, "bench", "--seconds=1", f"--batch={batch}")
        times = ", ".join(f"`{name}` {ms:.1f} ms" for name, ms in figures["update_ms"].items())
        return f"{times}; {figures['dispatches_per_update']} dispatches for `lines`"


def pytorch(batch: int) -> str:
    import torch
    from torch_peer import cnn_update_ms, residual

    if not torch.cuda.is_available():
        return "not taken: PyTorch finds no CUDA device"
    return f"{cnn_update_ms(residual(5, 128), batch, 'cuda'):.1f} ms on {torch.cuda.get_device_name()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trainer", type=Path, default=ROOT / "target/release/trainer")
    parser.add_argument("--batch", type=int, default=1024)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--patience", type=float, default=1, help="multiplies every time limit")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trainer, batch = Trainer(arguments.trainer, Path(scratch), arguments.patience), arguments.batch
        rows: dict[str, Callable[[], str]] = {
            "From the command to the first update": trainer.first_update,
            "The Gomoku curriculum": lambda: trainer.curriculum(GOMOKU),
            "`configs/gpu.toml`": lambda: trainer.curriculum(ROOT / "configs/gpu.toml"),
            f"`eval` of {arguments.games:,} games": lambda: trainer.evaluation(arguments.games),
            f"An update of {batch:,} positions": lambda: trainer.bench(batch),
            "That of `residual-5x128` in PyTorch, in 32-bit floats too": lambda: pytorch(batch),
        }
        print("| | |\n|---|---|")
        for label, measure in rows.items():
            try:
                figure = measure()
            except (subprocess.SubprocessError, ImportError) as error:
                figure = f"not taken: {error}"
            print(f"| {label} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
