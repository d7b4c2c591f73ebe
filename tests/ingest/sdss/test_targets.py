"""SDSS's galaxies by name or position."""

import numpy as np
import pytest

from benchmarks.stand_in import PAIR_CONE
from ingest.fetching.single import fetch_one
from ingest.sdss.request import SdssRequest
from morphology.errors import MorphcatError
from tests.ingest.files.samples import command, stored_bands, table
from tests.ingest.sdss.support import objid_of
from tests.shared_data import needs_data
from tests.support import rows

pytestmark = needs_data


def place(sdss, objid):
    return sdss.execute("SELECT ra, dec FROM PhotoObjAll WHERE objID = ?", objid)[0]


def test_a_table_brings_its_names_redshifts_and_labels(catalog, sdss, legacy, tmp_path):
    first, second, third = (objid_of(sdss, rank) for rank in range(3))
    ((star,),) = sdss.execute("SELECT objID FROM PhotoPrimary WHERE type = 6 ORDER BY psfMag_r LIMIT 1")
    (ra, dec), legacy.names["Known 1"] = place(sdss, first), place(sdss, second)
    lines = [
        f"Mine,{ra},{dec + 2 / 3600},0.0123,Sb",
        "Known 1,,,,",
        ",{},{},,E".format(*place(sdss, third)),
        f"Again,{ra},{dec},,",
        "Star,{},{},,".format(*place(sdss, star)),
        "Far,10,-60,,",
        "Unknown 1,,,,",
    ]
    arguments = ("ingest", "sdss", "--targets", table(tmp_path, "name,ra,dec,z,label", *lines), "--bands", "r")
    printed = command(catalog, *arguments)
    assert "3 added" in printed
    assert "Targets that gave no galaxy: 4." in printed

    surveys = dict(sdss.execute("SELECT bestObjID, z FROM SpecObj"))
    stored = """
        SELECT name, objid, redshift, original FROM galaxy g
        LEFT JOIN visual_label v ON v.galaxy_id = g.galaxy_id AND source = 'table' WHERE input_id IS NOT NULL
    """
    assert set(rows(catalog, stored)) == {
        ("Mine", first, 0.0123, "Sb"),
        ("Known 1", second, surveys[second], None),
        (str(third), third, surveys[third], "E"),
    }
    reasons = dict(rows(catalog, "SELECT item, reason FROM ingest_failure"))
    causes = {"5 (Again)": "line 2 (Mine)", "6 (Star)": "not class", "7 (Far)": "footprint", "8 (Unknown 1)": "Sesame"}
    assert [cause in reasons[f"line {row}"] for row, cause in causes.items()] == [True] * 4
    sdss.downloads.clear()
    assert "0 added, 0 changed, 3 unchanged" in command(catalog, *arguments)
    assert sdss.downloads == []


@pytest.mark.parametrize(("row_limit", "queries"), [(1000, 2), (30, 3)])
def test_positions_go_many_to_a_query_and_none_is_lost(catalog, sdss, row_limit, queries):
    found = sdss.execute("SELECT p.ra, p.dec FROM Galaxy p JOIN SpecObj ON bestObjID = objID WHERE run = 94")
    longest = [f"{300 + index / 7} {-70 - index / 7}" for index in range(28)]
    sdss.row_limit = row_limit
    targets = [*longest, *(f"{ra} {dec}" for ra, dec in found)]
    outcome = SdssRequest(targets=targets, dry_run=True).ingest(catalog)
    assert (len(targets), outcome.taken, outcome.forecast.fields) == (84, 56, 1)
    assert sum("UNION" in query for query in sdss.queries) == queries


def test_one_galaxy_without_a_catalog_is_the_one_that_ingest_stores(catalog, sdss, tmp_path):
    request = SdssRequest(targets="{} {}".format(*PAIR_CONE), bands="r")
    alone = request.fetch_one(tmp_path)
    request.ingest(catalog)
    (own,), stored = alone.bands, stored_bands(catalog, alone.record.title)["r"]
    assert alone.record.redshift == 0.0403
    assert own.position_pix == pytest.approx(stored.position_pix, abs=1e-3)
    assert np.array_equal(own.image, stored.image)
    with pytest.raises(MorphcatError, match="no object within 3 arcsec"):
        fetch_one("10 -60", "sdss")
