"""`fractions` on a catalog. How true the shares are is tested with their estimator."""

import csv

import numpy as np
import pytest
from astropy.table import Table

from ingest.simulated.storing import ingest_simulated
from jobs.api import NotEnoughDataError, classify, export_run, fractions, import_run, measure, promote_run
from morphology.errors import InvalidInputError
from morphology.hubble.shares import SHARES
from tests.support import morphcat, rows, value

COUNT = 40


@pytest.fixture(scope="module")
def sky(new_catalog):
    """Simulated galaxies, of which the first has no type."""
    with new_catalog() as catalog:
        ingest_simulated(catalog, COUNT)
        measure(catalog, only="appearance", workers=1)
        with pytest.raises(NotEnoughDataError, match="classify hubble"):
            fractions(catalog)
        rows(catalog, "UPDATE appearance SET features = NULL WHERE input_id = 1")
        classify(catalog, "hubble")
        yield catalog


def of_class(table, name="early"):
    return table[table["class"] == name]


def sizes(table):
    return {str(row["bin"]): row["galaxies"] + row["untyped"] for row in of_class(table)}


def test_the_shares_sum_to_one_follow_the_simulation_and_count_the_untyped(sky):
    table = fractions(sky)
    assert table.colnames == ["bin", "class", "galaxies", "fraction", "fraction_low", "fraction_high", "untyped"]
    assert list(table["class"]) == list(SHARES)
    assert (table["fraction"][:6].sum(), table["fraction"][:2].sum()) == pytest.approx(
        (1, table["fraction"][6]), abs=1e-3
    )
    assert ((table["fraction_low"] <= table["fraction"]) & (table["fraction"] <= table["fraction_high"])).all()
    typed = value(sky, "SELECT count(prob_elliptical) FROM galaxy_summary")
    assert (table["galaxies"][0], table["untyped"][0]) == (typed, COUNT - typed) != (COUNT, 0)
    early = {row["bin"]: row["fraction"] for row in of_class(fractions(sky, by="label"))}
    assert early["elliptical"] > 0.8 > 0.4 > early["spiral"]


def test_a_bin_a_condition_and_a_weight_of_nought_select_alike(sky):
    odd = "galaxy_id % 2 = 1"
    selected, binned = fractions(sky, odd), fractions(sky, by=f"{odd} -- a comment")
    weighted = fractions(sky, weight=f"1e300 * ({odd})::int")
    for column in ("fraction", "fraction_low", "fraction_high"):
        assert list(selected[column]) == list(binned[column][binned["bin"]]) == list(weighted[column])
    assert sizes(fractions(sky, "true ORDER BY redshift LIMIT 7;")) == {"all": 7}


def test_bins_keep_their_type_and_order_and_a_number_is_cut_into_ranges(sky):
    assert list(sizes(fractions(sky, by="nullif(galaxy_id / 4 - 1, 3)"))) == [
        *map(str, (-1, 0, 1, 2, 4, 5, 6, 7, 8, 9)),
        "--",
    ]
    assert sizes(fractions(sky, by="(galaxy_id / 30 * 0.1)::real")) == {"0.0": 29, "0.1": 11}
    assert sizes(fractions(sky, by="galaxy_id::float8")) == {
        **{"< 8.8": 8, "[8.8, 16.6)": 8, "[16.6, 24.4)": 8, "[24.4, 32.2)": 8, ">= 32.2": 8}
    }
    assert sizes(fractions(sky, by="(galaxy_id / 10.0)::real", bins=[2.1, 0.7])) == {
        "< 0.7": 6,
        "[0.7, 2.1)": 14,
        ">= 2.1": 20,
    }
    assert sizes(fractions(sky, by="1", bins=3)) == {">= 1": COUNT}
    assert sizes(fractions(sky, by="NULL::real", bins=3)) == {"--": COUNT}
    assert np.ma.is_masked(fractions(sky, "galaxy_id = 1")["fraction"][0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "pg_sleep(1)::text"}, "cannot call pg_sleep"),
        ({"weight": "length(set_config('a.b', 'c', false))"}, "cannot call set_config"),
        ({"by": "1) FROM galaxy_summary; DELETE FROM galaxy; SELECT (1"}, "multiple commands"),
        ({"where": "true) AS selected; DELETE FROM galaxy --"}, "syntax error"),
        ({"by": "1) AS a, (2"}, "one expression"),
        ({"by": "c9"}, 'column "c9" does not exist'),
        ({"weight": "redshift > 0.05"}, "--weight failed: cannot cast type boolean"),
        ({"weight": "0"}, "is 0 for every galaxy"),
        ({"weight": 2}, "in a string"),
        ({"weight": " "}, "--weight is empty"),
        ({"weight": "1 / (galaxy_id - 2)"}, "division by zero"),
        ({"weight": "nullif(galaxy_id, 2) - 4"}, "negative or infinite for 2 galaxies"),
        ({"by": "name", "bins": 3}, "not a number"),
        ({"bins": 3}, "give --by too"),
        ({"by": "redshift", "bins": 1}, "a count from 2"),
        ({"by": "generate_series(1, 10001)", "where": "galaxy_id = 2"}, "over 10,000 values"),
        ({"output": "fractions.txt"}, "ends in"),
    ],
)
def test_bad_options_are_refused_and_change_nothing(sky, options, message):
    with pytest.raises(InvalidInputError, match=message):
        fractions(sky, **options)
    assert value(sky, "SELECT count(*) FROM galaxy") == COUNT


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({"by": "NULL::real"}, "NULL for every galaxy"),
        ({"by": "hubble_type"}, "which the model gave"),
        ({"weight": "10 ^ galaxy_id"}, "count as 1 of equal weight"),
    ],
)
def test_a_table_that_could_mislead_comes_with_a_warning(sky, caplog, options, warning):
    fractions(sky, **options)
    assert warning in caplog.text


def test_tables_and_figures_are_written(sky, tmp_path):
    done = morphcat(sky, "fractions", "--by", "'=' || label", "--weight", "1 / redshift", "-o", tmp_path / "a.csv")
    assert "have no type" in done.stderr
    with (tmp_path / "a.csv").open() as file:
        assert {row["bin"] for row in csv.DictReader(file)} == {"'=elliptical", "'=spiral"}
    table = fractions(sky, by="redshift", bins=2, output=tmp_path / "a.fits")
    assert list(Table.read(tmp_path / "a.fits")["fraction"]) == list(table["fraction"])
    for by in (None, "'$x^$' || galaxy_id % 8"):
        fractions(sky, by=by, output=tmp_path / "a.png")
        assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_model_of_an_earlier_release_classifies_and_says_why_it_has_no_classes(sky):
    document = export_run(sky, "hubble")
    del document["checksum"]
    arrays = document["tables"]["hubble_parameter"]
    arrays[:] = [each for each in arrays if not each["parameter"].startswith("class_")]
    import_run(sky, document, name="older")
    classify(sky, "older")
    promote_run(sky, "older")
    try:
        assert "earlier release" in value(sky, "SELECT why_null('sim-0-00003', 'prob_sd_im')")
        with pytest.raises(NotEnoughDataError, match="no class probabilities"):
            fractions(sky)
    finally:
        promote_run(sky, "hubble")
