"""Worlds laid out as arrays, for the kernels to read."""
