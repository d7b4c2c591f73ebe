"""The galaxies that an address asks for, and their order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, reduce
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
from jobs.exploring.columns import Column
from jobs.exploring.session import session
from morphology.errors import InvalidInputError
from morphology.flags import DescribedFlag
from morphology.grains import Grain
from morphology.hubble.flags import HubbleFlag
from morphology.kinds import MEASUREMENT_KINDS

Chosen = NDArray[np.bool_]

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
_BY_NAME = """
    galaxy WHERE strpos(lower(name), lower({0})) > 0 OR galaxy_id IN (SELECT galaxy_id FROM galaxies_named(ARRAY[{0}]))
"""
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
    filters: "ImmutableMultiDict[str, str]"  # the parts of the address that test galaxies
    region: Outline | None
    sort: Column
    descending: bool

    def chosen(self, within_region: bool = True) -> Chosen:
        """Which of the catalog's galaxies it has."""
        chosen = self.answers.remembered(_filtered, self.filters)
        return chosen & self.answers.remembered(_inside, self.region) if self.region and within_region else chosen

    def ids(self) -> Ids:
        """The galaxies, in their order. Those without a value to sort by are last."""
        return self.answers.remembered(_ordered, self)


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
    """Another address with the request's own view, less what is changed to None.

    A view may be sent to a colleague, so it does not say who labels.
    """
    dropped = {"token", "source", *changes}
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


def _ordered(answers: Answers, selection: Selection) -> Ids:
    sort = selection.sort.key
    if sort != "galaxy_id":
        answers.load([sort, *_keys_of(selection.filters)])  # in one pass
    places = np.flatnonzero(selection.chosen())
    values = (answers.ids if sort == "galaxy_id" else answers[sort])[places]
    return answers.ids[places[np.argsort(-values if selection.descending else values, kind="stable")]]


def _filtered(answers: Answers, args: "MultiDict[str, str]") -> Chosen:
    answers.load(_keys_of(args))
    return reduce(np.logical_and, _tests(answers, args), np.ones(len(answers.ids), dtype=bool))


def _keys_of(args: "MultiDict[str, str]") -> list[str]:
    """The columns that some filters read."""
    flags = [_flag(name)[1] for key in _REPEATABLE for name in args.getlist(key)] + ["flags"] * ("usable" in args)
    return flags + [key.split(".", 1)[1] for key in args if key.startswith(_BY_COLUMN)]


def _tests(answers: Answers, args: "MultiDict[str, str]") -> Iterator[Chosen]:
    for test, key in (key.split(".", 1) for key in args if key.startswith(_BY_COLUMN)):
        is_text, given = answers.column(key).is_text, args.getlist(f"{test}.{key}")
        if is_text != (test == "is"):
            holds = "words, so it cannot have a range" if is_text else f"numbers: use min.{key} and max.{key}"
            raise InvalidInputError(f"{key} holds {holds}.")
        if is_text:
            yield np.isin(answers[key], [place for place, word in enumerate(answers.words(key)) if word in given])
        else:
            limit = _number(given[0], f"The limit on {key}")
            with np.errstate(over="ignore"):
                yield answers[key] >= limit if test == "min" else answers[key] <= limit
    for test in _REPEATABLE:
        for flag, key in map(_flag, args.getlist(test)):
            yield (answers[key] >= 0) & ((answers[key] & flag.value != 0) == (test == "with"))
    if "usable" in args:  # NULL is held as -1, which has every flag
        yield answers["flags"] & sum(flag.value for flag, _ in flag_columns().values() if flag.rules_out) == 0
    if "name" in args:
        yield _found_in(answers, _BY_NAME.format(sql.quote(args["name"].strip())))
    if "cone" in args:
        yield _found_in(answers, f"cone_search{_cone(args['cone'], args.get('radius'))}")
    if "where" in args:
        yield answers.having(answers.remembered(_meeting, args["where"].strip()))


def _flag(name: str) -> tuple[DescribedFlag, str]:
    if name.upper() not in flag_columns():
        raise InvalidInputError(f"No flag is named {name!r}. Choose one from the list.")
    return flag_columns()[name.upper()]


def _found_in(answers: Answers, rows: str) -> Chosen:
    with answers.engine.connect() as connection:
        return answers.having(read_ids(connection, f"SELECT galaxy_id FROM {rows}"))


def _meeting(answers: Answers, condition: str) -> Ids:
    """Each random() gives a galaxy the same number every time, or two views of one address would differ."""
    seeds = count()
    fixed = _RANDOM.sub(lambda found: found[1] or _FIXED_RANDOM.format(next(seeds)), condition)
    with answers.engine.connect() as connection:
        return matching_galaxies(connection, fixed)


def _inside(answers: Answers, region: Outline) -> Chosen:
    if any(answers.column(axis.key).is_text and not axis.words for axis in (region.x, region.y)):
        raise InvalidInputError("The address's region does not name its classes. Clear it, and draw it again.")
    answers.load([region.x.key, region.y.key])
    x, y = region.x.places(answers), region.y.places(answers)
    across, up = (
        axis.drawn(values) for axis, values in zip((region.x, region.y), np.array(region.corners).T, strict=True)
    )
    inside = (x >= across.min()) & (x <= across.max()) & (y >= up.min()) & (y <= up.max())
    inside[inside] = Path(np.column_stack([across, up])).contains_points(np.column_stack([x[inside], y[inside]]))
    return inside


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
