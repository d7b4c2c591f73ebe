"""Ingest of users' stamps and label tables, against the astropy script that each replaces."""

import gzip
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.nddata import Cutout2D
from astropy.table import Table
from astropy.wcs import WCS

from benchmarks.scratch import scratch_catalog
from benchmarks.timing import Comparison, cpu_ms, print_comparisons
from catalog import Catalog
from catalog.galaxies import GalaxyRecord, upsert_galaxies
from ingest.files.images import ingest_files
from ingest.files.labels import ingest_labels
from ingest.files.psfs import psf_of_width
from jobs.memory import keep_freed_arrays

STAMPS, SIDE_PIX = 500, 128
MOSAIC_ROWS, MOSAIC_SIDE_PIX = 1000, 4200
LABEL_ROWS, LABELLED_GALAXIES = 700_000, 20_000


def comparisons() -> Iterator[Comparison]:
    keep_freed_arrays()  # as the command does
    with scratch_catalog() as catalog, tempfile.TemporaryDirectory() as folder:
        yield _stamps(catalog, Path(folder))
        yield from _mosaic(catalog, Path(folder))
        yield _labels(catalog, Path(folder))


def _stamps(catalog: Catalog, folder: Path) -> Comparison:
    rng = np.random.default_rng(0)
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.cdelt, wcs.wcs.crpix = ("RA---TAN", "DEC--TAN"), (-1.1e-4, 1.1e-4), (64, 64)
    rows = Table({"ra": rng.uniform(0, 360, STAMPS), "dec": rng.uniform(-60, 60, STAMPS)})
    rows["image"] = [str(folder / f"{index}.fits") for index in range(STAMPS)]
    for row in rows:
        wcs.wcs.crval = row["ra"], row["dec"]
        fits.writeto(row["image"], rng.standard_normal((SIDE_PIX, SIDE_PIX), np.float32), wcs.to_header())

    def peer(row: Table) -> None:
        pixels, header = fits.getdata(row["image"], header=True)
        stamp = Cutout2D(pixels, SkyCoord(row["ra"], row["dec"], unit="deg"), SIDE_PIX, WCS(header))
        fits.writeto(folder / "cut.fits", stamp.data, stamp.wcs.to_header(), overwrite=True)

    seeings = (1.2 + 0.01 * step for step in count())  # a new PSF makes each pass store every stamp again
    return Comparison(
        work="Read, place and store a stamp",
        inputs=f"{STAMPS} files of {SIDE_PIX} pixels",
        peer="astropy `Cutout2D`, no database",
        ours_ms=cpu_ms(lambda table: ingest_files(catalog, table, psf_fwhm=next(seeings)), [rows]) / STAMPS,
        peer_ms=cpu_ms(peer, list(rows)),
        target=2,
    )


def _mosaic(catalog: Catalog, folder: Path) -> Iterator[Comparison]:
    rng = np.random.default_rng(2)
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.cdelt, wcs.wcs.crval = ("RA---TAN", "DEC--TAN"), (-1.1e-4, 1.1e-4), (150, 2)
    fits.writeto(
        mosaic := folder / "mosaic.fits", rng.standard_normal((MOSAIC_SIDE_PIX,) * 2, np.float32), wcs.to_header()
    )
    fits.writeto(psf := folder / "psf.fits", psf_of_width(1.3, 0.396, 3.0))
    ra, dec = wcs.pixel_to_world_values(*rng.uniform(SIDE_PIX, MOSAIC_SIDE_PIX - SIDE_PIX, (2, MOSAIC_ROWS)))
    rows = Table({"ra": ra, "dec": dec})

    def peer(path: Path) -> None:
        with fits.open(path) as hdus:
            pixels, read_wcs = hdus[0].data, WCS(hdus[0].header)
            for index, position in enumerate(SkyCoord(ra, dec, unit="deg")):
                stamp = Cutout2D(pixels, position, SIDE_PIX + 1, read_wcs)
                fits.writeto(folder / f"cut{index}.fits", stamp.data, stamp.wcs.to_header(), overwrite=True)

    zeropoints = count(20)  # a new one makes each pass store every stamp again

    def ours(path: Path) -> None:
        ingest_files(catalog, rows, image=path, psf=psf, cutout_size=SIDE_PIX * 0.396, zeropoint=next(zeropoints))

    (packed := folder / "mosaic.fits.gz").write_bytes(gzip.compress(mosaic.read_bytes(), 1))
    for path, kind in ((mosaic, "a"), (packed, "a gzipped")):
        yield Comparison(
            work=f"Cut a stamp from {kind} mosaic and store it",
            inputs=f"{MOSAIC_ROWS:,} of {SIDE_PIX + 1} pixels, from {MOSAIC_SIDE_PIX:,}",
            peer="astropy `Cutout2D` and `writeto`, no database",
            ours_ms=cpu_ms(ours, [path]) / MOSAIC_ROWS,
            peer_ms=cpu_ms(peer, [path]) / MOSAIC_ROWS,
            target=1,
        )


def _labels(catalog: Catalog, folder: Path) -> Comparison:
    rng = np.random.default_rng(1)
    ra, dec = rng.uniform(0, 360, LABEL_ROWS), rng.uniform(-10, 70, LABEL_ROWS)
    lines = map("{:.6f},{:.6f},{}".format, ra, dec, rng.choice(["elliptical", "spiral", "uncertain"], LABEL_ROWS))
    (folder / "labels.csv").write_text("\n".join(["ra,dec,label", *lines]))
    with catalog.engine.begin() as connection:
        upsert_galaxies(
            connection, [GalaxyRecord(name=f"g{i}", ra=ra[i], dec=dec[i]) for i in range(LABELLED_GALAXIES)]
        )
    known = SkyCoord(ra[:LABELLED_GALAXIES], dec[:LABELLED_GALAXIES], unit="deg")

    def peer(path: Path) -> object:
        table = Table.read(path)
        nearest, apart, _ = known.match_to_catalog_sky(SkyCoord(table["ra"], table["dec"], unit="deg"))
        return table["label"][nearest[apart < 3 * units.arcsec]]

    return Comparison(
        work="Read, match by position and store labels",
        inputs=f"{LABEL_ROWS:,} rows, {LABELLED_GALAXIES:,} galaxies",
        peer="astropy `match_to_catalog_sky`, no database",
        ours_ms=cpu_ms(lambda path: ingest_labels(catalog, path, "benchmark"), [folder / "labels.csv"]),
        peer_ms=cpu_ms(peer, [folder / "labels.csv"]),
        target=2,
    )


if __name__ == "__main__":
    print_comparisons(comparisons())
