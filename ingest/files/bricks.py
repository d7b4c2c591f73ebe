"""Joining the pieces of a cutout that an archive took from neighbouring bricks of its mosaic."""

from dataclasses import replace

import numpy as np
from astropy.io import fits

from ingest.cutting import nearest_pixels
from ingest.files.headers import Header
from ingest.files.planes import Plane
from morphology.images import MAX_SIDE_PIX


def with_pieces_joined(planes: list[Plane]) -> list[Plane]:
    """The planes, with one in place of those of a band and role that each name another ``BRICK``."""
    groups: dict[object, list[Plane]] = {}
    for plane in planes:
        groups.setdefault((plane.role, plane.band) if plane.header.own("BRICK") else plane, []).append(plane)
    return [plane for pieces in groups.values() for plane in (_joined(pieces) if len(pieces) > 1 else pieces)]


def _joined(pieces: list[Plane]) -> list[Plane]:
    """On the largest piece's grid, which keeps its pixels. Each brick has its own, so the others give the nearest."""
    base, *others = sorted(pieces, key=lambda piece: -piece.shape[0] * piece.shape[1])
    wcs, *grids = (piece.header.wcs for piece in (base, *others))
    if wcs is None or not all(grids) or len({piece.header.own("BRICK") for piece in pieces}) < len(pieces):
        return pieces
    low, high = np.zeros(2), np.array(base.shape[::-1]) - 1.0
    for piece, grid in zip(others, filter(None, grids), strict=True):
        corners = np.rint(wcs.world_to_pixel(grid.pixel_to_world(*np.outer(np.subtract(piece.shape, 1)[::-1], (0, 1)))))
        if not ((corners.min(axis=1) <= base.shape[::-1]) & (corners.max(axis=1) >= -1)).all():
            return pieces  # they are cutouts of different places
        low, high = np.minimum(low, corners.min(axis=1)), np.maximum(high, corners.max(axis=1))
    if (high - low).max() >= MAX_SIDE_PIX:
        return pieces
    (left, bottom), (right, top) = low.astype(int), high.astype(int) + 1
    rows, columns = np.mgrid[bottom:top, left:right]
    pixels = np.full(rows.shape, np.nan, np.float32)
    pixels[-bottom : base.shape[0] - bottom, -left : base.shape[1] - left] = base[:, :]
    for piece, grid in zip(others, filter(None, grids), strict=True):
        if (gaps := np.isnan(pixels)).any():
            pixels[gaps] = nearest_pixels(piece, grid, wcs.pixel_to_world(columns[gaps], rows[gaps]), np.nan)
    hdu = fits.ImageHDU(pixels, base.hdu.header.copy())
    hdu.header.update(CRPIX1=wcs.wcs.crpix[0] - left, CRPIX2=wcs.wcs.crpix[1] - bottom)
    return [replace(base, hdu=hdu, header=Header(hdu.header, base.header.primary), derived={})]
