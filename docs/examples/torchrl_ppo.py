"""Train a vehicle with TorchRL's PPO, and then run a three-tank battle in TorchRL.

Usage: python torchrl_ppo.py [STEPS]
"""

import sys

import gymnasium as gym
import pettingzoo
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, PettingZooWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

ENVS, BATCH = 64, 4096


def main(steps: int = 500_000) -> None:
    torch.manual_seed(0)
    env_id = "gym_gridwar:GridWar/MissionRandom-v0"
    envs = gym.make_vec(env_id, ENVS, size=15, autoreset_mode="same_step")
    env, size = GymWrapper(envs, categorical_action_encoding=True), envs.observation_layout.size
    env.set_seed(0)
    logits = TensorDictModule(MLP(size, 3, num_cells=[64, 64]), ["observation"], ["logits"])
    actor = ProbabilisticActor(
        logits, ["logits"], distribution_class=torch.distributions.Categorical, return_log_prob=True
    )
    critic = ValueOperator(MLP(size, 1, num_cells=[64, 64]))
    advantage = GAE(gamma=0.99, lmbda=0.95, value_network=critic, average_gae=True)
    loss = ClipPPOLoss(actor, critic)
    optimiser = torch.optim.Adam(loss.parameters(), 2e-3)
    total = max(steps // BATCH, 1) * BATCH
    for batch in Collector(env, actor, frames_per_batch=BATCH, total_frames=total):
        with torch.no_grad():
            samples = advantage(batch).reshape(-1)
        for _ in range(12):
            losses = loss(samples[torch.randint(len(samples), (1024,))])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()
        mean = batch["next", "reward"].sum() / batch["next", "done"].sum()
        print(f"return {mean:.2f}")

    # Tanks die at different times, so mask the dead ones and end only when all are done.
    battle = pettingzoo.make("parallel", "GridWar/Battle-v1", tanks=3, max_cycles=200)
    rollout = PettingZooWrapper(battle, use_mask=True, done_on_any=False).rollout(200)
    print("a battle's observations:", tuple(rollout["tank", "observation"].shape))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
