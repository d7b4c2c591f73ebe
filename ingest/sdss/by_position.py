"""A selection given as names or positions, which reach SkyServer a URL's worth at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from catalog.galaxies import GalaxyRecord
from catalog.messages import progress
from catalog.survey_ids import spelt_id
from ingest.sdss.id_lists import cuts_passed, pages_of
from ingest.sdss.listing import Listing, place_in_draw, remaining_after_cuts
from ingest.sdss.replies import Column, identifier
from ingest.sdss.request import SdssRequest
from ingest.sdss.selections import selection_for
from ingest.sdss.skyserver import SkyServer
from ingest.sdss.survey import ORIGIN
from morphology.errors import MorphcatError

if TYPE_CHECKING:
    from ingest.fetching.targets import Target, Targets

POSITIONS_PER_QUERY = 42  # as many of the longest as a URL holds


def list_targets(server: SkyServer, request: SdssRequest, targets: "Targets") -> Listing:
    """Each target is the nearest primary object within the radius, if that is a galaxy."""
    selection, unmatched = selection_for(request), dict(targets.refused)
    nearest = _nearest_objects(server, [target.position_deg for target in targets.sound], request.radius)
    cuts = cuts_passed(server, selection, list(set(filter(None, nearest))))
    matched: dict[int, Target] = {}
    for target, objid in zip(targets.sound, nearest, strict=True):
        if objid is None:
            unmatched[target.where] = (
                f"{ORIGIN} has no object within {request.radius:g} arcsec of the position. "
                "It may be off the survey's footprint, or off the galaxy's centre."
            )
        elif objid not in cuts:
            unmatched[target.where] = f"{ORIGIN} does not class the nearest object, {objid}, as a galaxy."
        elif objid in matched:
            unmatched[target.where] = f"It is the same galaxy as {matched[objid].where}."
        else:
            name = None if spelt_id(target.record.title) else target.record.name
            own = GalaxyRecord(name=name, ids={"objid": objid}, redshift=target.record.redshift)
            matched[objid] = replace(target, record=own)
    passing = (objid for objid in matched if cuts[objid] == len(selection.cuts))
    chosen = sorted(sorted(passing, key=place_in_draw)[: request.limit])
    digest = sha256(repr([request.radius, *(target.position_deg for target in targets.sound)]).encode()).hexdigest()
    return Listing(
        name=f"targets {Path(targets.table or 'given').name} ({digest[:8]}){selection.name}",
        query=f"SELECT DISTINCT p.objID {selection.source} AND p.objID IN(the objects nearest the targets)",
        remaining=[
            ("targets", len(targets.sound) + len(targets.refused)),
            ("with a position", len(targets.sound)),
            (f"with an object within {request.radius:g} arcsec", len(nearest) - nearest.count(None)),
            *remaining_after_cuts(selection, Counter(cuts[objid] for objid in matched)),
        ],
        taken=len(chosen),
        pages=pages_of(chosen),
        unmatched=unmatched,
        users_table="SDSS targets" + f" in {targets.table}" * bool(targets.table),
        targets={objid: matched[objid] for objid in chosen},
    )


def _nearest_objects(
    server: SkyServer, places: Sequence[tuple[float, float]], radius_arcsec: float
) -> list[int | None]:
    """A reply that stops short is asked again from there."""
    columns = [Column("t.n", int), Column(f"dbo.fGetNearestObjIdEq(t.a,t.d,{radius_arcsec / 60:.5f}) best", identifier)]
    found: list[int | None] = []
    with progress("Looking up positions", len(places)) as advance:
        while some := places[len(found) : len(found) + POSITIONS_PER_QUERY]:
            first, *others = ((n, f"{ra:.5f}", f"{dec:.5f}") for n, (ra, dec) in enumerate(some))
            listed = "SELECT {} n,{} a,{} d".format(*first) + "".join(
                " UNION SELECT {},{},{}".format(*each) for each in others
            )
            rows = server.select(columns, f"FROM ({listed}) t ORDER BY t.n")
            if not rows or [n for n, _ in rows] != list(range(len(rows))):
                raise MorphcatError("SkyServer's reply left out some of the positions. Run the command again.")
            found += [objid for _, objid in rows]
            advance(len(rows))
    return found
