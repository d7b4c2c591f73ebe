"""What the name of a file or an extension says: its galaxy, its band, and what it holds."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ingest.conventions import first
from ingest.surveys import SURVEYS
from morphology.bands import NUMBERED_FILTER, wavelength_um

FITS_SUFFIX = re.compile(r"\.(fits?|fts)(\.(gz|bz2|fz))?$|\.fz$", re.IGNORECASE)

NOISES = ("sigma", "variance", "inverse variance", "weight")
"""The forms in which noise comes, best first. A weight is an inverse variance of unknown scale."""

_WORDS = {
    "image": "sci science image img data flux bgsub bkgsub",
    "psf": "psf copsf epsf",
    "sigma": "sigma sig err error rms uncert unc std stddev stddevuncertainty",
    "variance": "var variance varianceuncertainty",
    "inverse variance": "ivar invvar ivm inversevariance",
    "weight": "wht wt wei wgt weight weights weightmap wtmap",
    "mask": "mask msk dq dqmask flag flags bpm maskbits",
    "segmentation": "seg segm segmap segmentation",
    "other": (
        "ctx con bkg sky area model blobmodel resid nexp expwt expmap depth galdepth chi2 psfsize "
        "varpoisson varrnoise varflat"
    ),
}
_ROLE_OF = {word: role for role, words in _WORDS.items() for word in words.split()}

# In the name of a file these may be part of a galaxy's own.
_TOO_COMMON = ("con", "sky", "area", "error", "std", "flag", "bkg")
_ROLE = "|".join(word for word, role in _ROLE_OF.items() if role != "image" and word not in _TOO_COMMON)
_PRODUCT = "sci|science|image|img|data|cutout|stamp|drz|drc|i2d|unconv"
# U, B, V, R and I are as often part of a galaxy's name, as in Leo_I.
_LETTER = "[ugrizy]|[YJH]|Ks?|VIS|NIR[_-][YJH]|HSC-[GRIZY]2?|[FN]UV|W[1-4]|(?i:(?:irac[_-]?(?:ch)?|ch)[1-4])"
_STARTS, _ENDS = r"(?:^|[_.-])", r"(?=$|[_.-])"
_ROLE_PLACES = [
    re.compile(pattern)
    for pattern in (
        rf"{_STARTS}(?i:({_ROLE}|(?<=unconv\.)(?:num|exp)|(?<=dr[cz]_)exp))$",
        rf"^(?i:({_ROLE})){_ENDS}",
        rf"{_STARTS}(?i:({_ROLE}))(?=[_.-](?:{_LETTER}|(?i:{NUMBERED_FILTER}))$)",
    )
]
_IMAGE_WORD = re.compile(rf"{_STARTS}(?:{_PRODUCT}|galaxy){_ENDS}", re.IGNORECASE)
_PRODUCTS_AT_THE_END = re.compile(rf"(?:{_STARTS}(?:{_PRODUCT}))+$", re.IGNORECASE)
_LETTER_AT_THE_END = re.compile(rf"{_STARTS}({_LETTER})$")
_NUMBERED = re.compile(rf"{_STARTS}({NUMBERED_FILTER}){_ENDS}", re.IGNORECASE)
_EMPTY_WHEEL = re.compile(rf"(?i)clearp?[-_](?={NUMBERED_FILTER})|(?<=\d\d[wmn2])-clearp?")
_SYSTEM_OF_FILTERS = re.compile(r"(?i)johnson|cousins|bessell?|harris|2mass|(un|all)?wise|galex|spitzer")
_SHORT_NAMES = {"nd": "nuv", "fd": "fuv", "ha": "halpha", "hstf410m": "f410m"}
_SHORT_NAMES |= {name: f"irac{n}" for n, um in enumerate(("3.6", "4.5", "5.8", "8.0"), 1) for name in (f"i{n}", um)}
_RUN_TOGETHER = re.compile(rf"({NUMBERED_FILTER})(?=(?:{_ROLE}|{_PRODUCT})$)", re.IGNORECASE)


@lru_cache(maxsize=256)
def role_and_label(name: str) -> tuple[str | None, str]:
    """What an extension such as ``NIR_J_RMS`` or ``PSF_G`` holds, and the rest of its name."""
    words = re.findall(r"[A-Z\d]+", name.upper())
    for own, rest in ((words, []), (words[-2:], words[:-2]), (words[-1:], words[:-1]), (words[:1], words[1:])):
        if role := _ROLE_OF.get("".join(own).lower()):
            return role, "_".join(rest)
    return None, "_".join(words)


@dataclass(frozen=True, slots=True)
class FileName:
    role: str | None  # None for an image
    key: str  # what an image and its companions have in common
    band: str | None
    galaxy: str  # the name without the band


@lru_cache(maxsize=4096)
def parse_name(path: Path) -> FileName:
    """Some surveys' files for one galaxy share too little of their names to be paired but by a pattern.

    Its ``field`` and ``own`` together name the galaxy, and its ``role`` is one of the words above, or empty.
    """
    stem = stem_of(path)
    for survey in SURVEYS:
        if served := first(re.fullmatch(pattern, stem) for pattern in survey.file_names):
            band, galaxy = survey.band_of_file(served["band"]), served["field"] + served["own"]
            role = _ROLE_OF.get(served["role"].lower(), "other") if served["role"] else None
            return FileName(role, f"{galaxy}_{band}", band or None, galaxy)
    stem, role = _EMPTY_WHEEL.sub("", _RUN_TOGETHER.sub(r"\1_", stem)), None
    if found := next(filter(None, (place.search(stem) for place in _ROLE_PLACES)), None):
        stem, role = _without(found, stem), _ROLE_OF.get(found[1].lower(), "other")
    key = _NUMBERED.sub(lambda found: found[0].upper(), re.sub(r"^[_.-]", "", _IMAGE_WORD.sub("", stem)))
    bare = _PRODUCTS_AT_THE_END.sub("", stem)
    if numbered := [*_NUMBERED.finditer(bare)]:
        return FileName(role, key, numbered[-1][1].upper(), _NUMBERED.sub("", bare).lstrip("_.-"))
    if letter := _LETTER_AT_THE_END.search(bare):
        return FileName(role, key, letter[1], _without(letter, bare))
    return FileName(role, key, None, stem)


def stem_of(path: Path) -> str:
    return FITS_SUFFIX.sub("", path.name)


def file_of(origin: str | None) -> Path | None:
    """The file that a stored band came from, if it came from one."""
    path = Path(re.sub(r"(\[[^][]*\])?( plane \d+)?$", "", origin or ""))
    return path if path.is_absolute() else None


def galaxy_name(path: Path, band: str | None) -> str:
    """``NGC5332_g.fits`` is NGC5332 in g, and ``NGC5332/image.fits`` and ``NGC5332/g.fits`` are NGC5332 too."""
    name = parse_name(path)
    in_its_band = name.band and (band is None or is_same_band(name.band, band))
    stem = name.galaxy if in_its_band and not name.role else stem_of(path)
    if band and not name.band:
        spellings = (band, word) if is_same_band(word := last_word(path), band) else (band,)
        stem = re.sub(rf"(?i)[_.-]({'|'.join(map(re.escape, spellings))})$", "", stem)
    return stem if stem and not _IMAGE_WORD.fullmatch(stem) else path.parent.name or stem_of(path)


def standard_band(band: str) -> str:
    """The filter that ``Bessell V``, ``WISE_W1``, ``ch1`` or ``f160w`` names, spelt as in the tables of filters."""
    bare = _SYSTEM_OF_FILTERS.sub("", band).strip(" _.-")
    if channel := re.fullmatch(r"(?i)(?:irac[ _-]?(?:ch|i)?|ch)([1-4])", bare):
        return f"IRAC{channel[1]}"
    if re.fullmatch(r"(?i)k[ _]?s(hort)?", bare):
        return "Ks"
    if re.fullmatch(rf"(?i)[jhk]|[ri]c|w[1-4]|[fn]uv|{NUMBERED_FILTER}" + "|[ubvri]" * (bare != band), bare):
        return bare.upper().removesuffix("C")
    return band


def is_same_band(written: str, band: str) -> bool:
    """Whether a file's name may mean this band, as ``K`` may Ks, ``NIR-J`` NIR_J, and ``ch1`` or ``I1`` IRAC1."""
    names = (re.sub(r"(?<=^k)s$|[ _-]", "", standard_band(name).casefold()) for name in (written, band))
    return len({_SHORT_NAMES.get(name, name) for name in names}) == 1


def last_word(path: Path) -> str:
    """That of a file's name, if it could be a band's."""
    word = re.split(r"[_-]|\.(?!\d$)", stem_of(path))[-1]
    return word if wavelength_um(word) or word.casefold() in _SHORT_NAMES else ""


def _without(word: re.Match[str], name: str) -> str:
    return name[: word.start()] + name[word.end() + (word.start() == 0) :]
