"""`gridwar reproduce`."""

import typer

from baselines.cli.reproduce import mission, online, planners, sparring, tanks

app = typer.Typer(help="Run a paper's experiments, beside its figures.", no_args_is_help=True)
app.command()(mission.mission)
app.command()(tanks.tanks)
app.command()(online.online)
app.command()(planners.planners)
app.command()(sparring.sparring)
