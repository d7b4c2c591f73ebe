"""The unit that a column's comment gives in square brackets."""

from astropy import units

from catalog.queries import ResultColumn


def unit_of(column: ResultColumn) -> units.UnitBase | None:
    """None where there is none, or where a user's own comment has something else in brackets."""
    unit = units.Unit(column.unit, parse_strict="silent") if column.unit else None
    return None if isinstance(unit, units.UnrecognizedUnit) else unit
