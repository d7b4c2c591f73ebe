import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.cosmology import FlatLambdaCDM

from catalog.galaxies import find_galaxy
from catalog.observations import store_labels, store_photometry, store_spectra
from morphology.errors import InvalidInputError, MorphcatError
from tests.ingest.files.samples import add_galaxies
from tests.support import rows

OBJID, DR7 = 1237645879551000764, 587722981742018587


def test_any_alias_finds_the_same_galaxy_and_a_name_replaces_an_id(catalog):
    ids = add_galaxies(catalog, {"objid": OBJID, "dr7_objid": DR7, "ra": 10.0, "dec": 1.0}, {"dr7_objid": DR7})
    ids += add_galaxies(
        catalog, {"name": "NGC 1", "objid": OBJID}, {"name": str(OBJID)}, {"objid": OBJID, "redshift": 0.1}
    )
    assert len(set(ids)) == 1
    assert rows(catalog, "SELECT name, objid, dr7_objid, ra, redshift FROM galaxy") == [("NGC 1", OBJID, DR7, 10, 0.1)]
    with catalog.engine.connect() as connection:
        assert {find_galaxy(connection, alias).galaxy_id for alias in ("NGC 1", OBJID, str(DR7))} == set(ids)


def test_a_galaxy_has_one_id_in_each_survey_and_is_found_by_any(catalog):
    first, other = add_galaxies(catalog, {"ids": {"north": "7"}}, {"ids": {"south": "7"}})
    assert rows(catalog, "SELECT name FROM galaxy ORDER BY 1") == [("north:7",), ("south:7",)]
    again = {"name": "NGC 1", "objid": OBJID, "ids": {"north": "7", "south": "a:b"}}
    assert add_galaxies(catalog, again, {"ids": {"south": "a:b"}}, {"name": "north:7"}) == [first] * 3
    assert rows(catalog, "SELECT name, objid FROM galaxy ORDER BY galaxy_id") == [("NGC 1", OBJID), ("south:7", None)]
    with catalog.engine.connect() as connection:
        assert {find_galaxy(connection, alias).galaxy_id for alias in (OBJID, "north:7", "south:a:b")} == {first}

    clashes = ({"name": "NGC 1", "ids": ids} for ids in ({"north": "8"}, {"south": "7"}, {"east": "\0"}))
    *refused, namesake = add_galaxies(catalog, *clashes, {"name": "7"})
    for error, reason in zip(refused, ("north '7', not '8'", "different galaxies", "not a possible ID"), strict=True):
        assert reason in str(error)
    assert namesake not in (first, other)
    rows(catalog, "DELETE FROM galaxy WHERE name = 'NGC 1'")
    assert rows(catalog, "SELECT * FROM survey_id") == [(other, "south", "7")]


def test_one_position_never_merges_two_galaxies(catalog):
    assert len(set(add_galaxies(catalog, *({"name": name, "ra": 1.0, "dec": 2.0} for name in "ab")))) == 2


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ({"name": "a", "objid": 2}, "different galaxies"),
        ({"name": "a", "objid": 3}, "objid 1, not 3"),
        ({"name": "c", "objid": 1}, "name 'a', not 'c'"),
        ({"name": "c", "ra": 1.0, "dec": 91.0}, "not a position"),
        ({"name": "c", "ra": float("nan"), "dec": 0.0}, "not a position"),
        ({"name": "c", "objid": 2**64}, "not a possible ID"),
        ({}, "needs an ID or a name"),
    ],
)
def test_a_contradictory_record_is_refused_alone(catalog, record, reason):
    add_galaxies(catalog, {"name": "a", "objid": 1}, {"name": "b", "objid": 2})
    refused, _ = add_galaxies(catalog, record, {"name": "d"})
    assert isinstance(refused, InvalidInputError)
    assert reason in str(refused)
    assert rows(catalog, "SELECT name, objid FROM galaxy ORDER BY 1") == [("a", 1), ("b", 2), ("d", None)]


def test_two_objects_that_were_one_in_dr7_both_go_in(catalog):
    add_galaxies(catalog, {"objid": 1, "dr7_objid": DR7}, {"objid": 2, "dr7_objid": DR7})
    assert rows(catalog, "SELECT objid, dr7_objid FROM galaxy ORDER BY 1") == [(1, DR7), (2, None)]


def test_simulated_galaxies_stay_out_of_a_real_catalog(catalog):
    add_galaxies(catalog, {"name": "real"})
    with pytest.raises(MorphcatError, match="cannot share a catalog"):
        add_galaxies(catalog, {"name": "made up", "simulated": True})


def test_the_summary_takes_each_quantity_from_the_first_source_that_has_it(catalog):
    (galaxy,) = ({"galaxy_id": number} for number in add_galaxies(catalog, {"name": "a"}))
    with catalog.engine.begin() as connection:
        repeats = [{"spectrum_snr": 5, "d4000": 1.0, "age_gyr": 1}, {"spectrum_snr": 20, "d4000": 2.0, "age_gyr": 2}]
        store_spectra(connection, "sdss", [galaxy | spectrum for spectrum in repeats])
        store_spectra(connection, "starlight", [galaxy | {"age_gyr": 9, "d4000": float("nan")}])
        store_labels(connection, "gz1", [galaxy | {"label": "spiral"}])
        store_labels(connection, "nair", [galaxy | {"t_type": 3}])
        magnitudes = {"u": (19, 0.5), "r": (16.25, 0.25)}
        store_photometry(
            connection, [galaxy | {"band": b, "model_mag": m, "extinction_mag": a} for b, (m, a) in magnitudes.items()]
        )
    summary = "SELECT spectrum_sources, d4000, age_gyr, label, t_type, u_r FROM galaxy_summary"
    assert rows(catalog, summary) == [("starlight, sdss", 2, 9, None, 3, 2.5)]
    rows(catalog, "DELETE FROM spectrum WHERE source = 'starlight'")
    assert rows(catalog, summary) == [("sdss", 2, 2, None, 3, 2.5)]
    with catalog.engine.begin() as connection:
        store_spectra(connection, "sdss", [galaxy | {"d4000": 1.5}])
    assert rows(catalog, summary) == [("sdss", 1.5, None, None, 3, 2.5)]
    assert rows(catalog, "DELETE FROM galaxy RETURNING name") == [("a",)]


def test_cone_search_agrees_with_astropy_at_the_poles_and_across_zero(catalog):
    random = np.random.default_rng(0)
    ra, dec = random.uniform(0, 360, 4000), random.uniform(-90, 90, 4000)
    ra[:1000] = random.normal(0, 3, 1000) % 360
    ids = np.array(add_galaxies(catalog, *({"name": f"g{i}", "ra": ra[i], "dec": dec[i]} for i in range(4000))))
    sky = SkyCoord(ra, dec, unit="deg")
    cones = [
        (0, 0, 300),
        (359.9, 40, 200),
        (-1, -60, 400),
        (360, 85, 240),
        (10, 90, 120),
        (180, -89, 200),
        (5, 5, 9000),
    ]
    cones += random.uniform([0, -90, 200], [360, 90, 1200], (40, 3)).tolist()
    for centre_ra, centre_dec, radius in cones:
        apart = sky.separation(SkyCoord(centre_ra, centre_dec, unit="deg"))
        inside = apart < radius * units.arcmin
        found = dict(rows(catalog, "SELECT * FROM cone_search(%s, %s, %s)", centre_ra, centre_dec, radius))
        assert found == pytest.approx(dict(zip(ids[inside], apart.arcsec[inside], strict=True)), rel=1e-9)


@pytest.mark.parametrize("z", [0.001, 0.05, 1.0, 6.0])
def test_distances_in_sql_agree_with_astropy(catalog, z):
    universe = FlatLambdaCDM(H0=70, Om0=0.3)
    expected = universe.kpc_proper_per_arcmin(z).value / 60, universe.distmod(z).value
    assert rows(catalog, "SELECT kpc_per_arcsec(%s), distance_modulus(%s)", z, z) == [pytest.approx(expected, rel=1e-7)]
    assert rows(catalog, "SELECT kpc_per_arcsec(0), distance_modulus(-2)") == [(None, None)]
