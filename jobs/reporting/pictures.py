"""Arrays as small images in data URIs. Row 0 is at the bottom."""

import io
from base64 import b64encode
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.image import imsave
from numpy.typing import NDArray

Image = NDArray[np.float64]

_ENCODINGS = {"png": {"compress_level": 3}, "jpeg": {"quality": 90, "subsampling": 0}}
_KNOWN_BANDS = ("FUV", "NUV", *"uUBgVrRiIzZyYJH", "Ks", "K")


def blue_to_red(bands: Sequence[str]) -> list[str]:
    """Bands in order of wavelength if all their names are well known, and otherwise as given."""
    return sorted(bands, key=_KNOWN_BANDS.index) if set(bands) <= set(_KNOWN_BANDS) else list(bands)


def colour_bands(bands: Sequence[str]) -> list[str]:
    """The bands shown as red, green and blue. One or two bands give as many."""
    if set("gri") <= set(bands):
        return list("irg")
    bands = blue_to_red(bands)
    return [bands[-1], bands[len(bands) // 2], bands[0]] if len(bands) > 2 else list(bands[::-1])


def lupton(channels: Sequence[Image], softening: float, top: float, kind: str = "png") -> str:
    """Lupton et al.'s composite, in which a pixel's hue does not depend on its brightness.

    The channels are red, green and blue; or red and blue; or one, for grey. Their mean is stretched as
    asinh(mean / softening), up to ``top``. A noisy image is a fifth the size as ``kind="jpeg"``.
    """
    middle = channels[1] if len(channels) == 3 else np.mean(channels, axis=0)
    rgb = np.maximum(np.dstack([channels[0], middle, channels[-1]]), 0)
    mean = np.maximum(rgb.mean(axis=2, keepdims=True), 1e-9 * softening)
    rgb *= np.arcsinh(mean / softening) / np.arcsinh(top / softening) / mean
    # Dimming the whole image keeps a coloured core from saturating into a plateau.
    rgb /= np.max(rgb, where=mean <= top, initial=1.0)
    return _encoded(rgb / np.maximum(rgb.max(axis=2, keepdims=True), 1), kind)


def signed(image: Image) -> str:
    """Red above zero and blue below, in a square-root stretch up to 1."""
    return _encoded(colormaps["RdBu_r"](0.5 + 0.5 * np.sign(image) * np.sqrt(abs(image))))


def negative(image: Image) -> str:
    """Dark on white, in a square-root stretch up to 1."""
    return _encoded(colormaps["Greys"](np.sqrt(np.maximum(image, 0))))


def _encoded(colours: Image, kind: str = "png") -> str:
    content, upright = io.BytesIO(), np.ascontiguousarray(colours[::-1])
    imsave(content, upright, format=kind, origin="upper", pil_kwargs=dict(_ENCODINGS[kind]))
    return f"data:image/{kind};base64,{b64encode(content.getvalue()).decode()}"
