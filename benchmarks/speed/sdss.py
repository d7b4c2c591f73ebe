"""One real field, from the stand-in's frames to stored five-band cutouts, beside astroquery with Cutout2D.

The peer is handed the field once and the galaxies' positions and sizes, and stores pixels only. Our time also covers
the catalog queries, noise maps, PSFs, masks and PostgreSQL's own CPU. Neither side starts with a cache.
"""

import contextlib
import logging
import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import psutil
from astropy.io import fits
from astropy.nddata import Cutout2D
from astropy.table import Table
from astropy.wcs import WCS, FITSFixedWarning
from astroquery.sdss import SDSS, conf

from benchmarks.scratch import postmaster, rows, scratch_catalog
from benchmarks.stand_in import FIELD_CONE
from benchmarks.stand_in.apart import stand_in_apart
from benchmarks.timing import Comparison, print_comparisons
from catalog import Catalog
from catalog.messages import log
from ingest.sdss.request import SdssRequest, ingest_sdss
from jobs.memory import keep_freed_arrays

REPEATS = 2


def comparisons() -> Iterator[Comparison]:
    keep_freed_arrays()  # as the command does
    log.setLevel(logging.WARNING)
    with stand_in_apart(), scratch_catalog() as catalog:
        for max_r_mag in (17.3, 20):  # the main sample has about three galaxies to a field
            yield _compare(catalog, SdssRequest(cone=FIELD_CONE, max_r_mag=max_r_mag, refresh=True))


def _compare(catalog: Catalog, request: SdssRequest) -> Comparison:
    ours_s, peer_s = [], []
    for _ in range(1 + REPEATS):  # the first round finishes imports
        rows(catalog, "DELETE FROM galaxy")
        for file in catalog.cutouts.folder.glob("*/*.fits"):
            file.unlink()
        start = _cpu_s(catalog)
        ingest_sdss(catalog, request)
        ours_s.append(_cpu_s(catalog) - start)

        sizes = "SELECT ra, dec, width_pix FROM galaxy JOIN input USING (input_id) JOIN cutout USING (checksum)"
        galaxies = rows(catalog, f"{sizes} WHERE band = 'r'")
        start = time.process_time()
        _cut_with_astroquery(galaxies, catalog.home)
        peer_s.append(time.process_time() - start)
    return Comparison(
        work="One field from frames to stored five-band cutouts",
        inputs=f"SDSS 94-1-12, {len(galaxies)} galaxies",
        peer="astroquery get_images, Cutout2D",
        ours_ms=1e3 * sum(ours_s[1:]) / REPEATS,
        peer_ms=1e3 * sum(peer_s[1:]) / REPEATS,
        target=3.5,
    )


def _cpu_s(catalog: Catalog) -> float:
    server = postmaster(catalog)
    total = time.process_time() + sum(server.cpu_times()[:4])  # with that of its children that have ended
    for child in server.children():
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:2])
    return total


def _cut_with_astroquery(galaxies: list[tuple[float, float, int]], folder: Path) -> None:
    field = Table(rows=[(94, 301, 1, 12)], names=["run", "rerun", "camcol", "field"])
    with conf.set_temp("sas_baseurl", os.environ["MORPHCAT_SAS_URL"]), warnings.catch_warnings():
        warnings.simplefilter("ignore", FITSFixedWarning)
        files = SDSS.get_images(matches=field, band="ugriz", data_release=17, cache=False, show_progress=False)
        frames = [(file[0].data, WCS(file[0].header)) for file in files]
    for number, (ra, dec, side) in enumerate(galaxies):
        stamps = [Cutout2D(image, wcs.world_to_pixel_values(ra, dec), side, wcs=wcs) for image, wcs in frames]
        bands = [fits.ImageHDU(stamp.data, stamp.wcs.to_header()) for stamp in stamps]
        fits.HDUList([fits.PrimaryHDU(), *bands]).writeto(folder / f"peer-{number}.fits", overwrite=True)


if __name__ == "__main__":
    print_comparisons(comparisons())
