import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    MetaData,
    Numeric,
    SmallInteger,
    Table,
    Text,
    select,
)
from sqlalchemy.dialects.postgresql import JSONB

from catalog.bulk import copy_in, driver, upsert
from catalog.reading import read_columns

table = Table(
    "sample",
    MetaData(),
    Column("id", BigInteger, primary_key=True),
    Column("number", Double),
    Column("words", Text),
    Column("vector", ARRAY(REAL)),
)
vectors = st.none() | st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1, max_size=4)
words = st.none() | st.text(st.characters(codec="utf-8", exclude_characters="\0"))


@pytest.fixture
def connection(catalog):
    with catalog.engine.begin() as opened:
        table.create(opened)
        yield opened


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.tuples(st.floats(), words, vectors), min_size=1, max_size=5))
def test_what_is_copied_in_is_what_psycopg_reads_with_null_for_nan(connection, rows):
    connection.execute(table.delete())
    numbers, texts, arrays = zip(*rows, strict=True)
    copy_in(connection, table, {"id": np.arange(len(rows)), "number": numbers, "words": texts, "vector": arrays})
    stored = driver(connection).execute("SELECT number, words, vector FROM sample ORDER BY id", binary=True).fetchall()
    assert stored == [(number if np.isfinite(number) else None, *rest) for number, *rest in rows]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.tuples(st.floats(), words), max_size=5))
def test_columns_are_what_psycopg_reads_in_the_order_asked(connection, rows):
    connection.execute(table.delete())
    matrix = np.random.default_rng(0).normal(size=(len(rows), 3)).astype(np.float32)
    numbers, texts = ([row[place] for row in rows] for place in (0, 1))
    copy_in(connection, table, {"id": np.arange(len(rows)), "number": numbers, "words": texts, "vector": matrix})
    query = select(table).where(table.c.words.is_distinct_from("100% other")).order_by(table.c.id.desc())
    found, expected = read_columns(connection, query), connection.execute(query).all()
    assert found["id"].tolist() == [row.id for row in expected]
    assert found["words"].tolist() == [row.words for row in expected]
    np.testing.assert_array_equal(found["number"], np.array([row.number for row in expected], float))
    np.testing.assert_array_equal(found["vector"].reshape(-1, 3), matrix[::-1])


def test_rows_of_every_type_arrive_whole_across_chunks(connection):
    kinds = {"small": SmallInteger, "whole": Integer, "truth": Boolean, "exact": Numeric(20), "facts": JSONB}
    columns = [Column(name, kind) for name, kind in (kinds | {"shape": ARRAY(Integer), "same": Text}).items()]
    (mixed := Table("mixed", MetaData(), *columns, Column("none", REAL))).create(connection)
    rows = [(-n, n, n % 3 == 0, 2**63 + n, {"n": n} if n % 2 else None, [n] * (n % 3), "é", None) for n in range(5003)]
    given = dict(zip(mixed.c.keys(), zip(*rows, strict=True), strict=True))
    arrays = {name: np.array(given[name]) for name in ("small", "whole", "truth")}
    copy_in(connection, mixed, given | arrays | {"same": "é", "none": np.nan})
    assert connection.execute(select(mixed).order_by("whole")).all() == rows
    with pytest.raises(OverflowError, match="small"), connection.begin_nested():
        copy_in(connection, mixed, {"small": np.array([2**15])})


def test_each_type_has_its_stand_in_for_null(connection):
    query = "VALUES (2::int2, true, 0.1::real, '', '{1,2}'::float8[]), (NULL, NULL, NULL, NULL, '{3,0.1}')"
    whole, truth, real, text, vectors = read_columns(connection, query).values()
    assert (whole.tolist(), truth.tolist(), text.tolist()) == ([2, -1], [True, False], ["", None])
    assert (whole.dtype, real.dtype) == (np.int64, np.float64)
    np.testing.assert_array_equal(real, [np.float32(0.1), np.nan])
    assert vectors.tolist() == [[1, 2], [3, 0.1]]


@pytest.mark.parametrize("second", ["NULL", "'{1}'", "'{1,2,3}'"])
def test_vectors_that_make_no_matrix_are_refused(connection, second):
    with pytest.raises(ValueError, match="one length"):
        read_columns(connection, f"VALUES ('{{1,2}}'::real[]), ({second})")


def test_a_null_in_a_vector_comes_as_nan(connection):
    (vectors,) = read_columns(connection, "VALUES ('{1,2}'::real[]), ('{NULL,4}')").values()
    np.testing.assert_array_equal(vectors, [[1, 2], [np.nan, 4]])


def test_upsert_counts_only_what_it_changes(connection):
    assert upsert(connection, table, {"id": [1, 2], "number": [1.0, None], "words": ["a", "b"]}) == 2
    assert upsert(connection, table, {"id": [1, 2, 3], "number": [5.0, None, 3.0]}) == 2
    assert upsert(connection, table, {"id": [1], "number": [7.0]}, update=False) == 0
    stored = connection.execute(select(table.c.number, table.c.words).order_by("id")).all()
    assert stored == [(5, "a"), (None, "b"), (3, None)]
