"""The rows that time algorithms.

Our trainer is timed beside its matrix products alone, and beside SB3's PPO on equal networks.
Programs and hooks are each timed beside the built-in code that they replace.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

import baselines
from baselines.bench.timing import Burst, Case
from baselines.evaluation.profiles import Profile
from baselines.evolution.gp.language import SENSORS

# For each game: the id, the number of envs, and settings with which SB3's PPO learns it.
_SB3: dict[str, Any] = {
    "mission": (
        "GridWar/MissionRandom-v0",
        1024,
        {"n_steps": 64, "batch_size": 16_384, "n_epochs": 2},
    ),
    "duel": ("GridWar/Duel-v1", 256, {"n_steps": 128, "batch_size": 4096, "n_epochs": 4}),
}
# For each game: the steps of a short run, and the validation success that it has to reach.
SCORE_TARGETS = {"mission": (3_000_000, 0.4), "duel": (4_000_000, 0.15)}
_GENOME, _GA, _EP, _EA = "A genome, ticks", "The GA, rounds", "ep+, paths", "online-ea, decisions"
_WAVES = "gridwar train ppo-waves"
_ROUNDS = 20


def _trainer(game: str, workers: Any = None, **changes: Any) -> Any:
    from baselines.training.games import make_envs
    from baselines.training.model import Model
    from baselines.training.ppo import PPO
    from baselines.training.recipes import RECIPES
    from baselines.training.workers import ALONE

    (_, settings, env), workers = RECIPES[game], workers or ALONE
    settings = replace(settings, **changes)
    envs = make_envs(game, workers.share(settings.envs), env)
    return PPO(envs, Model(envs, settings, 0), settings, 0, "cpu", workers=workers)


def _updates(game: str, workers: Any, **changes: Any) -> Iterator[int]:
    """Make updates without end, and yield the steps of each."""
    ppo = _trainer(game, workers, **changes)
    burst = _on_one_thread(ppo.update, ppo.settings.envs * ppo.settings.rollout)
    while workers.any(True):  # The other workers wait here while other rows are timed.
        yield burst()


def _our_ppo(game: str, size: int = 1, **changes: Any) -> Burst:
    from baselines.training.launch import started

    work: Callable[[Any], Iterator[int]] = partial(_updates, game, **changes)

    def updates() -> Iterator[int]:  # The other workers end when this generator is dropped.
        with started(size, lambda workers: sum(work(workers))) as workers:
            yield from work(workers)

    return updates().__next__


def _matrix_products(game: str) -> Burst:
    """Time only the matrix products of an update: to act, and in the forward and backward pass."""
    ppo = _trainer(game)
    settings, pairs = ppo.settings, []
    steps = settings.envs * settings.rollout
    for index, layer in enumerate([*ppo.model.body, ppo.model.head]):
        weights = layer.weight.detach().to(ppo.precision)
        inputs = weights.new_ones(steps // settings.minibatches, layer.in_features)
        gradients = weights.new_ones(len(inputs), layer.out_features)
        update_pairs = [(inputs, weights.T), (gradients.T, inputs)]
        if index > 0:  # The observations need no gradient.
            update_pairs.append((gradients, weights))
        pairs += [(inputs[: settings.envs], weights.T)] * settings.rollout
        pairs += update_pairs * settings.minibatches * settings.epochs
    return _on_one_thread(lambda: [len(left @ right) for left, right in pairs], steps)


def _sb3_ppo(game: str) -> Burst:
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecNormalize

    from baselines.training.recipes import RECIPES
    from gym_gridwar.sb3 import make_vec_env

    env_id, num_envs, settings = _SB3[game]
    envs = VecNormalize(make_vec_env(env_id, num_envs, **RECIPES[game].env), norm_obs=False)
    wide = {"net_arch": {"pi": [128, 64], "vf": [64, 64]}, "activation_fn": torch.nn.ReLU}
    policy_kwargs = wide if game == "mission" else {"net_arch": [64, 64], "log_std_init": -1}
    model = PPO("MlpPolicy", envs, policy_kwargs=policy_kwargs, seed=0, device="cpu", **settings)
    steps = num_envs * settings["n_steps"]
    return _on_one_thread(partial(model.learn, steps, reset_num_timesteps=False), steps)


def _on_one_thread(work: Callable[[], object], steps: int) -> Burst:
    from baselines.training.run import one_thread

    def burst() -> int:
        with one_thread():
            work()
        return steps

    return burst


def _learning_cases(game: str) -> list[Case]:
    peers = [
        Case(f"SB3's PPO, {game}", partial(_sb3_ppo, game), needs="stable_baselines3"),
        Case(f"Matrix products alone, {game}", partial(_matrix_products, game), needs="torch"),
    ]
    names = tuple(peer.name for peer in peers)
    ours = Case(f"gridwar train {game}", partial(_our_ppo, game), names, "torch")
    shared = Case(f"{ours.name} --workers 2", partial(_our_ppo, game, 2), (ours.name,), "torch")
    return [ours, shared, *peers]


def _recipe(name: str) -> Burst:
    """Time an agent's whole recipe, with its opponents and any self-play."""
    from baselines.training.learner import Learner
    from baselines.training.plan import plans_of
    from baselines.training.workers import ALONE

    learner = Learner(plans_of(name, {}, 0, {})[0], ALONE)
    learner.start("cpu", None)
    settings = learner.plan.settings
    return _on_one_thread(learner.ppo.update, settings.envs * settings.rollout)


_LARGE, _large_ppo = "gridwar train mission --envs 8192", partial(_our_ppo, "mission", envs=8192)
LEARNING_CASES = (
    *_learning_cases("mission"),
    *_learning_cases("duel"),
    Case("gridwar train ppo-duel", partial(_recipe, "ppo-duel"), (_WAVES,), "torch"),
    Case(_WAVES, partial(_recipe, "ppo-waves"), needs="torch"),
    Case(_LARGE, _large_ppo, needs="torch"),
    Case(f"{_LARGE} --workers 2", partial(_large_ppo, 2), (_LARGE,), "torch"),
)


def seconds_to_score(game: str, workers: int, seed: int) -> float:
    """Return a short run's training time until it reaches its target, or infinity if it fails."""
    steps, target = SCORE_TARGETS[game]
    times = [math.inf]

    def is_below_target(figures: dict[str, Any]) -> bool:
        if figures.get("success", 0) >= target:
            times.append(figures["seconds"])
        return len(times) == 1

    baselines.train(game, steps=steps, seed=seed, workers=workers, callback=is_below_target)
    return times[-1]


def hundred_nodes() -> str:
    """Return a program with a tree of 100 nodes, which has every function and no subtree twice."""
    terms = [
        *("({} + {}) * {}", "min({}, {}) / {}", "max({}, wave({}))", "abs({} - {})", "sign(-{})"),
        "({} if {} > 0 else {})",
    ]
    names = itertools.cycle(SENSORS)
    parts = [term.format(*itertools.islice(names, 3)) for term in terms * 3]
    fighter = "circle = way\nretreat = 1 - distance\naim = foe_circling\npower = 2"
    return f"format = 1\n{fighter}\nremember = {' + '.join(parts)} + wave(0.3 * clock) + abs(way)"


def _ticks(tank: Any) -> Burst:
    from gym_gridwar.tanks.match import Match
    from gym_gridwar.tanks.physics.field import Field
    from gym_gridwar.tanks.seats.roster import Roster

    match = Match(Roster([tank, "walls"]), Field(2), 1, 0)
    return lambda: sum(match.play_round().ticks for _ in range(_ROUNDS))


def _search(**hooks: Any) -> Burst:
    from baselines.evaluation.matchups import Matchups
    from baselines.evolution.evaluator import Evaluator
    from baselines.evolution.operators import GenomeOperators
    from baselines.evolution.population import Search
    from baselines.evolution.search import run_generations

    settings = baselines.SearchSettings(generations=2, **hooks)
    evaluator = Evaluator(Matchups("walls"), None, settings.hook("fitness"))
    arguments = "ga", settings, 0, GenomeOperators(settings), evaluator
    rounds = settings.population * settings.battles
    return lambda: rounds * len([*run_generations(Search(), *arguments)])


def _planning(**hooks: Any) -> Burst:
    env, planner = gym.make("GridWar/Mission-v0", world="m30-4e"), baselines.make("ep+", **hooks)
    env.reset(seed=0)

    def burst() -> int:
        planner.reset(env, seed=0)
        return int(planner.evaluations)  # type: ignore[attr-defined]

    return burst


def _deciding(**hooks: Any) -> Burst:
    from gym_gridwar.hunt.sensors import ENEMY_SENSORS

    policy = baselines.make("online-ea", seed=0, **hooks)
    obs = np.random.default_rng(0).integers(2, size=(4096, ENEMY_SENSORS.size)).astype(np.float32)
    return lambda: len(policy.act_batch(obs))


def _default_fitness(profile: Profile) -> float:
    """Return the built-in fitness, so that both searches play the same rounds."""
    return profile.fitness


def _orbit(now: Any, memory: Any) -> tuple[float, float]:
    return 8.0, now.target_bearing - 1.5


def _sooner(world: Any, one: Any, other: Any) -> bool:
    return bool((one.outcome != 1, one.time) < (other.outcome != 1, other.time))


def _by_sensor(obs: Any, action: int) -> float:
    return float(obs[action] + 0.1 * action)


HOOK_CASES = [
    Case(_GENOME, lambda: _ticks("412422")),
    Case("A tree of 100 nodes, ticks", lambda: _ticks(hundred_nodes()), (_GENOME,)),
    Case(
        "A genome with a user's move, ticks",
        lambda: _ticks(baselines.BasicActions(move=_orbit).genome("712422")),
        (_GENOME,),
    ),
    Case(_GA, _search),
    Case("The GA with a user's fitness", lambda: _search(fitness=_default_fitness), (_GA,)),
    Case(_EP, _planning),
    Case("ep+ with a user's comparison", lambda: _planning(comparison=_sooner), (_EP,)),
    Case(_EA, _deciding),
    Case("online-ea with a user's fitness", lambda: _deciding(fitness=_by_sensor), (_EA,)),
]
