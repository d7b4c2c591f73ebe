"""The science: arrays in, frozen values and flags out.

The entry points load on first use, so that reading a flag or a setting does not import numba.
"""

from importlib import import_module
from typing import Any

_ENTRY_POINTS = {
    "BandImage": "morphology.images",
    "GalaxyImages": "morphology.images",
    "MorphFlag": "morphology.preparation.flags",
    "ShapeletFlag": "morphology.shapelets.flags",
    "measure_morphometry": "morphology.morphometry.measure",
    "decompose": "morphology.shapelets.decomposition",
    "reconstruct": "morphology.shapelets.reconstruction",
}
__all__ = list(_ENTRY_POINTS)


def __getattr__(name: str) -> Any:
    if name not in _ENTRY_POINTS:
        raise AttributeError(f"module 'morphology' has no attribute {name!r}")
    return getattr(import_module(_ENTRY_POINTS[name]), name)
