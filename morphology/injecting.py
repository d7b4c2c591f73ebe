"""Putting a galaxy of known truth into a sky: real pixels, or noise like that of a real image."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from morphology.images import BandImage
from morphology.moving import Source, Target, moved, sky_noise, unless_chance
from morphology.observing import rebinned
from morphology.preparation.inputs import good_sample, usable_pixels
from morphology.preparation.noise import pixel_noise
from morphology.preparation.psf import once_per_psf, prepared_psf
from morphology.preparation.result import PreparedBand
from morphology.preparation.source_noise import USUAL_SLOPE, slope_of_map
from morphology.sersic.parameters import pack
from morphology.sersic.rendering import Renderer

_BIN_PIX = 4  # wider than the pixels that share their noise in most mosaics


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Sky:
    """One band of the place where a galaxy is to be put, which is the band's own position."""

    band: BandImage
    is_real: bool  # or else its pixels are empty, and get their noise with the galaxy
    sky_sigma: float
    broad_noise: float
    variance_per_light: float
    map_rises: bool  # its sigma has the sources' own noise in it

    @classmethod
    def real(cls, band: BandImage) -> Self:
        """A galaxy's own noise follows the band's gain, or else its noise map, or else a sky of 1,000 electrons."""
        pixels, missing, _ = usable_pixels(band)
        sky_sigma, shared_pix = pixel_noise(pixels, missing, once_per_psf(prepared_psf, band.psf)[1])
        broad_noise = 1.0
        if shared_pix:
            binned, bad = (rebinned(each, _BIN_PIX, _BIN_PIX) for each in (pixels, missing))
            broad_noise = unless_chance(_BIN_PIX * pixel_noise(binned, bad > 0, 0.0)[0] / sky_sigma)
        slope = slope_of_map(band.sigma, pixels, missing, sky_sigma)
        per_light = 1 / band.gain if band.gain else slope or USUAL_SLOPE * sky_sigma
        return cls(
            band=band,
            is_real=True,
            sky_sigma=sky_sigma,
            broad_noise=broad_noise,
            variance_per_light=per_light,
            map_rises=slope > 0,
        )

    @classmethod
    def like(cls, prepared: PreparedBand, given: BandImage) -> Self:
        """With the PSF, calibration and noise of a band, of which ``given`` is the stored form. Call ``emptied``."""
        missing = usable_pixels(given)[1]
        sigma = None if given.sigma is None else np.asarray(np.median(good_sample(given.sigma, missing)))
        return cls(
            band=replace(given, sigma=sigma, mask=None, keep=None, hide=None, radec_deg=None, moments=None),
            is_real=False,
            sky_sigma=prepared.sky_sigma,
            broad_noise=unless_chance(prepared.broad_noise),
            variance_per_light=Source.of(prepared).variance_per_light,
            map_rises=slope_of_map(given.sigma, prepared.pixels, prepared.mask, prepared.sky_sigma) > 0,
        )

    def emptied(self, half_width_pix: int, offset_pix: tuple[float, float]) -> Self:
        """On a square of empty pixels, with the position so far from their middle."""
        image, (x_pix, y_pix) = np.zeros((2 * half_width_pix + 1,) * 2, np.float32), np.add(offset_pix, half_width_pix)
        sigma = None if self.band.sigma is None else image + self.band.sigma.astype(np.float32)
        return replace(self, band=replace(self.band, image=image, sigma=sigma, x_pix=x_pix, y_pix=y_pix))

    def sersic(self, n: float, re_arcsec: float, q: float, angle_rad: float) -> NDArray[np.float32]:
        """A profile of unit flux through the PSF, with no noise."""
        (x_pix, y_pix), shape = self.band.position_pix, self.band.image.shape
        psf, fwhm_pix, _ = once_per_psf(prepared_psf, self.band.psf)
        renderer, re_pix = Renderer(psf, fwhm_pix, x_pix, y_pix), re_arcsec / self.band.pixel_scale_arcsec
        parameters = pack(n, re_pix, q, angle_rad, x_pix - renderer.origin_x, y_pix - renderer.origin_y)
        rows, columns = np.indices(shape).reshape(2, -1)
        return renderer.pixels(parameters, columns, rows).reshape(shape)

    def with_light(self, light: NDArray[Any], rng: np.random.Generator) -> BandImage:
        """The band with noiseless light added, which has been through its PSF."""
        seen = light + np.sqrt(self.variance_per_light * np.maximum(light, 0)) * rng.standard_normal(light.shape, "f4")
        if not self.is_real:
            seen += sky_noise(light.shape, self.sky_sigma, self.broad_noise, rng)
        return self._holding(seen, light)

    def with_moved(
        self, source: Source, step: float, flux_ratio: float, redshift: float, rng: np.random.Generator
    ) -> BandImage:
        """The band with a real galaxy added. ``step`` and ``flux_ratio`` are those of a ``Target``."""
        target = Target(
            psf=self.band.psf,
            pixel_scale_arcsec=self.band.pixel_scale_arcsec,
            redshift=redshift,
            step=step,
            flux_ratio=flux_ratio,
            sky_sigma=self.sky_sigma,
            broad_noise=self.broad_noise,
            variance_per_light=self.variance_per_light,
            has_own_sky=self.is_real,
            shape=self.band.image.shape,
            position_pix=self.band.position_pix,
        )
        seen, _ = moved(source, target, rng)
        return self._holding(seen, seen)

    def _holding(self, seen: NDArray[Any], light: NDArray[Any]) -> BandImage:
        image, sigma = self.band.image, self.band.sigma
        image = np.where(image == 0, 0, image + seen) if self.is_real and _has_blanks(image) else image + seen
        if sigma is not None and self.map_rises:
            sigma = np.where(sigma > 0, np.sqrt(sigma**2 + self.variance_per_light * np.maximum(light, 0)), sigma)
        precision = np.result_type(self.band.image, np.float32)
        return replace(self.band, image=image.astype(precision), sigma=None if sigma is None else sigma.astype("f4"))


def _has_blanks(image: NDArray[Any]) -> bool:
    """Whether its zeros stand for no data, which a galaxy must not fill. Among whole counts they are data."""
    return not image.all() and bool((image[::8] % 1 > 0).any())
