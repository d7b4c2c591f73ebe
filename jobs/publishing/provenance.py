"""What a release was made from: its images, runs and models."""

from collections.abc import Collection, Sequence
from datetime import UTC
from typing import Any

from sqlalchemy import Connection, distinct, exists, func, select

from catalog.models import MODEL_KINDS
from catalog.models.base import SHIPPED
from catalog.models.stored import record_of
from catalog.runs import Run, find_runs
from catalog.schema.galaxies import bandpass, cutout, galaxy
from catalog.schema.measurements import morphometry
from catalog.schema.mocks import mock_design
from catalog.schema.runs import run_dependency
from catalog.summary import is_current
from jobs.publishing.discretion import Discretion
from jobs.publishing.tables import IMAGES, among, image_source
from morphology.preparation.flags import MorphFlag


def image_sources(connection: Connection, ids: Sequence[int]) -> list[dict[str, Any]]:
    assumed = exists().where(
        is_current(morphometry, morphometry.name), morphometry.c.flags.bitwise_and(MorphFlag.PSF_ASSUMED.value) != 0
    )
    query = (
        select(
            image_source().label("source"),
            func.count(distinct(galaxy.c.galaxy_id)).label("galaxies"),
            func.array_agg(distinct(cutout.c.band)).label("bands"),
            func.min(cutout.c.pixel_scale_arcsec).label("finest_pixel_arcsec"),
            func.max(cutout.c.pixel_scale_arcsec).label("coarsest_pixel_arcsec"),
            func.bool_or(cutout.c.ebv_mag.is_not(None)).label("has_ebv"),
            func.count(distinct(galaxy.c.galaxy_id)).filter(assumed).label("with_assumed_psf"),
        )
        .select_from(IMAGES)
        .where(among(ids))
        .group_by("source")
        .order_by("source")
    )
    bands = connection.scalars(select(bandpass.c.band).order_by(bandpass.c.wavelength_um, bandpass.c.band)).all()
    places = {band: place for place, band in enumerate(bands)}
    return [
        row._asdict() | {"bands": [Discretion.datum(b) for b in sorted(row.bands, key=lambda b: places.get(b, -1))]}
        for row in connection.execute(query)
    ]


def runs_behind(connection: Connection, kinds: Collection[str], discretion: Discretion) -> list[dict[str, Any]]:
    """The current runs of these kinds, and those that they were made from."""
    runs = {run.run_id: run for run in find_runs(connection)}
    needs: dict[int, list[int]] = {}
    for run_id, needed in connection.execute(select(run_dependency)):
        needs.setdefault(run_id, []).append(needed)
    used = [run.run_id for run in runs.values() if run.is_current and run.kind in kinds]
    for run_id in used:  # which grows as it is read
        used += [needed for needed in needs.get(run_id, ()) if needed not in used]
    return [
        _facts(connection, runs[each], [runs[n].name for n in needs.get(each, ())], discretion) for each in sorted(used)
    ]


def _facts(connection: Connection, run: Run, reads: list[str], discretion: Discretion) -> dict[str, Any]:
    facts = {name: getattr(run, name) for name in ("kind", "algorithm_version", "is_current", "libraries")}
    facts["begun"] = f"{run.created_at.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"
    facts |= discretion.settings({"name": run.name, "settings": run.settings, "reads": reads})
    if run.kind in MODEL_KINDS:
        model = record_of(connection, run)
        made = "shipped" if model.fingerprint.startswith(SHIPPED) else "imported" if model.imported else "fitted here"
        facts["model"] = {"origin": made, "fingerprint": model.fingerprint}
        facts["model"]["measurement"] = discretion.settings(model.measurement)
    return facts


def mock_options(connection: Connection, discretion: Discretion) -> dict[str, Any]:
    """Those of `morphcat mock`, less the mosaic's, which name files. A real catalog has none."""
    options: dict[str, Any] = dict(connection.execute(select(mock_design).order_by("option")).all())
    options.pop("mosaic", None)
    return discretion.settings(options)
