"""Tiny training runs, and a way to interrupt them. This module needs PyTorch."""

import numpy as np

from baselines.training import run
from baselines.training.ppo import PPO

TINY = {"steps": 6 * 128, "envs": 8, "rollout": 16, "minibatches": 2, "layers": [16, 12]}
TINY_FLAGS = "--steps", 256, "--envs", 8, "--rollout", 16, "--minibatches", 2, "--layers", "16,12"
FEW = {"size": 15, "maps": 2}
SHORT = {"max_ticks": 50, "opponent": "fire"}


class Killed(Exception):
    pass


def weights_of(agent):
    return np.concatenate([part.ravel() for layer in agent.network.layers for part in layer[:2]])


def stop_after(monkeypatch, updates, spoil=None):
    update = PPO.update

    def stopping(self):
        if self.updates == updates:
            if not spoil:
                raise Killed
            spoil(self)
        return update(self)

    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(PPO, "update", stopping)
