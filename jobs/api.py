"""Every command as one call, for scripts, notebooks and the command line. All but ``demo`` take the catalog first.

They are listed in api.pyi, and each is loaded on first use. lazy_loader cannot, as some are in other packages.
"""

import ast
from importlib import import_module
from pathlib import Path

_IMPORTS = ast.parse(Path(__file__).with_suffix(".pyi").read_text()).body
_HOMES = {alias.name: line.module for line in _IMPORTS for alias in line.names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
