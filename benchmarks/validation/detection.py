"""What `--detect` finds on SDSS's frames and on mosaics of EFIGI's galaxies, for docs/validation/detection.md."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS

from benchmarks import efigi, mosaics
from benchmarks.scratch import rows, scratch_catalog
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from catalog import Catalog
from ingest.files.images import ingest_files
from ingest.sky import separation_arcsec
from jobs.measuring.driver import measure
from jobs.modelling.classifying import classify

FAINTEST_R_MAG, SAME_ARCSEC = 20, 2.0
LARGE = {
    # The field, the middle, and the ellipse: its semi-axes in arcsec and its position angle.
    "NGC 5866": ("006122-1-0013", 226.622917, 55.763222, 140, 57, 128),
    "The spiral of 3184-2-169": ("003184-2-0169", 244.4462, 40.30803, 20, 20, 0),
    "The pair of 3918-3-213": ("003918-3-0213", 229.5255, 42.74586, 30, 30, 0),
}
_CENTRE_OVER_R25 = 0.25


def frame(field: str) -> Path:
    return DATA / "sdss" / field / f"frame-r-{field}.fits.bz2"


def detected(catalog: Catalog, mosaic: Path, typing: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """The (ra, dec) of each galaxy that the catalog then has, and whether it has a Hubble type."""
    ingest_files(catalog, mosaic, detect=True)
    if typing:
        measure(catalog, only="appearance", workers=1)
        classify(catalog, "hubble")
    found = np.array(rows(catalog, 'SELECT ra, "dec", hubble_type IS NOT NULL FROM galaxy_summary'), float)
    return found[:, :2], found[:, 2] > 0


def against_sdss(catalog: Catalog) -> dict[str, np.ndarray]:
    """For each of SDSS's galaxies or stars to r = 20 in field 94-1-12, whether it passes."""
    places, is_typed = detected(catalog, frame("000094-1-0012"))
    objects = fits.getdata(DATA / "sdss/000094-1-0012/photoObj-000094-1-0012.fits")
    objects = objects[(objects["MODE"] == 2) & (objects["MODELMAG"][:, 2] < FAINTEST_R_MAG)]
    is_same = separation_arcsec(objects["RA"][:, None], objects["DEC"][:, None], *places.T) < SAME_ARCSEC
    galaxies, stars = (is_same[objects["OBJC_TYPE"] == kind] for kind in (3, 6))
    return {
        "Galaxies found": galaxies.any(axis=1),
        "Stars left out": ~stars.any(axis=1),
        "Stars with no type": ~stars[:, is_typed].any(axis=1),
    }


def galaxies_in(catalog: Catalog, name: str) -> int:
    field, ra, dec, a, b, angle = LARGE[name]
    places, _ = detected(catalog, frame(field), typing=False)
    east, north = 3600 * (places - (ra, dec)).T * [[np.cos(np.radians(dec))], [1]]
    offsets = (north + 1j * east) * np.exp(-1j * np.radians(angle))
    return np.count_nonzero(np.hypot(offsets.real / a, offsets.imag / b) < 1)


@dataclass(frozen=True, slots=True)
class EfigiScore:
    """For each galaxy."""

    is_found: np.ndarray
    is_typed: np.ndarray
    has_second: np.ndarray  # another galaxy is stored inside its R25 ellipse
    has_typed_second: np.ndarray


def on_efigi(catalog: Catalog, galaxies: Table, condition: efigi.Condition, seed: int) -> EfigiScore:
    mosaic = mosaics.efigi_mosaic(list(galaxies["PGCname"]), condition, seed)
    fits.writeto(path := catalog.home / "efigi.fits", mosaic.pixels, mosaics.header())
    places, is_typed = detected(catalog, path)
    pixels = WCS(mosaics.header()).all_world2pix(places, 0)
    is_inside = mosaic.radii(pixels) < 1
    apart = np.linalg.norm(pixels - mosaic.centres[:, None], axis=2)
    is_found = apart.min(axis=1) < _CENTRE_OVER_R25 * mosaics.R25_PIX / condition.binning
    is_own_typed = is_found & is_typed[apart.argmin(axis=1)]
    return EfigiScore(is_found, is_own_typed, is_inside.sum(axis=1) > 1, is_inside[:, is_typed].sum(axis=1) > 1)


def _sdss_rows() -> Iterator[list[str]]:
    with scratch_catalog() as catalog:
        for title, passes in against_sdss(catalog).items():
            yield [title, f"{passes.sum()} of {passes.size}, {passes.mean():.1%}"]
        for name in LARGE:
            yield [name, f"{galaxies_in(catalog, name)}"]


def _efigi_rows(galaxies: Table, seed: int) -> Iterator[list[str]]:
    alone = galaxies["Contamination"] == 0
    for condition in efigi.CONDITIONS:
        with scratch_catalog() as catalog:
            score = on_efigi(catalog, galaxies, condition, seed)
        shares = (score.is_found, score.is_typed, score.has_second[alone], score.has_second, score.has_typed_second)
        yield [condition.name, f"{len(galaxies)} ({alone.sum()})", *(f"{each.mean():.1%}" for each in shares)]


if __name__ == "__main__":
    tuning = int("--tuning" in sys.argv)  # the other half of EFIGI, and other noise
    if not tuning:
        print_table(["SDSS", "Result"], _sdss_rows())
    headings = ["Found", "Found and typed", "Shredded", "A second galaxy", "A second with a type"]
    print_table(["Seen", "Galaxies (alone)", *headings], _efigi_rows(efigi.attributes()[tuning::2], tuning))
