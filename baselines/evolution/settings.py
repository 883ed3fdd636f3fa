"""The settings of a search. This module imports no Numba, so the command line can read it."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

from baselines.evolution.genomes.basic_actions import check_actions
from baselines.evolution.gp.language import CONTROLS, MAX_NODES
from baselines.hooks.hook import Hook
from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.options import Options, integer, number, option

HOOKS = ("fitness", "selection", "crossover", "mutation")
_HOOK = "A function, or its MODULE:NAME, that"


@dataclass(frozen=True)
class GeneticSettings(Options):
    """The settings of the paper's Table 3. The paper gives every default but that of `elites`."""

    population: int = option(25, "The number of tanks in a generation.", integer(2, 100_000))
    generations: int = option(100, "The number of generations.", integer(1, 1_000_000))
    selection_rate: float = option(
        0.6, "Parents are selected from this fittest share of a generation.", number(0, 1)
    )
    crossover_rate: float = option(
        0.6, "The probability that a pair of parents is crossed over.", number(0, 1)
    )
    mutation_rate: float = option(
        0.1, "The probability that a gene, or a program's tree, mutates.", number(0, 1)
    )
    elites: int = option(1, "The number of fittest tanks that survive unchanged.")
    battles: int = option(
        3, "The number of battles against each opponent that give a fitness.", integer(1, 1_000_000)
    )

    # The paper's search has these values. `SearchSettings` makes them options.
    rounds = 1
    max_nodes = 100
    fitness = selection = crossover = mutation = actions = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "elites", check_int("elites", self.elites, 0, self.population - 1))

    def hook(self, role: str) -> Hook | None:
        """Return the user's hook for one of the roles in `HOOKS`, if there is one."""
        return None if (function := getattr(self, role)) is None else Hook(role, function)

    def identity_for_resume(self) -> dict[str, Any]:
        """Return the settings as checkpoints store them, without keyword-only ones at default."""
        identity = {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if not field.kw_only or getattr(self, field.name) != field.default
        }
        identity |= {role: hook.name for role in HOOKS if (hook := self.hook(role))}
        if self.actions:
            identity["actions"] = self.actions.identity_for_resume()
        return identity


def _check_hook(role: str, spec: Any) -> Any:
    return Hook(role, spec).function


@dataclass(frozen=True)
class SearchSettings(GeneticSettings):
    """`GeneticSettings` with longer battles, a size limit and hooks. See docs/guides/evolution.md.

    The hooks for the operators work on an array of a genome's 30 genes, or with the method "gp" on
    a `Program`. They must take all their randomness from `generator`.
    """

    _: KW_ONLY
    rounds: int = option(
        GeneticSettings.rounds,
        "The number of rounds in a battle. Opponents that learn need several.",
        integer(1, 10_000),
    )
    max_nodes: int = option(
        GeneticSettings.max_nodes,
        f"The size of the largest program that the method gp may breed, up to {MAX_NODES} nodes.",
        integer(len(CONTROLS), MAX_NODES),
    )
    fitness: Any = option(
        None, f"{_HOOK} maps a tank's Profile to a number, of which more is better.", _check_hook
    )
    selection: Any = option(
        None, f"{_HOOK} maps (fitness, count, generator) to the parents' indices.", _check_hook
    )
    crossover: Any = option(
        None, f"{_HOOK} maps (mother, father, generator) to two children.", _check_hook
    )
    mutation: Any = option(
        None, f"{_HOOK} maps (child, rate, generator) to a mutated child.", _check_hook
    )
    actions: Any = option(
        None, "A BasicActions, or its MODULE:NAME, that adds values to the genes.", check_actions
    )
