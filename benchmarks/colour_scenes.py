"""Galaxies of known colours, drawn by GalSim through cameras that differ in seeing, PSF wings, pixels and rotation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import nan

import galsim
import numpy as np
from scipy.ndimage import gaussian_filter

from benchmarks import efigi
from benchmarks.galaxies import ELECTRONS_PER_UNIT, ZEROPOINT_MAG, nanomaggies
from morphology.images import BandImage, GalaxyImages
from morphology.sersic.law import b_n

_LARGE_FFT = galsim.GSParams(maximum_fft_size=16384)
_PSF_REACH_FWHM = 7


@dataclass(frozen=True, slots=True)
class Camera:
    band: str
    fwhm_arcsec: float
    scale_arcsec: float = 0.396
    noise: float = 0.063  # of a square arcsecond of sky, in nanomaggies; this is SDSS's in r
    beta: float | None = 3.0  # of a Moffat PSF; None is an Airy pattern
    psf_q: float = 1.0
    turn_deg: float = 0.0
    mirrored: bool = False
    shared_pix: float = 0.0  # the sigma over which resampling has spread the noise

    @property
    def seeing(self) -> galsim.GSObject:
        if self.beta is None:
            return galsim.Airy(self.fwhm_arcsec / 1.03, obscuration=0.2)
        trunc = (_PSF_REACH_FWHM - 1) * self.fwhm_arcsec
        round_one = galsim.Moffat(self.beta, fwhm=self.fwhm_arcsec, trunc=trunc)
        return round_one.shear(q=self.psf_q, beta=20 * galsim.degrees)

    @property
    def to_sky(self) -> np.ndarray:
        c, s = np.cos(np.radians(self.turn_deg)), np.sin(np.radians(self.turn_deg))
        return self.scale_arcsec * np.array([[c, -s], [s, c]]) * (1 if self.mirrored else -1, 1)

    def draw(self, light: galsim.GSObject, side_arcsec: float, offset: Sequence[float] = (0, 0)) -> np.ndarray:
        side, wcs = round(side_arcsec / self.scale_arcsec) | 1, galsim.JacobianWCS(*self.to_sky.ravel())
        return light.withGSParams(_LARGE_FFT).drawImage(nx=side, ny=side, wcs=wcs, offset=tuple(offset)).array

    @property
    def psf(self) -> np.ndarray:
        """An Airy pattern's image is as wide as a space telescope's usually is, and lacks 1% of the light."""
        return self.draw(self.seeing, 2 * (_PSF_REACH_FWHM if self.beta else 25) * self.fwhm_arcsec)

    def observe(self, light: galsim.GSObject, side_arcsec: float, rng: np.random.Generator) -> BandImage:
        """The sky's level is not told."""
        offset, sky_sigma = rng.uniform(-0.5, 0.5, 2), self.noise * self.scale_arcsec
        image = self.draw(galsim.Convolve(light, self.seeing), side_arcsec, offset)
        sigma = np.sqrt(sky_sigma**2 + image.clip(0) / ELECTRONS_PER_UNIT * (self.noise / 0.063) ** 2)
        noise = sigma * rng.standard_normal(image.shape)
        if self.shared_pix:
            spread = gaussian_filter(noise, self.shared_pix, mode="wrap")
            noise, sigma = spread, sigma * spread.std() / noise.std()
        x_pix, y_pix = (len(image) - 1) / 2 + offset
        return BandImage(
            band=self.band,
            image=(image + noise + rng.uniform(-2, 2) * sky_sigma).astype(np.float32),
            sigma=sigma.astype(np.float32),
            psf=self.psf,
            pixel_scale_arcsec=self.scale_arcsec,
            x_pix=x_pix,
            y_pix=y_pix,
            to_sky=self.to_sky,
            zeropoint_mag=ZEROPOINT_MAG,
        )


SDSS = (
    Camera("u", 1.7, noise=0.11),
    Camera("g", 1.5, noise=0.045),
    Camera("r", 1.3),
    Camera("i", 1.1, noise=0.1),
    Camera("z", 1.2, noise=0.4),
)
UNLIKE = (
    Camera("g", 2.0, 0.55, noise=0.03, beta=2.5, psf_q=0.8, turn_deg=35),
    Camera("r", 0.8, 0.262, noise=0.03, beta=4.5),
    Camera("i", 1.3, noise=0.04, turn_deg=110, mirrored=True),
)
SPACE = (Camera("g", 0.4, 0.25, noise=0.03, beta=None), Camera("r", 1.3, 0.5, noise=0.03, beta=None, turn_deg=20))
STEPS = {"u": 1.7, "g": 0.6, "r": 0.0, "i": -0.3, "z": -0.5}  # each band's magnitude less r's


@dataclass(frozen=True, slots=True)
class Model:
    """A galaxy's light in each band, and the true values of the columns for one step of `STEPS`."""

    light: Callable[[str], galsim.GSObject]
    side_arcsec: float
    truth: dict[str, float] = field(default_factory=dict)

    def observe(self, cameras: Sequence[Camera], rng: np.random.Generator) -> GalaxyImages:
        return GalaxyImages(bands=tuple(each.observe(self.light(each.band), self.side_arcsec, rng) for each in cameras))

    def expected(self, column: str, blue: str, red: str) -> float:
        if column == "colour":
            return -2.5 * np.log10(self.light(blue).flux / self.light(red).flux)
        return self.truth.get(column, nan) * (STEPS[blue] - STEPS[red])


def bulge_and_disc(rng: np.random.Generator, mag: float = 15.5, re_arcsec: float = 5.0, redder: float = 0.0) -> Model:
    """B/T is 0.1 to 0.7 in r. The bulge is ``redder`` than the disc in g - r."""
    share, angle, size = rng.uniform(0.1, 0.7), rng.uniform(0, 180) * galsim.degrees, re_arcsec * rng.uniform(0.8, 1.25)
    bulge_q, disc_q, n = rng.uniform(0.6, 1.0), rng.uniform(0.3, 1.0), float(rng.choice([1, 2, 3, 4]))
    bulge = galsim.Sersic(n, rng.uniform(0.2, 0.35) * size * bulge_q**0.5).shear(q=bulge_q, beta=angle)
    disc = galsim.Exponential(half_light_radius=size * disc_q**0.5).shear(q=disc_q, beta=angle)
    truth = {"bulge_colour": 1 + redder / STEPS["g"], "disc_colour": 1.0} | ({} if redder else {"gradient": 0.0})

    def light(band: str) -> galsim.GSObject:
        of_bulge, of_disc = (nanomaggies(mag + STEPS[band] * truth[f"{part}_colour"]) for part in ("bulge", "disc"))
        return share * of_bulge * bulge + (1 - share) * of_disc * disc

    return Model(light, max(13 * re_arcsec, 40), truth)


def graded(rng: np.random.Generator, gradient: float = -0.15, re_arcsec: float = 4.0) -> Model:
    """A Sersic profile in r, at r = 15.5, whose g - r changes evenly with log radius outside 0.1 Re."""
    n, q, step = rng.uniform(1, 4), rng.uniform(0.3, 1), re_arcsec / 25
    y, x = (np.indices((400, 400)) - 199.5) * step
    radii = np.hypot(x, y / q) / re_arcsec
    profile = np.exp(-b_n(n) * radii ** (1 / n)) * (radii < 8)
    colour = 1 + gradient / STEPS["g"] * np.log10(np.maximum(radii, 0.1))
    angle, images = rng.uniform(0, 180), nanomaggies(15.5) * profile / profile.sum()
    return Model(
        lambda band: _interpolated(images * 10 ** (-0.4 * STEPS[band] * colour), step, angle),
        18 * re_arcsec,
        {"gradient": gradient / STEPS["g"]},
    )


def real(rng: np.random.Generator, grey: bool = True) -> Model:
    """An EFIGI galaxy with its stars and neighbours: its r image in every band, or else its own g, r and i."""
    cube, angle = efigi.template(str(rng.choice(efigi.attributes()["PGCname"]))), rng.uniform(0, 180)

    def light(band: str) -> galsim.GSObject:
        image = cube[1] * 10 ** (-0.4 * STEPS[band]) if grey else cube["gri".index(band)]
        return _interpolated(image, 0.396, angle)

    return Model(light, 80.0, {"gradient": 0.0, "bulge_colour": 1.0, "disc_colour": 1.0} if grey else {})


def _interpolated(image: np.ndarray, step_arcsec: float, angle_deg: float) -> galsim.GSObject:
    drawn = galsim.InterpolatedImage(
        galsim.Image(image.astype(float), scale=step_arcsec), pad_factor=2, calculate_stepk=False, calculate_maxk=False
    )
    return drawn.rotate(angle_deg * galsim.degrees)


def with_wrong_psfs(galaxy: GalaxyImages, cameras: Sequence[Camera], rng: np.random.Generator) -> GalaxyImages:
    """Each PSF is assumed from a width that is off by a tenth, with typical wings."""
    guesses = (
        replace(each, fwhm_arcsec=each.fwhm_arcsec * rng.normal(1, 0.1), beta=3.0, psf_q=1.0) for each in cameras
    )
    pairs = zip(galaxy.bands, guesses, strict=True)
    return GalaxyImages(bands=tuple(replace(band, psf=guess.psf, psf_assumed=True) for band, guess in pairs))


def with_holes(galaxy: GalaxyImages, cameras: Sequence[Camera], rng: np.random.Generator) -> GalaxyImages:
    """Each band has its own gap, 2 arcsec wide, that passes 3 to 8 arcsec from the centre."""

    def holed(band: BandImage) -> BandImage:
        (y, x), angle = np.indices(band.image.shape), rng.uniform(0, 2 * np.pi)
        across = ((x - band.x_pix) * np.cos(angle) + (y - band.y_pix) * np.sin(angle)) * band.pixel_scale_arcsec
        return replace(band, mask=np.abs(across - rng.uniform(3, 8)) < 1)

    return GalaxyImages(bands=tuple(map(holed, galaxy.bands)))


def misaligned(galaxy: GalaxyImages, cameras: Sequence[Camera], rng: np.random.Generator) -> GalaxyImages:
    """Each band's astrometry is off by 0.1 arcsec along each axis."""

    def moved(band: BandImage) -> BandImage:
        x_pix, y_pix = rng.normal(band.position_pix, 0.1 / band.pixel_scale_arcsec)
        return replace(band, x_pix=x_pix, y_pix=y_pix)

    return GalaxyImages(bands=tuple(map(moved, galaxy.bands)))
