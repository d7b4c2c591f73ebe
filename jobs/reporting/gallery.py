"""Pictures of galaxies, from their cutouts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from sqlalchemy import Connection

from catalog.cutouts import CutoutStore, DamagedCutoutError
from jobs.modelling.showing import select_rows
from jobs.reporting.page import Tile
from jobs.reporting.pictures import Image, colour_bands, data_uri, lupton, north_up, offset_pix
from jobs.reporting.words import minus, number
from morphology.bands import wavelength_um
from morphology.images import BandImage

ROW = 8
"""How many pictures fit across the page."""

THUMBNAIL_PIX, LARGE_PIX = 144, 432
"""The sides of the pictures in the explorer and in a release's site."""

CAPTION = (
    "Each picture is the galaxy's own cutout in an asinh stretch; its bands from the reddest to the bluest are red, "
    "green and blue, and north is up and east left where it has a WCS. `morphcat show NAME` shows more."
)
_SIDE_PIX = 130
_WIDTH_RP = 3.6
_FEWEST_PIX = 45
_COLOUR_SIGMAS = 4
# The flux density, by rest wavelength in µm, that comes out white: a galaxy's between the red and blue sequences.
_WHITE = np.log([(0.1, 0.046), (0.9, 1.0), (1.7, 1.1), (4.5, 0.3)]).T
_GREEN = 0.89  # galaxies' spectra bulge above a straight slope
_DISTANT_UM = 2.5  # a galaxy that is seen beyond this, and has no redshift, is probably JWST's and near z = 1
_MATCHED_PIX = 48
_PORTRAITS = """
    SELECT galaxy_id, name, checksum, main_band, skies, rp_arcsec, galaxy.redshift
    FROM galaxy JOIN input USING (input_id, galaxy_id),
    LATERAL (
        SELECT jsonb_object_agg(band, sky) FILTER (WHERE abs(sky) < 'infinity') AS skies,
            max(rp_arcsec) FILTER (WHERE band = main_band) AS rp_arcsec
        FROM morphometry m WHERE m.input_id = galaxy.input_id
        AND run_id = (SELECT run_id FROM run WHERE kind = 'morphometry' AND is_current)
    ) AS measured WHERE galaxy_id = ANY (CAST(:ids AS bigint[]))
"""
_CAPTIONS = """
    SELECT galaxy_id, s.name, s.simulated, hubble_type, hubble_t, label, t_type, NOT usable(flags) AS ruled_out,
        (SELECT left(checksum, 16) FROM input WHERE input_id = galaxy.input_id) AS version
    FROM galaxy_summary s JOIN galaxy USING (galaxy_id) WHERE galaxy_id = ANY (CAST(:ids AS bigint[]))
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Portrait:
    """What a galaxy's picture is made from."""

    galaxy_id: int
    name: str
    checksum: str
    main_band: str
    skies: Mapping[str, float | None] | None  # None until it is measured
    rp_arcsec: float | None
    redshift: float | None

    def picture(
        self, cutouts: CutoutStore, side_pix: int, width_arcsec: float | None = None, zoom: float = 1, boost: float = 1
    ) -> tuple[Image, float]:
        """Red, green and blue from 0 to 1, and the width on the sky. ``boost`` brightens the faint parts."""
        bands = {band.band: band for band in cutouts.read(self.checksum)}
        main = bands[self.main_band]
        if width_arcsec is None:
            width_arcsec = max(main.image.shape) * main.pixel_scale_arcsec
            if self.rp_arcsec:
                width_arcsec = min(width_arcsec, max(_WIDTH_RP * self.rp_arcsec, _FEWEST_PIX * main.pixel_scale_arcsec))
        shown = [bands[name] for name in colour_bands(list(bands))]
        if any(band.zeropoint_mag is None for band in shown) or len({band.to_sky is None for band in shown}) > 1:
            shown = [main]
        skies, width_arcsec = self.skies or {}, width_arcsec / zoom
        views = [sky_view(band, skies.get(band.band), width_arcsec, side_pix) for band in _aligned(shown, skies)]
        if all(wavelengths := [wavelength_um(band.band) or 0 for band in shown]):
            redshift = float(wavelengths[0] > _DISTANT_UM) if self.redshift is None else max(self.redshift, 0)
            white = np.exp(np.interp(np.log(wavelengths) - np.log1p(redshift), *_WHITE)).tolist()
            views = [view * (white[0] / own) for view, own in zip(views, white, strict=True)]
            if len(views) == 3:
                views[1] *= _GREEN
        pixel = ceil(main.pixel_scale_arcsec * side_pix / width_arcsec)
        return _stretched(views, pixel, boost), width_arcsec


def portraits(connection: Connection, galaxy_ids: Iterable[int]) -> dict[int, Portrait]:
    """Those of the galaxies that have images."""
    rows = select_rows(connection, _PORTRAITS, ids=[int(each) for each in galaxy_ids])
    return {row["galaxy_id"]: Portrait(**row) for row in rows}


def captions(connection: Connection, galaxy_ids: Iterable[int]) -> list[dict[str, Any]]:
    """What goes under each galaxy's picture, in the order given. ``type`` is the model's, or else the visual one."""
    ids = [int(each) for each in galaxy_ids]
    rows = {row["galaxy_id"]: row for row in select_rows(connection, _CAPTIONS, ids=ids)}
    return [rows[each] | {"type": type_caption(rows[each])} for each in ids if each in rows]


def type_caption(row: Mapping[str, Any]) -> str:
    stage = "" if row["hubble_t"] is None else minus(f", T = {row['hubble_t']:z.1f}")
    labelled = f"labelled {row['label']}" if row["label"] else ""
    return row["hubble_type"] + stage if row["hubble_type"] else labelled


@dataclass(frozen=True, slots=True)
class Gallery:
    connection: Connection
    cutouts: CutoutStore

    def tiles(self, rows: Iterable[Mapping[str, Any]], note: str = "") -> list[Tile]:
        """A tile for each row's galaxy, with its name and the ``note`` filled in from the row."""
        notes = {int(row["galaxy_id"]): note.format_map(row).replace("= -", "= −") for row in rows}
        found = portraits(self.connection, notes)
        return [self._tile(found[galaxy_id], words) for galaxy_id, words in notes.items()]

    def _tile(self, portrait: Portrait, note: str) -> Tile:
        lines = [portrait.name, *note.splitlines()]
        try:
            picture, width_arcsec = portrait.picture(self.cutouts, _SIDE_PIX)
        except DamagedCutoutError:
            return Tile(None, lines)
        return Tile(data_uri(picture, "jpeg"), [*lines, f"{number(width_arcsec, 2)}″ wide"])


def sky_view(band: BandImage, sky: float | None, width_arcsec: float, side_pix: int = _SIDE_PIX) -> Image:
    """Surface brightness on a square about the galaxy, with north along +y and east along -x; 0 where unobserved."""
    pixels = np.asarray(band.image)
    if sky is None:
        some = pixels[:: len(pixels) // 100 + 1]
        sky = float(np.median(some[seen])) if (seen := np.isfinite(some)).any() else 0.0
    scale = band.pixel_scale_arcsec
    calibration = 1.0 if band.zeropoint_mag is None else 10 ** (-0.4 * (band.zeropoint_mag - 22.5))
    light = ((pixels - sky) * (calibration / scale**2)).astype(np.float32, copy=False)
    light[~np.isfinite(light)] = 0
    return north_up(light, band.position_pix, _to_sky(band), width_arcsec, side_pix)


def _to_sky(band: BandImage) -> Any:
    return np.diag([-1, 1]) * band.pixel_scale_arcsec if band.to_sky is None else band.to_sky


def _aligned(bands: Sequence[BandImage], skies: Mapping[str, float | None]) -> Iterator[BandImage]:
    """Each band moved onto the middle one. Stamps that were cut at whole pixels would have coloured fringes."""
    scale, middle = max(band.pixel_scale_arcsec for band in bands), len(bands) // 2
    views = [sky_view(band, skies.get(band.band), _MATCHED_PIX * scale, _MATCHED_PIX) for band in bands]
    for band, view in zip(bands, views, strict=True):
        west, north = (0, 0) if band is bands[middle] else offset_pix(view, views[middle])
        x_pix, y_pix = band.position_pix + np.linalg.solve(_to_sky(band), [-west * scale, north * scale])
        yield replace(band, x_pix=x_pix, y_pix=y_pix)


def _stretched(channels: Sequence[Image], pixel: int, boost: float) -> Image:
    """Brightest at the galaxy's own peak, and linear up to a few times the noise.

    ``pixel`` is how many of the picture's pixels span one of the cutout's.
    """
    mean = np.mean(channels, axis=0)
    core = slice(3 * len(mean) // 8, 5 * len(mean) // 8)
    # From differences between near pixels, since a galaxy may leave no sky in view.
    steps = abs(mean[::4, 2 * pixel :] - mean[::4, : -2 * pixel])
    noise = float(np.median(steps[steps > 0])) if steps.any() else 0.0
    top = max(float(mean[core, core].max()), 10 * noise) or 1.0
    if len(channels) > 1 and noise:  # where a colour is mostly noise, it is faded to grey
        trust = 1 - 1 / (1 + np.square(np.maximum(mean, 0) / (_COLOUR_SIGMAS * noise)))
        channels = [mean + trust * (channel - mean) for channel in channels]
    return lupton(channels, max(4 * noise, top / 150) / boost, top / boost)
