"""Removing galaxies, bands and sources, pruning cutouts, and naming the main band."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Table

from catalog import Catalog
from catalog.bulk import driver
from catalog.conditions import required_galaxies
from catalog.galaxies import delete_galaxies, find_galaxy, listed
from catalog.messages import log, progress
from catalog.observations import clear, describe_again
from catalog.removal import Unneeded, delete_unneeded, find_unneeded, wait_for_readers
from catalog.schema.observations import label_edit, spectrum, visual_label
from ingest.counting import counted
from morphology.errors import InvalidInputError, MorphcatError

Names = Iterable[str | int] | str | int | None
"""Some galaxies, or None for every one. An empty list is no galaxy."""

_CHOSEN = "(%(ids)b::bigint[] IS NULL OR galaxy_id = ANY (%(ids)b::bigint[]))"
_NAMES_SHOWN = 5
_PLURALS = {"galaxy": "galaxies", "spectrum": "spectra"}


@dataclass(frozen=True, slots=True)
class Removal:
    """What is to go or, once ``done``, what went."""

    what: str
    counts: dict[str, int]  # by what is counted, in the singular
    remark: str = ""
    done: bool = False

    def __str__(self) -> str:
        parts = [counted(count, word, _PLURALS.get(word, "")) for word, count in self.counts.items() if count]
        if not parts:
            return f"Nothing to remove. {self.remark}".strip()
        opening = "Removed" if self.done else "This will remove"
        return f"{opening} {self.what}: {', '.join(parts)}. {self.remark}".strip()


Confirm = Callable[[Removal], bool]


def remove_galaxies(
    catalog: Catalog, names: Names = None, *, where: str | None = None, confirm: Confirm | None = None
) -> Removal:
    """Delete the galaxies that are named, or that meet a condition on galaxy_summary, with all that is known of them.

    ``confirm`` is a function that is shown what will go. If it is given, nothing goes unless it returns True. An empty
    list of ``names`` means no galaxy.
    """
    with catalog.engine.begin() as connection:
        if (ids := _chosen(connection, names, where)) is None:
            raise InvalidInputError("Name the galaxies to remove, or give --where.")
        tables = {"galaxy": "galaxy", "label": "visual_label", "spectrum": "spectrum", "image version": "input"}
        counts = {word: _count(connection, f"{table} WHERE {_CHOSEN}", ids=ids) for word, table in tables.items()}
        remark = "Their measurements and classes go too; `morphcat db prune` then frees their cutouts."
        plan = Removal(_titles(connection, ids), counts, remark)
    if confirm and not confirm(plan):
        return plan
    with catalog.engine.begin() as connection:
        wait_for_readers(connection)
        delete_galaxies(connection, ids)
    describe_again(catalog.engine)
    return replace(plan, remark="`morphcat db prune` frees their cutouts.", done=True)


def remove_band(
    catalog: Catalog, band: str, names: Names = None, *, where: str | None = None, confirm: Confirm | None = None
) -> Removal:
    """Take a band from every galaxy, or from some. Each gets a new input version, to be measured again."""
    from ingest.store import rewrite_bands
    from morphology.preparation.repairs import without_band

    with catalog.engine.begin() as connection:
        bands = _bands(connection, _chosen(connection, names, where), band)
        ids, alone = list(bands), sum(count == 1 for count in bands.values())
        remark = f"It is the only band of {alone:,}, which stay without images. " * bool(alone)
        plan = Removal(f"band {band} of {_titles(connection, ids)}", {"image": len(ids)}, remark)
    if confirm and not confirm(plan):
        return plan
    removed = 0
    with progress("Removing the band", len(ids)) as advance:
        for galaxy_id in ids:
            try:
                removed += rewrite_bands(catalog, galaxy_id, lambda old: without_band(old, band))
            except MorphcatError as error:
                log.warning("Galaxy number %s keeps the band: %s", galaxy_id, error)
            advance(1)
    return Removal(plan.what, {"image": removed}, "`morphcat measure` measures what is left.", done=True)


def remove_labels(
    catalog: Catalog, source: str, names: Names = None, *, where: str | None = None, confirm: Confirm | None = None
) -> Removal:
    """Delete a source's labels of every galaxy, or of some."""
    return _remove_source(catalog, visual_label, "label", source, names, where, confirm)


def remove_spectra(
    catalog: Catalog, source: str, names: Names = None, *, where: str | None = None, confirm: Confirm | None = None
) -> Removal:
    """Delete a source's spectra of every galaxy, or of some, and the redshifts that galaxies took from them."""
    return _remove_source(catalog, spectrum, "spectrum", source, names, where, confirm)


def prune(catalog: Catalog, *, unknown: bool = False, confirm: Confirm | None = None) -> Removal:
    """Delete the superseded versions that no model was trained on, and the cutout files that nothing needs.

    Files that may be another database's go only with ``unknown``: those of which the catalog has no record, and every
    one while another is known to use the folder.
    """
    with catalog.engine.begin() as connection:
        found = find_unneeded(connection, catalog.cutouts)
    others = catalog.cutouts.users() - {catalog.database_name}
    if unknown:
        found = replace(found, files=found.files + found.unknown_files, unknown_files=[])
    elif others:
        found = replace(found, files=[], unknown_files=found.files + found.unknown_files)
    sizes = {}
    for path in found.files:
        with suppress(FileNotFoundError):
            sizes[path] = path.stat().st_size

    def account(gone: Unneeded) -> Removal:
        remarks = ["The versions' measurements and classes go with them."] * bool(gone.input_ids)
        if gone.unknown_files:
            strays = counted(len(gone.unknown_files), "file")
            why = f"that may be needed by {' or '.join(sorted(others))}" if others else "unknown to this database"
            remarks.append(f"Left: {strays} {why}. If no other database uses this folder, add --unknown.")
        counts = {"superseded version": len(gone.input_ids), "cutout file": len(gone.files)}
        return Removal(f"{sum(sizes.get(path, 0) for path in gone.files) / 1e6:,.1f} MB", counts, " ".join(remarks))

    plan = account(found)
    if confirm and any(plan.counts.values()) and not confirm(plan):
        return plan
    if unknown:
        catalog.cutouts.forget_users(others)
    return replace(account(delete_unneeded(catalog.engine, found)), done=True)


def set_main_band(catalog: Catalog, band: str | None, names: Names = None, *, where: str | None = None) -> int:
    """Choose the band that galaxy_summary shows, for every galaxy that has it or for some.

    A ``band`` of None returns to the automatic choice. The result is the number of galaxies.
    """
    with catalog.engine.begin() as connection:
        ids = _chosen(connection, names, where)
        ids = ids if band is None else list(_bands(connection, ids, band))
        statement = f"UPDATE galaxy SET chosen_band = %(band)s WHERE {_CHOSEN}"
        statement += " AND chosen_band IS NOT NULL" * (ids is None)
        return driver(connection).execute(statement, {"band": band, "ids": ids}, prepare=False).rowcount


def _remove_source(
    catalog: Catalog, table: Table, word: str, source: str, names: Names, where: str | None, confirm: Confirm | None
) -> Removal:
    with catalog.engine.begin() as connection:
        chosen = _chosen(connection, names, where)
        query = f"SELECT galaxy_id FROM {table.name} WHERE source = %(source)s AND {_CHOSEN}"
        rows = _column(connection, query, source=source, ids=chosen)
        if not (ids := sorted(set(rows))) and chosen != []:
            sources = ", ".join(_column(connection, f"SELECT DISTINCT source FROM {table.name} ORDER BY 1")) or "none"
            among = " among those galaxies" * bool(chosen)
            raise InvalidInputError(f"No {word} comes from {source!r}{among}. The sources are: {sources}.")
        counts = {word: len(rows)}
        if table is spectrum:
            taken = f"galaxy WHERE {_CHOSEN} AND redshift_source = %(source)s"
            counts["redshift"] = _count(connection, taken, ids=ids, source=source)
        plan = Removal(f"what {source!r} says of {_titles(connection, ids)}", counts)
    if confirm and not confirm(plan):
        return plan
    with catalog.engine.begin() as connection:
        clear(connection, table, source, ids)
        if table is visual_label:
            clear(connection, label_edit, source, ids)
    describe_again(catalog.engine)
    return replace(plan, done=True)


def _chosen(connection: Connection, names: Names, where: str | None) -> list[int] | None:
    """None stands for every galaxy."""
    if where is not None:
        if names is not None:
            raise InvalidInputError("Give names or --where, not both.")
        return required_galaxies(connection, where).tolist()
    if names is None:
        return None
    return sorted({find_galaxy(connection, name).galaxy_id for name in listed(names)})


def _bands(connection: Connection, ids: list[int] | None, band: str) -> dict[int, int]:
    """How many bands each galaxy has, of those that have this one."""
    held = "(SELECT g.galaxy_id, band FROM galaxy g JOIN input USING (input_id) JOIN cutout USING (checksum)) held"
    held += f" WHERE {_CHOSEN}"
    query = f"SELECT galaxy_id, count(*) FROM {held} GROUP BY 1 HAVING bool_or(band = %(band)s) ORDER BY 1"
    found: dict[int, int] = dict(driver(connection).execute(query, {"ids": ids, "band": band}).fetchall())
    if not found and ids != []:
        others = ", ".join(_column(connection, f"SELECT DISTINCT band FROM {held} ORDER BY 1", ids=ids)) or "none"
        raise InvalidInputError(f"No {'such ' * bool(ids)}galaxy has a band {band!r}. The bands are: {others}.")
    return found


def _titles(connection: Connection, ids: list[int]) -> str:
    shown = _column(connection, f"SELECT name FROM galaxy WHERE {_CHOSEN} ORDER BY 1", ids=ids[:_NAMES_SHOWN])
    return ", ".join(map(repr, shown)) + f" and {len(ids) - len(shown):,} more" * (len(ids) > len(shown))


def _column(connection: Connection, query: str, **values: Any) -> list[Any]:
    return [row[0] for row in driver(connection).execute(query, values, prepare=False)]


def _count(connection: Connection, rows: str, **values: Any) -> int:
    return int(_column(connection, f"SELECT count(*) FROM {rows}", **values)[0])
