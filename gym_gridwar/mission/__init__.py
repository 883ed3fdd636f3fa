"""The vehicle mission. These names are public; the modules behind them are not."""

import lazy_loader

# `__init__.pyi` lists the names. They are imported on first use, because most of them load Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
