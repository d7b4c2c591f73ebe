"""The conventions of particular surveys, each from its own documentation and known by its own cards.

The command line reads this list, so nothing heavy is imported here.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ingest.conventions import ANY_BIT, Survey
from ingest.sdss.request import SdssRequest
from ingest.sdss.survey import FRAME_SHAPE

if TYPE_CHECKING:
    from ingest.fetching.request import Request
    from ingest.files.headers import Header

AB_OF_NANOMAGGY = 22.5

_AB_OF_FLAM = -2.408  # of 1 erg/s/cm2/A at a pivot wavelength of 1 A
_AB_MINUS_VEGA = {"j": 0.91, "h": 1.39, "k": 1.85, "1": 2.699, "2": 3.339, "3": 5.174, "4": 6.620}  # 2MASS and WISE
_VIEWER_SCALES_ARCSEC = {"decals": 0.262, "legacysurvey": 0.262, "des": 0.263, "sdss": 0.396}
_LEGACY_BAD_BITS = {"g": (2, 5), "r": (3, 6), "z": (4, 7), "i": (14, 15)}  # SATUR and ALLMASK
_LARGEST_ASINH = 25.0  # ten thousand million times the softening


class Sdss(Survey):
    archive = SdssRequest

    def misplaced_wcs(self, header: Header, shape: tuple[int, ...]) -> str | None:
        is_a_frames = (header.number("CRPIX1"), header.number("CRPIX2")) in ((1025.0, 745.0), (1024.5, 744.5))
        is_copied = is_a_frames and shape != FRAME_SHAPE
        return "Its WCS is still that of the SDSS frame it was cut from." if is_copied else None


class Rubin(Survey):
    """And HSC, which shares its pipeline."""

    file_names = (
        r"(?P<field>\d+)-cutout(?P<role>)-(?P<band>HSC-[GRIZY]|NB\d{4})-\d+(?P<own>-\w+)",
        r"(?P<field>\d+)-(?P<role>psf)-\w+(?P<own>-\w+)-(?P<band>HSC-[GRIZY]|NB\d{4})-.+",
    )
    band_cards = ("LSST BUTLER DATAID BAND",)

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        numbered = (flags.number(f"MP_{plane}") for plane in ("BAD", "SAT", "NO_DATA", "UNMASKEDNAN"))
        bits = {int(bit) for bit in numbered if bit is not None}  # the header numbers the planes
        return sum(1 << bit for bit in bits if 0 <= bit < 63) if bits else None


class Legacy(Survey):
    """At whatever scale a cutout was asked of its viewer, the values are nanomaggies in one of the survey's own
    pixels, and the PSF is on those pixels."""

    outranks_standard_cards = True

    def zeropoint_mag(self, header: Header, pixel_scale_arcsec: float) -> float | None:
        native = self._native_scale_arcsec(header)
        return native and AB_OF_NANOMAGGY - 5 * math.log10(round(pixel_scale_arcsec / native, 4))

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        is_own = "MASKBITS" in f"{name} {flags.text('IMAGETYP')} {flags.text('IMTYPE')}".upper()
        return sum(1 << bit for bit in _LEGACY_BAD_BITS.get(band, ())) if is_own else None

    def psf_scale_arcsec(self, psf: Header, image: Header) -> float | None:
        return self._native_scale_arcsec(image) if psf.text("BANDS") else None

    def _native_scale_arcsec(self, header: Header) -> float | None:
        is_cutout = header.text("BANDS") or header.text("VERSION").startswith("DR")
        return _VIEWER_SCALES_ARCSEC.get(header.text("SURVEY").lower()) if is_cutout else None


class Jwst(Survey):
    """And Roman, which shares its flags."""

    preferred_extensions = ("OVERDIST", "OVERSAMP")  # STPSF's finer images, with the detector's effects or else without

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        return 1 if "DQ" in name and flags.text("TELESCOP").upper() in ("JWST", "ROMAN") else None  # DO_NOT_USE


class Euclid(Survey):
    file_names = (
        r"EUC_MER_(BGSUB-)?MOSAIC-(?P<band>[A-Z-]+?)(-(?P<role>RMS|FLAG))?_(?P<field>TILE\d+)-.+Z_\d\d\.\d\d(?P<own>.*)",
        r"EUC_MER_(?P<role>[A-Z-]+?)(?P<band>)_(?P<field>TILE\d+)-(?P<own>.+)",
    )

    def band_of_file(self, written: str) -> str:
        return written.replace("NIR-", "NIR_")

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        is_own = "EUCLID" in f"{flags.text('TELESCOP')} {flags.text('SOFTINST')}".upper()
        return 1 if is_own and "FLAG" in name else None  # INVALID


class Hst(Survey):
    def zeropoint_mag(self, header: Header, pixel_scale_arcsec: float) -> float | None:
        if not ((flam := header.positive("PHOTFLAM")) and (pivot := header.positive("PHOTPLAM"))):
            return None
        per_second = _AB_OF_FLAM - 2.5 * math.log10(flam) - 5 * math.log10(pivot)
        unit = header.text("BUNIT").replace(" ", "").lower()
        if re.fullmatch(r"((electron|count|dn|adu|e)s?-?(/s(ec(ond)?)?|s-1)|cps)?", unit):
            return per_second
        return _of_exposure(header, per_second) if re.fullmatch(r"(electron|count|dn|adu|e)s?-?", unit) else None

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        # The serious flags are listed with SCI.
        return int(image.number("SDQFLAGS") or ANY_BIT) if re.search(r"\bDQ\b", name) else None


class PanStarrs(Survey):
    band_cards = ("FPA.FILTER",)

    def zeropoint_mag(self, header: Header, pixel_scale_arcsec: float) -> float | None:
        return _of_exposure(header, per_second) if (per_second := header.number("FPA.ZP")) else None

    def linearising(self, header: Header, sample: Callable[[], Any]) -> Callable[[Any], Any] | None:
        """Stacks are asinh-scaled. Scripts that make them linear often leave the cards behind."""
        import numpy as np

        if not (softening := header.positive("BSOFTEN")) or (np.abs(sample()) > _LARGEST_ASINH).any():
            return None
        offset = header.number("BOFFSET") or 0.0
        return lambda pixels: offset + 2 * softening * np.sinh(pixels * (math.log(10) / 2.5))

    def weight_form(self, header: Header) -> str | None:
        return "variance" if self._wrote(header) else None

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        return 0x217F if self._wrote(flags) else None  # the others only mark a pixel as suspect

    def has_blank_good_flags(self, flags: Header) -> bool:
        return self._wrote(flags)

    def _wrote(self, header: Header) -> bool:
        return bool(header.text("PSCAMERA") or header.text("FPA.TELESCOPE"))


class Des(Survey):
    preferred_extensions = ("WGT",)  # over WGT_ME

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        return 0x7FF if flags.text("DES_EXT") else None  # SUSPECT, FIXED, NEAREDGE and TAPEBUMP mark usable pixels


class Wise(Survey):
    """And 2MASS, whose atlas has the same cards."""

    file_names = (
        r"(?P<field>.+)-(?P<band>w[1-4])-(int|img|(?P<role>unc|cov|msk|invvar|std|n))-(3|1b|m|u)(?P<own>([_.-].*)?)",
    )

    def band(self, header: Header, written: str) -> str | None:
        return f"W{written}" if written.isdecimal() and header.text("TELESCOP") == "WISE" else None

    def zeropoint_mag(self, header: Header, pixel_scale_arcsec: float) -> float | None:
        is_own = re.search("2MASS|WISE", header.text("ORIGIN") + header.text("TELESCOP"))
        offset = _AB_MINUS_VEGA.get((header.text("FILTER") or header.text("BAND"))[:1].lower())
        return vega + offset if is_own and offset and (vega := header.number("MAGZP")) else None


def _of_exposure(header: Header, per_second: float) -> float | None:
    seconds = header.positive("EXPTIME")
    return seconds and per_second + 2.5 * math.log10(seconds)


SURVEYS: list[Survey] = [Sdss(), Rubin(), Legacy(), Jwst(), Euclid(), Hst(), PanStarrs(), Des(), Wise()]
"""The first that answers decides. JWST comes before HST, which takes any extension named DQ for its own."""


def archives() -> list[type[Request]]:
    """`morphcat build` asks the first."""
    return [survey.archive for survey in SURVEYS if survey.archive]
