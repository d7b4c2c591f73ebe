"""What a run says stays true as labels are corrected and galaxies measured again, swapped or removed."""

import threading

import numpy as np
import pytest

from benchmarks.large_catalog import fill
from catalog.runs import delete_run
from jobs.api import NotEnoughDataError, classify, export_run, fit_gmm, fit_lda, import_run, show_run
from morphology.errors import InvalidInputError
from tests.support import rows, value, wait_for

TAUGHT = "SELECT trained_galaxy_id, visual_type FROM training_row WHERE run_id = %s"
CORRECTION = """
    INSERT INTO visual_label (galaxy_id, source, label)
    SELECT galaxy_id, 'me', 'elliptical' FROM visual_label WHERE label = 'spiral' ORDER BY galaxy_id LIMIT 3
    RETURNING galaxy_id
"""


def copied_input(catalog, galaxy_id):
    """Give a galaxy new pixels that measure as the old ones did."""
    old = value(catalog, "SELECT input_id FROM galaxy WHERE galaxy_id = %s", galaxy_id)
    new = value(catalog, "INSERT INTO input (galaxy_id, checksum) VALUES (%s, 'new') RETURNING input_id", galaxy_id)
    again = "SELECT (jsonb_populate_record(m, jsonb_build_object('input_id', %s))).* FROM morphometry m"
    rows(catalog, f"INSERT INTO morphometry {again} WHERE input_id = %s", new, old)
    rows(catalog, "UPDATE galaxy SET input_id = %s WHERE galaxy_id = %s", new, galaxy_id)


def test_fits_learn_the_labels_that_the_summary_shows_or_those_of_sources_in_order(small):
    rows(small, "UPDATE visual_label SET source = 'gz1'")
    corrected = [number for (number,) in rows(small, CORRECTION)]
    shown = dict(rows(small, "SELECT galaxy_id, label FROM galaxy_summary"))
    for labels, expected in ((None, "early"), ("me,gz1", "early"), (["gz1", "me"], "late"), ("gz1", "late")):
        taught = dict(rows(small, TAUGHT, fit_lda(small, labels=labels, splits=1).run.run_id))
        assert {taught[number] for number in corrected if number in taught} == {expected}
        assert all(kind == "late" for n, kind in taught.items() if shown[n] == "spiral")
        assert len(taught) > 25


def test_label_statistics_follow_a_correction(small):
    name = fit_lda(small, splits=1).run.name
    show_run(small, name)  # the connection now holds a digest of the old labels
    rows(small, CORRECTION)
    counts = show_run(small, name).tables["Classes against visual labels"]
    expected = "SELECT count(*) FROM classes JOIN visual_label USING (galaxy_id) WHERE source = 'me'"
    assert counts["galaxies"][counts["source"] == "me"].sum() == value(small, expected) > 0


def test_a_galaxy_that_was_trained_on_is_never_held_out(small):
    run = fit_lda(small, splits=1).run
    trained = dict(rows(small, TAUGHT, run.run_id))
    copied_input(small, min(trained))
    import_run(small, export_run(small, run.name), name="copy")
    for name in (run.name, "copy"):
        classify(small, name)
        seen = rows(small, "SELECT galaxy_id FROM classes WHERE run_name = %s AND NOT held_out", name)
        assert {number for (number,) in seen} == set(trained)


def test_training_rows_outlast_their_galaxies(small):
    run = fit_lda(small, splits=1).run
    before = rows(small, "SELECT * FROM training_row ORDER BY input_id")
    rows(small, "DELETE FROM galaxy WHERE galaxy_id <= 40")
    assert rows(small, "SELECT * FROM training_row ORDER BY input_id") == before
    assert show_run(small, run.name).tables["Run"]["trained_on"][0] == len(before)


def test_raw_indices_get_no_class_from_images_unlike_the_training_ones(small):
    rows(small, "UPDATE morphometry SET snr = snr / 5, rp_arcsec = rp_arcsec / 4 WHERE input_id > 70 AND flags = 0")
    for name, features in (("raw", "ferrari"), ("colour", "u_r")):
        fit_lda(small, name=name, features=features, where="galaxy_id <= 70", splits=1)
    assert len(classify(small, "colour").added) == 10
    classify(small, "raw")
    far = rows(small, "SELECT lda_class, lda_withheld FROM galaxy_summary WHERE galaxy_id > 70 AND flags = 0")
    assert [given for given, _ in far].count(None) >= 0.8 * len(far)
    assert all(given or "S/N and resolution" in reason for given, reason in far)
    assert value(small, "SELECT count(*) FROM galaxy_summary WHERE (lda_class IS NULL) = (lda_withheld IS NULL)") == 0


def test_noise_softens_a_class_and_then_withholds_it(small):
    fit_gmm(small, where="galaxy_id <= 70")
    rows(small, "UPDATE shapelets SET flags = 0, snr = CASE WHEN input_id > 75 THEN 1 ELSE 25 END WHERE input_id > 70")
    classify(small, "gmm")
    query = "SELECT avg(gmm_probability), min(gmm_withheld) FROM galaxy_summary WHERE galaxy_id BETWEEN %s AND %s"
    ((sharp, _),), ((soft, _),), ((none, reason),) = (
        rows(small, query, *ends) for ends in ((1, 70), (71, 75), (76, 80))
    )
    assert soft < 0.95 < sharp
    assert (none, reason) == (None, "too noisy to tell the classes apart")


def test_another_band_can_stand_for_a_models_own(small):
    model = fit_lda(small, bands="i", where="galaxy_id <= 70", features="c1,q", splits=1)
    rows(small, "DELETE FROM morphometry WHERE band = 'i' AND input_id > 70")
    with pytest.raises(NotEnoughDataError, match="`morphcat classify lda --band i=r`"):
        classify(small, "lda", where="galaxy_id > 70")
    with pytest.raises(InvalidInputError, match="names none of its bands"):
        classify(small, "lda", band="g=r")
    classify(small, "lda", band={"i": "z"})
    query = "SELECT c1, q, m_index FROM classes JOIN current_morphometry USING (galaxy_id) WHERE band = 'z'"
    found = np.array(rows(small, f"{query} AND stand_ins = 'i=z'"))
    assert found[:, 2] == pytest.approx(model.discriminant.m_index(found[:, :2]), abs=1e-6)


def test_a_discriminant_told_no_band_reads_each_main_band(small):
    rows(small, "DELETE FROM morphometry WHERE band <> 'z' AND input_id > 60")
    pixels = "INSERT INTO cutout (checksum, band, width_pix, height_pix, pixel_scale_arcsec)"
    rows(small, f"{pixels} SELECT checksum, 'z', 9, 9, 1 FROM input WHERE input_id > 60 ON CONFLICT DO NOTHING")
    rows(small, "UPDATE galaxy SET main_band = 'z' WHERE galaxy_id > 60")
    model = fit_lda(small, features="c1,q", splits=1)
    found = np.array(rows(small, "SELECT c1, q, m_index FROM galaxy_summary WHERE galaxy_id > 60 AND lda_class > ''"))
    assert len(found) > 15
    assert found[:, 2] == pytest.approx(model.discriminant.m_index(found[:, :2]), abs=1e-6)


def test_classify_during_a_deletion_says_so(small):
    fit_lda(small, splits=1)
    fill(small, 10)
    errors = []

    def late_classify():
        try:
            classify(small, "lda")
        except InvalidInputError as error:
            errors.append(str(error))

    thread = threading.Thread(target=late_classify)
    with small.engine.begin() as connection:
        delete_run(connection, "lda")
        thread.start()
        wait_for(lambda: value(small, "SELECT count(*) FROM pg_locks WHERE NOT granted"))
    thread.join()
    assert errors == ["Run 'lda' has just been deleted. `morphcat runs list` shows the others."]
