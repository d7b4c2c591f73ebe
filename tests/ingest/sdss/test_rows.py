import pytest

from benchmarks.stand_in import FIELD_CONE
from benchmarks.stand_in.contents import dr7_id, photo_objects, spec_id
from catalog.galaxies import GalaxyRecord, upsert_galaxies
from tests.ingest.sdss.support import cutouts, ingest, objid_of
from tests.shared_data import needs_data
from tests.support import contents, morphcat, rows, value

pytestmark = needs_data


def of_galaxy(catalog, objid, columns, table="spectrum"):
    return rows(
        catalog, f"SELECT {columns} FROM galaxy g LEFT JOIN {table} t USING (galaxy_id) WHERE objid = %s", objid
    )


def test_the_command_stores_the_fields_56_galaxies_in_five_bands(catalog, sdss):
    done = morphcat(catalog, "ingest", "sdss", "--cone", *FIELD_CONE)
    assert "56 added, 0 changed, 0 unchanged, 0 failed." in done.stdout
    counts = {table: len(found) for table, found in contents(catalog).items()}
    assert [counts[table] for table in ("galaxy", "input", "spectrum", "cutout", "photometry")] == [
        56,
        56,
        56,
        280,
        280,
    ]
    assert [counts[table] for table in ("galaxy_zoo1", "galaxy_zoo2", "visual_label")] == [55, 55, 110]
    assert sorted(sdss.downloads) == sorted(file.name for path, file in sdss.files.items() if "-000094-" in path)


@pytest.mark.parametrize("null_text", ["", "null"])
def test_photometry_is_the_survey_files_with_its_gaps_as_nulls(catalog, sdss, null_text):
    sdss.null_text = null_text
    ingest(catalog, max_r_mag=20)
    survey = {int(row["OBJID"]): row for row in photo_objects()}
    names = {"model_mag": "MODELMAG", "petro_mag": "PETROMAG", "extinction_mag": "EXTINCTION", "moment_e1": "M_E1"}
    names |= {"petro_radius_arcsec": "PETROTHETA", "moment_size_pix2": "M_RR_CC", "psf_fwhm_arcsec": "PSF_FWHM"}
    found = rows(catalog, f"SELECT objid, band, {', '.join(names)} FROM photometry JOIN galaxy USING (galaxy_id)")
    for objid, band, *values in found:
        expected = [float(survey[objid][name]["ugriz".index(band)]) for name in names.values()]
        assert values == [None if item == -9999 else pytest.approx(item, rel=1e-6) for item in expected]
    assert any(None in row for row in found)
    longest = "SELECT specobjid, log_mass FROM spectrum ORDER BY specobjid DESC LIMIT 1"
    assert rows(catalog, longest) == [(spec_id(10_000, 56), None)]
    assert len(str(spec_id(10_000, 56))) == 20


def test_spectra_and_votes_reach_the_right_columns(catalog, sdss):
    objid, spectrum = objid_of(sdss, 0), str(spec_id(377, 1))
    sdss.execute("UPDATE galSpecExtra SET lgm_tot_p50 = 10.5, sfr_tot_p50 = -9999, bptclass = 4")
    sdss.execute("UPDATE galSpecLine SET h_alpha_eqw = -12.5, nii_6584_flux = 88 WHERE specObjID = ?", spectrum)
    sdss.execute("UPDATE galSpecIndx SET d4000_n = 1.75, d4000 = 2")
    sdss.execute("UPDATE stellarMassFSPSGranEarlyDust SET age = 6.5, t_age = 11")
    sdss.execute("UPDATE zooSpec SET elliptical = 0, spiral = 1, p_cs_debiased = 0.875")
    sdss.execute("UPDATE zoo2MainSpecz SET t03_bar_a06_bar_debiased = 0.25")
    ingest(catalog)
    columns = "log_mass, log_sfr, bpt_class, h_alpha_ew, nii_6584_flux, d4000, age_gyr, dr7_objid"
    assert of_galaxy(catalog, objid, columns) == [(10.5, None, 4, -12.5, 88, 1.75, 6.5, dr7_id(objid))]
    assert of_galaxy(catalog, objid, "p_cs_debiased", "galaxy_zoo1") == [(0.875,)]
    assert of_galaxy(catalog, objid, "p_bar", "galaxy_zoo2") == [(0.25,)]
    assert ("gz1", "spiral") in of_galaxy(catalog, objid, "source, label", "visual_label")


def test_only_a_sound_redshift_becomes_the_galaxys(catalog, sdss):
    boss = "instrument = 'BOSS', class = 'QSO', z = 2.5, zWarning = 4, z_noqso = 0.25, class_noqso = 'GALAXY'"
    changes = {"z = 0.5, zWarning = 4": None, "z = 1e-4, class = 'STAR'": None, "z = 0.03, zWarning = 16": 0.03}
    changes |= {boss: 0.25, "sciencePrimary = 0": None}
    for rank, change in enumerate(changes):
        sdss.execute(f"UPDATE SpecObjAll SET {change} WHERE bestObjID = ?", objid_of(sdss, rank))
    assert ingest(catalog).added == 7
    for rank, redshift in enumerate(changes.values()):
        assert of_galaxy(catalog, objid_of(sdss, rank), "g.redshift") == [(redshift,)]


def test_repeated_spectra_and_votes_leave_one_galaxy_with_the_best(catalog, sdss):
    objid = objid_of(sdss, 0)
    columns = "specObjID, bestObjID, sciencePrimary, legacy_target1, class, z, zWarning, snMedian"
    for fiber, z, warning, snr in ((600, 0.9, 4, 99), (601, 0.0625, 0, 50)):
        values = (str(spec_id(266, fiber)), objid, z, warning, snr)
        sdss.execute(f"INSERT INTO SpecObjAll ({columns}) VALUES (?, ?, 1, 64, 'GALAXY', ?, ?, ?)", *values)
    sdss.execute("INSERT INTO zoo2MainSpecz (dr8objid, dr7objid, total_classifications) VALUES (?, 1, 3)", objid)
    sdss.row_limit = 2
    outcome = ingest(catalog, sample="legacy", max_r_mag=17.77)
    assert (outcome.remaining[0][1], outcome.added) == (56, 7)
    assert of_galaxy(catalog, objid, "g.redshift, specobjid") == [(0.0625, spec_id(266, 601))]
    assert of_galaxy(catalog, objid, "votes", "galaxy_zoo2") == [(42,)]


def test_another_selection_of_the_same_galaxies_adds_and_fetches_nothing(catalog, sdss):
    ingest(catalog)
    before, downloads = contents(catalog), len(sdss.downloads)
    outcome = ingest(catalog, sample="kelly")
    assert (outcome.added, outcome.unchanged, len(sdss.downloads)) == (0, 4, downloads)
    changed = {table for table, found in contents(catalog).items() if found != before[table]}
    assert changed == {"sdss_selection", "sdss_cut", "sdss_member"}


def test_a_changed_redshift_or_extinction_is_a_new_input(catalog, sdss):
    ingest(catalog)
    moved, reddened = objid_of(sdss, 0), objid_of(sdss, 1)
    sdss.execute("UPDATE SpecObjAll SET z = 0.06 WHERE bestObjID = ?", moved)
    sdss.execute("UPDATE PhotoObjAll SET extinction_r = 0.5 WHERE objID = ?", reddened)
    outcome = ingest(catalog)
    assert (outcome.changed, outcome.unchanged, value(catalog, "SELECT count(*) FROM input")) == (2, 5, 9)
    assert value(catalog, "SELECT i.redshift FROM galaxy JOIN input i USING (input_id) WHERE objid = %s", moved) == 0.06
    assert cutouts(catalog)[reddened][0].extinction_mag == 0.5


def test_a_galaxy_that_leaves_a_selection_stays_in_the_catalog(catalog, sdss):
    ingest(catalog, sample="kelly")
    sdss.execute("UPDATE SpecObjAll SET z = 0.2 WHERE bestObjID = ?", min(cutouts(catalog)))
    ingest(catalog, sample="kelly")
    assert (value(catalog, "SELECT count(*) FROM sdss_member"), len(cutouts(catalog))) == (3, 4)


def test_the_users_name_and_dr7_id_for_a_galaxy_stand(catalog, sdss):
    objid, theirs = objid_of(sdss, 0), 587722981736054938
    with catalog.engine.begin() as connection:
        upsert_galaxies(connection, [GalaxyRecord(name="Mine", ids={"objid": objid, "dr7_objid": theirs})])
    assert ingest(catalog).added == 7
    assert rows(catalog, "SELECT name, dr7_objid FROM galaxy WHERE objid = %s", objid) == [("Mine", theirs)]


def test_a_redshift_that_sdss_later_doubts_is_withdrawn(catalog, sdss):
    ingest(catalog)
    assert value(catalog, "SELECT count(redshift) FROM galaxy") > 0
    sdss.execute("UPDATE SpecObjAll SET zWarning = 4, zWarning_noqso = 4")
    ingest(catalog)
    assert value(catalog, "SELECT count(redshift) FROM galaxy") == 0
