"""Pictures of galaxies, from their cutouts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from scipy.ndimage import affine_transform
from sqlalchemy import Connection

from catalog.cutouts import CutoutStore, DamagedCutoutError
from jobs.modelling.showing import select_rows
from jobs.reporting.page import Tile, number
from jobs.reporting.pictures import Image, colour_bands, lupton
from morphology.images import BandImage

ROW = 8
"""How many pictures fit across the page."""

CAPTION = (
    "Each picture is the galaxy's own cutout in an asinh stretch up to its peak; i, r and g are red, green "
    "and blue where it has them, and north is up and east left where it has a WCS. `morphcat show NAME` shows more."
)
_SIDE_PIX = 130
_WIDTH_RP = 3.5
_BALANCE = {"i": 0.85, "r": 1.0, "g": 1.55}  # a galaxy between the red and blue sequences comes out near white
_GALAXIES = """
    SELECT galaxy.galaxy_id, galaxy.name, checksum, main_band,
        (SELECT jsonb_object_agg(band, sky) FROM current_morphometry m WHERE m.galaxy_id = galaxy.galaxy_id) AS skies,
        (SELECT rp_arcsec FROM galaxy_summary s WHERE s.galaxy_id = galaxy.galaxy_id) AS rp_arcsec
    FROM galaxy JOIN input USING (input_id) WHERE galaxy.galaxy_id = ANY (CAST(:ids AS bigint[]))
"""


@dataclass(frozen=True, slots=True)
class Gallery:
    connection: Connection
    cutouts: CutoutStore

    def tiles(self, rows: Iterable[Mapping[str, Any]], note: str = "") -> list[Tile]:
        """A tile for each row's galaxy, with its name and the ``note`` filled in from the row."""
        notes = {int(row["galaxy_id"]): note.format_map(row).replace("= -", "= −") for row in rows}
        galaxies = {row["galaxy_id"]: row for row in select_rows(self.connection, _GALAXIES, ids=list(notes))}
        return [self._tile(galaxies[galaxy_id], words) for galaxy_id, words in notes.items()]

    def _tile(self, galaxy: dict[str, Any], note: str) -> Tile:
        lines = [galaxy["name"], *note.splitlines()]
        try:
            bands = {band.band: band for band in self.cutouts.read(galaxy["checksum"])}
        except DamagedCutoutError:
            return Tile(None, lines)
        main = bands[galaxy["main_band"]]
        width_arcsec = max(main.image.shape) * main.pixel_scale_arcsec
        if galaxy["rp_arcsec"]:
            width_arcsec = min(width_arcsec, max(_WIDTH_RP * galaxy["rp_arcsec"], 30 * main.pixel_scale_arcsec))
        shown = [bands[name] for name in colour_bands(list(bands))]
        if any(band.zeropoint_mag is None for band in shown) or len({band.to_sky is None for band in shown}) > 1:
            shown = [main]
        skies = galaxy["skies"] or {}
        channels = [sky_view(band, skies.get(band.band), width_arcsec) * _BALANCE.get(band.band, 1) for band in shown]
        return Tile(_stretched(channels), [*lines, f"{number(width_arcsec, 2)}″ wide"])


def sky_view(band: BandImage, sky: float | None, width_arcsec: float) -> Image:
    """Surface brightness on a square about the galaxy, with north along +y and east along -x; 0 where unobserved."""
    pixels = np.asarray(band.image, dtype=np.float32)
    seen = np.isfinite(pixels)
    if sky is None:
        sky = float(np.median(pixels[seen])) if seen.any() else 0.0
    scale = band.pixel_scale_arcsec
    to_sky = np.diag([-scale, scale]) if band.to_sky is None else band.to_sky
    # Several samples in each pixel of the picture, so that a large galaxy is averaged and not merely picked from.
    samples = min(ceil(width_arcsec / scale / _SIDE_PIX), 6)
    side = _SIDE_PIX * samples
    steps = (np.linalg.inv(to_sky) @ np.diag([-1, 1]) * width_arcsec / side)[::-1, ::-1]
    offset = np.array(band.position_pix[::-1]) - steps @ np.full(2, (side - 1) / 2)
    view = affine_transform(np.where(seen, pixels - sky, 0), steps, offset, (side, side), np.float64, order=1)
    calibration = 1.0 if band.zeropoint_mag is None else 10 ** (-0.4 * (band.zeropoint_mag - 22.5))
    return view.reshape(_SIDE_PIX, samples, _SIDE_PIX, samples).mean(axis=(1, 3)) * calibration / scale**2


def _stretched(channels: Sequence[Image]) -> str:
    """Brightest at the galaxy's own peak, and linear up to a few times the noise."""
    mean = np.mean(channels, axis=0)
    core = slice(3 * _SIDE_PIX // 8, 5 * _SIDE_PIX // 8)
    top = float(mean[core, core].max())
    noise = 1.5 * float(np.median(-mean[mean < 0])) if (mean < 0).any() else 0.0
    top = max(top, 10 * noise) or 1.0
    return lupton(channels, max(4 * noise, top / 100), top, "jpeg")
