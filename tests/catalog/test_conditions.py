"""A user's SQL condition reads the catalog, and can do nothing else."""

import pytest

from catalog import conditions
from catalog.conditions import matching_galaxies
from ingest.store import store_galaxies
from morphology.errors import InvalidInputError
from tests.galaxies import new_galaxy
from tests.support import rows, value


@pytest.fixture(scope="module")
def three(new_catalog):
    with new_catalog() as catalog:
        store_galaxies(catalog, [new_galaxy(seed) for seed in range(3)], "test")
        rows(catalog, "CREATE SEQUENCE public.counter")
        rows(catalog, "CREATE TABLE public.mine AS SELECT 2 AS galaxy_id")
        body = "WITH gone AS (DELETE FROM public.mine RETURNING 1) SELECT true"
        rows(catalog, f"CREATE FUNCTION public.tidy() RETURNS boolean LANGUAGE sql AS '{body}'")
        rows(catalog, "CREATE VIEW public.tidied AS SELECT public.tidy() AS done")
        yield catalog


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("name LIKE '% 1' OR name = ':funcid 2078 set_config('", [2]),
        ("galaxy_id > 1 -- a comment", [2, 3]),
        ("galaxy_id::int IN (SELECT galaxy_id FROM mine);", [2]),
        ("random() < 2 ORDER BY name DESC LIMIT 2", [3, 2]),
        ("false", []),
    ],
)
def test_ordinary_conditions(three, condition, expected):
    assert matching_galaxies(three.engine, condition).tolist() == expected


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("set_config('statement_timeout', '0', false) = ''", "cannot call set_config"),
        ("set_config('transaction_read_only', NULL, false) = ''", "cannot call set_config"),
        ("(SELECT pg_advisory_lock(1)::text) = ''", "cannot call pg_advisory_lock"),
        ("nextval('counter') > 0", "cannot call nextval"),
        ("query_to_xml('SELECT tidy()', true, true, '') IS NULL", "cannot call query_to_xml"),
        ("EXISTS (SELECT FROM tidy())", "cannot call tidy"),
        ("(SELECT done FROM tidied)", "read-only transaction"),
        ("true; DELETE FROM mine", "multiple commands"),
        ("true) AS q; DELETE FROM mine; SELECT (1", "syntax error"),
        ("galaxy_id IN (SELECT galaxy_id FROM mine FOR UPDATE)", "read-only transaction"),
        ("sersic_nn > 2", 'Perhaps you meant .*"galaxy_summary.sersic_n"'),
        ("1 / (galaxy_id - 1) > 0", "division by zero"),
        ("true" + " " * conditions.MAX_CONDITION_LENGTH, "at most 20,000"),
    ],
    ids=lambda text: text[:30],
)
def test_what_could_change_something_is_refused(three, condition, message):
    with pytest.raises(InvalidInputError, match=message):
        matching_galaxies(three.engine, condition)
    assert value(three, "SELECT count(*) FROM mine") == 1
    assert not value(three, "SELECT is_called FROM counter")


def test_an_endless_condition_is_stopped_and_leaves_no_limit_behind(three, monkeypatch):
    monkeypatch.setattr(conditions, "TIME_LIMIT_S", 0.3)
    endless = "0 IN (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n)"
    with pytest.raises(InvalidInputError, match=r"limit of 0\.3 seconds"):
        matching_galaxies(three.engine, endless)
    assert value(three, "SHOW statement_timeout") == "0"
