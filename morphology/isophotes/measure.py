"""A galaxy's isophotes, from prepared bands or from a plain array."""

from dataclasses import replace
from itertools import count, repeat
from math import cos, hypot, isfinite, log, log10, nan, pi, sin, sqrt

import numpy as np
from numpy.typing import ArrayLike

from morphology.arrays import band_from_arrays, in_callers_unit
from morphology.compiling import kernel
from morphology.images import GalaxyImages
from morphology.isophotes.fitting import fit_ellipses, ring_at, shape_of
from morphology.isophotes.result import Isophote, Isophotes, Profile
from morphology.isophotes.rings import (
    COS_3,
    COS_4,
    SECTORS,
    SIN_3,
    SIN_4,
    Array,
    Frame,
    Ring,
    fall_of,
    frame_of,
    light_inside,
    read_ring,
    running_sums,
)
from morphology.isophotes.settings import IsophoteSettings
from morphology.measuring import Measurer
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.registration import PixelMap
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.preparation.settings import PreparationSettings
from morphology.recipes import Recipe
from morphology.voiding import voided

MAG_PER_LOG = 2.5 / log(10)
_MOST_HARMONIC_NOISE = 0.05  # beyond this the slope that divides a harmonic is mostly noise too
_FEWEST_SECTORS = 3


def fit_isophotes(
    image: ArrayLike,
    psf: ArrayLike,
    *,
    pixel_scale: float,
    sigma: ArrayLike | None = None,
    gain: float | None = None,
    mask: ArrayLike | None = None,
    position: tuple[float, float] | None = None,
    zeropoint: float | None = None,
    extinction: float | None = None,
    to_sky: ArrayLike | None = None,
    derive: bool = True,
    raw: bool = False,
    preparation: PreparationSettings | None = None,
    settings: IsophoteSettings | None = None,
) -> Isophotes:
    """Fit ellipses to the isophotes of the galaxy in one image. They need no first guess, and no array is changed.

    The arguments are those of `measure_morphometry`, and two of `decompose`: ``extinction`` is Galactic, in
    magnitudes, and ``to_sky`` turns a step in pixels into arcseconds east and north, which gives ``pa_deg``.
    ``derive=False`` leaves ``profile`` empty, which spares a Sersic fit and half the time.

    Returns
    -------
    Isophotes
        Arrays such as ``sma_arcsec``, ``mu`` and ``ellipticity``, which are empty if there is no galaxy. ``profile``
        has the values derived from them; one that cannot be trusted is NaN, and its flags or ``null_notes`` say why.

    Raises
    ------
    InvalidInputError
        If an argument has the wrong shape, type or range.
    """
    band = band_from_arrays(
        image,
        psf,
        pixel_scale=pixel_scale,
        sigma=sigma,
        gain=gain,
        mask=mask,
        position=position,
        zeropoint=zeropoint,
        extinction=extinction,
        to_sky=to_sky,
    )
    measurer = Measurer(prepare_galaxy(GalaxyImages(bands=(band,)), preparation or PreparationSettings()))
    recipe = Recipe.default("profiles", PreparationSettings())
    fitting = replace(recipe.reads[0], own=settings or IsophoteSettings())
    rings = tuple(in_callers_unit(ring, band) for ring in measurer.results(fitting))
    if not derive:
        return Isophotes(rings, Profile(band=band.band, flags=int(measurer.galaxy.reference.flags)))
    (profile,) = measurer.results(replace(recipe, reads=(fitting, *recipe.reads[1:])))
    return Isophotes(rings, profile if raw else voided(profile))


def measure_bands(galaxy: PreparedGalaxy, settings: IsophoteSettings) -> tuple[Isophote, ...]:
    """Each band's rows in turn, on the reference band's ellipses. A band that shows no galaxy has none."""
    if not isfinite(galaxy.reference.rp_pix):
        return ()
    ellipses = fit_ellipses(galaxy.reference, settings)
    return tuple(
        row for band in galaxy.bands if isfinite(band.rp_pix) for row in _rows(band, galaxy.reference, ellipses)
    )


def _rows(band: PreparedBand, reference: PreparedBand, ellipses: Array) -> list[Isophote]:
    source, scale = band.source, reference.source.pixel_scale_arcsec
    carried = ellipses.copy()
    if band is not reference:
        to_band = PixelMap.between(reference.source, source)
        _carry(carried, to_band.matrix, to_band.offset)
    top, left = (each.start for each in band.part) if band.part else (0, 0)
    light = _read_all(frame_of(band), carried, running_sums(band.pixels[band.part or np.s_[:, :]]), left, top).T
    (_, _, sma, q, _, _, q_doubt, angle_doubt), (x, y, _, _, angle, *_) = ellipses.T, carried.T
    east, north = (
        np.full((2, sma.size), nan) if source.to_sky is None else source.to_sky @ [np.cos(angle), np.sin(angle)]
    )
    zeropoint = nan if source.zeropoint_mag is None else source.zeropoint_mag
    mean, flux = (zeropoint - 2.5 * np.log10(np.where(each > 0, each, nan)) for each in (light[0], light[-2]))
    mu = mean + 5 * log10(source.pixel_scale_arcsec)
    brightness = *light[:2], mu, MAG_PER_LOG * light[1] / np.where(np.isnan(mu), nan, light[0])
    shape = 1 - q, q * q_doubt, np.degrees(angle), np.degrees(angle_doubt), np.degrees(np.arctan2(east, north)) % 180
    columns = np.array([sma * scale, *brightness, *shape, x, y, *light[2:], flux]).tolist()
    keys = repeat(source.band), count(), repeat(int(band.flags)), np.isnan(q_doubt).tolist()
    return list(map(Isophote, *keys, *columns))


@kernel(nogil=True, error_model="numpy")
def _carry(rows: Array, matrix: Array, offset: Array) -> None:
    """Move the ellipses to another pixel grid."""
    (a, b), (c, d) = matrix[0], matrix[1]
    for row in rows:
        x, y, q, u, v = row[0], row[1], row[3], cos(row[4]), sin(row[4])
        row[0], row[1] = a * x + b * y + offset[0], c * x + d * y + offset[1]
        row[3], row[4], growth = shape_of(a * u + b * v, q * (b * u - a * v), c * u + d * v, q * (d * u - c * v))
        row[2], row[5] = growth * row[2], growth * row[5]


@kernel(nogil=True, error_model="numpy")
def _read_all(frame: Frame, rows: Array, sums: Array, left: int, top: int) -> Array:
    """For each ellipse: its mean, four harmonics and the light inside it, each of the three followed by its error.

    What is off the image counts at its ring's mean. ``sums`` are those of the part of the image from (left, top).
    """
    out, terms = np.full((len(rows), 9), np.nan), np.empty((2, 9))
    lacking = made_up = variance = before = 0.0
    for k in range(len(rows)):
        ring = ring_at(rows, k)
        reading, area = read_ring(frame, ring, terms), pi * ring.q * ring.sma**2
        light, seen = light_inside(sums, Ring(ring.x - left, ring.y - top, ring.sma, ring.q, ring.angle, 0.0))
        if reading.seen >= _FEWEST_SECTORS:
            out[k, 0], out[k, 1] = reading.mean, hypot(sqrt(reading.scatter / reading.seen), frame.sky_error)
            made_up, lacking = made_up + (area - seen - lacking) * reading.mean, area - seen
            variance += (reading.pixel_variance - frame.least_noise**2) * (area - before)
        if reading.seen >= _FEWEST_SECTORS or seen > 0.99 * area:
            noise = max(variance, 0.0) + area * frame.least_noise**2
            out[k, 7], out[k, 8] = light + made_up, sqrt(noise + (area * frame.sky_error) ** 2)
        before = area
        if isfinite(rows[k, 6]) and 2 * reading.seen >= SECTORS:
            fall, gain = fall_of(frame, ring), terms[1, COS_3:].max()
            if sqrt(reading.noise * gain) < _MOST_HARMONIC_NOISE * fall:
                for column, term in enumerate((COS_3, SIN_3, COS_4, SIN_4)):
                    out[k, 2 + column] = terms[0, term] / fall
                out[k, 6] = sqrt(reading.scatter * gain) / fall
    return out
