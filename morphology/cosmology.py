"""Distances in a flat universe with H0 = 70 km/s/Mpc, Omega_m = 0.3 and no radiation.

Written out here because importing astropy.cosmology takes longer than measuring a galaxy.
"""

from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Numbers = TypeVar("Numbers", float, NDArray[Any])

H0_KM_S_MPC = 70.0
OMEGA_M = 0.3

_HUBBLE_DISTANCE_KPC = 1e3 * 299_792.458 / H0_KM_S_MPC
_RAD_PER_ARCSEC = np.pi / 648_000


def kpc_per_arcsec(redshift: Numbers) -> Numbers:
    """The proper length that one arcsecond spans; NaN unless the redshift is positive and finite."""
    z = _usable(redshift)
    return _comoving_kpc(z) / (1 + z) * _RAD_PER_ARCSEC


def distance_modulus(redshift: Numbers) -> Numbers:
    """m - M without a K-correction, in magnitudes; NaN unless the redshift is positive and finite."""
    z = _usable(redshift)
    return _plain(5 * np.log10(_comoving_kpc(z) * (1 + z) / 0.01))


def comoving_kpc_formula(z: str) -> str:
    """The comoving distance as arithmetic on the expression ``z``, for SQL."""
    terms = (
        f"{weight!r} / sqrt({OMEGA_M!r} + {1 - OMEGA_M!r} * (1 - {node!r} * (1 - 1 / sqrt(1 + {z}))) ^ 6)"
        for node, weight in _quadrature()
    )
    return f"{2 * _HUBBLE_DISTANCE_KPC!r} * (1 - 1 / sqrt(1 + {z})) * ({' + '.join(terms)})"


def _usable(redshift: ArrayLike) -> Any:
    """An array, or a plain float for one redshift, since arithmetic on that is far quicker."""
    z = np.asarray(redshift, dtype=np.float64)
    return _plain(np.where(np.isfinite(z) & (z > 0), z, np.nan))


def _plain(values: Any) -> Any:
    return values if np.ndim(values) else float(values)


def _comoving_kpc(z: Any) -> Any:
    """The integral of c dz / H(z), taken in s = (1 + z)^(-1/2), where the integrand is smooth at any redshift."""
    span = _plain(-np.expm1(-0.5 * np.log1p(z)))
    total = 0.0
    for node, weight in _quadrature():
        s2 = (1 - span * node) ** 2
        total += weight / (OMEGA_M + (1 - OMEGA_M) * s2 * s2 * s2) ** 0.5
    return 2 * _HUBBLE_DISTANCE_KPC * span * total


@cache
def _quadrature() -> tuple[tuple[float, float], ...]:
    """Gauss-Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    return tuple(zip(((nodes + 1) / 2).tolist(), (weights / 2).tolist(), strict=True))
