"""Fetching and cutting a few frames at once, and storing each field's galaxies as its bands come in."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam, update

from catalog import Catalog
from catalog.galaxies import GalaxyRecord
from catalog.messages import progress
from catalog.refusals import record_refusals
from catalog.schema.sdss import sdss_galaxy
from ingest.sdss.archive import Archive, MissingFileError, UnusableFileError
from ingest.sdss.cutouts import Cutout, cut_band
from ingest.sdss.psfs import PsfModel, read_psf_models
from ingest.sdss.retries import UnavailableError
from ingest.sdss.survey import BANDS, ORIGIN, Field
from ingest.sdss.tally import Tally
from ingest.sdss.targets import FieldWork, Target, field_work
from ingest.store import NewGalaxy, store_galaxies
from morphology.errors import InvalidInputError
from morphology.memory import keep_freed_arrays

DOWNLOADS = 4
_FRAMES_AHEAD = 10
_OUTAGE_FIELDS = 3  # this many in a row, out of reach, and the archive is taken to be down

_Bands = list[Future[list[Cutout | InvalidInputError]]]


def store_cutouts(catalog: Catalog, archive: Archive, galaxy_ids: NDArray[np.int64], bands: str, tally: Tally) -> None:
    """A field that cannot be had costs only its own galaxies, which are recorded and tried again by the next run."""
    keep_freed_arrays()
    pool = ThreadPoolExecutor(DOWNLOADS)
    out_of_reach = 0
    try:
        with progress("Cutting out galaxies", len(galaxy_ids)) as advance:
            for work, futures in _started(pool, archive, field_work(catalog, galaxy_ids), bands):
                try:
                    by_band = [future.result() for future in futures]
                except (UnusableFileError, UnavailableError) as error:
                    for future in futures:
                        future.cancel()
                    _refuse(catalog, {str(target.row.objid): str(error) for target in work.targets}, tally)
                    out_of_reach = out_of_reach + 1 if isinstance(error, UnavailableError) else 0
                    if out_of_reach == _OUTAGE_FIELDS:
                        raise UnavailableError(
                            f"SDSS's archive seems to be down. {error} Check the network and MORPHCAT_SAS_URL, then "
                            "run the command again; it carries on where it stopped."
                        ) from None
                else:
                    out_of_reach = 0
                    _store_field(catalog, work, by_band, tally)
                advance(len(work.targets))
    finally:
        archive.abandon()
        pool.shutdown(cancel_futures=True)


def _started(
    pool: ThreadPoolExecutor, archive: Archive, works: Iterable[FieldWork], bands: str
) -> Iterator[tuple[FieldWork, _Bands]]:
    """Each field with its bands under way, and the next few begun as well."""
    begun: deque[tuple[FieldWork, _Bands]] = deque()
    for work in works:
        psf_models = pool.submit(_psf_models, archive, work.field)  # first in the queue, so the bands can wait for it
        begun.append((work, [pool.submit(cut_band, archive, work, band, psf_models.result) for band in bands]))
        if len(begun) * len(bands) > _FRAMES_AHEAD:
            yield begun.popleft()
    yield from begun


def _psf_models(archive: Archive, field: Field) -> dict[str, PsfModel]:
    try:
        return archive.read(field.psf_path(), partial(read_psf_models, field=field))
    except MissingFileError:
        return {}


def _store_field(
    catalog: Catalog, work: FieldWork, by_band: list[list[Cutout | InvalidInputError]], tally: Tally
) -> None:
    whole: dict[Target, list[Cutout]] = {}
    for target, *outcomes in zip(work.targets, *by_band, strict=True):
        if errors := [outcome for outcome in outcomes if isinstance(outcome, InvalidInputError)]:
            _refuse(catalog, {str(target.row.objid): str(errors[0])}, tally)
        else:
            whole[target] = outcomes
    stored = store_galaxies(catalog, (_new_galaxy(*item) for item in whole.items()), ORIGIN)
    tally.count_failures(stored.refused)
    tally.counts.update(added=stored.added, changed=stored.changed)

    # Should the job stop just here, the next run cuts these again and finds them stored.
    notes = [_notes(target, cuts) for target, cuts in whole.items() if str(target.row.objid) in stored.galaxy_ids]
    tally.counts.update(name for note in notes for name, value in note.items() if value is True)
    if notes:
        with catalog.engine.begin() as connection:
            connection.execute(update(sdss_galaxy).where(sdss_galaxy.c.galaxy_id == bindparam("key")), notes)


def _new_galaxy(target: Target, cutouts: list[Cutout]) -> NewGalaxy:
    psf_origins = {True: "the Field table's mean PSF, for want of a usable psField", False: "psField"}
    return NewGalaxy(
        record=GalaxyRecord(objid=target.row.objid),
        bands=tuple(cutout.band for cutout in cutouts),
        origins={cutout.band.band: f"{ORIGIN} field {target.field}" for cutout in cutouts},
        psf_origins={cutout.band.band: psf_origins[cutout.psf_fallback] for cutout in cutouts},
    )


def _notes(target: Target, cutouts: list[Cutout]) -> dict[str, object]:
    """The galaxy's row of sdss_galaxy, which speaks also for the bands that it keeps from earlier runs."""
    row, bands = target.row, {cutout.band.band for cutout in cutouts}
    kept = set(row.cut_bands or "") - bands
    flags = {
        "psf_fallback": any(cutout.psf_fallback for cutout in cutouts),
        "mask_missing": any(cutout.band.mask is None for cutout in cutouts),
        "edge_completed": any(cutout.edge_completed for cutout in cutouts),
        "edge_truncated": any(cutout.edge_truncated for cutout in cutouts),
    }
    current = bands | kept if row.cut_digest == row.listed_digest else bands
    return {
        "key": row.galaxy_id,
        "cut_digest": row.listed_digest,
        "cut_bands": "".join(band for band in BANDS if band in current),
        **{name: bool(flag or (kept and getattr(row, name))) for name, flag in flags.items()},
    }


def _refuse(catalog: Catalog, reasons: dict[str, str], tally: Tally) -> None:
    with catalog.engine.begin() as connection:
        record_refusals(connection, ORIGIN, reasons)
    tally.count_failures(reasons)
