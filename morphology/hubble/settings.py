"""The appearance has no choices, since a model can only read features that were measured as its own were."""

ALGORITHM_VERSION = 1
STANDARD_VERSION = 1  # of the network behind the standardised indices
