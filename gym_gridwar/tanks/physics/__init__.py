"""Robocode's rules: the engine's tick, and all that it is made from."""
