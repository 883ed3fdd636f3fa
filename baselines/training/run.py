"""One run of training, with what surrounds the algorithm: curve, logs, pool and checkpoints."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import Any

import torch

from baselines.learned.network import Network
from baselines.runs.progress import progress_bar
from baselines.training import checkpoint
from baselines.training.games import TANK_GAMES, LearnerEnvs, Step, make_envs
from baselines.training.model import Model
from baselines.training.ppo import PPO
from baselines.training.progress import EpisodeStats, validation_score
from baselines.training.recipes import Plan
from baselines.training.self_play import OpponentPool
from gym_gridwar.policies.signature import DRIVING_OPTIONS
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, expand_path

CHECKPOINT_SECONDS = 30.0
_MOST_POINTS, _UPDATES_FOR_A_POINT = 25, 40  # Of the curve. Each costs a few updates' time.
_VALIDATION_ENVS = {"mission": 2048, "escape": 1024}  # Or 256, for the slower ones.
_SNAPSHOTS = 20
_MAX_VALUES = 2**32  # Of one rollout: 8 or 16 GB.


class Run:
    def __init__(self, plan: Plan, device: str) -> None:
        self.plan, settings, options = plan, plan.settings, plan.env
        count = min(_VALIDATION_ENVS.get(plan.game, 256), 4 * settings.envs)
        self._validation_envs = make_envs(plan.game, count, options, validation=True)
        if settings.samples and not self._validation_envs.choices:
            raise ValueError("samples: only discrete actions can be drawn; change actions=")
        if (
            values := settings.envs
            * settings.rollout
            * self._validation_envs.seats
            * self._validation_envs.layout.size
        ) > _MAX_VALUES:
            raise ValueError(
                f"envs and rollout: their observations make {values:,} values; "
                f"lower them to make {_MAX_VALUES:,} at most"
            )
        self.pool = None
        if settings.self_play:
            if plan.game not in TANK_GAMES:
                raise ValueError(f"self_play: only tanks can meet themselves, and not {plan.game}")
            untrained = self._to_network(
                Model(self._validation_envs, settings, 0), self._validation_envs
            )
            self.pool = OpponentPool(untrained, settings.pool, settings.self_play)
            options = self.pool.add_to_options(plan.game, options)
        games = make_envs(plan.game, settings.envs, options)
        self.stats = EpisodeStats(games)
        self.ppo = PPO(games, settings, plan.seed, _checked(device), self._watch)
        self.curve: list[dict[str, float]] = []
        self.seconds = 0.0

    def finish(self, path: PathLike | None, logs: PathLike | None, progress: bool) -> Network:
        """Go on from the checkpoint at `path`, if there is one, to the end."""
        ppo, updates, identity = self.ppo, self.plan.settings.updates, self.plan.identity()
        if path is not None and (state := checkpoint.load(path, identity)):
            self._set_state(state)
        with ExitStack() as stack:
            stack.enter_context(one_thread())
            count = stack.enter_context(progress_bar("updates", updates, progress, ppo.updates))
            writer: Any = logs and stack.enter_context(_tensorboard(logs, self._steps))
            saved = -math.inf
            while True:
                is_due = time.monotonic() - saved > CHECKPOINT_SECONDS or ppo.updates == updates
                if path is not None and is_due:
                    checkpoint.save(path, identity, self._get_state())
                    saved = time.monotonic()
                if ppo.updates == updates:
                    break
                figures = self._update(path)
                for name, value in figures.items() if writer else ():
                    writer.add_scalar(name, value, self._steps)
                count(f"held-out success {self.curve[-1]['success']:.0%}" if self.curve else "")
        record = {"command": self.plan.command(), "seed": self.plan.seed}
        record |= {"seconds": round(self.seconds), "curve": self.curve}
        record |= {"settings": asdict(self.plan.settings), "precision": str(ppo.precision)}
        return self._to_network(ppo.model, ppo.games, record)

    def _update(self, path: PathLike | None) -> dict[str, float]:
        ppo, began = self.ppo, time.perf_counter()
        figures = ppo.update()
        is_sound = all(each.isfinite().all() for each in ppo.model.parameters())
        if not (is_sound and all(map(math.isfinite, figures.values()))):
            kept = "" if path is None else f"; {path} holds the last good checkpoint"
            raise ValueError(
                f"the loss became NaN or infinite by step {self._steps:,}; "
                f"lower learning_rate{kept}"
            )
        if self.pool:
            if self._is_at_one_of(_SNAPSHOTS):
                self.pool.add(self._to_network(ppo.model, ppo.games))
            ppo.games.envs.opponent_weights = self.pool.weights()
            figures["rating"] = self.pool.rating
        points = self.plan.settings.updates // _UPDATES_FOR_A_POINT
        if self._is_at_one_of(min(max(points, 2), _MOST_POINTS)):
            figures |= {f"training_{key}": value for key, value in self.stats.pop_means().items()}
            figures |= validation_score(ppo, self._validation_envs)
            self.curve.append({"steps": self._steps, "seconds": round(self.seconds, 1), **figures})
        self.seconds += time.perf_counter() - began
        return figures

    def _is_at_one_of(self, points: int) -> bool:
        """They are evenly spread, and the last is at the end."""
        return self.ppo.updates * points % self.plan.settings.updates < points

    @property
    def _steps(self) -> int:
        return self.ppo.updates * self.plan.settings.envs * self.plan.settings.rollout

    def _watch(self, step: Step) -> None:
        self.stats.record(step)
        if self.pool:
            self.pool.record(step)

    def _to_network(
        self, model: Model, games: LearnerEnvs, record: Mapping[str, Any] = {}
    ) -> Network:
        driving = {key: games.options[key] for key in DRIVING_OPTIONS if key in games.options}
        own = {"training": record, "samples": self.plan.settings.samples, **driving}
        return Network(model.layers(), games.layout, games.choices, **own)

    def _get_state(self) -> dict[str, Any]:
        own = [self.curve, self.seconds, self.stats.returns, self.stats.totals]
        if not checkpoint.can_hold((ppo := self.ppo.get_state())["games"]):
            ppo["games"] = None  # A user's opponent keeps its memory in an object.
        return {
            "own": own,
            "ppo": ppo,
            "pool": self.pool and self.pool.get_state(),
        }

    def _set_state(self, state: dict[str, Any]) -> None:
        self.curve, self.seconds, self.stats.returns, self.stats.totals = state["own"]
        if self.pool:
            self.pool.set_state(state["pool"])
        self.ppo.set_state(state["ppo"])


@contextmanager
def one_thread() -> Iterator[None]:
    """A second gains little on nets this small, and changes the sums. Run several seeds instead."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _checked(device: str) -> str:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0][:100]
        raise ValueError(
            f"device: PyTorch cannot use {short_repr(device)} here ({cause})"
        ) from None
    return device


def _tensorboard(folder: PathLike, first_step: int) -> Any:
    require("train", "tensorboard")
    from torch.utils.tensorboard import SummaryWriter

    # What a killed run logged after its checkpoint is played again.
    return SummaryWriter(str(expand_path(folder)), purge_step=first_step + 1)
