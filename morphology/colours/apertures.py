"""Smooth apertures on the galaxy as it is before any PSF, and the weights that measure them on a band's pixels.

The light under an aperture W is the sum of the image under W deconvolved by the band's PSF, whatever the galaxy looks
like. So only W is ever deconvolved, and no image is resampled or blurred.
"""

from dataclasses import dataclass
from math import factorial, pi, sqrt
from typing import Any, Self

import numpy as np
from numpy.polynomial.laguerre import lag2poly
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse

WHOLE, INNER, OUTER = range(3)

# An aperture is exp(-u) times the sum of c_j u^j / j!, where u is half the squared radius in sigmas. Its Fourier
# transform has the same form, with the Laguerre polynomials L_j. The three are flat-topped, Gaussian, and a ring.
_TERMS = np.array([[1.0, 1.0, 1.0, 1.0], [1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 1.0, 0.0]])
_ON_THE_SKY = (_TERMS / [factorial(j) for j in range(4)]).astype(np.float32)
_TRANSFORMED = (_TERMS @ [np.pad(lag2poly(unit), (0, 3 - j)) for j, unit in enumerate(np.eye(4))]).astype(np.float32)
_SIGMA_RP = np.array([0.6, 0.25, 0.45])
_LEAST_SIGMA_BLUR = np.array([0.8, 0.6, 0.8])  # a narrower aperture could be deconvolved only with much noise
_FLATTEST_Q = 0.3
HALF_WEIGHT_SIGMAS, _REACH_SIGMAS = 2.71, 4.6  # of WHOLE, which has fallen to 0.7% at the second
_LAST_U = 12.0  # the transforms are nothing beyond this
_LEAST_TRANSFER = 0.003  # a frequency that the PSF passes less than this is given up


@dataclass(frozen=True, slots=True, eq=False)
class Apertures:
    covariances: NDArray[np.float64]  # [aperture, x or y, x or y], in one band's pixels

    @classmethod
    def on(cls, ellipse: Ellipse, rp_pix: float, blur_pix: float, resolving_blur_pix: float) -> Self:
        """Sized by the galaxy, unless the worst FWHM, of all bands or of those that resolve it, needs them wider."""
        least = _LEAST_SIGMA_BLUR * (blur_pix, resolving_blur_pix, resolving_blur_pix)
        sigmas = np.maximum(np.outer(_SIGMA_RP * rp_pix, (1.0, max(ellipse.q, _FLATTEST_Q))), least[:, None])
        axes = Ellipse(0.0, 0.0, 1.0, ellipse.angle_rad).from_circle * sigmas[:, None]
        return cls(axes @ axes.swapaxes(1, 2))

    def carried(self, matrix: NDArray[np.float64]) -> "Apertures":
        return Apertures(matrix @ self.covariances @ matrix.T)

    @property
    def half_sides_pix(self) -> tuple[float, float]:
        return _REACH_SIGMAS * sqrt(self.covariances[WHOLE, 0, 0]), _REACH_SIGMAS * sqrt(self.covariances[WHOLE, 1, 1])

    @property
    def radius_pix(self) -> float:
        return HALF_WEIGHT_SIGMAS * sqrt(np.linalg.eigvalsh(self.covariances[WHOLE])[1])

    def at(self, x_pix: NDArray[Any], y_pix: NDArray[Any]) -> NDArray[np.float32]:
        """Each aperture's weight on a grid of offsets from the centre, as [aperture, y, x]."""
        return _shapes(_ON_THE_SKY, np.linalg.inv(self.covariances), x_pix, y_pix)


class Weights:
    """The apertures on a box of pixels, as Fourier series. They are smooth, so a few low frequencies hold them."""

    def __init__(self, apertures: Apertures, shape: tuple[int, int], centre: Ellipse) -> None:
        highest = np.sqrt(2 * _LAST_U * np.linalg.inv(apertures.covariances).diagonal(0, 1, 2).max(axis=0))
        (height, width), (last_x, last_y) = shape, (np.minimum(highest, pi) * shape[::-1] / (2 * pi)).astype(int)
        self._shape = shape
        self._kx, self._ky = 2 * pi / width * np.arange(last_x + 1), 2 * pi / height * np.arange(-last_y, last_y + 1)
        areas = 2 * pi * np.sqrt(np.linalg.det(apertures.covariances)) / (height * width)
        self._spectra = _shapes(_TRANSFORMED * areas[:, None], apertures.covariances, self._kx, self._ky)
        self._spectra[:, :, 1:] *= 2  # half of the frequencies in x stand for the other half too
        self._along_y = _waves(np.arange(height) - centre.y_pix, self._ky)
        self._along_x = _waves(np.arange(width) - centre.x_pix, -self._kx).view(np.float32).T

    def transfer(self, psf: NDArray[np.float64], growth: float = 1.0) -> NDArray[np.complex64]:
        """The transform of a centred PSF, made ``growth`` times wider. What it scatters out of the box is lost."""
        y, x = (growth * (np.arange(side) - side // 2) for side in psf.shape)
        rows, columns = np.abs(y) < self._shape[0] / 2, np.abs(x) < self._shape[1] / 2
        along_x = psf[rows][:, columns].astype(np.float32) @ _waves(x[columns], -self._kx).view(np.float32)
        return _waves(-self._ky, y[rows]) @ along_x.view(np.complex64)

    def deconvolved(self, transfer: NDArray[np.complex64], rows: slice) -> NDArray[np.float32]:
        """The weights of these rows' pixels, as [aperture, pixel], in an image with this PSF."""
        inverse = transfer / (transfer.real**2 + transfer.imag**2 + np.float32(_LEAST_TRANSFER**2))
        by_row = self._along_y[rows] @ (self._spectra * inverse)
        return (by_row.view(np.float32).reshape(-1, len(self._along_x)) @ self._along_x).reshape(len(by_row), -1)


def _shapes(powers: NDArray[Any], forms: NDArray[Any], x: NDArray[Any], y: NDArray[Any]) -> NDArray[np.float32]:
    """exp(-u) times a polynomial in u, for each aperture, where 2 u is a quadratic form on the grid of x and y."""
    xx, xy, _, yy = forms.reshape(-1, 4).T.astype(np.float32)[..., None, None]
    x, y = x.astype(np.float32), y.astype(np.float32)[:, None]
    u = np.minimum(xx / 2 * x**2 + y * (xy * x + yy / 2 * y), 60)
    c = powers.T.astype(np.float32)[..., None, None]
    return np.exp(-u) * (c[0] + u * (c[1] + u * (c[2] + u * c[3])))


def _waves(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.complex64]:
    """exp(i a b) for each a of the first and b of the second; in single precision, sine and cosine are far quicker."""
    phases = np.multiply.outer(first, second, dtype=np.float32)
    waves = np.empty(phases.shape, np.complex64)
    waves.real, waves.imag = np.cos(phases), np.sin(phases)
    return waves
