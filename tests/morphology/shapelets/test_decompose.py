"""The array interface: calibration, registration, flags and refusals, on Gaussians whose answers are known."""

from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphology import BandImage, GalaxyImages, ShapeletFlag, decompose, reconstruct
from morphology.errors import InvalidInputError
from morphology.images import FWHM_PER_SIGMA
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings
from morphology.shapelets.coefficients import flux
from morphology.shapelets.decomposition import decompose_prepared
from morphology.shapelets.settings import ROUTES, ShapeletSettings

SCALE = 0.4
NORTH_UP = np.diag([-SCALE, SCALE])
TARGET_SIGMA = 2 / FWHM_PER_SIGMA
OPTIONS = {"pixel_scale": SCALE, "resolution": "2arcsec"}


def gaussian(major=0.0, minor=0.0, *, total=1.0, seeing=0.5, shape=(91, 101), to_sky=NORTH_UP, at=None):
    """Sigmas in arcseconds, with the major axis 30 degrees east of north."""
    y, x = np.indices(shape)
    x0, y0 = at or ((shape[1] - 1) / 2, (shape[0] - 1) / 2)
    east, north = np.tensordot(to_sky, [x - x0, y - y0], 1)
    along = (north + 1j * east) * np.exp(-1j * np.radians(30))
    a, b = np.hypot([major, minor], seeing)
    light = np.exp(-0.5 * ((along.real / a) ** 2 + (along.imag / b) ** 2))
    return total * light * abs(np.linalg.det(to_sky)) / (2 * np.pi * a * b)


def psf(seeing=0.5, to_sky=NORTH_UP):
    return gaussian(seeing=seeing, shape=(41, 41), to_sky=to_sky)


def noisy(image, seed=0, sigma=0.02):
    return image + np.random.default_rng(seed).normal(0, sigma, image.shape)


GALAXY = gaussian(2.4, 1.5, total=300)


@pytest.mark.parametrize("n_max", [0, 1, 3, 15, 40])
def test_a_gaussian_is_the_order_zero_shapelet(n_max):
    row = decompose(GALAXY + 1000, psf(), to_sky=NORTH_UP, zeropoint=22.5, n_max=n_max, **OPTIONS)
    expected = np.zeros((n_max + 1) * (n_max + 2) // 2)
    expected[0] = 1 / (2 * np.sqrt(np.pi))
    assert row.coefficients == pytest.approx(expected, abs=1e-4)
    assert (row.scale1_arcsec, row.scale2_arcsec) == pytest.approx(np.hypot([2.4, 1.5], TARGET_SIGMA), rel=1e-3)
    assert (row.x_pix, row.y_pix, row.position_angle_deg, row.angle_deg) == pytest.approx((50, 45, 30, 120), abs=0.01)
    assert row.flux_jy == pytest.approx(300 * 3.631e-6, rel=1e-3)
    assert (row.captured_share, row.flux_share, row.residual, row.flags) == pytest.approx((1, 1, 0, 0), abs=1e-3)
    assert np.isnan(row.scale1_kpc)


def test_a_star_becomes_the_target_gaussian():
    row = decompose(gaussian(total=300), psf(), **OPTIONS)
    assert (row.scale1_arcsec, row.scale2_arcsec) == pytest.approx([TARGET_SIGMA] * 2, rel=1e-3)
    assert row.residual < 1e-3


@pytest.mark.parametrize("route", ROUTES)
def test_bands_are_weighed_in_janskys_after_extinction(route):
    images = {"g": GALAXY * 100, "r": GALAXY}
    rows = decompose(images, psf(), zeropoint={"g": 28.5, "r": 22.5}, extinction={"g": 0.5}, route=route, **OPTIONS)
    ratio = 10 ** (-0.4 * 0.5)  # a magnitude fainter, less half a magnitude of dust
    assert rows["g"].flux_jy / rows["r"].flux_jy == pytest.approx(ratio, rel=1e-4)
    assert flux(rows["g"].coefficients) == pytest.approx(rows["g"].flux_share) == pytest.approx(ratio / (1 + ratio))
    assert reconstruct(rows["g"], GALAXY.shape).sum() == pytest.approx(30_000, rel=2e-3)


@settings(max_examples=20)
@given(
    angle=st.floats(0, 6.3),
    hand=st.sampled_from([1, -1]),
    scales=st.tuples(st.floats(0.28, 0.42), st.floats(0.28, 0.42)),
    at=st.tuples(st.floats(55, 65), st.floats(55, 65)),
)
def test_a_band_on_any_other_grid_is_registered(angle, hand, scales, at):
    c, s = np.cos(angle), np.sin(angle)
    to_sky = np.array([[c, -s], [s, c]]) * scales * (hand, 1)
    rows = decompose(
        {"r": GALAXY, "K": gaussian(2.4, 1.5, total=300, seeing=0.7, shape=(120, 120), to_sky=to_sky, at=at)},
        {"r": psf(), "K": psf(0.7, to_sky)},
        pixel_scale={"r": SCALE, "K": np.sqrt(scales[0] * scales[1])},
        position={"K": at},
        to_sky={"r": NORTH_UP, "K": to_sky},
        zeropoint=22.5,
        resolution="2arcsec",
    )
    assert rows["K"].coefficients == pytest.approx(rows["r"].coefficients, abs=2e-4)
    assert (rows["K"].x_pix, rows["K"].y_pix) == pytest.approx(at, abs=0.01)


def test_the_stated_noise_is_the_scatter_of_repeats():
    # The scatter of 80 draws is known to 8%, and the sky's error is an estimate.
    rows = [
        decompose({"r": GALAXY, "u": noisy(GALAXY / 10, seed)}, psf(), zeropoint=22.5, **OPTIONS)["u"]
        for seed in range(80)
    ]
    first = np.array([row.coefficients[0] * row.normalisation for row in rows])
    assert first.mean() / first.std() == pytest.approx(np.median([row.snr for row in rows]), rel=0.3)
    errors = [row.flux_err_jy for row in rows]
    assert np.std([row.flux_jy for row in rows]) == pytest.approx(np.median(errors), rel=0.3)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("image", "redshift", "flag"),
    [
        (GALAXY, None, ShapeletFlag.NO_REDSHIFT),
        (GALAXY, -0.001, ShapeletFlag.NO_REDSHIFT),
        (GALAXY, 1e-6, ShapeletFlag.TARGET_TOO_WIDE),
        (GALAXY * 0, 0.03, ShapeletFlag.NO_LIGHT),
        (GALAXY * np.nan, 0.03, ShapeletFlag.NO_LIGHT),
    ],
)
def test_what_cannot_be_decomposed_has_no_values_and_a_reason(route, image, redshift, flag):
    row = decompose(image, psf(), pixel_scale=SCALE, redshift=redshift, route=route)
    assert (row.flags, row.coefficients, np.isnan(row.flux_share)) == (flag, None, True)
    with pytest.raises(InvalidInputError, match=flag.meaning[:30]):
        reconstruct(row)


def test_several_bands_are_never_normalised_in_raw_counts():
    common = {"image": GALAXY, "psf": psf(), "pixel_scale_arcsec": SCALE}
    galaxy = GalaxyImages(bands=(BandImage(band="g", **common), BandImage(zeropoint_mag=22.5, **common)), redshift=0.03)
    rows = decompose_prepared(prepare_galaxy(galaxy, PreparationSettings()), ShapeletSettings())
    assert [(row.flags, row.coefficients) for row in rows] == [(ShapeletFlag.NO_ZEROPOINT, None)] * 2
    with pytest.raises(InvalidInputError, match="no zero point for g"):
        decompose(galaxy)


def test_one_wide_psf_flags_every_band_and_is_not_sharpened_far():
    images = {"u": noisy(gaussian(2.4, 1.5, total=300, seeing=1.5)), "r": noisy(GALAXY)}
    rows = decompose(images, {"u": psf(1.5), "r": psf()}, zeropoint=22.5, **OPTIONS)
    assert [row.flags for row in rows.values()] == [ShapeletFlag.PSF_TOO_WIDE] * 2
    assert [row.resolution_arcsec for row in rows.values()] == pytest.approx([0.85 * 1.5 * FWHM_PER_SIGMA, 2], rel=0.01)
    assert rows["u"].flux_share == pytest.approx(0.5, abs=0.01)


def test_the_paper_route_flags_a_galaxy_beyond_its_redshift():
    options = {"pixel_scale": SCALE, "redshift": 0.08}
    assert [decompose(GALAXY, psf(), route=route, **options).flags for route in ROUTES] == [0, ShapeletFlag.TOO_DISTANT]


@pytest.mark.parametrize("route", ROUTES)
def test_a_blank_band_and_a_dark_one_leave_the_others_whole(route):
    images = {"u": noisy(GALAXY * 0), "g": GALAXY * np.nan, "r": noisy(GALAXY, 1)}
    rows = decompose(images, psf(), zeropoint=22.5, route=route, **OPTIONS)
    assert [row.flags for row in rows.values()] == [ShapeletFlag.FAINT_BAND, ShapeletFlag.NO_LIGHT, 0]
    assert rows["u"].flux_share + rows["r"].flux_share == pytest.approx(1)


def test_an_edge_through_the_galaxy_is_flagged_and_one_through_its_outskirts_is_not():
    near, far = (decompose(noisy(GALAXY)[:, 50 - gap :], psf(), position=(gap, 45), **OPTIONS) for gap in (6, 22))
    assert (near.flags, far.flags) == (ShapeletFlag.BASIS_AT_EDGE, 0)


def test_a_point_source_is_ruled_out():
    assert decompose(noisy(gaussian(total=300)), psf(), **OPTIONS).flags & ShapeletFlag.CONFUSED


def test_masked_pixels_are_filled_and_flagged():
    mask = np.zeros(GALAXY.shape, bool)
    mask[:, 55:57] = True
    row = decompose(np.where(mask, 99, GALAXY), psf(), mask=mask, **OPTIONS)
    assert (row.flags, row.normalisation) == (ShapeletFlag.BASIS_NEIGHBOUR, pytest.approx(300, rel=0.01))
    mask[40:51, 45:56] = True
    assert decompose(noisy(GALAXY), psf(), mask=mask, **OPTIONS).flags & (ShapeletFlag.CONFUSED | ShapeletFlag.NO_LIGHT)


def test_a_nucleus_too_sharp_for_the_basis_is_a_poor_fit():
    image = gaussian(10, 9, total=1000, shape=(301, 301)) + gaussian(total=50, shape=(301, 301))
    row = decompose(noisy(image, sigma=0.005), psf(), **OPTIONS)
    assert row.flags == ShapeletFlag.POOR_FIT
    assert row.residual > 0.25


def test_a_basis_that_holds_the_bulge_and_misses_the_disc_is_a_poor_fit():
    widths = {0.5: 150, 1.5: 150, 4.0: 300, 14.0: 1800}
    image = sum(gaussian(sigma, sigma, total=total, shape=(451, 451)) for sigma, total in widths.items())
    row = decompose(noisy(image, sigma=0.005), psf(), **OPTIONS)
    assert row.flags == ShapeletFlag.POOR_FIT
    assert row.captured_share == pytest.approx(row.normalisation / sum(widths.values()), rel=0.05)
    assert row.captured_share < 0.5


@pytest.mark.parametrize("route", ROUTES)
def test_the_unit_of_the_pixels_does_not_matter_and_no_array_is_changed(route):
    image, kernel = noisy(GALAXY), psf()
    image.flags.writeable = kernel.flags.writeable = False
    plain, tiny = (decompose(pixels, kernel, route=route, **OPTIONS) for pixels in (image, image * 1e-20))
    assert tiny.coefficients == pytest.approx(plain.coefficients, abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"psf": None}, "needs its psf"),
        ({"pixel_scale": None}, "needs its pixel_scale"),
        ({"redshift": "0.03"}, "redshift"),
        ({"zeropoint": np.nan}, "zero point"),
        ({"image": np.stack([GALAXY] * 3)}, "2-D"),
        ({"image": {"g": GALAXY}, "psf": {"G": psf()}}, "g image needs its psf"),
        ({"image": {"g": GALAXY}, "extinction": {"G": 0.1}}, "extinction names G"),
        ({"image": GalaxyImages(bands=())}, "carries its own"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        decompose(**{"image": GALAXY, "psf": psf(), **OPTIONS} | arguments)


def test_a_result_its_row_and_its_vector_draw_the_same_gaussian():
    row = decompose(GALAXY, psf(), **OPTIONS)
    stored = asdict(row) | {"coefficients": row.coefficients.tolist(), "flux_jy": None}
    assert reconstruct(stored, GALAXY.shape) == pytest.approx(
        gaussian(2.4, 1.5, total=300, seeing=TARGET_SIGMA), abs=1e-3
    )
    u = (np.arange(50) - 24.5) * 0.2
    expected = np.exp(-0.5 * (u**2 + u[:, None] ** 2)) * 0.2**2 / (2 * np.pi)
    for source in (row, stored, row.coefficients):
        assert reconstruct(source, side_pix=50) == pytest.approx(expected, abs=1e-5)


def test_the_first_axis_of_the_basis_frame_is_x():
    image = reconstruct([0, 1, 0])
    assert image[64, 80] > 0 > image[64, 48]
    assert image[:, 64] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([1.0], {"shape": (9, 9)}, "needs normalisation, x_pix"),
        ([1.0], {"shape": 9}, "shape"),
        ([1.0], {"side_pix": 10**6}, "side_pix"),
        ([1.0], {"extent": 0}, "extent"),
        ([1.0, np.nan, 0], {}, "finite"),
        (np.ones((3, 136)), {}, "flat list"),
        ("{1,0,0}", {}, "list of numbers"),
        ({"g": None, "r": None}, {}, "one band's row"),
    ],
)
def test_what_cannot_be_drawn_is_refused(source, options, message):
    with pytest.raises(InvalidInputError, match=message):
        reconstruct(source, **options)
