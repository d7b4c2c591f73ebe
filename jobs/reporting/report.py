"""Choosing the runs that a report shows, and writing it."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from types import ModuleType

from sqlalchemy import Connection, select

from catalog import Catalog
from catalog.models import MODEL_KINDS, refresh_descriptions
from catalog.runs import Run, find_run, find_runs
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from jobs.reporting import kinds
from jobs.reporting.charts import styled
from jobs.reporting.comparison import comparison_section
from jobs.reporting.gallery import Gallery
from jobs.reporting.output import file_word, output_path, writing
from jobs.reporting.page import Section, render
from jobs.reporting.reading import read_ahead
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
    with catalog.engine.begin() as connection:
        named = [find_run(connection, run) for run in runs]
        if len({run.run_id for run in named}) < len(named):
            raise InvalidInputError(f"Run {named[0].name!r} was named twice. Name it once, or name another too.")
        stem = "_".join(["report", *(file_word(run.name, run.run_id) for run in named)])
        path = output_path(catalog, output, stem, (".html", ".htm"))
        models = [
            run for kind in MODEL_KINDS for choose in (_shown, _in_brief) for run in choose(connection, named, kind)
        ]
        refresh_descriptions(connection, models)  # labels may have been corrected since
    with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection, styled():
        page = render(
            list(_sections(catalog, connection, named)),
            simulated=bool(connection.scalar(select(galaxy.c.simulated).limit(1))),
            version=version("morphcat"),
            written=datetime.now(UTC),
        )
    with writing(path) as partial:
        partial.write_text(page, encoding="utf-8")
    return path


def _sections(catalog: Catalog, connection: Connection, named: Sequence[Run]) -> Iterator[Section]:
    images = Gallery(connection, catalog.cutouts)
    shown = {kind: _shown(connection, named, kind) for kind in MODEL_KINDS}
    in_brief = [run for kind in MODEL_KINDS for run in _in_brief(connection, named, kind)]
    with read_ahead(connection, [*chain(*shown.values()), *in_brief], images) as models:
        if _is_comparison(named):
            yield comparison_section(connection, images, *named)
        measurements = {run.kind: run for kind in RESULT_TABLES for run in _shown(connection, named, kind)[:1]}
        yield sample_section(connection, images, catalog_counts(connection), measurements)

        for kind, runs in shown.items():
            module = _module_of(kind)
            yield from (module.section(connection, next(models)) for _ in runs)
            if module.ABSENT and not runs:
                yield Section(module.TITLE, module.ABSENT, [])
        yield from (_module_of(data.run.kind).section(connection, data, brief=True) for data in models)


def _is_comparison(named: Sequence[Run]) -> bool:
    return len(named) == 2 and named[0].kind == named[1].kind


def _shown(connection: Connection, named: Sequence[Run], kind: str) -> list[Run]:
    return [run for run in named if run.kind == kind] or find_runs(connection, kind=kind, is_current=True)


def _in_brief(connection: Connection, named: Sequence[Run], kind: str) -> list[Run]:
    """The newest of a kind's other runs."""
    shown = {run.run_id for run in _shown(connection, named, kind)}
    others = [run for run in reversed(find_runs(connection, kind=kind)) if run.run_id not in shown]
    return [] if _is_comparison(named) else others[: _module_of(kind).MOST_IN_BRIEF]


def _module_of(kind: str) -> ModuleType:
    return import_module(f"{kinds.__name__}.{kind if find_spec(f'{kinds.__name__}.{kind}') else 'plain'}")
