"""The geometry and arithmetic behind the figures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.path import Path

from jobs.reporting import charts, pictures
from jobs.reporting.components import ring_means
from jobs.reporting.gallery import sky_view
from jobs.reporting.output import file_word
from jobs.reporting.plane import draw_gaussians, ellipse_points
from jobs.reporting.words import number, with_error
from morphology.images import BandImage
from morphology.models.gaussians import GaussianClasses
from tests.jobs.reporting.pages import pixels


@given(angle=st.floats(0, 2 * np.pi), parity=st.sampled_from([-1, 1]))
def test_north_is_up_and_east_left_however_the_cutout_lies(angle, parity):
    to_sky = 0.5 * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) @ np.diag([parity, 1])
    east, north = np.tensordot(to_sky, np.indices((60, 70))[::-1] - np.array([33.0, 28.0])[:, None, None], axes=1)
    star = np.exp(-((east - 3) ** 2 + (north - 6) ** 2) / 2)
    band = BandImage(image=star, psf=star, pixel_scale_arcsec=0.5, x_pix=33, y_pix=28, to_sky=to_sky)
    view = sky_view(band, 0.0, 26.0)
    weights = view / view.sum()
    y, x = (((index * weights).sum() + 0.5) / len(view) * 26 - 13 for index in np.indices(view.shape))
    assert (x, y) == pytest.approx((-3, 6), abs=0.02)


def test_a_composite_keeps_hue_and_puts_row_zero_at_the_bottom():
    ramp = np.geomspace(1, 100, 20)[:, None] * np.ones(4)
    rgb = pixels(pictures.data_uri(pictures.lupton([1.0 * ramp, 0.6 * ramp, 0.3 * ramp], softening=1, top=70)))
    assert (np.diff(rgb[:, 0, 0]) < 0).all()
    np.testing.assert_allclose(rgb, rgb[..., :1] * [1, 0.6, 0.3], atol=1.01 / 255)


@pytest.mark.parametrize(
    ("bands", "expected"),
    [("giruz", "irg"), ("HJK", "KHJ"), ("ugrH", "Hrg"), ("gr", "rg"), (["F606W"], ["F606W"])],
)
def test_the_reddest_band_is_red(bands, expected):
    assert pictures.colour_bands(list(bands)) == list(expected)


def test_an_ellipse_holds_95_percent_of_its_gaussian():
    mean, covariance = np.array([3.0, -1.0]), np.array([[4.0, -1.7], [-1.7, 1.0]])
    points = np.random.default_rng(0).multivariate_normal(mean, covariance, 40_000)
    inside = Path(ellipse_points(mean, covariance)).contains_points(points)
    assert inside.mean() == pytest.approx(0.95, abs=0.004)  # the binomial error is 0.001


def test_boundaries_of_equal_round_classes_are_the_bisectors_between_nearest_centres():
    means = np.array([[-1.0, 0.0], [1.0, 0.2], [0.1, 1.5]])
    axes = Figure().add_subplot(xlim=(-3, 3), ylim=(-3, 3))
    classes = GaussianClasses(weights=np.full(3, 1 / 3), means=means, covariances=np.array([np.eye(2)] * 3))
    draw_gaussians(axes, classes, "rgb")
    points = np.vstack([path.vertices for contour in axes.collections for path in contour.get_paths()])
    distances = np.linalg.norm(points[:, None] - means, axis=2)
    nearest = np.sort(distances, axis=1)
    assert nearest[:, 1] == pytest.approx(nearest[:, 0], abs=0.03)  # a cell of the grid
    assert {frozenset(pair) for pair in distances.argsort(axis=1)[:, :2].tolist()} == set(
        map(frozenset, [(0, 1), (0, 2), (1, 2)])
    )


def test_the_profile_of_order_zero_is_a_gaussian():
    radii, (profile,) = ring_means(np.array([[1.0, 0.0, 0.0]]))
    np.testing.assert_allclose(profile, np.exp(-(radii**2) / 2) / np.sqrt(np.pi), rtol=0.015)  # rings have a width


def test_weighted_densities_have_their_groups_shares_as_areas():
    values, first = np.random.default_rng(0).normal(size=2000), np.arange(2000) < 500
    axes = Figure().add_subplot()
    groups = [charts.Group("a", "red", first), charts.Group("b", "blue", ~first)]
    charts.densities(axes, "u_r", values, groups, weighted=True)
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in axes.lines]
    assert areas == pytest.approx([0.25, 0.75, 1], abs=0.005)


@given(st.lists(st.floats(-1e6, 1e6, width=32, allow_subnormal=False), min_size=1, max_size=200))
def test_limits_are_never_empty_and_hold_the_bulk(values):
    low, high = charts.limits(np.array([*values, np.nan]))
    assert low < high
    assert sum(low <= value <= high for value in values) >= 0.96 * len(values) - 2


@given(st.text(), st.text())
def test_different_names_give_different_plain_file_names(first, second):
    one, other = file_word(first, 1), file_word(second, 2)
    assert first == second or one != other
    assert not set(one) & set("/\\\0")
    assert len(one) < 100


def test_numbers_are_rounded_to_their_errors():
    assert with_error(-2.4371, 0.312) == "−2.44 ± 0.31"
    assert with_error(1234.5, 210.0) == "1234 ± 210"
    assert with_error(0.5, None) == with_error(0.5, np.nan) == "0.500"
    assert number(None) == number(np.nan) == "–"
