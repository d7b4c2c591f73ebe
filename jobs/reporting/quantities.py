"""How quantities are named on axes and in tables."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True, slots=True)
class Quantity:
    name: str
    unit: str = ""
    scale: Literal["log₁₀", "asinh"] | None = None  # the function of it that is best drawn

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


_KNOWN = {
    "redshift": Quantity("Redshift"),
    "r_mag": Quantity("r", "mag"),
    "absolute_mag": Quantity("Absolute r", "mag"),
    "u_r": Quantity("u − r", "mag"),
    "g_r": Quantity("g − r", "mag"),
    "t_type": Quantity("Hubble stage T"),
    "m_index": Quantity("Morphometric index Mᵢ"),
    "velocity_dispersion": Quantity("Fibre σ", "km s⁻¹", "log₁₀"),
    "sigma_re8": Quantity("σ at Rₑ/8", "km s⁻¹", "log₁₀"),
    "log_mass": Quantity("log₁₀(M★ / M☉)"),
    "log_ssfr": Quantity("log₁₀(sSFR / yr⁻¹)"),
    "d4000": Quantity("Dₙ4000"),
    "h_delta_a": Quantity("Lick Hδ A", "Å"),
    "h_alpha_ew": Quantity("Hα EW", "Å", "asinh"),
    "age_gyr": Quantity("Age", "Gyr", "log₁₀"),
    "eclass": Quantity("Spectral eClass"),
    "psf_fwhm_arcsec": Quantity("PSF FWHM", "arcsec"),
    "snr": Quantity("S/N at Rₑ", scale="log₁₀"),
    "rp_arcsec": Quantity("Petrosian radius", "arcsec", "log₁₀"),
    "resolution": Quantity("Petrosian radius / FWHM", scale="log₁₀"),
    "r50_arcsec": Quantity("Half-light radius", "arcsec", "log₁₀"),
    "petro_mag": Quantity("Petrosian magnitude", "AB"),
    "pa_deg": Quantity("Position angle, E of N", "deg"),
    "snr_within_rp": Quantity("S/N of a pixel within Rₚ", scale="log₁₀"),
    "masked_share": Quantity("Share of the region masked"),
    "c1": Quantity("Concentration C₁"),
    "c2": Quantity("Concentration C₂"),
    "a1": Quantity("Asymmetry A₁"),
    "a3": Quantity("Asymmetry A₃"),
    "s1": Quantity("Smoothness S₁"),
    "s3": Quantity("Smoothness S₃"),
    "entropy": Quantity("Entropy H"),
    "sigma_psi": Quantity("Spirality σψ", "rad"),
    "cas_c": Quantity("Conselice's C"),
    "cas_a": Quantity("Conselice's A"),
    "cas_s": Quantity("Conselice's S"),
    "gini": Quantity("Gini"),
    "m20": Quantity("M₂₀"),
    "lotz_gini": Quantity("Gini (Lotz)"),
    "lotz_m20": Quantity("M₂₀ (Lotz)"),
    "q": Quantity("Axis ratio"),
    "sersic_n": Quantity("Sérsic n", scale="log₁₀"),
    "sersic_re_arcsec": Quantity("Sérsic Rₑ", "arcsec", "log₁₀"),
    "sersic_q": Quantity("Sérsic axis ratio"),
    "sersic_mag": Quantity("Sérsic magnitude", "AB"),
    "sersic_chi2": Quantity("χ² per pixel"),
    "resolution_arcsec": Quantity("Resolution, FWHM", "arcsec"),
    "scale2_arcsec": Quantity("Minor scale", "arcsec", "log₁₀"),
    "scale1_arcsec": Quantity("Major scale", "arcsec", "log₁₀"),
    "captured_share": Quantity("Share of the light captured"),
    "residual": Quantity("Relative residual"),
}


def quantity(column: str) -> Quantity:
    """A column without a name of its own here keeps the catalog's."""
    if column.startswith("pc") and column[2:].isdecimal():
        return Quantity(f"Score {subscripted('a', int(column[2:]))}")
    return _KNOWN.get(column, Quantity(column))


def subscripted(letter: str, index: int) -> str:
    return letter + str(index).translate(_SUBSCRIPTS)
