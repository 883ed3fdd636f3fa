"""The bundled benchmark: the seeds that generate it, and the folder that holds its files."""

from pathlib import Path

from gym_gridwar.mission.maps.generate import Difficulty, kind_of
from gym_gridwar.mission.maps.hard import DESIGNS
from gym_gridwar.mission.maps.world_file import worlds_text

SIZES = (15, 30, 50)
SCENARIOS = 4
CASES = 5
HARD_SCENARIOS = [f"hard-{number}" for number in range(1, len(DESIGNS) + 1)]
TIGHT_SCENARIOS = [f"tight-{seed + 1}" for seed in range(SCENARIOS)]
_TIGHT = Difficulty(enemies=3, damage=3, budget=0.7)

# A wheel has the folder inside the package; a checkout has it beside the package.
_PACKAGE = Path(__file__).parents[2]
FOLDER = _PACKAGE / "worlds" if (_PACKAGE / "worlds").is_dir() else _PACKAGE.parent / "worlds"


def scenario_names(size: int) -> list[str]:
    return [f"m{size}-{seed + 1}" for seed in range(SCENARIOS)]


def files() -> dict[str, str]:
    """Return each file's text by name. No generated world is picked by how an algorithm does."""
    texts = {}
    for size in SIZES:
        for seed, name in enumerate(scenario_names(size)):
            texts[name] = generated_text(size, seed, CASES, Difficulty())
    for seed, name in enumerate(TIGHT_SCENARIOS):
        texts[name] = generated_text(SIZES[-1], seed, CASES, _TIGHT)
    for name, (design, comment) in zip(HARD_SCENARIOS, DESIGNS.items(), strict=True):
        texts[name] = worlds_text([design()], comment)
    return {f"{name}.toml": text for name, text in texts.items()}


def generated_text(size: int, seed: int, cases: int, difficulty: Difficulty) -> str:
    worlds = difficulty.worlds(size, seed)[:cases]
    comment = f"{kind_of(seed).capitalize()}, generated with size {size} and seed {seed}."
    return worlds_text(worlds, comment if difficulty == Difficulty() else f"{comment} {difficulty}")
