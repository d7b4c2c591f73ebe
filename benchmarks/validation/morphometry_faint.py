"""How faint a real galaxy can be and keep its values: EFIGI's galaxies in ever more noise, against a deep image."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks import efigi
from benchmarks.validation.morphometry_real import measure, ruled_out
from morphology.morphometry.result import Morphometry
from morphology.preparation.flags import MorphFlag

_SKY_SIGMAS = (0.025, 0.05, 0.1, 0.2)
_LATEST_T = 8


def _measured(name: str, binning: int, sky_sigma: float) -> Morphometry:
    condition = replace(efigi.NEAR, name=f"{binning} {sky_sigma}", binning=binning, sky_sigma=sky_sigma)
    return measure(efigi.observe(name, condition), fit_sersic=False)


def rows_by_flag() -> Iterator[list[object]]:
    """The share that is far off, that off by two errors as well, then the 68th percentile of each error's size."""
    groups: dict[str, list[list[float]]] = {"Neither": [], "`FAINT`": [], "`LOW_SNR`": []}
    for name in efigi.attributes()["PGCname"][1::4]:
        for binning in (1, 2):
            if ruled_out(deep := _measured(name, binning, efigi.DEEP.sky_sigma)):
                continue
            for result in (_measured(name, binning, sky_sigma) for sky_sigma in _SKY_SIGMAS):
                flags = MorphFlag(result.flags)
                if not flags & MorphFlag.ruling_out() & ~MorphFlag.LOW_SNR.value:
                    key = next((f"`{f.name}`" for f in (MorphFlag.LOW_SNR, MorphFlag.FAINT) if f in flags), "Neither")
                    gaps = (getattr(result, each) - getattr(deep, each) for each in ("c1", "petro_mag", "m20"))
                    limits = 2 * result.rp_arcsec_err / deep.rp_arcsec, 2 * result.c1_err
                    groups[key].append([result.rp_arcsec / deep.rp_arcsec - 1, *gaps, *limits])
    for key, errors in groups.items():
        sizes = np.abs(errors)
        rp, *others = np.nanpercentile(sizes[:, :4], 68, axis=0)
        wrong = ~(sizes[:, :2] < (0.2, 0.1))
        shares = (f"{each.any(axis=1).mean():.1%}" for each in (wrong, wrong & ~(sizes[:, :2] < sizes[:, 4:])))
        yield [key, len(errors), *shares, f"{rp:.1%}", *(f"{size:.3f}" for size in others)]


def latest_types_lost() -> Iterator[str]:
    labels = efigi.attributes()
    names = labels["PGCname"][labels["T"] >= _LATEST_T]
    for condition in (efigi.NEAR, efigi.FAR):
        flags = np.array([measure(efigi.observe(name, condition), fit_sersic=False).flags for name in names])
        low, faint = (np.mean(flags & flag.value != 0) for flag in (MorphFlag.LOW_SNR, MorphFlag.FAINT))
        yield f"Of {len(names)} with T >= {_LATEST_T}, {condition.name}: {low:.0%} LOW_SNR, {faint:.0%} FAINT"
