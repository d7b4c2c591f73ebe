"""The basis, the coefficient vector and the operators, against mathematics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.validation import shapelet_integrals as integrals
from morphology.errors import InvalidInputError
from morphology.shapelets import basis, coefficients, operators
from morphology.shapelets.frames import Frame
from morphology.shapelets.paper import deconvolved
from morphology.shapelets.settings import MAX_ORDER


@pytest.mark.parametrize("n_max", [0, 1, 6, 15])
@pytest.mark.parametrize("check", integrals.CHECKS)
def test_the_algebra_agrees_with_numerical_integration(check, n_max):
    assert check(n_max) < 1e-8


def test_projection_stays_exact_at_the_highest_order():
    assert integrals.projection(MAX_ORDER) < 1e-8


def test_a_vector_runs_by_total_order_and_then_by_n2():
    assert list(zip(*coefficients.orders(2), strict=True)) == [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]
    assert [coefficients.order_of(count) for count in (1, 91, 136)] == [0, 12, 15]


@pytest.mark.parametrize("count", [0, 2, 272])
def test_a_length_that_is_no_full_set_is_refused(count):
    with pytest.raises(InvalidInputError, match="not one band's full set"):
        coefficients.order_of(count)


def test_energy_is_the_integral_of_the_squared_image():
    vector = integrals.random_vector(15)
    image = integrals.image_of(vector, (1.0, 1.0))
    assert coefficients.energy(vector) == pytest.approx((image**2).sum() / integrals.STEP**2, abs=1e-8)


@given(
    scales=st.tuples(st.floats(2.3, 5.0), st.floats(2.3, 5.0)),
    angle=st.floats(-7, 7),
    hand=st.sampled_from([1, -1]),
    centre=st.tuples(st.floats(49, 51), st.floats(54, 56)),
    n_max=st.integers(0, 12),
)
def test_projecting_a_drawn_vector_gives_it_back(scales, angle, hand, centre, n_max):
    frame, vector = Frame.from_scales(*scales, angle, centre).times((1, hand)), integrals.random_vector(n_max)
    image = basis.draw(vector, frame.centre, frame.axes, (110, 100)).astype(np.float32)
    assert basis.project(image, frame.centre, frame.axes, n_max) == pytest.approx(vector, abs=1e-6)  # single precision


@pytest.mark.parametrize("centre", [(-500.0, 5.0), (5.0, -500.0), (500.0, 5.0), (5.0, 500.0)])
def test_a_basis_off_the_image_sees_and_draws_nothing(centre):
    assert not basis.project(np.ones((10, 10), np.float32), np.array(centre), np.eye(2), 4).any()
    assert not basis.draw(np.ones(15), np.array(centre), np.eye(2), (10, 10)).any()


@given(seed=st.integers(0, 10_000), signs=st.sampled_from([(1, -1), (-1, 1), (-1, -1)]), two_armed=st.booleans())
def test_every_flip_of_a_galaxy_is_turned_to_the_same_vector(seed, signs, two_armed):
    def oriented(vector):
        return coefficients.flipped(vector, coefficients.axis_signs(vector))

    vector = integrals.random_vector(6, seed)
    if two_armed:
        vector[sum(coefficients.orders(6)) % 2 == 1] = 0
    assert np.array_equal(oriented(coefficients.flipped(vector, signs)), oriented(vector))


def test_deconvolution_undoes_a_convolution_with_a_narrow_psf():
    gaussian = 1 / coefficients.flux_weights(0)
    matrix = operators.psf_matrix(gaussian, np.array([0.5, 0.6]), np.array([3.0, 2.5]), 15)
    vector = integrals.random_vector(15)
    assert deconvolved(matrix @ vector, matrix) == pytest.approx(vector, abs=1e-3)  # the damping's bias
