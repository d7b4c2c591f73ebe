"""The science: arrays in, frozen values and flags out.

The entry points, listed in __init__.pyi, load on first use, so that reading a flag or a setting does not import numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
