"""Train a vehicle with a single-file PPO that uses only PyTorch and Gymnasium's vector env.

Usage: python plain_ppo.py [STEPS]
"""

import sys

import gymnasium as gym
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

ENVS, HORIZON, MINIBATCHES, EPOCHS = 256, 32, 8, 3
GAMMA, LAMBDA, CLIP, ENTROPY = 0.99, 0.95, 0.2, 0.01


def network(inputs: int, outputs: int) -> nn.Module:
    hidden = nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh()
    return nn.Sequential(*hidden, nn.Linear(64, outputs))


def gae(deltas: Tensor, done: Tensor) -> Tensor:
    advantages, last_gae = torch.zeros_like(deltas), torch.zeros(ENVS)
    for step in reversed(range(HORIZON)):
        last_gae = advantages[step] = deltas[step] + GAMMA * LAMBDA * last_gae * ~done[step]
    return advantages


def main(steps: int = 2_000_000) -> None:
    torch.manual_seed(0)
    envs = gym.make_vec("gym_gridwar:GridWar/MissionRandom-v0", ENVS, size=15)
    size = envs.single_observation_space.shape[0]
    actor, critic = network(size, 3), network(size, 1)
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 2e-3)
    obs, done = torch.from_numpy(envs.reset(seed=0)[0]), torch.zeros(ENVS, dtype=torch.bool)
    for update in range(max(steps // (ENVS * HORIZON), 1)):
        rollout, successes = [], 0
        with torch.no_grad():
            for _ in range(HORIZON):
                # The step after an episode ends only resets that env, so it is not trained on.
                valid = ~done
                policy = Categorical(logits=actor(obs))
                action = policy.sample()
                *results, info = envs.step(action.numpy())
                next_obs, reward, terminated, truncated = map(torch.from_numpy, results)
                value, done = critic(obs)[:, 0], terminated | truncated
                delta = reward.float() + GAMMA * critic(next_obs)[:, 0] * ~terminated - value
                rollout.append((obs, action, policy.log_prob(action), value, delta, done, valid))
                obs, successes = next_obs, successes + info["is_success"].sum()
        *batch, deltas, dones, valid = map(torch.stack, zip(*rollout, strict=True))
        batch = [column[valid] for column in (*batch, gae(deltas, dones))]
        for _ in range(EPOCHS):
            for minibatch in torch.randperm(len(batch[0])).chunk(MINIBATCHES):
                mb_obs, actions, old_log_probs, values, advantages = (
                    column[minibatch] for column in batch
                )
                returns = values + advantages
                advantages = (advantages - advantages.mean()) / advantages.std()
                policy = Categorical(logits=actor(mb_obs))
                ratio = (policy.log_prob(actions) - old_log_probs).exp()
                clipped_ratio = ratio.clamp(1 - CLIP, 1 + CLIP)
                pg_loss = -torch.min(ratio * advantages, clipped_ratio * advantages)
                v_loss = (critic(mb_obs)[:, 0] - returns).square() / 2
                optimiser.zero_grad()
                (pg_loss + v_loss - ENTROPY * policy.entropy()).mean().backward()
                optimiser.step()
        print(f"update {update}: success {successes / max(int(dones.sum()), 1):.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
