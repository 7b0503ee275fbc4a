"""What `trainer sweep --ray` becomes."""

import contextlib
import json
import sys
import warnings

from . import _native
from ._parts import Parts
from ._ray_sweep import run_on_ray


def main() -> int:
    asked = json.loads(sys.argv[1])
    request = {key: asked[key] for key in ("runs", "name", "threads")}
    request |= {"table": None, "jobs": None, "parts": Parts().native(), "parts_by_variant": {}, "start_trial": None}
    try:
        # `trainer` has given the warnings already.
        with warnings.catch_warnings(action="ignore"):
            plan = _native.Sweep(asked["file"], request)
        parts = [Parts(device=asked["device"])] * len(plan.trials())
        with contextlib.redirect_stdout(sys.stderr):
            results = run_on_ray(plan, asked["address"], asked["storage"], asked["threads"], parts)
    except ValueError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return plan.print(results, "--json" in sys.argv[2:])


if __name__ == "__main__":
    sys.exit(main())
