"""Each awkward input gives the right values, or says why it cannot."""

import re

import numpy as np
import pytest

from benchmarks.validation.morphometry_scenes import PSF, blurred, exact_petrosian, moffat, noisy, sersic_light
from morphology import MorphFlag
from morphology.preparation.settings import PreparationSettings
from tests.morphology.morphometry.scene import (
    FLUX,
    IMAGE,
    LIGHT,
    MIDDLE,
    RE_PIX,
    SIDE,
    N,
    Q,
    X,
    Y,
    assert_like_clean,
    changed,
    clean,
    flags,
    measure,
    ruled_out,
)

pytestmark = pytest.mark.filterwarnings("error")
DISTANCE = np.hypot(X - MIDDLE, Y - MIDDLE)


def test_the_undisturbed_scene_gives_what_was_put_in():
    result = clean()
    assert result.flags == 0
    assert (result.sersic_n, result.sersic_re_arcsec, result.sersic_q) == pytest.approx((N, RE_PIX, Q), rel=0.02)
    assert result.petro_flux == pytest.approx(FLUX * exact_petrosian(N)["petro_flux"], rel=0.01)
    assert result.sersic_1d_re_arcsec == pytest.approx(RE_PIX, rel=0.05)
    assert result.angle_deg == pytest.approx(np.degrees(0.5), abs=1)
    for point in ("", "peak_", "light_", "a1_"):
        assert (getattr(result, f"x_{point}pix"), getattr(result, f"y_{point}pix")) == pytest.approx(
            (90.2, 89.7), abs=0.2
        )


@pytest.mark.parametrize(
    "image",
    [
        IMAGE.astype(">f8"),
        IMAGE.astype(">f4"),
        np.asfortranarray(IMAGE),
        np.repeat(IMAGE, 2, axis=1)[:, ::2],
        np.broadcast_to(IMAGE, IMAGE.shape),  # read-only
        IMAGE.tolist(),
    ],
    ids=["big-endian", "big-endian single", "Fortran order", "strided", "read-only", "lists"],
)
def test_memory_layout_changes_nothing(image):
    assert_like_clean(measure(image, PSF.astype(">f4")), slack=0.005)


@pytest.mark.parametrize("kind", [">u2", "<i2", "i8"])
def test_whole_counts_on_a_high_sky(kind):
    result = measure(np.rint(200 * IMAGE + 1150).astype(kind))
    assert result.flags == 0
    assert (result.sky, result.sky_sigma) == pytest.approx((1150, 5), abs=0.2)
    assert_like_clean(result, slack=0.2)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, -9999.0, 3e38])
@pytest.mark.parametrize("inside", [True, False])
def test_scattered_bad_values(value, inside):
    spoiled = (np.random.default_rng(1).random(IMAGE.shape) < 0.02) & ((DISTANCE < 55) == inside)
    result = measure(changed(spoiled, value), maps=True)
    assert result.flags == 0
    assert result.maps.mask[spoiled].all()
    assert_like_clean(result, slack=0.5)


def test_masks_masked_arrays_and_bad_sigmas_all_hide_a_pixel():
    spoiled = (abs(X - 100) < 3) & (abs(Y - 95) < 3)
    image = changed(spoiled, IMAGE + 0.5)
    assert_like_clean(measure(image, mask=spoiled.astype(">i2") * 64), slack=0.5)
    assert_like_clean(measure(np.ma.array(image, mask=spoiled)), slack=0.5)
    assert_like_clean(measure(image, sigma=np.where(spoiled, 0.0, 0.025)), slack=0.5)


@pytest.mark.parametrize("image", [changed(DISTANCE < 4, np.nan), np.minimum(IMAGE, 1.5)], ids=["NaN", "saturated"])
def test_a_lost_core_rules_the_galaxy_out(image):
    assert MorphFlag.HEAVILY_MASKED in flags(measure(image))


@pytest.mark.parametrize("column", [MIDDLE, MIDDLE + 6])
@pytest.mark.parametrize("fault", ["zero", "zero under a sky", "no response", "hot"])
def test_a_dead_column(column, fault):
    images = {
        "zero": changed(column == X, 0.0),
        "zero under a sky": changed(column == X, 0.0, IMAGE + 5),
        "no response": changed(column == X, IMAGE - LIGHT, IMAGE + 5),
        "hot": IMAGE + (column == X),
    }
    result = measure(images[fault])
    assert result.flags == 0
    assert_like_clean(result, slack=0.6)


def test_a_cosmic_ray_beside_the_nucleus():
    result = measure(changed((X == 93) & (Y == 91), 500.0))
    assert result.flags == 0
    assert_like_clean(result, slack=0.2)


def test_a_saturated_star_with_a_bleed_trail():
    image = np.minimum(IMAGE + 30 * FLUX * moffat(IMAGE.shape, 120, 105), 100.0)
    result = measure(changed((abs(X - 120) < 2) & (abs(Y - 105) < 50), 100.0, image))
    assert MorphFlag.STAR_REMOVED in flags(result)
    assert_like_clean(result)


@pytest.mark.parametrize("angle_deg", range(0, 360, 45))
def test_a_star_as_bright_as_a_small_galaxy_beside_it(angle_deg):
    alone = noisy(250 * blurred(sersic_light(101, 0.7, 6.0, 0.6, 0.5)), 0)
    x, y = 50 + 18 * np.cos(np.radians(angle_deg)), 50 + 18 * np.sin(np.radians(angle_deg))
    expected, result = measure(alone), measure(alone + 250 * moffat(alone.shape, x, y))
    assert not ruled_out(result)
    assert (result.x_pix, result.y_pix) == pytest.approx((expected.x_pix, expected.y_pix), abs=0.1)
    assert (result.r50_arcsec, result.petro_flux) == pytest.approx((expected.r50_arcsec, expected.petro_flux), rel=0.03)


def trail(offset_pix, brightness):
    return IMAGE + brightness * np.exp(-0.5 * ((0.8 * (X - MIDDLE) - 0.6 * (Y - MIDDLE) - offset_pix) / 1.6) ** 2)


@pytest.mark.parametrize("brightness", [0.05, 0.3, 3.0])
def test_a_satellite_trail_across_the_disc_is_masked(brightness):
    result = measure(trail(20, brightness))
    assert not ruled_out(result)
    assert_like_clean(result)


@pytest.mark.parametrize("brightness", [0.05, 0.3, 3.0])
def test_a_satellite_trail_through_the_centre_rules_the_galaxy_out(brightness):
    assert ruled_out(measure(trail(0, brightness)))


def pair(separation_pix, flux_ratio):
    companion = flux_ratio * FLUX * blurred(sersic_light(SIDE, 2.0, 10.0, 0.8, offset=(separation_pix, 0)))
    return measure(IMAGE + companion, position=(MIDDLE, MIDDLE))


@pytest.mark.parametrize(("separation_pix", "flux_ratio"), [(25, 0.3), (40, 1.0)])
def test_a_close_pair_is_parted_and_flagged(separation_pix, flux_ratio):
    result = pair(separation_pix, flux_ratio)
    assert MorphFlag.NEIGHBOUR in flags(result)
    assert_like_clean(result, slack=2)


@pytest.mark.parametrize("flux_ratio", [0.3, 1.0])
def test_a_pair_too_close_to_part_is_flagged(flux_ratio):
    assert MorphFlag.NEIGHBOUR in flags(pair(15, flux_ratio))


@pytest.mark.parametrize(("separation_pix", "flux_ratio"), [(15, 4.0), (25, 4.0), (40, 4.0)])
def test_a_far_brighter_companion_is_never_passed_off_as_the_galaxy(separation_pix, flux_ratio):
    result = pair(separation_pix, flux_ratio)
    assert ruled_out(result) or (result.x_pix == pytest.approx(90.2, abs=1) and MorphFlag.NEIGHBOUR in flags(result))


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize(("cut", "flag"), [(80, MorphFlag.EDGE), (60, MorphFlag.OUTSKIRTS_CUT)])
def test_a_galaxy_at_the_edge_keeps_its_values(cut, flag, padded):
    result = measure(changed(cut > X, np.nan)) if padded else measure(IMAGE[:, cut:], position=(MIDDLE - cut, MIDDLE))
    assert flag in flags(result)
    assert ruled_out(result) == (flag is MorphFlag.EDGE)
    assert_like_clean(result)


def test_a_stamp_with_no_free_sky():
    result = measure(IMAGE[65:116, 65:116] + 3)
    assert MorphFlag.LITTLE_SKY in flags(result)
    assert "LITTLE_SKY: The sky is taken from " in result.flag_notes
    assert result.sky == pytest.approx(3, abs=3 * result.sky_err)
    assert result.rp_arcsec == pytest.approx(clean().rp_arcsec, rel=0.05)
    tighter = measure(IMAGE[75:106, 75:106] + 3)
    assert ruled_out(tighter)
    assert MorphFlag.LITTLE_SKY in flags(tighter)


@pytest.mark.parametrize(
    "image",
    [np.zeros((40, 40)), np.full((40, 40), 7.0), np.full((40, 40), np.nan), IMAGE - LIGHT, -IMAGE],
    ids=["zero", "flat", "NaN", "noise", "negative"],
)
def test_an_image_with_no_galaxy(image):
    result = measure(image, maps=True)
    assert flags(result) == MorphFlag.NO_SOURCE
    assert np.isnan([result.rp_arcsec, result.c1, result.a3, result.sersic_n, result.x_pix]).all()
    assert not result.maps.region.any()


@pytest.mark.parametrize("position", [(5, 5), (500, 90)])
def test_a_position_with_no_galaxy(position):
    assert flags(measure(IMAGE, position=position)) == MorphFlag.NO_SOURCE


def test_over_subtracted_sky():
    level = measure(IMAGE - 0.5)
    assert level.flags == 0
    assert level.sky == pytest.approx(-0.5, abs=3 * level.sky_err)
    assert_like_clean(level, slack=0.01)
    assert MorphFlag.SKY_UNCERTAIN in flags(measure(IMAGE - 0.06 * np.exp(-0.5 * (DISTANCE / 45) ** 2)))


@pytest.mark.parametrize("share", [0.3, 0.6])
def test_a_bright_nucleus_is_not_measured_in_place_of_its_host(share):
    distance = np.hypot(*np.indices((261, 261)) - 130.0)
    disc = FLUX / (2 * np.pi * 25**2) * np.exp(-0.5 * (distance / 25) ** 2)
    result = measure(noisy(disc + share * FLUX * moffat(disc.shape, 130, 130), 0))
    assert MorphFlag.AMBIGUOUS_RP in flags(result)
    assert result.sky == pytest.approx(0, abs=3 * result.sky_err)
    assert result.petro_flux == pytest.approx((1 + share) * FLUX, rel=0.02)


@pytest.mark.parametrize(
    "psf", [moffat((24, 24), 11.5, 11.5), moffat((25, 31), 17.3, 10.8), 4e4 * PSF], ids=["even", "off-centre", "scaled"]
)
def test_any_form_of_the_psf(psf):
    result = measure(IMAGE, psf)
    assert_like_clean(result, slack=0.2)
    assert (result.sersic_x_pix, result.sersic_y_pix) == pytest.approx(
        (clean().sersic_x_pix, clean().sersic_y_pix), abs=0.02
    )


def test_a_petrosian_radius_of_three_pixels():
    result = measure(noisy(300 * sersic_light(64, 1.0, 3 / exact_petrosian(1.0)["rp_arcsec"]), 0), [[1.0]])
    assert MorphFlag.UNRESOLVED in flags(result)
    assert result.rp_arcsec == pytest.approx(3, rel=0.1)  # the pixels themselves widen it


def test_a_corner_of_a_frame_full_of_stars():
    frame = np.pad(LIGHT, (150, 900))
    for y, x in np.random.default_rng(0).integers(360, frame.shape[0] - 32, (200, 2)):
        frame[y : y + 32, x - 360 : x - 328] += 100 * moffat((32, 32), 15.5, 15.5)
    result = measure(noisy(frame, 0), position=(150 + MIDDLE, 150 + MIDDLE))
    assert result.flags == 0
    assert (result.sersic_n, result.sersic_re_arcsec) == pytest.approx((N, RE_PIX), rel=0.02)
    assert result.petro_flux == pytest.approx(FLUX * exact_petrosian(N)["petro_flux"], rel=0.01)


def test_a_star():
    assert MorphFlag.STAR_LIKE in flags(measure(noisy(300 * moffat((64, 64), 31.2, 31.7), 0)))


@pytest.mark.parametrize(("share", "flag"), [(0.08, MorphFlag.FAINT), (0.025, MorphFlag.LOW_SNR)])
def test_a_faint_galaxy(share, flag):
    result = measure(noisy(share * LIGHT, 0))
    assert flags(result) & (MorphFlag.FAINT | MorphFlag.LOW_SNR) == flag
    assert ruled_out(result) == (flag is MorphFlag.LOW_SNR)
    assert result.rp_arcsec == pytest.approx(clean().rp_arcsec, abs=3 * result.rp_arcsec_err)


def test_a_fit_at_its_bound_leaves_the_rest_standing():
    result = measure(noisy(blurred(1.0 * (DISTANCE < 20)), 0))  # flatter than any Sersic profile
    assert MorphFlag.FLAT_TOPPED in flags(result)
    assert "n stopped at 0.30" in result.flag_notes
    assert not ruled_out(result)
    assert result.r50_arcsec == pytest.approx(20 / 2**0.5, rel=0.02)


def test_a_gap_through_the_centre_is_not_called_the_images_end():
    assert "EDGE: An edge or a gap runs through the centre" in measure(changed(abs(X - MIDDLE) < 8, np.nan)).flag_notes


def test_a_profile_with_no_petrosian_radius_says_how_near_it_came():
    result = measure(noisy(blurred(30 / (1 + DISTANCE)), 0), preparation=PreparationSettings(subtract_sky=False))
    least = re.search(r"NO_PETROSIAN: .* falls only to ([\d.]+),", result.flag_notes)
    assert float(least[1]) == pytest.approx(0.5, abs=0.05)  # that of light that falls as 1 / R
    assert float(re.search(r"(\d+) pixels from the centre", result.flag_notes)[1]) <= 1.02 * MIDDLE
