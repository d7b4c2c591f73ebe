"""What a FITS header can supply. A keyword whose meaning differs between surveys is left alone."""

import math
import re
from functools import cached_property
from typing import Any

from astropy.io import fits
from astropy.wcs import WCS

from morphology.errors import InvalidInputError

_WCS_KEYWORD = re.compile(
    r"(CTYPE|CRVAL|CRPIX|CDELT|CUNIT|CROTA)[12]|(CD|PC)[12]_[12]|PC00[12]00[12]|PV[12]_\d+|L(ON|AT)POLE|RADEC?SYS"
    r"|EQUINOX|EPOCH|[AB]P?_(ORDER|\d+_\d+)|PLT\w+|AMD[XY]\d+|PPO\d|CNPIX[12]|[XY]PIXELSZ"
)
_SDSS_BAND = re.compile(r"(?i:(?:sdss|sloan)[ _.-]?([ugriz])'?|([ugriz])[ _.-]?(?:sdss|sloan))|([ugriz])(?:'|[ .].*)")
_ZEROPOINT_OF_UNIT = {"nanomaggy": 22.5, "nanomaggies": 22.5, "nmgy": 22.5, "jy": 8.9, "ujy": 23.9, "njy": 31.4}
_SDSS_FRAME_SHAPE, _SDSS_FRAME_CENTRES = (1489, 2048), ((1025.0, 745.0), (1024.5, 744.5))
_WIDEST_PIXEL_DEG = 0.1


class Header:
    """An HDU's header, backed by the file's primary one."""

    def __init__(self, cards: fits.Header, primary: "Header | None" = None) -> None:
        self._cards, self._primary = cards, primary

    def card(self, keyword: str) -> tuple[Any, str]:
        """A keyword's value and comment; the value is None if it is absent or malformed."""
        if keyword not in self._cards:
            return self._primary.card(keyword) if self._primary else (None, "")
        card = self._cards.cards[keyword]
        try:
            return card.value, card.comment
        except fits.VerifyError:
            return None, ""

    def number(self, keyword: str) -> float | None:
        return _as_number(self.card(keyword)[0])

    def own_number(self, keyword: str) -> float | None:
        """A number from this HDU alone."""
        return self.number(keyword) if keyword in self._cards else None

    @cached_property
    def band(self) -> str | None:
        for keyword in ("FILTER", "BAND", "FILTNAM"):
            value = self.card(keyword)[0]
            if isinstance(value, str) and value.strip():
                sdss = _SDSS_BAND.fullmatch(value.strip())
                return next(filter(None, sdss.groups())).lower() if sdss else value.strip()
        return None

    @cached_property
    def pixel_scale_arcsec(self) -> float | None:
        """The scale that a keyword states, without the WCS."""
        for keyword in ("PIXSCALE", "PIXSCAL1", "PIXSCAL", "PIXELSCL", "SECPIX", "SECPIX1"):
            scale, comment = self.number(keyword), self.card(keyword)[1].lower()
            if scale and scale > 0:
                return scale * (3600 if "deg" in comment else 1e-3 if re.search(r"\bmas\b", comment) else 1)
        return None

    def seeing_arcsec(self, pixel_scale_arcsec: float) -> tuple[float, str] | None:
        """The PSF's FWHM and its keyword, if the card's comment says which unit it is in."""
        for keyword in ("PSF_FWHM", "PSFFWHM", "FWHM", "SEEING"):
            fwhm, comment = self.number(keyword), self.card(keyword)[1].lower()
            in_arcsec, in_pixels = "arcs" in comment, "pix" in comment
            if fwhm and fwhm > 0 and in_arcsec != in_pixels:
                return fwhm * (pixel_scale_arcsec if in_pixels else 1), keyword
        return None

    def zeropoint_mag(self, pixel_scale_arcsec: float) -> float | None:
        unit = re.sub(r"/pix(el)?$", "", str(self.card("BUNIT")[0]).replace(" ", ""))
        if unit == "MJy/sr":
            return 8.9 - 2.5 * math.log10(1e6 * math.radians(pixel_scale_arcsec / 3600) ** 2)
        if unit.lower() in _ZEROPOINT_OF_UNIT:
            return _ZEROPOINT_OF_UNIT[unit.lower()]
        if (flux := self.number("FLUXMAG0")) and flux > 0:
            return 2.5 * math.log10(flux)
        return self.number("MAGZERO") or self.number("PHOTZP")

    @cached_property
    def wcs(self) -> WCS | None:
        """The celestial WCS of the first two axes, or None if the header has none. A broken one raises."""
        values = {key: self.card(key)[0] for key in self._cards if _WCS_KEYWORD.fullmatch(key)}
        if not any(re.match(r"RA--|DEC-|[GE]L(ON|AT)", str(values.get(f"CTYPE{axis}"))) for axis in "12"):
            return None
        if not values.keys() & {"CDELT1", "CD1_1", "CD1_2", "PC1_1"}:
            return None
        for key in ("RADESYS", "RADECSYS", "EQUINOX"):
            values.setdefault(key, self.card(key)[0])
        cards = {}
        for key, value in values.items():
            if isinstance(value, str) and not re.match("CTYPE|CUNIT|RADE|PLT", key):
                value = _as_number(value.lstrip("JB"))  # numbers in quotes, and EQUINOX = 'J2000'
            if isinstance(value, str | int | float):
                cards[key] = value
            elif key in self._cards and key not in ("EQUINOX", "EPOCH", "RADESYS", "RADECSYS", "CUNIT1", "CUNIT2"):
                raise InvalidInputError(f"its {key} card is malformed")
        for key in ("CRVAL1", "CRVAL2", "CRPIX1", "CRPIX2"):
            if key not in cards:
                raise InvalidInputError(f"it has no {key}")
        try:
            wcs = WCS(fits.Header(cards), naxis=2)
            area = abs(_determinant(wcs.pixel_scale_matrix))
        except (ValueError, MemoryError, KeyError) as error:  # wcslib reports a bad distortion as a MemoryError
            raise InvalidInputError(str(error).strip().splitlines()[-1].rstrip(".")) from error
        if not wcs.is_celestial or not 0 < area < _WIDEST_PIXEL_DEG**2:
            raise InvalidInputError(f"its pixels would be {math.sqrt(area):g} degrees wide")
        return wcs

    def is_parent_frames(self, shape: tuple[int, ...]) -> bool:
        """Whether this is a stamp with an SDSS frame's WCS copied unchanged: right in direction, wrong in position."""
        return shape != _SDSS_FRAME_SHAPE and (self.number("CRPIX1"), self.number("CRPIX2")) in _SDSS_FRAME_CENTRES


def _determinant(matrix: Any) -> float:
    return float(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])


def _as_number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) and not isinstance(value, bool) else None
