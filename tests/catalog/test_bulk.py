import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import ARRAY, REAL, BigInteger, Column, Double, MetaData, Table, Text, select

from catalog.bulk import copy_in, driver, read_columns, stream_columns, upsert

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


def test_streamed_chunks_join_up_to_the_rows_written(connection):
    matrix = np.random.default_rng(0).normal(size=(25, 3)).astype(np.float32)
    copy_in(connection, table, {"id": np.arange(25), "words": "100% same", "vector": matrix})
    chunks = list(stream_columns(connection, select(table).where(table.c.words.like("100%")).order_by("id"), rows=10))
    assert [len(chunk["id"]) for chunk in chunks] == [10, 10, 5]
    np.testing.assert_array_equal(np.concatenate([chunk["vector"] for chunk in chunks]), matrix)
    assert np.isnan(chunks[0]["number"]).all()
    assert read_columns(connection, select(table).where(table.c.id < 0))["id"].shape == (0,)


def test_upsert_counts_only_what_it_changes(connection):
    assert upsert(connection, table, {"id": [1, 2], "number": [1.0, None], "words": ["a", "b"]}) == 2
    assert upsert(connection, table, {"id": [1, 2, 3], "number": [5.0, None, 3.0]}) == 2
    assert upsert(connection, table, {"id": [1], "number": [7.0]}, update=False) == 0
    stored = connection.execute(select(table.c.number, table.c.words).order_by("id")).all()
    assert stored == [(5, "a"), (None, "b"), (3, None)]
