"""Ordinary ways in which detectors, pipelines and people spoil an image. None leaves a header card to help.

Each takes a band whose galaxy is in the middle and whose sky is zero, with its sigma map.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from benchmarks.efigi import moffat
from morphology.images import BandImage

Spoil = Callable[[BandImage, Generator], BandImage]
Image = NDArray[np.floating]


def _sky_sigma(band: BandImage) -> float:
    return float(band.sigma.min())


def _turned_axes(band: BandImage, rng: Generator) -> tuple[Image, Image]:
    """Each pixel's place from the middle, along a random direction and across it."""
    y, x = np.indices(band.image.shape) - (np.array(band.image.shape)[:, None, None] - 1) / 2
    angle = rng.uniform(0, 2 * np.pi)
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)


def _with(band: BandImage, image: Image) -> BandImage:
    return replace(band, image=image.astype(np.float32))


def _plus_sigmas(band: BandImage, sigmas: Image) -> BandImage:
    return _with(band, band.image + _sky_sigma(band) * sigmas)


def _core_level(band: BandImage, pixels: int) -> float:
    """The level that so many pixels of the middle reach."""
    middle = band.image[tuple(slice(side // 2 - 15, side // 2 + 15) for side in band.image.shape)]
    return float(np.sort(middle, axis=None)[-pixels])


def _star(distance_pix: Image) -> Image:
    """Of unit flux, in the seeing of `benchmarks.efigi`."""
    width_squared = (1.3 / 0.396 / 2) ** 2 / (2 ** (1 / 3) - 1)
    return 2 / (np.pi * width_squared) * (1 + distance_pix**2 / width_squared) ** -3


def eight_bit_picture(band: BandImage, rng: Generator) -> BandImage:
    stretched = np.arcsinh(band.image / (3 * _sky_sigma(band)))
    low = np.quantile(stretched, 0.01)
    return replace(band, image=np.rint(255 * np.clip((stretched - low) / (stretched.max() - low), 0, 1)), sigma=None)


def dithered_edge(band: BandImage, rng: Generator) -> BandImage:
    beyond = _turned_axes(band, rng)[0] > rng.uniform(6, 30)
    dither = _sky_sigma(band) / 4 * rng.uniform(-0.5, 0.5, beyond.shape)
    return _with(band, np.where(beyond, dither, band.image))


def ring_ghost(band: BandImage, rng: Generator) -> BandImage:
    along, across = _turned_axes(band, rng)
    distance = np.hypot(along - rng.uniform(15, 45), across)
    return _plus_sigmas(band, 3.0 * (np.abs(distance - rng.uniform(20, 40)) < rng.uniform(3, 7)))


def star_on_the_disc(band: BandImage, rng: Generator) -> BandImage:
    along, across = _turned_axes(band, rng)
    return _with(band, band.image + 0.5 * band.image.sum() * _star(np.hypot(along - 9, across)))


def tiny_frame(band: BandImage, rng: Generator) -> BandImage:
    frame = tuple(slice(side // 2 - 12, side // 2 + 13) for side in band.image.shape)
    return replace(band, image=band.image[frame], sigma=band.sigma[frame])


def trail_that_ends(band: BandImage, rng: Generator) -> BandImage:
    along, across = _turned_axes(band, rng)
    width = np.exp(-0.5 * ((across - rng.uniform(4, 25)) / 1.8) ** 2)
    return _plus_sigmas(band, rng.uniform(4, 12) * width * (along > rng.uniform(-50, 0)))


def tilted_sky(band: BandImage, rng: Generator) -> BandImage:
    return _plus_sigmas(band, 3 * _turned_axes(band, rng)[0] / (band.image.shape[0] / 2))


def negatives_zeroed(band: BandImage, rng: Generator) -> BandImage:
    return _with(band, band.image.clip(0))


def saturated_core(band: BandImage, rng: Generator) -> BandImage:
    return _with(band, band.image.clip(max=_core_level(band, 25)))


def cosmic_ray(band: BandImage, rng: Generator) -> BandImage:
    along, across = _turned_axes(band, rng)
    return _plus_sigmas(
        band, rng.uniform(40, 200) * ((np.abs(across - rng.uniform(1, 6)) < 0.5) & (np.abs(along) < 4.5))
    )


def bleed_trail(band: BandImage, rng: Generator) -> BandImage:
    height, width = band.image.shape
    y, x = np.indices(band.image.shape)
    column, row = width // 2 + rng.choice([-1, 1]) * rng.integers(8, 30), height // 2 + rng.choice([-55, 55])
    full_well = 3000 * _sky_sigma(band)
    image = band.image + 3000 * full_well * _star(np.hypot(x - column, y - row))
    image[(np.abs(x - column) <= 1) & (np.abs(y - row) < rng.uniform(50, 90))] = full_well
    return _with(band, image.clip(max=full_well))


def no_noise_map(band: BandImage, rng: Generator) -> BandImage:
    return replace(band, sigma=None)


def psf_pedestal(band: BandImage, rng: Generator) -> BandImage:
    return replace(band, psf=band.psf + 0.003 * band.psf.max())


def amplifier_step(band: BandImage, rng: Generator) -> BandImage:
    step = 1.5 * (np.arange(band.image.shape[1]) > band.image.shape[1] / 2 + rng.uniform(-40, 40))
    return _plus_sigmas(band, step if rng.random() < 0.5 else step[:, None])


def striped_rows(band: BandImage, rng: Generator) -> BandImage:
    stripes = ndimage.gaussian_filter1d(rng.normal(size=band.image.shape[0]), 1.5)
    return _plus_sigmas(band, 0.8 * (stripes / stripes.std())[:, None])


def fringes(band: BandImage, rng: Generator) -> BandImage:
    along, across = _turned_axes(band, rng)
    return _plus_sigmas(band, np.sin(2 * np.pi * (along + across**2 / 300) / rng.uniform(25, 70) + rng.uniform(0, 7)))


def halo_of_a_star(band: BandImage, rng: Generator) -> BandImage:
    along, across = _turned_axes(band, rng)
    return _plus_sigmas(band, 30 * (1 + np.hypot(along - 110, across) ** 2 / 25**2) ** -1.25)


def sky_from_a_fine_mesh(band: BandImage, rng: Generator) -> BandImage:
    cells = band.image.reshape(5, band.image.shape[0] // 5, 5, -1)
    mesh = ndimage.median_filter(np.median(cells, axis=(1, 3)), 3)  # as Source Extractor does
    return _with(band, band.image - ndimage.zoom(mesh, band.image.shape[0] / 5, grid_mode=True, mode="nearest"))


def chip_gap(band: BandImage, rng: Generator) -> BandImage:
    first = band.image.shape[1] // 2 + rng.integers(-25, 18)
    image = band.image.copy()
    image[:, first : first + 7] = 0.0
    return _with(band, image)


def resampled(band: BandImage, rng: Generator) -> BandImage:
    def shifted(image):
        return ndimage.shift(image, (0.5, 0.5), order=1, mode="nearest")

    return replace(band, image=shifted(band.image), psf=shifted(band.psf))


def shallower_part(band: BandImage, rng: Generator) -> BandImage:
    beyond = _turned_axes(band, rng)[0] > rng.uniform(-10, 30)
    return replace(_plus_sigmas(band, 2.5 * beyond * rng.normal(size=beyond.shape)), sigma=None)


def psf_of_a_better_night(band: BandImage, rng: Generator) -> BandImage:
    return replace(band, psf=moffat(0.8 * 1.3 / 0.396))


def saturated_and_resampled(band: BandImage, rng: Generator) -> BandImage:
    return _with(band, ndimage.shift(saturated_core(band, rng).image, (0.4, 0.3), mode="nearest"))


def core_that_reads_low(band: BandImage, rng: Generator) -> BandImage:
    return _with(band, np.minimum(band.image, 2 * _core_level(band, 25) - band.image))


def core_set_to_zero(band: BandImage, rng: Generator) -> BandImage:
    return _with(band, np.where(band.image < _core_level(band, 25), band.image, 0))


def blurred_cosmic_ray(band: BandImage, rng: Generator) -> BandImage:
    return _with(band, band.image + ndimage.gaussian_filter(2 * (cosmic_ray(band, rng).image - band.image), 0.6))


def dim_columns(band: BandImage, rng: Generator) -> BandImage:
    middle = band.image.shape[1] // 2 + rng.integers(-3, 3)
    return _with(band, band.image * np.where(np.abs(np.arange(band.image.shape[1]) - middle) <= 1, 0.5, 1.0))


def sixteen_bit_picture(band: BandImage, rng: Generator) -> BandImage:
    return replace(band, image=np.rint(5000 * np.arcsinh(band.image / (3 * _sky_sigma(band))) + 10_000), sigma=None)


def guiding_jump(band: BandImage, rng: Generator) -> BandImage:
    angle = rng.uniform(0, 2 * np.pi)
    moved = np.roll(band.image, np.rint([5 * np.sin(angle), 5 * np.cos(angle)]).astype(int), axis=(0, 1))
    noise = np.sqrt(1 - 0.7**2 - 0.3**2) * band.sigma * rng.normal(size=moved.shape)  # what the mean took away
    return _with(band, 0.7 * band.image + 0.3 * moved + noise)


def guiding_jump_among_stars(band: BandImage, rng: Generator) -> BandImage:
    along, across = _turned_axes(band, rng)
    places = rng.uniform(50, 62, 3) * np.exp(2j * np.pi * np.arange(3) / 3)
    stars = sum(rng.uniform(40, 120) * _star(abs(along + 1j * across - place)) for place in places)
    return guiding_jump(_with(band, band.image + stars), rng)


def negative_copies(band: BandImage, rng: Generator) -> BandImage:
    """The sky is the mean of eight dithered frames, in which nobody masked the galaxy."""
    angles = rng.uniform(0, 2 * np.pi) + np.arange(8) * np.pi / 4
    dithers = np.rint(rng.uniform(30, 60, 8) * [np.sin(angles), np.cos(angles)]).T
    return _with(band, band.image - np.mean([ndimage.shift(band.image, step, order=0) for step in dithers], axis=0))


def shredded_by_a_deblender(band: BandImage, rng: Generator) -> BandImage:
    """Three patches of the disc are taken for neighbours, and replaced with the sky's noise."""
    y, x = np.indices(band.image.shape)
    radius = np.hypot(y - y.mean(), x - x.mean())
    light = np.where((radius > 12) & (radius < 35), band.image.clip(0), 0).astype(float) ** 2
    knots = rng.choice(light.size, 3, p=light.ravel() / light.sum())
    taken = np.any([np.hypot(y - y.flat[knot], x - x.flat[knot]) < rng.uniform(5, 9) for knot in knots], axis=0)
    return _with(band, np.where(taken, _sky_sigma(band) * rng.normal(size=taken.shape), band.image))


def variance_for_sigma(band: BandImage, rng: Generator) -> BandImage:
    return replace(band, sigma=np.asarray(band.sigma) ** 2)


def galactic_cirrus(band: BandImage, rng: Generator) -> BandImage:
    """Clouds whose power falls as the cube of the wavenumber, and whose brightness is log-normal."""
    wavenumber = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, band.image.shape), indexing="ij"))
    wavenumber[0, 0] = np.inf
    field = np.fft.ifft2(np.fft.fft2(rng.normal(size=wavenumber.shape)) * wavenumber**-1.5).real
    clouds = ndimage.gaussian_filter(np.exp(0.5 * field / field.std()), 1.4)
    return _plus_sigmas(band, 0.5 * (clouds - np.median(clouds)) / clouds.std())


def charge_transfer_trails(band: BandImage, rng: Generator) -> BandImage:
    """Traps hold back a tenth of a faint pixel's charge and less of a bright one's, and free it along the column."""
    sky = 10 * _sky_sigma(band)  # 100 electrons
    trapped = 0.1 * sky / 0.65 * ((1 + band.image.clip(-sky) / sky) ** 0.65 - 1)
    delay = np.arange(-40, 41)
    release = (delay > 0) * np.exp(-delay / 8)
    freed = ndimage.convolve1d(trapped, (release / release.sum())[:: rng.choice([-1, 1])], axis=0)
    return _with(band, band.image - trapped + freed)


def crosstalk_shadow(band: BandImage, rng: Generator) -> BandImage:
    """A saturated star that another amplifier reads at the same time leaves a dark copy of its core and bleed."""
    y, x = np.indices(band.image.shape)
    angle, distance = rng.uniform(0, 2 * np.pi), rng.uniform(10, 40)
    up, across = y - y.mean() - distance * np.sin(angle), x - x.mean() - distance * np.cos(angle)
    star = (_star(np.hypot(up, across)) / _star(np.array(rng.uniform(5, 9)))).clip(max=1)
    bleed = (np.abs(across) < 1.5) & (np.abs(up) < rng.uniform(15, 35))
    return _plus_sigmas(band, -rng.uniform(3, 6) * np.maximum(star, bleed))


def interpolated_columns(band: BandImage, rng: Generator) -> BandImage:
    """A block of bad columns across the galaxy is bridged, row by row, with a straight line."""
    width = rng.integers(4, 10)
    left = band.image.shape[1] // 2 - width // 2 + rng.integers(-15, 16)
    image = band.image.copy()
    image[:, left : left + width + 2] = np.linspace(image[:, left], image[:, left + width + 1], width + 2, axis=1)
    return _with(band, image)


GROUPS: dict[str, dict[str, Spoil]] = {
    "Faults that were met": {
        "Saved as an 8-bit asinh picture": eight_bit_picture,
        "An edge whose zeros were dithered": dithered_edge,
        "A ring-shaped ghost of 3 sigma": ring_ghost,
        "A star with half the light, 9 pixels out": star_on_the_disc,
        "A frame of 25 pixels": tiny_frame,
        "A trail that ends in the cutout": trail_that_ends,
        "A sky tilted by 3 sigma": tilted_sky,
        "Negative pixels set to zero": negatives_zeroed,
        "25 saturated pixels": saturated_core,
        "A cosmic ray near the centre": cosmic_ray,
        "A bright star's bleed trail": bleed_trail,
        "No noise map": no_noise_map,
        "A pedestal in the PSF": psf_pedestal,
    },
    "Further faults": {
        "A step of 1.5 sigma between amplifiers": amplifier_step,
        "Rows striped by 0.8 sigma": striped_rows,
        "Fringes of 1 sigma": fringes,
        "The halo of a star off the frame": halo_of_a_star,
        "A sky taken from too fine a mesh": sky_from_a_fine_mesh,
        "A chip gap filled with zeros": chip_gap,
        "Resampled, with the sigma map unchanged": resampled,
        "Part of the frame shallower, and no map": shallower_part,
        "A PSF 20% too narrow": psf_of_a_better_night,
        "A guiding jump of 2 arcsec that the PSF lacks": guiding_jump,
        "The same, with three stars in the cutout": guiding_jump_among_stars,
        "Negative copies from a sky of dithered frames": negative_copies,
        "Three patches of the disc deblended away": shredded_by_a_deblender,
        "The variance given as the sigma map": variance_for_sigma,
    },
    "Damage to the middle": {
        "25 saturated pixels, then resampled": saturated_and_resampled,
        "25 saturated pixels that read low": core_that_reads_low,
        "25 saturated pixels set to zero": core_set_to_zero,
        "A cosmic ray, blurred by resampling": blurred_cosmic_ray,
        "Three columns of half the response": dim_columns,
        "Saved as a 16-bit asinh picture": sixteen_bit_picture,
    },
    "Invented after the methods were fixed": {
        "Galactic cirrus of 0.5 sigma": galactic_cirrus,
        "Trails from poor charge transfer": charge_transfer_trails,
        "A dark crosstalk copy of a saturated star": crosstalk_shadow,
        "4 to 9 bad columns, interpolated over": interpolated_columns,
    },
}
BEYOND_MENDING = (eight_bit_picture, sixteen_bit_picture, tiny_frame)
