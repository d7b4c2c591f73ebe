"""A galaxy moved by `observe_again`, beside the same one drawn there. Prints the table of docs/validation/injection.md.

GalSim draws both. The distances and fluxes are astropy's, so nothing of ours is on the side of the truth.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import galsim
import numpy as np
from astropy.cosmology import FlatLambdaCDM

from benchmarks.galaxies import read_pixels
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from benchmarks.timing import cpu_ms
from morphology import PreparationSettings, measure_morphometry, observe_again

INDICES, AXIS_RATIOS, SIZES_KPC = (1.0, 2.5, 4.0), (0.9, 0.4), (2.0, 5.0)
FROM_REDSHIFT, PEAK_SNR, NOISY_REPEATS = 0.03, 500, 16
SOURCES = NOISELESS, NOISY, TIGHT = "Without noise", "With noise", "With noise, cut at 5 Re"
COLUMNS = ("sersic_flux", "sersic_re_arcsec", "sersic_n")

_COSMOS = FlatLambdaCDM(H0=70, Om0=0.3)
_PARAMETERS = galsim.GSParams(maximum_fft_size=16384, folding_threshold=1e-3, maxk_threshold=1e-4)
_HALF_WIDTH_RE, _LEAST_HALF_WIDTH_PIX, _TIGHT_RE = 10, 32, 5


@dataclass(frozen=True, slots=True)
class Camera:
    name: str
    scale_arcsec: float
    psf: float | str  # the FWHM of a Moffat profile, or a real PSF's file


SDSS = Camera("SDSS, 1.3″", 0.396, 1.3)
CASES = (
    (SDSS, 0.04),
    (SDSS, 0.06),
    (SDSS, 0.12),
    (Camera("Ground, 0.7″", 0.168, 0.7), 0.3),
    (Camera("HST F105W", 0.06, "surveys/hst/*psf*"), 1.0),
    (Camera("JWST F277W", 0.04, "jwst_bands/40_F277W_psf*"), 2.0),
    (Camera("JWST F444W", 0.04, "jwst_bands/40_F444W_psf*"), 6.0),
)


@cache
def _seeing(camera: Camera) -> tuple[galsim.GSObject, np.ndarray]:
    """With the pixel's response in it, and as an image."""
    scale = camera.scale_arcsec
    if isinstance(camera.psf, str):
        pixels = galsim.Image(read_pixels(next(DATA.glob(camera.psf))), scale=scale)
        seeing = galsim.InterpolatedImage(pixels, flux=1, x_interpolant="lanczos15", gsparams=_PARAMETERS)
        side = max(pixels.array.shape) | 1
    else:
        seeing = galsim.Convolve(galsim.Moffat(3, fwhm=camera.psf, trunc=6 * camera.psf), galsim.Pixel(scale))
        side = 2 * round(6 * camera.psf / scale) + 3
    return seeing, seeing.drawImage(nx=side, ny=side, scale=scale, method="no_pixel", dtype=np.float64).array


@cache
def drawn(n: float, q: float, re_kpc: float, camera: Camera, redshift: float, half_width_kpc: float) -> np.ndarray:
    """In f_nu, which is (1 + z) L / (4 pi D^2) in a band that follows the spectrum."""
    flux = 1e7 * (1 + redshift) / _COSMOS.luminosity_distance(redshift).value ** 2
    re_arcsec = re_kpc * _COSMOS.arcsec_per_kpc_proper(redshift).value
    galaxy = galsim.Sersic(n, half_light_radius=re_arcsec * q**0.5, flux=flux, gsparams=_PARAMETERS)
    seen = galsim.Convolve(galaxy.shear(q=q, beta=0.6 * galsim.radians), _seeing(camera)[0])
    side = 2 * round(half_width_kpc / _pixel_kpc(camera, redshift)) + 1
    return seen.drawImage(nx=side, ny=side, scale=camera.scale_arcsec, method="no_pixel", dtype=np.float64).array


def _pixel_kpc(camera: Camera, redshift: float) -> float:
    return camera.scale_arcsec / _COSMOS.arcsec_per_kpc_proper(redshift).value


def _move(image: np.ndarray, camera: Camera, redshift: float, **options: object) -> np.ndarray:
    target = {"to_redshift": redshift, "to_psf": _seeing(camera)[1], "to_pixel_scale": camera.scale_arcsec}
    source = {"pixel_scale": SDSS.scale_arcsec, "redshift": FROM_REDSHIFT}
    return observe_again(image, _seeing(SDSS)[1], **source, **target, **options).image


def _fitted(image: np.ndarray, camera: Camera, exact: bool) -> np.ndarray:
    settings = PreparationSettings(subtract_sky=not exact, mask_neighbours=not exact)
    found = measure_morphometry(
        image, _seeing(camera)[1], pixel_scale=camera.scale_arcsec, preparation=settings, raw=True
    )
    return np.array([getattr(found, name) for name in COLUMNS])


def differences(n: float, q: float, re_kpc: float, camera: Camera, redshift: float, source: str) -> np.ndarray:
    """Of the moved galaxy's flux, Re and n from the drawn one's, as shares. With noise, of the means of several."""
    half_width_kpc = max(_HALF_WIDTH_RE * re_kpc, _LEAST_HALF_WIDTH_PIX * _pixel_kpc(camera, redshift))
    here = drawn(n, q, re_kpc, SDSS, FROM_REDSHIFT, _TIGHT_RE * re_kpc if source == TIGHT else half_width_kpc)
    there = drawn(n, q, re_kpc, camera, redshift, half_width_kpc)
    if source == NOISELESS:
        moved = _move(here, camera, redshift, to_sky_sigma=0, to_shape=there.shape)
        return _fitted(moved, camera, True) / _fitted(there, camera, True) - 1
    rng, sigma, fits = np.random.default_rng(0), there.max() / PEAK_SNR, []
    step = _pixel_kpc(camera, redshift) / _pixel_kpc(SDSS, FROM_REDSHIFT)
    own_sigma = min(here.max() / PEAK_SNR, 0.8 * sigma * here.sum() / (step * there.sum()))  # or it would be refused
    for _ in range(NOISY_REPEATS):
        moved = _move(rng.normal(here, own_sigma), camera, redshift, to_sky_sigma=sigma, to_shape=there.shape, seed=rng)
        fits.append([_fitted(image, camera, False) for image in (moved, rng.normal(there, sigma))])
    means = np.mean(fits, axis=0)
    return means[0] / means[1] - 1


def _row(camera: Camera, redshift: float) -> list[str]:
    row = [camera.name, f"{redshift:g}"]
    for source in SOURCES:
        shares = [differences(*each, camera, redshift, source) for each in product(INDICES, AXIS_RATIOS, SIZES_KPC)]
        row.append(", ".join(f"{100 * worst:.2f}" for worst in np.abs(shares).max(axis=0)))
    return row


if __name__ == "__main__":
    header = ["Moved to", "Redshift", *SOURCES]
    print_table(header, (_row(*case) for case in CASES))
    clean = drawn(1.0, 0.4, 2.0, SDSS, FROM_REDSHIFT, 15.0)
    for label, image in (("without", clean), ("with", np.random.default_rng(0).normal(clean, clean.max() / 200))):
        took = cpu_ms(lambda each: _move(each, SDSS, 0.06, to_sky_sigma=clean.max() / 100), [image] * 50)
        print(f"An image of {len(image)} pixels a side, {label} noise: {took:.1f} ms")
