"""One Sersic profile fitted to several bands by pysersic (Pasha & Miller 2023), at its most probable values."""

import io
import warnings
from contextlib import redirect_stderr, suppress

import jax
import numpy as np
from pysersic import FitSingle
from pysersic.multiband import FitMultiBandPoly
from pysersic.priors import autoprior

from morphology.bands import wavelength_um
from morphology.images import BandImage, GalaxyImages


def _fitter(band: BandImage) -> FitSingle:
    prior = autoprior(band.image, "sersic", sky_type="flat")
    return FitSingle(band.image, band.sigma, band.psf.astype(np.float32), prior)


def sizes_and_indices(galaxy: GalaxyImages) -> np.ndarray:
    """Re [arcsec] and n in each band, both quadratic in wavelength, on one ellipse; NaN if its search breaks down."""
    names = [band.band for band in galaxy.bands]
    wavelengths = np.array(list(map(wavelength_um, names)))
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()), suppress(ValueError):
        found = FitMultiBandPoly(
            list(map(_fitter, galaxy.bands)),
            wavelengths,
            linked_params=["n", "r_eff"],
            const_params=["xc", "yc", "ellip", "theta"],
            linked_params_range={"r_eff": [0.5, 30.0]},  # in pixels; left open, it can go negative
            band_names=names,
            wv_to_save=wavelengths,
        ).find_MAP(jax.random.key(0), return_model=False)
        return np.array(
            [(found[f"r_eff_{each.band}"] * each.pixel_scale_arcsec, found[f"n_{each.band}"]) for each in galaxy.bands]
        )
    return np.full((len(names), 2), np.nan)
