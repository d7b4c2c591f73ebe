from collections import Counter

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.cosmology import FlatLambdaCDM
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.stand_in import FIELD_CONE, StandIn
from benchmarks.stand_in.contents import photo_objects
from ingest.sdss import listing
from ingest.sdss.listing import list_selection, place_in_draw
from ingest.sdss.request import SdssRequest
from ingest.sdss.selections import selection_for
from ingest.sdss.skyserver import SkyServer
from morphology.errors import InvalidInputError, MorphcatError
from tests.ingest.sdss.support import ingest, objid_of
from tests.shared_data import needs_data
from tests.support import contents, rows, value

COSMOLOGY = FlatLambdaCDM(H0=70, Om0=0.3)


@pytest.fixture
def crowded():
    with StandIn(crowd=1500) as stand_in:
        yield stand_in


def listed(**options):
    request = SdssRequest(**options)
    found = list_selection(SkyServer(), selection_for(request), request.limit)
    return [objid for page in found.pages for objid in page.objids], [count for _, count in found.remaining]


def main_sample(sdss, columns):
    tables = "SpecObj s JOIN Galaxy p ON p.objID = s.bestObjID WHERE legacy_target1 > 0 ORDER BY objID"
    objids, *values = zip(*sdss.execute(f"SELECT objID, {columns} FROM {tables}"), strict=True)
    return np.array(objids), np.array(values)


@needs_data
def test_kelly_is_the_papers_cuts_under_astropys_cosmology(crowded):
    crowded.execute("UPDATE PhotoObjAll SET petroMag_u = -9999 WHERE run = 7000 AND field % 17 = 0")
    by_band = ", ".join(f"{name}_{band}" for name in ("petroMag", "extinction", "psffwhm") for band in "ugriz")
    objids, (z, *values) = main_sample(crowded, f"s.z, {by_band}")
    magnitudes, extinctions, seeing = np.reshape(values, (3, 5, -1))
    absolute = magnitudes - extinctions - COSMOLOGY.distmod(z).value
    near = z < 0.07
    luminous = near & (magnitudes > 0).all(0) & (absolute.T <= [-16, -18, -19, -19, -19]).all(1)
    sharp = luminous & (seeing.max(0) / COSMOLOGY.arcsec_per_kpc_proper(z).value < 2)

    found, remaining = listed(sample="kelly")

    assert found == objids[sharp].tolist()
    assert remaining[-3:] == [near.sum(), luminous.sum(), sharp.sum()]
    assert near.sum() > luminous.sum() > sharp.sum() > 100


@needs_data
def test_legacy_zr_is_cut_on_redshift_and_dereddened_r(crowded):
    objids, (z, r) = main_sample(crowded, "s.z, petroMag_r - extinction_r")
    assert listed(sample="legacy")[0] == objids.tolist()
    assert listed(sample="legacy-zr")[0] == objids[(z < 0.1) & (r < 17.78)].tolist()


@needs_data
def test_the_query_release_and_losses_are_stored(catalog, sdss):
    changes = ["class = 'STAR'", "zWarning = 4", "zWarning = 16", "z = 0", "z = -0.001", "sciencePrimary = 0"]
    for rank, change in enumerate(changes):
        sdss.execute(f"UPDATE SpecObjAll SET {change} WHERE bestObjID = ?", objid_of(sdss, rank))
    ingest(catalog, sample="legacy", limit=2)
    assert rows(catalog, "SELECT remaining, lost FROM sdss_cut ORDER BY step") == [(55, 0), (54, 1), (51, 3)]
    ((name, release, limit, query),) = rows(catalog, "SELECT name, release, sample_limit, query FROM sdss_selection")
    assert (name, release, limit, len(sdss.execute(query))) == ("legacy", 17, 2, 51)
    assert listed(sample="kelly")[1][:3] == [55, 54, 51]  # its logarithm must survive those redshifts


@needs_data
def test_a_cone_holds_what_astropy_finds_in_the_survey_file(sdss):
    objects = photo_objects()
    centre = SkyCoord(*FIELD_CONE[:2], unit="deg")
    inside = SkyCoord(objects["RA"], objects["DEC"], unit="deg").separation(centre).arcmin < 4
    galaxies = (objects["MODE"] == 2) & (objects["OBJC_TYPE"] == 3) & (objects["PETROMAG"][:, 2] <= 20)
    assert listed(cone=(FIELD_CONE[0] - 360, FIELD_CONE[1], 4))[0] == sorted(
        map(int, objects["OBJID"][inside & galaxies])
    )
    assert len(listed(cone=FIELD_CONE)[0]) == 56


@needs_data
def test_a_limit_draws_evenly_and_a_larger_one_extends_it(crowded):
    everything, _ = listed(sample="legacy")
    few, more = listed(sample="legacy", limit=100)[0], listed(sample="legacy", limit=400)[0]
    assert few == sorted(sorted(everything, key=place_in_draw)[:100])
    assert len(more) == 400
    assert set(few) < set(more)
    tenths = Counter(10 * everything.index(objid) // len(everything) for objid in more)
    assert all(abs(tenths[tenth] - 40) < 18 for tenth in range(10))  # three sigma of a random draw


@given(st.lists(st.integers(1 << 59, (3 << 59) - 1), unique=True), st.integers(1, 9))
def test_no_two_ids_tie_in_the_draw_and_none_overflows_a_bigint(objids, multiple):
    objids = {*objids, *(objid + multiple * (2**31 - 1) for objid in objids)}
    places = {place_in_draw(objid) for objid in objids}
    assert len(places) == len(objids)
    assert all(0 <= place < 2**63 for place in places)


@needs_data
def test_pages_cover_the_selection_once_whatever_the_server_drops(crowded, monkeypatch):
    expected = main_sample(crowded, "s.z")[0].tolist()
    monkeypatch.setattr(listing, "PAGE_ROWS", 400)
    for crowded.row_limit in (500_000, 400, 333):
        assert listed(sample="legacy")[0] == expected


@needs_data
def test_a_smaller_limit_cuts_only_its_own_draw(catalog, sdss):
    sdss.fail("404", "frame-")
    with pytest.raises(MorphcatError):
        ingest(catalog, sample="legacy")
    sdss.heal()
    assert [ingest(catalog, sample="legacy", limit=limit).added for limit in (3, 3, 5)] == [3, 0, 2]


@needs_data
@pytest.mark.parametrize(
    "where",
    [
        "s.z > 0.07",
        "WHERE s.z > 0.11\n  OR s.z BETWEEN 0.07 AND 0.11;",
        "velDisp > 0 AND p.objID IN (SELECT bestObjID FROM SpecObj WHERE z > .07)",
    ],
)
def test_where_alone_or_narrowing(sdss, where):
    expected = sorted(objid_of(sdss, rank) for rank in (12, 25, 38, 51))
    assert listed(where=where) == (expected, [4])
    assert listed(sample="legacy", where=where) == (expected, [56, 56, 56, 4])


@needs_data
def test_bare_names_in_where_do_not_meet_the_tables_joined_later(catalog, sdss):
    assert ingest(catalog, where="petroMag_r < 17.3 AND class = 'galaxy' AND objID > 0").added == 3


@needs_data
def test_the_longest_where_that_is_accepted_fits_every_query(catalog, sdss, tmp_path):
    (tmp_path / "ids.csv").write_text(f"objid\n{objid_of(sdss, 0)}\n")
    for selection in ({"sample": "kelly", "limit": 1}, {"ids": tmp_path / "ids.csv"}):
        for length in range(1400, 0, -5):
            where = f"s.class <> '{{{'x' * length}}}'"
            try:
                selection_for(SdssRequest(where=where, **selection))
                break
            except InvalidInputError as error:
                assert "too long" in str(error)
        assert ingest(catalog, where=where, **selection).taken == 1


@needs_data
@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("p.petroMagr < 15", "Invalid column name p.petroMagr"),
        ("z < 0.05", "ambiguous column name: z(?s:.*)s.z"),
        ("s.z <", "Incorrect syntax"),
        ("s.z < 0.1 -- near", "cannot hold '--'"),
        ("s.z < 1) OR (1 = 1", "unmatched"),
        ("s.class = 'GALAXY", "unmatched"),
        ("SELECT * FROM Galaxy", "not a whole SELECT"),
    ],
)
def test_a_faulty_where_is_named_at_once(catalog, sdss, where, cause):
    with pytest.raises(InvalidInputError, match=cause):
        ingest(catalog, where=where)
    assert len(sdss.queries) <= 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Say which"),
        ({"sample": "kelly", "cone": (1, 2, 3)}, "one at a time"),
        ({"sample": "main"}, "kelly, legacy, legacy-zr"),
        ({"cone": (10, 91, 1)}, "not on the sky"),
        ({"cone": (float("nan"), 0, 1)}, "not on the sky"),
        ({"cone": (10, 0, 0)}, "radius"),
        ({"sample": "kelly", "limit": 0}, "--limit"),
        ({"sample": "kelly", "bands": "V"}, "ugriz"),
        ({"sample": "kelly", "max_r_mag": -19}, "apparent"),
        ({"where": " "}, "empty"),
    ],
)
def test_an_impossible_request_is_refused(options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        SdssRequest(**options)


@needs_data
def test_a_dry_run_counts_and_stores_nothing(catalog, sdss):
    before = contents(catalog)
    outcome = ingest(catalog, sample="legacy", bands="ugriz", dry_run=True)
    assert (contents(catalog), sdss.downloads) == (before, [])

    _, (z, *seeing) = main_sample(sdss, "s.z, " + ", ".join(f"psffwhm_{band}" for band in "ugriz"))
    seeing_kpc = np.max(seeing, axis=0) / COSMOLOGY.arcsec_per_kpc_proper(z).value
    forecast = outcome.forecast
    assert (outcome.taken, forecast.fields, forecast.too_distant) == (56, 1, (seeing_kpc > 2).sum())
    assert 0 <= forecast.resolution_for_all_kpc - seeing_kpc.max() < 0.1
    assert f"--set shapelets.resolution={forecast.resolution_for_all_kpc}kpc" in str(outcome)
    real_bytes = sum(file.stat().st_size for path, file in sdss.files.items() if "-000094-" in path)
    assert forecast.download_bytes == pytest.approx(real_bytes, rel=0.1)  # frames differ by a tenth

    ingest(catalog, sample="legacy")
    again = ingest(catalog, sample="legacy", dry_run=True).forecast
    assert (again.already_stored, again.download_bytes, value(catalog, "SELECT count(*) FROM input")) == (56, 0, 56)
