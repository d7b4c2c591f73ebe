"""morphcat from Python: ``connect``, every job, the functions of arrays, and their settings, flags and errors.

Each name is loaded on first use, so that a query does not wait for numba or matplotlib.
"""

import importlib.metadata as _metadata
import sys as _sys
import typing as _typing
from importlib.util import find_spec as _find_spec
from pathlib import Path as _Path

_PARTS = ("morphology", "catalog", "jobs.api")


def _hidden(package: str) -> ImportError | None:
    """Python looks beside the user's script first, and ours are everyday names."""
    found = (spec := _find_spec(package)) and spec.origin
    if not found or _Path(found).resolve() == (_Path(__file__).parents[1] / package / "__init__.py").resolve():
        return None
    return ImportError(
        f"{found} hides morphcat's own package {package!r}. Give yours another name, or run `python -P`."
    )


def _load(part: str) -> _typing.Any:
    if error := _hidden(part.partition(".")[0]):
        raise error
    return __import__(part, fromlist=["__all__"])


def _take(part: _typing.Any, name: str) -> object:
    """Only some jobs import ``ingest``. A user's module of that name is kept out of reach to find out which."""
    if not (error := _hidden("ingest")):
        return getattr(part, name)
    theirs = _sys.modules.get("ingest")
    _sys.modules["ingest"] = None  # type: ignore[assignment]
    try:
        return getattr(part, name)
    except ImportError as failure:
        raise error if (failure.name or "").partition(".")[0] == "ingest" else failure from None
    finally:
        del _sys.modules["ingest"]
        if theirs:
            _sys.modules["ingest"] = theirs


if _typing.TYPE_CHECKING:
    from catalog import *  # noqa: F403
    from jobs.api import *  # noqa: F403
    from morphology import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        parts = map(_load, _PARTS)
        if name == "__all__":
            return sorted(public for part in parts for public in part.__all__)
        for part in () if name.startswith("_") else parts:
            if name in part.__all__:
                return _take(part, name)
        raise AttributeError(f"module 'morphcat' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return ["__version__", *__getattr__("__all__")]


__version__ = _metadata.version("morphcat")
