"""Morphometry of simulated galaxies: exact values, the honesty of the errors, drift with S/N, and the masks."""

from collections.abc import Sequence

import numpy as np

from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, SKY_SIGMA, nanomaggies
from benchmarks.validation.morphometry_scenes import PSF, blurred, moffat, noisy, sersic_light, spiral_light
from morphology.morphometry.measure import measure_morphometry
from morphology.morphometry.result import Morphometry
from morphology.morphometry.settings import MorphometrySettings


def without_fits(image: np.ndarray, resamples: int = 0, maps: bool = False) -> Morphometry:
    settings = MorphometrySettings(fit_sersic=False, resamples=resamples)
    return measure_morphometry(image, PSF, pixel_scale=PIXEL_SCALE_ARCSEC, settings=settings, maps=maps, raw=True)


def unblurred(n: float, q: float) -> Morphometry:
    """A noiseless profile with Re of 40 pixels, in units of Re and total flux, on a sky that must be found."""
    image = sersic_light(901, n, 40.0, q, angle_rad=0.5) + 1e-3
    return measure_morphometry(
        image, [[1.0]], pixel_scale=1 / 40, settings=MorphometrySettings(fit_sersic=False), raw=True
    )


def scatter_over_error(image: np.ndarray, names: Sequence[str], trials: int, resampled: int = 0) -> dict[str, float]:
    """Each value's scatter over fresh noise and skies, divided by its median stated error."""
    rng = np.random.default_rng(1)
    results = [
        without_fits(noisy(image, rng) + rng.uniform(-2, 2) * SKY_SIGMA, resamples=20 if trial < resampled else 0)
        for trial in range(trials)
    ]
    return {
        name: float(
            np.nanstd([getattr(result, name) for result in results])
            / np.nanmedian([getattr(result, f"{name}_err") for result in results])
        )
        for name in names
    }


def medians_at(light: np.ndarray, mag: float, names: Sequence[str], trials: int = 30) -> list[float]:
    results = [without_fits(noisy(nanomaggies(mag) * light, seed)) for seed in range(trials)]
    return [float(np.nanmedian([getattr(result, name) for result in results])) for name in names]


def spiral_light_masked(mag: float, re_pix: float, trials: int) -> np.ndarray:
    """The share of the light that is masked, for knotty spirals that have no neighbour."""
    rng, shares = np.random.default_rng(2), []
    for _ in range(trials):
        light = blurred(spiral_light(rng, round(12 * re_pix) | 1, re_pix, rng.uniform(0.4, 1.0)))
        shares.append(light[without_fits(noisy(nanomaggies(mag) * light, rng), maps=True).maps.mask].sum())
    return np.array(shares)


def stars_caught(spiral: bool, flux_share: float, trials: int) -> float:
    """How often a star 1 to 4 Re from a galaxy of r = 15 and Re = 6 arcsec is masked."""
    rng, caught = np.random.default_rng(3), 0
    for _ in range(trials):
        light = blurred(spiral_light(rng, 181, 15.0) if spiral else sersic_light(181, 4.0, 15.0))
        distance, angle = rng.uniform(15, 60), rng.uniform(0, 2 * np.pi)
        x, y = 90 + distance * np.cos(angle), 90 + distance * np.sin(angle)
        image = noisy(nanomaggies(15.0) * (light + flux_share * moffat(light.shape, x, y)), rng)
        caught += without_fits(image, maps=True).maps.mask[round(y), round(x)]
    return caught / trials
