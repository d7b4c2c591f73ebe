"""Running a user's SQL condition on galaxy_summary, where it can change nothing and cannot run for long.

A read-only transaction is not enough: it lets a query change settings, take locks, end other sessions and, for the
owner of a private catalog, write files. PostgreSQL marks every such function as volatile, so they are all refused.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import psycopg
from numpy.typing import NDArray
from sqlalchemy import Engine

from catalog.bulk import driver
from morphology.errors import InvalidInputError

TIME_LIMIT_S = 20.0
MAX_CONDITION_LENGTH = 20_000

_QUERY = "SELECT galaxy_id FROM galaxy_summary WHERE\n{}\n"
# A view keeps its query as PostgreSQL parsed it, with the number of each function that a call, cast or operator names.
_VOLATILE_CALLS = r"""
    SELECT DISTINCT proname
    FROM pg_rewrite, regexp_matches(ev_action::text, ':\w*(?:funcid|fnoid) (\d+)', 'g') AS called
    JOIN pg_proc ON pg_proc.oid = called[1]::oid
    WHERE ev_class = 'pg_temp.condition'::regclass AND provolatile = 'v'
    AND (proname, pronamespace) <> ('random', 'pg_catalog'::regnamespace) ORDER BY 1
"""


def matching_galaxies(engine: Engine, condition: str) -> NDArray[np.int64]:
    """The galaxy_id of each galaxy that meets a condition, which may end in ORDER BY and LIMIT."""
    check_condition(engine, condition)
    with _limited(engine) as raw:
        raw.execute("SET TRANSACTION READ ONLY")
        query = (
            f"SELECT string_agg(int8send(galaxy_id::bigint), '') FROM ({_QUERY.format(condition.rstrip('; '))}) AS q"
        )
        ((packed,),) = raw.execute(query.encode(), binary=True)
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)


@lru_cache(maxsize=64)
def check_condition(engine: Engine, condition: str) -> None:
    """Refuse what is not one condition, or calls a function that can change something. Nothing in it is run."""
    if len(condition) > MAX_CONDITION_LENGTH or "\0" in condition:
        raise InvalidInputError(f"An SQL condition is at most {MAX_CONDITION_LENGTH:,} characters of plain text.")
    with _limited(engine) as raw:
        # A binary result needs the extended protocol, which takes only one statement.
        raw.execute(f"CREATE TEMPORARY VIEW condition AS {_QUERY.format(condition)}".encode(), binary=True)
        if refused := [name for (name,) in raw.execute(_VOLATILE_CALLS)]:
            raise InvalidInputError(
                f"An SQL condition may only read, so it cannot call {', '.join(refused)}: PostgreSQL marks it as "
                "volatile. A function of your own that only reads can be declared STABLE."
            )


@contextmanager
def _limited(engine: Engine) -> Iterator[psycopg.Connection]:
    """A transaction that is always rolled back."""
    with engine.connect() as connection:
        raw = driver(connection)
        raw.execute(f"SET LOCAL statement_timeout = {round(1000 * TIME_LIMIT_S)}".encode())
        try:
            yield raw
        except psycopg.errors.QueryCanceled:
            raise InvalidInputError(
                f"The SQL condition was stopped at its limit of {TIME_LIMIT_S:g} seconds. Make it simpler, or store "
                "its answer in a table with `morphcat sql --write` and refer to that."
            ) from None
        except psycopg.Error as error:
            if raw.broken:
                raise
            hint = error.diag.message_hint or "Give one condition on the columns of galaxy_summary, such as c1 > 0.7."
            raise InvalidInputError(f"The SQL condition failed: {error.diag.message_primary}. {hint}") from None
