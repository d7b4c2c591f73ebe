"""Why a band's bulge, disc or nucleus may not be trusted."""

from morphology.flags import DescribedFlag
from morphology.topics import Topic


class ComponentFlag(DescribedFlag):
    """Flags on a row of components; 0 is a clean fit."""

    NOT_FITTED = (
        41,
        "components",
        "No galaxy was found in this band, or no model converged; values are NULL.",
        True,
        Topic.COMPONENTS,
    )
    PARTS_CONFUSED = (
        42,
        "components",
        "The source is a point, or off centre, or much of it is cut off or hidden.",
        True,
        Topic.COMPONENTS,
    )
    NOT_SPLIT = (
        43,
        "components",
        "One profile fits, but its n is 1.5 to 2.5 or a large second part fits too.",
        True,
        Topic.COMPONENTS,
    )
    PARTS_SWAPPED = (
        44,
        "components",
        "The bulge is nearly as large as the disc, so the two may have swapped.",
        True,
        Topic.COMPONENTS,
    )
    BULGE_UNRESOLVED = (
        45,
        "bulge, nucleus",
        "The bulge's Re is under half the PSF's FWHM, or it may be the nucleus.",
        False,
        Topic.BULGE_SHAPE,
    )
    BULGE_ASSUMED = (
        46,
        "bulge n, Re",
        "The bulge's n or size owes more to the prior than to the pixels.",
        False,
        Topic.BULGE_SHAPE,
    )
    DISC_DOUBTFUL = 47, "disc", "It looks like a spheroid, yet a disc fits its outskirts: envelope or face-on disc."
    PART_AT_BOUND = 48, "components", "A part's index, size, axis ratio or centre ended at a limit."
    PART_FAINT = 49, "components", "A part's flux in this band is under twice its error."
    RINGED = 57, "disc", "A ring was fitted too. Its light is in the shares' total, and not in the disc's columns."
