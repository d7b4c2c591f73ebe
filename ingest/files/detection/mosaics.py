"""The images that are given, and the galaxies on them, each once however many tiles and bands show it."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy
from astropy.wcs import WCS
from numpy.typing import NDArray

from catalog.messages import log, progress
from ingest.counting import counted
from ingest.cutting import ARCSEC_PER_RADIAN, pixel_position, sky_position
from ingest.files.bands import Position, Reading, RowImage, bands_in_file
from ingest.files.detection.searching import search
from ingest.files.names import galaxy_name
from ingest.files.rows import ImageRow
from ingest.sky import unit_vectors
from morphology.bands import wavelength_um
from morphology.errors import InvalidInputError

_INSET = 0.1  # an image lies on another if its corners do, when they are drawn in by this share of its sides


@dataclass(frozen=True, slots=True, eq=False)
class Mosaic:
    """One band of one tile. It keeps no file open."""

    row: ImageRow
    band: str
    shape: tuple[int, ...]
    wcs: WCS | None  # None if it cannot place a pixel on the sky

    @property
    def field(self) -> str:
        """What the bands of an image with no WCS have in common."""
        return galaxy_name(self.row.image.path, self.band)

    def opened(self, job: Reading, position_deg: Position | None = None) -> RowImage:
        ((band, chips),) = bands_in_file(self.row, job.files).items()
        return RowImage(self.row, band, chips, position_deg, replace(job, notes=Counter()))

    def sky_at(self, pixels: NDArray[Any]) -> NDArray[np.float64]:
        """The (ra, dec) of each x + iy."""
        return np.column_stack(sky_position(self.wcs, pixels.real, pixels.imag)) if len(pixels) else np.zeros((0, 2))

    def corners(self, inset: float) -> NDArray[np.float64]:
        x, y = np.meshgrid(*(np.multiply((inset, 1 - inset), side) - 0.5 for side in self.shape[::-1]))
        return self.sky_at((x + 1j * y).ravel())

    def holds(self, places_deg: NDArray[np.float64]) -> NDArray[np.bool_]:
        corners = unit_vectors(*self.corners(0).T)
        # Far from the image, a WCS's distortions have no inverse.
        held = unit_vectors(*places_deg.T) @ corners.mean(axis=0) >= (corners @ corners.mean(axis=0)).min()
        if held.any():
            x, y = pixel_position(self.wcs, *places_deg[held].T, quiet=True)
            held[held] = (x >= -0.5) & (x < self.shape[1] - 0.5) & (y >= -0.5) & (y < self.shape[0] - 0.5)
        return held

    def lies_on(self, other: "Mosaic") -> bool:
        if self.wcs is None or other.wcs is None:
            return self.wcs is other.wcs and self.field == other.field
        return bool(other.holds(self.corners(_INSET)).all())


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    mosaic: Mosaic
    pixel: Position
    place_deg: Position | None
    reach_arcsec: float  # of its isophote
    core_arcsec: float  # another image may put its centre so far away
    snr: float
    is_star: bool
    is_cut: bool  # by the edge of the data


def mosaics_of(rows: list[ImageRow], job: Reading, main_band: str | None, refused: dict[str, str]) -> list[Mosaic]:
    """Those of the band to search come first: the main band, or r or VIS, or the middle one by wavelength."""
    mosaics, doubted = {}, {}
    for row in rows:
        try:
            for band, chips in bands_in_file(row, job.files).items():
                for chip in chips:
                    own = replace(row, plane=chip.title, on_mosaic=True)
                    image = RowImage(own, band, [chip], None, replace(job, notes=Counter()))
                    wcs = image.wcs if image.has_north and image.locates else None
                    mosaics[chip.title] = Mosaic(own, image.band, image.shape, wcs)
                    if image.wcs and image.has_north and not wcs:
                        doubted[chip.title] = image.wcs
        except InvalidInputError as error:
            refused[row.where] = str(error)
        job.files.release([])
    # A tile from a frame's first corner keeps the frame's WCS, as a copied header does. Its fellows tell which it is.
    centres = {tuple(each.wcs.wcs.crval) for each in mosaics.values() if each.wcs}
    mosaics |= {key: replace(mosaics[key], wcs=wcs) for key, wcs in doubted.items() if tuple(wcs.wcs.crval) in centres}
    unplaced = {each.field for each in mosaics.values() if not each.wcs}
    if unplaced and len({each.field for each in mosaics.values()}) > 1:
        log.warning("%s has no WCS to go by, so a galaxy that another tile shares is stored twice.", min(unplaced))
    bands = sorted({each.band for each in mosaics.values()}, key=lambda band: (wavelength_um(band) or 0, band))
    if bands and main_band not in (None, *bands):
        raise InvalidInputError(f"--main-band is {main_band}, and the images are in {', '.join(bands)}.")
    order = sorted(
        bands, key=lambda band: (band != main_band, band not in ("r", "VIS"), abs(bands.index(band) - len(bands) // 2))
    )
    return sorted(mosaics.values(), key=lambda each: (order.index(each.band), each.row.plane))


def galaxies_on(mosaics: list[Mosaic], job: Reading, least_snr: float, refused: dict[str, str]) -> list[Found]:
    """A tile is searched in the first of its bands that can be read. An image that cannot leaves ``mosaics``."""
    found: list[Found] = []
    searched: list[Mosaic] = []
    pixels = sum(math.prod(each.shape) for each in mosaics if each.band == mosaics[0].band)
    with progress("Searching megapixels", pixels // 10**6) as advance:
        for mosaic in list(mosaics):
            if any(other.band != mosaic.band and mosaic.lies_on(other) for other in searched):
                continue
            try:
                found += _found_on(mosaic, job, least_snr, advance)
                searched.append(mosaic)
            except InvalidInputError as error:
                refused[mosaic.row.plane or ""] = str(error)
                mosaics.remove(mosaic)
            job.files.release([])
    bands = list(dict.fromkeys(each.band for each in searched))
    # A source that either tile takes for a galaxy is one, as it would be if they came in separate runs.
    galaxies, stars = (_each_once([each for each in found if each.is_star == kind], bands) for kind in (False, True))
    if searched:
        said = f"Found {counted(len(galaxies), 'galaxy', 'galaxies')} to measure in band {' or '.join(bands)}"
        cut = f"The cut is a signal-to-noise ratio of {least_snr:g} (--min-snr)"
        log.info("%s, and left out %s. %s.", said, counted(len(stars), "star"), cut)
    return galaxies


def _found_on(mosaic: Mosaic, job: Reading, least_snr: float, advance: Any) -> Iterator[Found]:
    image = mosaic.opened(job)
    sources = search(image, least_snr, lambda pixels: advance(pixels // 10**6))
    sizes = image.pixel_scale_arcsec * np.maximum([sources["a"], sources["b"] / 4], sources["fwhm"]).T
    places = mosaic.sky_at(sources["at"]).tolist() if mosaic.wcs else [None] * len(sources)
    columns = (sources[name].tolist() for name in ("at", "snr", "is_star", "is_cut"))
    for place, (reach, core), at, *facts in zip(places, sizes.tolist(), *columns, strict=True):
        yield Found(mosaic, (at.real, at.imag), place and (place[0] % 360, place[1]), reach, core, *facts)


def _each_once(found: list[Found], bands: list[str]) -> list[Found]:
    """The image that shows a source best also decides what else lies within its isophote."""
    if len({each.mosaic for each in found}) < 2:
        return found
    unplaced, found = [each for each in found if not each.place_deg], [each for each in found if each.place_deg]
    places, tree = indexed([each.place_deg for each in found])
    held = {mosaic: set(np.flatnonzero(mosaic.holds(places))) for mosaic in {each.mosaic for each in found}}
    is_kept, is_decided = np.zeros((2, len(found)), bool)
    for index in np.lexsort(([-each.snr for each in found], [bands.index(each.mosaic.band) for each in found])):
        if not is_decided[index]:
            is_kept[index], best = True, found[index]
            for near in tree.query_ball_point(tree.data[index], best.reach_arcsec):
                is_decided[near] |= found[near].mosaic is not best.mosaic and near in held[best.mosaic]
    return unplaced + [found[index] for index in np.flatnonzero(is_kept)]


def indexed(places_deg: list[Any]) -> tuple[NDArray[np.float64], Any]:
    """The places as an array, and a tree of them whose distances are in arcsec."""
    places = np.reshape(places_deg, (-1, 2))
    return places, scipy.spatial.KDTree(ARCSEC_PER_RADIAN * unit_vectors(*places.T))
