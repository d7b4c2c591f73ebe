"""Writing functions and triggers."""

from catalog.server.address import SCHEMA

BY_USER = "pg_trigger_depth() = 0"
"""True of a statement that neither a trigger nor a foreign key's cascade made."""

LOCK_GALAXIES = "pg_advisory_xact_lock(hashtextextended('morphcat galaxies', 0))"  # as catalog.locks takes it

_ROWS = {"insert": "NEW TABLE AS changed", "delete": "OLD TABLE AS changed"}
_ROWS["update"] = "OLD TABLE AS earlier NEW TABLE AS changed"


def function(signature: str, body: str, declare: str = "", returns: str = "void") -> str:
    """Each call is planned afresh, since it may concern one galaxy or a whole survey."""
    return f"""
        CREATE FUNCTION {signature} RETURNS {returns} LANGUAGE plpgsql
        SET search_path = {SCHEMA} SET plan_cache_mode = force_custom_plan SET jit = off
        AS $$ DECLARE {declare} BEGIN {body} END $$
    """


def trigger_function(name: str, body: str, declare: str = "") -> str:
    return function(f"{name}()", f"{body} RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;", declare, "trigger")


def trigger(name: str, event: str, table: str, call: str, *, when: str = "true", each: str = "STATEMENT") -> str:
    return f"CREATE TRIGGER {name} {event} ON {table} FOR EACH {each} WHEN ({when}) EXECUTE FUNCTION {call}"


def after(event: str, table: str, call: str, *, name: str = "after", when: str = "true") -> str:
    """A trigger that sees the statement's rows as ``changed``, and an update's former rows as ``earlier``."""
    rows = f"REFERENCING {_ROWS[event]}" if event in _ROWS else ""
    return trigger(f"{name}_{event}", f"AFTER {event}", f"{table} {rows}", call, when=when)
