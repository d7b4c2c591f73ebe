"""statmorph and galmex, given pixels from which we have taken the sky, with our mask and a segmentation."""

import warnings
from dataclasses import dataclass

import numpy as np
import statmorph
from scipy import ndimage

from benchmarks.sersic_trials import prepared
from morphology.images import BandImage
from morphology.preparation.cropping import Crop
from morphology.preparation.ellipse import ellipse_of
from morphology.preparation.result import PreparedBand


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class PeerInput:
    band: PreparedBand
    image: np.ndarray
    sigma: np.ndarray
    segment: np.ndarray  # 1 where the galaxy is detected


def peer_input(source: BandImage) -> PeerInput:
    band = prepared(source)
    image = band.pixels.astype(float)
    labels, _ = ndimage.label(ndimage.uniform_filter(image, 5) > band.sky_sigma)
    segment = labels == labels[round(band.y_pix), round(band.x_pix)]
    sigma = np.full(image.shape, band.sky_sigma) if source.sigma is None else np.nan_to_num(source.sigma.astype(float))
    return PeerInput(band=band, image=image, sigma=sigma, segment=segment.astype(int))


def run_statmorph(given: PeerInput) -> statmorph.SourceMorphology:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        (result,) = statmorph.source_morphology(
            given.image, given.segment, mask=given.band.mask, weightmap=given.sigma, psf=given.band.psf
        )
    return result


def run_galmex(given: PeerInput) -> tuple[float, ...]:
    """Rp, C, A, S, Gini and M20 by the calls of galmex's own runner, with coarser steps and a crop to speed it up."""
    from galmex.Metrics_module import Asymmetry, Concentration, Gini_index, Moment_of_light, Smoothness
    from galmex.Petrosian_module import PetrosianCalc

    band = given.band
    shape = (band.x_pix, band.y_pix, band.rp_pix / 3, band.q * band.rp_pix / 3, band.angle_rad)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rp_pix = PetrosianCalc(given.image, *shape).calculate_petrosian_radius(rp_step=0.5)[3]
        c = Concentration(given.image, *shape).get_concentration("conselice", rmax=1.5 * band.rp_pix, Naround=3)[0]
        x, y = round(band.x_pix), round(band.y_pix)
        half = min(round(1.5 * band.rp_pix) + 5, x, y, given.image.shape[1] - 1 - x, given.image.shape[0] - 1 - y)
        crop = np.s_[y - half : y + half + 1, x - half : x + half + 1]
        image, segment = given.image[crop], (ellipse_of(band).radii(given.image.shape)[crop] < band.rp_pix).astype(int)
        noise = np.random.default_rng(0).normal(0.0, band.sky_sigma, image.shape)
        a = Asymmetry(image, segment, noise).get_conselice_asymmetry(pixel_comparison="simple")[0]
        s = Smoothness(image, segment, noise, max(round(band.rp_pix / 5), 3)).get_smoothness_conselice()
        gini = Gini_index(image, segment).get_gini()
        m20 = Moment_of_light(image, segment).get_m20(minimize_total=True)[0]
    return rp_pix, c, a, s, gini, m20


def galmex_g2(given: PeerInput) -> float:
    """With its runner's defaults: inside the ellipse of Rp, on a square about the centre's pixel."""
    from galmex.Metrics_module import GPA

    band = given.band
    crop = Crop.around(ellipse_of(band), band.rp_pix + 3, band.rp_pix + 3)
    inside = crop.inward(ellipse_of(band)).radii(crop.shape) <= band.rp_pix
    return GPA(crop.of(band.pixels, 0.0), inside.astype(np.float32)).get_g2(mtol=0.06, ptol=160)
