"""Why a band's shapelet coefficients may not be trusted."""

from morphology.flags import DescribedFlag


class ShapeletFlag(DescribedFlag):
    """Flags on a row of shapelets; 0 is a clean decomposition."""

    PSF_TOO_WIDE = 20, "shapelets", "The PSF is wider than the target resolution.", True
    NO_REDSHIFT = 21, "shapelets", "The target is in kpc and the galaxy has no redshift; values are NULL.", True
