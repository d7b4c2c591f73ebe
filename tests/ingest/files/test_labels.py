import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table

from ingest.files.labels import ingest_labels
from ingest.files.vocabulary import labels_of_stages, plain_label
from morphology.errors import InvalidInputError
from tests.ingest.files.samples import add_galaxies, table
from tests.support import rows

OBJID, DR7_OBJID = 1237648721789256091, 587727178986356823


def labels(catalog):
    return dict(rows(catalog, "SELECT name, label FROM visual_label JOIN galaxy USING (galaxy_id)"))


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("elliptical", ["Elliptical", "E", "E3", "cD", "early-type", "Early type", "ETG", "E pec"]),
        ("lenticular", ["S0", "SB0", "E-S0", "E/S0", "S0-a", "S0/a", "SAB(rs)0^+", "Lenticular"]),
        ("spiral", ["S", "Sa", "SBbc", "SABc", "(R')SB(rs)b pec", "Sb?", "late", "Spirals", "Sm"]),
        ("irregular", ["Irr", "I", "IBm", "Im"]),
        ("uncertain", ["U", "UNCERTAIN", "unknown"]),
    ],
)
def test_plain_words_are_normalised(label, words):
    assert [plain_label(word) for word in words] == [label] * len(words)


def test_other_words_and_stages_are_not_guessed():
    words = ["0", "1", "Merger", "star", "disc", "dE", "GALAXY"]
    assert [plain_label(word) for word in words] == words
    expected = ["elliptical", "lenticular", "lenticular", "spiral", "spiral", "irregular", None, None]
    assert labels_of_stages(np.array([-5, -3, 0, 1, 9, 10, 11, np.nan])).tolist() == expected


def test_rows_match_by_id_of_either_era_then_name_then_position(catalog, tmp_path):
    add_galaxies(
        catalog,
        {"name": "recent", "objid": OBJID, "ra": 1, "dec": 1},
        {"name": "neighbour", "ra": 1, "dec": 1.0005},
        {"name": "old", "dr7_objid": DR7_OBJID},
        {"name": "NGC0941"},
        {"name": "A0", "ra": 50, "dec": 0},
        {"name": "meridian", "ra": 359.9999, "dec": 0},
        {"name": "other", "objid": OBJID + 1},
    )
    path = table(
        tmp_path,
        "name,objid,ra,dec,label",
        f"x,{OBJID},1,1.0004,E",
        f",{DR7_OBJID},,,Sb",
        "ngc 941,,,,merger",
        "A0,,51,0,E",  # a namesake, a degree away
        ",,0.0005,0,E",
        ",,0.0001,0,S0",  # nearer than the last
        ",1.23765E+18,50,0,E",
        f"other,{OBJID + 2},,,E",  # a namesake, with another ID
    )
    outcome = ingest_labels(catalog, path, "mine")
    assert labels(catalog) == {"recent": "elliptical", "old": "spiral", "NGC0941": "merger", "meridian": "lenticular"}
    assert (outcome.matched_by, outcome.unmatched) == ({"id": 2, "name": 1, "position": 1}, 3)
    assert list(outcome.refused) == ["line 8"]
    assert ingest_labels(catalog, path, "mine").changed == 0

    ingest_labels(catalog, path, "mine", match="position")
    assert labels(catalog).keys() >= {"A0", "neighbour"}


@pytest.mark.parametrize(("ra_deg", "dec_deg"), [((0, 360), (89.98, 90)), ((-0.01, 0.01), (58.99, 59.01))])
def test_position_matching_agrees_with_astropy_at_the_pole_and_the_meridian(catalog, ra_deg, dec_deg):
    rng = np.random.default_rng(1)
    known = SkyCoord(rng.uniform(*ra_deg, 200), rng.uniform(*dec_deg, 200), unit="deg")
    given = known.directional_offset_by(rng.uniform(0, 6.28, 200), np.radians(rng.uniform(0, 6, 200) / 3600))
    add_galaxies(catalog, *({"name": f"g{i}", "ra": at.ra.deg, "dec": at.dec.deg} for i, at in enumerate(known)))
    ingest_labels(catalog, Table({"where": given, "label": [f"row {i}" for i in range(200)]}), "mine")

    nearest, apart, _ = given.match_to_catalog_sky(known)
    expected = {f"g{nearest[i]}": f"row {i}" for i in np.argsort(-apart.arcsec) if apart.arcsec[i] < 3}
    assert 50 < len(expected) < 200
    assert labels(catalog) == expected


def test_every_row_is_accounted_for(catalog, tmp_path):
    add_galaxies(catalog, *({"name": name} for name in ("twice", "torn", "blank", "typed", "bad", "untyped")))
    lines = ("twice,E,", "twice,elliptical,", "torn,E,", "torn,S,", "blank,,", "typed,,4", "bad,S,40", "untyped,S,99")
    outcome = ingest_labels(catalog, table(tmp_path, "name,label,TType", *lines, "stranger,S,x"), "mine")
    assert (outcome.matched, outcome.galaxies, outcome.blank, outcome.unmatched) == (4, 3, 1, 1)
    assert list(outcome.refused) == ["line 4", "line 5", "line 8"]
    assert "line 5 give one galaxy different labels" in outcome.refused["line 4"]
    query = "SELECT name, label, original, t_type FROM visual_label JOIN galaxy USING (galaxy_id) ORDER BY name"
    expected = [("twice", "elliptical", "E", None), ("typed", "spiral", None, 4), ("untyped", "spiral", "S", None)]
    assert rows(catalog, query) == expected


def test_a_name_that_could_be_two_galaxies_matches_neither(catalog, tmp_path):
    add_galaxies(catalog, {"name": "NGC 1"}, {"name": "NGC0001"}, {"name": "J1.05+2"}, {"name": "gal 1 23"})
    ingest_labels(catalog, table(tmp_path, "name,label", "ngc1,E", "NGC0001,S", "J1.5+2,E", "gal 12 3,E"), "mine")
    assert labels(catalog) == {"NGC0001": "spiral"}


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (("name,label", "b,E"), {}, "None of its 1 row matches a galaxy of the catalog by 'name'"),
        (("name,label", "a,"), {}, "no value"),
        (("name,verdict", "a,E"), {}, "no column for a label or a t_type"),
        (("code,label", "a,E"), {}, "no column for a name, an SDSS ID or a position"),
        (("name,label", "a,E"), {"match": "position"}, "no column for the position"),
        (("name,label", "a,E"), {"radius": 0}, "--radius"),
    ],
)
def test_a_table_that_labels_nothing_is_an_error(catalog, tmp_path, lines, options, message):
    add_galaxies(catalog, {"name": "a"})
    with pytest.raises(InvalidInputError, match=message):
        ingest_labels(catalog, table(tmp_path, *lines), "mine", **options)
