import csv
import json
import shutil
import subprocess
import tracemalloc
from xml.etree import ElementTree

import numpy as np
import pyarrow.parquet
import pytest
from astropy.io import fits, votable
from astropy.io.votable.ucd import check_ucd
from astropy.table import Table

from catalog.queries import run_query
from morphology.errors import InvalidInputError
from tests.support import MORPHCAT, morphcat, rows, value

SPECOBJID = "18446744073709551557"
OBJID = 1237645879551000765
NAMES = ['=HYPERLINK("x")', "#1 <b>&Ångström, 'two'"]
QUERY = """
    SELECT name, objid, ra, specobjid, velocity_dispersion, bpt_class, ra > 0 AS east,
        CASE WHEN ra > 0 THEN ARRAY[0.1, -2e-30]::real[] END AS vector
    FROM galaxy LEFT JOIN spectrum USING (galaxy_id) ORDER BY galaxy_id
"""


@pytest.fixture(scope="module")
def filled(new_catalog):
    with new_catalog() as catalog:
        add = "INSERT INTO galaxy (name, objid, ra, dec) VALUES (%s, %s, %s, 0), (%s, NULL, NULL, NULL)"
        rows(catalog, add, NAMES[0], OBJID, np.pi, NAMES[1])
        columns = "galaxy_id, source, rank, specobjid, velocity_dispersion, bpt_class"
        rows(catalog, f"INSERT INTO spectrum ({columns}) VALUES (1, 'sdss', 1, {SPECOBJID}, 123.456, -1)")
        yield catalog


def read_back(catalog, path, query=QUERY):
    if not path.suffix:
        return catalog.query(query)
    catalog.export(query, path)
    return Table.read(path)


def is_empty(cell):
    return np.size(cell) == 0 or np.ma.getmaskarray(cell).all() or np.isnan(np.asarray(cell, float)).all()


@pytest.mark.parametrize("ending", ["", ".fits", ".vot", ".ecsv", ".parquet"])
def test_each_format_reads_back_equal_in_astropy(filled, tmp_path, ending):
    table = read_back(filled, tmp_path / f"out{ending}")
    known, unknown = table
    unescaped = (lambda name: name.encode().decode("unicode_escape")) if ending == ".fits" else str
    assert [unescaped(name) for name in table["name"]] == NAMES
    assert table.colnames[:4] == ["name", "objid", "ra", "specobjid"]
    assert table["objid"].description.startswith("SDSS objID")
    assert (int(known["objid"]), known["specobjid"], known["ra"], known["bpt_class"]) == (OBJID, SPECOBJID, np.pi, -1)
    assert known["velocity_dispersion"] == np.float32(123.456)
    assert known["east"]
    np.testing.assert_array_equal(np.float32(known["vector"]), np.float32([0.1, -2e-30]))
    assert all(
        is_empty(unknown[name]) for name in ("objid", "ra", "velocity_dispersion", "bpt_class", "east", "vector")
    )
    assert unknown["specobjid"] is np.ma.masked or unknown["specobjid"] == ""
    assert (table["ra"].unit, table["velocity_dispersion"].unit) == ("deg", "km/s")
    assert table["ra"].description.startswith("Right ascension")


@pytest.mark.parametrize("ending", ["", ".fits", ".vot", ".ecsv", ".parquet", ".csv"])
def test_no_rows_and_many_rows(filled, tmp_path, ending):
    empty = read_back(filled, tmp_path / f"none{ending}", "SELECT * FROM current_shapelets")
    assert len(empty) == 0
    assert "coefficients" in empty.colnames
    many = read_back(filled, tmp_path / f"many{ending}", "SELECT n, n / 2.0 AS n FROM generate_series(1, 10001) n")
    assert (many["n"].sum(), many["n_2"].sum()) == (10001 * 5001, 10001 * 5001 / 2)


def test_fits_columns_are_laid_out_for_rows_that_come_late(filled, tmp_path):
    query = """
        SELECT n + 990000 AS id, nullif(n, 10001) AS holed, nullif(n, 10001) > 1 AS truth, n > 1 AS sure,
            repeat('é', n / 5000) AS words, array_fill(n::real, ARRAY[n / 5000]) AS ragged,
            CASE WHEN n > 6000 THEN ARRAY[n, -n]::float8[] END AS pair, array_fill(0.5::float8, ARRAY[n % 3]) AS other
        FROM generate_series(1, 10001) n
    """
    table, n = read_back(filled, path := tmp_path / "a.fits", query), np.arange(1, 10002)
    assert table["id"].tolist() == (n + 990000).tolist()  # astropy's own mark for a NULL is among them
    assert table["holed"].tolist() == [*range(1, 10001), None]
    assert table["truth"].tolist() == [0, *[1] * 9999, None] and table["sure"].tolist() == (n > 1).tolist()
    assert fits.getdata(path)["words"].tolist() == [r"\xe9" * (each // 5000) for each in n]
    assert [list(each) for each in table["ragged"]] == [[each] * (each // 5000) for each in n]
    assert [list(each) for each in table["other"]] == [[0.5] * (each % 3) for each in n]
    np.testing.assert_array_equal(fits.getdata(path)["pair"], np.where(n > 6000, [n, -n], np.nan).T)
    if shutil.which("fitsverify"):
        assert b"0 warning(s) and 0 error(s)" in subprocess.run(["fitsverify", path], capture_output=True).stdout


@pytest.mark.parametrize("ending", ["fits", "mrt"])
def test_memory_does_not_grow_with_the_rows(filled, tmp_path, monkeypatch, ending):
    monkeypatch.setattr("catalog.queries.BATCH_ROWS", 100)
    filled.export("SELECT 1 AS a", tmp_path / f"a.{ending}")  # for the imports
    peaks = []
    for count in (500, 5000):
        tracemalloc.start()
        filled.export(
            f"SELECT n || repeat('x', 1000) AS a FROM generate_series(1, {count}) n", tmp_path / f"a.{ending}"
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 1e6  # the extra rows are 4.5 MB


def test_files_say_where_they_came_from(filled, tmp_path):
    assert read_back(filled, tmp_path / "a.ecsv").meta["query"] == QUERY
    assert read_back(filled, tmp_path / "a.parquet").meta["query"] == QUERY
    filled.export(QUERY, tmp_path / "a.fits")
    assert "LEFT JOIN spectrum" in fits.getval(tmp_path / "a.fits", "QUERY", 1)
    filled.export(QUERY, tmp_path / "a.vot")
    document = votable.parse(tmp_path / "a.vot", verify="exception")
    assert json.loads(document.get_field_by_id_or_name("simulated").value) is False


AWKWARD = """
    SELECT *, 'Infinity'::real AS up, '-Infinity'::float8 AS down, '{1,Infinity,NaN}'::real[] AS mixed, 1 AS query,
        E'tab\\t and \\\\ 星' AS odd
    FROM galaxy_summary
"""


@pytest.mark.skipif(not shutil.which("stilts"), reason="STILTS is not installed")
def test_stilts_finds_no_fault_in_a_votable(filled, tmp_path):
    filled.export(AWKWARD, tmp_path / "a.vot")
    lint = subprocess.run(["stilts", "votlint", tmp_path / "a.vot"], capture_output=True, text=True, check=True)
    assert lint.stdout + lint.stderr == ""
    row = Table.read(tmp_path / "a.vot")[0]
    assert (row["up"], row["down"], row["mixed"][1]) == (np.inf, -np.inf, np.inf)


@pytest.mark.skipif(not shutil.which("fitsverify"), reason="fitsverify is not installed")
def test_fitsverify_finds_no_fault_in_a_fits_table(filled, tmp_path):
    filled.export(AWKWARD, tmp_path / "a.fits")
    lint = subprocess.run(["fitsverify", tmp_path / "a.fits"], capture_output=True, text=True)
    assert "0 warning(s) and 0 error(s)" in lint.stdout, lint.stdout + lint.stderr
    assert fits.getdata(tmp_path / "a.fits")["odd"][0].encode().decode("unicode_escape") == "tab\t and \\ 星"


@pytest.mark.parametrize("kind", ["table", "csv"])
def test_an_accent_is_typed_and_printed_under_an_ascii_locale(filled, kind):
    ascii_only = filled.environment() | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [*MORPHCAT, "sql", "SELECT name FROM galaxy WHERE name LIKE '%Ångström%'", "--format", kind]
    assert NAMES[1] in subprocess.run(command, env=ascii_only, capture_output=True, check=True).stdout.decode()


def test_csv_keeps_ids_exact_nulls_empty_and_formulas_harmless(filled):
    known, unknown = csv.DictReader(morphcat(filled, "sql", QUERY, "--format", "csv").stdout.splitlines())
    assert (known["name"], unknown["name"]) == ("'" + NAMES[0], NAMES[1])
    assert (known["objid"], known["specobjid"], known["bpt_class"]) == (str(OBJID), SPECOBJID, "-1")
    assert float(known["ra"]) == np.pi
    assert set(unknown.values()) == {NAMES[1], ""}


def test_parquet_has_true_nulls_for_other_readers(filled, tmp_path):
    filled.export(QUERY, tmp_path / "a.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet")["objid"].to_pylist() == [OBJID, None]


def test_a_computed_id_stays_exact(filled):
    assert filled.query("SELECT max(specobjid) FROM spectrum")["max"][0] == SPECOBJID
    late = f"SELECT CASE WHEN n > 6000 THEN {SPECOBJID} END AS id FROM generate_series(1, 6001) n"
    with pytest.raises(InvalidInputError, match="add ::text"):
        filled.query(late)


def test_parameters_stay_text(filled):
    assert list(filled.query("SELECT name FROM galaxy WHERE name = %s", [NAMES[1]])["name"]) == [NAMES[1]]
    assert len(filled.query("SELECT name FROM galaxy WHERE name LIKE '#%';")) == 1


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM galaxy",
        "DELETE FROM galaxy RETURNING name",
        "COMMIT; DELETE FROM galaxy",
        "SET TRANSACTION READ WRITE",
        "DO $$ BEGIN COMMIT; DELETE FROM galaxy; END $$",
        "DROP VIEW classes",
    ],
)
def test_queries_are_read_only(filled, statement):
    with pytest.raises(InvalidInputError):
        filled.query(statement)
    assert value(filled, "SELECT count(*) FROM galaxy") == 2


def test_writing_on_request(catalog):
    assert "--write" in morphcat(catalog, "sql", "CREATE TABLE mine (n int)", status=1).stderr
    done = morphcat(catalog, "sql", "--write", "CREATE TABLE mine (n int); INSERT INTO mine VALUES (7) RETURNING n")
    assert done.stdout.split() == ["n", "-", "7"]
    assert value(catalog, "SELECT n FROM mine") == 7


def test_a_failed_export_leaves_the_earlier_file(filled, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(InvalidInputError, match="division by zero"):
        filled.export("SELECT 1 / (7000 - n) FROM generate_series(1, 8000) n", tmp_path / "out.csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "earlier"}


@pytest.mark.filterwarnings("error")
def test_a_votable_has_ucds_of_the_standards_words_and_is_written_without_a_warning(catalog, tmp_path):
    catalog.export("SELECT * FROM galaxy_summary, current_components, current_shapelets", tmp_path / "all.vot")
    ucds = {
        each.get("name"): each.get("ucd") for each in ElementTree.parse(tmp_path / "all.vot").iterfind(".//{*}FIELD")
    }
    assert ucds["ra"].startswith("pos.eq.ra") and ucds["dec"].startswith("pos.eq.dec")
    assert [ucd for ucd in ucds.values() if ucd and not check_ucd(ucd, check_controlled_vocabulary=True)] == []


def test_an_edit_of_a_view_is_not_blamed_on_the_server(catalog):
    with (
        pytest.raises(InvalidInputError, match="cannot update view"),
        run_query(catalog.engine, "UPDATE galaxy_summary SET ra = 1", write=True),
    ):
        pass


@pytest.mark.parametrize("ending", ["", ".fits", ".vot", ".ecsv", ".parquet"])
def test_a_ucd_follows_its_column_and_only_one_of_a_kind_is_main(filled, tmp_path, ending):
    query = "SELECT a.name, a.ra AS alpha, a.dec, b.name, b.ra, a.ra + 1 AS moved FROM galaxy a, galaxy b"
    table = read_back(filled, path := tmp_path / f"out{ending}", query)
    ucds = ["meta.id;meta.main", "pos.eq.ra;meta.main", "pos.eq.dec;meta.main", "meta.id", "pos.eq.ra", None]
    assert [column.meta.get("ucd") for column in table.itercols()] == ucds
    if ending == ".fits":
        header = fits.getheader(path, 1)
        assert ([header.get(f"TUCD{n}") for n in range(1, 7)], header["RADESYS"]) == (ucds, "ICRS")
    elif ending == ".vot":
        document = votable.parse(path, verify="exception")
        (frame,) = document.iter_coosys()
        assert frame.system == "ICRS"
        assert [each.name for each in document.get_first_table().fields if each.ref == frame.ID] == [
            "alpha",
            "dec",
            "ra",
        ]
    else:
        assert table.meta["coordinate_system"] == "ICRS"


@pytest.mark.filterwarnings("error")  # a second table would bring one
@pytest.mark.parametrize("ending", ["", ".fits", ".vot", ".ecsv", ".parquet"])
def test_a_file_with_flags_explains_each_bit(filled, tmp_path, ending):
    table = read_back(filled, path := tmp_path / f"out{ending}", "SELECT name, flags AS mine FROM galaxy_summary")
    if ending == ".vot":
        (group,) = votable.parse(path).get_first_table().groups
        told = {int(each.value): f"{each.name}: {each.description}" for each in group.entries}
    elif ending == ".fits":
        told = {int(key[4:]): line for key, line in fits.getheader(path, 1)["FLAG*"].items()}
    else:
        told = {int(bit): line for bit, line in table.meta["flag_bits"].items()}
    flags = rows(filled, "SELECT value, name, coalesce(voids, '') FROM flag")
    assert len(told) == len(flags)
    for number, name, voids in flags:
        assert f"{name}: " in (line := " ".join(told[number.bit_length() - 1].split())) and voids in line
