"""The IDs by which a galaxy may be known as well as by its name: one in each survey.

SDSS's two are columns of ``galaxy``, where users read them, and a name may be their bare digits. Any other survey's
is a row of ``survey_id``, and as a name is written ``survey:ID``.
"""

from collections.abc import Mapping
from typing import Any

FIRST_DR7_ID, FIRST_DR8_ID, END_OF_IDS = 1 << 59, 2 << 59, 3 << 59  # the bits from 59 up give the sky version

ID_COLUMNS = {"objid": range(FIRST_DR8_ID, END_OF_IDS), "dr7_objid": range(FIRST_DR7_ID, FIRST_DR8_ID)}
LOOSE_BIT = {"objid": 0, "dr7_objid": 1 << 28}  # it marks the first field of a segment, and tables differ in setting it
SPLIT_BY = {"dr7_objid": "objid"}  # later releases split some DR7 objects in two; the first keeps the old ID

Ids = Mapping[str, Any]
"""A number under one of ID_COLUMNS, or text under another survey's name."""


def spelt_id(name: str) -> dict[str, int]:
    """The ID that a name's digits spell, under its column; empty if they spell none."""
    value = int(name) if name.isdecimal() and len(name) < 20 else 0
    return {column: value for column, values in ID_COLUMNS.items() if value in values}


def as_name(survey: str, value: Any) -> str:
    return str(value) if survey in ID_COLUMNS else f"{survey}:{value}"


def id_forms(survey: str, value: Any) -> tuple[Any, ...]:
    """An ID, and any other under which the same object circulates."""
    return (value, value ^ bit) if (bit := LOOSE_BIT.get(survey)) else (value,)
