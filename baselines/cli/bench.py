"""`gridwar bench`."""

import json
from typing import Annotated

import typer

from baselines import bench as measurements
from baselines.cli import options
from baselines.cli.output import print_table
from baselines.progress import progress_bar
from gym_gridwar.checks import real_number


def bench(
    seconds: Annotated[float, typer.Option(help="How long to time each row.")] = 2.0,
    as_json: options.Json = False,
) -> None:
    """Time our envs beside the installed peers, with random actions."""
    real_number("--seconds", seconds, 0, 3600)
    with progress_bar("rounds", measurements.ROUNDS) as advance:
        rows = measurements.measure_envs(seconds, lambda: advance("envs"))
    state, missing = measurements.state_bytes_per_env(), measurements.missing_peers()
    if as_json:
        report = {"envs": [*map(vars, rows)], "state_bytes": state, "missing_peers": missing}
        print(json.dumps(report))
        return
    lines = []
    for row in rows:
        own = [row.name, f"{row.steps_per_second:,.0f}"]
        for peer, ratio in row.ratios.items() or [("", 0.0)]:
            lines.append([own[0], peer, own[1], f"{ratio:,.2f}x" if peer else ""])
            own = ["", ""]
    print_table("Random actions, resets included", ["env", "peer", "steps/s", "ratio"], lines, 2)
    print(f"Mission state: {state:.0f} bytes an env, beyond the shared worlds.")
    if missing:
        print(f"More peers: pip install {' '.join(missing)}")
