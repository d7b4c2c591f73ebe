"""The groups of values that a flag can void."""

import re
from enum import Flag, auto


class Topic(Flag):
    """A result class says in its ``TOPICS`` which of its fields belong to each. The rest describe the image."""

    NOTHING = 0
    ELLIPSE = auto()
    RADII = auto()
    PETROSIAN_FLUX = auto()
    INDICES = auto()
    STANDARD_INDICES = auto()
    BAR_AND_ARMS = auto()
    SERSIC_INDEX = auto()
    SERSIC_SIZE = auto()  # and the fit's flux, shape and centre
    PROFILE_FIT = auto()
    COMPONENTS = auto()
    BULGE_SHAPE = auto()
    HUBBLE_TYPE = auto()
    COLOURS = auto()
    COLOUR_GRADIENT = auto()
    ISOPHOTES = auto()

    SERSIC_FIT = SERSIC_INDEX | SERSIC_SIZE
    APERTURES = RADII | PETROSIAN_FLUX | INDICES | BAR_AND_ARMS | PROFILE_FIT | ISOPHOTES  # all measured in the region
    ALL_COLOURS = COLOURS | COLOUR_GRADIENT
    ALL = ELLIPSE | APERTURES | STANDARD_INDICES | SERSIC_FIT | COMPONENTS | BULGE_SHAPE | HUBBLE_TYPE | ALL_COLOURS

    @property
    def words(self) -> str:
        """Such as "the radii and indices"; empty for nothing."""
        if self in (Topic.NOTHING, Topic.ALL):
            return "every measurement" if self else ""
        if len(rest := Topic.ALL & ~self) <= 2:
            return f"every measurement but {rest.words}"
        *most, last = (str(topic.name).lower().replace("_", " ") for topic in self)
        listed = f"the {', '.join(most)} and {last}" if most else f"the {last}"
        return re.sub("sersic|petrosian|hubble", lambda name: name[0].capitalize(), listed)
