"""The flags of morphometry and of shapelets together. Their bits do not overlap."""

from morphology.preparation.flags import MorphFlag
from morphology.shapelets.flags import ShapeletFlag

ALL_FLAGS = (*MorphFlag, *ShapeletFlag)
RULING_OUT = tuple(flag for flag in ALL_FLAGS if flag.rules_out)
