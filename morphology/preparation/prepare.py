"""Making a galaxy ready to measure."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from morphology.bands import by_nearness_to_r, wavelength_um
from morphology.checks import check_band
from morphology.errors import InvalidInputError
from morphology.images import BandImage, GalaxyImages
from morphology.preparation.damage import Damage, find_damage
from morphology.preparation.detection import Detection, detect
from morphology.preparation.flags import MorphFlag
from morphology.preparation.haloes import without_halo
from morphology.preparation.one_band import Reference, prepare_other, without_source
from morphology.preparation.peaks import find_peak
from morphology.preparation.reference import prepare_reference
from morphology.preparation.registration import PixelMap
from morphology.preparation.repairs import marked, with_shared_repairs
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.preparation.seeing import held_against_stars
from morphology.preparation.settings import PreparationSettings
from morphology.preparation.source_noise import with_source_noise
from morphology.preparation.stars import Place, without_stars
from morphology.preparation.turning import held_against_turns
from morphology.preparation.windows import Window, first_reach_arcsec, wider_reach_arcsec

_ADEQUATE_SNR = 0.5  # as a share of the best band's; a fainter band would give a noisier geometry to all


def prepare_galaxy(galaxy: GalaxyImages, settings: PreparationSettings) -> PreparedGalaxy:
    """Find the sky, mask and geometry in the reference band, and carry the last two to the other bands.

    The caller's arrays are not changed. An image with no galaxy gives NO_SOURCE; unusable arrays raise.
    """
    names = [band.band for band in galaxy.bands]
    if not names or len(set(names)) < len(names):
        raise InvalidInputError(f"The galaxy's bands are {names}; give at least one, and each only once.")
    for band in galaxy.bands:
        check_band(band)
    sources = with_shared_repairs(galaxy.bands)
    bands, leader = _prepared(sources, galaxy.bands, settings)
    if any(damages := list(map(find_damage, bands))):
        bands, leader = _prepared(list(map(_masked, sources, damages)), galaxy.bands, settings)
        bands = list(map(_told_of, bands, damages))
    return PreparedGalaxy(bands=tuple(bands), reference=bands[leader], redshift=galaxy.redshift)


def _masked(source: BandImage, damage: Damage | None) -> BandImage:
    return replace(source, mask=marked(source.mask, source.image.shape) | damage.where) if damage else source


def _told_of(band: PreparedBand, masked: Damage | None) -> PreparedBand:
    """The band with flags for the damage that is left, or else for that which was masked."""
    if left := find_damage(band):
        return replace(band, flags=band.flags | MorphFlag.DAMAGED.because(left.note))
    if masked:
        return replace(band, flags=MorphFlag.MASKED.because(f"{masked.note} Those pixels are masked.") | band.flags)
    return band


def _prepared(
    sources: Sequence[BandImage], given: Sequence[BandImage], settings: PreparationSettings
) -> tuple[list[PreparedBand], int]:
    """Each band, and which is the reference. ``sources`` are the ``given`` bands with all their masks and repairs."""
    names = [band.band for band in sources]
    likely = settings.reference_band if settings.reference_band in names else by_nearness_to_r(names)[0]
    reach_arcsec = first_reach_arcsec(sources[names.index(likely)])
    while True:
        windows = [Window.of(source, reach_arcsec) for source in sources]
        detections = [detect(window.band, settings.subtract_sky) for window in windows]
        if settings.subtract_sky and settings.mask_neighbours:
            detections = [without_halo(each) for each in detections]
        leader, peak = _leader(detections, settings)
        reference, stars = (None, []) if peak is None else prepare_reference(leader, peak, detections, settings)
        wider_arcsec = inf if reference is None else wider_reach_arcsec(reference.band, reach_arcsec)
        if wider_arcsec is None or all(window.part is None for window in windows):
            break
        reach_arcsec = wider_arcsec
    if reference is None:
        bands = [without_source(each) for each in detections]
    else:
        bands = [reference.band if each is leader else _other(each, reference, stars, settings) for each in detections]
        bands = held_against_turns(bands, reference.band)
    restored = map(Window.restore, windows, map(held_against_stars, bands), given)
    return list(map(with_source_noise, restored)), detections.index(leader)


def _other(
    detection: Detection, reference: Reference, stars: list[Place], settings: PreparationSettings
) -> PreparedBand:
    if stars and detection.noise > 0:
        to_band = PixelMap.between(reference.band.source, detection.source)
        detection = without_stars(detection, [tuple(to_band.matrix @ star + to_band.offset) for star in stars])[0]
    return prepare_other(detection, reference, settings)


def _leader(detections: list[Detection], settings: PreparationSettings) -> tuple[Detection, tuple[int, int] | None]:
    """The band named in the settings if it shows the galaxy, else the nearest to r of those that show it well."""
    by_name = {detection.source.band: detection for detection in detections}
    named = by_name.pop(settings.reference_band, None)
    if named is not None and (peak := find_peak(named, settings.detection_sigma)) is not None:
        return named, peak
    peaks = {name: peak for name, each in by_name.items() if (peak := find_peak(each, settings.detection_sigma))}
    if not peaks:
        return named or detections[0], None
    snr = {name: float(by_name[name].smoothed[y, x]) / by_name[name].smoothed_noise for name, (x, y) in peaks.items()}
    ranked = sorted(snr, key=lambda name: -snr[name])
    adequate = [name for name in ranked if snr[name] >= _ADEQUATE_SNR * snr[ranked[0]] and wavelength_um(name)]
    best = (by_nearness_to_r(adequate) or ranked)[0]
    return by_name[best], peaks[best]
