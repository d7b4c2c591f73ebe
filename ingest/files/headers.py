"""What a FITS header can supply. A keyword whose meaning differs between surveys is left alone."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cached_property
from itertools import product

import numpy as np
from astropy import log as astropy_log
from astropy.io import fits
from astropy.wcs import WCS

from ingest.conventions import first
from ingest.files.cards import Card, mended, ordinary_card
from ingest.files.wcs import read_wcs
from ingest.surveys import SURVEYS
from morphology.bands import NUMBERED_FILTER, wavelength_um
from morphology.errors import InvalidInputError

_SLOAN_LETTER = re.compile(
    r"(?i:(?:sdss|sloan)[ _.-]?([ugriz])'?|([ugriz])[ _.-]?(?:sdss|sloan))|([ugrizy])(?:'|[ .].*)"
)
_FIRST_WORD = re.compile(r"\w+(?= DECam )|[A-Z](?= [A-Za-z]\w* \w?\d+)")  # NOIRLab adds the maker and a serial number
_WHEELS = ("FILTER", "BAND", "FILTNAM", "FILTER1", "FILTER2", "FILTNAM1", "FILTNAM2")
_BESIDE_AN_EMPTY_WHEEL = re.compile(r"(?i)^clear\w*[-+;,/ ]+(?=f\d)|(?<=\w)[-+;,/ ]+clear\w*$")
_NO_FILTER = re.compile(r"(?i)(clear|open|none|n/a|empty|blank|unknown|pol\d)\w*")
_ANGLES = {"arcs": 1.0, "asec": 1.0, '"': 1.0, "arcm": 60.0, "deg": 3600.0, "mas": 1e-3, "milli": 1e-3}
_ANGLE = re.compile(r'(?<![a-z])(?:(arcs|asec|"|arcm|milli)|(deg|mas)(?:rees?|s)?(?![a-z]))')


@contextmanager
def without_remarks() -> Iterator[None]:
    """astropy remarks on every imperfect header, some of it on stdout."""
    with warnings.catch_warnings(action="ignore"), astropy_log.log_to_list():
        yield


class Header:
    """An HDU's header, backed by the file's primary one. ``written`` is its text, which is quicker to read."""

    def __init__(
        self, cards: fits.Header, primary: "Header | None" = None, hdus: fits.HDUList | None = None, written: str = ""
    ) -> None:
        self._cards, self._primary, self._written = cards, primary, written
        self.keywords = dict.fromkeys(cards)  # and the cards once read: astropy is slow to find one, or its absence
        self._texts: dict[str, str] = {}  # a mosaic is asked the same for each of its galaxies
        self.hdus = hdus  # the file's, which may hold tables of distortion

    @property
    def primary(self) -> "Header":
        return self._primary or self

    @cached_property
    def alone(self) -> "Header":
        """Without the primary header behind it."""
        return Header(self._cards, written=self._written)

    def card(self, keyword: str) -> Card | None:
        if keyword not in self.keywords:
            return self._primary.card(keyword) if self._primary else None
        if self.keywords[keyword] is None:
            self.keywords[keyword] = ordinary_card(self._written, keyword) or mended(self._cards.cards[keyword])
        return self.keywords[keyword]

    def comment(self, keyword: str) -> str:
        return card.comment if (card := self.card(keyword)) else ""

    def text(self, keyword: str) -> str:
        """A keyword's value as written, without any quotes."""
        if keyword not in self.keywords:  # as most are not
            return self._primary.text(keyword) if self._primary else ""
        if keyword not in self._texts:
            self._texts[keyword] = str(card.value).strip() if (card := self.card(keyword)) else ""
        return self._texts[keyword]

    def own(self, keyword: str) -> str:
        """A value from this HDU alone."""
        return self.text(keyword) if keyword in self.keywords else ""

    def number(self, keyword: str, prefixes: str = "") -> float | None:
        return _as_number(self.text(keyword).lstrip(prefixes))

    def own_number(self, keyword: str) -> float | None:
        return _as_number(self.own(keyword))

    def positive(self, keyword: str) -> float | None:
        number = self.number(keyword)
        return number if number and number > 0 else None

    @cached_property
    def own_band(self) -> str | None:
        """Of a camera's wheels, the one that sets the passband."""
        if re.fullmatch(NUMBERED_FILTER, (pupil := self.own("PUPIL")).lower()):
            return pupil  # in JWST's cameras a filter there is the narrower, or the only one
        cards = (*_WHEELS, *(card for survey in SURVEYS for card in survey.band_cards), "BANDPASS")
        wheels = [written for written in map(self.own, cards) if written]
        if not wheels and len(self.own("BANDS")) == 1:
            wheels = [self.own("BANDS")]
        # A wheel may be given by its slot's number as well as by name.
        written = min(wheels, key=lambda name: (bool(_NO_FILTER.fullmatch(name)), name.isdecimal()), default="")
        return self._band_named(written) or None

    def _band_named(self, written: str) -> str:
        return first(survey.band(self, written) for survey in SURVEYS) or plain_band(written)

    @property
    def band(self) -> str | None:
        return self.own_band or (self._primary.band if self._primary else None)

    def bands_of_layers(self, depth: int) -> list[str]:
        """The band of each layer of a cube, from numbered cards or one list; none if they are not all named."""
        for pattern, start in product(("BAND{}", "FILTER{}", "FILT{}", "EXT{}"), (0, 1)):
            names = [self.text(pattern.format(start + layer)) for layer in range(depth)]
            if all(names) and (pattern == "BAND{}" or all(map(wavelength_um, names))):
                return list(map(self._band_named, names))
        lists = (listed_bands(self.text(keyword), depth) for keyword in ("BANDS", "FILTERS", "FILTER", "BAND"))
        return next((names for names in lists if len(names) == depth), [])

    @cached_property
    def pixel_scale_arcsec(self) -> float | None:
        """The scale that a keyword states, without the WCS, in the first unit that its comment names."""
        for keyword in ("PIXSCALE", "PIXSCAL1", "PIXSCAL", "PIXELSCL", "SECPIX", "SECPIX1"):
            if scale := self.positive(keyword):
                comment = self.comment(keyword).lower()
                bracketed = "".join(re.findall(r"\[.*?\]", comment))
                unit = _ANGLE.search(bracketed) or _ANGLE.search(comment)
                return scale * (_ANGLES[unit[1] or unit[2]] if unit else 1)
        return None

    def seeing_arcsec(self, pixel_scale_arcsec: float) -> tuple[float, str] | None:
        """The PSF's FWHM and its keyword, if the card's comment says which unit it is in."""
        for keyword in ("PSF_FWHM", "PSFFWHM", "FWHM", "SEEING"):
            fwhm, comment = self.number(keyword), self.comment(keyword).lower()
            in_arcsec, in_pixels = "arcs" in comment, "pix" in comment
            if fwhm and fwhm > 0 and in_arcsec != in_pixels:
                return fwhm * (pixel_scale_arcsec if in_pixels else 1), keyword
        return None

    @cached_property
    def wcs(self) -> WCS | None:
        """None if the header has none. A broken one raises."""
        return read_wcs(self)

    @cached_property
    def scale_of_wcs_arcsec(self) -> float | None:
        """At the reference pixel; None if the WCS is absent or broken."""
        with suppress(InvalidInputError):
            return self.wcs and 3600 * math.sqrt(abs(np.linalg.det(self.wcs.pixel_scale_matrix)))
        return None

    @cached_property
    def cosine_of_lost_rotation(self) -> float | None:
        """Scripts that copy only the diagonal of a rotation leave its cosine there, and the true scale in CDELT."""
        cosine, other, step = (abs(self.own_number(key) or 0) for key in ("PC1_1", "PC2_2", "CDELT1"))
        if not (0 < step < 1 and 0 < cosine < 0.98 and math.isclose(cosine, other, rel_tol=1e-4)):
            return None
        is_rebinned = abs(Fraction(cosine).limit_denominator(10) - cosine) < 1e-4
        return None if is_rebinned or self.own_number("PC1_2") or self.own_number("PC2_1") else cosine


def plain_band(written: str) -> str:
    """``SDSS-G``, ``g'`` and ``g.00000`` are g, ``j`` is J, and ``F444W-CLEAR`` is F444W. Others stay as they are."""
    if letter := _SLOAN_LETTER.fullmatch(written):
        return next(filter(None, letter.groups())).lower()
    if re.fullmatch("(?i)j|h|ks?", written):
        return written.capitalize()
    return word[0] if (word := _FIRST_WORD.match(written)) else _BESIDE_AN_EMPTY_WHEEL.sub("", written)


def listed_bands(written: str, count: int) -> list[str]:
    """The names in ``g,r,z``, or in ``grz`` where that many are wanted."""
    if len(written) == count > 1 and written.isalpha() and all(map(wavelength_um, written)):
        return list(written)
    return [name.strip() for name in written.split(",") if name.strip()]


def _as_number(written: str) -> float | None:
    if not written:
        return None
    try:
        number = float(written.upper().replace("D", "E"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
