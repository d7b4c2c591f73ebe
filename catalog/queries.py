"""Running a user's SQL, and describing its columns as the database does."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from importlib.metadata import version
from itertools import chain, count, islice
from typing import Any, cast

import psycopg
from psycopg.pq.abc import PGresult
from psycopg.types.string import TextLoader
from sqlalchemy import Engine

from morphology.errors import InvalidInputError

Parameters = Sequence[Any] | Mapping[str, Any] | None
TextRow = tuple[str | None, ...]

BATCH_ROWS = 5000
_STATEMENTS_OWN_FAULTS = ("54", "55")  # the classes of SQLSTATE for a limit, and for such as a view that is read-only
_TYPES = psycopg.postgres.types
_NUMERIC = _TYPES["numeric"].oid
_SCALARS = {"bool": "bool", "int2": "int16", "int4": "int32", "int8": "int64", "float4": "float32", "float8": "float64"}
_DTYPES = {_TYPES[name].oid: dtype for name, dtype in _SCALARS.items()}
_VECTOR_DTYPES = {_TYPES[name].array_oid: _SCALARS[name] for name in ("float4", "float8")}


@dataclass(frozen=True, slots=True, kw_only=True)
class ResultColumn:
    name: str
    dtype: str  # NumPy's name, or "string"
    is_vector: bool
    description: str
    unit: str
    ucd: str


@dataclass(slots=True, kw_only=True)
class Result:
    """Values come as PostgreSQL writes them, which is exact, with None for NULL."""

    columns: list[ResultColumn]
    provenance: dict[str, Any]
    source: Iterator[list[TextRow]]
    rows_read: int = 0

    def batches(self) -> Iterator[list[TextRow]]:
        for batch in self.source:
            self.rows_read += len(batch)
            yield batch


@contextmanager
def run_query(engine: Engine, query: str, parameters: Parameters = None, *, write: bool = False) -> Iterator[Result]:
    """Run one read-only statement and stream its rows, or with ``write`` commit any statements."""
    with engine.begin() as connection, _naming_the_fault():
        raw = cast(psycopg.Connection, connection.connection.driver_connection)
        raw.execute(f"SET TRANSACTION ISOLATION LEVEL {'READ COMMITTED' if write else 'REPEATABLE READ, READ ONLY'}")
        provenance = provenance_of(raw, statement := psycopg.ClientCursor(raw).mogrify(query, parameters))
        cursor = raw.cursor()
        for oid in chain.from_iterable((known.oid, known.array_oid) for known in _TYPES):
            cursor.adapters.register_loader(oid, TextLoader)
        rows: Any
        if write:
            cursor.execute(statement.encode())
            while cursor.nextset():
                pass
            shape = cast(PGresult, cursor.pgresult)
            rows = (row for row in (cursor if shape.nfields else ()))
        else:
            shape = shape_of(raw, statement)
            if not shape.nfields:
                cursor.execute(statement.encode())  # for PostgreSQL's own account of why it will not
                raise InvalidInputError("That statement gives no rows. To change the catalog, add --write.")
            chunk = BATCH_ROWS if psycopg.capabilities.has_stream_chunked() else 1
            rows = cursor.stream(statement.encode(), size=chunk)
        notes = _notes(raw, shape)
        with closing(rows):
            first = list(islice(rows, BATCH_ROWS))
            columns = _columns(shape, notes, first)
            rest = iter(lambda: list(islice(rows, BATCH_ROWS)), [])
            yield Result(columns=columns, provenance=provenance, source=chain([first], _exact(shape, columns, rest)))


@contextmanager
def _naming_the_fault() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.ReadOnlySqlTransaction as error:
        raise InvalidInputError(f"{error}. Queries are read-only; `morphcat sql --write` lifts that.") from error
    except (psycopg.errors.UndefinedColumn, psycopg.errors.UndefinedTable) as error:
        raise InvalidInputError(f"{error}\n`morphcat sql --describe [TABLE]` lists tables and columns.") from error
    except psycopg.Error as error:
        if isinstance(error, psycopg.OperationalError) and (error.sqlstate or "")[:2] not in _STATEMENTS_OWN_FAULTS:
            raise
        raise InvalidInputError(str(error)) from error


def shape_of(raw: psycopg.Connection, statement: str) -> PGresult:
    """The columns that a statement will give. Preparing also refuses a second one, which could end the transaction."""
    prepared = raw.pgconn.prepare(b"", statement.encode())
    if prepared.status != psycopg.pq.ExecStatus.COMMAND_OK:
        raise psycopg.errors.error_from_result(prepared)
    return raw.pgconn.describe_prepared(b"")


def dtype_of(shape: PGresult, place: int) -> str:
    """NumPy's name for a column of single numbers or truths, and "string" for any other."""
    return "float64" if shape.ftype(place) == _NUMERIC else _DTYPES.get(shape.ftype(place), "string")


def _notes(raw: psycopg.Connection, shape: PGresult) -> list[tuple[str, str, str]]:
    """The comment, unit and UCD of each column that comes straight from a table or a view."""
    query = """
        SELECT coalesce(col_description(relation, place), ''), coalesce(unit, ''), coalesce(ucd, '')
        FROM unnest(%s::oid[], %s::int[]) WITH ORDINALITY AS origin (relation, place, rank)
        LEFT JOIN pg_class c ON c.oid = relation AND relnamespace = 'morphcat'::regnamespace
        LEFT JOIN pg_attribute ON (attrelid, attnum) = (c.oid, place), column_facts(relname::text, attname::text)
        ORDER BY rank
    """
    places = range(shape.nfields)
    origins = [shape.ftable(i) for i in places], [shape.ftablecol(i) for i in places]
    return raw.execute(query, origins).fetchall()


def _columns(shape: PGresult, notes: list[tuple[str, str, str]], first: list[TextRow]) -> list[ResultColumn]:
    columns: dict[str, ResultColumn] = {}
    for i, (comment, unit, ucd) in enumerate(notes):
        oid, given = shape.ftype(i), (shape.fname(i) or b"").decode()
        name = next(free for n in count(1) if (free := f"{given}_{n}" if n > 1 else given) not in columns)
        dtype = _DTYPES.get(oid) or _VECTOR_DTYPES.get(oid, "string")
        if oid == _NUMERIC and _TYPES["numeric"].get_scale(shape.fmod(i)) != 0 and _fit_floats(first, i):
            dtype = "float64"  # such as an average; an ID too long for a float or an int64 stays text
        columns[name] = ResultColumn(
            name=name, dtype=dtype, is_vector=oid in _VECTOR_DTYPES, description=comment, unit=unit, ucd=ucd
        )
    return list(columns.values())


def _fit_floats(rows: list[TextRow], i: int) -> bool:
    return not any((text := row[i]) and text.lstrip("-").isdecimal() and abs(Decimal(text)) > 2**53 for row in rows)


def _exact(shape: PGresult, columns: list[ResultColumn], batches: Iterator[list[TextRow]]) -> Iterator[list[TextRow]]:
    at_risk = [i for i, column in enumerate(columns) if shape.ftype(i) == _NUMERIC and column.dtype == "float64"]
    for batch in batches:
        for i in at_risk:
            if not _fit_floats(batch, i):
                raise InvalidInputError(f"Column {columns[i].name} holds integers too long for a float: add ::text.")
        yield batch


def provenance_of(raw: psycopg.Connection, statement: str) -> dict[str, Any]:
    runs = "SELECT kind, name, algorithm_version, settings FROM run WHERE is_current ORDER BY kind"
    return {
        "query": statement,
        "morphcat": version("morphcat"),
        "date": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"),
        "simulated": any(simulated for (simulated,) in raw.execute("SELECT simulated FROM galaxy LIMIT 1")),
        "current_runs": {
            kind: {"name": name, "algorithm_version": algorithm, "settings": settings}
            for kind, name, algorithm, settings in raw.execute(runs)
        },
    }
