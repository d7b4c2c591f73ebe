"""Choosing the runs that a report shows, and writing it."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import iter_modules

from sqlalchemy import Connection, select

from catalog import Catalog
from catalog.runs import Run, current_run, find_run, find_runs
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from jobs.reporting import kinds
from jobs.reporting.charts import styled
from jobs.reporting.comparison import comparison_section
from jobs.reporting.gallery import Gallery
from jobs.reporting.output import file_word, output_path
from jobs.reporting.page import Section, render
from jobs.reporting.reading import ModelData
from jobs.reporting.sample import sample_section
from jobs.status import catalog_counts
from morphology.errors import InvalidInputError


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
            raise InvalidInputError(f"Run {named[0].name!r} was named twice. Name it once, or name another too.")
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


def _sections(catalog: Catalog, connection: Connection, named: Sequence[Run]) -> Iterator[Section]:
    def shown(kind: str) -> list[Run]:
        current = current_run(connection, kind)
        return [run for run in named if run.kind == kind] or ([] if current is None else [current])

    images = Gallery(connection, catalog.cutouts)
    if is_comparison := len(named) == 2 and named[0].kind == named[1].kind:
        yield comparison_section(connection, images, *named)
    measurements = {run.kind: run for kind in RESULT_TABLES for run in shown(kind)[:1]}
    yield sample_section(connection, images, catalog_counts(connection), measurements)

    modules = {kind.name: import_module(f"{kinds.__name__}.{kind.name}") for kind in iter_modules(kinds.__path__)}
    for kind, module in modules.items():
        sections = [module.section(connection, ModelData(connection, run, images)) for run in shown(kind)]
        yield from sections or [Section(module.TITLE, module.ABSENT, [])]
    for kind, module in () if is_comparison else modules.items():
        others = [run for run in find_runs(connection, kind=kind) if run not in shown(kind)]
        for run in others[::-1][: module.MOST_IN_BRIEF]:
            yield module.section(connection, ModelData(connection, run, images), brief=True)
