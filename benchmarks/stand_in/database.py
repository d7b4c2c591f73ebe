"""SkyServer's tables in SQLite, and the running of T-SQL on them."""

import csv
import math
import sqlite3
from collections import defaultdict
from functools import cache, lru_cache

import sqlglot
from sqlglot import exp

from benchmarks.shared_data import DATA

VIEWS = {
    "PhotoObj": "PhotoObjAll WHERE mode IN (1, 2)",
    "PhotoPrimary": "PhotoObjAll WHERE mode = 1",
    "Galaxy": "PhotoObjAll WHERE mode = 1 AND type = 3",
    "SpecObj": "SpecObjAll WHERE sciencePrimary = 1",
}
INDEXES = {
    "Field": ["fieldID"],
    "PhotoObjAll": ["objID"],
    "PhotoObjDR7": ["dr7objID", "dr8objID"],
    "SpecObjAll": ["specObjID", "bestObjID"],
    "galSpecExtra": ["specObjID"],
    "galSpecIndx": ["specObjID"],
    "galSpecLine": ["specObjID"],
    "stellarMassFSPSGranEarlyDust": ["specObjID"],
    "zooSpec": ["objid", "dr7objid"],
    "zoo2MainSpecz": ["dr8objid"],
}
LARGEST_BIGINT = 2**63 - 1


class QueryError(Exception):
    """SQL Server would refuse the query. The text is its message, as nearly as is known."""


@cache
def schema():
    """The SQL Server type of each column, by table."""
    tables = defaultdict(dict)
    with (DATA / "skyserver" / "columns.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            tables[row["table"]][row["column"]] = row["type"]
    return dict(tables)


def connect():
    """An empty database that has SkyServer's functions."""
    database = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
    database.create_function("fDistanceArcMinEq", 4, distance_arcmin, deterministic=True)
    # Python's logarithm, like SQL Server's and unlike SQLite's, fails on a number that is not positive.
    database.create_function("log", 2, lambda base, x: None if x is None else math.log(x, base), deterministic=True)
    return database


def create_tables(database):
    for table, columns in schema().items():
        definitions = ", ".join(f'"{name}" {_sqlite_type(name, kind)}' for name, kind in columns.items())
        database.execute(f"CREATE TABLE {table} ({definitions})")
        for column in INDEXES.get(table, ()):
            database.execute(f"CREATE INDEX {table}_{column} ON {table} ({column})")
    for view, source in VIEWS.items():
        database.execute(f"CREATE VIEW {view} AS SELECT * FROM {source}")


def insert(database, table, **values):
    """Add a row. SkyServer prints a ``real`` to seven digits, so it is kept to seven."""
    for name, value in values.items():
        if schema()[table][name] == "real":
            values[name] = float(f"{value:.7g}")
        elif name.lower() == "specobjid":
            values[name] = str(value)
    database.execute(
        f"INSERT INTO {table} ({','.join(values)}) VALUES ({','.join('?' * len(values))})", [*values.values()]
    )


def run(database, query, row_limit):
    """The column names and rows of a T-SQL query. Rows past the limit are dropped without a word."""
    if not query.lstrip().lower().startswith("select ") or ";" in query:
        raise QueryError("error: must be a select statement")
    try:
        cursor = database.execute(_translated(query))
        return [column[0] for column in cursor.description], cursor.fetchmany(row_limit)
    except sqlglot.errors.SqlglotError as error:
        raise QueryError(f"Incorrect syntax: {str(error).splitlines()[0]}") from error
    except sqlite3.Error as error:
        message = str(error).replace("no such column:", "Invalid column name")
        message = message.replace("no such table:", "Invalid object name")
        raise QueryError(
            message.replace("user-defined function raised exception", "An invalid floating point operation")
        ) from error


def distance_arcmin(ra1, dec1, ra2, dec2):
    ra1, dec1, ra2, dec2 = map(math.radians, (ra1, dec1, ra2, dec2))
    haversine = math.sin((dec1 - dec2) / 2) ** 2 + math.cos(dec1) * math.cos(dec2) * math.sin((ra1 - ra2) / 2) ** 2
    return 120 * math.degrees(math.asin(math.sqrt(haversine)))


def _sqlite_type(name, kind):
    if name.lower() == "specobjid":
        return "TEXT"  # SQLite has no integer of 20 digits
    if kind.endswith("int"):
        return "INTEGER"
    return "REAL" if kind in ("real", "float") else "TEXT COLLATE NOCASE"


@lru_cache(maxsize=500)
def _translated(query):
    return sqlglot.parse_one(query, read="tsql").transform(_for_sqlite, copy=False).sql("sqlite", copy=False)


def _for_sqlite(node):
    """Write out SkyServer's own functions, and refuse what SQLite would take and SQL Server would not."""
    if isinstance(node, exp.Literal) and node.is_int and int(node.name) > LARGEST_BIGINT:
        return exp.Literal.string(node.name)
    if isinstance(node, exp.Subquery) and isinstance(node.parent, exp.From | exp.Join):
        if not node.alias:
            raise QueryError("Incorrect syntax: a derived table needs a name")
        if node.this.args.get("order") and not node.this.args.get("limit"):
            raise QueryError("The ORDER BY clause is invalid in derived tables, unless TOP is also specified")
    if isinstance(node, exp.Order):
        sorted_by = [term.this.sql().lower() for term in node.expressions]
        if len(set(sorted_by)) < len(sorted_by):
            raise QueryError("A column has been specified more than once in the order by list.")
    if isinstance(node, exp.AggFunc) and node.find(exp.Select):
        raise QueryError("Cannot perform an aggregate function on an expression containing a subquery")
    if isinstance(node, exp.Table) and _calls(node.this, "fGetNearbyObjEq"):
        return _nearby(*node.this.expressions).subquery(node.alias)
    if isinstance(node, exp.Dot) and _calls(node.expression, "fGetNearestObjIdEq"):
        nearby = _nearby(*node.expression.expressions).sql("sqlite")
        return sqlglot.parse_one(f"(SELECT objID FROM ({nearby}) ORDER BY distance LIMIT 1)", read="sqlite")
    if isinstance(node, exp.Dot) and _calls(node.expression, "fDistanceArcMinEq"):
        return node.expression
    return node


def _calls(node, function):
    return isinstance(node, exp.Anonymous) and node.name.lower() == function.lower()


def _nearby(ra, dec, radius):
    distance = f"fDistanceArcMinEq({ra.sql()}, {dec.sql()}, near.ra, near.dec)"
    columns = f"objID, run, camcol, field, rerun, type, cx, cy, cz, htmID, {distance} AS distance"
    return sqlglot.parse_one(
        f"SELECT {columns} FROM PhotoPrimary near WHERE {distance} < {radius.sql()}", read="sqlite"
    )
