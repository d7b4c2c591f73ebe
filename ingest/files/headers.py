"""What a FITS header can supply. A keyword whose meaning differs between surveys is left alone."""

import math
import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS, Wcsprm

from morphology.errors import InvalidInputError

_DISTORTION_KEYWORD = re.compile(r"PV[12]_\d+|[AB]P?_(ORDER|\d+_\d+)|PLT\w+|AMD[XY]\d+|PPO\d|CNPIX[12]|[XY]PIXELSZ")
_WCS_KEYWORD = re.compile(
    r"(CTYPE|CRVAL|CRPIX|CDELT|CUNIT|CROTA)[12]|(CD|PC)[12]_[12]|PC00[12]00[12]|L(ON|AT)POLE|RADEC?SYS|EQUINOX|EPOCH|"
    + _DISTORTION_KEYWORD.pattern
)
_REQUIRED = ("CRVAL1", "CRVAL2", "CRPIX1", "CRPIX2")
_SDSS_BAND = re.compile(r"(?i:(?:sdss|sloan)[ _.-]?([ugriz])'?|([ugriz])[ _.-]?(?:sdss|sloan))|([ugriz])(?:'|[ .].*)")
_ZEROPOINT_OF_UNIT = {"nanomaggy": 22.5, "nanomaggies": 22.5, "nmgy": 22.5, "jy": 8.9, "ujy": 23.9, "njy": 31.4}
_SDSS_FRAME_SHAPE, _SDSS_FRAME_CENTRES = (1489, 2048), ((1025.0, 745.0), (1024.5, 744.5))
_WIDEST_PIXEL_DEG = 0.1


class Header:
    """An HDU's header, backed by the file's primary one."""

    def __init__(self, cards: fits.Header, primary: "Header | None" = None) -> None:
        self._cards, self._primary = cards, primary

    def card(self, keyword: str) -> tuple[str | None, str]:
        """A keyword's value as written, without any quotes, and its comment."""
        if keyword not in self._cards:
            return self._primary.card(keyword) if self._primary else (None, "")
        card = self._cards.cards[keyword]
        try:
            value = card.value
        except fits.VerifyError:
            card.verify("silentfix+ignore")
            value = card.value.strip("'")
        return (None if isinstance(value, fits.Undefined) else str(value).strip() or None), card.comment

    def number(self, keyword: str) -> float | None:
        return _as_number(self.card(keyword)[0])

    def own_number(self, keyword: str) -> float | None:
        """A number from this HDU alone."""
        return self.number(keyword) if keyword in self._cards else None

    @cached_property
    def band(self) -> str | None:
        for keyword in ("FILTER", "BAND", "FILTNAM"):
            if written := self.card(keyword)[0]:
                sdss = _SDSS_BAND.fullmatch(written)
                return next(filter(None, sdss.groups())).lower() if sdss else written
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
        keywords = [key for key in self._cards if _WCS_KEYWORD.fullmatch(key)]
        types = (self.card(key)[0] or "" for key in ("CTYPE1", "CTYPE2") if key in keywords)
        if not any(re.match(r"RA--|DEC-|[GE]L(ON|AT)", written) for written in types):
            return None
        if not {"CDELT1", "CD1_1", "CD1_2", "PC1_1"}.intersection(keywords):
            return None
        cards = self._wcs_cards(dict.fromkeys([*keywords, *_REQUIRED, "RADESYS", "RADECSYS", "EQUINOX"]))
        try:
            if any(_DISTORTION_KEYWORD.fullmatch(key) for key in keywords):
                wcs = WCS(fits.Header.fromstring(cards), naxis=2)
            else:
                # What WCS() would do, without its search for distortions, which would double the time of an ingest
                wcs = WCS(naxis=2)
                wcs.wcs = Wcsprm(cards.encode(errors="replace"), relax=True)
                wcs.wcs.fix()
                wcs.wcs.set()
            area = abs(np.linalg.det(wcs.wcs.get_cdelt()[:, None] * wcs.wcs.get_pc()))
        except (ValueError, MemoryError, KeyError) as error:  # wcslib reports a bad distortion as a MemoryError
            raise InvalidInputError(str(error).strip().splitlines()[-1].rstrip(".")) from error
        if min(wcs.wcs.lng, wcs.wcs.lat) < 0 or not 0 < area < _WIDEST_PIXEL_DEG**2:
            raise InvalidInputError(f"its pixels would be {math.sqrt(area):g} degrees wide")
        return wcs

    def _wcs_cards(self, keywords: Iterable[str]) -> str:
        """These cards in the standard's form, which mends numbers in quotes, EQUINOX = 'J2000' and the like."""
        cards = []
        for key in keywords:
            written = self.card(key)[0]
            number = _as_number(written and written.lstrip("JB"))
            if written and re.match("CTYPE|CUNIT|RADE|PLT(DECSN|LABEL|GRADE)", key):
                value = f"'{written.lower() if key.startswith('CUNIT') else written}'"
            elif number is not None:
                value = f"{number:.0f}" if key.endswith("ORDER") else repr(number).upper()
            elif key in _REQUIRED or re.match(r"CD|PC|PV|CROTA|[AB]_", key):
                raise InvalidInputError(f"its {key} is missing or not a number")
            else:
                continue
            cards.append(f"{key:<8}= {value}".ljust(80))
        return "".join(cards)

    def is_parent_frames(self, shape: tuple[int, ...]) -> bool:
        """Whether this is a stamp with an SDSS frame's WCS copied unchanged: right in direction, wrong in position."""
        return shape != _SDSS_FRAME_SHAPE and (self.number("CRPIX1"), self.number("CRPIX2")) in _SDSS_FRAME_CENTRES


def _as_number(written: str | None) -> float | None:
    try:
        number = float((written or "").upper().replace("D", "E"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
