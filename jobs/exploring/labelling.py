"""Labelling from the keyboard."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from flask import Blueprint, abort, render_template, request
from psycopg import errors, sql
from sqlalchemy import Connection, text
from sqlalchemy.exc import OperationalError

from catalog.label_edits import NO_LABEL, Label, edit_label, undo_edit
from catalog.models import current_models
from catalog.models.labels import EARLY_LABELS, LATE_LABELS
from catalog.observations import check_source
from catalog.reading import Ids, read_columns, read_ids
from catalog.runs import Run
from catalog.schema.observations import SURVEY_SOURCES
from catalog.triggers.summaries import PRECEDENCE
from jobs.exploring.bodies import sent
from jobs.exploring.browsing import tiles
from jobs.exploring.selection import requested
from jobs.exploring.session import session
from jobs.modelling.showing import select_rows
from jobs.reporting.galaxy_record import visual_type
from morphology.errors import InvalidInputError

pages = Blueprint("labelling", __name__)


class Choice(NamedTuple):
    original: str
    label: str
    t_type: float | None
    hint: str


CHOICES = {
    "1": Choice("E", "elliptical", -5, "smooth, no disc"),
    "2": Choice("S0", "lenticular", -2, "a disc with no arms"),
    "3": Choice("Sa", "spiral", 1, "large bulge, tight arms"),
    "4": Choice("Sb", "spiral", 3, "clear bulge and arms"),
    "5": Choice("Sc", "spiral", 5, "small bulge, open arms"),
    "6": Choice("Sd", "spiral", 7, "hardly a bulge, patchy arms"),
    "7": Choice("Irr", "irregular", 10, "no order"),
    "s": Choice("spiral", "spiral", None, "of no clear stage"),
    "m": Choice("merger", "merger", None, "or strongly disturbed"),
    "u": Choice("uncertain", "uncertain", None, "or not a galaxy"),
}
"""By the key that gives each."""

_REMOVING = "x"
_EDITS = "SELECT * FROM label_edit WHERE source = :source AND tab = :tab ORDER BY edit_id"
_FIRST_SOURCE = f"SELECT source FROM visual_label WHERE galaxy_id = :id ORDER BY {PRECEDENCE} LIMIT 1"
_ORDERS = {
    "selection": "In the gallery's order",
    "unsure": "Least sure first",
    "disagree": "Model against labels first",
}
_QUEUE = 100
_PATIENCE_MS = 15_000
# A galaxy that a model was trained on is judged by the fold that left it out.
_VERDICTS = """
    SELECT galaxy_id, coalesce(out_of_fold_probability, probability) AS probability,
        coalesce(out_of_fold_class, class_name) AS class_name, label
    FROM classes LEFT JOIN best_label USING (galaxy_id) WHERE run_id = {} ORDER BY galaxy_id
"""
_UNLABELLED = """
    SELECT galaxy_id FROM galaxy WHERE input_id IS NOT NULL
    AND NOT EXISTS (SELECT FROM visual_label WHERE source = {} AND galaxy_id = galaxy.galaxy_id)
"""
_OWN = "SELECT galaxy_id, label, t_type, original FROM visual_label WHERE source = :source AND galaxy_id = ANY (:ids)"


@pages.get("/label")
def page() -> str:
    sources = session().rows("SELECT DISTINCT source FROM visual_label ORDER BY 1")
    own = [row["source"] for row in sources if row["source"] not in SURVEY_SOURCES]
    return render_template("label.html", choices=CHOICES, orders=_ORDERS, models=_models(), sources=own)


@pages.get("/label/queue")
def queue() -> dict[str, Any]:
    """The next galaxies that the source has not labelled, after the one named ``galaxy`` if there is one."""
    source, order = _source(request.args.get("source")), request.args.get("order", "selection")
    ids = requested().ids()
    with session().catalog.engine.connect() as connection:
        if order in ("unsure", "disagree"):
            ids = _by_doubt(connection, ids, order)
        ids = ids[np.isin(ids, read_ids(connection, _UNLABELLED.format(sql.quote(source))))]
    skipped = max(request.args.get("skipped", 0, int), 0)
    first = [galaxy_id] if 0 < (galaxy_id := request.args.get("galaxy", 0, int)) < 2**63 else []
    found = tiles(dict.fromkeys([*first, *ids[: skipped + _QUEUE].tolist()]))
    return {"galaxies": list(_cards(source, found).values()), "left": len(ids)}


@pages.get("/label/edits")
def edits() -> list[dict[str, Any]]:
    """What a tab can undo, oldest first."""
    source = _source(request.args.get("source"))
    rows = session().rows(_EDITS, source=source, tab=_tab(request.args.get("tab", "")))
    cards = _cards(source, tiles({row["galaxy_id"] for row in rows}))
    return [{"edit": row["edit_id"], "label": _word(row), "galaxy": cards[row["galaxy_id"]]} for row in rows]


@pages.post("/label/<int:galaxy_id>")
def store(galaxy_id: int) -> tuple[dict[str, Any], int]:
    """Give a galaxy the label of a ``key``, unless it is no longer the one ``expected``: another tab has changed it."""
    given = sent(source=str, name=str, tab=str, key=str, expected=str)
    source, label = _source(given["source"]), _chosen(given["key"])
    with _editing(galaxy_id, given["name"]) as connection:
        edit_id, former = edit_label(connection, _tab(given["tab"]), source, galaxy_id, label)
        if _word(former) not in (given["expected"], _word(label)):
            connection.rollback()
            return _changed_elsewhere(former)
        first = select_rows(connection, _FIRST_SOURCE, id=galaxy_id)
    note = ""
    if label != NO_LABEL and (shown := first[0]["source"]) != source:
        note = (
            f"{given['name']} is stored, but galaxy_summary shows the label by {shown}, which is earlier in the "
            "alphabet. Name your source with --labels when you fit."
        )
    return {"edit": edit_id, "own": _word(label), "note": note}, 200


@pages.post("/label/<int:galaxy_id>/undo/<int:edit_id>")
def undo(galaxy_id: int, edit_id: int) -> tuple[dict[str, Any], int]:
    given = sent(source=str, name=str)
    with _editing(galaxy_id, given["name"]) as connection:
        is_undone, label = undo_edit(connection, _source(given["source"]), galaxy_id, min(edit_id, 2**63 - 1))
    return ({"own": _word(label)}, 200) if is_undone else _changed_elsewhere(label)


@contextmanager
def _editing(galaxy_id: int, name: str) -> Iterator[Connection]:
    if name != session().name_of(galaxy_id):  # a tab can outlive its explorer, and another catalog's take the port
        abort(409, "This page is of another catalog, or the galaxy has been renamed. Reload it.")
    try:
        with session().catalog.engine.connect() as connection:
            connection.execute(text(f"SET LOCAL lock_timeout = {_PATIENCE_MS}"))
            yield connection
            galaxies = connection.execute(text("SELECT max(galaxy_id) FROM galaxy")).scalar_one()  # near enough
            connection.commit()
    except OperationalError as error:
        if isinstance(error.orig, errors.LockNotAvailable):
            abort(503, "Another command is changing the galaxies. Wait until it has finished.")
        raise
    session().describer.labels_changed(galaxies)


def _changed_elsewhere(label: Label) -> tuple[dict[str, Any], int]:
    word = _word(label)
    return {
        "own": word,
        "message": f"Its label was {f'set elsewhere, to {word}' if word else 'removed elsewhere'}.",
    }, 409


def _cards(source: str, found: list[dict[str, Any]]) -> dict[int, dict[str, Any]]:
    """What the page needs of each tile's galaxy."""
    rows = session().rows(_OWN, source=source, ids=[tile["galaxy_id"] for tile in found])
    own = {row["galaxy_id"]: _word(row) for row in rows}
    return {
        tile["galaxy_id"]: {
            "id": tile["galaxy_id"],
            "name": tile["name"],
            "version": tile["version"],
            "guess": _guess(tile),
            "own": own.get(tile["galaxy_id"], ""),
        }
        for tile in found
    }


def _word(label: Label) -> str:
    """Empty for no label."""
    return label["original"] or visual_type(label)


def _guess(tile: dict[str, Any]) -> str:
    return f"Model: {tile['type'] if tile['hubble_type'] else 'no type'}. Label: {visual_type(tile) or 'none'}."


def _models() -> list[Run]:
    with session().catalog.engine.connect() as connection:
        return current_models(connection)


def _by_doubt(connection: Connection, ids: Ids, order: str) -> Ids:
    models = _models()
    model = next((row for row in models if row.name == request.args.get("model", row.name)), None)
    if model is None:
        raise InvalidInputError(
            "That order needs a current model. `morphcat classify hubble` gives every galaxy a type."
        )
    verdicts = read_columns(connection, _VERDICTS.format(model.run_id))
    has_verdict = np.isin(ids, verdicts["galaxy_id"])
    judged, places = ids[has_verdict], np.searchsorted(verdicts["galaxy_id"], ids[has_verdict])
    probability, name, label = (verdicts[key][places] for key in ("probability", "class_name", "label"))
    if order == "unsure":
        return np.concatenate([judged[np.argsort(probability, kind="stable")], ids[~has_verdict]])
    if len(judged) and not np.isin(name, ["early", "late"]).any():
        raise InvalidInputError(f"The classes of {model.name} are not early and late. Choose another model.")
    against = np.isin(label, list(EARLY_LABELS)) & (name == "late") | np.isin(label, list(LATE_LABELS)) & (
        name == "early"
    )
    return judged[against][np.argsort(-probability[against], kind="stable")]


def _source(name: Any) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InvalidInputError("Give a name for your labels, such as your own.")
    check_source(name := name.strip())
    if name in SURVEY_SOURCES:
        raise InvalidInputError(
            f"{name} is a survey's source, which its next ingest would overwrite. Choose another name."
        )
    return name


def _tab(name: str) -> str:
    if not re.fullmatch(r"[\w-]{1,64}", name):
        abort(400, "A tab is named by 1 to 64 letters, digits and hyphens.")
    return name


def _chosen(key: str) -> Label:
    if key != _REMOVING and key not in CHOICES:
        abort(400, f"The keys that give labels are {', '.join(CHOICES)}, and {_REMOVING} removes one.")
    return NO_LABEL if key == _REMOVING else {name: getattr(CHOICES[key], name) for name in NO_LABEL}
