"""The flags of every kind together. Their bits do not overlap."""

from morphology.kinds import MEASUREMENT_KINDS

ALL_FLAGS = tuple(flag for flags in dict.fromkeys(kind.flags for kind in MEASUREMENT_KINDS.values()) for flag in flags)
RULING_OUT = tuple(flag for flag in ALL_FLAGS if flag.rules_out)
