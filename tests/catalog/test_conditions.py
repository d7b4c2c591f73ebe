"""A user's SQL condition reads the catalog, and can do nothing else."""

import pytest
from sqlalchemy import text

from catalog import conditions
from catalog.conditions import matching_galaxies
from ingest.store import store_galaxies
from jobs.correcting import remove_galaxies, set_main_band
from jobs.modelling.fitting import fit_gmm
from morphology.errors import InvalidInputError
from tests.galaxies import new_galaxy
from tests.support import rows, value

ENDLESS = "0 IN (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n)"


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


def matching(catalog, condition, *limit):
    with catalog.engine.connect() as connection:
        return matching_galaxies(connection, condition, *limit)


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
    assert matching(three, condition).tolist() == expected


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
        matching(three, condition)
    assert value(three, "SELECT count(*) FROM mine") == 1
    assert not value(three, "SELECT is_called FROM counter")


@pytest.mark.parametrize(
    "job", [remove_galaxies, fit_gmm, lambda catalog, where: set_main_band(catalog, "r", where=where)]
)
def test_jobs_have_the_same_guard_and_a_limit_of_their_own(three, job, monkeypatch):
    with pytest.raises(InvalidInputError, match="cannot call set_config"):
        job(three, where="set_config('work_mem', '1MB', false) <> ''")
    monkeypatch.setattr(conditions, "JOB_LIMIT_S", 0.1)
    with pytest.raises(InvalidInputError, match=r"limit of 0\.1 seconds"):
        job(three, where=ENDLESS)
    assert value(three, "SELECT count(*) FROM galaxy") == 3


def test_a_condition_sees_its_callers_changes_and_leaves_no_limit_behind(three):
    with three.engine.connect() as connection:
        connection.execute(text("UPDATE galaxy SET name = 'new' WHERE galaxy_id = 1"))
        assert matching_galaxies(connection, "name = 'new'").tolist() == [1]
        with pytest.raises(InvalidInputError, match=r"limit of 0\.3 seconds"):
            matching_galaxies(connection, ENDLESS, 0.3)
        assert connection.scalar(text("SHOW statement_timeout")) == "0"
        assert connection.execute(text("DELETE FROM galaxy WHERE name = 'new'")).rowcount == 1
