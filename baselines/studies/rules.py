"""The run that learns RBP's table of rules."""

from typing import Any

from baselines.mission import rule_learning
from baselines.mission.rule_table import save_table
from baselines.runs.progress import progress_bar
from gym_gridwar.utils.files import PathLike, check_writable


def learn_rules(out: PathLike, *, progress: bool = False, **options: Any) -> float:
    """Learn RBP's rules, save them, and return the share of their training worlds that they solve.

    Args:
        out: The file for the rules. `make("rbp", rules=out)` plays them.
        progress: Show a progress bar, if standard error is a terminal.
        **options: `maps` (2,400), `generations` (500,000) and `seed` (0), as for the command.
    """
    settings = rule_learning.LearningSettings(**options)
    check_writable(out)
    with progress_bar("stages", rule_learning.STAGES, progress) as advance:
        table, solved = rule_learning.learn_rules(
            settings, lambda share: advance(f"{share:.1%} of the worlds solved")
        )
    save_table(out, table, vars(settings))
    return solved
