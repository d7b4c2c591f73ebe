"""`mock`: galaxies of known truth through the catalog's own pipeline, in a catalog of their own."""

import dataclasses
import shutil
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path
from shlex import quote
from typing import Any

from sqlalchemy import text

from catalog import Catalog, connect
from catalog.locks import held
from catalog.messages import about_mocks, aimed, log
from catalog.mocks import mock_home
from catalog.models import MODEL_KINDS
from catalog.models.samples import TooFewGalaxiesError
from catalog.runs import Run, find_runs, promote_run
from ingest.counting import counted
from ingest.files.headers import without_remarks
from ingest.mocks.design import Design, begin_set, check_together, checked_options, first_options, stored_options
from ingest.mocks.making import Maker, store_mocks
from jobs.correcting import Confirm, Removal
from jobs.measuring.driver import measure
from jobs.measuring.ledger import run_for
from jobs.mock_workers import made_by_workers
from jobs.modelling.classifying import classify
from jobs.modelling.exchange import export_run, import_run
from jobs.reporting.mocks import write_mock_page
from jobs.reporting.output import output_path
from morphology.errors import InvalidInputError, MorphcatError
from morphology.kinds import MEASUREMENT_KINDS
from morphology.recipes import Recipe
from morphology.shapelets.flags import ShapeletFlag

Range = float | Sequence[float] | str | None

_SPANS = """
    SELECT percentile_cont(ARRAY[0.02, 0.98]) WITHIN GROUP (ORDER BY sersic_mag),
        percentile_cont(ARRAY[0.02, 0.98]) WITHIN GROUP (ORDER BY sersic_re_arcsec) FROM galaxy_summary
"""
_FAINTER_MAG, _WIDER = 2.0, 1.5  # the default ranges reach so far past the catalog's, to show where it ends
_ANY_SPANS: dict[str, Any] = {"mag": (20.0, 20.0), "re": (1.0, 1.0)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Mocked:
    name: str
    home: Path  # of their catalog, which ``connect`` opens
    report: Path
    made: int
    refused: int
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        look = f"morphcat --mock {quote(self.name)}"
        refused = f"; {self.refused:,} more could not be made, and `{look} status` says why" if self.refused else ""
        query = "SELECT true_mag, sersic_mag FROM mock_truth JOIN galaxy_summary USING (galaxy_id) WHERE NOT outshone"
        said = f"Measured {counted(self.made, 'mock')}{refused}."
        return f'{said}\nReport: {self.report}\nQuery them: {look} sql "{query}"'


def mock(
    catalog: Catalog,
    name: str = "default",
    *,
    count: int | None = None,
    seed: int | None = None,
    mag: Range = None,
    re: Range = None,
    n: Range = None,
    q: Range = None,
    bulge_to_total: Range = None,
    colours: Mapping[str, float] | None = None,
    to_redshift: Range = None,
    where: str | None = None,
    replace: bool = False,
    output: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **file_options: Any,
) -> Mocked:
    """Make galaxies of known truth, measure and classify them as the catalog's are, and write a page of the results.

    They are drawn over the ranges given, with ``re`` in arcsec, or with ``to_redshift`` they are the catalog's own,
    moved. They get the PSFs and noise of the catalog's images, or with ``image`` are put into that mosaic.
    ``file_options`` describe it as in ``ingest_files``; ``band``, ``redshift`` and ``cutout_size`` need no mosaic.

    Called again with the same ``name``, it carries on, and options that are left out keep their values.
    """
    ranges = {"mag": mag, "re": re, "n": n, "q": q, "bulge_to_total": bulge_to_total, "to_redshift": to_redshift}
    given = checked_options(ranges | {"count": count, "seed": seed, "colours": colours, "where": where} | file_options)
    home = mock_home(catalog.home, name)
    with catalog.engine.connect() as connection:
        if stored_options(connection):
            raise InvalidInputError(
                "This is a set of mocks, and cannot hold another. Run `morphcat mock` without --mock."
            )
        shown = {run.kind: run for run in find_runs(connection, is_current=True)}
    page = output_path(catalog, output, f"mocks_{name}", (".html", ".htm"))
    with _turn_at(catalog, name):
        stored = _stored_options(home) if home.exists() and not replace else {}
        with without_remarks(), closing(_maker(catalog, name, stored, given, shown)) as maker:
            maker.try_out()
            if replace:
                _delete(home)
            if not home.exists():
                begin_set(home, maker.design)
            with connect(home) as mocks:
                store_mocks(mocks, maker, partial(made_by_workers, catalog, workers))
        with connect(home) as mocks:
            cautions = _measure_alike(catalog, mocks, name, shown, workers, scheduler)
            made, refused = write_mock_page(mocks, name, cautions, page)
    return Mocked(name=name, home=home, report=page, made=made, refused=refused, warnings=tuple(cautions))


def remove_mocks(catalog: Catalog, name: str, *, confirm: Confirm | None = None) -> Removal:
    """Delete a set of mocks with its database and cutouts. ``confirm`` is shown what will go, and must return True."""
    home = mock_home(catalog.home, name, must_exist=True)
    plan = Removal(f"the mocks {name!r}", {"database": 1, "cutout": sum(1 for _ in home.glob("cutouts/*/*.fits"))})
    if confirm and not confirm(plan):
        return plan
    with _turn_at(catalog, name):
        _delete(home)
    return dataclasses.replace(plan, done=True)


@contextmanager
def _turn_at(catalog: Catalog, name: str) -> Iterator[None]:
    """One job at a time has a set of mocks, and leaves no server running for it."""
    with held(catalog.engine, f"mocks {name}", waiting_message=f"Another job has the mocks {name!r}; waiting for it."):
        try:
            yield
        finally:
            Catalog(mock_home(catalog.home, name)).stop()


def _delete(home: Path) -> None:
    """The folder first loses its name, so that a deletion which is cut short leaves no half of a set."""
    Catalog(home).stop()
    shutil.rmtree(aside := home.with_name(f".{home.name}.removed"), ignore_errors=True)
    if home.exists():
        shutil.rmtree(home.rename(aside))


def _stored_options(home: Path) -> dict[str, Any]:
    with connect(home) as mocks, mocks.engine.connect() as connection:
        if options := stored_options(connection) or first_options(home):
            return options
    raise InvalidInputError(f"The mocks {home.name!r} have lost their options. Give them all again, with --replace.")


def _maker(catalog: Catalog, name: str, stored: dict[str, Any], given: dict[str, Any], shown: dict[str, Run]) -> Maker:
    settings = ChainMap(*(shown[kind].settings for kind in MEASUREMENT_KINDS if kind in shown))
    preparation = Recipe.of("morphometry", settings).preparation
    if not stored:
        check_together(given)
    if not (stored or "to_redshift" in given or _ANY_SPANS.keys() <= given.keys()):
        if not (spans := _spans(catalog)):
            with closing(Maker(catalog, Design(**_ANY_SPANS | given), preparation)) as trial:
                trial.try_out()  # what no range would mend, such as a missing zero point, is said first
            raise InvalidInputError(
                "The catalog has no measured magnitudes and sizes to take the ranges from. Give both, as in "
                "--mag 16:21 --re 1:8, with Re in arcsec."
            )
        given = spans | given
    for option in given.keys() - {"count"} if stored else ():
        if given[option] != stored.get(option):
            was = f"with {option} {stored[option]}" if option in stored else f"without that {option}"
            raise InvalidInputError(f"The mocks {name!r} were made {was}. Give these another name, or add --replace.")
    if given.get("count", inf) < stored.get("count", 0):
        raise InvalidInputError(f"The set {name!r} is of {stored['count']:,} mocks, and can only grow. Add --replace.")
    return Maker(catalog, Design(**stored | given), preparation)


def _spans(catalog: Catalog) -> dict[str, Any]:
    """The ranges of magnitude and size that cover the catalog's galaxies, if any have both."""
    with catalog.engine.connect() as connection:
        mag, re = connection.execute(text(_SPANS)).one()
    if not (mag and re):
        return {}
    sizes = tuple(float(f"{each:.2g}") for each in (re[0] / _WIDER, re[1] * _WIDER))
    return {"mag": (round(mag[0], 1), round(mag[1] + _FAINTER_MAG, 1)), "re": sizes}


def _measure_alike(
    catalog: Catalog, mocks: Catalog, name: str, shown: dict[str, Run], workers: int | None, scheduler: str | None
) -> list[str]:
    """Measure with the settings of the catalog's current runs, and apply its models. Returns what fell short."""
    cautions = []
    with mocks.engine.begin() as connection:
        for run in (shown[kind] for kind in MEASUREMENT_KINDS if kind in shown):
            promote_run(connection, run_for(connection, run.kind, run.settings).run.run_id)
            if run.algorithm_version != MEASUREMENT_KINDS[run.kind].version:
                cautions = ["The real galaxies were measured by an earlier algorithm. Run `morphcat measure`."]
    with about_mocks(name):
        for filling in measure(mocks, workers=workers, scheduler=scheduler, promote=True):
            log.info("%s", filling)
        for kind in MODEL_KINDS.values():
            if kind.kind in shown or kind.is_shipped:
                cautions += map(aimed, _apply(catalog, mocks, kind.kind, shown.get(kind.kind)))
    for caution in cautions:
        log.warning("%s", caution)
    return cautions


def _apply(catalog: Catalog, mocks: Catalog, kind: str, run: Run | None) -> Sequence[str]:
    """Classify by a run of the real catalog, or else by the shipped model. Returns what fell short."""
    try:
        if run:
            run = import_run(mocks, export_run(catalog, run.run_id)).run
            with mocks.engine.begin() as connection:
                promote_run(connection, run.run_id)
        classified = classify(mocks, run.run_id if run else kind)
    except TooFewGalaxiesError as error:
        # Its usual advice, to measure or fit in another way, would part the mocks from the real galaxies.
        ((reason, _),) = error.sample.left_out.most_common(1)
        if reason.once_fitted:
            return [str(error)]
        needs_redshift = reason.words.endswith(ShapeletFlag.NO_REDSHIFT.name or "")
        way_out = " Make them again with --redshift Z --replace." * needs_redshift
        return [f"The {kind} model can classify none of the mocks{error.sample.omissions()}.{way_out}"]
    except MorphcatError as error:
        return [f"The {kind} model was not applied. {error}"]
    log.info("%s", dataclasses.replace(classified, remarks=()))
    return classified.remarks
