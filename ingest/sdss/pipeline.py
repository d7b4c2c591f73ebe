"""From a request to stored galaxies: list the selection, store its rows, then cut what is lacking."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy import delete, func
from sqlalchemy.dialects.postgresql import insert

from catalog import Catalog
from catalog.messages import log, progress
from catalog.refusals import clear_refusals, record_refusals
from catalog.schema.sdss import sdss_cut, sdss_member, sdss_selection
from ingest.fetching.job import Job, Outcome, running
from ingest.sdss.arrivals import improvable_fields
from ingest.sdss.by_position import list_targets
from ingest.sdss.forecast import Forecast, forecast
from ingest.sdss.id_lists import list_ids
from ingest.sdss.imaging import store_cutouts
from ingest.sdss.listing import Listing, list_selection
from ingest.sdss.replies import RefusedQueryError
from ingest.sdss.request import SdssRequest
from ingest.sdss.rows import store_page
from ingest.sdss.selections import selection_for
from ingest.sdss.skyserver import SkyServer
from ingest.sdss.survey import RELEASE
from ingest.sdss.targets import galaxies_to_cut
from morphology.errors import InvalidInputError, MorphcatError

if TYPE_CHECKING:
    from ingest.fetching.targets import Targets

_NOTES = {
    "psf_fallback": "With the Field table's PSF, for want of a usable psField",
    "mask_missing": "Without a bad-pixel mask in the archive",
    "edge_completed": "Completed from the next field",
    "edge_truncated": "Cut short by a frame's edge",
}


@dataclass(frozen=True, kw_only=True)
class SdssOutcome(Outcome):
    """After a dry run, ``forecast`` stands in place of what was stored."""

    selection: str = ""
    remaining: list[tuple[str, int]] = field(default_factory=list)  # each cut, with the galaxies left after it
    unmatched: int = 0  # rows or IDs of the user's table that gave no galaxy
    notes: dict[str, int] = field(default_factory=dict)  # by sdss_galaxy's flag, among those cut in this run
    forecast: Forecast | None = None

    def __str__(self) -> str:
        lines = [f"SDSS DR{RELEASE}, {self.selection}", *_cut_lines(self.remaining)]
        if self.taken < self.remaining[-1][1]:
            lines.append(f"{self.taken:>11,}  drawn for --limit")
        if self.forecast:
            return "\n".join([*lines, str(self.forecast), "This was a dry run: nothing was stored."])
        lines.append(super().__str__())
        lines += [f"{_NOTES[flag]}: {count:,} (sdss_galaxy.{flag})." for flag, count in self.notes.items()]
        if self.unmatched:
            what = "Targets" if self.selection.startswith("targets") else "IDs"
            lines.append(f"{what} that gave no galaxy: {self.unmatched:,}. `morphcat status` lists them.")
        return "\n".join(lines)


def run(catalog: Catalog, request: SdssRequest) -> SdssOutcome:
    server, targets = SkyServer(), _targets(catalog, request)
    if request.dry_run:
        listing = _list(server, request, targets)
        expected = forecast(catalog, server, listing, request)
        return SdssOutcome(selection=listing.name, remaining=listing.remaining, taken=listing.taken, forecast=expected)

    with running(catalog, request) as job:
        listing = _list(server, request, targets)
        job.count(taken=listing.taken)
        membership, new_redshifts = _store_listing(job, server, listing, request.limit)
        if not listing.taken:
            raise MorphcatError(_why_empty(listing, request))
        if targets:
            targets.store_labels(catalog, list(listing.targets.values()))
        improvable = improvable_fields(catalog, job.files, membership, request.bands)
        to_cut = galaxies_to_cut(catalog, membership, request.bands, lambda key: request.refresh or key in improvable)
        log.info("Galaxies selected: %s. To cut out: %s.", f"{listing.taken:,}", f"{len(to_cut):,}")
        flags = store_cutouts(job, to_cut, request.bands)
    job.count(changed=len(new_redshifts.difference(to_cut)))
    return SdssOutcome(
        **asdict(job.outcome),
        selection=listing.name,
        remaining=listing.remaining,
        unmatched=len(listing.unmatched),
        notes={flag: flags[flag] for flag in _NOTES if flags[flag]},
    )


def _targets(catalog: Catalog, request: SdssRequest) -> "Targets | None":
    if request.targets is None:
        return None
    from ingest.fetching.targets import read_targets  # which loads the readers of tables

    targets = read_targets(request.targets, request.columns)
    targets.locate(catalog.home)
    targets.match_catalog(catalog)
    return targets


def _list(server: SkyServer, request: SdssRequest, targets: "Targets | None") -> Listing:
    selection = selection_for(request)
    log.info("Asking SkyServer for the selection.")
    try:
        if targets:
            return list_targets(server, request, targets)
        if request.ids is not None:
            return list_ids(server, selection, request.ids, request.limit)
        return list_selection(server, selection, request.limit)
    except RefusedQueryError as error:
        if request.where is None:
            raise
        raise InvalidInputError(
            f"{error}\nIn --where, write Galaxy's columns as p.NAME and SpecObj's as s.NAME, as in s.z < 0.05."
        ) from None


def _store_listing(job: Job, server: SkyServer, listing: Listing, limit: int | None) -> tuple[dict[str, int], set[int]]:
    """Store the selection and its galaxies' rows.

    Returns the values in sdss_member that mark this listing, and the galaxy_ids that had cutouts at another redshift.
    """
    facts = {"query": listing.query, "release": RELEASE, "sample_limit": limit, "listed_at": func.now()}
    statement = (
        insert(sdss_selection)
        .values(name=listing.name, listing=1, **facts)
        .on_conflict_do_update(index_elements=["name"], set_=facts | {"listing": sdss_selection.c.listing + 1})
        .returning(sdss_selection.c.selection_id, sdss_selection.c.listing)
    )
    with job.catalog.engine.begin() as connection:
        key, number = connection.execute(statement).one()
        connection.execute(delete(sdss_cut).where(sdss_cut.c.selection_id == key))
        cuts = [
            {"selection_id": key, "step": step, "cut": cut, "remaining": remaining, "lost": lost}
            for step, (cut, remaining, lost) in enumerate(_with_losses(listing.remaining))
        ]
        connection.execute(insert(sdss_cut), cuts)
        if origin := listing.users_table:
            clear_refusals(connection, origin)
            record_refusals(connection, origin, listing.unmatched)

    membership, new_redshifts = {"selection_id": key, "listing": number}, set[int]()
    own = {objid: target.record for objid, target in listing.targets.items()}
    with progress("Fetching catalog rows", listing.taken) as advance:
        for page in listing.pages:
            new_redshifts.update(store_page(job, server, page, membership, own))
            advance(len(page.objids))
    if limit is None:
        with job.catalog.engine.begin() as connection:
            connection.execute(
                delete(sdss_member).where(sdss_member.c.selection_id == key, sdss_member.c.listing < number)
            )
    return membership, new_redshifts


def _with_losses(remaining: list[tuple[str, int]]) -> list[tuple[str, int, int]]:
    before = [remaining[0][1], *(count for _, count in remaining)]
    return [(cut, count, earlier - count) for (cut, count), earlier in zip(remaining, before, strict=False)]


def _cut_lines(remaining: list[tuple[str, int]]) -> list[str]:
    return [
        f"{count:>11,}  {cut}" + (f" ({lost:,} lost)" if lost else "") for cut, count, lost in _with_losses(remaining)
    ]


def _why_empty(listing: Listing, request: SdssRequest) -> str:
    if listing.remaining[0][1] == 0:
        advice = "Check the position, in degrees: SDSS covers a third of the sky." if request.cone else ""
    elif listing.unmatched:
        advice = "{}: {}".format(*next(iter(listing.unmatched.items())))
    else:
        advice = "--max-r sets the magnitude limit." if request.cone else ""
    return "\n".join(
        [f"SDSS DR{RELEASE} has no galaxy in {listing.name}.", *_cut_lines(listing.remaining), advice]
    ).strip()
