"""`morphcat publish`: a data release of the catalog, or of a selection."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table
from sqlalchemy import Connection, select

from catalog import Catalog
from catalog.bulk import driver
from catalog.conditions import required_galaxies
from catalog.export.mrt import FixedTable
from catalog.export.notes import FRAME
from catalog.export.tables import as_table, save_fits
from catalog.messages import log, progress
from catalog.queries import provenance_of
from catalog.reading import read_ids
from catalog.schema.galaxies import galaxy
from catalog.summary import SUMMARY_COLUMNS
from jobs.publishing.discretion import Discretion
from jobs.publishing.folder import CHECKSUMS, PROVENANCE, building, checksums, release_folder
from jobs.publishing.legends import flag_table, missing_rows, missing_table
from jobs.publishing.methods import write_methods
from jobs.publishing.provenance import image_sources, mock_options, runs_behind
from jobs.publishing.readme import write_data, write_readme
from jobs.publishing.site import write_site
from jobs.publishing.tables import ReleaseTable, among, reading, release_tables
from morphology.checks import require_number
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.topics import Topic

MOST_GALAXIES, LONGEST_TITLE = 50_000, 300

_TITLE = "Galaxy morphology catalog"
_ALWAYS = ("galaxies", "isophotes", "colours")  # the others are left out if they have no rows
_TEXTS = {
    "methods.txt": "The methods, the settings, and whom to cite",
    "methods.tex": "The same in LaTeX",
    "references.bib": "The main references in BibTeX",
    PROVENANCE: "The images, runs, settings and models",
    CHECKSUMS: "The checksum of every file",
    "index.html": "A site to search the galaxies and see them; the rest of it is in the folder site",
}


@dataclass(slots=True)
class _Written:
    """What is kept of the tables once they are on the disk."""

    files: dict[str, tuple[int | None, str]] = field(default_factory=dict)
    missing: list[tuple[Any, ...]] = field(default_factory=list)
    filled: set[str] = field(default_factory=set)  # TABLE.COLUMN, of those that have a value
    kinds: set[str] = field(default_factory=set)  # of the runs behind those

    def save(self, path: Path, table: Table, about: str) -> None:
        save_fits(table, path)
        self.files[path.name] = len(table), about

    def add(self, folder: Path, layout: ReleaseTable, table: Table) -> None:
        if len(table) or layout.name in _ALWAYS:
            self.save(folder / f"{layout.name}.fits", table, layout.about)
        self.missing += missing_rows(layout, table)
        for column in layout.columns:
            if not np.ma.getmaskarray(table[column.name]).all():
                self.filled.add(f"{layout.name}.{column.name}")
                self.kinds.add("standard_indices" if column.topic is Topic.STANDARD_INDICES else column.source)


def publish(
    catalog: Catalog,
    folder: str | Path,
    where: str | None = None,
    *,
    title: str | None = None,
    authors: str | Sequence[str] = (),
    workers: int | None = None,
) -> Path:
    """Write a data release of the galaxies that meet a condition on galaxy_summary, or of all. Returns its folder.

    The folder must be new or empty, or hold an earlier release as it was written, which is replaced. If anything
    fails, it is left as it was.
    """
    authors = [authors] if isinstance(authors, str) else list(authors)
    for text in [*authors, *([] if title is None else [title])]:
        if not (isinstance(text, str) and 0 < len(text.strip()) <= LONGEST_TITLE):
            raise InvalidInputError(f"A title or an author is text of 1 to {LONGEST_TITLE} characters.")
    if workers is not None:
        require_number("workers", workers, 1, whole=True)
    target = release_folder(folder)
    with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        driver(connection).execute("SET TRANSACTION READ ONLY")
        ids, discretion = _selected(connection, where), Discretion(catalog, connection)
        facts = _facts(connection, ids, where and discretion.condition(where), title or _TITLE, authors)
        with building(target) as new:
            layouts = release_tables()
            with progress("Tables", len(layouts) * len(ids)) as advance:
                galaxies = _write_files(connection, new, layouts, ids, facts, discretion, advance)
            summary = galaxies[[column.name for column in SUMMARY_COLUMNS]]
            with progress("Site", len(summary)) as advance:
                write_site(catalog, connection, summary, new, title=facts["title"], workers=workers, advance=advance)
    log.info("Published %s %sgalaxies.", f"{len(ids):,}", "simulated " * bool(facts["simulated_galaxies"]))
    return target


def _selected(connection: Connection, where: str | None) -> list[int]:
    found = read_ids(connection, select(galaxy.c.galaxy_id)) if where is None else required_galaxies(connection, where)
    if not len(ids := np.unique(found)):
        raise NotEnoughDataError("The catalog has no galaxies to publish. `morphcat build` adds and measures some.")
    if len(ids) > MOST_GALAXIES:
        raise InvalidInputError(
            f"A release takes at most {MOST_GALAXIES:,} galaxies, and there are {len(ids):,}. Publish parts with "
            "--where, or write whole tables with `morphcat sql -o`."
        )
    return ids.tolist()


def _facts(connection: Connection, ids: list[int], where: str | None, title: str, authors: list[str]) -> dict[str, Any]:
    simulated = len(read_ids(connection, select(galaxy.c.galaxy_id).where(among(ids), galaxy.c.simulated)))
    general = provenance_of(driver(connection), "")
    return {
        "title": title + " (simulated)" * (bool(simulated) and "simulated" not in title.lower()),
        "authors": authors,
        **{key: general[key] for key in ("morphcat", "date")},
        "selection": where,
        "galaxies": len(ids),
        "simulated": bool(simulated),
        "simulated_galaxies": simulated,
        "coordinate_system": FRAME,
    }


def _write_files(
    connection: Connection,
    folder: Path,
    layouts: list[ReleaseTable],
    ids: list[int],
    facts: dict[str, Any],
    discretion: Discretion,
    advance: Callable[[int], None],
) -> Table:
    """All but the site. Returns the table of galaxies."""
    header = {key: facts[key] for key in ("morphcat", "date", "simulated")} | {"query": facts["selection"]}
    written = _Written()
    with reading(connection, layouts[0], ids, header, discretion, advance) as result:
        batches = list(result.batches())
    galaxies = as_table(replace(result, source=iter(batches)))
    fixed = FixedTable(replace(result, source=iter(batches)))
    del batches
    written.add(folder, layouts[0], galaxies)
    write_data(folder, fixed)
    for layout in layouts[1:]:
        with reading(connection, layout, ids, header, discretion, advance) as result:
            written.add(folder, layout, as_table(result))
    written.save(folder / "flags.fits", flag_table(header), "What each flag means, and what it voids")
    written.save(folder / "missing.fits", missing_table(written.missing, header), "Why each column lacks values")

    provenance = facts | {
        "images": image_sources(connection, ids),
        **{name: _sources(galaxies[name]) for name in ("label_sources", "spectrum_sources")},
        "mocks": mock_options(connection, discretion),
        "runs": runs_behind(connection, written.kinds, discretion),
    }
    papers = write_methods(folder, provenance, written.filled)
    write_readme(folder, fixed, provenance, written.files | {name: (None, _TEXTS[name]) for name in _TEXTS}, papers)
    provenance["sha256"] = checksums(folder)
    (folder / PROVENANCE).write_text(json.dumps(provenance, indent=2) + "\n")
    return galaxies


def _sources(column: Any) -> list[str]:
    return sorted({source for each in set(np.ma.filled(column, "").tolist()) for source in each.split(", ") if source})
