"""Small galaxies for tests of storage and jobs, where the science is not the point."""

from dataclasses import replace

import numpy as np

from catalog.galaxies import GalaxyRecord
from ingest.store import NewGalaxy
from morphology.images import BandImage


def blob(seed, band="r", side=64, **changes):
    """An exponential disc in noise."""
    random = np.random.default_rng([seed, ord(band[0])])
    y, x = np.indices((side, side)) - (side - 1) / 2
    radius = np.sqrt(x**2 + (y / (0.5 + seed % 5 / 10)) ** 2 + 2)
    image = 80 * np.exp(-radius / (2.5 + seed % 7 / 5)) + random.normal(size=x.shape)
    psf = np.exp(-(np.square(np.indices((11, 11)) - 5).sum(axis=0)) / 3)
    facts = {"pixel_scale_arcsec": 0.4, "band": band, "zeropoint_mag": 26.0} | changes
    return BandImage(image=image.astype(np.float32), psf=psf, **facts)


def new_galaxy(seed, bands="r", **facts):
    record = GalaxyRecord(**({"name": f"galaxy {seed}", "redshift": 0.04} | facts))
    return NewGalaxy(record=record, bands=tuple(blob(seed, band) for band in bands))


def new_spiral(seed, bands="r", **facts):
    """With two arms, since a featureless disc gets no Hubble type."""
    y, x = np.indices((64, 64)) - 31.5
    radius = np.hypot(x, y)
    arms = 25 * radius * np.exp(-radius / 3.5) * np.cos(np.arctan2(y, x) - 2 * np.log(radius)) ** 4
    smooth = new_galaxy(seed, bands, **facts)
    return replace(smooth, bands=tuple(replace(band, image=band.image + np.float32(arms)) for band in smooth.bands))
