"""A galaxy's images as one FITS file, with extensions such as ``R_IMAGE``, ``R_PSF``, ``R_SIGMA`` and ``R_MASK``.

The file is named by its checksum, so the same images must give the same bytes in every release. That is why these few
cards are written here, and not by a library that may reword them. They are read here too: astropy takes 9 ms
over five bands, a third of what measuring them takes, and fitsio cannot read the bytes whose checksum was just checked.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.images import BandImage, CatalogMoments

_BLOCK = 2880
_CARD = 80
_DTYPES = {8: "u1", -32: ">f4", -64: ">f8"}
_MASKS = ("mask", "keep", "hide")
_NUMBERS = {
    "PIXSCALE": "pixel_scale_arcsec",
    "GALX": "x_pix",
    "GALY": "y_pix",
    "MAGZERO": "zeropoint_mag",
    "EXTINCT": "extinction_mag",
    "GAIN": "gain",
    "EBV": "ebv_mag",
}
_MOMENTS = {"MOMSIZE": "size_pix2", "MOME1": "e1", "MOME2": "e2"}
_TO_SKY = ("EAST_X", "EAST_Y", "NORTH_X", "NORTH_Y")


def encode(bands: Sequence[BandImage]) -> bytes:
    parts = [_header({"SIMPLE": True, "BITPIX": 8, "NAXIS": 0, "EXTEND": True, "ORIGIN": "morphcat"})]
    for band in bands:
        for plane in ("image", "psf", "sigma", *_MASKS):
            if (values := getattr(band, plane)) is None:
                continue
            # The narrowest float that loses nothing.
            bitpix = 8 if plane in _MASKS else -32 if np.can_cast(values.dtype, np.float32) else -64
            data = np.asarray(values != 0 if plane in _MASKS else values, dtype=_DTYPES[bitpix]).tobytes()
            cards = {"XTENSION": "IMAGE", "BITPIX": bitpix, "NAXIS": 2, "NAXIS1": values.shape[1]}
            cards |= {"NAXIS2": values.shape[0], "PCOUNT": 0, "GCOUNT": 1, "EXTNAME": f"{band.band}_{plane}".upper()}
            parts += [_header(cards | (_describe(band) if plane == "image" else {})), data, bytes(-len(data) % _BLOCK)]
    return b"".join(parts)


def decode(content: bytes) -> tuple[BandImage, ...]:
    bands: list[dict[str, Any]] = []
    for cards, values in _extensions(content):
        plane = cards["EXTNAME"].rpartition("_")[2].lower()
        if plane == "image":
            bands.append(_interpret(cards))
        bands[-1][plane] = values.view(bool) if plane in _MASKS else values
    return tuple(BandImage(**band) for band in bands)


def _describe(band: BandImage) -> dict[str, Any]:
    numbers = {key: getattr(band, name) for key, name in _NUMBERS.items()}
    if band.moments:
        numbers |= {key: getattr(band.moments, name) for key, name in _MOMENTS.items()}
    if band.to_sky is not None:
        numbers |= zip(_TO_SKY, np.ravel(band.to_sky), strict=True)
    if band.radec_deg:
        numbers |= zip(("CRVAL1", "CRVAL2"), band.radec_deg, strict=True)
    words: dict[str, Any] = {"FILTER": band.band} | ({"PSFGUESS": True} if band.psf_assumed else {})
    if band.radec_deg and band.to_sky is not None:  # a WCS, for other programs
        words |= {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "RADESYS": "ICRS"}
        numbers |= zip(("CRPIX1", "CRPIX2"), np.add(band.position_pix, 1), strict=True)
        numbers |= zip(("CD1_1", "CD1_2", "CD2_1", "CD2_2"), np.ravel(band.to_sky) / 3600, strict=True)
    return words | {key: float(value) for key, value in numbers.items() if value is not None}


def _interpret(cards: dict[str, str]) -> dict[str, Any]:
    band: dict[str, Any] = {name: float(cards[key]) for key, name in _NUMBERS.items() if key in cards}
    if "MOMSIZE" in cards:
        band["moments"] = CatalogMoments(**{name: float(cards[key]) for key, name in _MOMENTS.items()})
    if "EAST_X" in cards:
        band["to_sky"] = np.array([float(cards[key]) for key in _TO_SKY]).reshape(2, 2)
    if "CRVAL1" in cards:
        band["radec_deg"] = float(cards["CRVAL1"]), float(cards["CRVAL2"])
    return band | {"band": cards["FILTER"], "psf_assumed": "PSFGUESS" in cards}


def _header(cards: dict[str, Any]) -> bytes:
    lines = []
    for key, value in cards.items():
        if isinstance(value, str):
            written = "'{:<8}'".format(value.replace("'", "''"))
        else:
            written = ("T" if value is True else repr(value).upper()).rjust(20)
        lines.append(f"{key:<8}= {written}".ljust(_CARD))
    text = "".join(lines) + "END"
    return (text + " " * (-len(text) % _BLOCK)).encode("ascii")


def _extensions(content: bytes) -> Iterator[tuple[dict[str, str], NDArray[Any]]]:
    at = _BLOCK
    while at < len(content):
        cards = {}
        while not content.startswith(b"END ", at):
            key, value = content[at : at + 8].decode(), content[at + 10 : at + _CARD].decode().strip()
            cards[key.rstrip()] = value[1:-1].rstrip().replace("''", "'") if value[0] == "'" else value
            at += _CARD
        at += _BLOCK - at % _BLOCK
        height, width = int(cards["NAXIS2"]), int(cards["NAXIS1"])
        stored = np.frombuffer(content, _DTYPES[int(cards["BITPIX"])], height * width, at)
        at += stored.nbytes + -stored.nbytes % _BLOCK
        yield cards, stored.astype(stored.dtype.newbyteorder("=")).reshape(height, width)
