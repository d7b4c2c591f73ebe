import pytest

from benchmarks.stand_in import StandIn
from benchmarks.stand_in.contents import dr7_id, obj_id
from morphology.errors import InvalidInputError, MorphcatError
from tests.ingest.sdss.support import ingest, objid_of
from tests.shared_data import DATA, needs_data
from tests.support import rows, value

pytestmark = needs_data


def id_table(tmp_path, ids):
    path = tmp_path / "ids.csv"
    path.write_text("objID\n" + "".join(f"{sdss_id}\n" for sdss_id in ids))
    return path


def stored(catalog):
    return {objid for (objid,) in rows(catalog, "SELECT objid FROM galaxy WHERE input_id IS NOT NULL")}


def test_five_thousand_ids_fit_the_urls_and_each_is_accounted_for(catalog, sdss, tmp_path):
    real = [objid for (objid,) in sdss.execute("SELECT objID FROM Galaxy WHERE run = 94 AND petroMag_r <= 20")]
    absent = [obj_id(5000 + number % 50, 1, 11 + number // 50, 7) for number in range(5000 - len(real))]
    sdss.row_limit = 25
    outcome = ingest(catalog, ids=id_table(tmp_path, absent + real))
    assert (outcome.added, outcome.unmatched, stored(catalog)) == (56, 4944, set(real))
    assert {int(item) for (item,) in rows(catalog, "SELECT item FROM ingest_failure")} == set(absent)


def test_either_era_and_a_repeat_detection_are_one_galaxy(catalog, sdss, tmp_path):
    first, second, third = (objid_of(sdss, rank) for rank in range(3))
    repeat = obj_id(752, 1, 40, 9)
    copy = "SELECT ?, 2, 3, ra + 1e-4, dec FROM PhotoObjAll WHERE objID = ?"
    sdss.execute(f"INSERT INTO PhotoObjAll (objID, mode, type, ra, dec) {copy}", repeat, third)
    sdss.execute("DELETE FROM zooSpec WHERE objid = ?", second)
    ((star,),) = sdss.execute("SELECT min(objID) FROM PhotoPrimary WHERE type = 6")

    outcome = ingest(
        catalog, ids=id_table(tmp_path, [first, dr7_id(first), first, dr7_id(second), repeat, star, "M31"])
    )

    assert (outcome.added, stored(catalog)) == (3, {first, second, third})
    reasons = dict(rows(catalog, "SELECT item, reason FROM ingest_failure"))
    assert "as a galaxy" in reasons.pop(str(star))
    assert ["M31" in reason for reason in reasons.values()] == [True]

    ingest(catalog, ids=id_table(tmp_path, [first]))
    assert value(catalog, "SELECT count(*) FROM ingest_failure") == 0


def test_a_limit_counts_galaxies_that_pass_the_cuts_and_can_grow(catalog, tmp_path):
    with StandIn(crowd=90) as sdss:
        table = id_table(
            tmp_path, [objid for (objid,) in sdss.execute("SELECT objID FROM Galaxy WHERE run IN (94, 7000)")]
        )
        options = {"ids": table, "where": "p.run = 94", "max_r_mag": 20}
        assert [ingest(catalog, limit=limit, **options).added for limit in (5, 5, 12, 99)] == [5, 0, 7, 44]


def test_ids_ruined_by_a_spreadsheet_are_refused_before_any_query(catalog, sdss):
    with pytest.raises(InvalidInputError, match="lost its last digits"):
        ingest(catalog, ids=DATA / "tables" / "ids_rounded_by_a_spreadsheet.csv")
    assert sdss.queries == []


def test_a_table_without_ids_or_without_matches_says_so(catalog, sdss, tmp_path):
    (tmp_path / "positions.csv").write_text("ra,dec\n1,2\n")
    with pytest.raises(InvalidInputError, match=r"no SDSS objIDs.*'ra', 'dec'"):
        ingest(catalog, ids=tmp_path / "positions.csv")
    with pytest.raises(MorphcatError, match="no primary object"):
        ingest(catalog, ids=id_table(tmp_path, [obj_id(1, 1, 11, 1)]))


def test_a_dr7_id_is_found_with_or_without_its_first_field_bit(catalog, sdss, tmp_path):
    objid = objid_of(sdss, 0)
    ingest(catalog, ids=id_table(tmp_path, [dr7_id(objid) ^ 1 << 28]))
    assert stored(catalog) == {objid}
