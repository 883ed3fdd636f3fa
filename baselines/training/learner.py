"""One network in training, with its envs, its opponents and its learning curve."""

import hashlib
import math
import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch

from baselines.learned.network import Network
from baselines.training import scoring
from baselines.training.checkpoint import (
    can_store,
    restore_statistics,
    restore_wrappers,
    wrapper_states,
)
from baselines.training.fine_tuning import check_init, init_env_options
from baselines.training.games import EpisodeStats, LearnerEnvs, make_envs, running_statistics
from baselines.training.model import Model
from baselines.training.plan import Plan
from baselines.training.ppo import PPO, split_seed
from baselines.training.self_play import OpponentPool, Versions
from baselines.training.settings import SCORES
from baselines.training.workers import Workers
from gym_gridwar.utils.checks import short_repr

_SNAPSHOTS = 20
_MAX_WARM_UP = 20  # Updates, and at most a tenth of the run.
_MAX_ROLLOUT_VALUES = 2**32  # Observations of 8 or 16 GB.


def _obstacle_to_merging(plan: Plan, envs: LearnerEnvs) -> str | None:
    if plan.game not in ("mission", "escape") or "view" not in envs.layout:
        return "without a vehicle that has observation='view'"
    if plan.network or plan.init:
        return "with network or init"
    return next((f"with the wrapper {name}" for name in envs.network_fields["wrappers"]), None)


class Learner:
    """The constructor checks the plan and builds the model. `start` makes the training envs."""

    def __init__(self, plan: Plan, workers: Workers) -> None:
        self.plan, self.workers, settings = plan, workers, plan.settings
        episodes = workers.share(scoring.num_episodes(plan)) or 1
        envs = make_envs(plan.game, episodes, plan.env, plan.wrap, validation=True)
        self.scoring_envs = envs
        if settings.samples and not envs.choices:
            raise ValueError("samples: only discrete actions can be sampled; change actions=")
        size = workers.share(settings.envs) * settings.rollout * envs.seats * envs.obs_size
        if size > _MAX_ROLLOUT_VALUES:
            raise ValueError(
                f"envs and rollout: a rollout's observations would have {size:,} values; "
                f"lower them so that it has at most {_MAX_ROLLOUT_VALUES:,}"
            )
        envs.reset(0)  # This and one step show whether the wrappers and the rewards fit.
        envs.step(envs.random_actions(np.random.default_rng(0)))
        if (wrappers := envs.network_fields["wrappers"]) and (settings.self_play or plan.side):
            raise ValueError(
                f"wrap: {wrappers[0]} changes observations or actions, and the opponents in "
                "self-play would play without it; train one side, with self_play=0"
            )
        if settings.merge_planes and (obstacle := _obstacle_to_merging(plan, envs)):
            raise ValueError(f"merge_planes: it cannot be used {obstacle}; leave it out")
        if plan.init:
            check_init(plan.init, envs)
        seed = split_seed(plan.seed)[1]
        with scoring.seeded_global_generators(seed):
            encoder = plan.network(envs.observation_space) if plan.network else None
        if plan.network and not isinstance(encoder, torch.nn.Module):
            raise plan.network.error(f"it returned {short_repr(encoder)}; return an nn.Module")
        init = plan.init.network if plan.init else None
        self.model = Model(envs, settings, seed, encoder, init)
        # A user's network may take its initial weights from a generator that has no seed.
        tensors = [*self.model.parameters(), *self.model.encoder_tensors]
        for tensor, first in zip(
            tensors, workers.broadcast([t.data for t in tensors]), strict=True
        ):
            tensor.data = first
        self.pool: Any = None
        if plan.side:
            self.pool = Versions(self.model.to_network(), settings.self_play, settings.pool)
        elif settings.self_play:
            self.pool = OpponentPool(plan, self.model.to_network())

    def start(self, device: str, rival: "Learner | None") -> None:
        """In a hunt, `rival` is the learner of the other side."""
        plan, self._options = self.plan, self.plan.env
        options, on_step = plan.env, []
        if rival:
            opponent = {"enemy" if plan.side == "vehicle" else "vehicle": rival.pool}
            options = self._options = plan.env | opponent
        elif self.pool:
            options, on_step = self.pool.env_options, [self.pool.record]
        self.envs = make_envs(plan.game, self.workers.share(plan.settings.envs), options, plan.wrap)
        if plan.init and (normalizer := self.envs.normalizer):  # The model keeps its own scaling.
            normalizer.update_running_mean = False
        # A tank's episodes are unseen if their seeds are, but a vehicle's need unseen maps.
        is_unseen = self.scoring_envs.maps().isdisjoint(self.envs.maps())
        self.scored_on = "validation" if is_unseen else "training"
        self.stats = EpisodeStats(self.envs)
        on_step = [self.stats.record, *on_step]
        if warm_up := self._warm_up():
            self.model.reward_scale = 1.0
        self.ppo = PPO(
            self.envs, self.model, plan.settings, plan.seed, device, on_step, warm_up, self.workers
        )
        self.curve: list[dict[str, Any]] = []
        self.seconds = 0.0
        self._final: Network | None = None

    def _warm_up(self) -> int:
        """Return how many updates train only the value head, unless it has learned this task."""
        plan = self.plan
        if not plan.init:
            return 0
        record = plan.init.training
        env = init_env_options(plan.init, plan.game) | record.get("env", {})
        learned = env, record.get("settings", {}).get("discount"), record.get("wrap")
        task = plan.env_record(), plan.settings.discount, plan.arguments.get("wrap")
        if plan.init.network.trainer_arrays and learned == task:
            return 0
        return min(_MAX_WARM_UP, math.ceil(plan.settings.updates / 10))

    def fingerprint(self) -> list[Any]:
        """Return what changes if the user edits an opponent, a wrapper or the network."""
        graph = self.model.graph
        digests = [hashlib.sha256(repr(graph).encode()).hexdigest()] if graph else []
        return [*scoring.replay(self.plan), *digests]

    @property
    def progress(self) -> float:
        return self.ppo.updates / self.plan.settings.updates

    def update(self, hint: str) -> dict[str, float]:
        """Make one update, and return its figures. `hint` ends the error for a diverged run."""
        ppo, start = self.ppo, time.perf_counter()
        metrics = ppo.update()
        is_finite = all(parameter.isfinite().all() for parameter in ppo.model.parameters())
        if not (is_finite and all(map(math.isfinite, metrics.values()))):
            raise ValueError(
                f"the loss became NaN or infinite by step {ppo.steps:,}; lower learning_rate{hint}"
            )
        self._merge_statistics()
        if isinstance(self.pool, OpponentPool):
            self.pool.rate(self.workers)
        if self.pool and self._is_due(_SNAPSHOTS):
            self.pool.add(self.model.to_network())
        if self.plan.side:
            self.pool.networks[0] = self.model.to_network()
        elif self.pool:
            self.envs.native.opponent_weights = self.pool.weights()
            metrics["rating"] = self.pool.rating
        is_due = self._is_due(SCORES)
        if every := self.plan.settings.eval_every:
            is_due = ppo.steps % every < ppo.steps // ppo.updates
        if is_due or self.progress == 1:
            metrics |= self._score(is_final=self.progress == 1, metrics=metrics)
        self.seconds += time.perf_counter() - start
        return metrics

    def _merge_statistics(self) -> None:
        """Give each normalising wrapper the mean and variance over the envs of all the workers."""
        for statistics in running_statistics(self.envs.vector_env):
            parts = self.workers.gather((statistics.count, statistics.mean, statistics.var))
            counts, means, variances = map(np.array, zip(*parts, strict=True))
            shares = (counts / counts.sum()).astype(means.dtype)
            statistics.mean = np.tensordot(shares, means, 1)
            statistics.var = np.tensordot(shares, variances + (means - statistics.mean) ** 2, 1)

    def _is_due(self, times: int) -> bool:
        """Return True after `times` evenly spaced updates of the run, including the last one."""
        return self.ppo.updates * times % self.plan.settings.updates < times

    def _score(self, is_final: bool, metrics: dict[str, float]) -> dict[str, float]:
        """Add a point to the curve. If `samples` is not set, the network samples until the end."""
        settings, network = self.plan.settings, self.model.to_network()
        if self.envs.normalizer and not self.plan.init:
            network = replace(network, scaling=self.envs.scaling())
        if settings.samples is not None:
            network = replace(network, samples=settings.samples)
        elif network.choices and is_final:
            samples = scoring.plays_better_sampling(network, self.plan, self._options, self.workers)
            network = replace(network, samples=samples)
        self._final = network if is_final else None
        means = self.stats.pop_means(self.workers)
        scores = {f"training_{key}": mean for key, mean in means.items()}
        scores |= scoring.score(network, self.scoring_envs, self.workers)
        if not self.curve or self.curve[-1]["steps"] != self.ppo.steps:
            self.curve.append({"steps": self.ppo.steps, "seconds": round(self.seconds, 1)})
        self.curve[-1] |= metrics | scores
        return scores

    def finish(self) -> Network:
        """Return the network as it was scored last, with the record of its training."""
        plan = self.plan
        if self._final is None:  # The run was stopped, or its checkpoint was of a finished run.
            self._score(is_final=True, metrics={})
        assert self._final is not None
        training = {
            "command": plan.command(),
            "seed": plan.seed,
            "seconds": round(self.seconds),
            "curve": [point | {"scored_on": self.scored_on} for point in self.curve],
            "settings": asdict(plan.settings),
            "env": plan.env_record(),
            "precision": str(self.ppo.precision),
            "wrap": plan.arguments.get("wrap"),
            "init": plan.init and {k: v for k, v in plan.init.training.items() if k != "curve"},
        }
        return replace(self._final, training=training)

    def get_state(self) -> dict[str, Any]:
        """Return the first worker's state, with what differs in the others under "workers"."""
        common, ppo_state = self.ppo.get_state()
        if not can_store(ppo_state["games"]):
            ppo_state["games"] = None  # A user's opponent keeps its state in an arbitrary object.
        history = [self.curve, self.seconds, self.stats.returns, self.stats.totals]
        wrappers = wrapper_states(self.envs.vector_env)
        state: dict[str, Any] = {"own": history, "ppo": ppo_state, "wrappers": wrappers}
        first, *others = self.workers.gather(state)
        pool = self.pool and self.pool.get_state()
        return first | {"ppo": common | first["ppo"], "pool": pool, "workers": others}

    def set_state(self, state: dict[str, Any]) -> None:
        """With another number of workers than `state` has, the envs begin new episodes."""
        parts = [state, *state.get("workers", ())]
        if len(parts) == self.workers.size:
            part = parts[self.workers.rank]
            self.ppo.set_state(state["ppo"] | part["ppo"])
            self.stats.returns, self.stats.totals = part["own"][2:]
            if self.plan.wrap:
                restore_wrappers(self.envs.vector_env, part["wrappers"])
        else:
            self.ppo.set_state(state["ppo"] | {"games": None, "generator": None})
            restore_statistics(
                self.envs.vector_env, state.get("wrappers", []), len(parts) / self.workers.size
            )
        self.curve, self.seconds = state["own"][:2]
        if self.pool:
            self.pool.set_state(state["pool"])
