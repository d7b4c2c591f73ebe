"""GalSim galaxies with sizes in kpc, and images of them at a chosen distance, seeing and orientation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import galsim
import numpy as np
from astropy.cosmology import FlatLambdaCDM

from benchmarks.galaxies import ELECTRONS_PER_UNIT, PIXEL_SCALE_ARCSEC, SKY_SIGMA, ZEROPOINT_MAG, nanomaggies
from morphology.images import BandImage, GalaxyImages

COSMOLOGY = FlatLambdaCDM(H0=70, Om0=0.3)
MAG = 16.5
_GSPARAMS = galsim.GSParams(maximum_fft_size=16384)
_PSF_SIDE_PIX = 51


@dataclass(frozen=True)
class Model:
    profile: galsim.GSObject  # of unit flux, in kpc, with the major axis along x
    re_kpc: float


@dataclass(frozen=True, kw_only=True)
class View:
    """How a galaxy is seen."""

    redshift: float
    seeing_arcsec: float
    seeing_q: float = 1.0
    seeing_angle_deg: float = 0.0
    angle_deg: float = 0.0
    mirrored: bool = False
    offset_pix: tuple[float, float] = (0.0, 0.0)

    @property
    def arcsec_per_kpc(self) -> float:
        return COSMOLOGY.arcsec_per_kpc_proper(self.redshift).value

    @property
    def to_sky(self) -> np.ndarray:
        """The turn and the mirror are the camera's: on the sky, every galaxy's x axis points east."""
        c, s = np.cos(np.radians(self.angle_deg)), np.sin(np.radians(self.angle_deg))
        return PIXEL_SCALE_ARCSEC * np.diag([1, -1 if self.mirrored else 1]) @ np.array([[c, s], [-s, c]])

    @property
    def seeing(self) -> galsim.GSObject:
        round_psf = galsim.Moffat(beta=3.0, fwhm=self.seeing_arcsec, trunc=5 * self.seeing_arcsec)
        return round_psf.shear(q=self.seeing_q, beta=self.seeing_angle_deg * galsim.degrees)


NEAR = View(redshift=0.03, seeing_arcsec=1.2, seeing_q=0.9, seeing_angle_deg=20, angle_deg=25, offset_pix=(0.3, -0.2))
FAR = View(
    redshift=0.065,
    seeing_arcsec=1.5,
    seeing_q=0.85,
    seeing_angle_deg=110,
    angle_deg=143,
    mirrored=True,
    offset_pix=(-0.4, 0.1),
)


def sersic(n: float, re_kpc: float, q: float = 0.7) -> Model:
    """``re_kpc`` is the semi-major axis."""
    return Model(galsim.Sersic(n, half_light_radius=re_kpc).transform(1, 0, 0, q).withFlux(1), re_kpc)


def bulge_and_disc() -> Model:
    return Model(0.3 * sersic(4, 1.0, 0.85).profile + 0.7 * sersic(1, 4.0, 0.6).profile, 3.2)


def disc_with_lump() -> Model:
    """A fifth of the light lies in a smooth lump to one side, which a mask could take for a neighbour."""
    return Model(0.8 * sersic(1, 3.0, 0.6).profile + 0.2 * sersic(1, 1.5, 1.0).profile.shift(2.5, 1.0), 3.0)


def lopsided() -> Model:
    return _modulated_disc(lambda radius, angle: 0.5 * np.cos(angle - 0.6))


def spiral() -> Model:
    """Two logarithmic arms of 20 degrees' pitch."""
    return _modulated_disc(lambda radius, angle: 0.7 * np.cos(2 * (angle - np.log(radius) / np.tan(np.radians(20)))))


def _modulated_disc(pattern: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Model:
    """An inclined exponential disc of Re = 4 kpc, with a pattern that fades out inside 2 kpc."""
    step_kpc = 0.125
    y, x = (np.indices((512, 512)) - 255.5) * step_kpc
    radius = np.hypot(x, y)
    light = np.exp(-1.678 * radius / 4.0) * (1 + np.tanh((radius / 2.0) ** 2) * pattern(radius, np.arctan2(y, x)))
    face_on = galsim.InterpolatedImage(galsim.Image(light, scale=step_kpc))
    return Model(face_on.transform(1, 0, 0, 0.7).withFlux(1), 4.0)


MODELS: dict[str, Callable[[], Model]] = {
    **{f"n = {n}, Re = {re:g} kpc": partial(sersic, n, re) for n in (1, 4) for re in (1.5, 3, 6)},
    "Bulge and disc": bulge_and_disc,
    "Lopsided disc": lopsided,
    "Disc with a lump": disc_with_lump,
    "Two-armed spiral": spiral,
}


def on_sky(model: Model, view: View, mag: float) -> galsim.GSObject:
    """The unblurred galaxy in arcseconds and nanomaggies."""
    profile = model.profile.transform(1, 0, 0, -1 if view.mirrored else 1).rotate(view.angle_deg * galsim.degrees)
    return profile.dilate(view.arcsec_per_kpc).withFlux(nanomaggies(mag))


def at_target(model: Model, view: View, side_pix: int, mag: float = MAG) -> galsim.Image:
    """What matching should give: the galaxy through a Gaussian of 2 kpc, sampled at the pixels' centres."""
    smoothed = galsim.Convolve(on_sky(model, view, mag), galsim.Gaussian(fwhm=2 * view.arcsec_per_kpc))
    options = {"scale": PIXEL_SCALE_ARCSEC, "offset": view.offset_pix, "method": "no_pixel", "dtype": np.float64}
    return smoothed.drawImage(nx=side_pix, ny=side_pix, **options)


def observe(model: Model, view: View, mag: float = MAG, band: str = "r") -> BandImage:
    """A noiseless image, in nanomaggies, that reaches 7 Re and 6 arcseconds more from the galaxy."""
    side = 2 * round((7 * model.re_kpc * view.arcsec_per_kpc + 6) / PIXEL_SCALE_ARCSEC) + 1
    blurred = galsim.Convolve(on_sky(model, view, mag), view.seeing, gsparams=_GSPARAMS)
    return BandImage(
        image=_drawn(blurred, side, view.offset_pix),
        psf=_drawn(view.seeing, _PSF_SIDE_PIX, (0.0, 0.0)),
        pixel_scale_arcsec=PIXEL_SCALE_ARCSEC,
        band=band,
        x_pix=side // 2 + view.offset_pix[0],
        y_pix=side // 2 + view.offset_pix[1],
        to_sky=view.to_sky,
        zeropoint_mag=ZEROPOINT_MAG,
    )


def with_star(band: BandImage, view: View, radius_kpc: float, angle_deg: float, mag: float = MAG) -> BandImage:
    """Add a star, at an angle from the galaxy's major axis."""
    offset = radius_kpc * view.arcsec_per_kpc * np.exp(1j * np.radians(view.angle_deg + angle_deg))
    star = view.seeing.shift(offset.real, offset.imag).withFlux(nanomaggies(mag))
    return replace(band, image=band.image + _drawn(star, len(band.image), view.offset_pix))


def with_noise(band: BandImage, rng: np.random.Generator) -> BandImage:
    """SDSS's r-band sky noise, and the source's own."""
    sigma = np.sqrt(SKY_SIGMA**2 + band.image.clip(0) / ELECTRONS_PER_UNIT)
    return replace(band, image=band.image + sigma * rng.standard_normal(sigma.shape), sigma=sigma)


def galaxy(view: View, *bands: BandImage) -> GalaxyImages:
    return GalaxyImages(bands=bands, redshift=view.redshift)


def _drawn(profile: galsim.GSObject, side: int, offset_pix: tuple[float, float]) -> np.ndarray:
    return profile.drawImage(nx=side, ny=side, scale=PIXEL_SCALE_ARCSEC, offset=offset_pix, dtype=np.float64).array
