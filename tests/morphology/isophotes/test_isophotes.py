"""Isophotes of galaxies whose every isophote is known, and of two that IRAF measured."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from astropy import units
from scipy import signal

from benchmarks.efigi import moffat
from benchmarks.isophote_scenes import Drawn, random_galaxy
from benchmarks.validation.isophotes import VALUES, against_iraf, fitted, light_along, turn_deg
from morphology import GalaxyImages, InvalidInputError, IsophoteSettings, MorphFlag, PreparationSettings, fit_isophotes
from morphology.isophotes.seeing import unblurred
from morphology.measuring import measure_kind
from morphology.preparation.prepare import prepare_galaxy
from tests.shared_data import needs_data

LARGE = Drawn(mag=14, size=9, n=2)


def seen(drawn, **conditions):
    return drawn.observed(np.random.default_rng(0), **conditions)


def reason(result, name):
    assert np.isnan(getattr(result.profile, name))
    return dict(line.split(": ", 1) for line in result.profile.null_notes.splitlines())[name]


@needs_data
@pytest.mark.parametrize("name", ["NGC4608", "M51"])
def test_they_agree_with_irafs(name):
    ellipses, ellipticity, angle_deg, mag = against_iraf(name)
    assert ellipses > 30 and ellipticity < 0.02 and angle_deg < 2 and mag < 0.03


@pytest.mark.parametrize("disciness", [-0.03, 0.03])
def test_each_ellipse_has_the_drawn_shape_and_brightness(disciness):
    drawn = replace(LARGE, disciness=disciness, twist_deg=6)
    found = fitted(seen(drawn, seeing=0.7, depth=30))
    body = (found.sma_arcsec > 6) & (found.sma_arcsec < 25)  # the seeing hardly rounds these
    assert found.ellipticity[body] == pytest.approx(1 - drawn.q, abs=0.02)
    assert found.angle_deg[body] == pytest.approx(drawn.angle_at(found.sma_arcsec[body]), abs=0.5)
    assert found.disciness[body] == pytest.approx(disciness, abs=0.006)
    assert found.mu[body] == pytest.approx(drawn.mu_at(found.sma_arcsec[body]), abs=0.04)
    assert np.abs([found.cos3[body], found.sin3[body]]).max() < 0.002


def test_the_third_harmonic_is_a_share_of_the_radius():
    place = np.add.outer(1j * np.arange(-80, 81), np.arange(-80, 81))
    turn = np.angle(place.real + 1j * place.imag / 0.7)
    image = np.exp(-np.hypot(place.real, place.imag / 0.7) / (1 + 0.02 * np.sin(3 * turn)) / 9)
    image += np.random.default_rng(0).normal(0, 1e-5, image.shape)
    found = fit_isophotes(image, moffat(1.5), pixel_scale=1)
    body = (found.sma_arcsec > 10) & (found.sma_arcsec < 40)
    # An axis at 180 degrees counts its angles from the other end.
    assert found.sin3[body] * np.cos(np.radians(found.angle_deg[body])) == pytest.approx(0.02, abs=0.002)


def test_the_curve_of_growth_is_the_sum_inside_each_ellipse():
    band = seen(LARGE, depth=1000)
    found, noiseless = fitted(band), signal.fftconvolve(LARGE.pixels(len(band.image)), band.psf, mode="same")
    rings = found.ring[found.sma_arcsec < 30]
    along, inside = np.transpose([light_along(noiseless, found, ring) for ring in rings])
    assert found.enclosed_flux[rings] == pytest.approx(inside, rel=0.01)
    assert found.intensity[rings] == pytest.approx(along, rel=0.015)


def test_the_last_good_shape_is_held_in_faint_light_and_errors_have_the_skys():
    band = seen(Drawn())
    found, sky_error = (
        fitted(band),
        prepare_galaxy(GalaxyImages(bands=(band,)), PreparationSettings()).reference.sky_error,
    )
    last = np.flatnonzero(~found.shape_held)[-1]
    assert len(found.rings) > last + 3
    assert set(found.ellipticity[last:]) == {found.ellipticity[last]}
    assert np.isnan([found.ellipticity_err[last + 1 :], found.disciness[last + 1 :]]).all()
    assert (found.intensity_err > sky_error).all()
    areas = np.pi * (1 - found.ellipticity) * (found.sma_arcsec / band.pixel_scale_arcsec) ** 2
    assert (found.enclosed_flux_err > areas * sky_error).all()


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_band_on_another_grid_is_read_on_the_same_ellipses(mirrored):
    drawn, turn = replace(LARGE, twist_deg=8, disciness=0.03), np.radians(50)
    to_sky = np.array([[-1.0, 0.0], [0.0, 1.0]])
    red = replace(seen(drawn, depth=30, offset=0), to_sky=0.396 * to_sky)
    blue = seen(drawn, depth=30, offset=0, scale=0.55, turn_deg=50)
    to_sky = 0.55 * to_sky @ [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]
    blue = replace(blue, band="g", to_sky=to_sky, zeropoint_mag=23.0)
    if mirrored:
        blue = replace(blue, image=blue.image[:, ::-1], sigma=blue.sigma[:, ::-1], to_sky=to_sky * [-1, 1])
    galaxy = prepare_galaxy(GalaxyImages(bands=(blue, red)), PreparationSettings())
    rows = measure_kind(galaxy, "isophotes", IsophoteSettings())
    for g, r in zip(*([row for row in rows if row.band == band] for band in "gr"), strict=True):
        assert (g.ring, g.sma_arcsec, g.ellipticity) == (r.ring, r.sma_arcsec, r.ellipticity)
        assert turn_deg(g.pa_deg, r.pa_deg) == pytest.approx(0, abs=1e-6)
        assert turn_deg(r.pa_deg, r.angle_deg - 90) == pytest.approx(0, abs=1e-6)
        assert turn_deg(-g.angle_deg if mirrored else g.angle_deg, r.angle_deg - 50) == pytest.approx(0, abs=1e-6)
        if 3 < r.sma_arcsec < 25:
            assert g.mu - r.mu == pytest.approx(0.5, abs=0.02)
            assert g.disciness == pytest.approx(r.disciness, abs=0.004)
    g, r = measure_kind(galaxy, "profiles", None)
    assert g.mu_e - r.mu_e == pytest.approx(0.5, abs=0.03) and g.twist_deg == r.twist_deg


@pytest.mark.parametrize("seeing", [0.8, 2.0])
def test_derived_values_are_the_galaxys_in_any_seeing(seeing):
    drawn = Drawn(size=4.5, n=2.5, disciness=0.03, twist_deg=5)
    got = fitted(seen(drawn, seeing=seeing, depth=30)).profile
    assert got.mu_e == pytest.approx(drawn.mu_at(drawn.re_arcsec), abs=0.04)
    assert (got.re_arcsec, got.r25_arcsec) == pytest.approx((drawn.re_arcsec, drawn.r25_arcsec), rel=0.02)
    assert (got.disciness, got.twist_deg) == pytest.approx((drawn.disciness, drawn.zones_twist_deg), rel=0.15)


def test_an_elongated_psf_makes_no_twist():
    y, x = np.indices((31, 31)) - 15
    psf = (1 + (x / 4.5) ** 2 + (y / 3) ** 2) ** -3.0
    found = fitted(seen(Drawn(q=0.8, angle_deg=50, n=2), psf=psf / psf.sum(), depth=30))
    assert found.angle_deg[5] < 40 and found.profile.twist_deg < 1


def test_derived_values_lie_within_their_errors():
    rng, pulls = np.random.default_rng(1), []
    for _ in range(30):
        drawn = random_galaxy(rng, rng.uniform(15.5, 17), q=rng.uniform(0.4, 0.8))
        got = fitted(drawn.observed(rng)).profile
        truths = dict(zip(VALUES, (drawn.mu_at(drawn.re_arcsec), drawn.r25_arcsec, 0, 0), strict=False))
        pulls.append([(getattr(got, name) - truth) / getattr(got, f"{name}_err") for name, truth in truths.items()])
        assert got.break_kind is None
    assert np.isfinite(pulls).mean() > 0.9
    assert np.sqrt(np.nanmean(np.square(pulls), axis=0)) == pytest.approx(1, abs=0.4)  # 30 draws give 0.13


@pytest.mark.parametrize(("place", "steepening", "kind"), [(1.5, 2.0, "truncation"), (2.4, 0.5, "antitruncation")])
def test_a_break_has_its_radius_kind_and_scale_lengths(place, steepening, kind):
    drawn = Drawn(mag=14.5, size=8, bulge_share=0.15, break_size=place, steepening=steepening)
    got = fitted(seen(drawn, depth=2)).profile
    assert (got.break_kind, got.break_radius_arcsec) == (kind, pytest.approx(8 * place, rel=0.06))
    scales = np.array([1, 1 / steepening]) * 8 / 1.678
    assert (got.inner_scale_arcsec, got.outer_scale_arcsec) == pytest.approx(scales, rel=0.15)


@pytest.mark.parametrize("sky", [-1.5, 1.5])
def test_neither_a_bulge_nor_a_sky_within_its_error_makes_a_break(sky):
    galaxy = prepare_galaxy(GalaxyImages(bands=(seen(Drawn(bulge_share=0.4), depth=8),)), PreparationSettings())
    band = replace(galaxy.reference, pixels=galaxy.reference.pixels + np.float32(sky * 0.002), sky_error=0.002)
    (got,) = measure_kind(replace(galaxy, bands=(band,), reference=band), "profiles", None)
    assert got.break_kind is None and "Too little" not in got.null_notes


def test_extinction_moves_mu_e_and_r25_but_no_ellipse():
    band = seen(LARGE)
    clear, dimmed = fitted(band), fitted(band, zeropoint=23.2, extinction=0.7)
    assert dimmed.mu == pytest.approx(clear.mu + 0.7, nan_ok=True)
    assert (dimmed.profile.mu_e, dimmed.profile.r25_arcsec) == pytest.approx(
        (clear.profile.mu_e, clear.profile.r25_arcsec)
    )


def test_a_value_that_cannot_be_measured_has_its_reason():
    band = seen(Drawn())
    bare = fitted(band, zeropoint=None)
    assert reason(bare, "mu_e") == reason(bare, "r25_arcsec") == "The image has no zero point."
    assert np.isnan(bare.mu).all() and bare.profile.re_arcsec == pytest.approx(5, rel=0.03)
    assert "under the noise" in reason(fitted(band, zeropoint=19), "r25_arcsec")
    assert "No isophote is that bright" in reason(fitted(band, zeropoint=29), "r25_arcsec")
    cut = fitted(seen(Drawn(mag=9, q=0.9), side=121), preparation=PreparationSettings(subtract_sky=False))
    assert "off the image" in reason(cut, "r25_arcsec")
    assert "too round" in reason(fitted(seen(Drawn(q=1.0))), "twist_deg")
    assert "too small" in reason(fitted(seen(Drawn(size=1.2), depth=30)), "disciness")
    small = fitted(seen(Drawn(size=1.2, mag=19)))
    assert "Too little" in reason(small, "break_radius_arcsec")


def test_masks_and_a_lost_core_leave_the_profile():
    band = seen(LARGE)
    y, x = np.indices(band.image.shape) - len(band.image) // 2
    mask = (np.hypot(x, y) < 2.5) | (np.hypot(x - 30, y) < 15)
    clean, masked = fitted(band), fitted(replace(band, image=np.where(mask, 1e4, band.image)), mask=mask)
    assert np.isnan(masked.intensity[0]) and masked.enclosed_flux[25] == pytest.approx(
        clean.enclosed_flux[25], rel=0.04
    )
    assert masked.ellipticity[8:25] == pytest.approx(clean.ellipticity[8:25], abs=0.04)
    assert masked.profile.mu_e == pytest.approx(clean.profile.mu_e, abs=0.1)


def test_flags_void_the_derived_values_and_leave_the_ellipses():
    band = seen(LARGE)
    band = replace(band, image=band.image[:, 165:], sigma=None)
    shown, raw = (fitted(band, position=(17, 182), raw=raw) for raw in (False, True))
    assert shown.profile.flags & MorphFlag.EDGE and np.isnan(shown.profile.mu_e) and np.isfinite(raw.profile.mu_e)
    assert np.isfinite(shown.mu[:25]).all()


def test_no_image_of_any_size_or_content_raises():
    rng = np.random.default_rng(2)
    for _ in range(150):
        shape = rng.choice([8, 11, 20, 60], 2)
        y, x = np.indices(shape) - (shape[:, None, None] - 1) / 2
        radius = np.hypot(x, y / rng.uniform(0.05, 1)) / rng.uniform(0.3, 15)
        image = rng.choice([0, 3, 1e3, 1e8]) * np.exp(-(abs(radius - rng.choice([0, 0, 2])) ** rng.uniform(0.3, 4)))
        image += rng.choice([0, 1, 1]) * rng.normal(size=shape)
        mask = rng.random(shape) < rng.choice([0, 0.1, 0.7])
        found = fit_isophotes(image, moffat(rng.uniform(1, 6)), pixel_scale=0.4, mask=mask, zeropoint=25, raw=True)
        assert ((found.ellipticity >= 0) & (found.ellipticity < 1)).all() and (np.diff(found.sma_arcsec) > 0).all()
        for name in VALUES:
            assert np.isfinite(getattr(found.profile, f"{name}_err")) or reason(found, name)


def test_isophotes_that_all_move_to_one_radius_have_no_break(monkeypatch):
    def collapsed(*given):
        found = unblurred(*given)
        return replace(found, radius=np.minimum(found.radius, 4.0))

    monkeypatch.setattr("morphology.isophotes.profile.unblurred", collapsed)
    assert "Too little of the profile" in reason(fitted(seen(Drawn())), "break_radius_arcsec")


def test_the_result_is_in_the_callers_unit_and_can_be_pickled():
    band = seen(Drawn())
    plain, tiny = fitted(band), fit_isophotes(band.image.astype(float) * 1e-30, band.psf, pixel_scale=0.396)
    assert tiny.intensity[:15] * 1e30 == pytest.approx(plain.intensity[:15], rel=0.03)
    in_janskys = fit_isophotes(band.image * 3.631 * units.uJy, band.psf, pixel_scale=0.396, derive=False)
    assert in_janskys.mu[:15] == pytest.approx(plain.mu[:15], abs=0.03)
    assert pickle.loads(pickle.dumps(plain)).profile.mu_e == plain.profile.mu_e


def test_the_step_sets_the_spacing_and_hardly_moves_the_values():
    band = seen(Drawn(mag=14, size=9, n=2, disciness=0.03))
    usual, fine = fitted(band), fitted(band, settings=IsophoteSettings(step=0.04))
    assert fine.sma_arcsec[-1] / fine.sma_arcsec[-2] == pytest.approx(1.04, abs=0.003)
    assert fine.profile.mu_e == pytest.approx(usual.profile.mu_e, abs=0.05)
    with pytest.raises(InvalidInputError, match=r"isophotes\.step"):
        IsophoteSettings(step=0)
