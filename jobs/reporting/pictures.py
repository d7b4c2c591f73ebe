"""Arrays as small images. Row 0 is at the bottom, and colours are red, green and blue from 0 to 1."""

import io
from base64 import b64encode
from collections.abc import Sequence
from math import ceil, sqrt
from typing import Any

import numpy as np
import PIL.Image
from matplotlib import colormaps
from numpy.typing import NDArray

from morphology.bands import wavelength_um

Image = NDArray[np.floating[Any]]

_ENCODINGS: dict[str, dict[str, Any]] = {"png": {"compress_level": 3}, "jpeg": {"quality": 90, "subsampling": 0}}
_USUAL_COLOURS = ("i", "r", "g")  # the deepest three of most ground-based surveys
_FAINT_BELOW_UM = 0.4  # ultraviolet images of galaxies are mostly noise
_MOST_SAMPLES = 6
_DETAIL_PIX = 1.5
_OFFSETS_PIX = np.linspace(-4, 4, 81)
_ALIKE = 0.85  # the least correlation of two images' detail; noise and knots of star formation give less


def blue_to_red(bands: Sequence[str]) -> list[str]:
    """Bands in order of wavelength if all their names are known, and otherwise as given."""
    return sorted(bands, key=lambda band: wavelength_um(band) or 0) if all(map(wavelength_um, bands)) else list(bands)


def colour_bands(bands: Sequence[str]) -> list[str]:
    """The bands shown as red, green and blue. One or two bands give as many."""
    if set(_USUAL_COLOURS) <= set(bands):
        return list(_USUAL_COLOURS)
    bands = blue_to_red(bands)
    while len(bands) > 3 and (wavelength_um(bands[0]) or 1) < _FAINT_BELOW_UM:
        bands = bands[1:]
    return [bands[-1], bands[len(bands) // 2], bands[0]] if len(bands) > 2 else list(bands[::-1])


def north_up(
    pixels: NDArray[np.float32],
    centre_pix: Sequence[float],
    to_sky: NDArray[np.float64],
    width_arcsec: float,
    side_pix: int,
    *,
    smooth: bool = True,
) -> Image:
    """A square about a point, with north along +y and east along -x. ``to_sky`` is as a BandImage has it."""
    # Several samples in each pixel of the picture, so that a large galaxy is averaged and not merely picked from.
    samples = min(ceil(width_arcsec / sqrt(abs(np.linalg.det(to_sky))) / side_pix), _MOST_SAMPLES)
    side = side_pix * samples
    steps = np.linalg.inv(to_sky) @ np.diag([-1, 1]) * width_arcsec / side
    corner = np.add(centre_pix, 0.5) - steps @ np.full(2, side / 2)  # Pillow counts from a pixel's edge
    resample = PIL.Image.Resampling.BILINEAR if smooth else PIL.Image.Resampling.NEAREST
    matrix = np.column_stack([steps, corner]).ravel().tolist()
    view = PIL.Image.fromarray(pixels).transform((side, side), PIL.Image.Transform.AFFINE, matrix, resample)
    return np.asarray(view.reduce(samples))


def offset_pix(image: Image, reference: Image) -> tuple[float, float]:
    """How far along x and y one square image's detail lies from another's; 0 unless they plainly show the same."""
    taper, waves = np.hanning(len(image)), 2 * np.pi * np.fft.fftfreq(len(image))
    detail = (waves**2 + waves[:, None] ** 2) * _DETAIL_PIX**2
    one, other = np.fft.fft2(np.array([image, reference]) * np.outer(taper, taper)) * detail * np.exp(-detail / 2)
    moves = np.exp(1j * np.outer(_OFFSETS_PIX, waves))
    match = (moves @ (one * other.conj()) @ moves.T).real
    if not match.max() > _ALIKE * np.linalg.norm(one) * np.linalg.norm(other):
        return 0.0, 0.0
    y, x = np.unravel_index(match.argmax(), match.shape)
    return float(_OFFSETS_PIX[x]), float(_OFFSETS_PIX[y])


def lupton(channels: Sequence[Image], softening: float, top: float) -> Image:
    """Lupton et al.'s composite, in which a pixel's hue does not depend on its brightness.

    The channels are red, green and blue; or red and blue; or one, for grey. Their mean is stretched as
    asinh(mean / softening), up to ``top``.
    """
    middle = channels[1] if len(channels) == 3 else np.mean(channels, axis=0)
    rgb = np.maximum([channels[0], middle, channels[-1]], 0)
    mean = np.maximum(rgb.mean(axis=0), 1e-9 * softening)
    rgb *= np.arcsinh(mean / softening) / float(np.arcsinh(top / softening)) / mean
    brightest = rgb.max(axis=0)
    # Dimming the whole image keeps a coloured core from saturating into a plateau.
    rgb /= np.maximum(brightest, np.max(brightest, where=mean <= top, initial=1.0))
    return np.moveaxis(rgb, 0, -1)


def signed(image: Image) -> Image:
    """Red above zero and blue below, in a square-root stretch up to 1."""
    return colormaps["RdBu_r"](0.5 + 0.5 * np.sign(image) * np.sqrt(abs(image)))


def negative(image: Image) -> Image:
    """Dark on white, in a square-root stretch up to 1."""
    return colormaps["Greys"](np.sqrt(np.maximum(image, 0)))


def encoded(colours: Image, kind: str = "png") -> bytes:
    """A noisy image is a fifth the size as ``kind="jpeg"``."""
    content, upright = io.BytesIO(), (255 * colours[::-1] + 0.5).astype(np.uint8, order="C")
    PIL.Image.fromarray(upright).save(content, kind, **_ENCODINGS[kind])
    return content.getvalue()


def data_uri(colours: Image, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{b64encode(encoded(colours, kind)).decode()}"
