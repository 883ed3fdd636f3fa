"""The multi-agent envs and their peers. Only an agent that is in play counts as a step."""

import importlib
import itertools
from functools import partial
from typing import Any

import numpy as np
import pettingzoo

from baselines.bench.timing import Burst, Case
from gym_gridwar import make_batch

_HUNT, _BATTLE = "GridWar/Hunt-v0", "GridWar/Battle-v1"
_TAG, _MAGENT = "mpe2 simple_tag", "MAgent2 battle"
_STEPS_PER_BURST = 50


def _parallel(env: Any) -> Burst:
    # The actions are sampled beforehand, since sampling one costs more than a step does.
    spaces = {agent: env.action_space(agent) for agent in env.possible_agents}
    for seed, space in enumerate(spaces.values()):
        space.seed(seed)
    samples = itertools.cycle(
        [{agent: space.sample() for agent, space in spaces.items()} for _ in range(500)]
    )
    inactive = _count_inactive(env.reset(seed=0)[1])

    def burst() -> int:
        nonlocal inactive
        steps = 0
        for actions in itertools.islice(samples, _STEPS_PER_BURST):
            if not env.agents:
                inactive = _count_inactive(env.reset()[1])
            agents = env.agents
            steps += len(agents) - inactive
            env.step(actions if len(agents) == len(actions) else {a: actions[a] for a in agents})
        return steps

    return burst


def _count_inactive(infos: dict[str, dict[str, Any]]) -> int:
    return sum(not info.get("active", True) for info in infos.values())


def _ours(env_id: str) -> Burst:
    return _parallel(pettingzoo.make("parallel", env_id))


def _peer(module: str) -> Burst:
    return _parallel(importlib.import_module(module).parallel_env())


def _batched(env_id: str, num_envs: int) -> Burst:
    envs = make_batch(env_id, num_envs)
    envs.action_space.seed(0)
    samples = itertools.cycle([envs.action_space.sample() for _ in range(2**17 // num_envs)])
    envs.reset(seed=0)

    def burst() -> int:
        # Count the agents that act in the next step. After an episode ends, that step only resets.
        *_, terminated, truncated, infos = envs.step(next(samples))
        return int(np.count_nonzero(infos["active"] & ~(terminated | truncated)))

    return burst


CASES = (
    Case("Hunt-v0, parallel", partial(_ours, _HUNT), (_TAG,)),
    Case("Battle-v1, parallel", partial(_ours, _BATTLE), (_TAG,)),
    Case(_TAG, partial(_peer, "mpe2.simple_tag.simple_tag"), needs="mpe2"),
    Case("Hunt-v0, 1,024 envs", partial(_batched, _HUNT, 1024), (_MAGENT,)),
    Case("Battle-v1, 1,024 envs", partial(_batched, _BATTLE, 1024), (_MAGENT,)),
    Case(_MAGENT, partial(_peer, "magent2.environments.battle_v4"), needs="magent2"),
)
