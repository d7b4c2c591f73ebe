"""Five SDSS-like images of a simulated galaxy among stars and faint background galaxies."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from ingest.simulated.colours import BANDS, R_BAND, WAVELENGTH_NM, ZEROPOINT_MAG, flux_over_r, nanomaggies
from ingest.simulated.observing import PIXEL_SCALE_ARCSEC, Observation
from ingest.simulated.population import Component, Truth
from ingest.simulated.profiles import Grid, sersic_transform
from ingest.simulated.structure import DiscOnImage
from morphology.cosmology import kpc_per_arcsec
from morphology.images import BandImage
from morphology.observing import exposed, noise_of

SIDES_PIX = (96, 512)
PSF_SIDE_PIX = 41
TO_SKY = PIXEL_SCALE_ARCSEC * np.array([[-1.0, 0.0], [0.0, 1.0]])

ARM_CONTRAST_OVER_R = np.array([1.4, 1.2, 1.0, 0.9, 0.8])
CLUMP_G_R = 0.1

# Counts a square arcminute at high Galactic latitude: (density, brightest r, faintest r, d log10 N / d mag).
STARS = (0.9, 15.0, 22.0, 0.17)
BACKGROUND_GALAXIES = (1.3, 18.5, 22.0, 0.38)
EDGE_MARGIN_PIX = 8  # the FFT would wrap a nearer neighbour round to the other side


def render(truth: Truth, seen: Observation, flux: NDArray[np.float64], rng: Generator) -> tuple[BandImage, ...]:
    """Observe a galaxy whose total flux in each band, after extinction, is ``flux`` nanomaggies."""
    pix_per_kpc = 1 / (kpc_per_arcsec(seen.redshift) * PIXEL_SCALE_ARCSEC)
    wanted = np.clip(2 * (6.5 * truth.radius_kpc * pix_per_kpc + 10), *SIDES_PIX)
    grid = Grid.of_side(fft.next_fast_len(int(wanted), real=True))

    scene = _galaxy(truth, grid, pix_per_kpc, rng)
    scene *= (flux / scene[:, 0, 0].real).astype(np.float32)[:, None, None]
    scene += _neighbours(grid, rng)

    # Each band has a detector of its own, so the galaxy falls on a different part of a pixel in each.
    x, y = (grid.side - 1) / 2 + rng.uniform(-0.5, 0.5, (2, len(BANDS)))
    scene *= seen.psf_transform(grid.kx, grid.ky)
    scene *= np.exp(-1j * np.outer(x, grid.kx)).astype(np.complex64)[:, None, :]
    scene *= np.exp(-1j * np.outer(y, grid.ky)).astype(np.complex64)[:, :, None]
    images = fft.irfft2(scene, (grid.side, grid.side), overwrite_x=True)
    sky_sigma, doubling_light = seen.depth
    images, _ = exposed(images, sky_sigma, rng, doubling_light)
    sigmas = noise_of(images, sky_sigma, doubling_light)  # from the noisy pixels, as a survey's are

    psf_grid = Grid.of_side(PSF_SIDE_PIX)
    psfs = fft.fftshift(fft.irfft2(seen.psf_transform(psf_grid.kx, psf_grid.ky), (PSF_SIDE_PIX,) * 2), axes=(1, 2))
    return tuple(
        BandImage(
            band=band,
            image=images[i],
            sigma=sigmas[i],
            psf=psfs[i],
            pixel_scale_arcsec=PIXEL_SCALE_ARCSEC,
            x_pix=float(x[i]),
            y_pix=float(y[i]),
            to_sky=TO_SKY,
            radec_deg=(seen.ra_deg, seen.dec_deg),
            zeropoint_mag=ZEROPOINT_MAG,
            extinction_mag=float(seen.extinction_mag[i]),
        )
        for i, band in enumerate(BANDS)
    )


def _galaxy(truth: Truth, grid: Grid, pix_per_kpc: float, rng: Generator) -> NDArray[np.complex64]:
    """The galaxy at the origin as ``[band, ky, kx]``, with its parts in the right proportion within each band."""
    angle = rng.uniform(0, np.pi)

    def smooth(part: Component) -> NDArray[np.float32]:
        radii = part.radius_kpc * pix_per_kpc * (WAVELENGTH_NM / WAVELENGTH_NM[R_BAND]) ** part.radius_slope
        return sersic_transform(grid, part.index, radii, part.axis_ratio, angle)

    scene = (_by_band(truth.spheroid.share * flux_over_r(truth.spheroid.g_r)) * smooth(truth.spheroid)).astype("c8")
    if truth.disc is None or truth.pattern is None or truth.inclination_deg is None:
        return scene

    pattern = truth.pattern
    disc = DiscOnImage(
        pattern=pattern,
        radius_pix=truth.disc.radius_kpc * pix_per_kpc,
        axis_ratio=truth.disc.axis_ratio,
        cos_inclination=math.cos(math.radians(truth.inclination_deg)),
        angle=angle,
        arm_azimuth=rng.uniform(0, 2 * np.pi),
    )
    light = truth.disc.share * flux_over_r(truth.disc.g_r)
    clump_light = truth.disc.share * pattern.clump_share * flux_over_r(CLUMP_G_R)
    bar_light = truth.disc.share * pattern.bar_share * flux_over_r(truth.spheroid.g_r)
    smooth_light = np.maximum(light - clump_light - bar_light, 0.3 * light)
    scene += _by_band(smooth_light) * smooth(truth.disc)
    if pattern.bar_share:
        scene += _by_band(bar_light) * disc.bar(grid)
    if pattern.arm_amplitude:
        contrast = ARM_CONTRAST_OVER_R if truth.star_forming else 1.0
        scene += _by_band(smooth_light * contrast) * disc.arms(grid, rng)
    if pattern.clump_share:
        scene += _by_band(clump_light) * disc.clumps(grid, rng, pix_per_kpc)
    return scene


def _neighbours(grid: Grid, rng: Generator) -> NDArray[np.complex64]:
    """Stars and distant galaxies, anywhere on the image: on the galaxy too."""
    reach = grid.side / 2 - EDGE_MARGIN_PIX
    area_arcmin2 = (2 * reach * PIXEL_SCALE_ARCSEC / 60) ** 2
    stars, galaxies = (_draw_magnitudes(rng, area_arcmin2, *counts) for counts in (STARS, BACKGROUND_GALAXIES))
    magnitudes = np.concatenate([stars, galaxies])
    sigma_arcsec = 0.5 * 10 ** (-0.12 * (galaxies - 22)) * rng.lognormal(0, 0.3, galaxies.size)
    sigma_pix = np.concatenate([np.zeros(stars.size), sigma_arcsec / PIXEL_SCALE_ARCSEC])
    colours = np.array([flux_over_r(g_r) for g_r in rng.uniform(0.3, 1.4, magnitudes.size)]).reshape(-1, len(BANDS))
    x, y = rng.uniform(-reach, reach, (2, magnitudes.size))
    return grid.blobs(x, y, sigma_pix, colours.T * nanomaggies(magnitudes))


def _draw_magnitudes(
    rng: Generator, area_arcmin2: float, density: float, brightest: float, faintest: float, slope: float
) -> NDArray[np.float64]:
    rank = rng.uniform(10 ** (slope * (brightest - faintest)), 1, rng.poisson(density * area_arcmin2))
    return faintest + np.log10(rank) / slope


def _by_band(values: NDArray[np.float64]) -> NDArray[np.float32]:
    return values.astype(np.float32)[:, None, None]
