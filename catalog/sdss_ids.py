"""SDSS's object IDs, by which a galaxy may be known as well as by its name."""

FIRST_DR7_ID, FIRST_DR8_ID, END_OF_IDS = 1 << 59, 2 << 59, 3 << 59  # the bits from 59 up give the sky version
FIRST_FIELD_BIT = 1 << 28  # of a DR7 ID: it marks the first field of a segment, and tables differ in setting it
ID_COLUMNS = ("objid", "dr7_objid")


def spelt_id(name: str) -> dict[str, int]:
    """The SDSS ID that a name spells, under its era's column name; empty if it spells none."""
    value = int(name) if name.isdecimal() and len(name) < 20 else 0
    return {"objid" if value >= FIRST_DR8_ID else "dr7_objid": value} if FIRST_DR7_ID <= value < END_OF_IDS else {}


def dr7_forms(dr7_objid: int) -> tuple[int, int]:
    """An ID, and the other under which the same object circulates."""
    return dr7_objid, dr7_objid ^ FIRST_FIELD_BIT
