"""The settings of a search: those of the paper's Table 3, and ours."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

from baselines.evolution.basic_actions import actions_in
from baselines.evolution.gp.language import CONTROLS, MAX_NODES
from baselines.hooks.hook import Hook
from gym_gridwar.utils.checks import as_list, check_float, check_int, to_dataclass
from gym_gridwar.utils.docstrings import with_options_of

HOOKS = ("fitness", "selection", "crossover", "mutation")


@dataclass(frozen=True)
class GeneticSettings:
    """The defaults are the paper's, but for `elites`, which it does not give.

    Args:
        population: Genomes in a generation.
        generations: How many.
        selection_rate: The fittest share of a generation, which alone breeds.
        crossover_rate: For each pair of parents.
        mutation_rate: For each gene, or each tree of a program.
        elites: The fittest, which go on unchanged.
        battles: Against each opponent, for each fitness.
    """

    population: int = 25
    generations: int = 100
    selection_rate: float = 0.6
    crossover_rate: float = 0.6
    mutation_rate: float = 0.1
    elites: int = 1
    battles: int = 3

    def __post_init__(self) -> None:
        population = check_int("population", self.population, 2, 100_000)
        self.__dict__.update(
            population=population,
            generations=check_int("generations", self.generations, 1, 1_000_000),
            selection_rate=check_float("selection_rate", self.selection_rate, 0, 1),
            crossover_rate=check_float("crossover_rate", self.crossover_rate, 0, 1),
            mutation_rate=check_float("mutation_rate", self.mutation_rate, 0, 1),
            elites=check_int("elites", self.elites, 0, population - 1),
            battles=check_int("battles", self.battles, 1, 1_000_000),
        )


@with_options_of(GeneticSettings)
@dataclass(frozen=True)
class SearchSettings(GeneticSettings):
    """Those of `GeneticSettings`, and ours. See docs/hooks.md.

    A hook is a function or a "module:attribute". The operators work on a genome's 30 genes, or with
    the method "gp" on a `Program`, and draw all chance from `generator`.

    Args:
        rounds: In each battle. Opponents that learn need several.
        max_nodes: The largest program that "gp" may breed, up to 500.
        fitness: `(profile)` gives a number, of which more is better.
        selection: `(fitness, count, generator)` gives the indices of so many parents.
        crossover: `(mother, father, generator)` gives two children.
        mutation: `(child, rate, generator)` gives it back, changed or not.
        actions: A `BasicActions`, which the genomes may then use.
    """

    _: KW_ONLY
    rounds: int = 1
    max_nodes: int = 100
    fitness: Any = None
    selection: Any = None
    crossover: Any = None
    mutation: Any = None
    actions: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.__dict__.update(
            {role: hook.function for role in HOOKS if (hook := self._hook(role))},
            rounds=check_int("rounds", self.rounds, 1, 10_000),
            max_nodes=check_int("max_nodes", self.max_nodes, len(CONTROLS), MAX_NODES),
            actions=actions_in(self.actions),
        )

    def _hook(self, role: str) -> Hook | None:
        return None if (spec := getattr(self, role)) is None else Hook(role, spec)

    def identity_for_resume(self) -> dict[str, Any]:
        """Ours appear only if they are changed, so a checkpoint from before them still fits."""
        own = {each.name: getattr(self, each.name) for each in fields(self)}
        own |= {role: hook.identity for role in HOOKS if (hook := self._hook(role))}
        own["actions"] = self.actions and self.actions.identity_for_resume()
        usual = {each.name: each.default for each in fields(self) if each.kw_only}
        return {
            name: value for name, value in own.items() if name not in usual or value != usual[name]
        }


def search_settings(settings: Any) -> SearchSettings:
    if settings is None or as_list(settings) is not None:
        settings = to_dataclass("settings", GeneticSettings, {} if settings is None else settings)
    if isinstance(settings, GeneticSettings) and not isinstance(settings, SearchSettings):
        settings = {each.name: getattr(settings, each.name) for each in fields(GeneticSettings)}
    return to_dataclass("settings", SearchSettings, settings)
