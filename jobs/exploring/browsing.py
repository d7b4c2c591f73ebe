"""The first screen, and the gallery with its plot."""

from typing import Any

import numpy as np
from flask import Blueprint, render_template, request

from catalog.export.files import FORMATS
from jobs.exploring import plots
from jobs.exploring.answers import Answers
from jobs.exploring.columns import Column, menu_groups
from jobs.exploring.selection import PLACE_KEYS, Axis, Outline, flag_columns, requested
from jobs.exploring.session import session
from jobs.reporting.gallery import captions
from jobs.reporting.words import number
from jobs.status import status

pages = Blueprint("browsing", __name__)

PAGE = 60
_SHOWCASE = 12
_SOME = "SELECT galaxy_id, {0} AS value FROM galaxy_summary WHERE {0} IS NOT NULL LIMIT {1}"


@pages.get("/")
def home() -> str:
    answers = session().answers()
    along = answers.remembered(_first_with_values, ("hubble_t", "t_type")) or "galaxy_id"
    some = sorted(session().rows(_SOME.format(along, 1000)), key=lambda row: row["value"])
    evenly = np.unique(((np.arange(_SHOWCASE) + 0.5) / _SHOWCASE * len(some)).astype(int))
    found = tiles(some[place]["galaxy_id"] for place in evenly if some)
    return render_template("home.html", total=len(answers.ids), along=along, tiles=found)


@pages.get("/<any(bars, chips):form>")
def classes(form: str) -> str:
    """Counted apart from the pages that show them, since that reads most of the catalog: the summary's, or the rest."""
    of_summary = "rest" not in request.args
    counted = session().answers().remembered(_classes, of_summary)
    return render_template(f"_{form}.html", classes=counted, of_summary=of_summary)


@pages.get("/holdings")
def holdings() -> str:
    return render_template("_holdings.html", status=status(session().catalog, listed=5))


@pages.get("/gallery")
def gallery() -> str:
    """The form alone, so that an address with a mistake in it can be mended there."""
    groups = menu_groups(column for column in session().columns.values() if column.is_offered)
    flags = [flag for flag, _ in flag_columns().values()]
    usual = _usual_plot(session().answers())
    return render_template(
        "gallery.html", groups=groups, flags=flags, formats=FORMATS, usual=usual, place_keys=PLACE_KEYS
    )


@pages.get("/gallery/tiles")
def results() -> str:
    selection = requested()
    ids, column, answers = selection.ids(), selection.sort, selection.answers
    last = max(-(-len(ids) // PAGE), 1)
    page = min(max(request.args.get("page", 1, int), 1), last)
    found = tiles(ids[(page - 1) * PAGE : page * PAGE])
    if not column.is_text and column.key not in ("galaxy_id", "hubble_t"):
        for tile in found:
            tile["value"] = number(float(answers[column.key][np.searchsorted(answers.ids, tile["galaxy_id"])]))
    return render_template("_results.html", tiles=found, count=len(ids), total=len(answers.ids), page=page, last=last)


@pages.get("/gallery/plot")
def plot() -> plots.Figure:
    selection, given = requested(), request.args
    x, y, colour = (given.get(name) or key for name, key in _usual_plot(selection.answers).items())
    across, up = Axis(x or "galaxy_id", bool(given.get("xlog"))), Axis(y or "galaxy_id", bool(given.get("ylog")))
    frame = Outline.parse(given["frame"], "zoom", 2) if given.get("frame") else None
    return plots.plane(selection, across, up, "" if colour == "none" else colour, frame)


def tiles(galaxy_ids: Any) -> list[dict[str, Any]]:
    with session().catalog.engine.connect() as connection:
        return captions(connection, galaxy_ids)


def _classes(answers: Answers, of_summary: bool) -> dict[Column, dict[str, int]]:
    """For each column of classes, the number of galaxies in its commonest ones."""
    columns = [each for each in session().columns.values() if each.is_class and of_summary != bool(each.kind)]
    columns.sort(key=lambda each: not each.sequence)
    answers.load(column.key for column in columns)
    classes = {column: column.commonest(answers[column.key], answers.words(column.key)) for column in columns}
    return {column: counts for column, counts in classes.items() if counts}


def _usual_plot(answers: Answers) -> dict[str, str]:
    return {name: answers.remembered(_first_with_values, keys) for name, keys in plots.FIRST_PLOT.items()}


def _first_with_values(_: Answers, keys: tuple[str, ...]) -> str:
    return next((key for key in keys if session().rows(_SOME.format(key, 1))), "")
