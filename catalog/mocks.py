"""Where mocks are kept: each set is a private catalog of its own, so that no query can mix them with real galaxies."""

import re
from pathlib import Path

from morphology.errors import InvalidInputError

FOLDER = "mocks"


def mock_names(home: Path) -> list[str]:
    return sorted(path.name for path in home.glob(f"{FOLDER}/[!.]*") if path.is_dir())


def mock_home(home: Path, name: str, *, must_exist: bool = False) -> Path:
    """The folder of a set of mocks, in that of its real catalog."""
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.+-]{0,59}", name)):
        raise InvalidInputError(f"Mocks are named with up to 60 letters, digits, dots and dashes, not {name!r}.")
    if must_exist and name not in (names := mock_names(home)):
        others = f"There are {', '.join(names)}." if names else "`morphcat mock` makes some."
        raise InvalidInputError(f"The catalog in {home} has no mocks named {name!r}. {others}")
    return home / FOLDER / name
