"""Named locks in the database. PostgreSQL frees them when their holder dies, so none can go stale."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, text

from catalog.messages import log

_KEY = "hashtextextended('morphcat ' || :name, 0)"


def lock_transaction(connection: Connection, name: str) -> None:
    """Wait for a lock, and hold it until the transaction ends."""
    connection.execute(text(f"SELECT pg_advisory_xact_lock({_KEY})"), {"name": name})


def try_lock_transaction(connection: Connection, name: str) -> bool:
    """Take a lock until the transaction ends if it is free, and say whether it was."""
    return bool(connection.scalar(text(f"SELECT pg_try_advisory_xact_lock({_KEY})"), {"name": name}))


def wait_until_free(connection: Connection, name: str, waiting_message: str) -> None:
    """Wait for whoever holds a lock, and keep it from being taken until the transaction ends. Others may do so too."""
    if not connection.scalar(text(f"SELECT pg_try_advisory_xact_lock_shared({_KEY})"), {"name": name}):
        log.info(waiting_message)
        connection.execute(text(f"SELECT pg_advisory_xact_lock_shared({_KEY})"), {"name": name})


@contextmanager
def held(engine: Engine, name: str, *, waiting_message: str | None = None) -> Iterator[bool]:
    """Hold a lock across many transactions, and yield whether it was got. With a message, say it and wait."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        try:
            got = connection.scalar(text(f"SELECT pg_try_advisory_lock({_KEY})"), {"name": name})
            if not got and waiting_message:
                log.info(waiting_message)
                connection.execute(text(f"SELECT pg_advisory_lock({_KEY})"), {"name": name})
                got = True
            yield bool(got)
        finally:
            connection.invalidate()  # closing the session frees the lock, whatever state the server is in
