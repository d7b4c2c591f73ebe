"""Small FITS files and catalogs whose contents the tests know."""

from contextlib import chdir

import numpy as np
from astropy.io import fits
from typer.testing import CliRunner

from catalog.galaxies import GalaxyRecord, upsert_galaxies
from jobs.cli.main import app
from tests.support import value

RA, DEC, SCALE = 150.0, 30.0, 0.4


def command(catalog, *arguments, cwd=".", **options):
    """What a command prints. It runs in this process, which spares a second of imports."""
    with chdir(cwd):
        words = list(map(str, arguments))
        done = CliRunner().invoke(app, words, env=catalog.environment(), catch_exceptions=False, **options)
    assert done.exit_code == 0, done.output
    return done.stdout


def blob(shape=(41, 41), at=None, sigma=3.0, peak=100.0, seed=0):
    """A Gaussian on unit noise."""
    y, x = np.indices(shape)
    x0, y0 = at or ((shape[1] - 1) / 2, (shape[0] - 1) / 2)
    light = peak * np.exp(-0.5 * ((x - x0) ** 2 + (y - y0) ** 2) / sigma**2)
    return (light + np.random.default_rng(seed).normal(size=shape)).astype(np.float32)


def wcs_cards(at=(20, 20)):
    """North up and east left, with (RA, DEC) on the 0-based pixel ``at``."""
    return {
        "CTYPE1": "RA---TAN",
        "CTYPE2": "DEC--TAN",
        "CRVAL1": RA,
        "CRVAL2": DEC,
        "CRPIX1": at[0] + 1.0,
        "CRPIX2": at[1] + 1.0,
        "CDELT1": -SCALE / 3600,
        "CDELT2": SCALE / 3600,
    }


def save(path, pixels, **cards):
    path.parent.mkdir(parents=True, exist_ok=True)
    fits.writeto(path, pixels, fits.Header(cards), overwrite=True)
    return path


def table(folder, *lines, name="table.csv"):
    (folder / name).write_text("\n".join(lines) + "\n")
    return folder / name


def stored_bands(catalog, name):
    checksum = value(catalog, "SELECT checksum FROM galaxy JOIN input USING (input_id) WHERE name = %s", name)
    return {band.band: band for band in catalog.cutouts.read(checksum)}


def add_galaxies(catalog, *facts):
    with catalog.engine.begin() as connection:
        return upsert_galaxies(connection, [_record(**fact) for fact in facts])


def _record(ids=None, **facts):
    """SDSS's IDs may be given as their columns are."""
    columns = {column: facts.pop(column) for column in ("objid", "dr7_objid") if column in facts}
    return GalaxyRecord(ids=columns | (ids or {}), **facts)


def save_hdus(path, *extensions):
    """A file with an empty primary HDU and these extensions, each a name, pixels and cards."""
    hdus = [fits.ImageHDU(pixels, fits.Header(cards), name=name or None) for name, pixels, cards in extensions]
    fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(path)
    return path


def centroid(band, radius=8):
    y, x = np.indices(band.image.shape)
    light = band.image * (np.hypot(x - band.x_pix, y - band.y_pix) < radius)
    return (light * x).sum() / light.sum(), (light * y).sum() / light.sum()
