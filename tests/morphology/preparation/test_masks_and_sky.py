"""Neighbours are masked, the galaxy's own structure is not, and the sky is free of its wings."""

import numpy as np
import pytest

from benchmarks.galaxies import SKY_SIGMA
from benchmarks.validation.morphometry_scenes import PSF, blurred, moffat, noisy, sersic_light
from benchmarks.validation.morphometry_simulated import spiral_light_masked, stars_caught
from morphology import BandImage, GalaxyImages
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings

DISC = 1000 * blurred(sersic_light(161, 1.0, 12.0, 0.7))
Y, X = np.indices(DISC.shape) - 80


def prepare(image, **settings):
    band = BandImage(image=image, psf=PSF, pixel_scale_arcsec=0.4)
    return prepare_galaxy(GalaxyImages(bands=(band,)), PreparationSettings(**settings)).reference


def test_a_spirals_arms_and_knots_are_left_alone():
    shares = spiral_light_masked(15.0, 15.0, trials=12)
    assert np.median(shares) < 0.002
    assert shares.max() < 0.02  # a third of what the knots hold


@pytest.mark.parametrize(("spiral", "flux_share"), [(False, 0.02), (True, 0.1)])
def test_stars_on_a_galaxy_are_masked(spiral, flux_share):
    assert stars_caught(spiral, flux_share, trials=10) == 1


@pytest.mark.parametrize(
    "feature",
    [
        200 * blurred(sersic_light(161, 1.0, 6.0, offset=(11, 4))),
        0.06 * np.exp(-0.5 * ((np.hypot(X / 0.8, Y) - 42) / 6) ** 2),
        15 * (moffat(DISC.shape, 98, 80, 5.0) + moffat(DISC.shape, 62, 80, 5.0)),
    ],
    ids=["lopsided lump", "outer ring", "ends of a bar"],
)
def test_structure_is_not_a_neighbour(feature):
    assert feature[prepare(noisy(DISC + feature, 0)).mask].sum() < 0.03 * feature.sum()


def test_masked_pixels_are_filled_from_the_profile():
    band = prepare(noisy(DISC + 300 * moffat(DISC.shape, 100, 88), 0))
    assert band.mask[88, 100]
    assert band.pixels[band.mask].sum() == pytest.approx(DISC[band.mask].sum(), rel=0.05)


def test_a_knot_at_the_middle_does_not_take_the_galaxys_place():
    galaxy = 3000 * blurred(sersic_light(301, 1.0, 40.0, offset=(22, 0)))
    band = prepare(noisy(galaxy + 15 * moffat(galaxy.shape, 150, 150), 0))
    assert (band.x_pix, band.y_pix) == pytest.approx((172, 150), abs=1)


def test_the_sky_is_unbiased_under_the_wings_of_a_de_vaucouleurs_galaxy():
    light = 1000 * blurred(sersic_light(161, 4.0, 12.0))
    bands = [prepare(noisy(light + 3, seed)) for seed in range(12)]
    wings = light[np.hypot(X, Y) > 70].mean()
    assert wings > 0.1 * SKY_SIGMA
    assert np.mean([band.sky for band in bands]) == pytest.approx(3, abs=0.25 * wings)
    assert all(abs(band.sky - 3) < 3 * band.sky_error for band in bands)
    assert [band.sky_sigma for band in bands] == pytest.approx([SKY_SIGMA] * 12, rel=0.04)


def test_sky_and_masks_can_be_turned_off():
    band = prepare(noisy(DISC + 50 * moffat(DISC.shape, 130, 30) + 0.001, 0), subtract_sky=False, mask_neighbours=False)
    assert (band.sky, band.sky_error) == (0, 0)
    assert not band.mask.any()
