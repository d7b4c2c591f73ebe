"""``observe_again``: a caller's arrays and units, made into a source and a target."""

from dataclasses import replace
from math import inf, pi
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from morphology.arrays import band_from_arrays, plain_array, plain_number
from morphology.checks import GAIN_RANGE, MIN_SIDE_PIX, check_psf, require_number
from morphology.cosmology import kpc_per_arcsec
from morphology.errors import InvalidInputError
from morphology.images import MAX_SIDE_PIX, BandImage, GalaxyImages
from morphology.moving import MAX_REDSHIFT, Source, Target, flux_ratio, moved
from morphology.noise import scaled_to_sky
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.psf import once_per_psf, prepared_psf
from morphology.preparation.settings import PreparationSettings
from morphology.units import in_linear_unit, zeropoint_of_unit

_NANOMAGGY_MAG = 22.5
_AT_REST = 1e-7  # a redshift that dims nothing, and still gives a length an angle
_ROUNDING = 1e-6  # of the peak; less noise than this is a noiseless image's arithmetic
_LEAST_TOLD_PIX = 27  # a smaller image has too few pixels to show that it is noiseless
_SURE_SKY = 3.0  # a sky within so many errors of zero was taken off already, and better than a cutout allows


def observe_again(
    image: ArrayLike,
    psf: ArrayLike | None = None,
    *,
    pixel_scale: Any,
    redshift: float | None = None,
    to_redshift: float | None = None,
    to_psf: ArrayLike,
    to_pixel_scale: Any,
    to_sky_sigma: Any,
    seed: int | np.random.Generator = 0,
    band: str = "r",
    sigma: ArrayLike | None = None,
    gain: float | None = None,
    mask: ArrayLike | None = None,
    position: tuple[float, float] | None = None,
    zeropoint: float | None = None,
    to_zeropoint: float | None = None,
    to_gain: float | None = None,
    to_shape: tuple[int, int] | None = None,
    remove_neighbours: bool = False,
) -> BandImage:
    """The galaxy as it would look at another redshift, through another PSF, pixel and depth.

    The result shows the same rest-frame band in f_nu per pixel, so surface brightness falls as (1 + z)^3. The image's
    own PSF and noise count towards the new ones, and a target that is sharper or deeper than they allow is refused.

    A plain ``image`` is f_nu per pixel in any unit, which the result and ``to_sky_sigma`` keep. A Quantity may also be
    a surface brightness, or a luminosity per hertz in a pixel, and then gives nanomaggies. ``to_zeropoint`` chooses
    another unit. For a simulation, leave out ``psf``: it is then taken to be noiseless. Its ``pixel_scale`` may be a
    length, and its ``redshift`` 0 if it is not dimmed. ``to_gain``, in electrons per unit, adds the galaxy's own noise.

    ``to_shape`` is the new (height, width); by default it holds the whole image and a margin of sky. Other sources
    move with the galaxy, stars too, unless ``remove_neighbours`` is set. ``sigma``, ``gain``, ``mask`` and ``position``
    are as in ``measure_morphometry``, and ``sigma=0`` says that the image has no noise.
    """
    image = in_linear_unit(image)
    redshift, to_redshift = _redshifts(redshift, to_redshift)
    pixel_scale = _as_angle(pixel_scale, redshift, getattr(image, "unit", None))
    image, is_per_pixel = _as_seen(image, redshift)
    psf = None if psf is None or np.count_nonzero(psf) == 1 else psf  # one lit pixel blurs no more than the pixels do
    noiseless = psf is None if sigma is None else not np.any(plain_array("sigma", sigma))
    given = band_from_arrays(
        image,
        np.ones((1, 1)) if psf is None else psf,
        pixel_scale=pixel_scale,
        band=band,
        sigma=None if noiseless else sigma,
        gain=gain,
        mask=mask,
        position=position,
        zeropoint=zeropoint,
    )
    source = _source(given, noiseless, remove_neighbours)
    if psf is None:
        source = replace(source, psf=None, fwhm_pix=None)

    to_pixel_scale = plain_number("to_pixel_scale", to_pixel_scale, "arcsec", "arcsec / pix")
    require_number("to_pixel_scale", to_pixel_scale, 1e-6)
    check_psf(to_psf := plain_array("to_psf", to_psf))
    if to_gain is not None:
        require_number("to_gain", to_gain, *GAIN_RANGE)
    if to_shape is not None and np.shape(to_shape) != (2,):
        raise InvalidInputError(f"to_shape is {to_shape!r}; give the new image's (height, width).")
    for side in () if to_shape is None else to_shape:
        require_number("A side of to_shape", side, MIN_SIDE_PIX, MAX_SIDE_PIX, whole=True)
    if not isinstance(seed, np.random.Generator):
        require_number("seed", seed, 0, whole=True)
    to_zeropoint, ratio = _new_unit(given, to_zeropoint if to_zeropoint is not None or is_per_pixel else _NANOMAGGY_MAG)
    step = to_pixel_scale / given.pixel_scale_arcsec
    if redshift and to_redshift:
        step *= kpc_per_arcsec(to_redshift) / kpc_per_arcsec(redshift)
        ratio *= flux_ratio(redshift, to_redshift)
    target = Target(
        psf=to_psf,
        pixel_scale_arcsec=to_pixel_scale,
        redshift=to_redshift,
        step=step,
        flux_ratio=ratio,
        sky_sigma=_sky_sigma(to_sky_sigma, image, to_pixel_scale, to_zeropoint),
        variance_per_light=1 / (to_gain or inf),
        shape=None if to_shape is None else tuple(to_shape),
    )
    pixels, (x_pix, y_pix) = moved(source, target, np.random.default_rng(seed))
    variance = target.sky_sigma**2 + target.variance_per_light * np.maximum(pixels, 0)
    return BandImage(
        image=pixels,
        psf=once_per_psf(prepared_psf, to_psf)[0].copy(),
        sigma=np.sqrt(variance) if target.sky_sigma else None,
        gain=to_gain,
        band=band,
        pixel_scale_arcsec=float(to_pixel_scale),
        x_pix=x_pix,
        y_pix=y_pix,
        zeropoint_mag=to_zeropoint,
    )


def _redshifts(redshift: float | None, to_redshift: float | None) -> tuple[float | None, float | None]:
    if redshift is None and to_redshift is None:
        return None, None
    require_number("redshift", redshift, 0, MAX_REDSHIFT)
    to_redshift = redshift if to_redshift is None else to_redshift
    require_number("to_redshift", to_redshift, 1e-5, MAX_REDSHIFT)
    return redshift or _AT_REST, to_redshift


def _as_angle(pixel_scale: Any, redshift: float | None, image_unit: Any) -> Any:
    is_length = hasattr(pixel_scale, "unit") and pixel_scale.unit.is_equivalent(("kpc", "kpc / pix"))
    tells_distance = image_unit is not None and image_unit.is_equivalent(("Jy / sr", "W / Hz"))
    if redshift == _AT_REST and not (is_length and tells_distance):
        raise InvalidInputError(
            "At a redshift of 0, give pixel_scale as a length, and the image as a Quantity of surface brightness or of "
            "luminosity per hertz. Otherwise give the redshift at which the image is seen."
        )
    if not is_length:
        return pixel_scale
    if redshift is None:
        raise InvalidInputError("pixel_scale is a length, so give the image's redshift (0 if at rest) and to_redshift.")
    return plain_number("pixel_scale", pixel_scale, "kpc", "kpc / pix") / kpc_per_arcsec(redshift)


def _as_seen(image: Any, redshift: float | None) -> tuple[Any, bool]:
    """The image as flux or surface brightness, and whether the result can keep its unit."""
    if (unit := getattr(image, "unit", None)) is None:
        return image, True
    from astropy import units

    if redshift and unit.is_equivalent("W / Hz"):
        distance = kpc_per_arcsec(redshift) * units.kpc / units.arcsec.to("rad")
        return (image.astype(np.float64) / (4 * pi * (1 + redshift) ** 3 * distance**2)).to("Jy"), False
    if unit.is_equivalent(("W / m3", "W / (m3 sr)", "W / m", "W / m2", "W / (m2 sr)", "W", "W / Hz")):
        raise InvalidInputError(
            f"The image is in {unit}; give f_nu, as in Jy, MJy/sr or AB mag/arcsec2, and a redshift."
        )
    return image, not unit.is_equivalent("Jy / sr")


def _new_unit(given: BandImage, to_zeropoint: Any) -> tuple[float | None, float]:
    """The result's zero point, and how many of its units make one of the image's."""
    if to_zeropoint is None:
        own = given.zeropoint_mag
        return None if own is None else own + 2.5 * float(np.log10(given.divided_by)), given.divided_by
    require_number(
        "to_zeropoint", to_zeropoint := plain_number("to_zeropoint", to_zeropoint, "mag", "mag(AB)"), -99, 99
    )
    if given.zeropoint_mag is None:
        raise InvalidInputError("to_zeropoint needs the image's own: give zeropoint, or the image as a Quantity.")
    return float(to_zeropoint), 10 ** (0.4 * (to_zeropoint - given.zeropoint_mag))


def _sky_sigma(given: Any, image: Any, pixel_scale_arcsec: float, zeropoint_mag: float | None) -> float:
    if hasattr(given := in_linear_unit(given), "unit"):
        own = zeropoint_of_unit(given.unit, pixel_scale_arcsec)
        if own is not None and zeropoint_mag is not None:
            given = given.value * 10 ** (0.4 * (zeropoint_mag - own))
        elif hasattr(image, "unit"):
            given = plain_number("to_sky_sigma", given, image.unit)
        else:
            raise InvalidInputError(f"to_sky_sigma is in {given.unit}, and the image has no unit; give its zeropoint.")
    require_number("to_sky_sigma", given, 0)
    return float(given)


def _source(band: BandImage, noiseless: bool, remove_neighbours: bool) -> Source:
    light, (x_pix, y_pix) = band.image.astype(np.float64), band.position_pix
    filled = ~np.isfinite(light) | (False if band.mask is None else band.mask != 0)
    if filled.all():
        raise InvalidInputError("The image has no finite pixel that is not masked.")
    if np.isposinf(light).any() and light.min() > 0:
        raise InvalidInputError("The image seems to be in magnitudes. Give it as a Quantity, in mag / arcsec2.")
    if not noiseless and band.sigma is None:
        noise = scaled_to_sky(light, np.ones(light.shape)) if min(light.shape) > _LEAST_TOLD_PIX else np.full(1, np.inf)
        noiseless = noise is None or noise.flat[0] < _ROUNDING * np.ptp(light[~filled])
    psf, fwhm_pix, _ = once_per_psf(prepared_psf, band.psf)
    source = Source(light=light, psf=psf, fwhm_pix=fwhm_pix, x_pix=x_pix, y_pix=y_pix)
    if noiseless and not (filled.any() or remove_neighbours):
        return source
    settings = PreparationSettings(subtract_sky=not noiseless, mask_neighbours=remove_neighbours or not noiseless)
    prepared = prepare_galaxy(GalaxyImages(bands=(band,)), settings).reference
    if abs(prepared.sky) > _SURE_SKY * prepared.sky_error:
        light -= prepared.sky
    filled |= prepared.mask & remove_neighbours
    light[filled] = prepared.pixels[filled]
    if noiseless:
        return source
    source = replace(Source.of(prepared), light=light, x_pix=x_pix, y_pix=y_pix, filled=filled)
    if band.sigma is not None and source.broad_noise == 1:
        return replace(source, sky_sigma=float(np.nanmedian(band.sigma[~filled])))
    return source
