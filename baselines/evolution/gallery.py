"""Evolved tanks by name. docs/evolution.md and docs/programs.md have their commands."""

from pathlib import Path

from baselines.evolution.genome import Genome, looks_like_genome
from baselines.evolution.gp.program import SUFFIX, Program, is_program_text, looks_like_program

# They evolved against Walls, and are one of each style.
GALLERY = {
    "rambo": "601210-610110-512022-310312-002320",
    "mastershot": "100120-612122-310310-010122-501302",
    "runaway": "510221-610000-000302-112110-511322",
    "upsetdriver": "412300-011112-412200-501413-502402",
    "bumpingking": "312210-410401-610403-402420-110413",
}
_PROGRAMS = {"gp-best": Path(__file__).with_name("gp") / f"best{SUFFIX}"}
NAMES = (*GALLERY, *_PROGRAMS)


def evolved(name: str) -> Genome | Program | None:
    """What a name here, a genome, a program or its file stands for. None for anything else."""
    if (key := name.strip().lower()) in NAMES:
        return Genome(GALLERY[key]) if key in GALLERY else Program.load(_PROGRAMS[key])
    if looks_like_program(name):
        return Program(name) if is_program_text(name) else Program.load(name)
    return Genome(name) if looks_like_genome(name) else None


def tank_of(name: str) -> object:
    """The policy for what `evolved` takes. It is imported only now, since that imports Numba."""
    label = name if name in NAMES else None
    if isinstance(found := evolved(name), Genome):
        from baselines.evolution.genome_tank import GenomeTank

        return GenomeTank(found, name=label)
    if found is None:
        return None
    from baselines.evolution.gp.tank import ProgramTank

    return ProgramTank(found, label or (None if is_program_text(name) else Path(name).stem))


def __getattr__(name: str) -> object:
    if name not in NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return tank_of(name)
