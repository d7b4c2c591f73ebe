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
_RING_EDGES_PIX = np.array([0.0, 0.56, 1.69, 2.58, 4.41, 7.51, 11.58, 18.58, 28.55, 45.5])  # of the survey's profiles
_CORE_RINGS, _FEWEST_RINGS = 5, 8
_CORE_PIX = _RING_EDGES_PIX[_CORE_RINGS]
_HANDOVER = 3e-3, 7e-4  # shares of the peak between which the eigenimages give way to the stars' profile
_USUAL_WINGS = 0.072  # over the radius cubed, for a core of unit flux: 3.6% more light from 3 to 7.4 arcsec


@dataclass(frozen=True, slots=True, eq=False)
class PsfModel:
    """Eigenimages, each weighted by a polynomial in the position."""

    images: NDArray[np.float64]
    terms: NDArray[np.float64]  # [image, power of the row, power of the column]
    star_profile: NDArray[np.float64]  # the mean light of the field's stars in each ring that was measured

    def at(self, x_pix: float, y_pix: float) -> NDArray[np.float32] | None:
        """The PSF with its wings and unit sum, or None where the pipeline's fit gave nothing like one."""
        powers = np.arange(self.terms.shape[1])
        weights = self.terms @ ((x_pix + 0.5) / 1000) ** powers @ ((y_pix + 0.5) / 1000) ** powers
        psf = np.einsum("k,kyx->yx", weights, self.images)
        return _with_wings(psf, self.star_profile) if 0 < psf.sum() < np.inf else None


def _with_wings(psf: NDArray[np.float64], star_profile: NDArray[np.float64] | None = None) -> NDArray[np.float32]:
    """The survey's models end near 10 pixels. Beyond, take the profile of the field's stars, or else a usual one."""
    radii = np.hypot(*np.ogrid[tuple(slice(-(side // 2), side - side // 2) for side in psf.shape)]).clip(1)
    core = psf[radii <= _CORE_PIX].sum()
    if star_profile is None or star_profile.size < _FEWEST_RINGS:
        winged = np.where(radii > _CORE_PIX, np.maximum(psf, core * _USUAL_WINGS / radii**3), psf)
    else:
        inner, outer = _RING_EDGES_PIX[: star_profile.size], _RING_EDGES_PIX[1 : star_profile.size + 1]
        middles = np.cbrt(inner * outer * (inner + outer) / 2)  # where light that falls as the cube has the ring's mean
        logs = np.interp(np.log(radii), np.log(middles[1:]), np.log(star_profile[1:]))
        share = np.interp(-logs, -np.log(np.multiply(_HANDOVER, star_profile[0])), (0, 1))
        stars_core = (pi * (outer**2 - inner**2) * star_profile)[:_CORE_RINGS].sum()
        winged = (1 - share) * psf + share * np.exp(logs) * core / stars_core
    return (winged / winged.sum()).astype(np.float32)


def read_psf_models(content: bytes, field: Field) -> dict[str, PsfModel]:
    with strictly():
        primary, *by_band, summary = read_units(content, len(BANDS) + 2)
        if tuple(primary.header[key] for key in ("RUN", "CAMCOL", "FIELD")) != field:
            raise CorruptFileError("it is the psField of another field")
        profiles = summary.table()["prof_mean"][0].reshape(len(BANDS), -1)[:, : _RING_EDGES_PIX.size - 1].astype(float)
        return {
            band: _model(unit, profile)
            for band, unit, profile in zip(BANDS, by_band, profiles, strict=True)
            if unit.header["NAXIS2"]
        }


def _model(unit: Unit, profile: NDArray[np.float64]) -> PsfModel:
    images, terms = [], []
    for row in unit.table():
        length, offset = row["rrows"]
        images.append(unit.heap()[offset : offset + 4 * length].view(">f4").reshape(row["rnrow"], row["rncol"]))
        used = np.zeros((5, 5))  # the file's other terms hold leftovers
        used[: row["nrow_b"], : row["ncol_b"]] = row["c"].reshape(5, 5)[: row["nrow_b"], : row["ncol_b"]]
        terms.append(used)
    falling = (profile > 0) & (np.diff(profile, prepend=np.inf) < 0)  # a ring that was not measured has -9999
    return PsfModel(np.array(images, dtype=float), np.array(terms), profile[np.logical_and.accumulate(falling)])


def mean_psf(
    width_arcsec: float, sigma1: float | None, sigma2: float | None, outer_peak: float | None
) -> NDArray[np.float32]:
    """The Field table's double Gaussian, or a single one of its ``psfWidth`` if the two disagree, with usual wings.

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
    return _with_wings(psf)
