"""Preparing a plain image."""

from benchmarks.validation.morphometry_scenes import PSF
from morphology import BandImage, GalaxyImages
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings


def band_of(image, **given):
    return BandImage(**{"image": image, "psf": PSF, "pixel_scale_arcsec": 0.4} | given)


def prepare_bands(*bands, **settings):
    return prepare_galaxy(GalaxyImages(bands=bands), PreparationSettings(**settings))


def prepare(image, **given):
    return prepare_bands(band_of(image, **given)).reference
