"""Plays policies and sums up how they did: missions, any env, and battles."""
