"""Noise that pixels share, a sky that is not level, and frames far larger than the galaxy."""

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.galaxies import SKY_SIGMA
from benchmarks.validation.morphometry_scenes import blurred, moffat, noisy, sersic_light
from morphology import MorphFlag
from tests.morphology.preparation.scene import prepare


@pytest.mark.parametrize("box_pix", [1, 3, 5])
def test_drizzled_noise_is_measured_and_not_masked(box_pix):
    """Under a box of side b and unit power, a pixel's noise is kept, and that of a wide sum grows b times."""
    psf = moffat((61, 61), 30, 30, 2.4 * box_pix)
    light = ndimage.gaussian_filter(3000 * sersic_light(301, 1.0, 16.0), box_pix)
    noise = box_pix * ndimage.uniform_filter(noisy(np.zeros(light.shape), 0), box_pix, mode="wrap")
    band = prepare(light + noise, psf=psf)
    assert band.mask.mean() < 0.01
    assert band.sky_sigma == pytest.approx(SKY_SIGMA, rel=0.05)
    assert band.broad_noise == pytest.approx(box_pix, rel=0.25)
    assert abs(band.sky) < 3 * band.sky_error


LARGE = 5000 * blurred(sersic_light(351, 2.0, 20.0, 0.9))


@pytest.mark.parametrize("width_pix", [80, 130])
def test_an_over_subtracted_sky_is_levelled(width_pix):
    bowl = ndimage.gaussian_filter(LARGE, width_pix, mode="constant")
    level, band = prepare(noisy(LARGE, 0)), prepare(noisy(LARGE - bowl, 0))
    assert band.flags == MorphFlag.SKY_UNCERTAIN
    assert band.sky == pytest.approx(-bowl.max(), abs=min(band.sky_error, 0.2 * bowl.max()))
    assert band.rp_pix == pytest.approx(level.rp_pix, rel=0.03)  # what a fifth of the bowl's depth would do


def test_a_tilted_sky_is_no_bowl():
    band = prepare(noisy(LARGE + SKY_SIGMA * np.linspace(-0.5, 0.5, 351), 0))
    assert abs(band.sky) < 0.15 * SKY_SIGMA


def test_a_faint_ring_does_not_drag_the_sky_down():
    radius = np.hypot(*(np.indices((161, 161)) - 80))
    light = 40 * blurred(sersic_light(161, 1.0, 6.0)) + 0.3 * SKY_SIGMA * (radius < 32)
    assert max(abs(prepare(noisy(light, seed)).sky) for seed in range(8)) < 0.1 * SKY_SIGMA


@pytest.mark.parametrize("re_pix", [5.0, 22.0])
@pytest.mark.parametrize("position", [(450, 450), (60, 700)])
def test_a_frame_gives_what_its_cutout_does(re_pix, position):
    (x, y), half = position, round(14 * re_pix)
    frame = np.zeros((901, 901))
    frame[y - 60 : y + 61, x - 60 : x + 61] = 15 * re_pix**2 * blurred(sersic_light(121, 0.7, re_pix))
    frame, top, left = noisy(frame, 0), max(y - half, 0), max(x - half, 0)
    whole = prepare(frame, x_pix=x, y_pix=y)
    cut = prepare(frame[top : y + half + 1, left : x + half + 1], x_pix=x - left, y_pix=y - top)
    assert whole.pixels.shape == whole.mask.shape == frame.shape
    assert (whole.x_pix, whole.y_pix) == pytest.approx((cut.x_pix + left, cut.y_pix + top), abs=0.01)
    assert whole.rp_pix == pytest.approx(cut.rp_pix, rel=0.01)
    assert whole.pixels[y, x] == pytest.approx(frame[y, x] - whole.sky, rel=1e-5)
    assert whole.flags == cut.flags


def test_a_nucleus_in_a_frame_is_not_cut_from_its_host():
    host = 30_000 * sersic_light(901, 1.0, 70.0)
    band = prepare(noisy(host + 300 * moffat(host.shape, 450, 450), 0))
    assert band.rp_pix == pytest.approx(2.16 * 70, rel=0.05)  # an exponential's Rp over its Re


def test_noise_does_not_cut_a_faint_spheroid_short():
    """Where the Petrosian ratio is shallow, noise makes it dip through 0.2 long before its time."""
    light = blurred(sersic_light(161, 4.0, 10.0))
    radii = np.array([prepare(noisy(40 * light, seed)).rp_pix for seed in range(40)])
    assert np.mean(radii < 0.75 * prepare(light).rp_pix) < 0.08
