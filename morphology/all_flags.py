"""The flags of every kind of measurement, and of the Hubble model, together. Their bits do not overlap."""

from morphology.flags import DescribedFlag
from morphology.hubble.flags import HubbleFlag
from morphology.kinds import MEASUREMENT_KINDS

_FAMILIES: list[type[DescribedFlag]] = [*(kind.flags for kind in MEASUREMENT_KINDS.values()), HubbleFlag]
ALL_FLAGS = tuple(flag for family in dict.fromkeys(_FAMILIES) for flag in family)
RULING_OUT = tuple(flag for flag in ALL_FLAGS if flag.rules_out)
