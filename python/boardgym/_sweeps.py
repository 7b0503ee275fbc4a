"""Sweeps and their reports."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _games, _native
from ._agents import PathLike
from ._games import Game
from ._networks import Network
from ._parts import Loss, Optimizer, Parts, Reward
from ._players import Player
from ._position import require_count
from ._training import game_played, plain, with_named_settings
from ._trials import TrialProcess, packed

PART_NAMES = ("agents", "reward", "network", "loss", "optimizer")


def _split(name: str, variant: Mapping[str, Any], shared: Parts) -> tuple[dict[str, Any], Parts]:
    """A variant's settings, and its parts."""
    if not isinstance(variant, Mapping):
        raise TypeError(f'the variant {name!r} must be a dict, such as {{"loss": my_loss}} or {{}}, not {variant!r}')
    settings = dict(variant)
    own = {}
    for part in PART_NAMES:
        # `network` is also a table of the config.
        if part in settings and not (part == "network" and isinstance(settings[part], Mapping)):
            own[part] = settings.pop(part)
    overrides = settings.pop("overrides", {})
    game = settings.pop("game", None)
    if code := [key for key, value in settings.items() if callable(value)]:
        raise ValueError(f"the variant {name!r} has an unknown part {code[0]!r}; the parts are {', '.join(PART_NAMES)}")
    settings = with_named_settings(overrides, game=game and _games.name_of(game), **settings)
    return settings, dataclasses.replace(shared, **own)


def sweep(
    file: PathLike,
    *,
    seeds: Iterable[int] | None = None,
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    game: Game | None = None,
    agents: Mapping[str, Player] | None = None,
    reward: Reward | None = None,
    network: Network | None = None,
    loss: Loss | None = None,
    optimizer: Optimizer | None = None,
    runs: PathLike = "runs",
    name: str | None = None,
    jobs: int | None = None,
    threads: int = 1,
    device: str = "cpu",
    ray: bool | str = False,
    ray_storage: str | None = None,
) -> dict[str, Any]:
    """Trains or resumes every trial of a sweep, and gives the fields of `trainer sweep`.

    `file` is a sweep file or, with `seeds`, a config. A variant has config keys, and any of `agents`, `reward`,
    `network`, `loss` and `optimizer`; those given here serve the variants that name none. `ray` is True or an address.
    """
    require_count("jobs", 1 if jobs is None else jobs, 1, 1024)
    require_count("threads", threads, 1, 1024)
    if (ray and jobs is not None) or (ray_storage and not ray):
        raise ValueError("jobs has no effect with ray, and ray_storage has none without it")
    if seeds is None and any(given is not None for given in (variants, grid, overrides, game, agents, reward)):
        raise ValueError(
            "a sweep of a config needs its seeds, such as seeds=[1, 2, 3]; a sweep file has its own settings"
        )

    shared = Parts(agents, reward, network, loss, optimizer, device)
    shared_settings = with_named_settings(overrides, game=game and _games.name_of(game))
    split = {str(label): _split(label, variant, shared) for label, variant in (variants or {}).items()}
    table = None
    if seeds is not None:
        by_variant = None if variants is None else {label: settings for label, (settings, _) in split.items()}
        given = {"seeds": list(seeds), "set": shared_settings, "grid": grid, "variants": by_variant}
        table = plain({key: value for key, value in given.items() if value is not None})

    def native(settings: Mapping[str, Any], parts: Parts) -> dict[str, Any]:
        all_settings = shared_settings | dict(settings)
        config = all_settings.pop("config", file)
        here = parts.on_cpu() if ray else parts
        return here.native(lambda: game_played(config, runs, all_settings))

    def parts_of(trial: Mapping[str, Any]) -> Parts:
        return split[trial["variant"]][1] if trial["variant"] in split else shared

    def start_trial(index: int) -> TrialProcess:
        folder = plan.folder() / trials[index]["run"]
        return TrialProcess(
            folder, threads, packed(parts_of(trials[index]), (folder / "config.toml").read_text("utf-8"))
        )

    request = {
        "table": table,
        "runs": runs,
        "name": name,
        "jobs": jobs,
        "threads": threads,
        "parts": native({}, Parts() if split else shared),
        "parts_by_variant": {label: native(*both) for label, both in split.items()},
        "start_trial": start_trial,
    }
    with contextlib.ExitStack() as stack:
        for parts in [shared, *(parts for _, parts in split.values())]:
            stack.enter_context(parts.torch_threads(threads))
        plan = stack.enter_context(contextlib.closing(_native.Sweep(file, request)))
        trials = plan.trials()
        if ray:
            from ._ray_sweep import run_on_ray

            address = "local" if ray is True else ray
            results = run_on_ray(plan, address, ray_storage, threads, [parts_of(trial) for trial in trials])
        else:
            results = plan.run()
        for result in results:
            if result["state"] == "failed":
                warnings.warn(f"{result['run']} failed: {result['error']}", stacklevel=2)
        return {"sweep": os.fspath(plan.folder()), "trials": results}


def _listed(given: Any) -> list[str]:
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def report(
    folders: PathLike | Iterable[PathLike],
    *,
    out: PathLike | None = None,
    csv: PathLike | None = None,
    x: str = "updates",
    measures: str | Iterable[str] = (),
    compare: bool = False,
    opponents: PathLike | Iterable[PathLike] = (),
    games: int | None = None,
    opening_plies: int | None = None,
    seed: int | None = None,
    runs: PathLike = "runs",
) -> dict[str, Any]:
    """Draws the curves of runs or sweeps, compares their variants, and gives the fields of `trainer report`."""
    if isinstance(folders, Mapping):
        raise TypeError('a report takes folders, such as sweep["sweep"] or run["agent"], not the whole result')
    require_count("games", 1 if games is None else games, 1, 10_000_000)
    require_count("opening_plies", opening_plies or 0, 0, 400)
    require_count("seed", seed or 0, 0, (1 << 63) - 1)
    if x.lower() not in ("updates", "steps", "cpu"):
        raise ValueError(f"x must be one of updates, steps, cpu, not `{x}`")
    request = {
        "folders": _listed(folders),
        "out": out and os.fspath(out),
        "csv": csv and os.fspath(csv),
        "axis": x.lower(),
        "measures": _listed(measures),
        "compare": compare,
        "opponents": _listed(opponents),
        "games": games,
        "opening_plies": opening_plies,
        "seed": seed,
    }
    return _native.report(request, runs)
