"""Which source is the galaxy: the peak nearest its position, or the fainter host of a star there."""

from dataclasses import replace
from math import hypot

from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.flags import MorphFlag
from morphology.preparation.moments import SHAPE_WINDOW_RP, windowed_centre
from morphology.preparation.one_band import Reference, prepare_about
from morphology.preparation.outline import outline_about, rough_outline
from morphology.preparation.own_structure import CORE_FWHM
from morphology.preparation.peaks import stands_out
from morphology.preparation.settings import PreparationSettings
from morphology.preparation.stars import Place, bright_peaks, double_star_flags, without_stars

_WRONG_SOURCE = MorphFlag.OFF_CENTRE | MorphFlag.STAR_LIKE
_STAR_ON_HOST = 0.6  # a source with a smaller share of the Rp at the position is no part of that galaxy
_LEAST_HOST_FWHM = 2.0  # anything smaller is only what a mask left over
_OUTER_LIGHT_RP, _NEARER = (0.3, 0.6), 0.8  # brighter light is clipped; the margin allows for a lopsided disc


def prepare_reference(
    detection: Detection, peak: tuple[int, int], bands: list[Detection], settings: PreparationSettings
) -> tuple[Reference, list[Place]]:
    """The galaxy, and where the stars lay that were taken off it."""
    galaxy = prepare_about(detection, rough_outline(detection, peak), bands, settings)
    stars: list[Place] = []
    if settings.mask_neighbours:
        detection, galaxy, stars = _host(detection, peak, galaxy, bands, settings) or (detection, galaxy, stars)
        detection, more = without_stars(detection, bright_peaks(detection, galaxy), stars)
        if more != stars:
            outline = outline_about(detection, galaxy.ellipse.x_pix, galaxy.ellipse.y_pix)[0]
            galaxy, stars = prepare_about(detection, outline, bands, settings), more
    if double := double_star_flags(detection, galaxy):
        galaxy = replace(galaxy, band=replace(galaxy.band, flags=galaxy.band.flags | double))
    return galaxy, stars


def _host(
    detection: Detection, peak: tuple[int, int], first: Reference, bands: list[Detection], settings: PreparationSettings
) -> tuple[Detection, Reference, list[Place]] | None:
    """The galaxy at the position, if the ``first`` that was prepared is only a bright source beside it."""
    x, y = detection.source.position_pix
    if hypot(peak[0] - x, peak[1] - y) < CORE_FWHM * detection.fwhm_pix:
        return None
    wrong = bool(first.band.flags & _WRONG_SOURCE.value)
    if not (wrong or stands_out(detection, peak)):
        return None
    detection, stars = without_stars(detection, [peak])
    second = prepare_about(detection, outline_about(detection, x, y)[0], bands, settings)
    found = not second.band.flags & (_WRONG_SOURCE | MorphFlag.NO_PETROSIAN | MorphFlag.HEAVILY_MASKED).value
    found = found and _is_host_of(second, Ellipse(*peak), Ellipse(x, y))
    outshone = wrong and first.band.rp_pix < _STAR_ON_HOST * second.band.rp_pix
    is_better = found and (outshone or not second.band.flags & MorphFlag.ruling_out())
    return (detection, second, stars) if is_better else None


def _is_host_of(galaxy: Reference, star: Ellipse, position: Ellipse) -> bool:
    """Whether the galaxy masks a peak, and its outer light is centred on the position, as it is not on a nucleus."""
    band = galaxy.band
    if band.profile is None or band.rp_pix < _LEAST_HOST_FWHM * band.psf_fwhm_pix:
        return False
    ceiling = band.profile.mean_between(*(share * band.rp_pix for share in _OUTER_LIGHT_RP))
    middle = windowed_centre(band.pixels, galaxy.ellipse, SHAPE_WINDOW_RP * band.rp_pix, ceiling)
    masked = band.mask[round(star.y_pix), round(star.x_pix)]
    return bool(masked) and middle.distance_to(position) < _NEARER * middle.distance_to(star)
