"""The online game's policies, and the envs in which they play one side."""

import gymnasium as gym

from gym_gridwar.registration import register_multi_agent


def register_ids() -> None:
    register_multi_agent("Enemies", "baselines.enemies_v0")
    gym.register(
        "GridWar/Escape-v0",
        entry_point="baselines.hunt.escape:EscapeEnv",
        order_enforce=False,
        disable_env_checker=True,
    )
