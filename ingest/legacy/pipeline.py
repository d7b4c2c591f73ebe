"""From names and positions to stored galaxies, fetching only what is lacking."""

from collections import Counter
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from catalog import Catalog
from catalog.cutouts import DamagedCutoutError
from catalog.galaxies import look_up
from catalog.messages import log, progress
from ingest.corrections import StoredBands
from ingest.counting import counted, size_in_words
from ingest.fetching.downloads import Files, open_files
from ingest.fetching.job import Outcome, running, service_of
from ingest.fetching.lookups import Dust
from ingest.fetching.targets import Target, Targets, read_targets
from ingest.files.grouping import name_of_place
from ingest.files.options import checked_value
from ingest.files.reporting import show_refusals
from ingest.legacy.cutouts import FIRST_HALF_WIDTH_PIX, Order, fetch_galaxy
from ingest.legacy.request import LegacyRequest
from ingest.store import NewGalaxy, stored_bands

# As the survey's catalogs have it, north or south.
EXTINCTION_PER_EBV = {"g": 3.214, "r": 2.165, "i": 1.592, "z": 1.211}

_USUAL_HALF_WIDTH_PIX = 114  # of a cutout of one arcminute
_PSF_BYTES = 20_160


@dataclass(frozen=True, kw_only=True)
class LegacyOutcome(Outcome):
    """After a dry run, ``to_fetch`` and ``download_bytes`` stand in place of what was stored."""

    without_extinction: int = 0
    without_band: dict[str, int] = field(default_factory=dict)  # galaxies that the survey does not cover in it
    to_fetch: int | None = None
    download_bytes: int = 0

    def __str__(self) -> str:
        title = f"{LegacyRequest.origin}, {counted(self.taken, 'target')}"
        if self.to_fetch is not None:
            return (
                f"{title}: {self.unchanged - self.to_fetch:,} already in the catalog, {self.failed:,} refused.\n"
                f"To fetch: {self.to_fetch:,}, about {size_in_words(self.download_bytes)}. A cutout whose size is not "
                "given counts as 1 arcmin wide; a large galaxy takes more.\nThis was a dry run: nothing was stored."
            )
        lines = [f"{title}: {super().__str__()}"]
        lines += [f"Without a usable image in {band}: {count:,}." for band, count in self.without_band.items()]
        if self.without_extinction:
            lines.append(
                f"With NULL extinction, for want of the dust service: {self.without_extinction:,}. "
                "A rerun asks it again, and an ebv column takes its place."
            )
        return "\n".join(lines)


def run(catalog: Catalog, request: LegacyRequest) -> LegacyOutcome:
    targets, dust = _located(request, catalog.home), Dust()
    targets.match_catalog(catalog)
    targets.sound = list(map(_named, targets.sound))
    show_refusals(targets.refused)
    taken = len(targets.sound) + len(targets.refused)
    if request.dry_run:
        lacking = [order for order, had in _orders(catalog, request, targets).items() if not had]
        forecast: dict[str, Any] = {"to_fetch": len(lacking), "download_bytes": sum(map(_download_bytes, lacking))}
        return LegacyOutcome(taken=taken, failed=len(targets.refused), **forecast)

    stored, without_band = list[Target](), Counter[str]()
    with running(catalog, request, listed_in=targets.table) as job:
        job.count(taken=taken)
        job.refuse(targets.refused)
        orders, dust.abandoned = _orders(catalog, request, targets), job.service.abandoned

        def start(pool: Executor, order: Order) -> list[Future[NewGalaxy]]:
            # Popped, so that no galaxy's pixels outlast its turn.
            return [pool.submit(_galaxy, job.files, dust, order, orders.pop(order))]

        def store(order: Order, results: list[NewGalaxy]) -> None:
            is_blank = "redshift" in targets.columns and order.target.record.redshift is None
            if job.store([replace(results[0], redshift_blank=is_blank)]).galaxy_ids:
                stored.append(order.target)
                without_band.update(band for band in request.bands if band not in results[0].origins)

        try:
            with progress("Fetching galaxies", len(orders)) as advance:
                job.fetch(list(orders), start, store, lambda order: [order.target.record.title], advance)
        finally:
            targets.store_labels(catalog, stored)
    if dust.lacking:
        log.warning("Magnitudes and colours are not corrected for Galactic extinction. %s", dust.lacking[0])
    return LegacyOutcome(**asdict(job.outcome), without_extinction=len(dust.lacking), without_band=dict(without_band))


def fetch_one(request: LegacyRequest, scratch: Path) -> NewGalaxy:
    """With no extinction."""
    order = _order(request, _named(_located(request, scratch).only()))
    return fetch_galaxy(open_files(request, service_of(request), scratch), order)


def _located(request: LegacyRequest, home: Path) -> Targets:
    targets = read_targets(request.targets, request.columns, ("ebv", "cutout_size"))
    targets.locate(home)
    return targets


def _named(target: Target) -> Target:
    record = target.record
    return target if record.title else replace(target, record=replace(record, name=name_of_place(record)))


def _order(request: LegacyRequest, target: Target) -> Order:
    shared_arcsec = None if request.cutout_size is None else checked_value("cutout_size", request.cutout_size)
    return Order(target=target, wanted_bands=request.bands, size_arcsec=target.numbers["cutout_size"] or shared_arcsec)


def _orders(catalog: Catalog, request: LegacyRequest, targets: Targets) -> dict[Order, StoredBands | None]:
    """Each target's order, with its stored cutouts if they fill it."""
    with catalog.engine.begin() as connection:
        found = look_up(connection, [target.record for target in targets.sound])
        cutouts = {} if request.refresh else stored_bands(connection, [rows[0]["galaxy_id"] for rows in found if rows])
    orders = {}
    for target, rows in zip(targets.sound, found, strict=True):
        order = _order(request, target)
        had = StoredBands(catalog.cutouts, cutouts.get(rows[0]["galaxy_id"], []) if rows else [])
        orders[order] = had if {had.origins().get(band) for band in order.bands} == {order.origin} else None
    return orders


def _galaxy(files: Files, dust: Dust, order: Order, had: StoredBands | None) -> NewGalaxy:
    """From the catalog's own pixels if it has them, so that a new redshift or E(B-V) needs no download."""
    new = None
    with suppress(DamagedCutoutError):
        if had:
            bands = tuple(had.bands[band] for band in order.bands)
            origins, psf_origins = dict.fromkeys(order.bands, order.origin), had.origins("psf_origin")
            new = NewGalaxy(record=order.target.record, bands=bands, origins=origins, psf_origins=psf_origins)
    new = new or fetch_galaxy(files, order)
    known = [each for each in (order.target.numbers["ebv"], new.bands[0].ebv_mag) if each is not None]
    if (ebv := known[0] if known else dust.ebv_mag(*order.target.position_deg)) is None:
        return new
    bands = tuple(replace(band, ebv_mag=ebv, extinction_mag=ebv * EXTINCTION_PER_EBV[band.band]) for band in new.bands)
    return replace(new, bands=bands)


def _download_bytes(order: Order) -> int:
    def subimage_bytes(half_width_pix: int) -> int:
        return 2 * (4 * (2 * half_width_pix + 1) ** 2 + 2880)

    sizing = 0 if order.size_arcsec else subimage_bytes(FIRST_HALF_WIDTH_PIX)
    return sizing + len(order.bands) * (subimage_bytes(order.half_width_pix or _USUAL_HALF_WIDTH_PIX) + _PSF_BYTES)
