"""The words that catalogs use for visual classes."""

import re

import numpy as np
from numpy.typing import NDArray

_STAGE = r"(ab|bc|cd|dm|[abcdm])"
_PATTERNS = {
    "elliptical": r"ellipticals?|ell?|c?e[0-7+]?|cd|early(types?)?|etgs?|smooth",
    "lenticular": r"lenticulars?|(e[/-])?s(ab|a|b)?0[+-]?([/-]?a)?",
    "spiral": rf"spirals?|sp|s(ab|a|b)?({_STAGE}([/-]{_STAGE})?)?|late(types?)?|ltgs?|barredspiral",
    "irregular": r"irregulars?|irr?|i(ab|a|b)?m?",
    "uncertain": r"uncertain|unknown|unsure|unclassified|u",
}
# De Vaucouleurs's rings, peculiarity and doubt, as in (R')SB(rs)bc pec?, and spaces and hyphens within words.
_ORNAMENTS = re.compile(r"\([rsl',]*\)|pec\.?$|[\s_?:^]|(?<=early)-|(?<=late)-")

_STAGE_EDGES = (-6.5, -3.5, 0.5, 9.5, 10.5)
_STAGE_LABELS = np.array([None, "elliptical", "lenticular", "spiral", "irregular", None])


def plain_label(word: str) -> str:
    """morphcat's word for a class, or the word as it stands where its meaning is not plain."""
    bare = _ORNAMENTS.sub("", word.casefold())
    return next((label for label, pattern in _PATTERNS.items() if re.fullmatch(pattern, bare)), word)


def labels_of_stages(t_types: NDArray[np.float64]) -> NDArray[np.object_]:
    """The class of each RC3 stage; None for NaN and for codes off the sequence, such as EFIGI's 11 for dwarfs."""
    return _STAGE_LABELS[np.digitize(t_types, _STAGE_EDGES)]
