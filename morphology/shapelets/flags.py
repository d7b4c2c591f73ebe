"""Why a band's shapelet coefficients may not be trusted."""

from morphology.flags import DescribedFlag


class ShapeletFlag(DescribedFlag):
    """Flags on a row of shapelets; 0 is a clean decomposition."""

    PSF_TOO_WIDE = 20, "shapelets", "The PSF of at least one band is wider than the target resolution.", True
    NO_REDSHIFT = 21, "shapelets", "The target is in kpc and there is no positive redshift; values are NULL.", True
    NO_ZEROPOINT = 22, "shapelets", "The galaxy has several bands and not all have a zero point; values are NULL.", True
    NO_LIGHT = 23, "shapelets", "No galaxy, or no positive flux, was found to decompose; values are NULL.", True
    TARGET_TOO_WIDE = 24, "shapelets", "The target resolution is wider than the cutout; values are NULL.", True
    BASIS_AT_EDGE = 25, "shapelets", "The edge of the observed area cuts the galaxy or the body of its basis.", True
    BASIS_NEIGHBOUR = 26, "shapelets", "A neighbour or other masked pixels lie on the galaxy, and were filled in."
    POOR_FIT = 27, "shapelets", "The moments did not settle, or the coefficients miss much of the galaxy.", True
    FAINT_BAND = 28, "shapelets", "This band's flux is below three times its error, and may be negative."
    CONFUSED = 29, "shapelets", "The source is much hidden, or a point, or not where the galaxy was expected.", True
    TOO_DISTANT = 30, "shapelets", "The paper route moves galaxies to z = 0.07, and this one lies beyond that.", True
