"""GalSim galaxies added at random places to real SDSS r-band frames, and measured as a user's array would be."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import galsim
import numpy as np

from benchmarks.galaxies import ELECTRONS_PER_UNIT, PIXEL_SCALE_ARCSEC, ZEROPOINT_MAG, nanomaggies
from benchmarks.shared_data import DATA
from ingest.sdss.frames import read_frame
from ingest.sdss.psfs import read_psf_models
from ingest.sdss.survey import Field
from morphology.images import BandImage
from morphology.injecting import Sky
from morphology.morphometry.measure import measure_morphometry
from morphology.morphometry.result import Morphometry
from morphology.preparation.psf import centred_psf, psf_fwhm_pix
from morphology.preparation.settings import PreparationSettings

FIELDS = (Field(94, 1, 12), Field(3184, 2, 169), Field(3918, 3, 213), Field(6122, 1, 13))
INDEX_OF_KIND = {"disc": 1.0, "spheroid": 4.0, "spiral": np.nan}

_PARAMETERS = galsim.GSParams(maximum_fft_size=16384, folding_threshold=1e-3, maxk_threshold=1e-4)


@dataclass(frozen=True, slots=True, kw_only=True)
class Design:
    kind: str
    q: float
    re_arcsec: float
    seeing_arcsec: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Injection:
    design: Design
    mag: float
    noiseless: Morphometry  # of the same galaxy at unit flux, with no noise, sky or neighbours
    found: Morphometry


def _field_bytes(field: Field, pattern: str) -> bytes:
    return next((DATA / "sdss").glob(f"{field[0]:06d}-*/{pattern}")).read_bytes()


@cache
def _frames() -> list[np.ndarray]:
    return [read_frame(_field_bytes(field, "frame-r-*"), field, "r").image for field in FIELDS]


@cache
def _seeing(fwhm_arcsec: float) -> galsim.GSObject:
    """The first field's own PSF, which includes the pixel, stretched to this width."""
    psf = centred_psf(read_psf_models(_field_bytes(FIELDS[0], "psField-*"), FIELDS[0])["r"].at(1000, 700))
    scale = fwhm_arcsec / psf_fwhm_pix(psf)
    return galsim.InterpolatedImage(galsim.Image(psf, scale=scale), x_interpolant="lanczos7", gsparams=_PARAMETERS)


@cache
def _face_on(kind: str) -> galsim.GSObject:
    """A galaxy of unit flux and about unit half-light radius. The spiral has two arms, a lopsided disc and knots."""
    if kind != "spiral":
        return galsim.Sersic(INDEX_OF_KIND[kind], half_light_radius=1.0, gsparams=_PARAMETERS)
    rng, (y, x) = np.random.default_rng(0), np.mgrid[-200:201, -200:201] * 0.03
    radius, angle = np.hypot(x, y) + 1e-3, np.arctan2(y, x)
    pattern = 0.6 * np.cos(2 * angle - 5 * np.log(radius)) + 0.2 * np.cos(angle)
    light = np.exp(-1.678 * radius) * (1 + pattern * -np.expm1(-((radius / 0.4) ** 2)))
    for knot_x, knot_y in rng.normal(0, 0.9, (15, 2)):
        light += 0.2 * np.exp(-((x - knot_x) ** 2 + (y - knot_y) ** 2) / (2 * 0.06**2))
    disc = galsim.InterpolatedImage(galsim.Image(light, scale=0.03), flux=0.93, gsparams=_PARAMETERS)
    return disc + galsim.Exponential(half_light_radius=0.15, flux=0.07)


@cache
def drawn(design: Design) -> tuple[np.ndarray, np.ndarray, Morphometry]:
    """The galaxy's image at unit flux, its PSF, and its noiseless measurement."""
    seeing, side = _seeing(design.seeing_arcsec), 2 * round(40 + 6 * design.re_arcsec / PIXEL_SCALE_ARCSEC)
    galaxy = _face_on(design.kind).dilate(design.re_arcsec * design.q**0.5).shear(q=design.q, beta=0.5 * galsim.radians)
    options = {"scale": PIXEL_SCALE_ARCSEC, "method": "no_pixel", "dtype": np.float64}
    image = galsim.Convolve(galaxy, seeing).drawImage(nx=side, ny=side, offset=(0.2, -0.35), **options).array
    psf = seeing.drawImage(nx=71, ny=71, **options).array
    exact = PreparationSettings(subtract_sky=False, mask_neighbours=False)
    return image, psf, measure_morphometry(image, psf, pixel_scale=PIXEL_SCALE_ARCSEC, preparation=exact, raw=True)


def inject(designs: Iterable[Design], mags: Iterable[float], repeats: int, seed: int = 0) -> Iterator[Injection]:
    """No place is avoided, so some galaxies land on stars or on other galaxies."""
    rng = np.random.default_rng(seed)
    for design in designs:
        image, psf, noiseless = drawn(design)
        for mag in np.repeat(list(mags), repeats):
            frame = _frames()[rng.integers(len(FIELDS))]
            top, left = rng.integers(np.subtract(frame.shape, image.shape))
            pixels = frame[top : top + image.shape[0], left : left + image.shape[1]]
            sky = Sky.real(
                BandImage(image=pixels, psf=psf, pixel_scale_arcsec=PIXEL_SCALE_ARCSEC, gain=ELECTRONS_PER_UNIT)
            )
            seen = sky.with_light(nanomaggies(mag) * image, rng).image
            found = measure_morphometry(
                seen, psf, pixel_scale=PIXEL_SCALE_ARCSEC, gain=ELECTRONS_PER_UNIT, zeropoint=ZEROPOINT_MAG, raw=True
            )
            yield Injection(design=design, mag=float(mag), noiseless=noiseless, found=found)
