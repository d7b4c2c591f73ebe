"""Gathering rows into galaxies, and naming those that the user did not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection

from catalog.bulk import driver
from catalog.galaxies import GalaxyRecord
from catalog.survey_ids import spelt_id
from ingest.files.names import file_of, galaxy_name, stem_of
from ingest.files.rows import ImageRow
from ingest.sky import separation_arcsec

_SAME_POSITION_ARCSEC = 5.0
_SAME_REDSHIFT = 1e-3


@dataclass(slots=True)
class ListedGalaxy:
    record: GalaxyRecord
    rows: list[ImageRow]
    named_after_file: bool


def position_of(record: GalaxyRecord) -> tuple[float, float] | None:
    return None if record.ra is None or record.dec is None else (record.ra, record.dec)


def with_stored_names(connection: Connection, rows: Sequence[ImageRow]) -> list[ImageRow]:
    """A nameless row whose file is stored under the file's whole name, or under the row's position, keeps that name.

    Otherwise the galaxy would gain a twin whenever its name is made another way.
    """
    choices = [() if row.record.title else (stem_of(row.image.path), name_of_place(row.record)) for row in rows]
    query = """
        SELECT name, c.origin FROM galaxy JOIN input USING (input_id) JOIN cutout c USING (checksum)
        WHERE name = ANY (%b::text[])
    """
    stored = driver(connection).execute(query, ([name for names in choices for name in names if name],), prepare=False)
    known = {(name, _identity(path)) for name, origin in stored if (path := file_of(origin))}
    return [
        replace(row, stored_name=next((name for name in names if (name, _identity(row.image.path)) in known), None))
        if known
        else row
        for row, names in zip(rows, choices, strict=True)
    ]


def _identity(path: Path) -> tuple[str, str]:
    """What stays of a file's path when its folder is moved."""
    return stem_of(path), galaxy_name(path, None)


def name_of_place(record: GalaxyRecord) -> str | None:
    return "J{:09.5f}{:+09.5f}".format(*place) if (place := position_of(record)) else None


def group_rows(rows: Sequence[ImageRow], refused: dict[str, str]) -> list[ListedGalaxy]:
    """The galaxies, with those on one frame together. A row that contradicts an earlier one goes into ``refused``."""
    places_on: dict[Path, set[tuple[float, float]]] = defaultdict(set)
    names_at: dict[tuple[float, float], set[str]] = defaultdict(set)
    for row in rows:
        if not row.record.title and (place := position_of(row.record)):
            places_on[row.image.path].add(place)
            names_at[place].add(galaxy_name(row.image.path, row.band))

    galaxies: dict[str, ListedGalaxy] = {}
    for row in rows:
        record, place = replace(row.record, redshift=row.redshift), position_of(row.record)
        if not record.title and place:
            # The file's name would not tell these apart.
            is_shared = row.on_mosaic or len(places_on[row.image.path]) > 1 or len(names_at[place]) > 1
            if is_shared or row.stored_name == name_of_place(record):
                record = replace(record, name=name_of_place(record))
        if named_after_file := not record.title:
            name = row.stored_name or galaxy_name(row.image.path, row.band)
            record = replace(record, name=name, ids=spelt_id(name))
        galaxy = galaxies.setdefault(record.title, ListedGalaxy(record, [], named_after_file))
        if galaxy.rows and (fact := _contradiction(galaxy.record, record) or _other_pixel(galaxy.rows, row)):
            refused[row.where] = (
                f"It gives {record.title!r} another {fact} than {galaxy.rows[0].where} does. "
                "Correct one, or give different galaxies different names."
            )
            continue
        if galaxy.rows:
            facts = ("ra", "dec", "redshift")
            blanks = {fact: getattr(record, fact) for fact in facts if getattr(galaxy.record, fact) is None}
            galaxy.record = replace(galaxy.record, ids={**galaxy.record.ids, **record.ids}, **blanks)
        galaxy.rows.append(row)

    order: dict[Path, int] = {}
    return sorted(
        galaxies.values(), key=lambda galaxy: order.setdefault(min(row.image.path for row in galaxy.rows), len(order))
    )


def _other_pixel(earlier: list[ImageRow], row: ImageRow) -> str | None:
    return "position" if any(each.image == row.image and each.pixel != row.pixel for each in earlier) else None


def _contradiction(known: GalaxyRecord, row: GalaxyRecord) -> str | None:
    place, other = position_of(known), position_of(row)
    if place and other and separation_arcsec(*place, *other) > _SAME_POSITION_ARCSEC:
        return "position"
    if known.redshift is not None and row.redshift is not None and abs(known.redshift - row.redshift) > _SAME_REDSHIFT:
        return "redshift"
    return "ID" if any(known.ids.get(survey, value) != value for survey, value in row.ids.items()) else None
