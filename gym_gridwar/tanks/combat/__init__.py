"""Targeting and movement from a tank's own sensors, for the built-in robots and the aids."""
