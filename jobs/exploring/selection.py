"""The galaxies that an address asks for, and their order."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, reduce
from math import isnan
from typing import Any, Self
from urllib.parse import urlencode
from zlib import crc32

import numpy as np
from flask import request
from matplotlib.path import Path
from numpy.typing import NDArray
from werkzeug.datastructures import ImmutableMultiDict, MultiDict

from catalog.conditions import check_condition, matching_galaxies
from jobs.exploring.session import session
from jobs.exploring.snapshot import Snapshot
from morphology.errors import InvalidInputError
from morphology.flags import DescribedFlag
from morphology.grains import Grain
from morphology.hubble.flags import HubbleFlag
from morphology.kinds import MEASUREMENT_KINDS

Chosen = NDArray[np.bool_]

DEFAULT_RADIUS_ARCMIN = 3.0
_BY_COLUMN = ("is.", "min.", "max.")
_FILTERS = (*_BY_COLUMN, "name", "cone", "radius", "with", "usable", "where")
_LOG = "log:"
_JITTER = 0.7
_BY_NAME = """
    galaxy WHERE strpos(lower(name), lower({0})) > 0 OR galaxy_id IN (SELECT galaxy_id FROM galaxies_named(ARRAY[{0}]))
"""


@dataclass(frozen=True, slots=True)
class Axis:
    key: str
    log: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(text.removeprefix(_LOG), text.startswith(_LOG))

    def __str__(self) -> str:
        return _LOG * self.log + self.key

    def drawn(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values as distances along the axis."""
        return np.log10(np.where(values > 0, values, np.nan)) if self.log else values

    def places(self, snapshot: Snapshot) -> NDArray[Any]:
        """Where each galaxy lies. Those that share a word are spread out, in the same way every time."""
        if not snapshot.column(self.key).is_text:
            return self.drawn(snapshot[self.key])
        spread = np.sin(snapshot.ids * (1.0 + crc32(self.key.encode()) % 1000)) * 1e5 % 1
        return snapshot[self.key] + _JITTER * (spread - 0.5)


@dataclass(frozen=True, slots=True)
class Region:
    """An outline drawn on a plot. It keeps its own axes, so that it holds when the plot is given others."""

    x: Axis
    y: Axis
    corners: tuple[tuple[float, float], ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = text.split(",")
        if len(parts) < 8 or len(parts) % 2:
            raise InvalidInputError("The address has a broken region. Clear it, and draw it on the plot again.")
        numbers = [_number(part, "A region's corner") for part in parts[2:]]
        return cls(Axis.parse(parts[0]), Axis.parse(parts[1]), tuple(zip(numbers[::2], numbers[1::2], strict=True)))

    def holds(self, snapshot: Snapshot) -> Chosen:
        x, y = self.x.places(snapshot), self.y.places(snapshot)
        across, up = (
            axis.drawn(values) for axis, values in zip((self.x, self.y), np.array(self.corners).T, strict=True)
        )
        inside = (x >= across.min()) & (x <= across.max()) & (y >= up.min()) & (y <= up.max())
        inside[inside] = Path(np.column_stack([across, up])).contains_points(np.column_stack([x[inside], y[inside]]))
        return inside


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    filters: "ImmutableMultiDict[str, str]"  # the parts of the address that test galaxies
    region: Region | None = None
    sort: str = "galaxy_id"
    descending: bool = False

    @classmethod
    def parse(cls, given: "MultiDict[str, str]") -> Self:
        """Blank values ask for nothing, as a form sends them."""
        if any("\0" in value for _, value in given.items(multi=True)):
            raise InvalidInputError("The address holds a character that is not text.")
        args = MultiDict([(key, value) for key, value in given.items(multi=True) if value.strip()])
        return cls(
            filters=ImmutableMultiDict([pair for pair in args.items(multi=True) if pair[0].startswith(_FILTERS)]),
            region=Region.parse(args["region"]) if "region" in args else None,
            sort=args.get("sort", "galaxy_id"),
            descending="descending" in args,
        )

    def chosen(self, snapshot: Snapshot, within_region: bool = True) -> Chosen:
        chosen = snapshot.remembered(_filtered, self.filters)
        return chosen & snapshot.remembered(_inside, self.region) if self.region and within_region else chosen

    def places(self, snapshot: Snapshot) -> NDArray[np.intp]:
        """Where in the snapshot the chosen galaxies are, in their order. Those without a value to sort by are last."""
        return snapshot.remembered(_ordered, self)


def requested() -> tuple[Selection, Snapshot]:
    """What the request in hand asks for, and what to look for it in."""
    selection = Selection.parse(request.args)
    if where := selection.filters.get("where", "").strip():  # first, since PostgreSQL counts the check as a change
        check_condition(session().catalog.engine, where)
    return selection, session().snapshot(refresh="refresh" in request.args)


def address(path: str, **changes: Any) -> str:
    """Another address with the request's own view, less what is changed to None."""
    dropped = {"token", "refresh", *changes}
    kept = [(key, value) for key, value in request.args.items(multi=True) if value and key not in dropped]
    query = urlencode([*kept, *((key, value) for key, value in changes.items() if value is not None)], safe=",:")
    return f"{path}?{query}" if query else path


@cache
def flag_columns() -> dict[str, tuple[DescribedFlag, str]]:
    """Each flag by its name, with the column that has it for the main band."""
    columns: dict[str, tuple[DescribedFlag, str]] = {}
    for name, kind in MEASUREMENT_KINDS.items():
        for flag in kind.flags if kind.grain is Grain.BAND else ():
            columns.setdefault(str(flag.name), (flag, "flags" if kind.summary is None else f"{name}.flags"))
    return columns | {str(flag.name): (flag, "hubble_flags") for flag in HubbleFlag}


def _filtered(snapshot: Snapshot, args: "MultiDict[str, str]") -> Chosen:
    return reduce(np.logical_and, _tests(snapshot, args), np.ones(len(snapshot.ids), dtype=bool))


def _tests(snapshot: Snapshot, args: "MultiDict[str, str]") -> Iterable[Chosen]:
    by_column = [key.split(".", 1) for key in args if key.startswith(_BY_COLUMN)]
    snapshot.load(key for _, key in by_column)
    for test, key in by_column:
        given = args.getlist(f"{test}.{key}")
        if test == "is":
            yield np.isin(snapshot[key], [place for place, word in enumerate(snapshot.words(key)) if word in given])
        elif snapshot.column(key).is_text:
            raise InvalidInputError(f"{key} holds words, so it cannot have a range.")
        else:
            limit = _number(given[0], f"The limit on {key}")
            with np.errstate(over="ignore"):
                yield snapshot[key] >= limit if test == "min" else snapshot[key] <= limit
    for name, wanted in ((name.upper(), key == "with") for key in ("with", "without") for name in args.getlist(key)):
        if name not in flag_columns():
            raise InvalidInputError(f"No flag is named {name!r}. Choose one from the list.")
        flag, key = flag_columns()[name]
        yield (snapshot[key] >= 0) & ((snapshot[key] & flag.value != 0) == wanted)
    if "usable" in args:  # NULL is held as -1, which has every flag
        yield snapshot["flags"] & sum(flag.value for flag, _ in flag_columns().values() if flag.rules_out) == 0
    if "name" in args:
        yield snapshot.found_in(_BY_NAME, args["name"].strip())
    if "cone" in args:
        yield snapshot.found_in("cone_search({}, {}, {})", *_cone(args["cone"], args.get("radius")))
    if "where" in args:
        yield snapshot.remembered(_meeting, args["where"].strip())


def _meeting(snapshot: Snapshot, condition: str) -> Chosen:
    with snapshot.engine.connect() as connection:
        return snapshot.has(matching_galaxies(connection, condition))


def _inside(snapshot: Snapshot, region: Region) -> Chosen:
    return region.holds(snapshot)


def _ordered(snapshot: Snapshot, selection: Selection) -> NDArray[np.intp]:
    places = np.flatnonzero(selection.chosen(snapshot))
    values = snapshot.ids if selection.sort == "galaxy_id" else snapshot[selection.sort]
    return places[np.argsort(-values[places] if selection.descending else values[places], kind="stable")]


def _number(text: str, what: str) -> float:
    try:
        if not isnan(number := float(text.replace("−", "-"))):
            return number
    except ValueError:
        pass
    raise InvalidInputError(f"{what} must be a number such as 0.5, not {text!r}.")


def _cone(position: str, radius: str | None) -> tuple[float, float, float]:
    from astropy.coordinates import SkyCoord

    radius_arcmin = _number(radius, "The radius") if radius else DEFAULT_RADIUS_ARCMIN
    if not 0 < radius_arcmin <= 180 * 60:
        raise InvalidInputError(f"The radius must be above 0 and at most 10,800 arcminutes, not {radius}.")
    parts = position.replace("−", "-").replace(",", " ").split()
    in_degrees = len(parts) == 2 and not re.search("[:h]", parts[0])
    try:
        centre = SkyCoord(" ".join(parts), unit=("deg" if in_degrees else "hourangle", "deg"))
    except (ValueError, TypeError):
        raise InvalidInputError(
            f"Cannot read the position {position!r}. Give RA and Dec as 229.525 42.746, or as 15:18:06 +42:44:45."
        ) from None
    return float(centre.ra.deg), float(centre.dec.deg), radius_arcmin
