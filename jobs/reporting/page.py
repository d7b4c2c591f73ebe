"""What a report is made of, and how it becomes HTML. All text here is plain, and the template escapes it."""

import io
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import isfinite
from numbers import Integral, Real
from typing import Any, Self

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes

from catalog.messages import aimed
from jobs.reporting.words import minus, number

_COMMAND = re.compile(r"`(morphcat [^`]*)`")


@dataclass(frozen=True, slots=True)
class Tile:
    """A small picture with lines of text under it. One without a source says that the image is missing."""

    source: str | None
    lines: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Mosaic:
    rows: Sequence[tuple[str, Sequence[Tile]]]  # each with its heading
    headings: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Listing:
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""
    folded: bool = False  # shown only when the reader opens it
    decimals: int | None = None  # by default, three significant digits

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]], title: str = "", folded: bool = False) -> Self:
        return cls(list(rows[0]) if rows else [], [list(row.values()) for row in rows], title, folded)

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*self.rows, strict=True)
        return [any(isinstance(item, Real) and not isinstance(item, bool) for item in column) for column in columns]


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    blocks: Sequence[Axes | Mosaic | Listing] = ()  # axes stand for the whole chart that they are part of
    caption: str = ""
    missing: str = ""  # what is not shown, and how to get it


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    lead: str
    panels: Sequence[Panel]
    warnings: Sequence[str] = ()


def render(sections: Sequence[Section], title: str = "morphcat report", **facts: Any) -> str:
    loader = PackageLoader(__name__, ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= FILTERS | {"svg": _svg}
    return environment.get_template("report.html").render(sections=sections, title=title, **facts)


def _svg(figure: Any) -> str:
    figure.savefig(content := io.BytesIO(), format="svg", dpi=200, metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(content.getvalue()).decode()


def _cell(item: Any, decimals: int | None = None) -> str:
    if item is None:
        return ""
    if isinstance(item, bool):
        return "yes" if item else "no"
    if isinstance(item, Integral) or (isinstance(item, float) and item.is_integer() and decimals is None):
        return minus(f"{int(item):,}")
    if isinstance(item, float):
        return number(item) if decimals is None or not isfinite(item) else minus(f"{item:z,.{decimals}f}")
    return item.isoformat(" ", "seconds") if isinstance(item, datetime) else str(item)


def _prose(text: str) -> Markup:
    """Words in which each `morphcat ...` is set as a command."""
    parts = enumerate(_COMMAND.split(aimed(text)))
    return Markup().join(Markup("<code>{}</code>").format(part) if place % 2 else part for place, part in parts)


FILTERS: dict[str, Any] = {"cell": _cell, "prose": _prose}
"""For templates."""
