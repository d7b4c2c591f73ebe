"""Why a pair of bands has a colour and no gradient."""

from morphology.flags import DescribedFlag
from morphology.topics import Topic


class ColourFlag(DescribedFlag):
    """A row of colours also has the `MorphFlag` bits of both its bands' images; 0 is a clean measurement."""

    NO_GRADIENT = (
        60,
        "colour gradient",
        "In one of the two bands the galaxy is too small or faint for a gradient, or the PSF has negative wings.",
        False,
        Topic.COLOUR_GRADIENT,
    )
