"""Files that other people made, as they are."""

import csv
from collections import Counter

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Table

from ingest.files.images import ingest_files
from ingest.files.labels import ingest_labels
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import add_galaxies, stored_bands
from tests.shared_data import DATA, needs_data
from tests.support import rows, value

pytestmark = needs_data


def test_the_stamps_go_in_but_for_the_one_with_a_wrong_wcs(catalog):
    outcome = ingest_files(catalog, DATA / "stamps/images.csv")
    assert (outcome.added, list(outcome.refused)) == (114, ["line 95 (J211.5100-0.3100)"])
    assert "still that of the SDSS frame" in outcome.refused["line 95 (J211.5100-0.3100)"]
    band = stored_bands(catalog, "Plate0274_MJD51913_Fiber503")["r"]
    for plane in ("image", "psf", "sigma", "mask"):
        original = fits.getdata(DATA / f"stamps/calibrated/Plate0274_MJD51913_Fiber503/{plane}.fit")
        assert np.array_equal(getattr(band, plane), original)

    assert ingest_labels(catalog, DATA / "stamps/labels.csv", "gz1").matched == 75
    counts = dict(rows(catalog, "SELECT label, count(*) FROM visual_label GROUP BY label"))
    assert counts == {"elliptical": 10, "spiral": 31, "uncertain": 34}

    image = DATA / "stamps/counts/sdsscutout_211.51-0.31_rband.fits"
    row = Table({"name": ["mended"], "image": [str(image)], "ra": [211.51], "dec": [-0.31]})
    ingest_files(catalog, row, psf_fwhm=1.3, centred=True)
    assert stored_bands(catalog, "mended")["r"].position_pix == (70, 70)


def test_five_bands_with_their_frames_wcs_are_taken_at_their_centres(catalog):
    ingest_files(catalog, DATA / "ugriz/images.csv")
    assert rows(catalog, "SELECT name, ra, redshift FROM galaxy") == [("NGC5332", None, 0.0224)]
    bands = stored_bands(catalog, "NGC5332")
    assert list(bands) == list("ugriz")
    for name, band in bands.items():
        assert np.array_equal(band.image, fits.getdata(DATA / f"ugriz/NGC5332_{name}.fits", 0))
        assert (band.position_pix, band.zeropoint_mag, band.radec_deg) == ((142.5, 142.5), 22.5, None)


def test_galaxies_are_cut_from_archive_frames_with_room_for_two_petrosian_radii(catalog):
    field = DATA / "sdss/000094-1-0012"
    objects = fits.getdata(field / "photoObj-000094-1-0012.fits")
    objects = objects[(objects["OBJC_TYPE"] == 3) & (objects["MODE"] == 2) & (objects["PETROMAG"][:, 2] < 18.5)]
    image = [str(field / "frame-r-000094-1-0012.fits.bz2")] * len(objects)
    given = Table({"objid": list(objects["OBJID"]), "image": image, "ra": objects["RA"], "dec": objects["DEC"]})
    given.add_row(("", str(DATA / "sdss/006122-1-0013/frame-r-006122-1-0013.fits.bz2"), 226.622917, 55.763222))
    assert ingest_files(catalog, given, psf_fwhm=1.4).added == len(objects) + 1 > 10

    for one in objects:
        band = stored_bands(catalog, one["OBJID"])["r"]
        assert (band.x_pix % 1 - one["COLC"][2] % 1) % 1 == pytest.approx(0.5, abs=0.25)  # the catalog adds 0.5
        assert max(band.image.shape) * 0.396 / 2 > 2 * one["PETROTHETA"][2]
    # NGC 5866 is 4.7 arcminutes across at 25 mag/arcsec2.
    assert min(stored_bands(catalog, "frame-r-006122-1-0013")["r"].image.shape) * 0.396 > 4.7 * 60


def test_galaxy_zoo_1_loads_by_id_and_by_position(catalog):
    path = DATA / "tables/galaxy_zoo_1_table2.csv"
    with path.open() as file:
        chosen = list(csv.DictReader(file))[::50]
    sky = SkyCoord([row["RA"] for row in chosen], [row["DEC"] for row in chosen], unit=("hourangle", "deg"))
    by_id = [{"name": f"g{i}", "dr7_objid": int(row["OBJID"])} for i, row in enumerate(chosen[:60])]
    by_place = [{"name": f"g{i}", "ra": at.ra.deg, "dec": at.dec.deg + 1 / 3600} for i, at in enumerate(sky)][60:]
    add_galaxies(catalog, *by_id, *by_place, {"name": "A1", "ra": 180, "dec": 0})

    outcome = ingest_labels(catalog, path, "gz1")
    assert (outcome.matched_by, outcome.unmatched, outcome.refused) == ({"id": 60, "position": 64}, 6185 - 124, {})
    flags = ("SPIRAL", "ELLIPTICAL", "UNCERTAIN")
    expected = {f"g{i}": flag.lower() for i, row in enumerate(chosen) for flag in flags if row[flag] == "1"}
    assert dict(rows(catalog, "SELECT name, label FROM visual_label JOIN galaxy USING (galaxy_id)")) == expected
    assert len(Counter(expected.values())) == 3


def test_efigi_loads_by_name(catalog):
    path = DATA / "tables/EFIGI_attributes.txt"
    chosen = [line.split()[:2] for line in path.read_text().splitlines() if line.startswith("PGC0")][::40]
    expected = {name if i % 2 else f"PGC {int(name[3:])}": float(stage) for i, (name, stage) in enumerate(chosen)}
    add_galaxies(catalog, *({"name": name} for name in expected), {"name": "PGC 1"})
    outcome = ingest_labels(catalog, path, "efigi")
    assert (outcome.matched, outcome.unmatched, outcome.refused) == (112, 4458 - 112, {})
    assert dict(rows(catalog, "SELECT name, t_type FROM visual_label JOIN galaxy USING (galaxy_id)")) == expected


def test_ids_that_a_spreadsheet_rounded_label_nothing(catalog):
    add_galaxies(catalog, {"objid": 1237650000000000000}, {"name": "star", "ra": 183.5313257, "dec": 0.08969303})
    path = DATA / "tables/ids_rounded_by_a_spreadsheet.csv"
    with pytest.raises(InvalidInputError, match=r"lost its last digits.*--match position"):
        ingest_labels(catalog, path, "kaggle")
    assert value(catalog, "SELECT count(*) FROM visual_label") == 0
    assert ingest_labels(catalog, path, "kaggle", match="position").galaxies == 1
