"""Tanks that evolved against Walls, one of each style. docs/evolution.md has their commands."""

GALLERY = {
    "rambo": "601210-610110-512022-310312-002320",
    "mastershot": "100120-612122-310310-010122-501302",
    "runaway": "510221-610000-000302-112110-511322",
    "upsetdriver": "412300-011112-412200-501413-502402",
}


def __getattr__(name: str) -> object:
    """Each tank by its name, made when it is asked for, since that imports Numba."""
    if name not in GALLERY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from baselines.tanks.genome_tank import GenomeTank

    return GenomeTank(GALLERY[name], name=name)
