"""Labelling from the keyboard."""

from typing import Any, NamedTuple

import numpy as np
from flask import Blueprint, abort, render_template, request
from psycopg import errors, sql
from sqlalchemy import Connection, text
from sqlalchemy.exc import OperationalError

from catalog.models import current_models
from catalog.models.labels import EARLY_LABELS, LATE_LABELS
from catalog.observations import check_source, set_label
from catalog.reading import Ids, read_columns, read_ids
from catalog.runs import Run
from catalog.schema.observations import SURVEY_SOURCES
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

_ORDERS = {
    "selection": "In the gallery's order",
    "unsure": "Least sure first",
    "disagree": "Model against labels first",
}
_QUEUE = 100
_PATIENCE_MS = 15_000
_NO_LABEL = {"label": None, "t_type": None, "original": None}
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
    own = {
        row.pop("galaxy_id"): row for row in session().rows(_OWN, source=source, ids=[t["galaxy_id"] for t in found])
    }
    galaxies = [
        {
            "id": tile["galaxy_id"],
            "name": tile["name"],
            "version": tile["version"],
            "guess": _guess(tile),
            "own": own.get(tile["galaxy_id"], _NO_LABEL),
        }
        for tile in found
    ]
    return {"galaxies": galaxies, "left": len(ids)}


@pages.post("/label/<int:galaxy_id>")
def store(galaxy_id: int) -> tuple[dict[str, Any], int]:
    """Give a galaxy the label of a ``key``, or ``restore`` an earlier row.

    ``expected`` is the source's row as the page knows it. If another tab has changed that, nothing is stored.
    """
    given = request.get_json()
    if not isinstance(given, dict):
        abort(400, "A label is sent as an object.")
    source, name = _source(given.get("source")), session().name_of(galaxy_id)
    if given.get("name") != name:  # a tab can outlive its explorer, and another catalog's take the port
        abort(409, "This page is of another catalog, or the galaxy has been renamed. Reload it.")
    row = _checked(given["restore"]) if "restore" in given else _chosen(given.get("key"))
    with session().catalog.engine.connect() as connection:
        connection.execute(text(f"SET LOCAL lock_timeout = {_PATIENCE_MS}"))
        previous = _set_unless_busy(connection, source, galaxy_id, row)
        if previous not in (given.get("expected"), row):
            theirs = previous["original"] or visual_type(previous) or "nothing"
            message = (
                f"{name} was changed elsewhere, to {theirs}, so this was not stored. Give it again to overrule that."
            )
            return {"own": previous, "message": message}, 409
        shown = select_rows(connection, "SELECT label_sources FROM best_label WHERE galaxy_id = :id", id=galaxy_id)
        connection.commit()
    hidden = row != _NO_LABEL and not f"{shown[0]['label_sources']}, ".startswith(f"{source}, ")
    message = (
        f"Stored, but galaxy_summary shows the first of this galaxy's sources: {shown[0]['label_sources']}. "
        "Name yours with --labels when you fit, or label under a name that is earlier in the alphabet."
        if hidden
        else ""
    )
    return {"own": row, "message": message}, 200


def _set_unless_busy(connection: Connection, source: str, galaxy_id: int, row: dict[str, Any]) -> dict[str, Any]:
    try:
        return set_label(connection, source, galaxy_id, **row)
    except OperationalError as error:
        if isinstance(error.orig, errors.LockNotAvailable):
            abort(503, "Another command is changing the galaxies. Give the label again when it has finished.")
        raise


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


def _chosen(key: Any) -> dict[str, Any]:
    if not isinstance(key, str) or key not in CHOICES:
        abort(400, f"The keys that give labels are {', '.join(CHOICES)}.")
    return {name: getattr(CHOICES[key], name) for name in _NO_LABEL}


def _checked(row: Any) -> dict[str, Any]:
    kinds = {"label": str, "t_type": int | float, "original": str}
    if not (
        isinstance(row, dict) and row.keys() == kinds.keys() and all(isinstance(row[k], kinds[k] | None) for k in row)
    ):
        abort(400, "A row to restore has a label, a t_type and an original.")
    return row
