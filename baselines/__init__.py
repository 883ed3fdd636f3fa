"""Every algorithm as a policy that drives the envs, and the means to score any policy."""

import lazy_loader

from baselines.registry import register as _register

# The names are in `__init__.pyi`. Each is imported when it is used, since most bring in Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_register()
