"""morphcat from Python: ``connect``, every job, the functions of arrays, and their settings, flags and errors.

Each name is loaded on first use, so that a query does not wait for numba or matplotlib.
"""

import importlib.metadata as _metadata
import typing as _typing
from importlib.util import find_spec as _find_spec
from pathlib import Path as _Path

_PARTS = {"morphology": ["morphology"], "catalog": ["catalog"], "jobs.api": ["jobs", "ingest"]}  # and what each loads


def _load(part: str) -> _typing.Any:
    for package in _PARTS[part]:  # Python looks beside the user's script first, and these are everyday names
        found = (spec := _find_spec(package)) and spec.origin
        if found and _Path(found).resolve() != (_Path(__file__).parents[1] / package / "__init__.py").resolve():
            raise ImportError(
                f"{found} hides morphcat's own package {package!r}. Give yours another name, or run `python -P`."
            )
    return __import__(part, fromlist=["__all__"])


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
                return getattr(part, name)
        raise AttributeError(f"module 'morphcat' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return ["__version__", *__getattr__("__all__")]


__version__ = _metadata.version("morphcat")
