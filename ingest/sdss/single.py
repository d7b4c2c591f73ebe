"""One galaxy, cut from SkyServer's values as they come and not from the catalog's rows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ingest.fetching.downloads import open_files
from ingest.fetching.job import DOWNLOADS, service_of
from ingest.fetching.targets import read_targets
from ingest.sdss.by_position import list_targets
from ingest.sdss.details import Values, fetch_details
from ingest.sdss.imaging import new_galaxy, start_cutting
from ingest.sdss.quantities import DISTANCE_AND_SEEING, FIELD_NAMES, PHOTOMETRY, PHOTOMETRY_NAMES
from ingest.sdss.request import SdssRequest
from ingest.sdss.rows import axis_ratio, in_band, sound_redshift
from ingest.sdss.skyserver import SkyServer
from ingest.sdss.survey import BANDS
from ingest.sdss.targets import FieldWork, Target
from ingest.store import NewGalaxy
from morphology.errors import InvalidInputError


def fetch_one(request: SdssRequest, scratch: Path) -> NewGalaxy:
    server, service, targets = SkyServer(), service_of(request), read_targets(request.targets, request.columns)
    targets.locate(scratch)
    targets.only()
    listing = list_targets(server, request, targets)
    if not listing.targets:
        raise InvalidInputError(next(iter(listing.unmatched.values()), "The galaxy fails the selection's cuts."))
    ((objid, asked),), (page,) = listing.targets.items(), listing.pages
    values, spectrum = (fetch_details(server, page, what)[objid] for what in (PHOTOMETRY, DISTANCE_AND_SEEING))
    row: Any = SimpleNamespace(objid=objid, axis_ratio=axis_ratio(values), **values)
    target = Target(row=row, photometry=_by_band(values, PHOTOMETRY_NAMES))
    work = FieldWork(field=target.field, targets=[target], calibration=_by_band(values, FIELD_NAMES))
    cutouts = []
    with ThreadPoolExecutor(DOWNLOADS) as pool:
        try:
            for band in start_cutting(open_files(request, service, scratch), request.bands, pool, work):
                if isinstance(cutout := band.result()[0], InvalidInputError):
                    raise cutout
                cutouts.append(cutout)
        finally:
            service.abandoned.set()
    record = replace(asked.record, ra=row.ra, dec=row.dec, redshift=sound_redshift(spectrum), redshift_source="sdss")
    return replace(new_galaxy(target, cutouts), record=record)


def _by_band(values: Values, names: tuple[str, ...]) -> dict[str, Any]:
    return {band: SimpleNamespace(**in_band(values, names, band)) for band in BANDS}
