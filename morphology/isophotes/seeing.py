"""Taking the seeing out of a band's isophotes.

The Sersic fit is drawn with the PSF and without. Each point of an isophote then moves along its radius, as far as the
fit's isophote of the same brightness moves. The fit gives only that step, so it need not match the galaxy closely.
"""

from dataclasses import dataclass
from math import cos, exp, hypot, isfinite, log, pi, radians, sin, sqrt
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainc

from morphology.compiling import kernel
from morphology.isophotes.fitting import shape_of
from morphology.isophotes.result import Isophote
from morphology.isophotes.rings import Array
from morphology.preparation.result import PreparedBand
from morphology.sersic.fit import parameters_of
from morphology.sersic.law import b_n, log_flux_factor
from morphology.sersic.rendering import Renderer
from morphology.sersic.result import SersicFit

Places = NDArray[np.complex128]

_POINTS = 8  # on half an ellipse
_TURNS = np.exp(1j * pi * np.arange(_POINTS) / _POINTS)
_STEP_RANGE, _USUAL_N = (0.1, 3.0), (0.5, 6.0)
_INTERPOLATION_PIX = sqrt(1 / 6)  # bilinear samples blur as much as the mean of two points so far to either side
_READ = attrgetter(
    "sma_arcsec",
    "ellipticity",
    "angle_deg",
    "intensity",
    "intensity_err",
    "ellipticity_err",
    "disciness",
    "disciness_err",
)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Unblurred:
    """The isophotes that have any light to read, in order of area. Lengths are in the band's pixels."""

    band: PreparedBand
    n: float  # the Sersic fit's, within the range of real galaxies
    seen_sma: Array  # with the seeing
    width: Array  # of the range of ``seen_sma`` that each stands for
    seen_radius: Array
    radius: Array  # of a circle of the same area, which an error in the shape hardly changes
    intensity: Array
    noise: Array  # the error of ``intensity``, less the sky's
    shear: Places  # -ln q exp(2 i angle)
    shear_err: Array  # NaN where the shape is held
    disciness: Array
    disciness_err: Array
    growth: Array  # the light inside each


def unblurred(rings: list[Isophote], band: PreparedBand, fit: SersicFit) -> Unblurred:
    """``rings`` all have an intensity, and ``fit`` is on the band's pixels."""
    rows = np.array(list(map(_READ, rings)))
    rows[:, 0] /= band.source.pixel_scale_arcsec
    rows[:, 1] = 1 - rows[:, 1]
    points = np.empty((2, len(rows), _POINTS), complex)
    _place_points(rows, points)
    renderer = Renderer(band.psf, band.psf_fwhm_pix, band.x_pix, band.y_pix)
    x, y = points.real.ravel() + fit.x_pix, points.imag.ravel() + fit.y_pix
    blurred = renderer.pixels(parameters_of(fit, renderer), x, y).reshape(points.shape)
    blurred = (blurred[0] + blurred[1]) / 2

    sma, q, _, intensity, error, q_err, _, disciness_err = rows.T
    model, areas = blurred.mean(axis=1, dtype=float), pi * q * sma * sma
    weights = areas * (sma <= max(band.rp_pix, sma[0]))
    flux, b = max(float(weights @ intensity / (weights @ model)), 0.0), b_n(fit.n)
    central = exp(b - log_flux_factor(fit.n)) / (fit.q * fit.re_pix**2)
    shapes = np.empty((4, len(rows)))
    # Where the fit has only part of the light, as in a disc beyond its reach, only that part was moved.
    share = np.minimum(flux * model / np.maximum(intensity, error), 1.0)
    _move(rows, points, blurred, share, (fit.n, b, fit.re_pix, fit.q, fit.angle_rad, central), shapes)

    order = areas.argsort()
    radius, left = np.maximum.accumulate(shapes[0, order]), (intensity - flux * model)[order]
    left[1:] = 0.5 * (left[1:] + left[:-1])
    growth = flux * gammainc(2 * fit.n, b * (radius / (fit.re_pix * sqrt(fit.q))) ** (1 / fit.n))
    areas = areas[order]
    steps = areas.copy()
    steps[1:] -= areas[:-1]
    return Unblurred(
        band=band,
        n=min(max(fit.n, _USUAL_N[0]), _USUAL_N[1]),
        seen_sma=sma[order],
        width=np.gradient(sma)[order],
        seen_radius=np.sqrt(areas / pi),
        radius=radius,
        intensity=intensity[order],
        noise=np.sqrt(np.maximum(error * error - band.sky_error**2, 1e-4 * error * error))[order],
        shear=(shapes[1] + 1j * shapes[2])[order],
        shear_err=(q_err / q)[order],
        disciness=shapes[3, order],
        disciness_err=disciness_err[order],
        growth=growth + (left * steps).cumsum(),
    )


@kernel(nogil=True, error_model="numpy")
def _place_points(rows: Array, points: Places) -> None:
    """Points just outside and just inside each isophote, as x + iy from its centre."""
    for k, row in enumerate(rows):
        direction = complex(cos(radians(row[2])), sin(radians(row[2])))
        for j, turn in enumerate(_TURNS):
            reach = row[0] * (1 + (row[6] * (turn**4).real if isfinite(row[6]) else 0.0))
            place, normal = reach * complex(turn.real, row[1] * turn.imag), complex(row[1] * turn.real, turn.imag)
            aside = _INTERPOLATION_PIX * normal / abs(normal)
            points[0, k, j], points[1, k, j] = direction * (place + aside), direction * (place - aside)


@kernel(nogil=True, error_model="numpy")
def _move(
    rows: Array, points: Places, blurred: NDArray[np.float32], share: Array, fit: tuple[float, ...], out: Array
) -> None:
    """Move the points, and give the radius, two parts of the shear and disciness of the ellipse through each ring's.

    In the frame where a ring was a circle, 1 / r^2 along an ellipse is a constant and a second harmonic.
    """
    n, b, re, fit_q, fit_angle, central = fit
    c, s, inverse = cos(fit_angle), sin(fit_angle), np.empty(_POINTS)
    for k, row in enumerate(rows):
        q, angle, mean, wave = row[1], radians(row[2]), 0.0, 0j
        for j, turn in enumerate(_TURNS):
            place, level = (points[0, k, j] + points[1, k, j]) / 2, blurred[k, j] / central
            x, y = place.real, place.imag
            step = re * (-log(level) / b) ** n / hypot(x * c + y * s, (y * c - x * s) / fit_q) if 0 < level < 1 else 1.0
            step = min(max(step, _STEP_RANGE[0]), _STEP_RANGE[1]) ** share[k]
            inverse[j] = (turn.real**2 + (q * turn.imag) ** 2) / (step * step * (x * x + y * y))
            mean, wave = mean + inverse[j] / _POINTS, wave + inverse[j] * turn * turn * (2 / _POINTS)
        wave *= min(0.95 * mean / abs(wave), 1.0)
        size, fourth = sqrt(mean * mean - abs(wave) ** 2), 0.0
        for j, turn in enumerate(_TURNS):
            fourth -= inverse[j] / (mean + (wave / (turn * turn)).real) * (turn**4).real / _POINTS
        own_q, own_angle, _ = shape_of(
            mean + size - wave.real, -wave.imag, -q * wave.imag, q * (mean + size + wave.real)
        )
        out[0, k], out[3, k] = sqrt(q / size), fourth if isfinite(row[6]) else np.nan
        out[1, k], out[2, k] = -log(own_q) * cos(2 * (angle + own_angle)), -log(own_q) * sin(2 * (angle + own_angle))
