"""The galaxies that still need cutouts, read from the catalog a field at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import hypot, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Row, Text, cast, func, select, text

from catalog import Catalog
from catalog.schema.galaxies import cutout, galaxy, ingest_failure, input_version
from catalog.schema.measurements import failure
from catalog.schema.observations import photometry
from catalog.schema.sdss import sdss_field, sdss_galaxy, sdss_member
from ingest.sdss.survey import ORIGIN, PIXEL_ARCSEC, Field
from ingest.surveys import archives
from morphology.images import CatalogMoments

_GALAXIES_AT_A_TIME = 500
_LEAST_RADIUS_ARCSEC = 3.0  # what the pipeline itself falls back on
_FLATTEST_AXIS_RATIO = 0.25
_OTHER_ARCHIVES = [archive.origin for archive in archives() if archive.origin != ORIGIN]

GALAXIES = sdss_galaxy.join(galaxy).outerjoin(input_version, input_version.c.input_id == galaxy.c.input_id)
KEPT_BANDS = (
    select(func.string_agg(cutout.c.band, ""))
    .where(cutout.c.checksum == input_version.c.checksum)
    .where(cutout.c.band == func.any(func.string_to_array(sdss_galaxy.c.cut_bands, None)))
    .where(*(~func.coalesce(cutout.c.origin, "").startswith(each) for each in _OTHER_ARCHIVES))
    .label("kept_bands")
)
"""The bands that were cut for one of GALAXIES, less any since removed, or replaced by another archive's."""


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Target:
    row: Row[Any]  # of galaxy and sdss_galaxy
    photometry: dict[str, Row[Any]]  # by band

    @property
    def field(self) -> Field:
        return Field(self.row.run, self.row.camcol, self.row.field)

    @property
    def radius_pix(self) -> float:
        """The Petrosian radius along the major axis, as nearly as the survey's circular radii give it."""
        sizes = self.photometry["r"]
        circular = max(sizes.petro_radius_arcsec or 0, sizes.petro_r90_arcsec or 0, _LEAST_RADIUS_ARCSEC)
        return circular / PIXEL_ARCSEC / sqrt(min(max(self.row.axis_ratio or 1, _FLATTEST_AXIS_RATIO), 1))

    def colour_mag(self, bands: str) -> float:
        blue, red = (self.photometry[band].model_mag for band in bands)
        return 0 if blue is None or red is None else min(max(blue - red, -1), 3)

    def moments(self, band: str) -> CatalogMoments | None:
        """None where the pipeline's values are missing or impossible, as they often are in u."""
        row = self.photometry[band]
        size, e1, e2 = row.moment_size_pix2, row.moment_e1, row.moment_e2
        if None in (size, e1, e2) or size <= 0 or hypot(e1, e2) >= 1:
            return None
        return CatalogMoments(size_pix2=size, e1=e1, e2=e2)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class FieldWork:
    field: Field
    targets: list[Target]
    calibration: dict[str, Row[Any]]  # rows of sdss_field, by band


def is_cut(catalog: Catalog, bands: str, kept_bands: str | None, checksum: str | None) -> bool:
    """Whether a galaxy has these bands from SDSS, in a file that is still there."""
    return set(bands) <= set(kept_bands or "") and checksum is not None and catalog.cutouts.path(checksum).exists()


def galaxies_to_cut(
    catalog: Catalog, membership: dict[str, int], bands: str, is_to_redo: Callable[[Field], bool]
) -> NDArray[np.int64]:
    """The galaxy_ids of a listing whose cutouts are lacking, damaged or stale, in order along the scans."""
    place = sdss_galaxy.c
    damaged = galaxy.c.input_id.in_(select(failure.c.input_id).where(failure.c.cause == "cutout"))
    refused = cast(galaxy.c.objid, Text).in_(select(ingest_failure.c.item).where(ingest_failure.c.origin == ORIGIN))
    stale = (place.cut_digest.is_distinct_from(place.listed_digest) | damaged | refused).label("stale")
    field = (place.run, place.camcol, place.field)
    query = (
        select(galaxy.c.galaxy_id, stale, KEPT_BANDS, input_version.c.checksum, *field)
        .select_from(GALAXIES.join(sdss_member, sdss_member.c.galaxy_id == galaxy.c.galaxy_id))
        .where(*(sdss_member.c[name] == value for name, value in membership.items()))
        .order_by(*field, galaxy.c.objid)
    )
    with catalog.engine.connect() as connection:
        connection.execute(text("SET LOCAL cursor_tuple_fraction = 1"))  # plan to read every row
        rows = connection.execute(query.execution_options(yield_per=20_000))
        wanted = (
            galaxy_id
            for galaxy_id, is_stale, kept_bands, checksum, *numbers in rows
            if is_stale or is_to_redo(Field(*numbers)) or not is_cut(catalog, bands, kept_bands, checksum)
        )
        return np.fromiter(wanted, np.int64)


def field_work(catalog: Catalog, galaxy_ids: NDArray[np.int64]) -> Iterator[FieldWork]:
    for field, targets in groupby(_targets(catalog, galaxy_ids), key=lambda target: target.field):
        query = select(sdss_field).filter_by(run=field.run, camcol=field.camcol, field=field.number)
        with catalog.engine.connect() as connection:
            calibration = {row.band: row for row in connection.execute(query)}
        yield FieldWork(field=field, targets=list(targets), calibration=calibration)


def _targets(catalog: Catalog, galaxy_ids: NDArray[np.int64]) -> Iterator[Target]:
    query = select(sdss_galaxy, KEPT_BANDS, input_version.c.checksum, galaxy.c.objid, galaxy.c.ra, galaxy.c.dec)
    query = query.select_from(GALAXIES)
    for start in range(0, len(galaxy_ids), _GALAXIES_AT_A_TIME):
        some = galaxy_ids[start : start + _GALAXIES_AT_A_TIME].tolist()
        bands: dict[int, dict[str, Row[Any]]] = {}
        with catalog.engine.connect() as connection:
            for row in connection.execute(select(photometry).where(photometry.c.galaxy_id.in_(some))):
                bands.setdefault(row.galaxy_id, {})[row.band] = row
            rows = {row.galaxy_id: row for row in connection.execute(query.where(galaxy.c.galaxy_id.in_(some)))}
        yield from (Target(row=rows[key], photometry=bands[key]) for key in some if key in rows)
