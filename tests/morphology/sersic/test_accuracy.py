"""Small versions of the studies in docs/validation/sersic.md, with the sky and masks found by the preparation."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.bulges_and_discs import Truth, observed
from benchmarks.galaxies import real_stamps, sersic_galaxies
from benchmarks.sersic_trials import percent_errors, prepared, pulls
from benchmarks.validation.oversampled_fit import oversampled_fit
from benchmarks.validation.sersic_published import galfit_table, pymorph_band
from morphology.sersic.fit import fit_sersic
from morphology.sersic.result import FitStatus
from tests.shared_data import needs_data


@pytest.fixture(scope="module")
def galaxies():
    return sersic_galaxies(128, 200, seed=2)


@pytest.fixture(scope="module")
def fits(galaxies):
    return [fit_sersic(prepared(galaxy.band)) for galaxy in galaxies]


def test_n_and_re_are_unbiased_with_the_sky_unknown(galaxies, fits):
    assert all(fit.status is FitStatus.OK for fit in fits)
    assert np.abs(percent_errors(galaxies, [(fit.n, fit.re_pix) for fit in fits]).mean(axis=0)).max() < 1


def test_errors_match_the_scatter(galaxies, fits):
    for name, values in pulls(galaxies, fits).items():
        assert 0.8 < values.std() < 1.3, name


def test_errors_match_the_scatter_without_a_sigma_map(galaxies):
    fits = [fit_sersic(prepared(replace(galaxy.band, sigma=None))) for galaxy in galaxies]
    for name, values in pulls(galaxies, fits).items():
        assert 0.8 < values.std() < 1.3, name


def test_each_fit_agrees_with_an_oversampled_one(galaxies, fits):
    # Independent differences of half an error would widen the scatter by 12%.
    differences = [
        (np.array([fit.n, fit.re_pix]) - oversampled_fit(galaxy)) / (fit.n_err, fit.re_err_pix)
        for galaxy, fit in zip(galaxies[:8], fits[:8], strict=True)
    ]
    assert np.sqrt(np.mean(np.square(differences), axis=0)).max() < 0.5


def test_added_sky_changes_nothing(galaxies, fits):
    for galaxy, fit in zip(galaxies[:5], fits[:5], strict=True):
        raised = fit_sersic(prepared(replace(galaxy.band, image=galaxy.band.image.astype(float) + 1150)))
        assert (raised.n, raised.re_pix, raised.flux) == pytest.approx((fit.n, fit.re_pix, fit.flux), rel=1e-3)


@needs_data
def test_real_galaxies_converge_and_ellipticals_are_steeper_than_spirals():
    fits = [(stamp.label, fit_sersic(prepared(stamp.band))) for stamp in real_stamps()]
    assert sum(fit.status is FitStatus.OK for _, fit in fits) >= 0.9 * len(fits)
    elliptical, spiral = (
        np.median([fit.n for label, fit in fits if label == name]) for name in ("elliptical", "spiral")
    )
    assert spiral < 2.5 < elliptical  # the usual dividing line


@needs_data
def test_real_galaxies_agree_with_galfit_where_it_fitted_them_alone():
    for name, n, re_pix, q in galfit_table()[:8]:
        fit = fit_sersic(pymorph_band(name))
        assert abs(fit.n - n) < 2 * fit.n_err and abs(fit.re_pix - re_pix) < 2 * fit.re_err_pix, name
        assert fit.q == pytest.approx(q, abs=0.03), name


def test_the_wings_of_a_masked_star_do_not_swell_the_galaxy():
    galaxy = Truth(bulge_to_total=1.0, mag=17.0, bulge_n=4.0, bulge_re_arcsec=1.2).light(101)
    star = Truth(bulge_to_total=0.0, nucleus_share=1.0, mag=17.0, x_pix=9.3, y_pix=2.6).light(101)
    fits = [fit_sersic(prepared(observed(galaxy + star, np.random.default_rng(seed)))) for seed in range(60)]
    assert np.median([(fit.n, fit.re_pix * 0.396) for fit in fits], axis=0) == pytest.approx((4.0, 1.2), rel=0.035)
