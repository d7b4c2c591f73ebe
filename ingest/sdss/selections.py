"""The SQL that defines each selection. In all of it, p is SkyServer's Galaxy view and s its SpecObj."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ingest.sdss.request import CONE_MAX_R_MAG, SdssRequest
from ingest.sdss.skyserver import escaped_length
from ingest.sdss.survey import BANDS
from morphology.cosmology import distance_modulus, kpc_per_arcsec
from morphology.errors import InvalidInputError

SOUND_REDSHIFT_WARNINGS = (0, 16)  # zWarning 16, MANY_OUTLIERS, marks a high S/N or broad lines, not a wrong redshift
MAIN_SAMPLE_BITS = 64 | 128 | 256  # GALAXY, GALAXY_BIG and GALAXY_BRIGHT_CORE

KELLY_MAX_REDSHIFT = 0.07
KELLY_MAX_SEEING_KPC = 2
KELLY_FAINTEST_MAG = {"u": -16, "g": -18, "r": -19, "i": -19, "z": -19}

LONGEST_SELECTION = 1300
"""Escaped characters. The rest of a query's room goes to its columns, joins and paging."""

_WITH_ANY_SPECTRUM = "LEFT JOIN SpecObj s ON s.bestObjID=p.objID"


class Cut(NamedTuple):
    meaning: str
    sql: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    name: str
    tables: str
    start: Cut  # the set that the cuts are counted against
    cuts: tuple[Cut, ...] = ()
    key: str = "p.objID"  # the objID, from whichever table is cheapest to search

    @property
    def source(self) -> str:
        return f"FROM {self.tables} WHERE " + " AND ".join(cut.sql for cut in (self.start, *self.cuts))

    @property
    def cuts_passed(self) -> str:
        """SQL for how many cuts a row passes before it fails one. NULL fails."""
        passed = str(len(self.cuts))
        for earlier, cut in reversed(list(enumerate(self.cuts))):
            passed = f"CASE WHEN {cut.sql} THEN {passed} ELSE {earlier} END"
        return passed

    def narrowed(self, suffix: str, *cuts: Cut) -> "Selection":
        return replace(self, name=self.name + suffix, cuts=self.cuts + cuts)


def selection_for(request: SdssRequest) -> Selection:
    """The selection that a request names. One of IDs or targets starts from all galaxies, for the list to narrow."""
    where = request.where and _users_cut(request.where)
    max_r_mag = request.max_r_mag
    if request.sample:
        selection = {"kelly": _kelly, "legacy": _legacy, "legacy-zr": _legacy_zr}[request.sample]()
    elif request.cone:
        ra, dec, radius = (f"{value:.12g}" for value in request.cone)
        selection = Selection(
            name=f"cone {ra} {dec} {radius}",
            tables=f"(SELECT objID id FROM dbo.fGetNearbyObjEq({ra},{dec},{radius}) n) c "
            f"JOIN Galaxy p ON p.objID=c.id {_WITH_ANY_SPECTRUM}",
            start=Cut(f"primary galaxy within {radius} arcmin", "1=1"),
        )
        max_r_mag = max_r_mag or CONE_MAX_R_MAG
    elif where and not request.ids and request.targets is None:
        # Counting what this cut loses would mean reading every galaxy in the survey.
        selection = Selection(name=f"where {where.meaning}", tables=f"Galaxy p {_WITH_ANY_SPECTRUM}", start=where)
        where = None
    else:
        selection = Selection(name="", tables=f"Galaxy p {_WITH_ANY_SPECTRUM}", start=Cut("a primary galaxy", "1=1"))

    if max_r_mag:
        cut = Cut(f"Petrosian r <= {max_r_mag:g}", f"p.petroMag_r BETWEEN 0 AND {max_r_mag:g}")
        selection = selection.narrowed(f", r <= {max_r_mag:g}", cut)
    if where:
        selection = selection.narrowed(f", where {where.meaning}", where)
    if (excess := escaped_length(selection.source) - LONGEST_SELECTION) > 0:
        raise InvalidInputError(
            f"--where is {excess} characters too long for SkyServer's URLs, in which each symbol counts as three. "
            "Shorten it, or give a list of galaxies with --ids."
        )
    return selection


def _users_cut(where: str) -> Cut:
    text = re.sub(r"(?i)^where\s+", "", where.strip()).rstrip("; \t\r\n")
    # astroquery drops the rest of a line after "--", even inside quotes, and SkyServer rewrites ";".
    if found := re.search(r"--|/\*|;", text):
        raise InvalidInputError(f"--where cannot hold {found[0]!r}: give one condition, with no comments.")
    bare = re.sub(r"'[^']*'", "", text)
    depths = np.cumsum([(letter == "(") - (letter == ")") for letter in f" {bare}"])
    if "'" in bare or depths.min() < 0 or depths[-1]:
        raise InvalidInputError(f"--where has an unmatched quote or bracket: {text}")
    if re.match(r"(?i)select\b", text):
        raise InvalidInputError('--where takes a condition, such as "s.z < 0.02", not a whole SELECT.')
    text = re.sub(r"\s*[\r\n\t]\s*", " ", text)
    return Cut(text, f"({text})")


def _legacy(spectra: str = "SpecObj") -> Selection:
    warnings = ",".join(map(str, SOUND_REDSHIFT_WARNINGS))
    return Selection(
        name="legacy",
        tables=f"{spectra} s JOIN Galaxy p ON p.objID=s.bestObjID",
        key="s.bestObjID",
        start=Cut("primary galaxy with a main-sample spectrum", f"(s.legacy_target1&{MAIN_SAMPLE_BITS})>0"),
        cuts=(
            Cut("spectral class GALAXY", "s.class='GALAXY'"),
            Cut("sound redshift", f"s.zWarning IN({warnings}) AND s.z>0"),
        ),
    )


def _legacy_zr() -> Selection:
    bright = Cut(
        "Petrosian r < 17.78, corrected for extinction", "p.petroMag_r>0 AND p.petroMag_r-p.extinction_r<17.78"
    )
    return _legacy().narrowed("-zr", Cut("z < 0.1", "s.z<0.1"), bright)


def _kelly() -> Selection:
    # Over so short a range, quadratics carry the cosmology into SQL to a part in 10^5. SQL Server may work a column
    # out before it has applied the cuts, and fails on the logarithm of a redshift that is not positive.
    z = np.linspace(0.001, KELLY_MAX_REDSHIFT, 30)
    modulus = f"5*LOG10(NULLIF(ABS(z),0))+{_quadratic(z, distance_modulus(z) - 5 * np.log10(z))}"
    kpc = f"z*({_quadratic(z, kpc_per_arcsec(z) / z)})"
    luminous = " AND ".join(
        f"p.petroMag_{band}-p.extinction_{band}-s.dm BETWEEN -99 AND {faintest}"
        for band, faintest in KELLY_FAINTEST_MAG.items()
    )
    sharp = " AND ".join(f"p.psffwhm_{band}*s.kpc BETWEEN 0 AND {KELLY_MAX_SEEING_KPC}" for band in BANDS)
    return replace(_legacy(f"(SELECT *,{modulus} dm,{kpc} kpc FROM SpecObj)"), name="kelly").narrowed(
        "",
        Cut(f"z < {KELLY_MAX_REDSHIFT}", f"s.z<{KELLY_MAX_REDSHIFT}"),
        Cut(", ".join(f"M_{band} <= {faintest}" for band, faintest in KELLY_FAINTEST_MAG.items()), luminous),
        Cut(f"seeing under {KELLY_MAX_SEEING_KPC} kpc in all five bands", sharp),
    )


def _quadratic(z: NDArray[np.float64], values: NDArray[np.float64]) -> str:
    square, linear, constant = np.polyfit(z, values, 2)
    return f"{constant:.5f}{linear:+.4f}*z{square:+.3f}*z*z"
