"""A band's maps as pictures for a dark page."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import PIL.Image
import PIL.ImageDraw
from matplotlib.colors import LinearSegmentedColormap, to_rgb

from jobs.reporting.pictures import Image, north_up

if TYPE_CHECKING:
    from jobs.reporting.galaxy_maps import BandMaps

STRETCHES: dict[str, Callable[[Any], Any]] = {
    "asinh": np.arcsinh,
    "square root": np.sqrt,
    "linear": np.positive,
}
"""Functions of the light above black, in units of the softening."""

MASK_COLOUR = (0.90, 0.50, 0.0)
_NO_DATA = (0.20, 0.22, 0.26)
_OUTLINE = "#56B4E9"
_BLACK_SIGMAS = -1.0  # so that the sky's noise, and what is barely above it, can be seen
_SIGNED = LinearSegmentedColormap.from_list("signed", ["#C6E8FF", "#2E86C8", "#0B0B0B", "#D2691E", "#FFE2B0"])


def upright(maps: "BandMaps", name: str, side_pix: int, stretch: str, zoom: float, boost: float) -> Image:
    """A layer about the galaxy with north up, as its colour picture is."""
    width_arcsec = 2 * maps.half_width_arcsec / zoom

    def view(name: str) -> Image:
        layer = (maps.close if zoom >= 1 else maps.whole)[name]
        centre = (np.subtract(maps.centre_pix, layer.corner_pix) / layer.step - 0.5).tolist()
        to_sky = axes_on_sky(maps) * maps.scale_arcsec * layer.step
        return north_up(layer.pixels, centre, to_sky, width_arcsec, side_pix, smooth=False)

    if name.endswith("residual"):
        return _filled(_SIGNED(0.5 + 0.5 * (pixels := view(name)) * boost / maps.residual_top)[..., :3], pixels)
    picture = shaded(maps, view("image" if name == "mask" else name), stretch, boost)
    if name == "mask":
        picture = np.where(view(name)[..., None] >= 0.5, 0.55 * picture + 0.45 * np.array(MASK_COLOUR), picture)
        lines = PIL.Image.new("1", (side_pix, side_pix))
        for points in maps.outlines().values():
            across_and_up = points @ axes_on_sky(maps).T * [-1, 1]
            PIL.ImageDraw.Draw(lines).line((side_pix * (0.5 + across_and_up / width_arcsec)).ravel().tolist(), 1, 2)
        picture[np.asarray(lines)] = to_rgb(_OUTLINE)
    return picture


def shaded(maps: "BandMaps", pixels: Image, stretch: str = "asinh", boost: float = 1) -> Image:
    """White at the galaxy's peak over ``boost``."""
    function, soft = STRETCHES[stretch], maps.soft / min(boost, 1) * 2
    level = function(np.maximum(pixels - _BLACK_SIGMAS, 0) / soft) / function(
        (maps.peak / boost - _BLACK_SIGMAS) / soft
    )
    return _filled(np.repeat(np.minimum(level, 1)[..., None], 3, axis=2), pixels)


def axes_on_sky(maps: "BandMaps") -> Any:
    """The matrix that turns the cutout's x and y into east and north. Without a WCS, x is taken as west."""
    return np.diag([-1.0, 1.0]) if maps.to_sky is None else maps.to_sky / maps.scale_arcsec


def _filled(colours: Image, pixels: Image) -> Image:
    return np.where(np.isfinite(pixels)[..., None], colours, _NO_DATA)
