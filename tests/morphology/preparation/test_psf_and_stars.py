"""Faults of the PSF, and stars on the galaxy or in its place."""

import numpy as np
import pytest

from benchmarks.galaxies import read_pixels
from benchmarks.shared_data import DATA
from benchmarks.validation.morphometry_scenes import PSF, blurred, moffat, noisy, sersic_light
from morphology.preparation.flags import MorphFlag
from morphology.preparation.psf import prepared_psf
from morphology.sersic.fit import fit_sersic
from tests.morphology.preparation.scene import band_of, prepare, prepare_bands
from tests.shared_data import needs_data

SHAPE = (121, 121)
GALAXY = 400 * blurred(sersic_light(121, 2.0, 8.0, 0.7))


@pytest.mark.parametrize("floor", [-0.001, 0.002, 0.005])
def test_sky_is_taken_off_a_psf(floor):
    psf, _, flags = prepared_psf(PSF + floor * PSF.max())
    assert flags == MorphFlag.PSF_FAULT
    assert np.abs(psf - PSF / PSF.sum()).sum() < 0.005


@needs_data
@pytest.mark.parametrize(
    "path", ["surveys/hst/f105w_psf.fits.gz", "surveys/jwst/psf_F444W.fits", "surveys/pymorph/00000009_psf.fits"]
)
def test_a_real_psf_keeps_its_wings(path):
    assert not prepared_psf(read_pixels(DATA / path).astype(float))[2]


@pytest.mark.parametrize("ratio", [0.75, 1.0, 1.25])
def test_errors_cover_a_psf_that_the_stars_contradict(ratio):
    stars = sum(30 * moffat(SHAPE, x, y) for x, y in [(15.3, 20.1), (101.6, 17.5), (20.8, 99.2)])
    compact = 400 * blurred(sersic_light(121, 2.0, 3.0))
    band = prepare(noisy(compact + stars, 0), psf=moffat((31, 31), 15, 15, 3.3 * ratio))
    assert band.psf_width_doubt == pytest.approx(abs(1 / ratio - 1), rel=0.25)
    assert bool(band.flags & MorphFlag.PSF_FAULT) == (ratio != 1)
    fit = fit_sersic(band)
    assert fit.re_pix == pytest.approx(fit_sersic(prepare(noisy(compact, 0))).re_pix, abs=2 * fit.re_err_pix)


@pytest.mark.parametrize(("share", "offset_pix", "fwhm_pix"), [(0.5, 9, 3.3), (0.5, 9, 3.6), (3, 16, 3.3)])
def test_a_star_is_taken_off_the_disc_in_every_band(share, offset_pix, fwhm_pix):
    light = GALAXY + share * 400 * moffat(SHAPE, 60 + offset_pix, 61.4, fwhm_pix)
    alone = fit_sersic(prepare(noisy(GALAXY, 0)))
    for band in prepare_bands(band_of(noisy(light, 0)), band_of(noisy(light, 1), band="g")).bands:
        assert band.flags & MorphFlag.STAR_REMOVED and not band.flags & MorphFlag.ruling_out()
        fit = fit_sersic(band)
        assert (fit.n, fit.re_pix, fit.flux) == pytest.approx((alone.n, alone.re_pix, alone.flux), rel=0.05)


def test_a_kept_point_stays():
    keep = np.hypot(*np.indices(SHAPE) - np.array([60, 75])[:, None, None]) < 4
    assert not prepare(noisy(GALAXY + 200 * moffat(SHAPE, 75, 60), 0), keep=keep).flags & MorphFlag.STAR_REMOVED


@pytest.mark.parametrize("apart_pix", [3.5, 5, 7, 10])
@pytest.mark.parametrize("share", [0.4, 1])
def test_a_double_star_is_no_galaxy(apart_pix, share):
    one, other = (moffat(SHAPE, 60 + side * 0.4 * apart_pix, 60 + side * 0.3 * apart_pix) for side in (-1, 1))
    assert prepare(noisy(200 * (one + share * other), 0)).flags & MorphFlag.STAR_LIKE


@pytest.mark.parametrize(("n", "re_pix"), [(0.5, 2.5), (1, 2.5), (1, 4), (4, 3)])
def test_a_small_edge_on_galaxy_is_no_double_star(n, re_pix):
    assert not prepare(noisy(200 * blurred(sersic_light(121, n, re_pix, 0.15)), 0)).flags & MorphFlag.STAR_LIKE
