"""Sersic fits with a PSF from the image's stars, or from its width alone, against those with the survey's own PSF."""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from astropy.io import fits
from astropy.table import Table

from benchmarks.scratch import scratch_catalog
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from catalog import Catalog
from ingest.files.images import ingest_files
from ingest.files.psfs import assumed_psf
from ingest.sdss.psfs import read_psf_models
from morphology.images import BandImage, GalaxyImages
from morphology.morphometry.measure import measure_prepared
from morphology.morphometry.result import Morphometry
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.psf import centred_psf, psf_fwhm_pix
from morphology.preparation.settings import PreparationSettings

FIELD = DATA / "sdss/000094-1-0012"
FAINTEST_R_MAG = 20
CORE_PIX = 10  # SDSS's own model has no light beyond
APERTURES_PIX = {4: 7.51, 6: 18.58}  # two of its catalog's, by index
QUANTITIES = ("sersic_re_arcsec", "sersic_n")


def measured(band: BandImage) -> Morphometry:
    return measure_prepared(
        prepare_galaxy(GalaxyImages(bands=(band,)), PreparationSettings()), MorphometrySettings(), raw=True
    )[0]


def with_width_alone(band: BandImage) -> BandImage:
    """The band with the PSF that ingest assumes, given the true one's width."""
    fwhm = psf_fwhm_pix(centred_psf(band.psf)) * band.pixel_scale_arcsec
    return replace(band, psf=assumed_psf(fwhm, band.pixel_scale_arcsec), psf_assumed=True)


def _radii(psf: np.ndarray) -> np.ndarray:
    return np.hypot(*np.indices(psf.shape) - len(psf) // 2)


def without_wings(band: BandImage) -> BandImage:
    return replace(band, psf=band.psf * (_radii(band.psf) <= CORE_PIX))


def wings_of(psf: np.ndarray) -> float:
    """The light between the two apertures, over that within the smaller."""
    inner, outer = (psf[_radii(psf) <= radius].sum() for radius in APERTURES_PIX.values())
    return outer / inner - 1


def wings_of_catalog_stars(band: str) -> float:
    """The same, from SDSS's own photometry of the field's bright, unsaturated stars."""
    objects, index = fits.getdata(FIELD / "photoObj-000094-1-0012.fits"), "ugriz".index(band)
    is_bright = (objects["PSFMAG"][:, index] > 14.5) & (objects["PSFMAG"][:, index] < 17.5)
    stars = objects[is_bright & (objects["OBJC_TYPE"] == 6) & (objects["NCHILD"] == 0)]
    inner, outer = (stars["APERFLUX"][:, index, aperture] for aperture in APERTURES_PIX)
    return np.median(outer / inner) - 1


def field_galaxies(catalog: Catalog, band: str = "r") -> list[tuple[BandImage, BandImage]]:
    """Each galaxy as ingested from the frame and its position alone, and the same pixels with `ingest sdss`'s PSF."""
    objects, index = fits.getdata(FIELD / "photoObj-000094-1-0012.fits"), "ugriz".index(band)
    objects = objects[
        (objects["OBJC_TYPE"] == 3) & (objects["MODE"] == 2) & (objects["MODELMAG"][:, 2] < FAINTEST_R_MAG)
    ]
    table = Table({"objid": list(objects["OBJID"]), "ra": objects["RA"], "dec": objects["DEC"]})
    ingest_files(catalog, table, image=FIELD / f"frame-{band}-000094-1-0012.fits.bz2")
    model = read_psf_models(next(FIELD.glob("psField*")).read_bytes(), (94, 1, 12))[band]
    pairs = []
    for one in objects:
        ours = next(each for each in catalog.images(one["OBJID"]).bands if each.band == band)
        pairs.append((ours, replace(ours, psf=model.at(one["COLC"][index], one["ROWC"][index]))))
    return pairs


def against(trials: list[BandImage], truths: list[Morphometry]) -> dict[str, tuple[float, float, float]]:
    """For each quantity, the median change, the median size of the change, and the share within one error."""
    results, found = [measured(band) for band in trials], {}
    for name in QUANTITIES:
        value, error, true = (
            np.array([getattr(each, column) for each in source])
            for source, column in ((results, name), (results, f"{name}_err"), (truths, name))
        )
        sound = np.isfinite(value + true)
        change = (value / true - 1)[sound]
        found[name] = np.median(change), np.median(np.abs(change)), np.mean((np.abs(value - true) <= error)[sound])
    return found


def _rows(catalog: Catalog) -> Iterator[list[object]]:
    for band in "rgi":
        stars, surveys = zip(*field_galaxies(catalog, band), strict=True)
        truths = [measured(each) for each in surveys]
        trials = {"Stars": list(stars), "Width alone": [with_width_alone(each) for each in surveys]}
        trials["Stars, less their wings"] = [without_wings(each) for each in stars]
        model = np.mean([wings_of(each.psf) for each in surveys])
        stack, catalogued = wings_of(stars[0].psf), wings_of_catalog_stars(band)
        print(f"Wings in {band}: stack {stack:.1%}, catalog {catalogued:.1%}, model {model:.1%}.", file=sys.stderr)
        for title, trial in trials.items():
            yield [f"SDSS {band}", len(truths), title, *_cells(against(trial, truths))]
    for survey, folder, scale in (
        ("PyMorph's SDSS stamps", "pymorph", 0.396),
        ("JWST", "jwst", None),
        ("HST", "hst", None),
    ):
        names = ingest_files(catalog, DATA / "surveys" / folder, pixel_scale=scale).galaxy_ids
        bands = [band for name in names for band in catalog.images(name).bands]
        truths = [measured(band) for band in bands]
        yield [survey, len(bands), "Width alone", *_cells(against([with_width_alone(band) for band in bands], truths))]


def _cells(found: dict[str, tuple[float, float, float]]) -> list[str]:
    return [cell for bias, size, share in found.values() for cell in (f"{bias:+.1%}", f"{size:.1%}", f"{share:.0%}")]


if __name__ == "__main__":
    with scratch_catalog() as scratch:
        columns = [title for name in ("Re", "n") for title in (f"{name}: median change", "Its size", "Within 1 error")]
        print_table(["Images", "Number", "PSF", *columns], _rows(scratch))
