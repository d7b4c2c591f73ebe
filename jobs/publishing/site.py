"""A release's static site: index.html, and a folder of what it loads.

A page on a disk may neither fetch nor import, so its data are scripts that each call ``morphcat(name, json)``: one for
each column, to search and sort by, and one for the pages of every few galaxies. A galaxy is known by its row.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from sqlalchemy import Connection

from catalog import Catalog
from catalog.messages import log
from jobs import exploring
from jobs.exploring import plots
from jobs.exploring.browsing import PAGE
from jobs.exploring.columns import menu_groups
from jobs.exploring.selection import DEFAULT_RADIUS_ARCMIN
from jobs.measuring.work import cores
from jobs.pool import shared_out
from jobs.publishing.site_columns import SiteColumn, site_columns
from jobs.publishing.site_pages import PROFILE_LAYOUT, Pages, headings
from jobs.publishing.site_pictures import PICTURES_A_FOLDER, Sitters, draw_pictures
from jobs.reporting.gallery import LARGE_PIX, THUMBNAIL_PIX, portraits
from jobs.reporting.page import FILTERS
from jobs.reporting.words import number

MOST_WITH_A_SITE = 100_000  # a browser loads whole columns, and so they are held here too
MOST_WITH_LARGE_PICTURES = 1000
LEAST_BYTES_A_GALAXY = 2000
GALAXIES_FOR_A_WORKER = 300  # fewer are drawn before it would have started
_CHUNK = 50
_FOLDER = "site"
_SHARED, _OWN = Path(exploring.__file__).with_name("static"), Path(__file__).with_name("static")
_MODULES = (  # each after those that it imports
    *(_SHARED / f"{name}.js" for name in ("page", "plot", "view")),
    *(_OWN / f"{name}.js" for name in ("data", "selection", "plane", "galaxy", "site")),
)
_IN_THE_TABLE = ("name", "ra", "dec", "redshift", "hubble_type", "r_mag", "g_r", "sersic_n", "sersic_re_arcsec")


def write_site(
    catalog: Catalog,
    connection: Connection,
    table: Table,
    folder: Path,
    *,
    title: str,
    workers: int | None,
    advance: Callable[[int], None],
) -> None:
    """Write the site of some rows of galaxy_summary. It links to the files that are in ``folder`` already.

    ``advance`` is told of galaxies as they are done.
    """
    site = _Folder(folder / _FOLDER)
    site.write("site.css", "\n".join(path.read_text("utf-8") for path in (_SHARED / "explore.css", _OWN / "site.css")))
    columns = site_columns(table)
    sides = [THUMBNAIL_PIX, LARGE_PIX] if len(table) <= MOST_WITH_LARGE_PICTURES else [THUMBNAIL_PIX]
    _write_galaxies(catalog, connection, columns, site, sides, workers, advance)
    controls = _write_program(columns, site, sides)
    facts = {"title": title, "total": len(table), "simulated": int(np.sum(table["simulated"]))}
    _write_index(folder, "index.html", facts | controls | {"version": site.version})


def write_file_list(folder: Path, *, title: str, total: int, simulated: int) -> None:
    """The index.html of a release that is too large for a site."""
    facts = {"title": title, "total": total, "simulated": simulated, "most": MOST_WITH_A_SITE}
    _write_index(folder, "file_list.html", facts)


class _Folder:
    """``version`` follows what is written, so that a browser never mixes a new release with an old one's scripts."""

    def __init__(self, path: Path) -> None:
        self.path, self._digest = path, hashlib.sha256()

    @property
    def version(self) -> str:
        return self._digest.hexdigest()[:10]

    def write(self, name: str, text: str) -> None:
        (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content := text.encode())
        self._digest.update(content)

    def write_data(self, name: str, data: Any) -> None:
        """As text, since Chromium takes seconds to compile a long list of IDs that it would parse at once."""
        quoted = _json(data).replace("\\", "\\\\").replace("'", "\\'")
        self.write(f"{name}.js", f"morphcat('{name}','{quoted}');\n")


def _write_galaxies(
    catalog: Catalog,
    connection: Connection,
    columns: Mapping[str, SiteColumn],
    site: _Folder,
    sides: list[int],
    workers: int | None,
    advance: Callable[[int], None],
) -> None:
    """This process writes the pages and the columns, while others draw the pictures."""
    pages, total = Pages(connection, columns), len(columns["galaxy_id"].values)
    widths: list[str] = [""] * total

    def written() -> Iterator[Sitters]:
        for first in range(0, total, _CHUNK):
            places = range(first, min(first + _CHUNK, total))
            site.write_data(f"galaxies/{first // _CHUNK}", pages.of(places))
            found = portraits(connection, ids := columns["galaxy_id"].listed(places))
            yield {place: found.get(galaxy_id) for place, galaxy_id in zip(places, ids, strict=True)}

    draw = partial(draw_pictures, catalog.cutouts, site.path / "pictures", sides)
    if (count := min(workers or cores(), total // GALAXIES_FOR_A_WORKER)) < 2:
        drawn = ((sitters, draw(sitters)) for sitters in written())
    else:
        drawn = shared_out(draw, written(), count, "A process died while drawing pictures. Try --workers 1.")
    faulty = 0
    with closing(drawn):
        for sitters, found in drawn:
            for place, width_arcsec in found.items():
                widths[place] = number(width_arcsec, 2)
            faulty += sum(portrait is not None for portrait in sitters.values()) - len(found)
            advance(len(sitters))
    if faulty:
        log.warning("Galaxies without a picture, since their cutouts are missing or damaged: %s.", f"{faulty:,}")
    site.write_data("cards", pages.cards | {"width": widths})
    for place, column in enumerate(columns.values()):
        site.write_data(f"columns/{place}", column.data())


def _write_program(columns: Mapping[str, SiteColumn], site: _Folder, sides: list[int]) -> dict[str, Any]:
    """Returns what index.html's controls are made from."""
    filled = {key: column for key, column in columns.items() if column.has_values}
    usual = {
        name: next((key for key in keys if key in filled), "galaxy_id" * (name != "colour"))
        for name, keys in plots.FIRST_PLOT.items()
    }
    release = {
        "total": len(columns["galaxy_id"].values),
        "columns": [column.facts() for column in columns.values()],
        "headings": headings(columns),
        "inTheTable": [key for key in _IN_THE_TABLE if key in filled],
        "usual": usual,
        "plane": plots.plane_style(),
        "profileLayout": PROFILE_LAYOUT,
        "sizes": {"page": PAGE, "chunk": _CHUNK, "folder": PICTURES_A_FOLDER, "pictures": sides},
        "radiusArcmin": DEFAULT_RADIUS_ARCMIN,
    }
    site.write("site.js", f'"use strict";\nglobalThis.release = {_json(release)};\n{_as_one_script()}')
    shutil.copyfile(plots.plotly_script(), site.path / "plotly.js")
    offered = [each.column for each in filled.values()]
    classes = sorted((each for each in offered if each.is_class), key=lambda each: not each.sequence)
    return {
        "groups": menu_groups(offered),
        "numbers": menu_groups(each for each in offered if not each.is_text),
        "usual": usual,
        "classes": {each: each.commonest(columns[each.key].values, columns[each.key].words) for each in classes},
    }


def _as_one_script() -> str:
    """Each module becomes a function that gives its exports."""
    parts = []
    for path in _MODULES:
        source = path.read_text("utf-8")
        exports = ", ".join(re.findall(r"(?m)^export (?:const|(?:async )?function) ([\w$]+)", source))
        source = re.sub(r'(?m)^import (?:\* as )?([^;]+) from "[^"]*/(\w+)\.js";', r"const \1 = modules.\2;", source)
        source = re.sub(r"(?m)^export ", "", source)
        parts.append(f"modules.{path.stem} = (() => {{\n{source}return {{ {exports} }};\n}})();\n")
    return "const modules = {};\n" + "".join(parts)


def _write_index(folder: Path, template: str, facts: Mapping[str, Any]) -> None:
    files = {path.name: _size(path) for path in sorted(folder.iterdir()) if path.is_file() and path.name[0] != "."}
    loader = ChoiceLoader([PackageLoader(__name__), PackageLoader(exploring.__name__)])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= FILTERS
    (folder / "index.html").write_text(environment.get_template(template).render(facts, files=files), "utf-8")


def _json(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False)


def _size(path: Path) -> str:
    size = path.stat().st_size
    if size >= 1e9:
        return f"{number(size / 1e9, 2)} GB"
    return f"{number(size / 1e6, 2)} MB" if size >= 1e6 else f"{-(-size // 1000)} kB"
