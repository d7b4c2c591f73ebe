import numpy as np
import pytest
from astropy.table import Table

from ingest.tables import names, object_ids, read_table
from ingest.tables.text import read_text
from tests.shared_data import DATA, needs_data

IDS = [1237648721789256091, 1237653622298509849, 587727178986356823]


def test_the_value_tells_the_era_and_a_list_needs_no_heading():
    ids = object_ids(read_text("\n".join(map(str, IDS)), "test", ()))
    assert (ids["objid"].tolist(), ids["dr7_objid"].tolist()) == ([*IDS[:2], 0], [0, 0, IDS[2]])


@pytest.mark.parametrize("heading", ["objid", "name"])
@pytest.mark.parametrize(
    "spoil",
    [float, lambda i: f"{i:.5E}", lambda i: int(float(i)), lambda i: f"{i:.1f}", lambda i: round(i, 15 - len(str(i)))],
    ids=["float", "exponent", "through a float", "printed float", "fifteen digits"],
)
def test_rounded_ids_are_refused(heading, spoil):
    table = read_table(Table({heading: [spoil(value) for value in IDS]}))
    ids = object_ids(table)
    assert not np.any([ids["objid"], ids["dr7_objid"]])
    assert ["lost its last digits" in table.problems[row] for row in range(3)] == [True] * 3


def test_an_objid_column_of_small_numbers_holds_names():
    table = read_table(Table({"objid": [1, 2]}))
    assert (names(table, object_ids(table)).to_pylist(), table.problems) == (["1", "2"], {})


def test_among_sdss_ids_anything_else_is_refused():
    table = read_table(Table({"objid": [str(IDS[0]), "12376487", "9" * 19, ""]}))
    object_ids(table)
    assert list(table.problems) == [1, 2]


@needs_data
def test_no_real_id_is_taken_for_a_rounded_one():
    path = DATA / "skyserver/reply_zooSpec.csv"
    table = read_table(path)
    expected = np.loadtxt(path, delimiter=",", skiprows=2, usecols=1, dtype=np.int64)
    assert (object_ids(table)["objid"].tolist(), table.problems) == (expected.tolist(), {})
