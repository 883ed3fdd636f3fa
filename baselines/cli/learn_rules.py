"""`gridwar learn-rules`."""

import shlex
from pathlib import Path
from typing import Annotated

from baselines.cli import options
from baselines.runs.progress import progress_bar
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import check_writable


def learn_rules(
    out: Annotated[Path, options.path_option("The table's file.")] = Path("rbp_rules.json"),
    maps: Annotated[int | None, options.int_option("Training maps, of 12 worlds each.")] = None,
    generations: Annotated[int | None, options.int_option("Mutants to try.")] = None,
    seed: int = 0,
) -> None:
    """Learn RBP's rules on generated worlds. The defaults give the table that ships."""
    from baselines.mission import rule_learning
    from baselines.mission.rule_table import save_table

    given = {"maps": maps, "generations": generations, "seed": seed}
    settings = rule_learning.LearningSettings(**{k: v for k, v in given.items() if v is not None})
    check_writable(out)
    with progress_bar("stages", rule_learning.STAGES) as advance:
        table, solved = rule_learning.learn_rules(
            settings, lambda share: advance(f"{share:.1%} of the worlds solved")
        )
    save_table(out, table, vars(settings))
    print(f"The rules solve {solved:.1%} of their training worlds. Try them:")
    print(printable(f"gridwar evaluate rbp --set {shlex.quote(f'rules={out}')}"))
