"""Fitting each ellipse to its isophote, by moving it until the first two harmonics vanish (Jedrzejewski 1987)."""

from math import asinh, atan2, ceil, cos, hypot, inf, pi, sin, sqrt

import numpy as np

from morphology.compiling import kernel
from morphology.isophotes.rings import (
    COS_1,
    COS_2,
    SECTORS,
    SIN_1,
    SIN_2,
    Array,
    Frame,
    Reading,
    Ring,
    fall_of,
    frame_of,
    read_ring,
)
from morphology.isophotes.settings import IsophoteSettings
from morphology.preparation.ellipse import MIN_AXIS_RATIO, ellipse_of
from morphology.preparation.result import PreparedBand

_RINGS_PER_FWHM = 3.0  # closer rings would tell nothing more
_FIRST_RP, _LEAST_REACH_RP, _MOST_REACH_RP = 0.4, 1.5, 12.0
_SMALLEST_PIX = 1.5  # a smaller ellipse would follow the pixels' grid
_FAINT_SIGMA, _FAINT_SKY = 12.0, 2.0  # of a ring's mean, and of the sky's error
_MOST_NOISE, _MOST_DOUBT = 0.08, 0.25  # errors of ln q: from the noise, and with the ring's own structure
_FEWEST_TO_FIT, _FEWEST_TO_READ = SECTORS // 2, SECTORS // 4
_STEPS, _LONGEST_STEP, _SETTLED, _SETTLED_SIGMA = 16, 0.1, 5e-4, 0.15
_CENTRE_DOUBT, _MOST_OFFSET = 0.05, 0.4  # how far a centre is expected to stray, and may, in radii


def fit_ellipses(band: PreparedBand, settings: IsophoteSettings) -> Array:
    """A row for each ellipse: the fields of `Ring`, then the errors of ln q and of the angle, or NaN if held."""
    ellipse, step = ellipse_of(band), settings.step
    least = max(1.0, band.psf_fwhm_pix / _RINGS_PER_FWHM)
    reach = min(ellipse.farthest_corner(band.pixels.shape), _MOST_REACH_RP * band.rp_pix)
    places = step * np.arange(1, max(ceil(asinh(reach * step / least) / step), 1) + 1)
    rows = np.full((places.size, len(Ring._fields) + 2), np.nan)
    rows[:, 2], rows[:, 5] = least / step * np.sinh(places), least * np.cosh(places)
    galaxy = Ring(*map(float, (band.x_pix, band.y_pix, band.rp_pix, band.q, band.angle_rad, 0)))
    return rows[: _fit_all(frame_of(band), galaxy, rows)]


@kernel(nogil=True, error_model="numpy")
def _fit_all(frame: Frame, galaxy: Ring, rows: Array) -> int:
    """Work outwards from a bright ring until the light or the image ends, then inwards. Returns how many there are."""
    terms, count = np.empty((2, 9)), len(rows)
    first = min(int(np.searchsorted(rows[:, 2], _FIRST_RP * galaxy.sma)), count - 1)
    last, has_faded, lost = galaxy, False, 0
    for turn in range(len(rows)):
        k = first + turn if first + turn < count else count - 1 - turn
        if k < 0:
            break
        if k == first - 1:
            last, has_faded = ring_at(rows, first), False
        ring = Ring(last.x, last.y, rows[k, 2], last.q, last.angle, rows[k, 5])
        reading = read_ring(frame, ring, terms)
        error = sqrt(reading.noise / reading.seen)
        is_faint = reading.mean < max(_FAINT_SIGMA * error, _FAINT_SKY * frame.sky_error)
        if not (is_faint or has_faded or ring.sma < _SMALLEST_PIX):
            fitted, doubts = _fit(frame, ring, reading, terms, galaxy if k >= first else last)
            if doubts[0] < inf:
                ring, rows[k, 6], rows[k, 7] = fitted, doubts[0], doubts[1]
        rows[k, 0], rows[k, 1], rows[k, 3], rows[k, 4] = ring.x, ring.y, ring.q, ring.angle
        last, has_faded = ring, has_faded or (is_faint and ring.sma > galaxy.sma)
        is_lost = reading.seen < _FEWEST_TO_READ or reading.mean < hypot(error, frame.sky_error)
        lost = lost + 1 if is_lost else 0
        if lost >= 2 and ring.sma > _LEAST_REACH_RP * galaxy.sma:
            count = k + 1
    return count


@kernel(nogil=True, error_model="numpy")
def ring_at(rows: Array, k: int) -> Ring:
    return Ring(rows[k, 0], rows[k, 1], rows[k, 2], rows[k, 3], rows[k, 4], rows[k, 5])


@kernel(nogil=True, error_model="numpy")
def _fit(frame: Frame, ring: Ring, reading: Reading, terms: Array, home: Ring) -> tuple[Ring, tuple[float, float]]:
    """The isophote, and the errors of its ln q and angle; these are infinite if there is none to trust."""
    fall, travelled, pace, before = fall_of(frame, ring), 0.0, 1.0, (0.0, 0.0, 0.0, 0.0)
    for attempt in range(_STEPS):
        if reading.seen < _FEWEST_TO_FIT or not fall > 0:
            break
        c, s, variance = cos(ring.angle), sin(ring.angle), reading.scatter / fall**2
        dx, dy = (ring.x - home.x) / ring.sma, (ring.y - home.y) / ring.sma
        u, v = dx * c + dy * s, (dy * c - dx * s) / ring.q
        # The centre goes as far towards the isophote's as the light can tell that from that of ``home``.
        trust = _CENTRE_DOUBT**2 / (_CENTRE_DOUBT**2 + variance * max(terms[1, COS_1], terms[1, SIN_1]))
        du, dv = trust * (u + terms[0, COS_1] / fall) - u, trust * (v + terms[0, SIN_1] / fall) - v
        stretch, slant, gain = terms[0, COS_2] / fall, terms[0, SIN_2] / fall, max(terms[1, COS_2], terms[1, SIN_2])
        size, error = max(hypot(du, dv), hypot(stretch, slant)), sqrt(variance * gain)
        if du * before[0] + dv * before[1] + stretch * before[2] + slant * before[3] < 0:
            pace *= 0.7  # it overshot
        share, before = min(pace, _LONGEST_STEP / size), (du, dv, stretch, slant)
        du, dv = share * ring.sma * du, share * ring.sma * ring.q * dv
        along, across, mixed = 1 + share * stretch, 1 - share * stretch, share * slant
        q, angle, _ = shape_of(along, mixed, ring.q * mixed, ring.q * across)
        x, y = ring.x + du * c - dv * s, ring.y + du * s + dv * c
        ring = Ring(x, y, ring.sma, max(q, MIN_AXIS_RATIO), (ring.angle + angle) % pi, ring.width)
        if size < max(_SETTLED, (_SETTLED_SIGMA if attempt < _STEPS - 1 else 1.0) * error):
            noise, doubt = 2 * sqrt(reading.noise * gain) / fall, 2 * error
            if noise < _MOST_NOISE and doubt < _MOST_DOUBT and hypot(u, v) < _MOST_OFFSET:
                return ring, (doubt, min(doubt * ring.q / (1 - ring.q**2), pi / 2))
            break
        if (travelled := travelled + share * size) > _LONGEST_STEP / 2:
            fall, travelled = fall_of(frame, ring), 0.0
        reading = read_ring(frame, ring, terms)
    return ring, (inf, inf)


@kernel(nogil=True, error_model="numpy")
def shape_of(x_u: float, x_v: float, y_u: float, y_v: float) -> tuple[float, float, float]:
    """The axis ratio, angle and semi-major axis of the ellipse that this matrix makes of the unit circle."""
    xx, xy, yy = x_u * x_u + x_v * x_v, x_u * y_u + x_v * y_v, y_u * y_u + y_v * y_v
    major = 0.5 * (xx + yy + hypot(xx - yy, 2 * xy))
    return abs(x_u * y_v - x_v * y_u) / major, 0.5 * atan2(2 * xy, xx - yy) % pi, sqrt(major)
