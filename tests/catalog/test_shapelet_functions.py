import psycopg
import pytest

from benchmarks.validation import shapelet_integrals as integrals
from tests.support import rows, value


def test_flux_and_energy_are_the_images_integrals(catalog):
    for n_max in (0, 1, 12, 15):
        vector = integrals.random_vector(n_max).astype("float32")
        image = integrals.image_of(vector, (1.0, 1.0))
        query = "SELECT shapelet_flux(c), shapelet_energy(c) FROM (SELECT %s::float8[]::real[]) AS stored (c)"
        expected = image.sum(), (image**2).sum() / integrals.STEP**2
        assert rows(catalog, query, vector.tolist())[0] == pytest.approx(expected, abs=1e-8)


def test_a_coefficient_is_found_by_its_orders_and_is_null_outside_them(catalog):
    query = "SELECT shapelet_coefficient('{0, 10, 1, 20, 11, 2}'::real[], %s, %s)"
    assert [value(catalog, query, *order) for order in ((0, 0), (1, 0), (0, 1), (1, 1), (0, 2))] == [0, 10, 1, 11, 2]
    assert [value(catalog, query, *order) for order in ((3, 0), (-1, 2), (2, -1), (2**31 - 1, 1))] == [None] * 4


def test_null_coefficients_give_null_and_a_partial_set_is_refused(catalog):
    query = "SELECT shapelet_flux(NULL), shapelet_energy(NULL), shapelet_coefficient(NULL, 0, 0)"
    assert rows(catalog, query) == [(None, None, None)]
    with pytest.raises(psycopg.DataError, match="not one band's full set"):
        value(catalog, "SELECT shapelet_flux('{1, 2}')")
