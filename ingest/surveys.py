"""The conventions of particular surveys, each from its own documentation and known by its own cards.

The command line reads this list, so nothing heavy is imported here.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ingest.conventions import ANY_BIT, Survey, Zeropoint
from ingest.legacy.request import LegacyRequest
from ingest.sdss.request import SdssRequest
from ingest.sdss.survey import FRAME_SHAPE
from morphology.bands import AB_MINUS_VEGA, AB_OF_JANSKY
from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from ingest.fetching.request import Request
    from ingest.files.headers import Header

AB_OF_NANOMAGGY = 22.5

_AB_OF_FLAM = -2.408  # of 1 erg/s/cm2/A at a pivot wavelength of 1 A
_VIEWER_SCALES_ARCSEC = {"decals": 0.262, "legacysurvey": 0.262, "des": 0.263, "sdss": 0.396, "unwise": 2.75}
_GALEX_ZEROPOINTS, _GALEX_PIXEL_ARCSEC = {"NUV": 20.08, "FUV": 18.82}, 1.5
_BASS_PIXEL_ARCSEC, _BASS_PSF_SIDE_PIX, _BASS_NORTH_OF_DEG = 0.454, 31, 32
_LEGACY_BAD_BITS = {"g": (2, 5), "r": (3, 6), "z": (4, 7), "i": (14, 15)}  # SATUR and ALLMASK
_EMULSION_BANDS = {"IIIAJ": "Bj", "103AO": "B", "IIAD": "V", "IIIAF": "R", "103AE": "R", "IVN": "I"}
_PLATE_BANDS = {"0": "Bj", "18": "Bj", "7": "B", "1": "V", "6": "V", "37": "I", "38": "I"}  # by STScI's code
_PLATE_BANDS |= dict.fromkeys(("5", "8", "35", "36"), "R")
_SPITZER_BANDS = {"IRAC": ("IRAC1", "IRAC2", "IRAC3", "IRAC4"), "MIPS": ("MIPS24", "MIPS70", "MIPS160")}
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
    pixels, and the PSF is on those of the camera."""

    archive = LegacyRequest
    outranks_standard_cards = True

    def band(self, header: Header, written: str) -> str | None:
        return {"n": "NUV", "f": "FUV"}.get(written) if header.text("VERSION") == "galex" else None

    def zeropoint_mag(self, header: Header, band: str, pixel_scale_arcsec: float) -> Zeropoint | None:
        if not (native := self._native_scale_arcsec(header)):
            return None
        zeropoint = AB_OF_NANOMAGGY
        if header.text("VERSION") == "galex" and band in _GALEX_ZEROPOINTS:  # whose SURVEY is unWISE too
            zeropoint, native = _GALEX_ZEROPOINTS[band], _GALEX_PIXEL_ARCSEC
        elif header.text("SURVEY") == "unWISE":
            if band not in AB_MINUS_VEGA:
                return None
            zeropoint += AB_MINUS_VEGA[band]
        return zeropoint - 5 * math.log10(round(pixel_scale_arcsec / native, 4))

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        is_own = "MASKBITS" in f"{name} {flags.text('IMAGETYP')} {flags.text('IMTYPE')}".upper()
        return sum(1 << bit for bit in _LEGACY_BAD_BITS.get(band, ())) if is_own else None

    def psf_scale_arcsec(self, psf: Header, image: Header) -> float | None:
        if not psf.text("BANDS"):
            return None
        version, dec = image.text("VERSION"), image.number("CRVAL2")
        is_north = "north" in version or ("south" not in version and (dec is None or dec > _BASS_NORTH_OF_DEG))
        if is_north and psf.band in ("g", "r") and psf.number("NAXIS1") == _BASS_PSF_SIDE_PIX:
            return _BASS_PIXEL_ARCSEC
        return self._native_scale_arcsec(image)

    def _native_scale_arcsec(self, header: Header) -> float | None:
        is_cutout = header.text("BANDS") or header.text("BRICK_X0") or header.text("VERSION").startswith("DR")
        is_wise_brick = header.text("MAGSYS").upper() == "VEGA"  # which has the survey's cards, but pixels of its own
        return _VIEWER_SCALES_ARCSEC.get(header.text("SURVEY").lower()) if is_cutout and not is_wise_brick else None


class Jwst(Survey):
    """And Roman, which shares its flags."""

    preferred_extensions = ("OVERDIST", "OVERSAMP")  # STPSF's finer images, with the detector's effects or else without

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        return 1 if "DQ" in name and flags.text("TELESCOP").upper() in ("JWST", "ROMAN") else None  # DO_NOT_USE


class Euclid(Survey):
    file_names = (
        r"EUC_MER_(BGSUB-)?MOSAIC-(?P<band>[A-Z-]+?)(-(?P<role>RMS|FLAG))?_(?P<field>TILE\d+)-.+Z_\d\d\.\d\d(?P<own>.*)",
        r"EUC_MER_CATALOG-(?P<role>PSF)-(?P<band>[A-Z-]+)_(?P<field>TILE\d+)-.+(?P<own>)",
        r"EUC_MER_(?P<role>[A-Z-]+?)(?P<band>)_(?P<field>TILE\d+)-(?P<own>.+)",
    )

    def band_of_file(self, written: str) -> str:
        return written.replace("NIR-", "NIR_")

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        """A mosaic has every bit of any of its exposures, and seldom INVALID. Most of those spoil only one.

        The bits of the bands from the ground are not published, and a tenth of their pixels may have the first.
        """
        is_own = re.search("EUCLID|EUC MER", f"{flags.text('TELESCOP')} {flags.text('SOFTINST')} {name}".upper())
        if not (is_own and "FLAG" in name):
            return None
        words = f"{name} {flags.band} {image.band} {band}".upper().replace("_", " ")
        saturated = 1 << 3 if re.search(r"\bVIS\b", words) else 1 << 10 if re.search(r"\bNI(R|SP)\b", words) else 0
        return saturated | bool(saturated or flags.text("TELESCOP").upper() == "EUCLID")  # and INVALID


class Hst(Survey):
    def band(self, header: Header, written: str) -> str | None:
        """NIRCam has an F410M too, at ten times the wavelength."""
        is_own = re.search("HST|WFC3|WFPC", f"{header.text('TELESCOP')} {header.text('INSTRUME')}".upper())
        return "HST_F410M" if is_own and written.upper() == "F410M" else None

    def zeropoint_mag(self, header: Header, band: str, pixel_scale_arcsec: float) -> Zeropoint | None:
        if (flam := header.positive("PHOTFLAM")) and (pivot := header.positive("PHOTPLAM")):
            per_second = _AB_OF_FLAM - 2.5 * math.log10(flam) - 5 * math.log10(pivot)
        elif janskys := header.positive("PHOTFNU"):
            per_second = AB_OF_JANSKY - 2.5 * math.log10(janskys)
        else:
            return None
        if (rate := is_rate(header.text("BUNIT") or self._usual_unit(header))) is None:
            return "its BUNIT does not say whether it holds counts or counts a second"
        return per_second if rate else _of_exposure(header, per_second)

    def _usual_unit(self, header: Header) -> str:
        """What the pipeline writes. ACS and WFC3's UVIS give totals or rates, as the step may be."""
        camera = f"{header.text('INSTRUME')} {header.text('DETECTOR')} {header.text('PHOTMODE')}".upper()
        if header.text("NDRIZIM") or header.text("D001OUUN"):
            return header.text("D001OUUN") or "cps"
        if re.search("WFPC|FOC|STIS", camera):
            return "counts"
        return "cps" if re.search(r"\bIR\b|NICMOS|NIRCAM", camera) or header.number("EXPTIME") in (None, 1) else ""

    def bad_bits(self, flags: Header, name: str, image: Header, band: str) -> int | None:
        # The serious flags are listed with SCI.
        return int(image.number("SDQFLAGS") or ANY_BIT) if re.search(r"\bDQ\b", name) else None


class PanStarrs(Survey):
    band_cards = ("FPA.FILTER",)

    def zeropoint_mag(self, header: Header, band: str, pixel_scale_arcsec: float) -> Zeropoint | None:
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
    """And unWISE."""

    file_names = (
        r"(?P<field>.+)-(?P<band>w[1-4])-(int|img|(?P<role>unc|cov|msk|invvar|std|n))-(3|1b|m|u)(?P<own>([_.-].*)?)",
    )

    def band(self, header: Header, written: str) -> str | None:
        return f"W{written}" if written.isdecimal() and _names(header, "WISE") else None

    def magnitude_system(self, header: Header) -> str | None:
        return "VEGA" if _names(header, "WISE") else None


class TwoMass(Survey):
    def band(self, header: Header, written: str) -> str | None:
        calibrated = [band for band in "JHK" if header.text(f"{band}MAGZP")]
        written = written or (calibrated[0] if len(calibrated) == 1 else "")
        return {"j": "J", "h": "H", "k": "Ks"}.get(written.lower()) if calibrated or _names(header, "2MASS") else None

    def zeropoint_mag(self, header: Header, band: str, pixel_scale_arcsec: float) -> Zeropoint | None:
        """Its mosaics and its galaxies' stamps have a card for each band."""
        if not any(header.text(f"{letter}MAGZP") for letter in "JHK"):
            return None
        if (letter := band.removesuffix("s")) in ("J", "H", "K") and (
            vega := header.number(f"{letter}MAGZP")
        ) is not None:
            return vega + AB_MINUS_VEGA[letter]
        return "it has zero points for J, H and Ks, and neither its header nor --band says which it is"

    def magnitude_system(self, header: Header) -> str | None:
        return "VEGA" if _names(header, "2MASS") else None


class Galex(Survey):
    file_names = (r"(?P<field>.+)-(?P<band>[nf])d-(int|intbgsub|(?P<role>[a-z_]+?))(?P<own>([_.-].*)?)",)

    def band(self, header: Header, written: str) -> str | None:
        return {"1": "NUV", "2": "FUV"}.get(written) if self._wrote(header) else None

    def band_of_file(self, written: str) -> str:
        return f"{written.upper()}UV"

    def zeropoint_mag(self, header: Header, band: str, pixel_scale_arcsec: float) -> Zeropoint | None:
        """An intensity map is in counts a second, and has no BUNIT."""
        return _GALEX_ZEROPOINTS.get(band) if is_rate(header.text("BUNIT") or "cps") and self._wrote(header) else None

    def misfit_zeropoint(self, header: Header, pixels: Any) -> str | None:
        """A map of counts may have the same cards, but lacks the exposure time and the flat field."""
        is_counts = self._wrote(header) and not (pixels % 1 > 0).any()
        return "it is GALEX's map of counts, and not of intensity" if is_counts else None

    def _wrote(self, header: Header) -> bool:
        return _names(header, "GALEX") or bool(header.text("MPSTYPE") or header.text("MPSPLAN"))


class Spitzer(Survey):
    """And its surveys S4G and SINGS."""

    file_names = (
        r"SPITZER_(?P<band>I[1-4]|M[1-3])_(?P<field>\d+)_\d+_\d+_[AE]\d+_m(aic|(?P<role>unc|cov))(?P<own>([_.-].*)?)",
        r"(?P<field>.+)\.phot\.(?P<band>[1-4])(_(?P<role>wt))?(?P<own>)",
    )

    def band_of_file(self, written: str) -> str:
        return _SPITZER_BANDS["MIPS" if written[0] == "M" else "IRAC"][int(written[-1]) - 1]

    def band(self, header: Header, written: str) -> str | None:
        bands = _SPITZER_BANDS.get(header.text("INSTRUME").upper(), ())
        return {str(number): band for number, band in enumerate(bands, 1)}.get(written or header.text("CHNLNUM"))


class Dss(Survey):
    """Its FILTER is a glass, which with the plate's emulsion makes the passband."""

    def band(self, header: Header, written: str) -> str | None:
        is_own = any(map(header.text, ("PLTLABEL", "PLATEID", "PLTRAH"))) or _names(header, "DSS|DIGITIZED|POSSI*|SERC")
        emulsion = re.sub(r"\W", "", header.text("EMULSION").upper())
        band = _EMULSION_BANDS.get(emulsion) or _PLATE_BANDS.get(header.text("BANDPASS"))
        return f"DSS-{band}" if band and is_own else None


class Morphcat(Survey):
    """Our own cutouts."""

    def magnitude_system(self, header: Header) -> str | None:
        return "AB" if header.text("ORIGIN") == "morphcat" else None


def _names(header: Header, survey: str) -> bool:
    cards = ("TELESCOP", "ORIGIN", "SURVEY", "INSTRUME")
    return bool(
        re.search(rf"(?<![\w-])(UN|ALL|NEO)?({survey})(?![A-Z]| OBS)", " ".join(map(header.text, cards)).upper())
    )


def is_rate(unit: str) -> bool | None:
    """Whether a unit is counts a second, and not counts. None if it is neither."""
    plain = re.sub(r"[ *^.()]|/ ?pix(el)?", "", unit.lower().replace("per ", "/").replace("cps", "ct/s"))
    counts = re.fullmatch(r"(electron|count|ct|dn|adu|e)s?-?(?P<rate>/s(ec(ond)?)?|s-1)?", plain)
    return bool(counts["rate"]) if counts else None


def _of_exposure(header: Header, per_second: float) -> Zeropoint:
    seconds = header.positive("EXPTIME")
    return per_second + 2.5 * math.log10(seconds) if seconds else "it holds totals, and has no EXPTIME"


SURVEYS: list[Survey] = [Sdss(), Rubin(), Legacy(), Jwst(), Euclid(), Hst(), PanStarrs(), Des()]
SURVEYS += [Wise(), TwoMass(), Galex(), Spitzer(), Dss(), Morphcat()]
"""The first that answers decides. JWST comes before HST, which takes any extension named DQ for its own."""


def archives() -> list[type[Request]]:
    """`morphcat build` asks the first."""
    return [survey.archive for survey in SURVEYS if survey.archive]


def archive_named(name: str) -> type[Request]:
    known = {archive.name: archive for archive in archives()}
    if name.lower() not in known:
        raise InvalidInputError(f"--survey must be {' or '.join(known)}, not {name!r}.")
    return known[name.lower()]
