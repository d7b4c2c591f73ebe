"""E(B-V) from a table or an option, and the extinction that it gives each band."""

import pytest

from catalog.cutout_format import encode
from ingest.extinction import extinction_per_ebv
from ingest.files.images import ingest_files
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import blob, command, save, stored_bands, table
from tests.support import value

USUAL = {"psf_fwhm": 1.2, "pixel_scale": 0.4}


@pytest.fixture
def folder(tmp_path):
    for seed, band in enumerate("gri"):
        save(tmp_path / f"{band}.fits", blob(seed=seed))
    return tmp_path


def extinctions(catalog):
    return {name: band.extinction_mag for name, band in stored_bands(catalog, "a").items()}


def test_a_filter_takes_its_own_systems_coefficient():
    """Schlafly & Finkbeiner (2011), Table 6."""
    tabled = {"r": 2.285, "SDSS_r": 2.285, "R": 2.169, "Bessell R": 2.169, "DECam_r": 2.176, "rp1": 2.271}
    tabled |= {"u": 4.239, "U": 4.334, "ACS_F814W": 1.526, "f160w": 0.512, "j": 0.709}
    assert {band: extinction_per_ebv(band) for band in tabled} == tabled
    assert extinction_per_ebv("wide") is None


def test_the_law_agrees_with_that_table_where_it_has_a_like_filter():
    # Stromgren's v, b and y are narrow, and UKIRT's K and L' lie on a smooth part of the curve.
    for band, tabled in {"NB412": 3.793, "NB467": 3.350, "NB548": 2.686, "Ks": 0.302, "F380M": 0.153}.items():
        assert extinction_per_ebv(band) == pytest.approx(tabled, rel=0.01, abs=0.01)


@pytest.mark.parametrize("heading", ["ebv", "E(B-V)", "E(B-V) [mag]", "EBV_SFD"])
def test_one_rows_ebv_serves_the_galaxy_and_yields_to_an_extinction(catalog, folder, heading):
    lines = f"name,image,band,{heading},extinction", "a,g.fits,g,0.1,", "a,r.fits,r,,0.5", "a,i.fits,wide,0.1,"
    ingest_files(catalog, table(folder, *lines), **USUAL)
    assert extinctions(catalog) == {"g": pytest.approx(0.3303), "r": 0.5, "wide": None}
    assert value(catalog, "SELECT ebv FROM galaxy_summary") == pytest.approx(0.1)


def test_ebv_is_kept_corrected_and_withdrawn(catalog, folder):
    both, blue = (table(folder, "name,image,band", *lines, name=name) for name, lines in _TABLES.items())
    ingest_files(catalog, both, **USUAL)
    plain = encode(list(stored_bands(catalog, "a").values()))
    assert b"EBV     =" not in plain  # so files that an earlier release stored are the same input
    command(catalog, "ingest", "files", both, "--psf-fwhm", 1.2, "--pixel-scale", 0.4, "--ebv", 0.1)
    assert ingest_files(catalog, both, ebv=0.1, **USUAL).unchanged == 1
    assert ingest_files(catalog, blue, **USUAL).unchanged == 1
    ingest_files(catalog, blue, ebv=0.2, **USUAL)
    assert extinctions(catalog) == pytest.approx({"g": 0.6606, "r": 0.457})
    ingest_files(catalog, both, **USUAL)
    assert encode(list(stored_bands(catalog, "a").values())) == plain
    assert value(catalog, "SELECT ebv FROM galaxy_summary") is None


_TABLES = {"both.csv": ("a,g.fits,g", "a,r.fits,r"), "blue.csv": ("a,g.fits,g",)}


def test_an_ebv_that_cannot_be_is_refused(catalog, folder):
    listed = table(folder, "name,image,band,ebv", "a,g.fits,g,0.1", "a,r.fits,r,0.3")
    for options, reason in (({}, "0.1 and of 0.3"), ({"ebv": -1}, "from 0 to 9"), ({"ebv": {"g": 1}}, "one ebv")):
        with pytest.raises(InvalidInputError, match=reason):
            ingest_files(catalog, listed, **USUAL, **options)
