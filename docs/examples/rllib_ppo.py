"""Train a tank with RLlib's PPO, in a duel against a fixed opponent or in a self-play battle.

Usage: python rllib_ppo.py duel|battle [ITERATIONS] [RUNNERS]

To use a cluster, set RAY_ADDRESS, and install gym_gridwar on every node.
"""

import sys
from typing import Any

import pettingzoo
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune.registry import register_env


def battle(options: dict[str, Any]) -> ParallelPettingZooEnv:
    import gym_gridwar  # noqa: F401 (registers the id in each worker)

    return ParallelPettingZooEnv(pettingzoo.make("parallel", "GridWar/Battle-v1", **options))


def config_for(game: str) -> PPOConfig:
    config = PPOConfig().training(gamma=0.995)
    if game == "duel":
        return config.environment("gym_gridwar:GridWar/Duel-v1", env_config={"opponent": "walls"})
    register_env("gridwar_battle", battle)
    config = config.environment("gridwar_battle", env_config={"tanks": 2})
    return config.multi_agent(policies={"tank"}, policy_mapping_fn=lambda *_, **__: "tank")


def main(game: str = "duel", iterations: str = "100", runners: str = "8") -> Any:
    algorithm = config_for(game).env_runners(num_env_runners=int(runners)).build_algo()
    for _ in range(int(iterations)):
        metrics = algorithm.train()["env_runners"]
        steps, mean_return = (
            metrics["num_env_steps_sampled_lifetime"],
            metrics.get("episode_return_mean"),
        )
        print(f"{steps:.0f} steps, return {mean_return}", flush=True)
    return algorithm


if __name__ == "__main__":
    main(*sys.argv[1:])
