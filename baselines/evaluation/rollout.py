"""One episode of a policy in a Gymnasium env, for every command that plays one."""

from collections.abc import Iterator
from typing import Any

from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.policies.seating import claim
from gym_gridwar.policies.user_errors import call_policy


def rollout(
    policy: Policy, env: Env, seed: int, options: dict[str, Any] | None = None
) -> Iterator[tuple[float, dict[str, Any]]]:
    """Yield each step's reward and info, after 0 and the info of the reset."""
    policy.check_env(env)
    claim(policy, _while_playing := set[None]())  # If it is its own opponent, that gets a copy.
    observation, info = env.reset(seed=seed, options=options)
    call_policy(policy.reset, env, seed=seed)
    yield 0.0, info
    terminated = truncated = False
    while not (terminated or truncated):
        action = call_policy(policy.act, observation)
        observation, reward, terminated, truncated, info = env.step(action)
        yield float(reward), info
