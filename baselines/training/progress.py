"""How a run is doing: in its own episodes, and in held-out ones."""

import numpy as np
import torch

from baselines.training.games import LearnerEnvs, Step
from baselines.training.ppo import PPO
from gym_gridwar.compiled.records import Array

_VALIDATION_SEED = 2**39


class EpisodeStats:
    """The episodes that have ended in the first seat of each game, since the last `take`."""

    def __init__(self, games: LearnerEnvs) -> None:
        self._first = slice(None, None, games.seats)
        self.returns = np.zeros(games.envs.num_envs)  # Each game's return so far.
        self.totals = np.zeros(3)

    def record(self, step: Step, chosen: Array | bool = True) -> None:
        self.returns += step.rewards[self._first]
        dones = step.dones[self._first] & chosen
        self.totals += dones.sum(), step.successes[self._first][dones].sum(), self.returns @ dones
        self.returns[dones] = 0

    def pop_means(self) -> dict[str, float]:
        (episodes, successes, rewards), self.totals = self.totals.tolist(), np.zeros(3)
        return {"success": successes / episodes, "return": rewards / episodes} if episodes else {}


@torch.no_grad()  # type: ignore[untyped-decorator]
def validation_score(ppo: PPO, games: LearnerEnvs) -> dict[str, float]:
    """One episode in each game, the same ones each time, played as the finished agent would."""
    generator = torch.Generator(ppo.device).manual_seed(0) if ppo.settings.samples else None
    observations, tally = games.reset(_VALIDATION_SEED), EpisodeStats(games)
    state = torch.zeros(games.rows, ppo.settings.memory, device=ppo.device)
    not_done, going = state.new_ones(1, games.rows), np.ones(games.envs.num_envs, np.bool_)
    with ppo.autocast():
        while going.any():
            obs = torch.from_numpy(observations).to(ppo.device)
            policy, _, state = ppo.model(obs[None], state, not_done)
            step = games.step(ppo.model.select_actions(policy, generator).T.cpu().numpy())
            tally.record(step, going)
            observations, going = step.observations, going & ~step.dones[:: games.seats]
    return tally.pop_means()
