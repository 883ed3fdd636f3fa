"""How a run is doing: in its own episodes, and in held-out ones."""

import numpy as np
import torch

from baselines.training.games import Games, Step
from baselines.training.ppo import PPO
from gym_gridwar.compiled.records import Array

_HELD_OUT_SEED = 2**39


class Tally:
    """The episodes that have ended in the first seat of each game, since the last `take`."""

    def __init__(self, games: Games) -> None:
        self._first = slice(None, None, games.seats)
        self.running = np.zeros(games.envs.num_envs)  # Each game's return so far.
        self.sums = np.zeros(3)

    def note(self, step: Step, chosen: Array | bool = True) -> None:
        self.running += step.rewards[self._first]
        ended = step.ended[self._first] & chosen
        self.sums += ended.sum(), step.successes[self._first][ended].sum(), self.running @ ended
        self.running[ended] = 0

    def take(self) -> dict[str, float]:
        (episodes, successes, paid), self.sums = self.sums.tolist(), np.zeros(3)
        return {"success": successes / episodes, "return": paid / episodes} if episodes else {}


@torch.no_grad()  # type: ignore[untyped-decorator]
def held_out_score(ppo: PPO, games: Games) -> dict[str, float]:
    """One episode in each game, the same ones each time, played as the finished agent would."""
    generator = torch.Generator(ppo.device).manual_seed(0) if ppo.settings.samples else None
    observations, tally = games.reset(_HELD_OUT_SEED), Tally(games)
    state = torch.zeros(games.rows, ppo.settings.memory, device=ppo.device)
    goes_on, going = state.new_ones(1, games.rows), np.ones(games.envs.num_envs, np.bool_)
    with ppo.products():
        while going.any():
            seen = torch.from_numpy(observations).to(ppo.device)
            policy, _, state = ppo.model(seen[None], state, goes_on)
            step = games.step(ppo.model.choose(policy, generator).T.cpu().numpy())
            tally.note(step, going)
            observations, going = step.observations, going & ~step.ended[:: games.seats]
    return tally.take()
