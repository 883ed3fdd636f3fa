"""Tanks whose genes choose among the compiled basic actions of Hong and Cho's Table 1."""
