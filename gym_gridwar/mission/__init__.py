"""The vehicle mission. These names are public; the modules behind them are not."""

import lazy_loader

# The names are in `__init__.pyi`. Each is imported when it is used, since most bring in Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
