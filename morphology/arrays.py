"""A band made from the arrays and numbers that a caller has."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphology.checks import check_band
from morphology.columns import flux_fields
from morphology.errors import InvalidInputError
from morphology.images import BandImage
from morphology.noise import check_sigma
from morphology.pictures import check_linear
from morphology.units import in_linear_unit, in_ordinary_unit, zeropoint_of_unit

Result = TypeVar("Result")


def band_from_arrays(
    image: ArrayLike,
    psf: ArrayLike,
    *,
    pixel_scale: float,
    band: str = "r",
    sigma: ArrayLike | None = None,
    gain: float | None = None,
    mask: ArrayLike | None = None,
    position: tuple[float, float] | None = None,
    to_sky: ArrayLike | None = None,
    zeropoint: float | None = None,
    extinction: float | None = None,
) -> BandImage:
    """``sigma`` may be one number. Anything may be a Quantity, and an array's masked pixels hold no data."""
    image = in_linear_unit(image)
    unit = getattr(image, "unit", None)
    pixels = plain_array("image", image)
    if position is not None and np.shape(position) != (2,):
        raise InvalidInputError(f"position is {position!r}; give the galaxy's (x, y) in pixels.")
    noise = None if sigma is None else plain_array("sigma", sigma, unit)
    x_pix, y_pix = (None, None) if position is None else (plain_number("position", each, "pix") for each in position)
    made = BandImage(
        image=pixels,
        psf=plain_array("psf", psf),
        pixel_scale_arcsec=plain_number("pixel_scale", pixel_scale, "arcsec", "arcsec / pix"),
        band=band,
        sigma=noise if noise is None or noise.ndim else np.full(pixels.shape, noise),
        gain=gain,
        mask=None if mask is None else plain_array("mask", mask),
        x_pix=x_pix,
        y_pix=y_pix,
        to_sky=None if to_sky is None else plain_array("to_sky", to_sky, "arcsec", "arcsec / pix").astype(np.float64),
        zeropoint_mag=plain_number("zeropoint", zeropoint, "mag", "mag(AB)"),
        extinction_mag=plain_number("extinction", extinction, "mag"),
    )
    check_band(made)
    check_linear(made.image, f"The {band} image")
    if zeropoint is None and unit is not None:
        made = replace(made, zeropoint_mag=zeropoint_of_unit(unit, made.pixel_scale_arcsec))
    if made.sigma is not None:
        advice = "Give each pixel's noise, and not a variance or a weight, or leave it out."
        check_sigma(made.image, made.sigma, f"The {band} band's sigma", advice)
    return in_ordinary_unit(made)


def in_callers_unit(result: Result, band: BandImage) -> Result:
    """A result with its brightnesses in the unit that the caller's image had, and not the one it was measured in."""
    if band.divided_by == 1 or not is_dataclass(result) or isinstance(result, type):
        return result
    changes, fluxes = {}, flux_fields(type(result))
    for name in (field.name for field in fields(result)):
        if (value := getattr(result, name)) is not None:
            changes[name] = value * np.float64(band.divided_by) if name in fluxes else in_callers_unit(value, band)
    return replace(result, **changes)


def plain_array(name: str, given: Any, *units: Any) -> NDArray[Any]:
    """A bare array, in the first of the units that its own converts to, and with NaN where it was masked."""
    hidden: Any = getattr(given, "mask", None)
    given = getattr(given, "unmasked", given)
    values, own = np.asarray(given), getattr(given, "unit", None)
    if own is not None and any(unit is not None for unit in units):
        wanted = next(filter(own.is_equivalent, units), None)
        if wanted is None:
            raise InvalidInputError(f"{name} is in {str(own) or 'no unit'}; give it in {units[0]}.")
        values = values * own.to(wanted)
    is_masked = isinstance(hidden, np.ndarray | np.bool_) and hidden.any() and values.dtype.kind in "fiub"
    return np.where(hidden, np.float32("nan"), values) if is_masked else values


def plain_number(name: str, given: Any, *units: str) -> Any:
    return plain_array(name, given, *units)[()] if hasattr(given, "unit") else given
