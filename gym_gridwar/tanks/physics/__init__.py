"""Robocode's rules: the engine's tick and its parts."""
