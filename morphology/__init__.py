"""The science: arrays in, frozen values and flags out.

The entry points load on first use, so that reading a flag or a setting does not import numba.
"""

from morphology.lazy import loader

_ENTRY_POINTS = {
    "BandImage": "images",
    "GalaxyImages": "images",
    "MorphFlag": "preparation.flags",
    "ShapeletFlag": "shapelets.flags",
    "measure_morphometry": "morphometry.measure",
    "decompose": "shapelets.decomposition",
    "reconstruct": "shapelets.reconstruction",
}
__all__ = list(_ENTRY_POINTS)
__getattr__ = loader(__name__, _ENTRY_POINTS)
