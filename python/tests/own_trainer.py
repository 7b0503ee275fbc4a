"""A `trainer` that knows the tests' games and a network in PyTorch."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

from breakthrough import Breakthrough
from small_games import Chase, Race, variant
from transformer import Transformer

import boardgym

for game in (Breakthrough(), Race(), variant(Chase, name="short_chase", max_plies=2)):
    boardgym.register(game)
boardgym.register_network(Transformer)
sys.exit(boardgym.main())
