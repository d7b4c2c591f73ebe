"""Choosing the runs that a report shows, and writing it."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, select

from catalog import Catalog
from catalog.runs import current_run, find_run
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from catalog.schema.runs import run as run_table
from jobs.reporting.charts import styled
from jobs.reporting.comparison import comparison_section
from jobs.reporting.discriminant import discriminant_section
from jobs.reporting.gallery import Gallery
from jobs.reporting.mixture import mixture_section
from jobs.reporting.output import file_word, output_path
from jobs.reporting.page import Section, render
from jobs.reporting.sample import sample_section
from jobs.status import catalog_counts
from morphology.errors import InvalidInputError

MOST_IN_BRIEF = 2
_NO_MIXTURE = (
    "There is no current mixture. Once the galaxies are measured, `morphcat fit gmm` makes one. It needs their "
    "redshifts, or else `morphcat measure --only shapelets --set shapelets.resolution=2arcsec --promote` first."
)
_NO_DISCRIMINANT = (
    "There is no current discriminant. Once the galaxies are measured, `morphcat fit lda` trains one on their visual "
    "labels, which come with `morphcat ingest sdss` or from `morphcat ingest labels TABLE --source NAME`."
)


def write_report(catalog: Catalog, runs: Sequence[str | int] = (), output: str | Path | None = None) -> Path:
    """Write one self-contained HTML page, by default among the catalog's reports, and return its path.

    It shows the current runs. Each of ``runs`` takes the place of the current one of its kind, and two of one kind
    are compared.
    """
    runs = [runs] if isinstance(runs, str | int) else runs
    if len(runs) > 2:
        raise InvalidInputError(f"A report takes at most two runs, and {len(runs)} were named. Leave some out.")
    with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection, styled():
        named = [find_run(connection, run) for run in runs]
        if len({run.run_id for run in named}) < len(named):
            raise InvalidInputError(
                f"Run {named[0].name!r} was named twice. Name it once, or another to compare it with."
            )
        stem = "_".join(["report", *(file_word(run.name, run.run_id) for run in named)])
        path = output_path(catalog, output, stem, (".html", ".htm"))
        page = render(
            list(_sections(catalog, connection, named)),
            simulated=bool(connection.scalar(select(galaxy.c.simulated).limit(1))),
            version=version("morphcat"),
            written=datetime.now(UTC),
        )
    path.write_text(page, encoding="utf-8")
    return path


def _sections(catalog: Catalog, connection: Connection, named: Sequence[Row[Any]]) -> Iterator[Section]:
    def shown(kind: str) -> list[Row[Any]]:
        current = current_run(connection, kind)
        return [run for run in named if run.kind == kind] or ([] if current is None else [current])

    images = Gallery(connection, catalog.cutouts)
    if is_comparison := len(named) == 2 and named[0].kind == named[1].kind:
        yield comparison_section(catalog, connection, images, *named)
    measurements = {run.kind: run for kind in RESULT_TABLES for run in shown(kind)[:1]}
    yield sample_section(connection, images, catalog_counts(connection), measurements)

    mixtures, discriminants = shown("gmm"), shown("lda")
    yield from (mixture_section(connection, images, run) for run in mixtures)
    if not mixtures:
        yield Section("Shapelet classes", _NO_MIXTURE, [])
    yield from (discriminant_section(connection, images, run) for run in discriminants)
    if not discriminants:
        yield Section("Morphometric index", _NO_DISCRIMINANT, [])
    if not is_comparison:
        others = select(run_table).where(run_table.c.kind == "gmm", run_table.c.name.not_in([r.name for r in mixtures]))
        for run in connection.execute(others.order_by(run_table.c.run_id.desc()).limit(MOST_IN_BRIEF)).all():
            yield mixture_section(connection, images, run, brief=True)
