"""Fetching and cutting a few frames at once, and storing each field's galaxies as its bands come in."""

from collections import Counter
from concurrent.futures import Executor, Future
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam, update

from catalog.galaxies import GalaxyRecord
from catalog.messages import progress
from catalog.schema.sdss import sdss_galaxy
from ingest.fetching.downloads import Files, MissingFileError
from ingest.fetching.job import Job
from ingest.sdss.cutouts import Cutout, cut_band
from ingest.sdss.psfs import PsfModel, read_psf_models
from ingest.sdss.survey import BANDS, ORIGIN, Field
from ingest.sdss.targets import FieldWork, Target, field_work
from ingest.store import NewGalaxy
from morphology.errors import InvalidInputError, MorphcatError

_Band = list[Cutout | InvalidInputError]


def store_cutouts(job: Job, galaxy_ids: NDArray[np.int64], bands: str) -> Counter[str]:
    """Returns how many of the galaxies have each of sdss_galaxy's flags."""
    flags = Counter[str]()
    start = partial(start_cutting, job.files, bands)
    with progress("Cutting out galaxies", len(galaxy_ids)) as advance:
        job.fetch(field_work(job.catalog, galaxy_ids), start, partial(_store_field, job, flags), _titles, advance)
    return flags


def start_cutting(files: Files, bands: str, pool: Executor, work: FieldWork) -> list[Future[_Band]]:
    psf_models = pool.submit(_psf_models, files, work.field)  # first in the queue, so the bands can wait for it
    return [pool.submit(cut_band, files, work, band, psf_models.result) for band in bands]


def _titles(work: FieldWork) -> list[str]:
    return [str(target.row.objid) for target in work.targets]


def _psf_models(files: Files, field: Field) -> dict[str, PsfModel]:
    try:
        return files.read(field.psf_path(), partial(read_psf_models, field=field))
    except MissingFileError:
        return {}


def _store_field(job: Job, flags: Counter[str], work: FieldWork, by_band: list[_Band]) -> None:
    whole: dict[Target, list[Cutout]] = {}
    for target, *outcomes in zip(work.targets, *by_band, strict=True):
        if errors := [outcome for outcome in outcomes if isinstance(outcome, InvalidInputError)]:
            job.refuse({str(target.row.objid): str(errors[0])})
        elif loss := _loss(job, target, outcomes):
            job.refuse(
                {str(target.row.objid): f"The archive gave no {loss}. The stored cutouts have it, and are kept."}
            )
        else:
            whole[target] = outcomes
    stored = job.store(new_galaxy(*item) for item in whole.items())

    # Should the job stop just here, the next run cuts these again and finds them stored.
    notes = [_notes(target, cuts) for target, cuts in whole.items() if str(target.row.objid) in stored.galaxy_ids]
    flags.update(name for note in notes for name, value in note.items() if value is True)
    if notes:
        with job.catalog.engine.begin() as connection:
            connection.execute(update(sdss_galaxy).where(sdss_galaxy.c.galaxy_id == bindparam("key")), notes)


def _loss(job: Job, target: Target, cutouts: list[Cutout]) -> str | None:
    """What the galaxy's stored cutouts have and these lack."""
    row = target.row
    for cutout in cutouts:
        name = cutout.band.band
        if name not in (row.kept_bands or "") or not (cutout.flags["mask_missing"] or cutout.flags["psf_fallback"]):
            continue
        try:
            stored = {band.band: band for band in job.catalog.cutouts.read(row.checksum)}
        except MorphcatError:  # a file that is gone or damaged has nothing to lose
            return None
        if cutout.flags["mask_missing"] and stored[name].mask is not None:
            return f"fpM mask for band {name} of field {target.field}"
        if cutout.flags["psf_fallback"] and not row.psf_fallback:
            return f"usable psField for field {target.field}"
    return None


def new_galaxy(target: Target, cutouts: list[Cutout]) -> NewGalaxy:
    psf_origins = {True: "the Field table's mean PSF, for want of a usable psField", False: "psField"}
    return NewGalaxy(
        record=GalaxyRecord(ids={"objid": target.row.objid}),
        bands=tuple(cutout.band for cutout in cutouts),
        origins={cutout.band.band: f"{ORIGIN} field {target.field}" for cutout in cutouts},
        psf_origins={cutout.band.band: psf_origins[cutout.flags["psf_fallback"]] for cutout in cutouts},
    )


def _notes(target: Target, cutouts: list[Cutout]) -> dict[str, object]:
    """The galaxy's row of sdss_galaxy, which speaks also for the bands that it keeps from earlier runs."""
    row, bands = target.row, {cutout.band.band for cutout in cutouts}
    kept = set(row.kept_bands or "") - bands
    flags = {name: any(cutout.flags[name] for cutout in cutouts) for name in cutouts[0].flags}
    current = bands | kept if row.cut_digest == row.listed_digest else bands
    return {
        "key": row.galaxy_id,
        "cut_digest": row.listed_digest,
        "cut_bands": "".join(band for band in BANDS if band in current),
        **{name: bool(flag or (kept and getattr(row, name))) for name, flag in flags.items()},
    }
