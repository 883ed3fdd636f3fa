"""Evolved tanks by name. docs/guides/evolution.md says how each was found."""

from pathlib import Path

from baselines.evolution.genomes.genome import Genome, looks_like_genome
from baselines.evolution.gp.program import SUFFIX, Program

# These genomes evolved against Walls. There is one for each of the paper's styles.
GALLERY = {
    "rambo": "601210-610110-512022-310312-002320",
    "mastershot": "100120-612122-310310-010122-501302",
    "runaway": "510221-610000-000302-112110-511322",
    "upsetdriver": "412300-011112-412200-501413-502402",
    "bumpingking": "312210-410401-610403-402420-110413",
}
_PROGRAMS = {"gp-best": Path(__file__).with_name("gp") / f"best{SUFFIX}"}
NAMES = (*GALLERY, *_PROGRAMS)


def find_individual(name: str) -> Genome | Program | None:
    """Return the genome or program for a gallery name, a text or a `.gp` file, or else None."""
    if (key := name.strip().lower()) in NAMES:
        return Genome(GALLERY[key]) if key in GALLERY else Program.load(_PROGRAMS[key])
    if "\n" in key:  # Only a program's text has several lines.
        return Program(name)
    if name.lower().endswith(SUFFIX):
        return Program.load(name)
    return Genome(name) if looks_like_genome(name) else None


def tank_of(name: str) -> object:
    """Return the policy for `evolved(name)`, or None. It imports Numba only if it needs to."""
    if (individual := find_individual(name)) is None:
        return None
    from baselines.evolution.genomes.tank import GenomeTank
    from baselines.evolution.gp.tank import ProgramTank

    if isinstance(individual, Genome):
        return GenomeTank(individual, name=name if name in NAMES else None)
    return ProgramTank(individual, None if "\n" in name.strip() else Path(name).stem)


def __getattr__(name: str) -> object:
    if name not in NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return tank_of(name)
