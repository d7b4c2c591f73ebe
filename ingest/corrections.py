"""What newly given images mean for a galaxy that the catalog has: more bands, a correction, or a namesake."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import cos, radians

import numpy as np

from catalog.cutouts import CutoutStore, DamagedCutoutError
from catalog.galaxies import Facts, GalaxyRecord
from catalog.messages import log
from catalog.schema.galaxies import WITH_IMAGES
from ingest.extinction import reddened
from ingest.files.names import file_of, galaxy_name, stem_of
from ingest.sky import NAMESAKES_APART_ARCSEC, separation_arcsec
from morphology.checks import check_band
from morphology.errors import InvalidInputError
from morphology.images import BandImage
from morphology.preparation.repairs import with_repair_of
from morphology.resampling import on_square_pixels

MAX_BANDS = 100
_FIRST_BANDS = "ugriz"  # the others follow by name; a cutout's checksum depends on the order
_SAME_POSITION_ARCSEC = 0.005
_SAME_POSITION_PIX = 0.01
_SAME_EBV_MAG = 0.001
_CORE_RADIUS_PIX = 3

Bands = tuple[BandImage, ...]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class NewGalaxy:
    record: GalaxyRecord
    bands: Bands
    origins: Mapping[str, str] = field(default_factory=dict)  # by band: the file or field that the pixels came from
    psf_origins: Mapping[str, str] = field(default_factory=dict)
    position_from_image: bool = False  # the record's position is what a WCS says, not what the user did
    named_after_file: bool = False
    redshift_blank: bool = False  # its table has a column of redshifts, with none for this galaxy
    main_band: str | None = None


@dataclass(eq=False)
class StoredBands:
    """A galaxy's newest cutout. The file is read only if its pixels are asked for."""

    store: CutoutStore
    rows: list[Facts]

    @cached_property
    def bands(self) -> dict[str, BandImage]:
        return {band.band: band for band in self.store.read(self.rows[0]["checksum"])} if self.rows else {}

    def origins(self, column: str = "origin") -> dict[str, str]:
        return {row["band"]: row[column] for row in self.rows}


def check_bands(bands: Bands) -> None:
    if not bands:
        raise InvalidInputError("A galaxy needs at least one band.")
    names = [band.band for band in bands]
    for band in bands:
        if not re.fullmatch(r"[!-~]([ -~]{0,28}[!-~])?", band.band):
            raise InvalidInputError(f"The band name {band.band!r} must be 1 to 30 plain ASCII characters.")
        check_band(band)
        if names.count(band.band) > 1:
            raise InvalidInputError(f"Band {band.band} is given twice.")


def is_namesake(record: GalaxyRecord, row: Facts, may_replace: bool) -> bool:
    """Whether the stored galaxy of this name is another one, which is refused unless it may be replaced."""
    if (apart := _apart_arcsec(record, row)) > NAMESAKES_APART_ARCSEC and not may_replace:
        raise InvalidInputError(
            f"The catalog's {row['name']!r} is {apart / 60:,.1f} arcmin away, at {row['ra']:.5f} {row['dec']:+.5f}. "
            "Give this galaxy another name, or add --replace to delete that one with its labels, spectra and results."
        )
    return apart > NAMESAKES_APART_ARCSEC


def withdraws_redshift(new: NewGalaxy, row: Facts, stored: StoredBands) -> bool:
    """A blank clears what an earlier listing of the same images gave. A table that only adds bands clears nothing."""
    lists_again = any(band.band in stored.origins() for band in new.bands)
    return new.redshift_blank and lists_again and row["redshift_source"] == WITH_IMAGES and new.record.redshift is None


def joined(new: NewGalaxy, row: Facts, stored: StoredBands, may_replace: bool) -> NewGalaxy:
    """The galaxy as it is to be stored: with the bands that it keeps, in order, and all about one point of the sky."""
    if new.named_after_file and not may_replace:
        _refuse_other_file(new, row, stored)
    origins, record = stored.origins(), replace(new.record, chosen_band=new.main_band or new.record.chosen_band)
    former = {band.band: name for band in new.bands if (name := _former_name(band, new, stored))}
    kept = [stored.bands[name] for name in origins if name not in (*former, *former.values())]
    if (count := len(kept) + len(new.bands)) > max(MAX_BANDS, len(origins)):
        raise InvalidInputError(
            f"It would have {count} bands, and the limit is {MAX_BANDS}. `morphcat remove band` drops a stored one."
        )
    bands = list(new.bands)
    if kept and record.ra is not None and row["ra"] is not None and _moves(new, row, stored, former):
        kept = [_registered(band, bands[0], is_stored=True) for band in kept]
    elif kept:
        bands = [_registered(band, kept[0]) for band in bands]
        if new.position_from_image and row["ra"] is not None:
            record = replace(record, ra=None, dec=None)
    if any(each["is_repaired"] for each in stored.rows):
        bands = [_with_repair(band, former.get(band.band), stored, record.title) for band in bands]
    bands = reddened(kept + bands, _ebv_mag(bands, kept))
    return NewGalaxy(
        record=record,
        bands=tuple(sorted(bands, key=lambda band: ([*_FIRST_BANDS, band.band].index(band.band), band.band))),
        origins={band.band: origins[band.band] for band in kept} | dict(new.origins),
        psf_origins={band.band: stored.origins("psf_origin")[band.band] for band in kept} | dict(new.psf_origins),
    )


def _ebv_mag(new: list[BandImage], kept: list[BandImage]) -> float | None:
    """A galaxy has one E(B-V): that given with any of its new bands, or else the one that it keeps."""
    given = sorted(band.ebv_mag for band in new if band.ebv_mag is not None)
    if given and given[-1] - given[0] > _SAME_EBV_MAG:
        raise InvalidInputError(f"Its bands have an ebv of {given[0]:g} and of {given[-1]:g}. A galaxy has only one.")
    return given[0] if given else next((band.ebv_mag for band in kept), None)


def _apart_arcsec(record: GalaxyRecord, row: Facts) -> float:
    """NaN unless both have a position."""
    if record.ra is None or row["ra"] is None:
        return np.nan
    return float(separation_arcsec(record.ra, record.dec, row["ra"], row["dec"]))


def _same_pixels(band: BandImage, other: BandImage) -> bool:
    """Whether two cutouts are of one image. They need not be of one size."""

    def core(each: BandImage) -> np.ndarray:
        x, y = (slice(max(round(at) - _CORE_RADIUS_PIX, 0), round(at) + _CORE_RADIUS_PIX) for at in each.position_pix)
        return each.image[y, x]

    if band.image.shape == other.image.shape and np.array_equal(band.image, other.image, equal_nan=True):
        return True
    return len(np.unique(core(band))) > 1 and np.array_equal(core(band), core(other))


def _is_rescaled(band: BandImage, other: BandImage) -> bool:
    """Whether one image is the other on another scale of brightness, so that even its noise keeps its order."""
    if band.image.shape != other.image.shape:
        return False
    rising = other.image.flat[np.argsort(band.image, axis=None)]
    return bool(np.isfinite(rising).any() and not (np.diff(rising) < 0).any())


def _former_name(band: BandImage, new: NewGalaxy, stored: StoredBands) -> str | None:
    """The stored band that this one replaces: its namesake, unless the same image was stored under another name."""
    origins, origin = stored.origins(), new.origins.get(band.band)
    if origin and origins.get(band.band) != origin:
        for name, before in origins.items():
            is_listed = any(each.band == name for each in new.bands)
            was_moved = (path := file_of(before)) and not path.exists()
            if is_listed or not (before == origin or was_moved):
                continue
            if _same_pixels(band, stored.bands[name]) or _is_rescaled(band, on_square_pixels(stored.bands[name])):
                log.info("%s: the image that was band %s is now %s.", new.record.title, name, band.band)
                return name
            if before == origin:
                kept = "%s keeps its band %s, from other pixels of %s. If that is false, use `morphcat remove band`."
                log.warning(kept, new.record.title, name, origin)
    return band.band if band.band in origins else None


def _refuse_other_file(new: NewGalaxy, row: Facts, stored: StoredBands) -> None:
    """Two files of one name may be two galaxies. Once the first is gone, only their positions can say they are not."""
    for band in new.bands:
        before = file_of(stored.origins().get(band.band))
        names = (galaxy_name(before, None), galaxy_name(before, band.band), stem_of(before)) if before else ()
        if not before or new.record.title not in names:
            continue
        if before == file_of(new.origins.get(band.band)):
            # A file written over is a correction, unless it has lost the WCS that could have shown otherwise.
            is_vouched = new.record.ra is not None or row["ra"] is None or not stored.bands[band.band].radec_deg
        else:
            is_vouched = _apart_arcsec(new.record, row) <= NAMESAKES_APART_ARCSEC and not before.exists()
        if not is_vouched and not _same_pixels(band, stored.bands[band.band]):
            raise InvalidInputError(
                f"The catalog's galaxy of this name came from another file, then at {before}. "
                "Use --replace if it is the same galaxy, or name this one in a table."
            )


def _moves(new: NewGalaxy, row: Facts, stored: StoredBands, former: dict[str, str]) -> bool:
    """Whether the position is corrected: by the user, or by a WCS that now puts the same pixel elsewhere."""
    if _apart_arcsec(new.record, row) < _SAME_POSITION_ARCSEC:
        return False
    return not new.position_from_image or any(
        np.allclose(band.position_pix, stored.bands[former[band.band]].position_pix, 0, _SAME_POSITION_PIX)
        for band in new.bands
        if band.band in former
    )


def _registered(band: BandImage, anchor: BandImage, *, is_stored: bool = False) -> BandImage:
    """Move a band's reference point to the point of the sky that the anchor has."""
    if (band.to_sky is None) != (anchor.to_sky is None):
        given, old = (anchor, band) if is_stored else (band, anchor)
        raise InvalidInputError(
            f"Band {given.band} cannot be aligned with the stored band {old.band}, since only one of them has a "
            "usable WCS. Ingest all its bands in one table, or give this image another name."
        )
    if band.to_sky is None or not band.radec_deg or not anchor.radec_deg:
        return band
    (ra, dec), (anchor_ra, anchor_dec) = band.radec_deg, anchor.radec_deg
    offset_arcsec = [3600 * ((anchor_ra - ra + 180) % 360 - 180) * cos(radians(dec)), 3600 * (anchor_dec - dec)]
    x_pix, y_pix = band.position_pix + np.linalg.solve(band.to_sky, offset_arcsec)
    height, width = band.image.shape
    if not (-0.5 <= x_pix <= width - 0.5 and -0.5 <= y_pix <= height - 0.5):
        raise InvalidInputError(
            f"The galaxy's position in band {anchor.band} is off its {band.band} image. Ingest all its bands in one "
            "table, or drop the stored one with `morphcat remove band`."
        )
    return replace(band, x_pix=x_pix, y_pix=y_pix, radec_deg=anchor.radec_deg)


def _with_repair(band: BandImage, former_name: str | None, stored: StoredBands, title: str) -> BandImage:
    try:
        return with_repair_of(stored.bands[former_name], band) if former_name else band
    except DamagedCutoutError:  # ingesting again is how such a file is mended
        log.warning("%s: its stored cutout is damaged, so the repair to its mask is lost.", title)
        return band
