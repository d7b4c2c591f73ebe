"""Sets of real galaxies beside the SDSS stamps and EFIGI: Galaxy Builder's spirals, and those of other surveys."""

import numpy as np
from astropy.io import fits
from astropy.table import Table

from benchmarks.galaxies import PIXEL_SCALE_ARCSEC
from benchmarks.scratch import scratch_catalog
from benchmarks.shared_data import DATA
from ingest.files.images import ingest_files
from morphology.images import BandImage

# What each folder's files do not say.
_SURVEYS = {
    "hst": {},
    "jwst": {},
    "pymorph": {"pixel_scale": PIXEL_SCALE_ARCSEC},
    "des": {"psf_fwhm": 1.1},
    "panstarrs": {"psf_fwhm": 1.1},
    "legacy": {"psf_fwhm": 1.3},
    "euclid": {},
    "hsc": {"pixel_scale": 0.168, "band": "g,r,i,z,y"},
}


def spirals() -> tuple[Table, list[BandImage]]:
    """The labels and images of the 131 spirals."""
    labels, bands = Table.read(DATA / "spirals" / "labels.csv"), []
    for name in labels["name"]:
        with fits.open(DATA / "spirals" / f"{name}.fits") as units:
            image, psf = (units[unit].data.astype(np.float32) for unit in ("SCI", "PSF"))
        bands.append(BandImage(image=image, psf=psf, pixel_scale_arcsec=PIXEL_SCALE_ARCSEC))
    return labels, bands


def other_surveys() -> list[BandImage]:
    """The first band of each galaxy, as ingested."""
    with scratch_catalog() as catalog:
        return [
            catalog.images(name).bands[0]
            for folder, options in _SURVEYS.items()
            for name in ingest_files(catalog, DATA / "surveys" / folder, **options).galaxy_ids
        ]
