"""The patches of light on an array, as sep finds them, and which of them are stars."""

import math
from typing import Any

import numpy as np
import scipy
import sep
from numpy.typing import NDArray

from morphology.errors import InvalidInputError
from morphology.images import FWHM_PER_SIGMA
from morphology.preparation.psf import centred_psf, psf_fwhm_pix

RINGS = np.array([0.0, 0.1, 0.2, 0.35, 0.5, 0.7, 1.0, 1.25, 1.5, 2.0])
"""Where a source's light is sampled, in units of its isophote."""

SOURCE = np.dtype(
    [(name, float) for name in ("a", "b", "angle", "fwhm", "flux", "peak", "noise", "snr", "sharpness")]
    + [("at", complex), ("middle", complex), ("is_star", bool), ("is_cut", bool), ("rings", np.float32, RINGS.size)]
)
"""Places are x + iy: ``at`` is the core's and ``middle`` that of all the light. ``a`` and ``b`` are the isophote's
semi-axes, and ``fwhm`` is the search's resolution. ``peak``, ``noise`` and ``rings``, the light on the bright parts of
each ring, are those of the smoothed image. ``sharpness`` is the core's share of an aperture's light, over the PSF's."""

Sources = NDArray[np.void]
Pixels = NDArray[np.float32]

_HALF_PIXEL = 0.5 + 0.5j
_BINS_PER_FWHM = 1.6
_SIGMAS = 3.0  # the threshold, in the smoothed image
_SKY_MESH, _NOISE_MESH = 96, 48  # in bins
_LEAST_BRANCH, _LEAST_DIFFUSE_BRANCH = 0.001, 0.1  # of a patch's light, to be parted from it; an arm has less
_TILT_SAMPLE, _TILT_ROUNDS, _TILT_CLIP = 5000, 8, 4.0  # the last in median deviations
_MOST_BRANCHES = 1 << 14
_TURN, _BRIGHT_PARTS = np.exp(2j * np.pi * np.arange(32) / 32), 0.82  # the points of a ring, and the quantile to take
_CORE_FWHM, _APERTURE_FWHM, _BASE_FWHM = 0.6, 1.6, 3.5
_STAR_SHARPNESS = 0.88
_MOST_STARLIGHT = 0.7  # of a patch that also holds a galaxy
_EDGE_PIX = 2  # what is centred so near an image's edge is as often a bad row
_SATURATED_SIGMAS = 1000
_STEEP = 3.2  # from half of the peak to a fiftieth, a star's radius grows less than this, and a galaxy's more


def find_sources(pixels: Pixels, sigma: Pixels | None, psf: NDArray[Any], least_snr: float) -> Sources:
    """The sources of an image that is NaN where it has no data. ``sigma`` need only be in proportion to the noise."""
    psf = centred_psf(psf)
    fwhm = psf_fwhm_pix(psf)
    step = max(round(fwhm / _BINS_PER_FWHM), 1)
    sigma = None if sigma is None else binned(sigma, step)
    sources, smooth = _extract(binned(pixels, step), sigma, step, fwhm, least_snr, _LEAST_BRANCH)
    places = np.column_stack([sources["at"].imag, sources["at"].real])
    sources = sources[(np.minimum(places, np.subtract(pixels.shape, 1) - places) > _EDGE_PIX).all(axis=1)]
    core, aperture = _apertures(pixels, sources["at"], fwhm)
    psf_core, psf_aperture = _apertures(psf, np.array([complex(psf.shape[1] // 2, psf.shape[0] // 2)]), fwhm)
    sources["sharpness"] = core / aperture * psf_aperture / psf_core
    is_point = sources["sharpness"] > _STAR_SHARPNESS
    # A star is not parted from a galaxy on whose slope it lies, but it is off centre, and leaves much light over.
    is_aside = abs(sources["at"] - sources["middle"]) > fwhm
    share = np.maximum(aperture / psf_aperture / sources["flux"], 0)
    on_galaxy = is_point & is_aside & (share < _MOST_STARLIGHT)
    sources["at"][on_galaxy] = ((sources["middle"] - share * sources["at"]) / (1 - share))[on_galaxy]
    sources["is_star"] = is_star = is_point & ~on_galaxy
    sources["flux"][is_star] = np.clip(aperture / psf_aperture, sources["peak"], sources["flux"])[is_star]
    # A map of the noise may hold the source's own, so the sky's is that of the faintest.
    bright = sources["peak"] > _SATURATED_SIGMAS * np.minimum(
        sources["noise"], 2 * sources["noise"].min(initial=np.inf)
    )
    sources["is_star"][bright] |= _is_steep(pixels, sources["at"][bright], fwhm)
    return _with_rings(sources, smooth, step)


def find_diffuse_sources(bins: Pixels, step: int, least_snr: float) -> tuple[Sources, Pixels]:
    """The large sources of an image that is ``binned``, and its diffuse light: what a running median leaves."""
    blank = np.isnan(bins)
    diffuse = scipy.ndimage.median_filter(np.where(blank, np.nanmedian(bins), bins), 3)
    diffuse[blank] = np.nan
    sources, smooth = _extract(diffuse, None, step, _BINS_PER_FWHM * step, least_snr, _LEAST_DIFFUSE_BRANCH)
    return _with_rings(sources, smooth, step), smooth


def binned(pixels: Pixels, step: int) -> Pixels:
    """The mean of those with data in each square of ``step`` pixels."""
    height, width = pixels.shape[0] // step * step, pixels.shape[1] // step * step

    def sums(values: NDArray[Any]) -> Any:
        rows: Any = sum((values[row:height:step, :width] for row in range(step)), np.float32(0))
        return sum(rows[:, column::step] for column in range(step))

    blank = np.isnan(pixels)
    return sums(np.where(blank, 0, pixels)) / sums(~blank) if blank.any() else sums(pixels) / step**2


def _extract(
    bins: Pixels, sigma: Pixels | None, step: int, fwhm_pix: float, least_snr: float, least_branch: float
) -> tuple[Sources, Pixels]:
    blank, fwhm = np.isnan(bins), fwhm_pix / step
    if np.count_nonzero(~blank) < _SKY_MESH:
        return np.zeros(0, SOURCE), np.zeros((1, 1), np.float32)
    light, width = np.where(blank, np.float32(0), bins - _tilt(bins)), fwhm / FWHM_PER_SIGMA
    sep.Background(light, blank, bw=_SKY_MESH, bh=_SKY_MESH).subfrom(light)
    light[blank] = 0
    smooth = scipy.ndimage.gaussian_filter(light, width, truncate=3, mode="constant")
    noise = _noise(smooth, blank, sigma, math.ceil(2 * fwhm))
    sep.set_extract_pixstack(max(sep.get_extract_pixstack(), light.size))
    sep.set_sub_object_limit(_MOST_BRANCHES)
    try:
        found = sep.extract(
            smooth, _SIGMAS, err=noise, minarea=3, filter_kernel=None, deblend_cont=least_branch, clean=False
        )
    except Exception as error:  # sep raises nothing more exact
        raise InvalidInputError(f"Its sources could not be told apart ({error}).") from error
    noise = noise[found["ypeak"], found["xpeak"]]
    snr = found["flux"] / (noise * np.sqrt(4 * np.pi * width**2 * found["npix"]))
    found, noise, snr = (each[snr >= least_snr] for each in (found, noise, snr))

    x, y, _ = sep.winpos(smooth, found["xpeak"], found["ypeak"], 2 * width, subpix=1)
    sources = np.zeros(len(found), SOURCE)
    places = np.array([x + 1j * y, found["x"] + 1j * found["y"]])
    sources["at"], sources["middle"] = (places + _HALF_PIXEL) * step - _HALF_PIXEL
    for axis, power in (("a", 1), ("b", -1)):
        sources[axis] = step * np.sqrt(found["npix"] / np.pi * (found["a"] / found["b"]) ** power)
    sources["angle"], sources["flux"], sources["peak"] = found["theta"], found["flux"] * step**2, found["peak"]
    sources["fwhm"], sources["noise"], sources["snr"] = fwhm_pix, noise, snr
    smooth[blank] = np.nan
    return sources, smooth


def _tilt(bins: Pixels) -> Pixels:
    """A plane through the sky. sep's mesh flattens at its edges, and leaves a slope there as a vast source."""
    stride = max(math.isqrt(bins.size // _TILT_SAMPLE), 1)
    y, x = np.nonzero(np.isfinite(bins[::stride, ::stride]))
    terms, values = np.column_stack([np.ones(x.size), x, y]), bins[::stride, ::stride][y, x]
    is_sky = np.ones(x.size, bool)
    plane: NDArray[Any] = np.zeros(3)
    for _ in range(_TILT_ROUNDS if x.size > _SKY_MESH else 0):
        plane = np.linalg.lstsq(terms[is_sky], values[is_sky])[0]
        misses = values - terms @ plane
        misses = abs(misses - np.median(misses[is_sky]))
        is_sky = misses <= _TILT_CLIP * np.median(misses[is_sky])
    rows, columns = np.ogrid[: bins.shape[0], : bins.shape[1]]
    return np.add(plane[0] + plane[1] / stride * columns, plane[2] / stride * rows, dtype=np.float32)


def _with_rings(sources: Sources, smooth: Pixels, step: int) -> Sources:
    """Less those at the very edge of the data, whose centres may lie beyond it."""
    each = sources[:, None, None]
    offsets = RINGS[:, None] * (each["a"] * _TURN.real + 1j * each["b"] * _TURN.imag) * np.exp(1j * each["angle"])
    on_rings = sampled(smooth, each["at"] + offsets, step)
    counts = np.isfinite(on_rings).sum(axis=2, keepdims=True)
    ranks = (_BRIGHT_PARTS * counts).astype(np.intp)
    sources["rings"] = np.nan_to_num(np.take_along_axis(np.sort(on_rings), ranks, 2)[..., 0])
    sources["peak"] = np.maximum(sources["rings"][:, 0], sources["noise"])
    sources["is_cut"] = counts[:, RINGS == 1.25].ravel() < _TURN.size
    return sources[counts[:, RINGS <= 0.2].min(axis=(1, 2)) > _BRIGHT_PARTS * _TURN.size]


def _noise(smooth: Pixels, blank: NDArray[np.bool_], sigma: Pixels | None, lag: int) -> Pixels:
    """From differences, which hold the noise that resampled pixels share and little of a galaxy's light."""
    scale = np.float32(1) if sigma is None else np.where(blank, np.nanmax(sigma), sigma)
    steps = (smooth - np.roll(smooth, (lag, lag), (0, 1))) / scale
    mesh = sep.Background(steps, blank | np.roll(blank, (lag, lag), (0, 1)), bw=_NOISE_MESH, bh=_NOISE_MESH)
    return np.maximum(mesh.rms(), mesh.globalrms / 4) * scale / math.sqrt(2)


def sampled(image: NDArray[Any], places: NDArray[Any], step: int = 1) -> NDArray[Any]:
    """The light at places on the whole image, from one that is binned by ``step``. It is NaN beyond the edge."""
    points = (places + _HALF_PIXEL) / step - _HALF_PIXEL
    return scipy.ndimage.map_coordinates(image, [points.imag, points.real], order=1, cval=np.nan)


def _apertures(image: NDArray[Any], places: NDArray[Any], fwhm: float) -> NDArray[Any]:
    """The light in each source's core and in a small aperture, above that which lies round them."""
    base = np.nan_to_num(np.nanmedian(sampled(image, places[:, None] + _BASE_FWHM * fwhm * _TURN), axis=1))
    radii = fwhm * np.array([[_CORE_FWHM], [_APERTURE_FWHM]])
    sums = sep.sum_circle(image, places.real, places.imag, radii, mask=np.isnan(image), subpix=0)[0]
    return sums - base * np.pi * radii**2


def _is_steep(image: Pixels, places: NDArray[Any], fwhm: float) -> NDArray[np.bool_]:
    """Whether the light falls as it does round a saturated core."""
    radii = fwhm * np.geomspace(0.2, 30, 150)
    profiles = np.nanmedian(sampled(image, places[:, None, None] + radii[:, None] * _TURN), axis=2)
    profiles -= np.nanmin(profiles, axis=1, keepdims=True)
    peaks = np.nanmax(profiles, axis=1, keepdims=True)
    half, fiftieth = (((profiles > share * peaks) * radii).max(axis=1) for share in (0.5, 0.02))
    return fiftieth < np.minimum(_STEEP * half, (np.isfinite(profiles) * radii).max(axis=1) / 2)
