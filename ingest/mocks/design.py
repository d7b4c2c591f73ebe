"""What a set of mocks is to be."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from math import nan
from numbers import Real
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from catalog.bulk import upsert
from catalog.schema.mocks import mock_design
from ingest.files.fits_files import NO_FILE, FileRef
from ingest.files.options import checked_value
from ingest.files.rows import FILES, NUMBERS, REDSHIFT_RANGE
from morphology.checks import require_number
from morphology.errors import InvalidInputError
from morphology.sersic.law import MAX_INDEX, MIN_INDEX

Range = tuple[float, float]

MAX_COUNT = 1_000_000
DRAWN_LIMITS = {
    "mag": (-10, 50),
    "re": (1e-4, 3600),
    "n": (MIN_INDEX, MAX_INDEX),
    "q": (0.05, 1),
    "bulge_to_total": (0, 1),
}
_RANGES = DRAWN_LIMITS | {"to_redshift": (1e-4, REDSHIFT_RANGE[1])}
_FIRST_OPTIONS = "first_options.json"


@dataclass(frozen=True, slots=True, kw_only=True)
class Design:
    """The options of ``mock``, as they are stored."""

    count: int = 0  # until it is settled
    seed: int = 0
    mag: Range = (nan, nan)
    re: Range = (nan, nan)
    n: Range = (0.5, 6.0)
    q: Range = (0.2, 1.0)
    bulge_to_total: Range | None = None
    colours: dict[str, float] = field(default_factory=dict)
    to_redshift: Range | None = None
    redshift: float | None = None
    where: str | None = None
    band: str | None = None
    cutout_size: float | None = None
    mosaic: dict[str, Any] = field(default_factory=dict)  # ``image``, and the options of ingest that describe it


def store_design(connection: Connection, design: Design) -> None:
    options = _bearing_on(design)
    upsert(connection, mock_design, {"option": list(options), "value": list(options.values())})


def stored_options(connection: Connection) -> dict[str, Any]:
    return _from_json(dict(connection.execute(select(mock_design)).all()))


def begin_set(home: Path, design: Design) -> None:
    """Make a set's folder. It has the design from its first moment, since the database takes seconds to make."""
    home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    (aside := home.with_name(f".{home.name}.begun")).mkdir(mode=0o700, exist_ok=True)
    (aside / _FIRST_OPTIONS).write_text(json.dumps(_bearing_on(design)))
    aside.rename(home)


def first_options(home: Path) -> dict[str, Any]:
    """Those that a set was begun with, if they can be read."""
    try:
        return _from_json(json.loads((home / _FIRST_OPTIONS).read_text()))
    except (OSError, ValueError):
        return {}


def _bearing_on(design: Design) -> dict[str, Any]:
    unused = DRAWN_LIMITS if design.to_redshift else ()
    return {name: value for name, value in asdict(design).items() if value not in (None, {}) and name not in unused}


def _from_json(rows: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(rows[name]) if name in _RANGES else rows[name] for name in Design.__slots__ if name in rows}


def checked_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, in the form of a design's fields."""
    options: dict[str, Any] = {}
    for name, value in given.items():
        if value is None:
            continue
        if name in _RANGES:
            options[name] = _range(name, value)
        elif name in ("count", "seed"):
            require_number(flag(name), value, *((1, MAX_COUNT) if name == "count" else (0, 2**53)), whole=True)
            options[name] = int(value)
        elif name == "colours":
            if not isinstance(value, Mapping):
                raise InvalidInputError(f"colours is {value!r}; give magnitudes by band, as in {{'g': 0.7}}.")
            options[name] = {band: _number(name, each, -20, 20) for band, each in value.items()}
        elif name in ("where", "band"):
            options[name] = value if isinstance(value, str) else ",".join(value)
        elif name in ("redshift", "cutout_size"):
            options[name] = checked_value(name, value)
        elif name in (*FILES, *NUMBERS):
            options.setdefault("mosaic", {})[name] = _for_mosaic(name, value)
        else:
            raise InvalidInputError(f"mock has no option {name!r}.")
    return options


def check_together(options: Mapping[str, Any]) -> None:
    mosaic, is_moved = options.get("mosaic", {}), "to_redshift" in options
    if mosaic and "image" not in mosaic:
        raise InvalidInputError(f"{flag(min(mosaic))} describes a mosaic. Give that with --image, or leave it out.")
    if is_moved and (drawn := options.keys() & {*DRAWN_LIMITS, "colours", "redshift"}):
        raise InvalidInputError(f"{flag(min(drawn))} is for drawn galaxies, and --to-redshift moves real ones.")
    if mosaic and "where" in options and not is_moved:
        raise InvalidInputError("--where chooses galaxies of the catalog, and drawing into --image uses none.")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _range(name: str, value: Any) -> Range:
    """From one number, two, or text such as 17:21."""
    if hasattr(value, "unit"):
        value = [checked_value("cutout_size", each) if name == "re" else each.value for each in value.reshape(-1)]
    ends = re.split("[:,]", value) if isinstance(value, str) else [value] if isinstance(value, Real) else list(value)
    ends = [_number(name, each, *_RANGES[name]) for each in ends]
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise InvalidInputError(f"{flag(name)} takes one number, or LEAST:MOST, not {value!r}.")
    return ends[0], ends[-1]


def _number(name: str, value: Any, low: float, high: float) -> float:
    with suppress(TypeError, ValueError):
        value = float(value)
    require_number(flag(name), value, low, high)
    return value


def _for_mosaic(name: str, value: Any) -> Any:
    """With whole paths, so that the job can carry on from another folder."""
    if isinstance(value, Mapping):
        return {band: _for_mosaic(name, each) for band, each in value.items()}
    if name == "image" and isinstance(value, list | tuple):
        return [_for_mosaic(name, each) for each in value] if len(value) != 1 else _for_mosaic(name, value[0])
    checked = checked_value(name, value)
    return "none" if checked == NO_FILE else str(checked) if isinstance(checked, FileRef) else checked
