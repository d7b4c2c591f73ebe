import pytest
from astropy.table import Table

from ingest.files.images import ingest_files
from ingest.files.spectra import ingest_spectra
from tests.ingest.files.samples import add_galaxies, blob, save, table
from tests.support import rows, value


def test_quantities_are_typed_and_other_columns_are_kept(catalog, tmp_path):
    add_galaxies(catalog, {"name": "a"}, {"name": "b"}, {"name": "c"})
    path = table(
        tmp_path,
        "name,specObjID,velDisp,eClass,age (Myr),bptclass,logmass,A_V,note,plate",
        "a,18446744073709551615,210.5,-0.15,9500,-1,11.1,0.3,old,0266",
        "b,3.7E+18,-9999,0.2,,1,-1,,,0267",
        "c,,100,0.1,800,1,3e10,0.1,young,0268",
    )
    outcome = ingest_spectra(catalog, path, "starlight")
    assert "log_mass must be from" in outcome.refused["line 4"]
    query = "SELECT specobjid, velocity_dispersion, eclass, age_gyr, bpt_class, log_mass, extra FROM spectrum"
    assert rows(catalog, f"{query} ORDER BY galaxy_id") == [
        (2**64 - 1, 210.5, -0.15, 9.5, -1, 11.1, {"A_V": 0.3, "note": "old", "plate": "0266"}),
        (None, None, 0.2, None, 1, None, {"plate": "0267"}),
    ]
    assert ingest_spectra(catalog, path, "starlight").changed == 0


def test_an_ambiguous_heading_is_not_guessed(catalog):
    add_galaxies(catalog, {"name": "a"})
    given = Table({"name": ["a"], "i": [15.2], "z": [15.0], "age": [9.5]})
    ingest_spectra(catalog, given, "mine")
    assert rows(catalog, "SELECT redshift, age_gyr, extra FROM spectrum") == [
        (None, None, {"i": 15.2, "z": 15, "age": 9.5})
    ]
    ingest_spectra(catalog, given, "mine", columns={"age_gyr": "age"})
    assert value(catalog, "SELECT age_gyr FROM galaxy_summary") == 9.5


def test_the_summary_shows_the_best_of_several_spectra(catalog, tmp_path):
    add_galaxies(catalog, {"name": "a"})
    ingest_spectra(catalog, table(tmp_path, "name,snr,d4000,z", "a,5,1.2,0.05", "a,20,1.5,0.04"), "mine")
    assert rows(catalog, "SELECT d4000, redshift FROM galaxy_summary") == [(1.5, 0.04)]
    assert value(catalog, "SELECT count(*) FROM spectrum") == 2


def test_a_redshift_fills_a_gap_and_follows_its_corrections(catalog, tmp_path):
    save(tmp_path / "a.fits", blob())
    images = table(tmp_path, "name,image,redshift", "lacks,a.fits,", "has,a.fits,0.02", "doubted,a.fits,")
    ingest_files(catalog, images, psf_fwhm=1.2, pixel_scale=0.4)
    query = "SELECT name, input.redshift FROM galaxy JOIN input USING (input_id)"
    for redshift in (0.03, 0.04):
        given = Table({"name": ["lacks", "has", "doubted"], "z": [redshift] * 3, "zWarning": [0, 0, 4]})
        ingest_spectra(catalog, given, "mine")
        assert dict(rows(catalog, query)) == {"lacks": pytest.approx(redshift), "has": 0.02, "doubted": None}
