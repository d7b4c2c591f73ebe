"""Named locks in the database. PostgreSQL frees them when their holder dies, so none can go stale."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, text

from catalog.messages import log


def lock_transaction(connection: Connection, name: str, waiting_message: str = "", *, shared: bool = False) -> None:
    """Wait for a lock, and hold it until the transaction ends. Many may hold a ``shared`` one at once."""
    _wait(connection, "advisory_xact_lock" + "_shared" * shared, name, waiting_message)


def try_lock_transaction(connection: Connection, name: str) -> bool:
    """Take a lock until the transaction ends if it is free, and say whether it was."""
    return _call(connection, "try_advisory_xact_lock", name)


@contextmanager
def held(engine: Engine, name: str, *, waiting_message: str = "", shared: bool = False) -> Iterator[bool]:
    """Hold a lock across many transactions, and yield whether it was got. With a message, say it and wait."""
    lock = "advisory_lock" + "_shared" * shared
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        try:
            if waiting_message:
                _wait(connection, lock, name, waiting_message)
            yield _call(connection, f"try_{lock}", name)  # which its holder always gets
        finally:
            connection.invalidate()  # closing the session frees the lock, whatever state the server is in


def _wait(connection: Connection, lock: str, name: str, message: str) -> None:
    if message and not _call(connection, f"try_{lock}", name):
        log.info(message)
    _call(connection, lock, name)


def _call(connection: Connection, function: str, name: str) -> bool:
    return bool(
        connection.scalar(text(f"SELECT pg_{function}(hashtextextended('morphcat ' || :name, 0))"), {"name": name})
    )
