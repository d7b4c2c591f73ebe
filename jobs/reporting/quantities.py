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


QUANTITIES = {
    "name": Quantity("Name"),
    "ra": Quantity("RA", "deg"),
    "dec": Quantity("Dec", "deg"),
    "redshift": Quantity("Redshift"),
    "r_mag": Quantity("r", "mag"),
    "absolute_mag": Quantity("Absolute r", "mag"),
    "u_r": Quantity("u − r", "mag"),
    "g_r": Quantity("g − r", "mag"),
    "galaxy_id": Quantity("Catalog order"),
    "hubble_type": Quantity("Hubble type"),
    "hubble_t": Quantity("Hubble stage T"),
    "hubble_t_err": Quantity("Error of T"),
    "prob_late": Quantity("Probability of a late type"),
    "prob_barred": Quantity("Probability of a bar"),
    "prob_edge_on": Quantity("Probability of being edge-on"),
    "prob_disturbed": Quantity("Probability of being disturbed"),
    "label": Quantity("Visual label"),
    "t_type": Quantity("Visual stage T"),
    "m_index": Quantity("Morphometric index Mᵢ"),
    "velocity_dispersion": Quantity("Fibre σ", "km s⁻¹", "log₁₀"),
    "sigma_re8": Quantity("σ at Rₑ/8", "km s⁻¹", "log₁₀"),
    "log_mass": Quantity("log₁₀(M★ / M☉)"),
    "log_ssfr": Quantity("log₁₀(sSFR / yr⁻¹)"),
    "d4000": Quantity("Dₙ4000"),
    "h_delta_a": Quantity("Lick Hδ A", "Å"),
    "h_alpha_ew": Quantity("Hα EW", "Å", "asinh"),
    "age_gyr": Quantity("Age", "Gyr", "log₁₀"),
    "metallicity": Quantity("Metallicity"),
    "bpt_class": Quantity("BPT class"),
    "eclass": Quantity("Spectral eClass"),
    "psf_fwhm_arcsec": Quantity("PSF FWHM", "arcsec"),
    "snr": Quantity("S/N at Rₑ", scale="log₁₀"),
    "rp_arcsec": Quantity("Petrosian radius", "arcsec", "log₁₀"),
    "resolution": Quantity("Petrosian radius / FWHM", scale="log₁₀"),
    "r50_arcsec": Quantity("Half-light radius", "arcsec", "log₁₀"),
    "petro_mag": Quantity("Petrosian mag", "AB"),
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
    "gini": Quantity("Gini (Morfometryka)"),
    "m20": Quantity("M₂₀ (Morfometryka)"),
    "lotz_gini": Quantity("Gini (Lotz)"),
    "lotz_m20": Quantity("M₂₀ (Lotz)"),
    "gini_m20_merger": Quantity("Gini-M₂₀ merger statistic"),
    "gini_m20_bulge": Quantity("Gini-M₂₀ bulge statistic"),
    "multimode": Quantity("Multimode M"),
    "intensity": Quantity("Intensity I"),
    "deviation": Quantity("Deviation D"),
    "outer_asymmetry": Quantity("Outer asymmetry"),
    "shape_asymmetry": Quantity("Shape asymmetry"),
    "lopsidedness": Quantity("Lopsidedness"),
    "bar_strength": Quantity("Bar strength"),
    "bar_length_arcsec": Quantity("Bar length", "arcsec"),
    "arm_strength": Quantity("Arm strength"),
    "pitch_angle_deg": Quantity("Pitch angle", "deg"),
    "best_model": Quantity("Best model"),
    "bulge_to_total": Quantity("Bulge-to-total ratio"),
    "bulge_re_arcsec": Quantity("Bulge Rₑ", "arcsec", "log₁₀"),
    "bulge_n": Quantity("Bulge n"),
    "disc_re_arcsec": Quantity("Disc Rₑ", "arcsec", "log₁₀"),
    "nucleus_share": Quantity("Nucleus's share of the light"),
    "q": Quantity("Axis ratio"),
    "sersic_n": Quantity("Sérsic n", scale="log₁₀"),
    "sersic_re_arcsec": Quantity("Sérsic Rₑ", "arcsec", "log₁₀"),
    "sersic_q": Quantity("Sérsic axis ratio"),
    "sersic_mag": Quantity("Sérsic mag", "AB"),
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
    kind, _, ending = column.rpartition("_")
    return QUANTITIES.get(column) or Quantity(f"Class by {kind}" if ending == "class" else column)


def subscripted(letter: str, index: int) -> str:
    return letter + str(index).translate(_SUBSCRIPTS)
