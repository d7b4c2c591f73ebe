"""How quantities are named on axes and in tables."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from catalog.schema.base import description_of
from catalog.schema.mocks import mock_truth

Scale = Literal["log₁₀", "asinh"]

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_UNITS = {"km/s": "km s⁻¹", "Angstrom": "Å", "mag / arcsec2": "mag arcsec⁻²"}  # as they are typeset
_SCALES: dict[str, Scale] = {
    **dict.fromkeys(("rp_arcsec", "r50_arcsec", "sersic_re_arcsec", "bulge_re_arcsec", "disc_re_arcsec"), "log₁₀"),
    **dict.fromkeys(("scale1_arcsec", "scale2_arcsec", "sersic_n", "snr", "snr_within_rp", "resolution"), "log₁₀"),
    **dict.fromkeys(("velocity_dispersion", "sigma_re8", "age_gyr", "true_re_arcsec", "true_n"), "log₁₀"),
    **dict.fromkeys(("r25_arcsec", "break_radius_arcsec"), "log₁₀"),
    "h_alpha_ew": "asinh",
}


@dataclass(frozen=True, slots=True)
class Quantity:
    name: str
    unit: str = ""
    scale: Scale | None = None  # the function of it that is best drawn

    @property
    def label(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name

    @property
    def drawn_label(self) -> str:
        """The label of what ``drawn`` returns."""
        if self.scale is None:
            return self.label
        return f"{self.scale}({self.name} / {self.unit})" if self.unit else f"{self.scale}({self.name})"

    def drawn(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.scale == "log₁₀":
            return np.log10(np.where(values > 0, values, np.nan))
        return np.arcsinh(values) if self.scale == "asinh" else values


@cache
def quantities() -> dict[str, Quantity]:
    """Each that has a label, by its column."""
    from catalog.views import VIEWS  # slow to import, and one galaxy's panels do without

    declared = [pair for view in VIEWS for pair in view.descriptions().items()]
    declared += [(column.name, description_of(column)) for column in mock_truth.c]
    known = {
        name: Quantity(each.label, _UNITS.get(each.nature.unit, each.nature.unit))
        for name, each in declared
        if each.label
    }
    known["absolute_mag"], known["sigma_re8"] = Quantity("Absolute r", "mag"), Quantity("σ at Rₑ/8", _UNITS["km/s"])
    known["resolution"] = Quantity("Petrosian radius / FWHM")
    return {name: replace(each, scale=_SCALES.get(name)) for name, each in known.items()}


def quantity(column: str) -> Quantity:
    """A column without a label keeps the catalog's name."""
    if column.startswith("pc") and column[2:].isdecimal():
        return Quantity(f"Score {subscripted('a', int(column[2:]))}")
    kind, _, ending = column.rpartition("_")
    return quantities().get(column) or Quantity(f"Class by {kind}" if ending == "class" else column)


def subscripted(letter: str, index: int) -> str:
    return letter + str(index).translate(_SUBSCRIPTS)
