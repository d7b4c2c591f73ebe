"""Choosing for each galaxy and band the image that holds it best, which may be the one that the catalog has."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from catalog import Catalog
from catalog.bulk import driver
from catalog.cutouts import DamagedCutoutError
from catalog.galaxies import GalaxyRecord
from ingest.files.bands import Position, Reading
from ingest.files.detection.mosaics import Found, Mosaic, galaxies_on, indexed, mosaics_of
from ingest.files.detection.searching import blank_pixels, with_flagged
from ingest.files.grouping import name_of_place
from ingest.files.rows import ImageRow
from ingest.store import Stored
from morphology.errors import InvalidInputError
from morphology.images import BandImage
from morphology.noise import sky_over_sigma

_STAYS = 1.1  # a stored image yields only to one that is so much better, since the galaxy must then be measured again
_NEAR_DEG = 1.0
_KNOWN = r"""
    SELECT galaxy_id, name, ra, "dec", checksum, name !~ '^J\d{3}\.\d{5}[+-]\d\d\.\d{5}$',
        max((greatest(width_pix, height_pix) - 32) * pixel_scale_arcsec) / 4.4, json_object_agg(band, origin)
    FROM galaxy JOIN input USING (galaxy_id, input_id) JOIN cutout USING (checksum)
    WHERE "dec" BETWEEN %s AND %s GROUP BY galaxy_id, checksum ORDER BY name
"""


@dataclass(frozen=True, slots=True, eq=False)
class _Known:
    galaxy_id: int
    name: str
    ra: float
    dec: float
    checksum: str
    is_listed: bool  # by the user, and not named after its position; it keeps its place and images
    reach_arcsec: float  # of its isophote, from the size of its cutout
    origins: dict[str, str]  # by band


def detect_rows(
    catalog: Catalog,
    images: list[ImageRow],
    job: Reading,
    main_band: str | None,
    least_snr: float,
    refused: dict[str, str],
) -> tuple[list[ImageRow], Stored]:
    """A row for each galaxy on these images, in each band, and the galaxies whose stored images are better.

    An image that cannot be used goes into ``refused``.
    """
    mosaics = mosaics_of(images, job, main_band, refused)
    found, kept = galaxies_on(mosaics, job, least_snr, refused), Stored()
    rows: list[ImageRow] = []
    for each in (each for each in found if not each.place_deg):
        record = GalaxyRecord(name="{}_x{:.0f}_y{:.0f}".format(each.mosaic.field, *each.pixel))
        others = (other for other in mosaics if other.band != each.mosaic.band and other.lies_on(each.mosaic))
        rows.extend(replace(one.row, record=record, pixel=each.pixel) for one in (each.mosaic, *others))

    pairs = _with_stored(catalog, [each for each in found if each.place_deg], {each.row.plane for each in mosaics})
    places = np.reshape([each.place_deg or () for each, _ in pairs], (-1, 2))
    holders: list[dict[str, list[Mosaic]]] = [defaultdict(list) for _ in pairs]
    for mosaic in (each for each in mosaics if each.wcs):
        for index in np.flatnonzero(mosaic.holds(places)):
            holders[index][mosaic.band].append(mosaic)
    for (each, stored), (ra, dec), by_band in zip(pairs, places.tolist(), holders, strict=True):
        if stored and stored.is_listed:
            by_band = {band: tiles for band, tiles in by_band.items() if band not in stored.origins}
        chosen = {band: _best(tiles, (ra, dec), stored, catalog, job) for band, tiles in by_band.items()}
        record, own = GalaxyRecord(ra=ra, dec=dec), chosen.get(each.mosaic.band)
        if stored and not (own and stored.origins.get(own.band, own.row.plane) != own.row.plane):
            record = GalaxyRecord(ra=stored.ra, dec=stored.dec)  # it moves only with a better image
        record = replace(record, name=stored.name if stored else name_of_place(record))
        rows.extend(replace(mosaic.row, record=record) for mosaic in chosen.values() if mosaic)
        if stored and not any(chosen.values()):
            kept.galaxy_ids[stored.name] = stored.galaxy_id
        job.files.release([])
    return rows, kept


def _with_stored(catalog: Catalog, found: list[Found], origins: set[str | None]) -> list[tuple[Found, _Known | None]]:
    """Each galaxy with the stored one that it is, if any, less the pieces of stored ones that these images cut."""
    if not found:
        return []
    places, own_tree = indexed([each.place_deg for each in found])
    with catalog.engine.begin() as connection:
        span = places[:, 1].min() - _NEAR_DEG, places[:, 1].max() + _NEAR_DEG
        stored = [_Known(*row) for row in driver(connection).execute(_KNOWN, span)]
    apart, nearest = (tree := indexed([(each.ra, each.dec) for each in stored])[1]).query(own_tree.data)
    paired: dict[Found, _Known | None] = dict.fromkeys(found)
    taken: dict[_Known, Found] = {}
    for index in np.argsort(apart) if stored else ():
        each, other = found[index], stored[nearest[index]]
        is_same = apart[index] < each.core_arcsec
        if not (is_same or other.is_listed) and origins.isdisjoint(other.origins.values()):
            # A tile that held only an arm of a galaxy took that for the whole.
            is_same = apart[index] < each.reach_arcsec and each.mosaic.holds(np.array([[other.ra, other.dec]]))[0]
        if is_same and other not in taken:
            paired[each], taken[other] = other, each
    for other, near in zip(
        stored, own_tree.query_ball_point(tree.data, [each.reach_arcsec for each in stored]), strict=True
    ):
        is_whole = other in taken and not taken[other].is_cut
        for each in (found[index] for index in near if not other.is_listed):
            if paired.get(each) is None and (each.is_cut or not (is_whole or origins & set(other.origins.values()))):
                paired.pop(each, None)
    return list(paired.items())


def _best(tiles: list[Mosaic], place: Position, stored: _Known | None, catalog: Catalog, job: Reading) -> Mosaic | None:
    """Of these images in one band; None if the stored cutout is from another, and is as good."""
    band = tiles[0].band
    origin = stored and stored.origins.get(band)
    if len(tiles) == 1 and origin in (None, tiles[0].row.plane):
        return tiles[0]
    worths: dict[Mosaic | None, float] = {}
    for tile in tiles:
        try:
            (image := tile.opened(job, place)).place(place)
            cutout, _ = image.cut(image.row.cutout_size or image.found_size_arcsec())
            worths[tile] = _worth(cutout) * (_STAYS if tile.row.plane == origin else 1)
        except InvalidInputError:
            worths[tile] = -1
    if stored and origin and all(tile.row.plane != origin for tile in tiles):
        with suppress(DamagedCutoutError):
            worths[None] = _STAYS * _worth(
                next(one for one in catalog.cutouts.read(stored.checksum) if one.band == band)
            )
    return max(worths, key=worths.__getitem__)


def _worth(band: BandImage) -> float:
    """The galaxy's S/N under the best of some Gaussian windows, much reduced if part of its cutout is missing."""
    blank = with_flagged(blank_pixels(band.image), band.sigma, band.mask)
    pixels = np.where(blank, np.nan, band.image.astype(float))
    light, noise = np.nan_to_num(pixels - np.nanmedian(pixels)), sky_over_sigma(pixels, np.ones(pixels.shape))
    x, y = (np.arange(side) - at for side, at in zip(pixels.shape[::-1], band.position_pix, strict=True))
    widths = max(abs(x).max(), abs(y).max()) / np.array([[2.5], [6], [12], [24]])
    rows, columns = (np.exp(-0.5 * (offsets / widths) ** 2) for offsets in (y, x))
    snr = ((rows @ light * columns).sum(axis=1) / widths[:, 0]).max() / (noise * math.sqrt(math.pi))
    held = rows[0] @ ~blank @ columns[0] / (2 * math.pi * widths[0, 0] ** 2)
    return max(float(np.nan_to_num(snr)), 0) * held**4
