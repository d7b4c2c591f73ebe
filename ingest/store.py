"""Storing galaxies and their images. Every source ends here."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from math import cos, radians

import numpy as np
from sqlalchemy import Connection, select

from catalog import Catalog
from catalog.bulk import as_columns, upsert
from catalog.cutout_format import encode
from catalog.cutouts import DamagedCutoutError, checksum_of
from catalog.galaxies import GalaxyRecord, set_inputs, upsert_galaxies
from catalog.refusals import clear_refusals, record_refusals
from catalog.schema.galaxies import cutout, galaxy, input_version
from ingest.counting import counted
from morphology.checks import check_band
from morphology.errors import InvalidInputError
from morphology.images import BandImage

MAX_BANDS = 100
_FIRST_BANDS = "ugriz"  # the others follow by name; a cutout's checksum depends on the order
_BATCH_GALAXIES = 100
_BATCH_PIXELS = 8_000_000
_WRITERS = 4


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class NewGalaxy:
    record: GalaxyRecord
    bands: tuple[BandImage, ...]
    origins: Mapping[str, str] = field(default_factory=dict)  # by band: the file or field that the pixels came from
    psf_origins: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Stored:
    """What became of the galaxies, each under its record's title."""

    galaxy_ids: dict[str, int] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    added: int = 0
    changed: int = 0

    @property
    def unchanged(self) -> int:
        return len(self.galaxy_ids) - self.added - self.changed

    def __str__(self) -> str:
        return (
            f"{counted(len(self.galaxy_ids), 'galaxy', 'galaxies')}: {self.added:,} added, {self.changed:,} changed, "
            f"{self.unchanged:,} unchanged; {counted(len(self.refused), 'row')} refused"
        )

    @staticmethod
    def total(parts: "Sequence[Stored]") -> "Stored":
        return Stored(
            galaxy_ids={title: key for part in parts for title, key in part.galaxy_ids.items()},
            refused={title: why for part in parts for title, why in part.refused.items()},
            added=sum(part.added for part in parts),
            changed=sum(part.changed for part in parts),
        )


def store_galaxies(catalog: Catalog, galaxies: Iterable[NewGalaxy], origin: str) -> Stored:
    """Store galaxies a batch at a time, so that a stopped job keeps what it did and the same input adds nothing.

    The bands given replace those of the same name, and a galaxy keeps its others. A galaxy that cannot be stored is
    recorded against ``origin`` with the reason, and the rest go in.
    """
    parts = []
    with ThreadPoolExecutor(_WRITERS) as writers:
        for batch in _batches(galaxies):
            with catalog.engine.begin() as connection:
                parts.append(stored := _store_batch(catalog, connection, batch, writers))
                clear_refusals(connection, origin, stored.galaxy_ids)
                record_refusals(connection, origin, stored.refused)
    return Stored.total(parts)


def _batches(galaxies: Iterable[NewGalaxy]) -> Iterator[list[NewGalaxy]]:
    batch: dict[str, NewGalaxy] = {}
    pixels = 0
    for new in galaxies:
        if len(batch) == _BATCH_GALAXIES or pixels > _BATCH_PIXELS or new.record.title in batch:
            yield list(batch.values())
            batch, pixels = {}, 0
        batch[new.record.title] = new
        pixels += sum(band.image.size for band in new.bands)
    if batch:
        yield list(batch.values())


def _store_batch(catalog: Catalog, connection: Connection, batch: list[NewGalaxy], writers: Executor) -> Stored:
    refused, sound = {}, []
    for new in batch:
        try:
            _check_bands(new.bands)
            sound.append(new)
        except InvalidInputError as error:
            refused[new.record.title] = str(error)
    accepted: dict[int, NewGalaxy] = {}
    outcomes = upsert_galaxies(connection, [new.record for new in sound], with_images=True)
    for new, outcome in zip(sound, outcomes, strict=True):
        if isinstance(outcome, InvalidInputError):
            refused[new.record.title] = str(outcome)
        elif accepted.setdefault(outcome, new) is not new:
            refused[new.record.title] = f"It is the same galaxy as {accepted[outcome].record.title!r}, given twice."

    earlier = _stored_bands(connection, list(accepted))
    for galaxy_id, new in list(accepted.items()):
        try:
            accepted[galaxy_id] = _with_kept_bands(catalog, new, earlier.get(galaxy_id, []))
        except (InvalidInputError, DamagedCutoutError) as error:
            refused[accepted.pop(galaxy_id).record.title] = str(error)

    contents = list(writers.map(encode, (new.bands for new in accepted.values())))
    checksums = dict(zip(accepted, writers.map(checksum_of, contents), strict=True))
    distinct = dict(zip(checksums.values(), contents, strict=True))
    list(writers.map(catalog.cutouts.write, distinct, distinct.values()))
    described = [row for galaxy_id, new in accepted.items() for row in _cutout_rows(checksums[galaxy_id], new)]
    upsert(connection, cutout, as_columns(described), update=False)
    renewed, added = set_inputs(connection, checksums), len(accepted.keys() - earlier.keys())
    set_inputs(connection, dict.fromkeys(earlier.keys() - accepted.keys()))
    galaxy_ids = {new.record.title: galaxy_id for galaxy_id, new in accepted.items()}
    return Stored(galaxy_ids=galaxy_ids, refused=refused, added=added, changed=renewed - added)


def _check_bands(bands: tuple[BandImage, ...]) -> None:
    if not 0 < len(bands) <= MAX_BANDS:
        raise InvalidInputError(f"A galaxy needs 1 to {MAX_BANDS} bands, not {len(bands)}.")
    names = [band.band for band in bands]
    for band in bands:
        if not re.fullmatch(r"[!-~]([ -~]{0,28}[!-~])?", band.band):
            raise InvalidInputError(f"The band name {band.band!r} must be 1 to 30 plain ASCII characters.")
        check_band(band)
        if names.count(band.band) > 1:
            raise InvalidInputError(f"Band {band.band} is given twice.")


def _stored_bands(connection: Connection, galaxy_ids: list[int]) -> dict[int, list[Mapping]]:
    query = (
        select(galaxy.c.galaxy_id, cutout)
        .join_from(galaxy, input_version, galaxy.c.input_id == input_version.c.input_id)
        .join(cutout, cutout.c.checksum == input_version.c.checksum)
        .where(galaxy.c.galaxy_id.in_(galaxy_ids))
    )
    bands: dict[int, list[Mapping]] = {}
    for row in connection.execute(query).mappings():
        bands.setdefault(row["galaxy_id"], []).append(row)
    return bands


def _with_kept_bands(catalog: Catalog, new: NewGalaxy, earlier: list[Mapping]) -> NewGalaxy:
    """The galaxy with the stored bands that it does not replace, all in the order they are stored in."""
    kept = {row["band"]: row for row in earlier if all(band.band != row["band"] for band in new.bands)}
    bands = list(new.bands)
    if kept:
        old = [band for band in catalog.cutouts.read(earlier[0]["checksum"]) if band.band in kept]
        bands = old + [_registered(band, old[0]) for band in bands]
    return replace(
        new,
        bands=tuple(sorted(bands, key=lambda band: ([*_FIRST_BANDS, band.band].index(band.band), band.band))),
        origins={band: row["origin"] for band, row in kept.items()} | dict(new.origins),
        psf_origins={band: row["psf_origin"] for band, row in kept.items()} | dict(new.psf_origins),
    )


def _registered(band: BandImage, anchor: BandImage) -> BandImage:
    """Move a band's reference point to the point of the sky that the stored bands share."""
    if (band.to_sky is None) != (anchor.to_sky is None):
        raise InvalidInputError(
            f"Band {band.band} cannot be aligned with the stored band {anchor.band}, since only one of them has a "
            "usable WCS. Ingest all its bands in one table, or give this image another name."
        )
    if band.to_sky is None or not band.radec_deg or not anchor.radec_deg:
        return band
    (ra, dec), (anchor_ra, anchor_dec) = band.radec_deg, anchor.radec_deg
    offset_arcsec = [3600 * ((anchor_ra - ra + 180) % 360 - 180) * cos(radians(dec)), 3600 * (anchor_dec - dec)]
    x_pix, y_pix = band.position_pix + np.linalg.solve(band.to_sky, offset_arcsec)
    return replace(band, x_pix=x_pix, y_pix=y_pix, radec_deg=anchor.radec_deg)


def _cutout_rows(checksum: str, new: NewGalaxy) -> Iterator[dict[str, object]]:
    for band in new.bands:
        facts = {name: getattr(band, name) for name in cutout.c.keys() if hasattr(band, name)}  # noqa: SIM118
        facts["height_pix"], facts["width_pix"] = band.image.shape
        origins = {"origin": new.origins.get(band.band), "psf_origin": new.psf_origins.get(band.band)}
        yield {"checksum": checksum, **facts, **origins}
