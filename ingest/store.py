"""Storing galaxies and their images. Every source ends here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field

from psycopg.rows import dict_row
from sqlalchemy import Connection, insert, select, update

from catalog import Catalog
from catalog.bulk import as_columns, driver, upsert
from catalog.cutout_format import encode
from catalog.cutouts import DamagedCutoutError, checksum_of
from catalog.galaxies import (
    Facts,
    GalaxyRecord,
    delete_galaxies,
    inputs_of,
    look_up,
    set_inputs,
    take_redshifts,
    upsert_galaxies,
)
from catalog.locks import lock_transaction
from catalog.refusals import clear_refusals, record_refusals
from catalog.removal import wait_for_readers
from catalog.schema.galaxies import bandpass, cutout, galaxy
from catalog.survey_ids import id_forms
from ingest.corrections import Bands, StoredBands, check_bands, is_namesake, joined, withdraws_redshift
from ingest.corrections import NewGalaxy as NewGalaxy
from ingest.counting import counted
from morphology.bands import wavelength_um
from morphology.errors import InvalidInputError
from morphology.images import BandImage

_BATCH_GALAXIES = 100
_BATCH_PIXELS = 8_000_000
_WRITERS = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Stored:
    """What became of the galaxies, each under its record's title."""

    galaxy_ids: dict[str, int] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    added: int = 0
    changed: int = 0
    replaced: int = 0  # of those added, how many took the place of a namesake

    @property
    def unchanged(self) -> int:
        return len(self.galaxy_ids) - self.added - self.changed

    def __str__(self) -> str:
        namesakes = f" ({self.replaced:,} in place of a namesake)" if self.replaced else ""
        return (
            f"{counted(len(self.galaxy_ids), 'galaxy', 'galaxies')}: {self.added:,} added{namesakes}, "
            f"{self.changed:,} changed, {self.unchanged:,} unchanged; {counted(len(self.refused), 'row')} refused"
        )

    @staticmethod
    def total(parts: "Sequence[Stored]") -> "Stored":
        return Stored(
            galaxy_ids={title: key for part in parts for title, key in part.galaxy_ids.items()},
            refused={title: why for part in parts for title, why in part.refused.items()},
            added=sum(part.added for part in parts),
            changed=sum(part.changed for part in parts),
            replaced=sum(part.replaced for part in parts),
        )


def store_galaxies(catalog: Catalog, galaxies: Iterable[NewGalaxy], origin: str, *, replace: bool = False) -> Stored:
    """Store galaxies a batch at a time, so that a stopped job keeps what it did and the same input adds nothing.

    The bands given replace those of the same name, and a galaxy keeps its others. A galaxy that cannot be stored is
    recorded against ``origin`` with the reason, and the rest go in. ``replace`` lets one take the place of a
    namesake, which is deleted.
    """
    parts = []
    with ThreadPoolExecutor(_WRITERS) as writers:
        for batch in _batches(galaxies):
            with catalog.engine.begin() as connection:
                parts.append(stored := _store_batch(catalog, connection, batch, writers, replace))
                clear_refusals(connection, origin, stored.galaxy_ids)
                record_refusals(connection, origin, stored.refused)
    return Stored.total(parts)


def rewrite_bands(catalog: Catalog, galaxy_id: int, change: Callable[[Bands], Sequence[BandImage]]) -> bool:
    """Store what ``change`` makes of a galaxy's bands as its newest input. Returns whether that is another input.

    With no band left, the galaxy has no input.
    """
    with catalog.engine.begin() as connection, ThreadPoolExecutor(1) as writer:
        lock_transaction(connection, "galaxies")
        before, rows = inputs_of(connection, [galaxy_id]), stored_bands(connection, [galaxy_id]).get(galaxy_id)
        if not rows:
            raise InvalidInputError(f"Galaxy number {galaxy_id} has no images. It may have been removed.")
        earlier = StoredBands(catalog.cutouts, rows)
        if bands := tuple(change(tuple(earlier.bands.values()))):
            check_bands(bands)
            origins, psf_origins = earlier.origins("origin"), earlier.origins("psf_origin")
            new = NewGalaxy(record=GalaxyRecord(), bands=bands, origins=origins, psf_origins=psf_origins)
            _write_inputs(catalog, connection, {galaxy_id: new}, writer)
        else:
            connection.execute(update(galaxy).filter_by(galaxy_id=galaxy_id).values(input_id=None))
        return inputs_of(connection, [galaxy_id]) != before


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


def _store_batch(
    catalog: Catalog, connection: Connection, batch: list[NewGalaxy], writers: Executor, may_replace: bool
) -> Stored:
    if may_replace:
        wait_for_readers(connection)
    found = look_up(connection, [new.record for new in batch])
    earlier = stored_bands(connection, [row["galaxy_id"] for rows in found for row in rows])
    before = inputs_of(connection, earlier)
    refused: dict[str, str] = {}
    sound, withdrawn, replaced = [], [], 0
    claimed: dict[object, str] = {}
    for new, rows in zip(batch, found, strict=True):
        record, row = new.record, rows[0] if len(rows) == 1 else {}
        try:
            record.check()
            check_bands(new.bands)
            own_id = next(((survey, min(id_forms(survey, value))) for survey, value in record.ids.items()), None)
            keys = [key for key in (row.get("galaxy_id"), own_id) if key]
            if first := next(filter(None, map(claimed.get, keys)), None):
                raise InvalidInputError(f"It is the same galaxy as {first!r}, given twice.")
            if row and is_namesake(record, row, may_replace):
                delete_galaxies(connection, [row["galaxy_id"]])
                row, replaced = {}, replaced + 1
            stored = StoredBands(catalog.cutouts, earlier.get(row.get("galaxy_id", 0), []))
            sound.append(joined(new, row, stored, may_replace))
            claimed |= dict.fromkeys(keys, record.title)
            if withdraws_redshift(new, row, stored):
                withdrawn.append(row["galaxy_id"])
        except (InvalidInputError, DamagedCutoutError) as error:
            refused[record.title] = str(error)

    accepted: dict[int, NewGalaxy] = {}
    for new, outcome in zip(sound, upsert_galaxies(connection, [new.record for new in sound]), strict=True):
        if isinstance(outcome, InvalidInputError):
            refused[new.record.title] = str(outcome)
        elif accepted.setdefault(outcome, new) is not new:
            refused[new.record.title] = f"It is the same galaxy as {accepted[outcome].record.title!r}, given twice."
    take_redshifts(connection, accepted.keys() & withdrawn, own_is_withdrawn=True)
    _write_inputs(catalog, connection, accepted, writers)
    return Stored(
        galaxy_ids={new.record.title: galaxy_id for galaxy_id, new in accepted.items()},
        refused=refused,
        added=len(accepted.keys() - before.keys()),
        changed=len(inputs_of(connection, accepted.keys() & before.keys()).items() - before.items()),
        replaced=replaced,
    )


def stored_bands(connection: Connection, galaxy_ids: list[int]) -> dict[int, list[Facts]]:
    query = """
        SELECT g.galaxy_id, c.* FROM galaxy g JOIN input USING (input_id) JOIN cutout c USING (checksum)
        WHERE g.galaxy_id = ANY (%b::bigint[])
    """
    bands: dict[int, list[Facts]] = {}
    for row in driver(connection).cursor(row_factory=dict_row).execute(query, (galaxy_ids,), prepare=False):
        bands.setdefault(row["galaxy_id"], []).append(row)
    return bands


def _write_inputs(catalog: Catalog, connection: Connection, galaxies: dict[int, NewGalaxy], writers: Executor) -> None:
    """Files go before the rows that refer to them, and both under the lock that `db prune` waits for."""
    contents = list(writers.map(encode, (new.bands for new in galaxies.values())))
    checksums = dict(zip(galaxies, writers.map(checksum_of, contents), strict=True))
    distinct = dict(zip(checksums.values(), contents, strict=True))
    list(writers.map(catalog.cutouts.write, distinct, distinct.values()))
    owners = dict(zip(checksums.values(), galaxies.values(), strict=True))
    rows = [row for checksum, new in owners.items() for row in _cutout_rows(checksum, new)]
    names = {row["band"] for row in rows}.difference(connection.scalars(select(bandpass.c.band)))
    if names:
        connection.execute(insert(bandpass), [{"band": name, "wavelength_um": wavelength_um(name)} for name in names])
    upsert(connection, cutout, as_columns(rows))
    set_inputs(connection, checksums)


def _cutout_rows(checksum: str, new: NewGalaxy) -> Iterator[Facts]:
    for band in new.bands:
        facts = {name: getattr(band, name) for name in cutout.c.keys() if hasattr(band, name)}  # noqa: SIM118
        facts["height_pix"], facts["width_pix"] = band.image.shape
        facts["is_repaired"] = band.hide is not None or band.keep is not None
        origins = {"origin": new.origins.get(band.band), "psf_origin": new.psf_origins.get(band.band)}
        yield {"checksum": checksum, **facts, **origins}
