import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from benchmarks.sersic_trials import prepared
from benchmarks.validation.morphometry_scenes import blurred, noisy, sersic_light
from morphology.hubble.appearance import band_features, measure_bands, named_features
from morphology.hubble.frame import CELLS_PER_RP, MIDDLE, SHARPEST, Frame
from morphology.hubble.result import FEATURE_COUNT
from morphology.hubble.texture import SIGMAS, smoothings
from morphology.images import GalaxyImages
from morphology.preparation.flags import MorphFlag
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from tests.morphology.hubble.scenes import band, seen, spiral


@pytest.mark.parametrize("change", [np.rot90, np.fliplr, np.transpose, lambda image: 3e4 * image + 1000])
def test_features_do_not_depend_on_orientation_handedness_unit_or_sky(change):
    image = spiral(3)
    before, after = (band_features(prepared(band(np.ascontiguousarray(each)))) for each in (image, change(image)))
    assert before.shape == (FEATURE_COUNT,)
    # Features are of order 1, and preparation's iterations stop within a small tolerance.
    np.testing.assert_allclose(after, before, atol=0.03)


def test_the_manual_gives_each_features_name_and_place():
    manual, listed = (Path(__file__).parents[3] / "docs" / "methods" / "hubble.md").read_text(), {}
    for first, size, names in re.findall(r"^\| (\d+) \| (\d+) \| (`.*?) \|", manual, re.MULTILINE):
        assert int(first) == sum(listed.values())
        listed |= dict.fromkeys(re.findall(r"\w+", names), int(size))
    plain, stretched = named_features(Frame.of(prepared(band(spiral()))), 1.0)
    assert list(listed.items()) == [(name, np.size(values)) for name, values in (plain | stretched).items()]


@pytest.mark.parametrize("re_pix", [6.0, 14.0, 30.0])
def test_a_frame_has_a_mean_of_one_inside_rp(re_pix):
    frame = Frame.of(prepared(band(noisy(blurred(5 * re_pix**2 * sersic_light(301, 1.0, re_pix, 0.6, 1.0)), 0))))
    inside = frame.ellipse.radii(frame.light.shape) < CELLS_PER_RP
    assert frame.light[inside].mean() == pytest.approx(1.0, abs=0.03)  # the blur carries a little light outwards
    assert np.unravel_index(frame.light.argmax(), frame.light.shape) == (MIDDLE, MIDDLE)


@pytest.mark.parametrize(("re_pix", "side_tap"), [(8.0, 0.0), (18.0, 0.0), (18.0, 0.2)])
def test_the_noise_on_each_scale_is_that_of_noise_alone_passed_through_the_frame(re_pix, side_tap):
    rng, taps = np.random.default_rng(1), [side_tap, 1 - 2 * side_tap, side_tap]

    def noise():
        return ndimage.correlate1d(ndimage.correlate1d(rng.normal(0, 0.05, (241, 241)), taps, 0), taps, 1)

    galaxy = prepared(band(blurred(3 * re_pix**2 * sersic_light(241, 1.0, re_pix)) + noise()))
    frame = Frame.of(galaxy)
    empty = [Frame.of(replace(galaxy, pixels=noise().astype(np.float32))).light for _ in range(20)]
    details = np.diff([smoothings(each) for each in empty], axis=1)[..., 12:-12, 12:-12]
    expected = [frame.noise_between(*SIGMAS[k : k + 2]) for k in range(3)]
    np.testing.assert_allclose(details.var(axis=(0, 2, 3)), expected, rtol=0.25)  # the kernels are only near Gaussian


def test_an_image_that_is_too_good_is_degraded_to_one_limit():
    light = 8000 * sersic_light(480, 1.5, 42.0, 0.7)
    good, better = (prepared(seen(light, 1, fwhm_pix, sigma)) for fwhm_pix, sigma in ((3.5, 2e-3), (2.0, 2e-4)))
    assert Frame.of(good).resolution == pytest.approx(SHARPEST)
    np.testing.assert_allclose(band_features(good)[:2], band_features(better)[:2], atol=1e-6)
    assert np.std(band_features(good)[3:] - band_features(better)[3:]) < 0.05  # features are of order 1


def test_a_band_without_the_galaxy_has_no_features_and_says_why():
    bands = (band(spiral()), replace(band(noisy(-0.01 * spiral(), 5)), band="u"))
    lit, dark = measure_bands(prepare_galaxy(GalaxyImages(bands=bands), PreparationSettings()), None)
    assert (lit.band, lit.features.shape) == ("r", (FEATURE_COUNT,))
    assert dark.features is None
    assert np.isnan(dark.depth)
    assert dark.flags & MorphFlag.LOW_SNR
