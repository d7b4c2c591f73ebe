"""Running a user's SQL, and describing its columns as the database does."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from importlib.metadata import version
from itertools import chain, count, islice
from typing import Any, NamedTuple, cast

import psycopg
from psycopg.pq.abc import PGresult
from psycopg.types.string import TextLoader
from sqlalchemy import Engine

from morphology.columns import DEC, FLAGS, RA, Description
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
_COMPOUND = {known.array_oid for known in _TYPES} | {_TYPES[name].oid for name in ("json", "jsonb")}
_MAIN, _ERROR = ";meta.main", "_err"


@dataclass(frozen=True, slots=True, kw_only=True)
class ResultColumn:
    name: str
    dtype: str  # NumPy's name, or "string"
    description: str
    unit: str = ""
    ucd: str = ""
    is_vector: bool = False  # an array of floats
    is_compound: bool = False  # any array, or JSON
    error: str = ""  # the column that holds its error
    rounded_by: str = ""  # that column or, in an error, itself

    @property
    def is_flags(self) -> bool:
        return self.ucd == FLAGS.ucd and self.dtype == "int64"

    @property
    def is_position(self) -> bool:
        return self.ucd.startswith((RA.ucd, DEC.ucd))

    @property
    def astropy_notes(self) -> dict[str, Any]:
        """Those of its unit, description and UCD that it has, named as in an astropy column and an ECSV header."""
        notes = {"unit": self.unit, "description": self.description, "meta": self.ucd and {"ucd": self.ucd}}
        return {key: note for key, note in notes.items() if note}


class _Origin(NamedTuple):
    """The column of a table or view that a result's is taken from. All is blank for a computed one."""

    relation: int
    name: str
    comment: str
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
        statement = psycopg.ClientCursor(raw).mogrify(query, parameters)
        with result_of(raw, statement, provenance_of(raw, statement), write=write) as result:
            yield result


@contextmanager
def result_of(
    raw: psycopg.Connection, statement: str, provenance: dict[str, Any], *, write: bool = False
) -> Iterator[Result]:
    """The same, within the caller's transaction."""
    with raw.cursor() as cursor:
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
        origins = _origins(raw, shape)
        with closing(rows):
            first = list(islice(rows, BATCH_ROWS))
            columns = _columns(shape, origins, first)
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


def _origins(raw: psycopg.Connection, shape: PGresult) -> list[_Origin]:
    query = """
        SELECT relation, coalesce(attname, ''), coalesce(col_description(relation, place), ''), coalesce(unit, ''),
            coalesce(ucd, '')
        FROM unnest(%s::oid[], %s::int[]) WITH ORDINALITY AS origin (relation, place, rank)
        LEFT JOIN pg_class c ON c.oid = relation AND relnamespace = 'morphcat'::regnamespace
        LEFT JOIN pg_attribute ON (attrelid, attnum) = (c.oid, place), column_facts(relname::text, attname::text)
        ORDER BY rank
    """
    places = range(shape.nfields)
    origins = [shape.ftable(i) for i in places], [shape.ftablecol(i) for i in places]
    return [_Origin(*row) for row in raw.execute(query, origins)]


def _columns(shape: PGresult, origins: list[_Origin], first: list[TextRow]) -> list[ResultColumn]:
    columns: dict[str, ResultColumn] = {}
    headings = [(shape.fname(i) or b"").decode() for i in range(shape.nfields)]
    for i, (origin, given) in enumerate(zip(origins, headings, strict=True)):
        oid, ucd = shape.ftype(i), origin.ucd
        if any(earlier.ucd == ucd for earlier in columns.values()):
            ucd = ucd.removesuffix(_MAIN)
        name = next(free for n in count(1) if (free := f"{given}_{n}" if n > 1 else given) not in columns)
        dtype = _DTYPES.get(oid) or _VECTOR_DTYPES.get(oid, "string")
        if oid == _NUMERIC and _TYPES["numeric"].get_scale(shape.fmod(i)) != 0 and _fit_floats(first, i):
            dtype = "float64"  # such as an average; an ID too long for a float or an int64 stays text
        columns[name] = ResultColumn(
            name=name,
            dtype=dtype,
            description=origin.comment,
            unit=origin.unit,
            ucd=ucd,
            is_vector=oid in _VECTOR_DTYPES,
            is_compound=oid in _COMPOUND,
        )
    return _paired(list(columns.values()), origins, headings)


def _paired(columns: list[ResultColumn], origins: list[_Origin], headings: list[str]) -> list[ResultColumn]:
    """Find each value's error: the column headed NAME_err, or else the one that its table declares as its error.

    A heading or an origin that occurs twice, as in a self-join, could be of either galaxy, and so pairs with nothing.
    """
    floats = [i for i, column in enumerate(columns) if column.dtype.startswith("float") and not column.is_vector]
    headed, taken = Counter(headings), Counter(origins)
    by_heading = {headings[i]: i for i in floats if headed[headings[i]] == 1}
    by_origin = {origins[i][:2]: i for i in floats if origins[i].ucd and taken[origins[i]] == 1}
    pairs = [(by_heading.get(name.removesuffix(_ERROR)), i) for name, i in by_heading.items()]
    pairs += [
        (by_origin.get((relation, name.replace(_ERROR, ""))), i)
        for (relation, name), i in by_origin.items()
        if origins[i].ucd.startswith("stat.error")
    ]
    for value, error in pairs:
        if value is not None and value != error and not (columns[value].rounded_by or columns[error].rounded_by):
            name = columns[error].name
            columns[value] = replace(columns[value], error=name, rounded_by=name)
            columns[error] = replace(columns[error], rounded_by=name)
    return columns


def described(column: ResultColumn, description: Description) -> ResultColumn:
    """A computed column, with what its maker knows of it."""
    return replace(column, description=description.comment, unit=description.nature.unit, ucd=description.nature.ucd)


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
