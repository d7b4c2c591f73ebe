"""Running a user's SQL condition on galaxy_summary, where it can change nothing and cannot run for long.

A read-only transaction is not enough: it lets a query change settings, take locks, end other sessions and, for the
owner of a private catalog, write files. PostgreSQL marks every such function as volatile, so they are all refused.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import psycopg
from sqlalchemy import Connection, Engine

from catalog.bulk import driver
from catalog.reading import Ids, read_ids
from morphology.errors import InvalidInputError
from morphology.models.errors import NotEnoughDataError

LOOK_LIMIT_S = 20.0  # for a page or a picture, which someone is waiting to see
JOB_LIMIT_S = 3600.0  # for a fit or a removal, which may be scheduled and so have no one to stop it
MAX_CONDITION_LENGTH = 20_000

_QUERY = "SELECT galaxy_id FROM galaxy_summary WHERE\n{}\n"
# A view keeps its query as PostgreSQL parsed it, with the number of each function that a call, cast or operator names.
_WANTED = "condition on the columns of galaxy_summary, such as c1 > 0.7"
_VOLATILE_CALLS = r"""
    SELECT DISTINCT proname
    FROM pg_rewrite, regexp_matches(ev_action::text, ':\w*(?:funcid|fnoid) (\d+)', 'g') AS called
    JOIN pg_proc ON pg_proc.oid = called[1]::oid
    WHERE ev_class = 'pg_temp.condition'::regclass AND provolatile = 'v'
    AND (proname, pronamespace) <> ('random', 'pg_catalog'::regnamespace) ORDER BY 1
"""


def matching_galaxies(connection: Connection, condition: str, time_limit_s: float = LOOK_LIMIT_S) -> Ids:
    """The galaxy_id of each galaxy that meets a condition, which may end in ORDER BY and LIMIT."""
    check_condition(connection.engine, condition)
    with limited(connection, time_limit_s) as raw:
        raw.execute("SET LOCAL transaction_read_only = on")
        return read_ids(connection, _QUERY.format(condition.rstrip("; \t\r\n")))


def required_galaxies(connection: Connection, condition: str) -> Ids:
    """The same, for a job that has nothing to do without any."""
    if not len(found := matching_galaxies(connection, condition, JOB_LIMIT_S)):
        raise NotEnoughDataError(f"No galaxy meets --where {condition!r}. Try the condition on galaxy_summary in SQL.")
    return found


def check_condition(engine: Engine, condition: str) -> None:
    """Refuse what is not one condition, or calls a function that can change something. Nothing in it is run."""
    check_text(condition)
    check_query(engine, _QUERY.format(condition))


def check_text(text: str, option: str = "--where") -> None:
    if not isinstance(text, str):
        raise InvalidInputError(f"{option} is {text!r}; give it as SQL, in a string.")
    if not text.strip():
        example = 'a condition such as "redshift < 0.05"' if option == "--where" else "an expression"
        raise InvalidInputError(f"{option} is empty. Give {example}, or leave it out.")
    if len(text) > MAX_CONDITION_LENGTH or "\0" in text:
        raise InvalidInputError(f"An SQL condition is at most {MAX_CONDITION_LENGTH:,} characters of plain text.")


@lru_cache(maxsize=64)
def check_query(engine: Engine, query: str, expression: str | None = None) -> None:
    """The same, for a whole query that holds a user's text."""
    with engine.connect() as connection, limited(connection, LOOK_LIMIT_S, expression) as raw:
        # A binary result needs the extended protocol, which takes only one statement.
        raw.execute(f"CREATE TEMPORARY VIEW condition AS {query}".encode(), binary=True)
        if refused := [name for (name,) in raw.execute(_VOLATILE_CALLS)]:
            raise InvalidInputError(
                f"An SQL condition may only read, so it cannot call {', '.join(refused)}: PostgreSQL marks it as "
                "volatile. A function of your own that only reads can be declared STABLE."
            )


@contextmanager
def limited(connection: Connection, time_limit_s: float, expression: str | None = None) -> Iterator[psycopg.Connection]:
    """A part of the transaction that is always rolled back. Errors blame ``expression``, or else the condition."""
    raw, subject = driver(connection), expression or "The SQL condition"
    wanted = "expression on the columns of galaxy_summary" if expression else _WANTED
    try:
        with raw.transaction(force_rollback=True):
            raw.execute(f"SET LOCAL statement_timeout = {round(1000 * time_limit_s)}".encode())
            yield raw
    except psycopg.errors.QueryCanceled:
        raise InvalidInputError(
            f"{subject} was stopped at its limit of {time_limit_s:,g} seconds. Make it simpler, or store "
            "its answer in a table with `morphcat sql --write` and refer to that."
        ) from None
    except psycopg.Error as error:
        if raw.broken:
            raise
        hint = error.diag.message_hint or f"Give one {wanted}."
        raise InvalidInputError(f"{subject} failed: {error.diag.message_primary}. {hint}") from None
