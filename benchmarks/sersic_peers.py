"""Source Extractor's and statmorph's Sersic fits, run on a band that we have prepared, and timed without the rest."""

import resource
import subprocess
import tempfile
import time
import warnings
from dataclasses import dataclass
from math import nan
from pathlib import Path

import numpy as np
import statmorph
from astropy.io import fits
from scipy import ndimage

from morphology.preparation.result import PreparedBand

_DETECTION_SIGMA = 1.5


@dataclass(frozen=True, slots=True)
class PeerFit:
    n: float
    re_pix: float
    cpu_ms: float


def _sigma(band: PreparedBand) -> np.ndarray:
    return np.full(band.pixels.shape, band.sky_sigma) if band.source.sigma is None else band.source.sigma


class _SersicOnly(statmorph.SourceMorphology):
    """statmorph's fit, timed after the measurements that give its starting values."""

    def _calculate_morphology(self) -> None:
        for name in ("concentration", "rhalf_ellip", "ellipticity_asymmetry", "orientation_asymmetry"):
            getattr(self, name)
        start = time.process_time()
        self.fit = PeerFit(self.sersic_n, self.sersic_rhalf, 1e3 * (time.process_time() - start))

    def _check_segmaps(self) -> None:
        """Its check would run the measurements that are not needed here."""


def statmorph_fit(band: PreparedBand) -> PeerFit:
    labels, _ = ndimage.label(ndimage.uniform_filter(band.pixels, 3) > _DETECTION_SIGMA * band.sky_sigma / 2)
    segment = (labels == labels[round(band.y_pix), round(band.x_pix)]).astype(int)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        image, sigma = band.pixels.astype(float), np.nan_to_num(_sigma(band).astype(float))
        return _SersicOnly(image, segment, 1, mask=band.mask, weightmap=sigma, psf=band.psf).fit


def source_extractor_fit(band: PreparedBand) -> PeerFit:
    """The time is that of a run which fits this galaxy alone, less that of a run which only detects it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fits.writeto(folder / "image.fits", band.pixels / np.float32(band.sky_sigma))
        fits.writeto(folder / "rms.fits", np.nan_to_num(_sigma(band) / band.sky_sigma, nan=1.0).astype(np.float32))
        psfex_table(band.psf, band.psf_fwhm_pix).writeto(folder / "default.psf")
        (folder / "default.conv").write_text("CONV NORM\n1 2 1\n2 4 2\n1 2 1\n")
        (folder / "sky.list").write_text(f"1 {band.x_pix + 1} {band.y_pix + 1}\n")
        _, detection_ms = _run_source_extractor(folder, "X_IMAGE\nY_IMAGE")
        values, total_ms = _run_source_extractor(folder, "SPHEROID_SERSICN\nSPHEROID_REFF_IMAGE")
    return PeerFit(*values, total_ms - detection_ms)


def psfex_table(psf: np.ndarray, fwhm_pix: float) -> fits.BinTableHDU:
    height, width = psf.shape
    column = fits.Column("PSF_MASK", f"{psf.size}E", dim=f"({width},{height},1)", array=psf[None, None])
    table = fits.BinTableHDU.from_columns([column], name="PSF_DATA")
    table.header.update(LOADED=1, ACCEPTED=1, CHI2=1.0, POLNAXIS=0, POLNGRP=0, PSF_FWHM=fwhm_pix, PSF_SAMP=1.0)
    table.header.update(PSFNAXIS=3, PSFAXIS1=width, PSFAXIS2=height, PSFAXIS3=1)
    return table


def _run_source_extractor(folder: Path, columns: str) -> tuple[list[float], float]:
    """The two columns for the galaxy at the listed position, and the run's CPU time in ms."""
    (folder / "default.param").write_text(columns + "\nFLUX_AUTO\nNUMBER_ASSOC\n")
    (folder / "default.sex").write_text(
        f"DETECT_THRESH {_DETECTION_SIGMA}\nANALYSIS_THRESH {_DETECTION_SIGMA}\nDEBLEND_MINCONT 1\n"
        "BACK_TYPE MANUAL\nBACK_VALUE 0\nWEIGHT_TYPE MAP_RMS\nWEIGHT_IMAGE rms.fits\n"
        "RESCALE_WEIGHTS N\nASSOC_PARAMS 2,3\nASSOC_DATA 1\n"
        "ASSOC_RADIUS 15\nASSOC_TYPE NEAREST\nCATALOG_TYPE ASCII\nVERBOSE_TYPE QUIET\nNTHREADS 1\n"
    )
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["source-extractor", "image.fits"], cwd=folder, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    rows = [[float(word) for word in line.split()] for line in (folder / "test.cat").read_text().splitlines()]
    values = max(rows, key=lambda row: row[2])[:2] if rows else [nan, nan]
    return values, 1e3 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


PEERS = {"Source Extractor": source_extractor_fit, "statmorph": statmorph_fit}
