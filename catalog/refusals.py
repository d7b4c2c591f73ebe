"""The record of what ingest could not use, which `status` lists."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, any_, delete, func
from sqlalchemy.dialects.postgresql import insert

from catalog.schema.galaxies import ingest_failure


def record_refusals(connection: Connection, origin: str, reasons: Mapping[str, str]) -> None:
    """Keep the reason for each item, a galaxy or a row, that could not be read from ``origin``."""
    if not reasons:
        return
    statement = insert(ingest_failure)
    again = {"reason": statement.excluded.reason, "attempts": ingest_failure.c.attempts + 1, "failed_at": func.now()}
    connection.execute(
        statement.on_conflict_do_update(index_elements=["origin", "item"], set_=again),
        [{"origin": origin, "item": _storable(item), "reason": _storable(why)} for item, why in reasons.items()],
    )


def clear_refusals(connection: Connection, origin: str, items: Collection[str] | None = None) -> None:
    """Forget these items of ``origin``, or all of them."""
    statement = delete(ingest_failure).where(ingest_failure.c.origin == origin)
    if items is not None:
        statement = statement.where(ingest_failure.c.item == any_(list(items)))  # type: ignore[arg-type]
    connection.execute(statement)


def _storable(words: str) -> str:
    return words.replace("\0", "\N{REPLACEMENT CHARACTER}")[:600]
