"""The tank game. Only these names and those of `gym_gridwar.tanks.robots` are public."""

import lazy_loader

# The names are in `__init__.pyi`. They are imported lazily, since most of them import Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
