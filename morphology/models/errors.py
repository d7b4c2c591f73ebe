"""Why a model cannot be fitted."""

from morphology.errors import MorphcatError


class NotEnoughDataError(MorphcatError):
    """The request is sound, but the galaxies, labels or redshifts that it needs are not there."""
