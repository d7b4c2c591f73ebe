"""The gallery's selection as a table: in a file, or sent to another program."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, Response, abort, send_file

from catalog.export.files import FORMATS, writer_for
from catalog.messages import log
from catalog.queries import run_query
from catalog.reading import Ids
from jobs.exploring.bodies import sent
from jobs.exploring.selection import address, requested
from jobs.exploring.session import session

pages = Blueprint("exporting", __name__)

_SELECTED = """
    SELECT galaxy_summary.* FROM unnest(%s::bigint[]) WITH ORDINALITY AS listed (galaxy_id, place)
    JOIN galaxy_summary USING (galaxy_id) ORDER BY listed.place
"""


@pages.get("/export/<kind>")
def export(kind: str) -> Response:
    if kind not in FORMATS:
        abort(404, f"The formats are {', '.join(FORMATS)}.")
    with TemporaryDirectory() as folder:
        _write(requested().ids(), kind, path := Path(folder, f"selection.{'vot' if kind == 'votable' else kind}"))
        return send_file(path, "application/octet-stream", as_attachment=True, max_age=0)  # opens it at once


@pages.post("/samp")
def samp() -> dict[str, str]:
    sent()
    if not len(ids := requested().ids()):
        abort(400, "No galaxy is selected, so there is nothing to send.")
    name = f"{len(ids):,} {'simulated ' * session().simulated}{'galaxy' if len(ids) == 1 else 'galaxies'}"
    message = session().sender.send(name, partial(_write, ids, "votable"))
    log.info("%s", message)
    return {"message": message}


def _write(ids: Ids, kind: str, path: Path) -> None:
    """Every column of galaxy_summary for the galaxies, in their order."""
    with run_query(session().catalog.engine, _SELECTED, [ids.tolist()]) as result:
        result.provenance["query"] = f"galaxy_summary, as selected in morphcat explore at {address('/gallery')}"
        writer_for(path, kind)(result)
