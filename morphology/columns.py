"""Columns that describe themselves, so that each one's meaning, unit, UCD and label are written once."""

from dataclasses import MISSING, dataclass, field, fields, replace
from math import nan
from typing import Any, Self


@dataclass(frozen=True, slots=True)
class Nature:
    """What a column holds, as a program needs to know it.

    Calling one declares a field of a result class: ``rp_arcsec: float = SIZE("Petrosian radius.")``.
    """

    ucd: str = ""  # the IVOA's Unified Content Descriptor
    unit: str = ""  # as astropy reads it
    scales_with_flux: bool = False  # it is in the image's unit, so it doubles when every pixel does

    @property
    def error(self) -> Self:
        return replace(self, ucd=f"stat.error;{self.ucd}")

    @property
    def main(self) -> Self:
        """Of the column by which other programs should name or place a row."""
        return replace(self, ucd=f"{self.ucd};meta.main")

    def __call__(self, meaning: str, label: str = "", *, default: Any = nan) -> Any:
        """A field that the catalog stores. A float that was not measured is NaN in memory, and NULL in SQL."""
        return field(default=default, metadata={"nature": self, "description": Description(meaning, self, label)})

    def unstored(self, default: Any = MISSING) -> Any:
        """A field that is only ever in memory, such as a map."""
        return field(default=default, metadata={"nature": self})


UNSTATED = Nature()
FLAGS = Nature("meta.code.qual")
NOTE = Nature("meta.note")
IDENTIFIER = Nature("meta.id")
CODE = Nature("meta.code")
SOURCE = Nature("meta.ref")
CHECKSUM = Nature("meta.checksum")
VERSION = Nature("meta.version")
SETTING = Nature("obs.param")
PARAMETER = Nature("stat.fit.param")
STATISTIC = Nature("stat.value")
FILTER = Nature("instr.bandpass")
COUNT = Nature("meta.number")
CLASS = Nature("src.class")
TYPE = Nature("src.morph.type")
RA, DEC = Nature("pos.eq.ra", "deg"), Nature("pos.eq.dec", "deg")
REDSHIFT = Nature("src.redshift")
PROBABILITY = Nature("stat.probability")
SNR = Nature("stat.snr")
CHI2 = Nature("stat.fit.chi2")
SHARE = Nature("phot.flux;arith.ratio")
INDEX = Nature("src.morph.param")
AXIS_RATIO = Nature("phys.size.axisRatio")
PIXELS = Nature("pos;instr.pixel", "pix")
SIZE = Nature("phys.angSize", "arcsec")
SEEING = Nature("instr.det.psf", "arcsec")
ANGLE = Nature("pos.posAng", "deg")
MAGNITUDE = Nature("phot.mag", "mag")
COLOUR = Nature("phot.color", "mag")
EXTINCTION = Nature("phys.absorption.gal", "mag")
REDDENING = Nature("phot.color.excess", "mag")
FLUX = Nature("phot.flux", scales_with_flux=True)
BRIGHTNESS = Nature("phot.flux.sb", scales_with_flux=True)
SKY = Nature("instr.skyLevel", scales_with_flux=True)


@dataclass(frozen=True, slots=True)
class Description:
    meaning: str  # a sentence, which no code reads
    nature: Nature = UNSTATED
    label: str = ""  # its name on an axis or in a table, for the columns that people ask for most

    @property
    def comment(self) -> str:
        """The meaning with its unit, as the database and the manual show it."""
        return f"{self.meaning.removesuffix('.')} [{self.nature.unit}]." if self.nature.unit else self.meaning


def described_fields(result: type) -> dict[str, Description]:
    """The stored fields of a result class, by name."""
    return {each.name: each.metadata["description"] for each in fields(result) if "description" in each.metadata}


def flux_fields(result: type) -> set[str]:
    """The fields of a result class that are in the image's unit."""
    return {each.name for each in fields(result) if each.metadata.get("nature", UNSTATED).scales_with_flux}
