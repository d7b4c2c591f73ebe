"""The disc seen face-on, as Fourier modes round each of its rings."""

from dataclasses import dataclass
from math import pi, sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.morphometry.region import Region
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.filtering import blurred

REACH_RP, RINGS, _ANGLES, HIGHEST_MODE = 1.75, 56, 128, 4
STEP_RP = REACH_RP / RINGS
RADII_RP = (np.arange(RINGS) + 0.5) * STEP_RP
FLATTEST_Q = 0.3  # beyond 72 degrees a disc's thickness and dust, not its plane, set what is seen

# Logarithmic spirals of both senses. The list reads the same backwards, but for the sign.
PITCHES_DEG = np.concatenate([-np.geomspace(50, 4, 48), np.geomspace(4, 50, 48)])
_WINDINGS = np.log(RADII_RP) / np.tan(np.radians(PITCHES_DEG))[:, None]
UNWINDING = {m: np.exp(1j * m * _WINDINGS).astype(np.complex64) for m in range(2, HIGHEST_MODE + 1)}

_SMOOTHING_RP, _LEAST_SMOOTHING_PIX = 0.02, 0.6  # so that samples a ring apart still use every pixel
_BILINEAR_VARIANCE = 1 / 6  # the smoothing that interpolation adds, in square pixels
_LEAST_NOISE = 1e-6  # of the mean brightness, which keeps the weights of a noiseless image finite
_LEAST_USABLE = 0.5  # a ring's modes are scaled up for its masked part, but no more than twice
_SHAPE_FLOOR = 0.1  # the share of a ring's light that counts as structure, beside noise, in finding the disc's shape
_SHAPE_PRIOR, _LARGEST_STRETCH = 0.1, 0.25  # the usual and the largest correction to the moments' ellipse
_SHAPE_WINDOW = np.clip((RADII_RP - 0.4) / 0.3, 0, 1) / RADII_RP  # leaves out the bulge and most of a bar
_WOUND_ARMS = UNWINDING[2][abs(PITCHES_DEG) < 40]  # more open ones cannot be told from an inclination

_TURNS = np.exp(-2j * pi / _ANGLES * np.outer(np.arange(_ANGLES), np.arange(HIGHEST_MODE + 1))) * (2 / _ANGLES)
_TURNS[:, 0] /= 2
_TO_MODES = _TURNS.astype(np.complex64).view(np.float32)  # real and imaginary parts in turn
_NEARBY = np.maximum(np.cos(np.clip(np.subtract.outer(*[np.arange(RINGS)] * 2) * pi / 8, -pi / 2, pi / 2)) ** 2, 0)
_TO_SMOOTH = _NEARBY / _NEARBY.sum(axis=1, keepdims=True)
_TO_FALL = -np.gradient(_TO_SMOOTH, np.log(RADII_RP), axis=0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Disc:
    """Light I0 + A cos(m (theta - phi)) has mode m = A exp(-i m phi), with theta from the major axis."""

    ellipse: Ellipse
    modes: NDArray[np.complex128]  # as [m, ring], in units of the mean brightness inside Rp
    light: NDArray[np.float64]  # each ring's mean, smoothed over its neighbours
    fall: NDArray[np.float64]  # -dI / dlnR. Isophotes stretched by a share e give a second mode of e times this
    variances: NDArray[np.float64]  # that the sky's noise adds to the square of each ring's modes
    rings_per_draw: float  # how many neighbouring rings share their noise
    fwhm_rp: float  # of the PSF
    blur_rp: float  # the FWHM of the PSF and the smoothing together

    @classmethod
    def of(cls, region: Region) -> Self:
        """Deprojected by the shape of its outer isophotes."""
        smooth, usable = _smoothed(region), _usable_shares(region)
        ellipse = cls._on(region.ellipse, region, smooth, usable).outer_ellipse()
        half_x, half_y = ellipse.half_sides(REACH_RP * region.rp_pix)
        if half_x + 2 > region.pixels.shape[1] // 2 or half_y + 2 > region.pixels.shape[0] // 2:
            region = region.widened(half_x, half_y)
            ellipse, smooth = ellipse.moved_to(region.ellipse.x_pix, region.ellipse.y_pix), _smoothed(region)
        return cls._on(ellipse, region, smooth, usable)

    @classmethod
    def _on(cls, ellipse: Ellipse, region: Region, smooth: NDArray[np.float32], usable: NDArray[np.float64]) -> Self:
        radii_pix, sigma_pix = RADII_RP * region.rp_pix, _sigma_pix(region)
        raw = (ellipse.sample(smooth, radii_pix, _ANGLES) @ _TO_MODES).view(np.complex64)
        modes, light, fall = np.empty((HIGHEST_MODE + 1, RINGS), np.complex128), np.empty(RINGS), np.empty(RINGS)
        _scale_rings(raw, region.unit, usable, modes, light, fall)
        # Smoothing spreads a ring over this width, and the ring's mean is that of the pixels in the strip.
        width_pix = 2 * sqrt(pi * (sigma_pix**2 + _BILINEAR_VARIANCE))
        noise = max(region.sky_sigma / region.unit * region.band.broad_noise, _LEAST_NOISE)
        variances = 4 * noise**2 / (pi * (1 + ellipse.q) * width_pix) / (radii_pix * usable)
        return cls(
            ellipse=ellipse,
            modes=modes,
            light=light,
            fall=fall,
            variances=variances,
            rings_per_draw=max(width_pix / (STEP_RP * region.rp_pix), 1.0),
            fwhm_rp=region.fwhm_pix / region.rp_pix,
            blur_rp=sqrt(region.fwhm_pix**2 + (2.355 * sigma_pix) ** 2) / region.rp_pix,
        )

    def weights(self, floor: float) -> NDArray[np.float64]:
        """Inverse variances, which stop rising where the noise is under this share of the light."""
        return 1 / (self.variances + (floor * self.light) ** 2)

    def outer_ellipse(self) -> Ellipse:
        """The ellipse on which the outer rings are round. Arms stretch each ring too, so a spiral is fitted with it."""
        weights = _SHAPE_WINDOW * self.weights(_SHAPE_FLOOR)
        stretch = _stretch(self.modes[2], self.light, self.fall, self.variances, weights, self.rings_per_draw)
        if not stretch:
            return self.ellipse
        matrix = self.ellipse.from_circle @ [[1 + stretch.real, -stretch.imag], [-stretch.imag, 1 - stretch.real]]
        return Ellipse(0.0, 0.0).transformed(matrix.tolist(), self.ellipse.x_pix, self.ellipse.y_pix)[0]


def _sigma_pix(region: Region) -> float:
    return max(_SMOOTHING_RP * region.rp_pix, _LEAST_SMOOTHING_PIX)


def _smoothed(region: Region) -> NDArray[np.float32]:
    return blurred(region.pixels, _sigma_pix(region))


def _usable_shares(region: Region) -> NDArray[np.float64]:
    """Of each ring. The rest was filled from the profile, which has no modes."""
    if not region.petrosian.lost:
        return np.ones(RINGS)
    step_pix = STEP_RP * region.rp_pix
    lost = region.radii[region.petrosian.inside > region.usable]
    counts = np.bincount((lost / step_pix).astype(np.intp), minlength=RINGS)[:RINGS]
    areas = 2 * pi * region.ellipse.q * step_pix * region.rp_pix * RADII_RP
    return np.maximum(1 - _TO_SMOOTH @ (counts / areas), _LEAST_USABLE)


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _scale_rings(
    raw: NDArray[np.complex64],
    unit: float,
    usable: NDArray[np.float64],
    modes: NDArray[np.complex128],
    light: NDArray[np.float64],
    fall: NDArray[np.float64],
) -> None:
    for k in range(RINGS):
        for m in range(HIGHEST_MODE + 1):
            modes[m, k] = raw[k, m] * (1 / (unit * usable[k] if m else unit))
    for k in range(RINGS):
        smooth = slope = 0.0
        for j in range(RINGS):
            smooth += _TO_SMOOTH[k, j] * modes[0, j].real
            slope += _TO_FALL[k, j] * modes[0, j].real
        light[k], fall[k] = max(smooth, 0.0), slope


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _stretch(
    second: NDArray[np.complex128],
    light: NDArray[np.float64],
    fall: NDArray[np.float64],
    variances: NDArray[np.float64],
    weights: NDArray[np.float64],
    rings_per_draw: float,
) -> complex:
    """The second mode as a multiple of the fall, beside the best spiral and shrunk by its noise; zero if unknown."""
    probe, lit_fall, lit_probe, rest = np.empty(RINGS), np.empty(RINGS), np.empty(RINGS), np.empty_like(second)
    response = power = noise = 0.0
    stretch = 0j
    for k in range(RINGS):
        # The fall is noisy, so it is met half way by that of an exponential disc, which is 3 R I / Rp.
        probe[k] = weights[k] * (0.5 * max(fall[k], 0.0) + 1.5 * light[k] * RADII_RP[k])
        response += probe[k] * fall[k]
        power += weights[k] * light[k] * light[k]
        noise += probe[k] * probe[k] * variances[k]
        stretch += probe[k] * second[k]
    if not (response > 0 and power > 0):
        return 0j
    stretch *= 1 / response
    for k in range(RINGS):
        rest[k] = weights[k] * light[k] * (second[k] - stretch * fall[k])
        lit_fall[k], lit_probe[k] = weights[k] * light[k] * fall[k], probe[k] * light[k]
    best, of_arms = -1.0, 0j
    for pitch in range(_WOUND_ARMS.shape[0]):
        of_fall = of_probe = arms = 0j
        for k in range(RINGS):
            cos, sin = _WOUND_ARMS[pitch, k].real, _WOUND_ARMS[pitch, k].imag
            of_fall += complex(lit_fall[k] * cos, lit_fall[k] * sin)
            of_probe += complex(lit_probe[k] * cos, lit_probe[k] * sin)
            arms += rest[k] * complex(cos, sin)
        norm = max(1 - (of_fall * of_probe.conjugate()).real / (response * power), 0.05)
        gain = (arms * arms.conjugate()).real / norm
        if gain > best:
            best, of_arms = gain, arms * of_probe.conjugate() * (1 / (norm * response * power))
    stretch = (stretch - of_arms) * (1 / (1 + rings_per_draw * noise / (response * _SHAPE_PRIOR) ** 2))
    return stretch * (1 / max(abs(stretch) / _LARGEST_STRETCH, 1.0))
