"""PPO in one file, on Gymnasium's vector interface. Usage: python plain_ppo.py [STEPS]"""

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


def advantages_of(errors: Tensor, ended: Tensor) -> Tensor:
    advantages, ahead = torch.zeros_like(errors), torch.zeros(ENVS)
    for step in reversed(range(HORIZON)):
        ahead = advantages[step] = errors[step] + GAMMA * LAMBDA * ahead * ~ended[step]
    return advantages


def main(steps: int = 2_000_000) -> None:
    torch.manual_seed(0)
    envs = gym.make_vec("gym_gridwar:GridWar/MissionRandom-v0", ENVS, size=15)
    size = envs.single_observation_space.shape[0]
    actor, critic = network(size, 3), network(size, 1)
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 2e-3)
    seen, ended = torch.from_numpy(envs.reset(seed=0)[0]), torch.zeros(ENVS, dtype=torch.bool)
    for update in range(max(steps // (ENVS * HORIZON), 1)):
        rows, successes = [], 0
        with torch.no_grad():
            for _ in range(HORIZON):
                played = ~ended  # The step after an ending only resets that env.
                policy = Categorical(logits=actor(seen))
                action = policy.sample()
                *results, info = envs.step(action.numpy())
                after, reward, terminated, truncated = map(torch.from_numpy, results)
                value, ended = critic(seen)[:, 0], terminated | truncated
                error = reward.float() + GAMMA * critic(after)[:, 0] * ~terminated - value
                rows.append((seen, action, policy.log_prob(action), value, error, ended, played))
                seen, successes = after, successes + info["is_success"].sum()
        *batch, errors, endings, played = map(torch.stack, zip(*rows, strict=True))
        batch = [column[played] for column in (*batch, advantages_of(errors, endings))]
        for _ in range(EPOCHS):
            for part in torch.randperm(len(batch[0])).chunk(MINIBATCHES):
                states, actions, old, values, gains = (column[part] for column in batch)
                policy, weights = (
                    Categorical(logits=actor(states)),
                    (gains - gains.mean()) / gains.std(),
                )
                ratio = (policy.log_prob(actions) - old).exp()
                gain = torch.min(ratio * weights, ratio.clamp(1 - CLIP, 1 + CLIP) * weights)
                miss = (critic(states)[:, 0] - values - gains).square()
                optimiser.zero_grad()
                (miss / 2 - gain - ENTROPY * policy.entropy()).mean().backward()
                optimiser.step()
        print(f"update {update}: success {successes / max(int(endings.sum()), 1):.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
