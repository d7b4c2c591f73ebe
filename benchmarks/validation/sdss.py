"""SDSS ingest against the survey's own measurements of field 94-1-12, and its memory while paging.

python -m benchmarks.validation.sdss              the real field
python -m benchmarks.validation.sdss paging [N]   N made-up catalog rows (700,000)
"""

import logging
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

import galsim
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from benchmarks.scratch import rows, scratch_catalog, value
from benchmarks.stand_in import FIELD_CONE, StandIn
from benchmarks.stand_in.apart import stand_in_apart
from benchmarks.stand_in.contents import photo_objects
from benchmarks.tables import print_table
from catalog import Catalog
from catalog.messages import log
from ingest.sdss.request import SdssRequest, ingest_sdss
from morphology.images import BandImage
from morphology.preparation.psf import centred_psf, psf_fwhm_pix

BANDS = "ugriz"
Cutouts = dict[int, tuple[BandImage, ...]]


def survey_rows() -> dict[int, np.void]:
    return {int(row["OBJID"]): row for row in photo_objects()}


def ingest_field(catalog: Catalog, stand_in: StandIn) -> tuple[Cutouts, Cutouts]:
    """Cutouts of the galaxies to r = 20, and of the unsaturated stars that are bright enough to centre in u."""
    stars = [
        objid
        for objid, row in survey_rows().items()
        if (row["MODE"], row["OBJC_TYPE"]) == (2, 6) and row["PSFMAG"][0] < 19.5 and row["PSFMAG"].min() > 14.5
    ]
    stand_in.execute(f"UPDATE PhotoObjAll SET type = 3 WHERE objID IN ({','.join(map(str, stars))})")
    ingest_sdss(catalog, SdssRequest(cone=FIELD_CONE))
    stored = rows(catalog, "SELECT objid, checksum FROM galaxy JOIN input USING (input_id)")
    cutouts = {objid: catalog.cutouts.read(checksum) for objid, checksum in stored}
    star_cutouts = {objid: cutouts.pop(objid) for objid in stars}
    return cutouts, star_cutouts


def adaptive_moments(image: NDArray, x_pix: float, y_pix: float) -> NDArray[np.float64]:
    """GalSim's centroid x and y, <x^2> + <y^2>, e1 and e2."""
    pixels = galsim.Image(np.ascontiguousarray(image, dtype=float), xmin=0, ymin=0)
    fit = galsim.hsm.FindAdaptiveMom(pixels, guess_sig=2, guess_centroid=galsim.PositionD(x_pix, y_pix))
    shape = fit.observed_shape
    size = 2 * fit.moments_sigma**2 / np.sqrt(1 - shape.e**2)
    return np.array([fit.moments_centroid.x, fit.moments_centroid.y, size, shape.e1, shape.e2])


def star_offsets_pix(stars: Cutouts) -> NDArray[np.float64]:
    """[star, band]: how far apart on the sky the cutouts put a star's centroid and its r centroid."""
    places = np.array(
        [
            [b.to_sky @ (adaptive_moments(b.image, *b.position_pix)[:2] - b.position_pix) for b in bands]
            for bands in stars.values()
        ]
    )
    return np.linalg.norm(places - places[:, [BANDS.index("r")]], axis=2) / 0.396


def survey_offsets_pix(stars: Cutouts) -> NDArray[np.float64]:
    """[star, band]: the same, from the centroids and astrometry of SDSS's own catalog."""
    survey = survey_rows()
    places = np.array([[survey[objid]["OFFSETRA"], survey[objid]["OFFSETDEC"]] for objid in stars])
    return np.linalg.norm(places - places[..., [BANDS.index("r")]], axis=1) / 0.396


def seeing_residuals(galaxies: Cutouts) -> NDArray[np.float64]:
    """[galaxy, band]: the FWHM that measurements find for our PSF over the one that selections go by, less 1."""
    survey = survey_rows()
    ours = [[psf_fwhm_pix(centred_psf(b.psf)) * b.pixel_scale_arcsec for b in bands] for bands in galaxies.values()]
    return ours / np.array([survey[objid]["PSF_FWHM"] for objid in galaxies]) - 1


def noise_ratios(galaxies: Cutouts) -> NDArray[np.float64]:
    """[galaxy, band]: the noise map over the scatter of the pixels, away from sources."""
    ratios = []
    for bands in galaxies.values():
        ratios.append([])
        for band in bands:
            smooth = ndimage.gaussian_filter(band.image, 2)
            low, middle = np.percentile(smooth, [16, 50])
            sky = ~ndimage.binary_dilation(smooth > middle + 4 * (middle - low), iterations=6) & ~band.mask
            ratios[-1].append(np.sqrt(np.mean(band.sigma[sky] ** 2)) / band.image[sky].std())
    return np.array(ratios)


def psf_residuals(galaxies: Cutouts) -> NDArray[np.float64]:
    """[galaxy, band, quantity]: our PSF's size over photoObj's less 1, and its e1 and e2 less photoObj's."""
    survey = survey_rows()
    ours = np.array([[_psf_moments(band) for band in bands] for bands in galaxies.values()])
    theirs = np.array([[survey[objid][name] for name in ("M_RR_CC_PSF", "M_E1_PSF", "M_E2_PSF")] for objid in galaxies])
    theirs = np.where(theirs[:, :1] > 0, theirs, np.nan).transpose(0, 2, 1)
    return np.concatenate([ours[..., :1] / theirs[..., :1] - 1, ours[..., 1:] - theirs[..., 1:]], axis=2)


def star_size_residuals(stars: Cutouts) -> NDArray[np.float64]:
    """[star, band]: our PSF's size over that of the star's own pixels, less 1."""
    sizes = [
        [_psf_moments(b)[0] / adaptive_moments(b.image, *b.position_pix)[2] for b in bands] for bands in stars.values()
    ]
    return np.array(sizes) - 1


def _psf_moments(band: BandImage) -> NDArray[np.float64]:
    return adaptive_moments(band.psf, band.psf.shape[1] // 2, band.psf.shape[0] // 2)[2:]


def print_field(catalog: Catalog) -> None:
    with StandIn() as stand_in:
        galaxies, stars = ingest_field(catalog, stand_in)
        stand_in.fail("404", "psField")
        rows(catalog, "DELETE FROM galaxy")
        ingest_sdss(catalog, SdssRequest(cone=FIELD_CONE, refresh=True))
        fallback_galaxies, _ = ingest_field(catalog, stand_in)
    offsets, noise, psf = star_offsets_pix(stars), noise_ratios(galaxies), psf_residuals(galaxies)
    table = {
        f"Offset of {len(stars)} stars from r [pixel], median": (np.median(offsets, axis=0), ".3f"),
        "The same, largest": (offsets.max(axis=0), ".3f"),
        "Stars within 0.2 pixel": ((offsets <= 0.2).sum(axis=0), "d"),
        "The same, in SDSS's own catalog": ((survey_offsets_pix(stars) <= 0.2).sum(axis=0), "d"),
        f"Noise map / measured noise in {len(galaxies)} cutouts, median": (np.median(noise, axis=0), ".3f"),
        "The same, least": (noise.min(axis=0), ".3f"),
        "The same, greatest": (noise.max(axis=0), ".3f"),
        "PSF size against photoObj's, median": (np.nanmedian(psf[..., 0], axis=0), "+.1%"),
        "The same, largest difference": (np.nanmax(np.abs(psf[..., 0]), axis=0), ".1%"),
        "PSF e1 and e2 against photoObj's, largest difference": (np.nanmax(np.abs(psf[..., 1:]), axis=(0, 2)), ".4f"),
        "PSF size against the stars' own, median": (np.median(star_size_residuals(stars), axis=0), "+.1%"),
        "PSF FWHM against photoObj's, least": (seeing_residuals(galaxies).min(axis=0), "+.1%"),
        "PSF FWHM against photoObj's, largest": (seeing_residuals(galaxies).max(axis=0), "+.1%"),
        "Size of the fallback PSF against photoObj's, median": (
            np.nanmedian(psf_residuals(fallback_galaxies)[..., 0], axis=0),
            "+.1%",
        ),
    }
    lines = ([title, *(format(item, form) for item in values)] for title, (values, form) in table.items())
    print_table(["", *BANDS], lines)


def print_paging(catalog: Catalog, count: int) -> None:
    """Run the whole job with the archive down, so that it ends once the rows are in and the first frames fail."""
    print("| Galaxies stored | Peak memory so far [MB] | CPU [s] |\n|---|---|---|")

    def report(stored: int) -> None:
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        print(f"| {stored:,} | {peak_mb:.0f} | {time.process_time() - start:.0f} |", flush=True)

    start, marks = time.process_time(), [count // 50, count // 7, count // 2]
    with stand_in_apart("--crowd", count, "--fault", "503:/sas/"), ThreadPoolExecutor(1) as pool:
        job = pool.submit(ingest_sdss, catalog, SdssRequest(sample="legacy"))
        while not wait([job], timeout=2).done:
            stored = value(catalog, "SELECT coalesce(max(galaxy_id), 0) FROM galaxy")
            if marks and stored >= marks[0]:
                report(stored)
                marks = [mark for mark in marks if mark > stored]
    report(value(catalog, "SELECT count(*) FROM galaxy"))
    tables = ("photometry", "spectrum", "galaxy_zoo1", "galaxy_zoo2", "sdss_member")
    print("\nRows: " + ", ".join(f"{table} {value(catalog, f'SELECT count(*) FROM {table}'):,}" for table in tables))
    print("Database:", value(catalog, "SELECT pg_size_pretty(pg_database_size(current_database()))"))
    print("The job ended with:", job.exception())


if __name__ == "__main__":
    log.setLevel(logging.WARNING)
    with scratch_catalog() as scratch:
        if sys.argv[1:2] == ["paging"]:
            print_paging(scratch, int(sys.argv[2]) if sys.argv[2:] else 700_000)
        else:
            print_field(scratch)
