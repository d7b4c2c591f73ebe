"""Why a band's preparation or morphometry may not be trusted."""

from morphology.flags import DescribedFlag


class MorphFlag(DescribedFlag):
    """Flags on a row of morphometry; 0 is a clean measurement."""

    NO_SOURCE = 0, "all", "No galaxy was found at the given position; values are NULL.", True
    EDGE = 1, "all", "The image's edge cuts the galaxy itself.", True
