"""Finding, adding and updating galaxies by their aliases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

from psycopg.rows import dict_row
from sqlalchemy import Connection, Row, or_, select, text

from catalog.bulk import as_columns, driver, upsert
from catalog.locks import lock_transaction
from catalog.schema.galaxies import galaxy, input_version
from catalog.sdss_ids import ID_COLUMNS, spelt_id
from morphology.errors import InvalidInputError, MorphcatError

MAX_NAME_LENGTH = 500
_ALIASES = ("name", *ID_COLUMNS)
_FACTS = (*_ALIASES, "ra", "dec", "redshift", "simulated")


@dataclass(frozen=True, slots=True, kw_only=True)
class GalaxyRecord:
    """What a source knows of a galaxy. None leaves a stored value as it is."""

    name: str | None = None  # by default, an SDSS ID
    objid: int | None = None
    dr7_objid: int | None = None
    ra: float | None = None
    dec: float | None = None
    redshift: float | None = None
    simulated: bool = False

    @property
    def title(self) -> str:
        return self.name or str(self.objid or self.dr7_objid or "")

    def check(self) -> None:
        if not 0 < len(self.title) <= MAX_NAME_LENGTH or "\0" in self.title:
            raise InvalidInputError(f"A galaxy needs an SDSS ID or a name of at most {MAX_NAME_LENGTH} characters.")
        for sdss_id in (self.objid, self.dr7_objid):
            if sdss_id is not None and not 0 < sdss_id < 2**63:
                raise InvalidInputError(f"{sdss_id} is not an SDSS objID.")
        if (self.ra is None) != (self.dec is None):
            raise InvalidInputError("A position needs both ra and dec.")
        if self.ra is not None and self.dec is not None and not (abs(self.ra) <= 360 and abs(self.dec) <= 90):
            raise InvalidInputError(f"ra = {self.ra}, dec = {self.dec} is not a position in degrees.")
        if self.redshift is not None and not isfinite(self.redshift):
            raise InvalidInputError(f"{self.redshift} is not a redshift.")


def upsert_galaxies(
    connection: Connection, records: Sequence[GalaxyRecord], *, with_images: bool = False
) -> list[int | InvalidInputError]:
    """Give each record's galaxy_id, adding or updating the galaxy, or the error that kept that record out.

    A changed redshift makes a new version of the galaxy's input, unless the caller comes ``with_images`` and will.
    """
    lock_transaction(connection, "galaxies")
    _keep_simulated_apart(connection, records)
    known = _rows_by_alias(connection, records)
    outcomes: list[dict[str, Any] | InvalidInputError] = []
    for record in records:
        try:
            record.check()
            outcomes.append(_merge(record, known))
        except InvalidInputError as error:
            outcomes.append(error)
    rows = list({id(row): row for row in outcomes if isinstance(row, dict)}.values())
    new = [row for row in rows if row["galaxy_id"] is None]
    numbers = "SELECT nextval(pg_get_serial_sequence('galaxy', 'galaxy_id')) FROM generate_series(1, :count)"
    for row, number in zip(new, connection.scalars(text(numbers), {"count": len(new)}), strict=True):
        row["galaxy_id"] = number
    upsert(connection, galaxy, as_columns(rows))
    if not with_images:
        set_inputs(connection, dict.fromkeys(row["galaxy_id"] for row in rows))
    return [row["galaxy_id"] if isinstance(row, dict) else row for row in outcomes]


def set_inputs(connection: Connection, checksums: Mapping[int, str | None]) -> int:
    """Make these cutouts, at each galaxy's present redshift, its newest input. Returns how many galaxies changed.

    None stands for the cutout that it has. A version that the galaxy has had before is used again, with its
    measurements.
    """
    wanted = """
        WITH wanted AS (
            SELECT g.galaxy_id, coalesce(given.checksum, i.checksum) AS checksum, g.redshift
            FROM unnest(%b::bigint[], %b::text[]) AS given (galaxy_id, checksum) JOIN galaxy g USING (galaxy_id)
            LEFT JOIN input i USING (input_id) WHERE given.checksum IS NOT NULL OR i.checksum IS NOT NULL
        )
    """
    same = "i.galaxy_id = w.galaxy_id AND i.checksum = w.checksum AND i.redshift IS NOT DISTINCT FROM w.redshift"
    add = f"""{wanted}
        INSERT INTO input (galaxy_id, checksum, redshift)
        SELECT * FROM wanted w WHERE NOT EXISTS (SELECT FROM input i WHERE {same}) ORDER BY galaxy_id
    """
    point_to = f"""{wanted}
        UPDATE galaxy g SET input_id = i.input_id, main_band = (
            SELECT band FROM cutout c WHERE c.checksum = i.checksum ORDER BY band <> 'r', band LIMIT 1
        )
        FROM wanted w JOIN input i ON {same}
        WHERE g.galaxy_id = w.galaxy_id AND g.input_id IS DISTINCT FROM i.input_id
    """
    raw, values = driver(connection), (list(checksums), list(checksums.values()))
    raw.execute(add, values, prepare=False)
    return raw.execute(point_to, values, prepare=False).rowcount


def follow_spectra(connection: Connection, before: dict[int, float], after: dict[int, float]) -> int:
    """Give galaxies the redshifts that they lack, and correct those taken from ``before``. Returns how many."""
    follow = """
        UPDATE galaxy g SET redshift = new
        FROM unnest(%b::bigint[], %b::float8[], %b::float8[]) AS given (galaxy_id, old, new)
        WHERE g.galaxy_id = given.galaxy_id AND (redshift IS NULL OR redshift = old AND old <> new)
        RETURNING g.galaxy_id
    """
    values = (list(after), list(map(before.get, after)), list(after.values()))
    changed = dict.fromkeys(row[0] for row in driver(connection).execute(follow, values))
    set_inputs(connection, changed)
    return len(changed)


def find_galaxy(connection: Connection, alias: str | int) -> Row[Any]:
    """The row of the galaxy with this name or SDSS ID."""
    name = str(alias).strip()
    matches = [galaxy.c[column] == value for column, value in {"name": name, **spelt_id(name)}.items()]
    row = connection.execute(select(galaxy).where(or_(*matches)).order_by(galaxy.c.name != name)).first()
    if row is None:
        raise InvalidInputError(
            f"No galaxy has the name or SDSS ID {name!r}. `morphcat sql 'SELECT name FROM galaxy'` lists the names."
        )
    return row


def newest_input(connection: Connection, alias: str | int) -> Row[Any]:
    """The row of ``input`` that the views show for the galaxy with this name or SDSS ID."""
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


def _rows_by_alias(connection: Connection, records: Sequence[GalaxyRecord]) -> dict[tuple[str, Any], dict[str, Any]]:
    names = [record.title for record in records if "\0" not in record.title]
    given = (each for one in records for each in (one.objid, one.dr7_objid, *spelt_id(one.title).values()))
    ids = [int(each) for each in given if each and 0 < each < 2**63]
    query = f"""
        SELECT galaxy_id, {", ".join(_FACTS)} FROM galaxy
        WHERE name = ANY (%b::text[]) OR objid = ANY (%b::bigint[]) OR dr7_objid = ANY (%b::bigint[])
    """
    rows = driver(connection).cursor(row_factory=dict_row).execute(query, (names, ids, ids), prepare=False)
    return {(alias, row[alias]): row for row in rows for alias in _ALIASES if row[alias] is not None}


def _merge(record: GalaxyRecord, known: dict[tuple[str, Any], dict[str, Any]]) -> dict[str, Any]:
    """The galaxy's row with the record's facts in it, kept in ``known`` for the records that follow."""
    facts = {fact: value for fact in _FACTS if (value := getattr(record, fact)) is not None} | {"name": record.title}
    twin = known.get(("dr7_objid", record.dr7_objid))
    if twin and record.objid and twin["objid"] not in (None, record.objid):
        del facts["dr7_objid"]  # later releases split some DR7 objects in two; the first keeps the old ID
    keys = [(alias, facts.get(alias)) for alias in _ALIASES] + list(spelt_id(record.title).items())
    matches = list({id(known[key]): known[key] for key in keys if key in known}.values())
    if len(matches) > 1:
        raise InvalidInputError(
            f"Its name and IDs belong to different galaxies, {matches[0]['name']!r} and {matches[1]['name']!r}."
        )
    row = matches[0] if matches else dict.fromkeys(("galaxy_id", *_FACTS))
    if row["name"] and (spelt_id(record.title) or not record.name):
        del facts["name"]  # an ID never displaces a name
    for alias in _ALIASES:
        is_placeholder = alias == "name" and row[alias] in (str(row["objid"]), str(row["dr7_objid"]))
        if alias in facts and row[alias] not in (None, facts[alias]) and not is_placeholder:
            raise InvalidInputError(
                f"The catalog already has this galaxy with {alias} {row[alias]!r}, not {facts[alias]!r}."
            )
    if "ra" in facts:
        facts["ra"] = facts["ra"] % 360 % 360  # twice, since a tiny negative angle rounds up to 360
    row.update(facts)
    known.update({(alias, row[alias]): row for alias in _ALIASES if row[alias] is not None})
    return row
