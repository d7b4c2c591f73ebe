"""Fitting a galaxy's bands together."""

from dataclasses import replace

import numpy as np
import pytest

from morphology.preparation.result import PreparedGalaxy
from morphology.sersic.fit import Groundwork, fit_sersic, fit_sersic_bands
from morphology.sersic.result import FitStatus
from tests.morphology.sersic.bands import galsim_band, with_noise


def fit_beside(reference, other):
    return fit_sersic_bands(Groundwork(PreparedGalaxy(bands=(other, reference), reference=reference, redshift=None)))


def test_a_bright_band_is_fitted_on_its_own():
    reference, other = galsim_band(), galsim_band(1, 10, 0.4)
    beside, leader = fit_beside(reference, other)
    assert leader == fit_sersic(reference)
    assert (beside.n, beside.re_pix, beside.q) == pytest.approx((1, 10, 0.4), rel=2e-3)


def test_a_faint_band_keeps_the_reference_shape_on_its_own_mirrored_grid():
    reference = galsim_band()
    reference = replace(
        reference, source=replace(reference.source, to_sky=np.diag([-0.4, 0.4]), x_pix=50.0, y_pix=47.0)
    )
    other = galsim_band(1, 10, 0.6, np.pi - 0.5, x_pix=54.7, y_pix=44.8)
    other = replace(other, source=replace(other.source, to_sky=np.diag([0.4, 0.4]), x_pix=55.0, y_pix=45.0))
    faint, bright = fit_beside(reference, replace(other, pixels=other.pixels / 20))
    assert faint.shape_held and not bright.shape_held
    assert (faint.x_pix, faint.y_pix, faint.q, faint.angle_rad) == pytest.approx(
        (54.7, 44.8, 0.6, np.pi - 0.5), abs=2e-3
    )
    assert (faint.n, faint.re_pix) == pytest.approx((1, 10), rel=3e-3)
    assert faint.q_err == bright.q_err


def test_a_very_faint_band_has_honest_sizes():
    reference = galsim_band(1, 6)
    fits = [fit_beside(reference, with_noise(reference, seed, scale=0.05))[0] for seed in range(100)]  # S/N near 25
    assert all(fit.status is not FitStatus.FAILED for fit in fits)
    assert np.median([fit.re_pix for fit in fits]) == pytest.approx(6, rel=0.05)
    assert 0.55 < np.mean([abs(fit.re_pix - 6) < fit.re_err_pix for fit in fits]) < 0.82  # 68%, to three sigma


def test_one_band_failing_leaves_the_other():
    good = galsim_band()
    blank = replace(good, rp_pix=np.nan)
    assert [fit.status for fit in fit_beside(good, blank)] == [FitStatus.FAILED, FitStatus.OK]
    assert [fit.status for fit in fit_beside(blank, good)] == [FitStatus.OK, FitStatus.FAILED]
