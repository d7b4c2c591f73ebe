"""The galaxies that an address asks for, and their order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from math import isnan
from typing import Any, Self
from urllib.parse import quote, unquote, urlencode
from zlib import crc32

import numpy as np
from flask import request
from matplotlib.path import Path
from numpy.typing import NDArray
from psycopg import sql
from werkzeug.datastructures import ImmutableMultiDict, MultiDict

from catalog.conditions import matching_galaxies
from catalog.reading import Ids, read_ids
from jobs.exploring.answers import Answers
from jobs.exploring.columns import Column, having
from jobs.exploring.session import session
from morphology.errors import InvalidInputError
from morphology.flags import DescribedFlag
from morphology.grains import Grain
from morphology.hubble.flags import HubbleFlag
from morphology.kinds import MEASUREMENT_KINDS

DEFAULT_RADIUS_ARCMIN = 3.0
PLACE_KEYS = (
    *("token", "page", "frame"),
    *("galaxy", "band", "map", "stretch", "brightness", "zoom"),
    *("source", "order", "model", "skipped"),
)
"""The parts of an address that keep the user's place on some screen, and have no control in the gallery."""

_VIEW_KEYS = (*PLACE_KEYS, "sort", "descending", "plot", "x", "y", "xlog", "ylog", "colour")
_BY_COLUMN = ("is.", "min.", "max.")
_REPEATABLE = ("with", "without")
_FILTERS = (*_REPEATABLE, "name", "cone", "radius", "usable", "where")
_TICKS = ("usable", "descending", "xlog", "ylog")
_LOG = "log:"
_JITTER = 0.7
_BY_NAME = """galaxy_id IN (
    SELECT galaxy_id FROM galaxy WHERE strpos(lower(name), lower({0})) > 0
    UNION SELECT galaxy_id FROM galaxies_named(ARRAY[{0}])
)"""
_RANDOM = re.compile(r"""('[^']*')|(?<![\w."])(?:pg_catalog\.)?"?random"?\s*\(\s*\)""", re.IGNORECASE)
_FIXED_RANDOM = "((hashint8extended(galaxy_id, {}) & (1::bigint << 53) - 1) / 2::float8 ^ 53)"


@dataclass(frozen=True, slots=True)
class Axis:
    """A column as a direction on the plot. One of text has its ``words`` at 0, 1, 2 and so on."""

    key: str
    log: bool = False
    words: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        key, *words = text.removeprefix(_LOG).split("|")
        return cls(key, text.startswith(_LOG), tuple(map(unquote, words)))

    def __str__(self) -> str:
        return "|".join([_LOG * self.log + self.key, *(quote(word, safe="") for word in self.words)])

    def drawn(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values as distances along the axis."""
        return np.log10(np.where(values > 0, values, np.nan)) if self.log else values

    def places(self, answers: Answers) -> NDArray[Any]:
        """Where each galaxy lies. Those that share a word are spread out, in the same way every time."""
        if not answers.column(self.key).is_text:
            return self.drawn(answers[self.key])
        own = [self.words.index(word) if word in self.words else np.nan for word in answers.words(self.key)]
        spread = np.sin(answers.ids * (1.0 + crc32(self.key.encode()) % 1000)) * 1e5 % 1
        places = np.array([*own, np.nan])[np.nan_to_num(answers[self.key], nan=-1).astype(np.intp)]
        return places + _JITTER * (spread - 0.5)


@dataclass(frozen=True, slots=True)
class Outline:
    """Corners on a plot. It keeps its own axes, so that it holds when the plot has others, or a class is added."""

    x: Axis
    y: Axis
    corners: tuple[tuple[float, float], ...]

    @classmethod
    def parse(cls, text: str, what: str, fewest_corners: int) -> Self:
        parts = text.split(",")
        numbers = [_number(part, f"A {what}'s corner") for part in parts[2:]]
        if len(numbers) < 2 * fewest_corners or len(numbers) % 2 or not np.isfinite(numbers).all():
            raise InvalidInputError(f"The address has a broken {what}. Clear it, and draw it on the plot again.")
        return cls(Axis.parse(parts[0]), Axis.parse(parts[1]), tuple(zip(numbers[::2], numbers[1::2], strict=True)))


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    answers: Answers
    filters: "ImmutableMultiDict[str, str]"  # the parts of the address that PostgreSQL tests
    region: Outline | None
    sort: Column
    descending: bool

    def ids(self, within_region: bool = True) -> Ids:
        """The galaxies, in their order. Those without a value to sort by are last."""
        ids = self.answers.remembered(_filtered, self.filters, self.sort, self.descending)
        if self.region and within_region:
            return ids[np.isin(ids, self.answers.remembered(_inside, self.region))]
        return ids


def requested() -> Selection:
    """What the request in hand asks for. Blank values ask for nothing, and what is not understood is refused."""
    args = MultiDict([(key, value) for key, value in request.args.items(multi=True) if value.strip()])
    for key, values in args.lists():
        _check(key, values)
    answers = session().answers()
    return Selection(
        answers=answers,
        filters=ImmutableMultiDict([pair for pair in args.items(multi=True) if _is_filter(pair[0])]),
        region=Outline.parse(args["region"], "region", 3) if "region" in args else None,
        sort=answers.column(args.get("sort", "galaxy_id")),
        descending="descending" in args,
    )


def address(path: str, **changes: Any) -> str:
    """Another address with the request's own view, less what is changed to None."""
    dropped = {"token", *changes}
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


def _is_filter(key: str) -> bool:
    return key in _FILTERS or key.startswith(_BY_COLUMN)


def _check(key: str, values: list[str]) -> None:
    if any("\0" in text for text in (key, *values)):
        raise InvalidInputError("The address holds a character that is not text.")
    if not (_is_filter(key) or key in (*_VIEW_KEYS, "region")):
        raise InvalidInputError(
            f"The address has {key!r}, which is no filter. A column is tested by is.NAME, min.NAME or max.NAME."
        )
    if len(set(values)) > 1 and not (key in _REPEATABLE or key.startswith("is.")):
        raise InvalidInputError(f"The address gives {key} more than once. Remove all but one.")
    if key in _TICKS and values[0] != "1":
        raise InvalidInputError(f"The address has {key}={values[0]}. Give {key}=1, or leave it out.")


def _filtered(answers: Answers, args: "MultiDict[str, str]", sort: Column, descending: bool) -> Ids:
    tests = list(_tests(answers, args))
    passed = answers.remembered(_meeting, args["where"].strip()) if "where" in args else None
    with answers.engine.connect() as connection:
        ids = read_ids(
            connection,
            f"""
            SELECT galaxy_id FROM {having(connection, [sort, *(column for column, _ in tests)])}
            WHERE {" AND ".join(test for _, test in tests) or "true"}
            ORDER BY {sort.sql_order} {"DESC NULLS LAST" * descending}, galaxy_id
            """,
        )
    return ids if passed is None else ids[np.isin(ids, passed)]


def _tests(answers: Answers, args: "MultiDict[str, str]") -> Iterator[tuple[Column, str]]:
    """Each filter as SQL, with the column that it reads."""
    for test, key in (key.split(".", 1) for key in args if key.startswith(_BY_COLUMN)):
        column, given = answers.column(key), args.getlist(f"{test}.{key}")
        if column.is_text != (test == "is"):
            holds = "words, so it cannot have a range" if column.is_text else f"numbers: use min.{key} and max.{key}"
            raise InvalidInputError(f"{key} holds {holds}.")
        if test == "is":
            yield column, f"{column.sql} = ANY ({sql.quote(given)})"
        else:
            limit = _number(given[0], f"The limit on {key}")
            with np.errstate(over="ignore"):  # rounded as the values were, so that a limit includes its own value
                limit = float(np.float32(limit)) if column.packing == "real" else limit
            yield column, f"{column.sql} {'>=' if test == 'min' else '<='} '{limit}'::float8"
    for name, test in ((name.upper(), key) for key in _REPEATABLE for name in args.getlist(key)):
        if name not in flag_columns():
            raise InvalidInputError(f"No flag is named {name!r}. Choose one from the list.")
        flag, key = flag_columns()[name]
        yield (column := answers.column(key)), f"{column.sql} & {flag.value} {'<>' if test == 'with' else '='} 0"
    if "usable" in args:
        yield (column := answers.column("flags")), f"usable({column.sql})"
    if "name" in args:
        yield answers.column("name"), _BY_NAME.format(sql.quote(args["name"].strip()))
    if "cone" in args:
        cone = _cone(args["cone"], args.get("radius"))
        yield answers.column("ra"), f"galaxy_id IN (SELECT galaxy_id FROM cone_search{cone})"


def _meeting(answers: Answers, condition: str) -> Ids:
    """Each random() gives a galaxy the same number every time, or two views of one address would differ."""
    seeds = count()
    fixed = _RANDOM.sub(lambda found: found[1] or _FIXED_RANDOM.format(next(seeds)), condition)
    with answers.engine.connect() as connection:
        return matching_galaxies(connection, fixed)


def _inside(answers: Answers, region: Outline) -> Ids:
    if any(answers.column(axis.key).is_text and not axis.words for axis in (region.x, region.y)):
        raise InvalidInputError("The address's region does not name its classes. Clear it, and draw it again.")
    answers.load([region.x.key, region.y.key])
    x, y = region.x.places(answers), region.y.places(answers)
    across, up = (
        axis.drawn(values) for axis, values in zip((region.x, region.y), np.array(region.corners).T, strict=True)
    )
    inside = (x >= across.min()) & (x <= across.max()) & (y >= up.min()) & (y <= up.max())
    inside[inside] = Path(np.column_stack([across, up])).contains_points(np.column_stack([x[inside], y[inside]]))
    return answers.ids[inside]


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
