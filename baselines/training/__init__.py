"""PPO on the native vector envs. Start at `train.py`; the algorithm itself is in `ppo.py`."""
