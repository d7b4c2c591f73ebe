"""The PSF at a point of a frame, from a psField file or else from the Field table."""

from dataclasses import dataclass
from math import pi, sqrt

import numpy as np
from numpy.typing import NDArray

from ingest.fetching.downloads import CorruptFileError
from ingest.sdss.survey import BANDS, PIXEL_ARCSEC, Field
from ingest.sdss.unpacking import Unit, read_units, strictly
from morphology.images import FWHM_PER_SIGMA

_HALF_WIDTH_PIX = 25
_WIDTH_TOLERANCE = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class PsfModel:
    """Eigenimages, each weighted by a polynomial in the position."""

    images: NDArray[np.float64]
    terms: NDArray[np.float64]  # [image, power of the row, power of the column]

    def at(self, x_pix: float, y_pix: float) -> NDArray[np.float32] | None:
        """The PSF with unit sum, or None where the pipeline's fit gave nothing like one."""
        powers = np.arange(self.terms.shape[1])
        weights = self.terms @ ((x_pix + 0.5) / 1000) ** powers @ ((y_pix + 0.5) / 1000) ** powers
        psf = np.einsum("k,kyx->yx", weights, self.images)
        total = psf.sum()
        return (psf / total).astype(np.float32) if 0 < total < np.inf else None


def read_psf_models(content: bytes, field: Field) -> dict[str, PsfModel]:
    with strictly():
        primary, *by_band, _ = read_units(content, len(BANDS) + 2)
        if tuple(primary.header[key] for key in ("RUN", "CAMCOL", "FIELD")) != field:
            raise CorruptFileError("it is the psField of another field")
        return {band: _model(unit) for band, unit in zip(BANDS, by_band, strict=True) if unit.header["NAXIS2"]}


def _model(unit: Unit) -> PsfModel:
    images, terms = [], []
    for row in unit.table():
        length, offset = row["rrows"]
        images.append(unit.heap()[offset : offset + 4 * length].view(">f4").reshape(row["rnrow"], row["rncol"]))
        used = np.zeros((5, 5))  # the file's other terms hold leftovers
        used[: row["nrow_b"], : row["ncol_b"]] = row["c"].reshape(5, 5)[: row["nrow_b"], : row["ncol_b"]]
        terms.append(used)
    return PsfModel(np.array(images, dtype=float), np.array(terms))


def mean_psf(
    width_arcsec: float, sigma1: float | None, sigma2: float | None, outer_peak: float | None
) -> NDArray[np.float32]:
    """The Field table's double Gaussian, or a single one of its ``psfWidth`` if the two disagree.

    SkyServer's schema calls the sigmas arcseconds and the pipeline's files have them in pixels, so the unit is the one
    that gives ``psfWidth``.
    """
    y, x = np.ogrid[-_HALF_WIDTH_PIX : _HALF_WIDTH_PIX + 1, -_HALF_WIDTH_PIX : _HALF_WIDTH_PIX + 1]

    def gaussian(sigma_pix: float) -> NDArray[np.float64]:
        return np.exp(-(x * x + y * y) / (2 * sigma_pix**2))

    psf = gaussian(width_arcsec / PIXEL_ARCSEC / FWHM_PER_SIGMA)
    if sigma1 and sigma2 and outer_peak is not None and outer_peak >= 0:
        for units_per_pixel in (1, PIXEL_ARCSEC):
            double = gaussian(sigma1 / units_per_pixel) + outer_peak * gaussian(sigma2 / units_per_pixel)
            noise_area_pix = double.sum() ** 2 / (double**2).sum()
            its_width_arcsec = FWHM_PER_SIGMA * sqrt(noise_area_pix / (4 * pi)) * PIXEL_ARCSEC
            if abs(its_width_arcsec / width_arcsec - 1) < _WIDTH_TOLERANCE:
                psf = double
    return (psf / psf.sum()).astype(np.float32)
