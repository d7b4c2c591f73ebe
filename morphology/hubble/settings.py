"""The appearance has no choices, since a model can only read features that were measured as its own were."""

ALGORITHM_VERSION = 2
STANDARD_VERSION = 3  # of the network behind the standardised indices
