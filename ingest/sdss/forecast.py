"""What a selection would cost and yield, without storing anything."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from sqlalchemy import select

from catalog import Catalog
from catalog.messages import progress
from catalog.schema.galaxies import galaxy, input_version
from ingest.counting import size_in_words
from ingest.sdss.details import fetch_details
from ingest.sdss.listing import Listing
from ingest.sdss.quantities import DISTANCE_AND_SEEING
from ingest.sdss.request import SdssRequest
from ingest.sdss.rows import sound_redshift
from ingest.sdss.skyserver import SkyServer
from ingest.sdss.targets import GALAXIES, KEPT_BANDS, is_cut
from morphology.cosmology import kpc_per_arcsec
from morphology.shapelets.settings import ShapeletSettings

# Means over 16 frames, 5 masks and 3 psField files of the archive.
BAND_BYTES = 3_330_000 + 120_000
PSF_BYTES = 590_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Forecast:
    already_stored: int
    fields: int
    download_bytes: int
    without_redshift: int
    resolution_kpc: float
    too_distant: int  # the seeing in some band is wider than the shapelets' resolution
    resolution_for_most_kpc: float  # would take in 95% of the galaxies
    resolution_for_all_kpc: float

    def __str__(self) -> str:
        size = size_in_words(self.download_bytes)
        lines = [
            f"Already in the catalog: {self.already_stored:,}. Fields to fetch: {self.fields:,}, about {size}.",
            f"Too distant for {self.resolution_kpc:g} kpc shapelets, by the survey's seeing: {self.too_distant:,}.",
        ]
        if self.too_distant:
            lines[-1] += f" `--set shapelets.resolution={self.resolution_for_all_kpc:g}kpc` would include them all"
            most = self.resolution_for_most_kpc
            is_choice = self.resolution_kpc < most < self.resolution_for_all_kpc
            lines[-1] += f", and {most:g}kpc 95% of the selection." if is_choice else "."
        if self.without_redshift:
            lines.append(
                f"Without a sound redshift: {self.without_redshift:,}. Their shapelets need a target in arcseconds, "
                "such as `--set shapelets.resolution=2arcsec`."
            )
        return "\n".join(lines)


def forecast(catalog: Catalog, server: SkyServer, listing: Listing, request: SdssRequest) -> Forecast:
    fields: set[tuple[int, int, int]] = set()
    stored = 0
    seeing_kpc = [np.empty(0)]
    with progress("Reading redshifts and seeing", listing.taken) as advance:
        for page in listing.pages:
            galaxies = fetch_details(server, page, DISTANCE_AND_SEEING)
            done = set() if request.refresh else _already_cut(catalog, list(galaxies), request.bands)
            stored += len(done)
            fields.update((row["run"], row["camcol"], row["field"]) for key, row in galaxies.items() if key not in done)
            redshifts = np.array([sound_redshift(row) for row in galaxies.values()], dtype=float)
            seeing = [max(row[f"psf_fwhm_arcsec_{band}"] or 0 for band in request.bands) for row in galaxies.values()]
            seeing_kpc.append(kpc_per_arcsec(redshifts) * seeing)
            advance(len(galaxies))
    widths = np.concatenate(seeing_kpc)
    known = widths[~np.isnan(widths)]
    resolution_kpc, _ = ShapeletSettings().target
    most, every = (ceil(10 * width) / 10 for width in np.quantile(known if known.size else [0], [0.95, 1]))
    return Forecast(
        already_stored=stored,
        fields=len(fields),
        download_bytes=len(fields) * (len(request.bands) * BAND_BYTES + PSF_BYTES),
        without_redshift=widths.size - known.size,
        resolution_kpc=resolution_kpc,
        too_distant=int((known > resolution_kpc).sum()),
        resolution_for_most_kpc=most,
        resolution_for_all_kpc=every,
    )


def _already_cut(catalog: Catalog, objids: list[int], bands: str) -> set[int]:
    query = select(galaxy.c.objid, KEPT_BANDS, input_version.c.checksum).where(galaxy.c.objid.in_(objids))
    with catalog.engine.connect() as connection:
        rows = connection.execute(query.select_from(GALAXIES))
        return {objid for objid, *cut in rows if is_cut(catalog, bands, *cut)}
