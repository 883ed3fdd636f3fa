"""PPO on the native batches. `ppo.py` is the algorithm, and `run.py` what surrounds it."""
