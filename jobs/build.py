"""The main job in one call: ingest, measure, fit and report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from catalog import Catalog
from catalog.messages import log
from catalog.runs import current_run
from catalog.schema.measurements import RESULT_TABLES
from ingest.files import ingest_files
from ingest.sdss import SdssRequest, ingest_sdss
from jobs.measuring.driver import measure
from jobs.measuring.recipes import check_settings
from jobs.modelling import classify, fit_gmm, fit_lda
from jobs.reporting import write_report
from morphology.errors import InvalidInputError, MorphcatError

DEFAULT_SELECTION = SdssRequest(sample="kelly", limit=300)


@dataclass(frozen=True, slots=True)
class Built:
    report: Path
    runs: dict[str, str] = field(default_factory=dict)  # the run's name, by stage
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by stage


def build(
    catalog: Catalog,
    source: SdssRequest | str | Path = DEFAULT_SELECTION,
    *,
    file_options: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Built:
    """Ingest an SDSS selection, or a table or folder of images, and go on as ``analyse`` does.

    ``file_options`` are those of ``ingest_files``.
    """
    check_settings(settings or {}, list(RESULT_TABLES))  # before a download that may take hours
    if not isinstance(source, SdssRequest):
        log.info("%s", ingest_files(catalog, source, **(file_options or {})))
    elif file_options:
        raise InvalidInputError(f"{', '.join(file_options)} can only describe a table or folder of your own images.")
    else:
        log.info("%s", ingest_sdss(catalog, source))
    return analyse(catalog, settings=settings, **options)


def analyse(catalog: Catalog, *, labels: str | None = None, promote: bool = False, **measuring: Any) -> Built:
    """Measure, fit the default mixture, the paper's mixture and the discriminant, and write the report.

    A fit that the catalog cannot support is skipped, with its reason. ``measuring`` are the options of ``measure``.
    Without ``promote``, runs that were current stay so, and their models classify the new galaxies.
    """
    measured = {}
    for filling in measure(catalog, promote=promote, **measuring):
        log.info("%s", filling)
        measured[filling.run.kind] = filling.run.name
    fits: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {
        "mixture": (fit_gmm, {"measurement": measured["shapelets"], "promote": promote}),
        "paper's mixture": (fit_gmm, {"measurement": measured["shapelets"], "preset": "kelly"}),
        "discriminant": (fit_lda, {"measurement": measured["morphometry"], "promote": promote}),
    }
    runs, skipped = {}, {}
    reported: dict[str, str] = {}
    for stage, (fit, choices) in fits.items():
        try:
            made = fit(catalog, labels=labels, **choices).run
        except MorphcatError as error:
            skipped[stage] = str(error)
        else:
            runs[stage] = made.name
            reported.setdefault(made.kind, made.name)
    for kind in ("gmm", "lda"):
        _keep_current_model_whole(catalog, kind, reported.get(kind))
    return Built(write_report(catalog, runs=tuple(reported.values())), runs, skipped)


def _keep_current_model_whole(catalog: Catalog, kind: str, fitted: str | None) -> None:
    with catalog.engine.connect() as connection:
        shown = current_run(connection, kind)
    if shown is None or shown.name == fitted:
        return
    try:
        log.info("%s", classify(catalog, shown.name))
    except MorphcatError as error:
        log.warning("Run %s could not classify the new galaxies: %s", shown.name, error)
    if fitted:
        log.info("galaxy_summary still shows %s. `morphcat runs promote %s` changes that.", shown.name, fitted)
