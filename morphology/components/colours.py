"""The colour of one part of a galaxy."""

from math import isfinite, log, nan

from morphology.components.flags import ComponentFlag
from morphology.components.result import Components
from morphology.topics import Topic

_LARGEST_ERROR_MAG = 0.5  # beyond this the part is barely detected, and a linear error means little


def part_colour(blue: Components, red: Components, part: str) -> tuple[float, float]:
    """The difference of a part's magnitudes, with no correction for extinction, and its error; NaN if not trusted."""
    error = 2.5 / log(10) * blue.colour_errors.get((red.band, part), nan)
    colour = getattr(blue, f"{part}_mag") - getattr(red, f"{part}_mag")
    is_void = (blue.flags | red.flags) & ComponentFlag.voiding(Topic.COMPONENTS)
    return (colour, error) if error < _LARGEST_ERROR_MAG and isfinite(colour) and not is_void else (nan, nan)
