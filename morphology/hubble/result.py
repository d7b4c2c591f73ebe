"""What is stored of a band's appearance, and what the model makes of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphology.columns import FLAGS, INDEX, SNR, Nature

FEATURE_COUNT = 309
# The first features: the logs of the conditions, the share of the galaxy that is hidden, and its axis ratio.
RESOLUTION, NOISE, NOISE_BLUR, HIDDEN, AXIS_RATIO = range(5)
CONDITION_COUNT = 3
CLASSES = {
    **{"elliptical": "E", "lenticular": "S0", "sa_sb": "Sa-Sb", "sbc_scd": "Sbc-Scd", "sd_im": "Sd-Im"},
    "dwarf_spheroidal": "dSph",
}
DWARF, DWARF_NAME = len(CLASSES) - 1, CLASSES["dwarf_spheroidal"]
PROBABILITIES = tuple(f"prob_{name}" for name in CLASSES)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Appearance:
    """A band with no light, or no Petrosian radius, has no features."""

    band: str
    flags: int = FLAGS("Quality bits of the preparation, which flag_names(flags) spells out.", default=0)
    resolution: float = Nature("phys.angSize;arith.ratio")("Rp over the PSF's FWHM; a sharper image is blurred to 14.")
    depth: float = SNR("Mean S/N inside Rp of a square Rp / 22 wide; a deeper image counts as 45.")
    features: NDArray[np.float32] | None = INDEX(
        "The profile, isophotes, Fourier modes and texture, free of size and brightness, for the Hubble model.",
        default=None,
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class HubbleType:
    """One galaxy's type. Where it is withheld the numbers are NaN, and ``HubbleFlag(flags)`` says why.

    A dwarf spheroidal, or a galaxy that is ``TYPE_FEATURELESS``, lacks only ``t``, ``t_err`` and ``prob_late``.
    """

    t: float  # Hubble stage: -5 is E, -2 is S0, 1 is Sa, 5 is Sc and 10 is Im
    t_err: float  # 68% of experts' stages lie within this of ``t``
    name: str | None  # such as "Sbc", or "dSph"
    prob_late: float  # that an expert would give a stage above 0
    prob_barred: float
    prob_disturbed: float
    prob_edge_on: float
    prob_elliptical: float  # these six sum to 1
    prob_lenticular: float
    prob_sa_sb: float
    prob_sbc_scd: float
    prob_sd_im: float
    prob_dwarf_spheroidal: float
    flags: int
    flag_notes: str | None = None  # what raised a flag, with its number


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class HubbleTypes:
    """The fields of ``HubbleType`` for many galaxies."""

    t: NDArray[np.float64]
    t_err: NDArray[np.float64]
    names: NDArray[np.object_]
    prob_late: NDArray[np.float64]
    prob_barred: NDArray[np.float64]
    prob_disturbed: NDArray[np.float64]
    prob_edge_on: NDArray[np.float64]
    classes: NDArray[np.float64]  # [galaxy, class], the probabilities
    flags: NDArray[np.int64]
    likeness: NDArray[np.float32]  # [galaxy, 8]; galaxies that look alike are close in Euclidean distance

    def __getitem__(self, row: int) -> HubbleType:
        return HubbleType(
            t=float(self.t[row]),
            t_err=float(self.t_err[row]),
            name=self.names[row],
            prob_late=float(self.prob_late[row]),
            prob_barred=float(self.prob_barred[row]),
            prob_disturbed=float(self.prob_disturbed[row]),
            prob_edge_on=float(self.prob_edge_on[row]),
            **dict(zip(PROBABILITIES, self.classes[row].tolist(), strict=True)),
            flags=int(self.flags[row]),
        )
