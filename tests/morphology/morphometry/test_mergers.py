"""The statistics of disturbance, against closed forms and slow searches with SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from benchmarks.validation.morphometry_scenes import noisy
from morphology.morphometry.clumps import intensity_and_deviation, multimode
from morphology.morphometry.gradients import g2
from morphology.morphometry.literature import gini_m20_statistics
from morphology.morphometry.patches import patch_at
from morphology.preparation.settings import PreparationSettings
from tests.morphology.morphometry.scene import LIGHT, MIDDLE, X, Y, measure

CORNERS_TOO = np.ones((3, 3))
AS_GIVEN = PreparationSettings(mask_neighbours=False)


def gaussian(dx, sigma):
    return np.exp(-((X - MIDDLE - dx) ** 2 + (Y - MIDDLE) ** 2) / (2 * sigma**2)).astype(np.float32)


def falling_in(image, where):
    (pixels,) = where.ravel().nonzero()
    return pixels[np.argsort(-image.ravel()[pixels])]


@settings(max_examples=60)
@given(seed=st.integers(0, 10**6), share=st.floats(0.2, 1.0))
def test_a_patch_is_scipys(seed, share):
    rng = np.random.default_rng(seed)
    chosen = rng.random(rng.integers(1, 30, 2)) < share
    row, column = rng.integers(chosen.shape).tolist()
    labels = ndimage.label(chosen, CORNERS_TOO)[0]
    np.testing.assert_array_equal(patch_at(chosen, row, column), chosen & (labels == labels[row, column]))


@settings(max_examples=25)
@given(seed=st.integers(0, 10**6))
def test_multimode_is_what_labelling_every_level_finds(seed):
    noise = np.random.default_rng(seed).normal(size=(24, 24))
    image = np.pad(np.rint(200 * ndimage.gaussian_filter(noise, 1.2)), 1).astype(np.float32)  # with ties
    best = ratio = 0.0
    for level in np.unique(image[image > 0])[::-1]:
        *_, second, first = 0, *np.sort(np.bincount(ndimage.label(image >= level, CORNERS_TOO)[0].ravel())[1:])
        if first >= 5 and second**2 / first > best:
            best, ratio = second**2 / first, second / first
    assert multimode(image, falling_in(image, image > 0), 5) == pytest.approx(ratio)


def test_two_gaussians_of_one_height():
    """Areas at any level and fluxes both go as the square of the width, and the centre of light parts them so."""
    image = gaussian(-20, 8.0) + gaussian(40, 4.0)
    image[image < 1e-6] = 0
    assert multimode(image, falling_in(image, image > 0.02), 100) == pytest.approx(0.25, rel=0.1)
    values = intensity_and_deviation(image, area=900)
    assert values == pytest.approx({"intensity": 0.25, "deviation": 60 / 5 * np.sqrt(np.pi / 900)}, rel=1e-3)


def test_a_smooth_symmetric_galaxy_is_undisturbed():
    result = measure(LIGHT)
    assert result.multimode == result.intensity == result.g2 == 0
    assert max(abs(result.outer_asymmetry), result.lopsidedness, result.arm_strength) < 0.01
    assert max(result.deviation, result.shape_asymmetry) < 0.03  # the peak and the outline are in whole pixels


def test_noise_is_not_taken_for_a_second_clump_or_uneven_outskirts():
    results = [measure(noisy(0.3 * LIGHT, seed)) for seed in range(8)]
    assert max(result.multimode for result in results) < 0.1
    assert np.mean([result.outer_asymmetry for result in results]) == pytest.approx(0, abs=0.02)


def test_a_tail_on_one_side():
    """The outline is a disc and a strip. The strip is unmatched twice: where it is, and where it is not."""
    body = np.maximum(1 - np.hypot(X - MIDDLE, Y - MIDDLE) / 30, 0)
    tail = (abs(Y - MIDDLE) < 6) & (X > MIDDLE) & (X < MIDDLE + 70)
    result = measure(noisy(np.maximum(20 * body, 0.12 * tail), 0), preparation=AS_GIVEN)
    outline = ndimage.uniform_filter(np.maximum(20 * body, 0.12 * tail), 3) > 0.025
    unmatched = (outline & ~outline[::-1, ::-1]).sum()
    assert result.shape_asymmetry == pytest.approx(2 * unmatched / outline.sum(), abs=0.03)
    assert result.outer_asymmetry > 1.5 * result.cas_a


def test_g2_of_a_slope_and_of_a_saddle():
    """A slope's gradients are all unmatched and parallel. Those of x^3 - 3 x y^2 are unmatched and cancel."""
    x, y = (X - MIDDLE).astype(np.float32), (Y - MIDDLE).astype(np.float32)
    ring = (np.hypot(x, y) < 40) & (np.hypot(x, y) > 10)
    for image, expected in ((x, 1), (x**3 - 3 * x * y**2, 2), (x**2 + 2 * y**2, 0)):
        assert g2(image, image[::-1, ::-1].copy(), ring) == pytest.approx(expected, abs=0.005)


def test_the_gini_m20_statistics_vanish_on_the_lines_of_lotz_et_al():
    """Mergers lie above G = -0.14 M20 + 0.33, and early types above G = 0.14 M20 + 0.80."""
    for m20 in (-1.0, -1.7, -2.5):
        assert gini_m20_statistics(-0.14 * m20 + 0.33, m20)["gini_m20_merger"] == pytest.approx(0, abs=2e-3)
        assert gini_m20_statistics(0.14 * m20 + 0.80, m20)["gini_m20_bulge"] == pytest.approx(0, abs=2e-3)
