"""Loads and compiles the functions that users plug into the algorithms."""
