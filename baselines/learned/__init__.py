"""Trained agents: weight files, their policy, and the training that makes them."""
