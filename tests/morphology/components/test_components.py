"""Bulges, discs and nuclei of GalSim galaxies, whose truth is known."""

from dataclasses import replace
from functools import cache

import galsim
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.bulges_and_discs import Truth, observed, psf_image
from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, SKY_SIGMA, nanomaggies, real_stamps
from benchmarks.sersic_trials import prepared
from morphology.components.choosing import SPLIT_GAIN
from morphology.components.drawing import component_images
from morphology.components.flags import ComponentFlag
from morphology.components.measure import fit_components
from morphology.components.settings import ComponentsSettings
from morphology.errors import InvalidInputError
from morphology.images import GalaxyImages
from morphology.measuring import measure_kind
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from morphology.sersic.fit import fit_sersic
from tests.shared_data import needs_data

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PLAIN = Truth()
DISC = Truth(bulge_to_total=0.0)
SPHEROID = Truth(bulge_to_total=1.0, bulge_n=4.0, bulge_re_arcsec=3.5)
light_of = cache(Truth.light)


def band_of(truth, seed=0, band="r"):
    return observed(light_of(truth), np.random.default_rng(seed), band)


def galaxy_of(*bands):
    return prepare_galaxy(GalaxyImages(bands=bands), PreparationSettings())


def fitted(band, **choices):
    return measure_kind(galaxy_of(band), "components", ComponentsSettings(**choices), raw=True)[0]


def assert_within_errors(found, truth, *names):
    for name in names:
        assert getattr(found, name) == pytest.approx(getattr(truth, name), abs=3.5 * getattr(found, f"{name}_err")), (
            name
        )


def test_a_bright_bulge_and_disc_come_back_from_arrays():
    truth = replace(PLAIN, mag=12.5)
    band = band_of(truth)
    found = fit_components(
        band.image, band.psf, pixel_scale=PIXEL_SCALE_ARCSEC, sigma=band.sigma, zeropoint=22.5, raw=True
    )
    assert (found.best_model, found.flags & ComponentFlag.ruling_out(), found.nucleus_share) == ("bulge+disc", 0, 0)
    for name in ("bulge_to_total", "bulge_n", "bulge_re_arcsec", "bulge_q", "disc_re_arcsec", "disc_q"):
        assert getattr(found, name) == pytest.approx(getattr(truth, name), rel=0.05)  # about three sigma
    assert (found.bulge_angle_deg, found.disc_angle_deg) == pytest.approx(np.degrees([0.7, 0.5]), abs=2)
    assert (found.x_pix, found.y_pix) == pytest.approx((80.2, 79.7), abs=0.02)
    assert found.disc_mag == pytest.approx(12.5 - 2.5 * np.log10(0.7), abs=0.02)
    assert found.chi2 == pytest.approx(1, abs=0.07)


def test_errors_match_the_scatter():
    found = [fitted(band_of(PLAIN, seed)) for seed in range(60)]
    for name in ("bulge_to_total", "bulge_n", "bulge_re_arcsec", "disc_re_arcsec"):
        pulls = np.array([(getattr(row, name) - getattr(PLAIN, name)) / getattr(row, f"{name}_err") for row in found])
        assert 0.7 < np.sqrt(np.mean(pulls**2)) < 1.4, name


@pytest.mark.parametrize(("truth", "model", "lacking"), [(DISC, "disc", "bulge"), (SPHEROID, "spheroid", "disc")])
def test_a_lone_profile_gains_no_second_part(truth, model, lacking):
    found = [fitted(band_of(truth, seed)) for seed in range(20)]
    assert {(row.best_model, row.bulge_to_total, row.nucleus_share) for row in found} == {
        (model, truth.bulge_to_total, 0)
    }
    assert all(np.isnan(getattr(row, f"{lacking}_re_arcsec")) and row.bulge_to_total_err > 0 for row in found)


def test_a_spheroid_whose_faint_halo_ends_seldom_gains_a_disc():
    light = light_of(replace(SPHEROID, mag=14.5, bulge_q=1.0)).copy()
    light[np.hypot(*(np.indices(light.shape) - 80.0)) > 50] = 0.0
    gains = [fitted(observed(light, np.random.default_rng(seed))).split_gain for seed in range(9)]
    assert np.median(gains) < SPLIT_GAIN  # the outskirts alone would give about 300


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        (replace(DISC, nucleus_share=0.1), "disc+nucleus"),
        (replace(SPHEROID, bulge_n=3.0, bulge_to_total=0.9, nucleus_share=0.1), "spheroid+nucleus"),
        (replace(PLAIN, bulge_n=1.0, nucleus_share=0.1), "bulge+disc+nucleus"),
    ],
)
def test_a_nucleus_is_fitted_apart(truth, model):
    found = fitted(band_of(truth))
    assert found.best_model == model
    assert_within_errors(found, truth, "nucleus_share", "bulge_to_total")
    assert "nucleus" not in fitted(band_of(truth), fit_nucleus=False).best_model


def test_a_nucleus_that_moves_the_single_index_is_flagged_and_leaves_the_disc_its_own():
    band = band_of(replace(DISC, nucleus_share=0.1))
    single, found = fit_sersic(prepared(band)), fitted(band)
    assert single.n > 1.5 and single.nucleated
    assert not fit_sersic(prepared(band_of(DISC))).nucleated
    assert found.disc_n == pytest.approx(1, abs=0.05)
    assert found.flags & ComponentFlag.BULGE_UNRESOLVED


@pytest.mark.parametrize(
    ("n", "re_arcsec", "share"), [(1, 1.5, 0.1), (1, 6, 0.05), (2, 3, 0.1), (2, 6, 0.3), (4, 3.5, 0.1)]
)
def test_a_point_source_flags_the_single_fit(n, re_arcsec, share):
    truth = Truth(bulge_to_total=1 - share, nucleus_share=share, bulge_n=n, bulge_re_arcsec=re_arcsec)
    assert fit_sersic(prepared(band_of(truth))).nucleated


def test_a_point_source_is_seen_through_a_guessed_psf():
    guess = galsim.Gaussian(fwhm=1.3).drawImage(nx=21, ny=21, scale=PIXEL_SCALE_ARCSEC).array
    band = replace(band_of(replace(DISC, nucleus_share=0.1)), psf=guess, psf_assumed=True)
    assert fit_sersic(prepared(band)).nucleated


@pytest.mark.parametrize("truth", [PLAIN, replace(PLAIN, bulge_n=1.0, bulge_re_arcsec=0.8, bulge_to_total=0.15)])
def test_a_resolved_bulge_is_no_point_source(truth):
    single = fit_sersic(prepared(band_of(truth)))
    assert single.n > 1.5 and not single.nucleated


@needs_data
def test_real_stamps_seldom_have_a_nucleus_and_their_ellipticals_are_spheroids():
    stamps = real_stamps()
    assert np.mean([fit_sersic(prepared(stamp.band)).nucleated for stamp in stamps]) < 0.15
    for label, least, most in (("elliptical", 0.8, 1.0), ("spiral", 0.0, 0.1)):
        models = [fitted(stamp.band).best_model or "" for stamp in stamps if stamp.label == label]
        assert least <= np.mean([model.startswith("spheroid") for model in models]) <= most


def test_a_spheroid_of_nested_twisted_shells_has_no_disc():
    shells = [(0.25, 1.0, 0.9, 0.4), (0.4, 3.0, 0.8, 0.7), (0.35, 8.0, 0.7, 1.0)]
    light = sum(
        share * replace(SPHEROID, mag=13.5, bulge_n=1.0, bulge_re_arcsec=size, bulge_q=q, bulge_angle_rad=angle).light()
        for share, size, q, angle in shells
    )
    found = fitted(observed(light, np.random.default_rng(0)))
    assert found.split_gain > SPLIT_GAIN
    assert (found.best_model, found.flags) == ("spheroid", ComponentFlag.DISC_DOUBTFUL)
    assert 0.75 < found.bulge_to_total < 1 < found.bulge_to_total + 1.5 * found.bulge_to_total_err
    assert "% that this is a spheroid's envelope" in found.flag_notes


def test_errors_cover_a_disc_that_is_not_exponential():
    disc = replace(SPHEROID, mag=14.5, bulge_n=0.6, bulge_re_arcsec=6.0, bulge_q=0.6)
    light = 0.7 * disc.light() + 0.3 * replace(disc, bulge_n=2.0, bulge_re_arcsec=1.5, bulge_q=0.8).light()
    found = fitted(observed(light, np.random.default_rng(0)))
    assert found.best_model == "bulge+disc"
    assert abs(found.bulge_to_total - 0.3) < 2 * found.bulge_to_total_err < 0.3


@pytest.mark.parametrize(
    ("truth", "flag"),
    [
        (replace(PLAIN, bulge_re_arcsec=0.4), ComponentFlag.BULGE_UNRESOLVED),
        (replace(PLAIN, mag=18.8), ComponentFlag.NOT_SPLIT),
        (
            replace(PLAIN, mag=13.5, bulge_re_arcsec=5.2, bulge_n=4.0, bulge_q=0.4, disc_q=0.9),
            ComponentFlag.PARTS_SWAPPED,
        ),
        (replace(PLAIN, mag=16.5, bulge_to_total=0.6, bulge_n=4.0, disc_q=0.9), ComponentFlag.DISC_DOUBTFUL),
        (replace(DISC, nucleus_share=1.0), ComponentFlag.PARTS_CONFUSED),
    ],
)
def test_what_cannot_be_split_is_flagged(truth, flag):
    assert flag in ComponentFlag(fitted(band_of(truth)).flags)


def test_other_bands_keep_the_shapes_and_give_each_parts_colour():
    blue = replace(PLAIN, mag=16.2, bulge_to_total=0.15, x_pix=0.4, y_pix=-0.1)  # a little out of register
    g, r = measure_kind(galaxy_of(band_of(blue, 1, "g"), band_of(PLAIN)), "components", ComponentsSettings(), raw=True)
    assert (g.best_model, g.bulge_n, g.disc_re_arcsec) == (r.best_model, r.bulge_n, pytest.approx(r.disc_re_arcsec))
    assert g.bulge_mag - r.bulge_mag == pytest.approx(0.7 - 2.5 * np.log10(0.15 / 0.3), abs=0.1)
    assert g.disc_mag - r.disc_mag == pytest.approx(0.7 - 2.5 * np.log10(0.85 / 0.7), abs=0.05)
    assert (g.x_pix, g.y_pix) == pytest.approx((80.4, 79.9), abs=0.1)
    assert_within_errors(g, blue, "bulge_to_total")


def test_a_band_on_a_turned_grid_and_a_blank_one():
    r = replace(band_of(PLAIN), to_sky=np.diag([-0.396, 0.396]))
    g = band_of(PLAIN, 1, "g")
    g = replace(g, image=g.image.T, sigma=g.sigma.T, to_sky=r.to_sky[:, ::-1])
    blank = replace(r, band="u", image=np.zeros_like(r.image), sigma=None)
    u, g, r = measure_kind(galaxy_of(blank, g, r), "components", ComponentsSettings(), raw=True)
    assert (g.disc_pa_deg, g.disc_angle_deg) == pytest.approx((r.disc_pa_deg, 90 - r.disc_angle_deg))
    assert g.bulge_to_total == pytest.approx(r.bulge_to_total, abs=0.015)
    assert (u.flags, u.best_model, np.isnan(u.bulge_to_total)) == (ComponentFlag.NOT_FITTED, None, True)


def test_an_overlapping_neighbour_is_fitted_in_every_band():
    truth = replace(PLAIN, mag=14.5)
    light = light_of(truth) + replace(SPHEROID, mag=13.5, x_pix=-12.0, y_pix=28.0).light()
    galaxy = galaxy_of(*(observed(light, np.random.default_rng(seed), band) for seed, band in enumerate("gr")))
    together, masked = (
        measure_kind(galaxy, "components", ComponentsSettings(fit_neighbours=each), raw=True) for each in (True, False)
    )
    for row, other in zip(together, masked, strict=True):
        assert (row.neighbours_fitted, other.neighbours_fitted) == (1, 0)
        assert_within_errors(row, truth, "bulge_to_total", "disc_re_arcsec")
        misses = [abs((each.bulge_flux + each.disc_flux) / nanomaggies(14.5) - 1) for each in (row, other)]
        assert misses[0] < min(0.02, misses[1])


def test_an_assumed_psf_makes_no_second_part_and_widens_the_errors():
    narrow = galsim.Moffat(3.0, fwhm=1.17, trunc=6.0).drawImage(nx=31, ny=31, scale=PIXEL_SCALE_ARCSEC).array
    spheroid, plain = (
        replace(band_of(replace(truth, mag=14.5)), psf=narrow, psf_assumed=True) for truth in (SPHEROID, PLAIN)
    )
    assert fitted(spheroid).best_model == "spheroid"
    assert_within_errors(fitted(plain), PLAIN, "bulge_to_total", "bulge_n", "bulge_re_arcsec")
    doubted, trusted = (fit_sersic(prepared(replace(spheroid, psf_assumed=each))) for each in (True, False))
    assert doubted.n == trusted.n
    assert abs(doubted.n - 4) < 1.5 * doubted.n_err and abs(trusted.n - 4) > 3 * trusted.n_err


def test_an_assumed_psf_does_not_explain_away_a_real_bulge():
    stamp = next(each for each in real_stamps() if each.name == "J150.6285+0.3073")  # a spiral, by Galaxy Zoo
    found = fitted(replace(stamp.band, gain=1e9))  # the sky's noise alone, under which the core counts most
    assert found.bulge_to_total < 0.2


def test_stored_values_draw_the_galaxy_again():
    truth = replace(PLAIN, mag=13.0, bulge_n=1.0, nucleus_share=0.1)
    band = prepared(band_of(truth))
    images = component_images(fitted(band.source), band)
    assert {name: image.sum() / nanomaggies(13.0) for name, image in images.items()} == pytest.approx(
        {"bulge": 0.3, "disc": 0.6, "nucleus": 0.1}, abs=0.01
    )
    assert np.abs(sum(images.values()) - light_of(truth)).max() < 0.02 * light_of(truth).max()


@settings(max_examples=8)
@given(turns=st.integers(1, 3), log_scale=st.sampled_from([-30, -6, 9, 30]))
def test_turning_and_scaling_change_nothing(turns, log_scale):
    band, scale = band_of(PLAIN), 10.0**log_scale
    image, sigma = (np.rot90(each, turns).astype(float) * scale for each in (band.image, band.sigma))
    before, after = fitted(band), fit_components(image, band.psf, pixel_scale=PIXEL_SCALE_ARCSEC, sigma=sigma, raw=True)
    assert after.bulge_to_total == pytest.approx(before.bulge_to_total, abs=0.2 * before.bulge_to_total_err)
    assert after.disc_flux / scale == pytest.approx(before.disc_flux, rel=0.01)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10_000), side=st.integers(20, 70), sources=st.integers(0, 4), masked=st.sampled_from([0, 0.6])
)
def test_any_image_gives_shares_or_a_flag(seed, side, sources, masked):
    rng, (y, x) = np.random.default_rng(seed), np.indices((side, side)) - side / 2
    light = np.zeros((side, side))
    for number in range(sources):
        (dx, dy), width = rng.normal(0, 8 if number else 1, 2), 10 ** rng.uniform(-0.5, 1.2)
        light += 10 ** rng.uniform(-1, 3) * np.exp(-np.hypot(x - dx, (y - dy) / rng.uniform(0.1, 1)) / width)
    mask = rng.random(light.shape) < masked
    bands = [replace(observed(light * scale, rng, band), mask=mask) for scale, band in ((1, "r"), (1e-3, "u"))]
    for row in measure_kind(galaxy_of(*bands), "components", ComponentsSettings(), raw=True):
        if row.flags != ComponentFlag.NOT_FITTED:
            assert 0 <= row.bulge_to_total <= 1 and 0 <= row.nucleus_share <= 1 - row.bulge_to_total + 1e-12
            assert np.isfinite([row.bulge_to_total_err, row.nucleus_share_err]).all()


def test_empty_sky_is_flagged_and_bad_settings_are_refused():
    noise = SKY_SIGMA * np.random.default_rng(0).standard_normal((64, 64))
    found = fit_components(noise, psf_image(), pixel_scale=PIXEL_SCALE_ARCSEC, raw=True)
    assert (found.flags, found.best_model) == (ComponentFlag.NOT_FITTED, None)
    with pytest.raises(InvalidInputError, match=r"components\.fit_nucleus"):
        ComponentsSettings(fit_nucleus="no")
