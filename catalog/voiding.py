"""The rule of the summary in SQL: a value that a flag voids is NULL."""

from functools import reduce
from typing import Any

from sqlalchemy import ColumnElement, case, func, literal_column

from catalog.schema.galaxies import bandpass, galaxy
from catalog.schema.measurements import morphometry
from morphology.hubble.flags import ULTRAVIOLET_UM, HubbleFlag

_NONE: ColumnElement[int] = literal_column("0")


def unless_flagged(value: ColumnElement[Any], flags: ColumnElement[int], bits: int) -> ColumnElement[Any]:
    """NULL where the flags have any of these bits."""
    return case((flags.bitwise_and(literal_column(f"'{bits}'::bigint")) == _NONE, value)) if bits else value


def with_ultraviolet(flags: ColumnElement[int]) -> ColumnElement[int]:
    """A Hubble type's flags with the one that is not stored, so that it follows the redshift and the wavelength."""
    is_blue = bandpass.c.wavelength_um < ULTRAVIOLET_UM * (1 + func.greatest(galaxy.c.redshift, 0))
    return flags.bitwise_or(
        case((is_blue, literal_column(f"'{HubbleFlag.TYPE_ULTRAVIOLET.value}'::bigint")), else_=_NONE)
    )


def with_morphometry(*flags: ColumnElement[int]) -> ColumnElement[int]:
    """Morphometry's flags speak for the image, so they void other kinds' values too. It may not be measured yet."""
    known: ColumnElement[int] = func.coalesce(morphometry.c.flags, _NONE)
    return reduce(lambda all_flags, more: all_flags.bitwise_or(more), flags, known)
