"""What a page's script sends."""

from typing import Any

from flask import abort, request


def sent(**kinds: type) -> dict[str, Any]:
    """The request's JSON object, which must have a value of each of these types."""
    try:
        given = request.get_json(silent=True)
    except RecursionError:
        given = None
    if not (isinstance(given, dict) and all(isinstance(given.get(name), kind) for name, kind in kinds.items())):
        abort(400, f"The request must be a JSON object with {', '.join(kinds)}.")
    return given
