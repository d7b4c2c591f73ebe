"""Finding, adding and updating galaxies by their aliases."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from psycopg.errors import ForeignKeyViolation
from psycopg.rows import dict_row
from sqlalchemy import Connection, Row, select, text

from catalog.bulk import as_columns, driver, pass_guards, upsert
from catalog.locks import lock_transaction
from catalog.schema.galaxies import ODD_SPACES, WITH_IMAGES, galaxy, input_version, survey_id
from catalog.survey_ids import ID_COLUMNS, SPLIT_BY, Ids, as_name, id_forms, spelt_id
from morphology.errors import InvalidInputError, MorphcatError

MAX_NAME_LENGTH = 500
_FACTS = ("ra", "dec", "redshift", "redshift_source", "chosen_band", "simulated")
_COLUMNS = ("galaxy_id", "name", *ID_COLUMNS, *_FACTS)
_NAMED = text("SELECT * FROM galaxies_named(ARRAY[CAST(:name AS text)])")

Facts = dict[str, Any]  # the columns of galaxy, and under "ids" its ID in each survey
_Known = dict[tuple[str, Any], Facts]


@dataclass(frozen=True, slots=True, kw_only=True)
class GalaxyRecord:
    """What a source knows of a galaxy. None leaves a stored value as it is."""

    name: str | None = None  # by default, its first ID
    ids: Ids = field(default_factory=dict)
    ra: float | None = None
    dec: float | None = None
    redshift: float | None = None
    redshift_source: str = WITH_IMAGES  # or the source of spectra whose corrections the redshift is to follow
    chosen_band: str | None = None
    simulated: bool = False

    @property
    def title(self) -> str:
        return self.name or next((as_name(*each) for each in self.ids.items()), "")

    def check(self) -> None:
        if not _is_storable("name", self.title):
            raise InvalidInputError(f"A galaxy needs an ID or a name of at most {MAX_NAME_LENGTH} characters.")
        for survey, value in self.ids.items():
            if not _is_storable(survey, value):
                raise InvalidInputError(f"{value!r} is not a possible ID under {survey}.")
        if (self.ra is None) != (self.dec is None):
            raise InvalidInputError("A position needs both ra and dec.")
        if self.ra is not None and self.dec is not None and not (abs(self.ra) <= 360 and abs(self.dec) <= 90):
            raise InvalidInputError(f"ra = {self.ra}, dec = {self.dec} is not a position in degrees.")
        if self.redshift is not None and not isfinite(self.redshift):
            raise InvalidInputError(f"{self.redshift} is not a redshift.")


def look_up(connection: Connection, records: Sequence[GalaxyRecord]) -> list[list[Facts]]:
    """The stored galaxies that share a name or an ID with each record. They stay so until the transaction ends."""
    lock_transaction(connection, "galaxies")
    known = _rows_by_alias(connection, records)
    return [_sharing_an_alias(record.title, record.ids, known) for record in records]


def upsert_galaxies(connection: Connection, records: Sequence[GalaxyRecord]) -> list[int | InvalidInputError]:
    """Give each record's galaxy_id, adding or updating the galaxy, or the error that kept that record out."""
    lock_transaction(connection, "galaxies")
    _keep_simulated_apart(connection, records)
    known = _rows_by_alias(connection, records)
    outcomes: list[Facts | InvalidInputError] = []
    for record in records:
        try:
            record.check()
            outcomes.append(_merge(record, known))
        except InvalidInputError as error:
            outcomes.append(error)
    rows = list({id(row): row for row in outcomes if isinstance(row, dict)}.values())
    # A trigger takes a redshift that changes under the same source for an edit in SQL, so the source is put back.
    sources = {row["galaxy_id"]: row["redshift_source"] for row in rows if row["galaxy_id"] and row["redshift_source"]}
    new = [row for row in rows if row["galaxy_id"] is None]
    numbers = "SELECT nextval(pg_get_serial_sequence('galaxy', 'galaxy_id')) FROM generate_series(1, :count)"
    for row, number in zip(new, connection.scalars(text(numbers), {"count": len(new)}), strict=True):
        row["galaxy_id"] = number
    pass_guards(connection)
    if upsert(connection, galaxy, {name: [row[name] for row in rows] for name in _COLUMNS if rows}) > len(new):
        restore = """
            UPDATE galaxy g SET redshift_source = source FROM unnest(%b::bigint[], %b::text[]) AS s (galaxy_id, source)
            WHERE g.galaxy_id = s.galaxy_id AND redshift_source IS NULL
        """
        driver(connection).execute(restore, (list(sources), list(sources.values())), prepare=False)
    ids = [
        {"galaxy_id": row["galaxy_id"], "survey": survey, "identifier": value}
        for row in rows
        for survey, value in row["ids"].items()
        if survey not in ID_COLUMNS
    ]
    upsert(connection, survey_id, as_columns(ids))
    return [row["galaxy_id"] if isinstance(row, dict) else row for row in outcomes]


def set_inputs(connection: Connection, checksums: Mapping[int, str]) -> None:
    """Make these cutouts, at each galaxy's present redshift, its newest input.

    A version that the galaxy has had before is used again, with its measurements.
    """
    values = (list(checksums), list(checksums.values()))
    driver(connection).execute("SELECT set_inputs(%b::bigint[], %b::text[])", values)


def inputs_of(connection: Connection, galaxy_ids: Collection[int]) -> dict[int, int]:
    """The newest input of those that have one."""
    query = "SELECT galaxy_id, input_id FROM galaxy WHERE galaxy_id = ANY (%b::bigint[]) AND input_id IS NOT NULL"
    return dict(driver(connection).execute(query, (list(galaxy_ids),), prepare=False).fetchall())


def take_redshifts(connection: Connection, galaxy_ids: Collection[int], *, own_is_withdrawn: bool = False) -> None:
    """Give galaxies their spectra's redshifts, unless they have their own."""
    if galaxy_ids:
        driver(connection).execute("SELECT take_redshifts(%b::bigint[], %s)", (list(galaxy_ids), own_is_withdrawn))


def delete_galaxies(connection: Connection, galaxy_ids: Collection[int]) -> None:
    """Delete galaxies with all that is known of them, or none if a table of the user's needs one."""
    try:
        with driver(connection).transaction():
            driver(connection).execute("DELETE FROM galaxy WHERE galaxy_id = ANY (%b::bigint[])", (list(galaxy_ids),))
    except ForeignKeyViolation as error:
        raise InvalidInputError(still_referred_to(error)) from None


def still_referred_to(error: ForeignKeyViolation) -> str:
    return f"A table of yours needs it: {error.diag.message_detail} Delete those rows of yours first."


def listed(names: Any) -> list[Any]:
    """One name or ID, or any collection of them, as a list. Text may come as bytes, as it does from a FITS table."""
    names = names.tolist() if hasattr(names, "ndim") else names
    many = names if isinstance(names, Iterable) and not isinstance(names, str | bytes) else [names]
    return [name.decode(errors="replace") if isinstance(name, bytes) else name for name in many]


def find_galaxy(connection: Connection, alias: str | int) -> Row[Any]:
    """The row of the galaxy with this name or ID."""
    name = str(alias).strip()
    if not (found := _is_storable("name", name) and connection.execute(_NAMED, {"name": name}).first()):
        raise InvalidInputError(
            f"No galaxy has the name or ID {name!r}. `morphcat sql 'SELECT name FROM galaxy'` lists the names."
        )
    return found


def newest_input(connection: Connection, alias: str | int) -> Row[Any]:
    """The row of ``input`` that the views show for the galaxy with this name or ID."""
    found = find_galaxy(connection, alias)
    if found.input_id is None:
        raise InvalidInputError(
            f"Galaxy {found.name!r} has no images yet. `morphcat status` says if ingest refused it."
        )
    return connection.execute(select(input_version).where(input_version.c.input_id == found.input_id)).one()


def _keep_simulated_apart(connection: Connection, records: Sequence[GalaxyRecord]) -> None:
    kinds = {record.simulated for record in records}
    kinds.update(connection.scalars(select(galaxy.c.simulated).limit(1)))
    if len(kinds) > 1:
        raise MorphcatError(
            "Simulated and real galaxies cannot share a catalog. Set MORPHCAT_HOME to another folder for these."
        )


def _is_storable(alias: str, value: Any) -> bool:
    if alias in ID_COLUMNS:
        return 0 < value < 2**63
    return isinstance(value, str) and 0 < len(value) <= MAX_NAME_LENGTH and "\0" not in value


def _forms(alias: str, value: Any) -> tuple[Any, ...]:
    """The value as given, and then as it may also be written."""
    if alias != "name":
        return id_forms(alias, value)
    return (value,) if value.isascii() else (value, re.sub(ODD_SPACES, " ", value))


def _aliases(name: str, ids: Ids) -> list[tuple[str, Any]]:
    """The name, the IDs, and any ID that the name may stand for."""
    survey, _, value = name.partition(":")
    written = [(survey, value)] if value and survey not in ("name", *ID_COLUMNS) else []
    return [("name", name), *ids.items(), *spelt_id(name).items(), *written]


def _stored_as(alias: str, value: Any, known: _Known) -> Facts | None:
    return next((known[alias, form] for form in _forms(alias, value) if (alias, form) in known), None)


def _sharing_an_alias(name: str, ids: Ids, known: _Known) -> list[Facts]:
    return list({id(row): row for key in _aliases(name, ids) if (row := _stored_as(*key, known))}.values())


def _rows_by_alias(connection: Connection, records: Sequence[GalaxyRecord]) -> _Known:
    aliases = (each for record in records for each in _aliases(record.title, record.ids) if _is_storable(*each))
    names = {value if alias == "name" else as_name(alias, value) for alias, value in aliases}
    query = f"""
        SELECT {", ".join(_COLUMNS)},
            (SELECT jsonb_object_agg(survey, identifier) FROM survey_id s WHERE s.galaxy_id = g.galaxy_id) AS ids
        FROM galaxies_named(%b::text[]) g
    """
    rows = driver(connection).cursor(row_factory=dict_row).execute(query, [list(names)]).fetchall()
    for row in rows:
        row["ids"] = {column: row[column] for column in ID_COLUMNS if row[column] is not None} | (row["ids"] or {})
    plainly = {("name", _forms("name", row["name"])[-1]): row for row in rows}
    return plainly | {key: row for row in rows for key in (("name", row["name"]), *row["ids"].items())}


def _merge(record: GalaxyRecord, known: _Known) -> Facts:
    """The galaxy's row with the record's facts in it, kept in ``known`` for the records that follow."""
    title, ids = record.title, dict(record.ids)
    for old, new in SPLIT_BY.items():
        twin = old in ids and new in ids and _stored_as(old, ids[old], known)
        if twin and twin[new] not in (None, ids[new]):
            del ids[old]
    matches = _sharing_an_alias(title, ids, known)
    if len(matches) > 1:
        raise InvalidInputError(
            f"Its name and IDs belong to different galaxies, {matches[0]['name']!r} and {matches[1]['name']!r}."
        )
    row: Facts = matches[0] if matches else {**dict.fromkeys(_COLUMNS), "ids": {}}
    ids_as_names = [as_name(*each) for each in row["ids"].items()]
    # An ID never displaces a name, and a name displaces only an ID.
    is_id = not record.name or spelt_id(title) or title in ids_as_names
    given = ids if row["name"] and is_id else {"name": title} | ids
    stored = row["ids"] | ({} if row["name"] in (None, *ids_as_names) else {"name": row["name"]})
    for alias in filter(stored.__contains__, given):
        if stored[alias] != given[alias] and not {*_forms(alias, stored[alias])} & {*_forms(alias, given[alias])}:
            raise InvalidInputError(
                f"The catalog already has this galaxy with {alias} {stored[alias]!r}, not {given[alias]!r}."
            )
    ids = given | stored  # users join their own tables on the form that they gave first
    name = ids.pop("name", row["name"])
    facts = {fact: value for fact in _FACTS if (value := getattr(record, fact)) is not None}
    if record.redshift is None:
        del facts["redshift_source"]
    if "ra" in facts:
        facts["ra"] = facts["ra"] % 360 % 360  # twice, since a tiny negative angle rounds up to 360
    row.update(facts | {column: ids.get(column) for column in ID_COLUMNS}, name=name, ids=ids)
    known.update(dict.fromkeys((("name", name), *ids.items()), row))
    return row
