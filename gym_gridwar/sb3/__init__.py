"""For Stable-Baselines3: a `VecEnv`, and a feature extractor. It needs the `sb3` extra."""

from gym_gridwar.utils.extras import require as _require

_require("sb3", "stable_baselines3")
from gym_gridwar.sb3.extractor import GridExtractor  # noqa: E402
from gym_gridwar.sb3.vec_env import GridWarVecEnv, make_vec_env  # noqa: E402

__all__ = ["GridExtractor", "GridWarVecEnv", "make_vec_env"]
