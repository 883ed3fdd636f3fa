"""Battles between tanks, here and in real Robocode."""
