"""`morphcat publish`: a data release of the catalog, or of a selection."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table
from sqlalchemy import Connection, select

from catalog import Catalog
from catalog.bulk import driver
from catalog.conditions import required_galaxies
from catalog.export.fits import save_fits, write_fits
from catalog.export.mrt import fixed_table
from catalog.export.notes import FRAME
from catalog.export.spool import spooled
from catalog.export.tables import arrow_batches, as_table
from catalog.messages import log, progress
from catalog.queries import Result, provenance_of
from catalog.reading import read_ids
from catalog.schema.galaxies import galaxy
from catalog.summary import SUMMARY_COLUMNS
from ingest.counting import counted
from jobs.publishing.discretion import Discretion
from jobs.publishing.folder import CHECKSUMS, PROVENANCE, building, checksums, release_folder, require_room
from jobs.publishing.legends import count_nulls, flag_table, missing_rows, missing_table
from jobs.publishing.methods import write_methods
from jobs.publishing.provenance import image_sources, mock_options, runs_behind
from jobs.publishing.readme import write_data, write_readme
from jobs.publishing.site import LEAST_BYTES_A_GALAXY, MOST_WITH_A_SITE, write_file_list, write_site
from jobs.publishing.tables import ReleaseTable, among, reading, release_tables, values_in
from morphology.checks import require_number
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError
from morphology.topics import Topic

MOST_GALAXIES, LONGEST_TITLE = 2_000_000, 300

_TITLE = "Galaxy morphology catalog"
_ALWAYS = ("galaxies", "isophotes", "colours")  # the others are left out if they have no rows
_TEXTS = {
    "methods.txt": "The methods, the settings, and whom to cite",
    "methods.tex": "The same in LaTeX",
    "references.bib": "The references in BibTeX",
    PROVENANCE: "The images, runs, settings and models",
    CHECKSUMS: "The checksum of every file",
}
_INDEX = {
    True: "A site to search the galaxies and see them; the rest of it is in the folder site",
    False: "A page that links to these files",
}
_LEAST_BYTES_A_VALUE = 4  # most are single floats


@dataclass(slots=True)
class _Written:
    """What is kept of the tables once they are on the disk."""

    files: dict[str, tuple[int | None, str]] = field(default_factory=dict)
    missing: list[tuple[Any, ...]] = field(default_factory=list)
    filled: set[str] = field(default_factory=set)  # TABLE.COLUMN, of those that have a value
    kinds: set[str] = field(default_factory=set)  # of the runs behind those
    sources: dict[str, set[str]] = field(default_factory=lambda: {"label_sources": set(), "spectrum_sources": set()})

    def add_legend(self, path: Path, result: Result, about: str) -> None:
        write_fits(result, path)
        self.files[path.name] = result.rows_read, about

    def add(self, folder: Path, layout: ReleaseTable, result: Result) -> None:
        with spooled(arrow_batches(result), folder) as batches:
            if result.rows_read or layout.name in _ALWAYS:
                save_fits(result, batches, path := folder / f"{layout.name}.fits")
                self.files[path.name] = result.rows_read, layout.about
            nulls = count_nulls(layout, batches)
            for batch in batches if layout.name == "galaxies" else ():
                for name, found in self.sources.items():
                    found.update(*(each.split(", ") for each in batch[name].unique().to_pylist() if each))
        self.missing += missing_rows(layout, nulls)
        for column, count in zip(layout.columns, nulls[:, 0], strict=True):
            if count < result.rows_read:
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
        title, has_site = facts["title"], len(ids) <= MOST_WITH_A_SITE
        require_room(target, _least_bytes(connection, ids, has_site))
        if not has_site:
            log.info(
                "A release of more than %s galaxies has no site or pictures, and its index.html only links to its "
                "files. For a site, publish a part with --where.",
                f"{MOST_WITH_A_SITE:,}",
            )
        with building(target) as new:
            _write_files(connection, new, ids, facts, discretion, _INDEX[has_site])
            if has_site:
                with progress("Site", len(ids)) as advance:
                    summary = _summary(connection, ids, discretion)
                    write_site(catalog, connection, summary, new, title=title, workers=workers, advance=advance)
            else:
                write_file_list(new, title=title, total=len(ids), simulated=facts["simulated_galaxies"])
    kind = "simulated " * facts["simulated"]
    log.info("Published %s.", counted(len(ids), f"{kind}galaxy", f"{kind}galaxies"))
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


def _least_bytes(connection: Connection, ids: list[int], has_site: bool) -> float:
    """The largest table is on the disk twice while it is written. The site comes after that."""
    sizes = [_LEAST_BYTES_A_VALUE * values_in(connection, layout, ids) for layout in release_tables()]
    return sum(sizes) + max(*sizes, has_site * len(ids) * LEAST_BYTES_A_GALAXY)


def _summary(connection: Connection, ids: list[int], discretion: Discretion) -> Table:
    layout = replace(release_tables()[0], columns=list(SUMMARY_COLUMNS))
    with reading(connection, layout, ids, {}, discretion, lambda _: None) as result:
        return as_table(result)


def _write_files(
    connection: Connection,
    folder: Path,
    ids: list[int],
    facts: dict[str, Any],
    discretion: Discretion,
    about_index: str,
) -> None:
    """All but index.html and the site."""
    header = {key: facts[key] for key in ("morphcat", "date", "simulated")} | {"query": facts["selection"]}
    layouts, written = release_tables(), _Written()
    with progress("Tables", (1 + len(layouts)) * len(ids)) as advance:
        with (
            reading(connection, layouts[0], ids, header, discretion, advance) as result,
            fixed_table(result, folder) as fixed,
        ):
            write_data(folder, fixed)
        for layout in layouts:
            with reading(connection, layout, ids, header, discretion, advance) as result:
                written.add(folder, layout, result)
    written.add_legend(folder / "flags.fits", flag_table(header), "What each flag means, and what it voids")
    written.add_legend(folder / "missing.fits", missing_table(written.missing, header), "Why each column lacks values")

    provenance = facts | {
        "images": image_sources(connection, ids),
        **{name: sorted(found) for name, found in written.sources.items()},
        "mocks": mock_options(connection, discretion),
        "runs": runs_behind(connection, written.kinds, discretion),
    }
    papers = write_methods(folder, provenance, written.filled)
    texts = {name: (None, about) for name, about in (_TEXTS | {"index.html": about_index}).items()}
    write_readme(folder, fixed, provenance, written.files | texts, papers)
    provenance["sha256"] = checksums(folder)
    (folder / PROVENANCE).write_text(json.dumps(provenance, indent=2) + "\n")
