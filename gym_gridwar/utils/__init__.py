"""Checks of input, files and optional dependencies, for both packages."""
