"""Gathering rows into galaxies, and naming those that the user did not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from catalog.galaxies import GalaxyRecord
from ingest.files.folders import name_and_band
from ingest.files.matching import separation_arcsec
from ingest.files.rows import ImageRow
from ingest.tables.identifiers import spelt_id

_SAME_POSITION_ARCSEC = 5.0
_SAME_REDSHIFT = 1e-3


@dataclass(slots=True, kw_only=True)
class ListedGalaxy:
    record: GalaxyRecord
    rows: list[ImageRow]
    named_after_file: bool

    @property
    def position_deg(self) -> tuple[float, float] | None:
        return None if self.record.ra is None or self.record.dec is None else (self.record.ra, self.record.dec)


def group_rows(rows: Sequence[ImageRow], refused: dict[str, str]) -> list[ListedGalaxy]:
    """The galaxies, with those on one frame together. A row that contradicts an earlier one goes into ``refused``."""
    places_on: dict[Path, set[tuple[float, float]]] = defaultdict(set)
    names_at: dict[tuple[float, float], set[str]] = defaultdict(set)
    for row in rows:
        if row.position_deg and not (row.name or row.objid or row.dr7_objid):
            places_on[row.image.path].add(row.position_deg)
            names_at[row.position_deg].add(name_and_band(row.image.path, row.band)[0])

    galaxies: dict[str, ListedGalaxy] = {}
    for row in rows:
        name, named_after_file = row.name, False
        if not (name or row.objid or row.dr7_objid):
            place = row.position_deg
            if place and (len(places_on[row.image.path]) > 1 or len(names_at[place]) > 1):
                name = "J{:09.5f}{:+09.5f}".format(*place)  # the file's name would not tell these apart
            else:
                name, named_after_file = name_and_band(row.image.path, row.band)[0], True
        ra, dec = row.position_deg or (None, None)
        record = GalaxyRecord(
            name=name, objid=row.objid, dr7_objid=row.dr7_objid, ra=ra, dec=dec, redshift=row.redshift
        )
        if name and named_after_file and (spelt := spelt_id(name)):
            record = replace(record, objid=spelt.get("objid"), dr7_objid=spelt.get("dr7_objid"))
        galaxy = galaxies.setdefault(
            record.title, ListedGalaxy(record=record, rows=[], named_after_file=named_after_file)
        )
        if galaxy.rows and (fact := _contradiction(galaxy, row)):
            refused[row.where] = (
                f"It gives {record.title!r} another {fact} than {galaxy.rows[0].where} does. "
                "Correct one, or give different galaxies different names."
            )
            continue
        if galaxy.rows:
            facts = ("objid", "dr7_objid", "ra", "dec", "redshift")
            blanks = {fact: getattr(record, fact) for fact in facts if getattr(galaxy.record, fact) is None}
            galaxy.record = replace(galaxy.record, **blanks)
        galaxy.rows.append(row)

    order: dict[Path, int] = {}
    return sorted(galaxies.values(), key=lambda galaxy: order.setdefault(galaxy.rows[0].image.path, len(order)))


def _contradiction(galaxy: ListedGalaxy, row: ImageRow) -> str | None:
    known, place = galaxy.record, galaxy.position_deg
    if place and row.position_deg and separation_arcsec(*place, *row.position_deg) > _SAME_POSITION_ARCSEC:
        return "position"
    if known.redshift is not None and row.redshift is not None and abs(known.redshift - row.redshift) > _SAME_REDSHIFT:
        return "redshift"
    pairs = ((known.objid, row.objid), (known.dr7_objid, row.dr7_objid))
    return "SDSS ID" if any(first and second and first != second for first, second in pairs) else None
