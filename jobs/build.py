"""The main job in one call: ingest, measure, fit and report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote
from typing import Any

from catalog import Catalog
from catalog.messages import log
from catalog.models import MODEL_KINDS
from catalog.runs import current_run
from catalog.schema.measurements import RESULT_TABLES
from ingest.fetching.request import Request
from ingest.files.images import ingest_files
from ingest.surveys import archive_named, archives
from jobs.measuring.driver import measure
from jobs.modelling.classifying import classify
from jobs.modelling.fitting import fit
from jobs.reporting.report import write_report
from morphology.errors import InvalidInputError, MorphcatError
from morphology.recipes import check_settings

DEFAULT_SELECTION = archives()[0].for_build()


@dataclass(frozen=True, slots=True)
class Built:
    report: Path
    runs: dict[str, str] = field(default_factory=dict)  # the run's name, by stage
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by stage

    def __str__(self) -> str:
        lines = [f"Made the {stage}: `morphcat runs show {quote(run)}`" for stage, run in self.runs.items()]
        fits = {
            stage: f"{stage} (`morphcat fit {kind.kind}{f' --preset {preset}' if preset else ''}`)"
            for kind in MODEL_KINDS.values()
            for stage, preset in kind.stages.items()
            if stage in self.skipped and not kind.is_shipped
        }
        lines += [f"Could not give the {stage}: {why}" for stage, why in self.skipped.items() if stage not in fits]
        if fits:
            lines.append(f"Not fitted yet; each command says what it needs: {', '.join(fits.values())}.")
        return "\n".join(lines)


def build(
    catalog: Catalog,
    source: Request | str | Path | Sequence[str | Path] = DEFAULT_SELECTION,
    *,
    survey: str | None = None,
    file_options: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Built:
    """Store galaxies, measure them, give them Hubble types, fit the other models and write the report.

    ``source`` is a table or folder of images, or a request such as ``SdssRequest(sample="kelly", limit=300)``. With
    ``survey``, it is a table of names or positions to fetch from that archive. ``file_options`` are those of
    ``ingest_files``: with ``{"detect": True}``, the source is one or more mosaics.

    ``options`` are those of ``measure``, and ``labels``, the sources of labels for the fits. New runs become current
    only with ``promote=True``. The result has the ``report``'s path, the ``runs`` made and the fits ``skipped``.
    """
    check_settings(settings or {}, list(RESULT_TABLES))  # before a download that may take hours
    if survey:
        archive = archive_named(survey)
        if not isinstance(source, Request):
            source, file_options = archive.for_targets(source, **(file_options or {})), None
        elif not isinstance(source, archive):
            raise InvalidInputError(f"Give a table of the names or positions to fetch from {archive.origin}.")
    if not isinstance(source, Request):
        log.info("%s", ingest_files(catalog, source, **(file_options or {})))
    elif file_options:
        raise InvalidInputError(f"{', '.join(file_options)} can only describe a table or folder of your own images.")
    else:
        log.info("%s", source.ingest(catalog))
    return analyse(catalog, settings=settings, **options)


def analyse(catalog: Catalog, *, labels: str | None = None, promote: bool = False, **measuring: Any) -> Built:
    """Measure, fit each kind of model or apply the shipped one, and write the report.

    A fit that the catalog cannot support is skipped, with its reason. ``measuring`` are the options of ``measure``.
    Without ``promote``, runs that were current stay so, and their models classify the new galaxies.
    """
    measured = {}
    for filling in measure(catalog, promote=promote, **measuring):
        log.info("%s", filling)
        measured[filling.run.kind] = filling.run.name
    runs, skipped, reported = {}, {}, []
    for kind in MODEL_KINDS.values():
        source = measured[kind.measurement_kind]
        for stage, preset in kind.stages.items():
            try:
                if kind.is_shipped:
                    log.info("%s", applied := classify(catalog, kind.kind, measurement=source))
                    runs[stage] = applied.run_name
                else:
                    choices: dict[str, Any] = {
                        "measurement": source,
                        "labels": labels,
                        "promote": promote and not preset,
                    }
                    runs[stage] = fit(catalog, kind, preset=preset, **choices).run.name
            except MorphcatError as error:
                skipped[stage] = str(error)
        made = [runs[stage] for stage in kind.stages if stage in runs][:1]
        _keep_current_model_whole(catalog, kind.kind, *made)
        reported += [] if kind.is_shipped else made
    return Built(write_report(catalog, runs=reported), runs, skipped)


def _keep_current_model_whole(catalog: Catalog, kind: str, fitted: str | None = None) -> None:
    with catalog.engine.connect() as connection:
        shown = current_run(connection, kind)
    if shown is None or shown.name == fitted:
        return
    try:
        log.info("%s", classify(catalog, shown.run_id))
    except MorphcatError as error:
        log.warning("Run %s could not classify the new galaxies: %s", shown.name, error)
    if fitted:
        log.info("galaxy_summary still shows %s. `morphcat runs promote %s` changes that.", shown.name, quote(fitted))
