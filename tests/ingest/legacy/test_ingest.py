"""Galaxies from the Legacy Surveys' stand-in: their pixels, what comes along, and every way to fail."""

import io
import tempfile
from urllib.request import urlopen

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.stand_in import StandIn, sky
from benchmarks.stand_in.legacy import BESIDE_THE_FOOTPRINT, IN_THE_MILKY_WAY, NAMES
from ingest.fetching.single import fetch_one
from ingest.fetching.targets import read_targets
from ingest.files.images import ingest_files
from ingest.legacy.cutouts import Order
from ingest.legacy.request import ingest_legacy
from ingest.sdss.request import SdssRequest
from morphology.errors import InvalidInputError, MorphcatError
from tests.ingest.files.samples import command, stored_bands, table
from tests.support import rows, value

REAL, SOUTH = "59.1067 -30.4848", (150.1, 2.05)
QUICK = {"bands": "r", "cutout_size": 12}


def written(place):
    return "{} {}".format(*place)


def asked(legacy, word):
    return [path for path in legacy.requests if word in path]


def failures(catalog):
    return dict(rows(catalog, "SELECT item, reason FROM ingest_failure"))


def test_the_stand_in_gives_the_real_reply_to_the_real_request(legacy):
    with urlopen(f"{legacy.url}/viewer/cutout.fits?ra=59.1067&dec=-30.4848&layer=ls-dr9-south&subimage") as reply:
        ours = fits.open(io.BytesIO(reply.read()))
    with fits.open(sky.REAL_SUBIMAGE) as real:
        for own, theirs in zip(ours[1:], real[1:], strict=True):
            assert np.array_equal(own.data, theirs.data)
            assert dict(own.header) == pytest.approx({key: theirs.header[key] for key in own.header})


def test_the_real_galaxy_has_the_survey_s_own_pixels_noise_and_psf(catalog, legacy, tmp_path):
    assert "1 added" in command(catalog, "ingest", "legacy", REAL)
    bands = stored_bands(catalog, "J059.10670-30.48480")
    side_arcsec = (len(bands["r"].image) - 1) * 0.262
    own_file = table(tmp_path, "name,ra,dec,image,psf", f"file,59.1067,-30.4848,{sky.REAL_SUBIMAGE},{sky.REAL_PSFS}")
    ingest_files(catalog, own_file, cutout_size=side_arcsec)
    with fits.open(sky.REAL_SUBIMAGE) as real:
        for index, (name, factor) in enumerate({"g": 3.214, "r": 2.165, "z": 1.211}.items()):
            band, image, weight = bands[name], real[1 + 2 * index], real[2 + 2 * index]
            corner = np.subtract(WCS(image.header).all_world2pix(*sky.REAL_GALAXY, 0), band.position_pix)
            assert corner == pytest.approx(corner.round(), abs=1e-3)
            box = tuple(slice(start, start + len(band.image)) for start in corner.round().astype(int)[::-1])
            assert np.array_equal(band.image, image.data[box])
            assert np.allclose(band.sigma, weight.data[box] ** -0.5, rtol=1e-3)
            assert np.array_equal(band.psf, stored_bands(catalog, "file")[name].psf)
            assert (band.zeropoint_mag, band.extinction_mag) == pytest.approx((22.5, factor * legacy.ebv))


@pytest.mark.parametrize(
    ("place", "sigma_arcsec", "pieces"),
    [(SOUTH, 1.0, 1), (SOUTH, 8.0, 1), ((150.0, 2.125), 8.0, 4), ((0.0, 0.05), 4.0, 2), (NAMES["NGC 3642"], 2.0, 1)],
    ids=["small", "large", "corner of four bricks", "RA of zero", "north"],
)
def test_a_cutout_holds_its_galaxy_and_has_the_seeing_on_its_own_pixels(legacy, place, sigma_arcsec, pieces):
    legacy.galaxies.append(sky.gaussian(*place, sigma_arcsec, flux=100 * sigma_arcsec**2))
    bands = fetch_one(written(place)).bands
    with urlopen(legacy.url + asked(legacy, "subimage")[-1]) as reply:
        assert len({hdu.header["BRICK"] for hdu in fits.open(io.BytesIO(reply.read()))[1:]}) >= pieces
    assert sorted(band.band for band in bands) == ["g", "r", "z"]
    for band in bands:
        assert 12 * sigma_arcsec < len(band.image) * 0.262 < 20 * sigma_arcsec + 15
        assert np.isfinite(band.image[2:-2, 2:-2]).all()
        y, x = np.indices(band.image.shape)
        light = np.where(np.hypot(x - band.x_pix, y - band.y_pix) * 0.262 < 5 * sigma_arcsec, band.image, 0)
        assert light.sum() == pytest.approx(100 * sigma_arcsec**2, rel=0.01)
        assert [np.average(axis, weights=light) for axis in (x, y)] == pytest.approx(band.position_pix, abs=0.2)
        # Left on BASS's pixels, a northern PSF would have three times this peak.
        assert band.psf.max() / band.psf.sum() == pytest.approx(sky.psf("z", False).max(), rel=0.1)


@settings(max_examples=30)
@given(st.floats(0, 359.9), st.floats(25, 85))
def test_the_north_is_above_a_declination_and_the_galactic_plane(ra, dec):
    order = Order(target=read_targets(f"{ra:.5f} {dec:.5f}").only(), wanted_bands="griz", size_arcsec=None)
    is_north = round(dec, 5) >= 32.375 and SkyCoord(ra, dec, unit="deg").galactic.b.deg > 0
    assert (order.layer, order.bands) == (("ls-dr9-north", "grz") if is_north else ("ls-dr10-south", "griz"))


@pytest.mark.parametrize(
    "text",
    ["187.5 -0.25", "187.5,-0.25", "12:30:00 -00:15:00", "12 30 00 -00 15 00", "12h30m00s \N{MINUS SIGN}00d15m00s"],
)
def test_a_position_is_read_alone_in_a_list_or_in_a_column_of_names(text, tmp_path):
    sources = [text, table(tmp_path, "# mine", text, name="list.txt"), Table({"name": [text]})]
    assert [read_targets(each).only().position_deg for each in sources] == [(187.5, -0.25)] * 3


def test_python_may_give_a_column_of_names_or_a_sky_coordinate():
    assert read_targets(Table({"name": [b"M 87"]})["name"]).only().record.name == "M 87"
    assert read_targets(SkyCoord(187.5, -0.25, unit="deg")).only().position_deg == (187.5, -0.25)


def test_a_bare_list_keeps_its_first_name_and_a_table_needs_a_known_heading(tmp_path):
    names = ["NGC 5866", "3C 273", "2MASX J15062956+5545479"]
    assert [each.record.name for each in read_targets(table(tmp_path, *names)).sound] == names
    with pytest.raises(InvalidInputError, match="no column for the galaxies' names or positions"):
        read_targets(table(tmp_path, "a,b", "1,2"))
    with pytest.raises(InvalidInputError, match="There is no file"):
        read_targets("mistyped.csv")


def test_each_bad_row_fails_with_its_cause_and_the_job_goes_on(catalog, legacy, tmp_path):
    causes = {
        "Nonesuch 1,,": "Sesame did not find",
        **{f"Plane {n},{IN_THE_MILKY_WAY[0] + n},{IN_THE_MILKY_WAY[1]}": "500.*footprint" for n in range(3)},
        "Beside,{},{}".format(*BESIDE_THE_FOOTPRINT): "no CCDs overlapping.*footprint",
        "Text,151,2": "the database is offline",
        "Swapped,2,151": "not a declination",
        "12,,": "neither a name nor a position",
        "NGC 5866,10,10": "repeats line 2",
    }
    legacy.fail("line", "ra=151.0")
    listed = table(tmp_path, "name,ra,dec", "NGC 5866,,", *causes, "Good,150,2")
    outcome = ingest_legacy(catalog, listed, **QUICK)
    assert (outcome.added, outcome.failed) == (2, len(causes))
    matching = "SELECT count(*) FROM ingest_failure WHERE position(%s IN item) > 0 AND reason ~ %s"
    assert {value(catalog, matching, line.split(",")[0], cause) for line, cause in causes.items()} == {1}
    assert ingest_legacy(catalog, table(tmp_path, "name,ra,dec", "Good,150,2"), **QUICK).unchanged == 1
    assert failures(catalog) == {}
    with pytest.raises(MorphcatError, match=r"'Good' is 60\.0 arcmin away"):
        ingest_legacy(catalog, table(tmp_path, "name,ra,dec", "Good,150,3"), **QUICK)


def test_passing_faults_are_waited_out_and_names_are_kept(catalog, legacy):
    for service, kinds in {"sesame": "429 drop", "psf": "429 html", "subimage": "cut 503 drop", "dust": "line"}.items():
        for kind in kinds.split():
            legacy.fail(kind, service, times=1)
    outcome = ingest_legacy(catalog, "NGC 5866", **QUICK)
    assert (outcome.added, outcome.without_extinction, len(legacy.requests)) == (1, 0, 4 + 8)
    assert rows(catalog, "SELECT ra, dec FROM galaxy") == [NAMES["NGC 5866"]]
    legacy.requests.clear()
    assert (ingest_legacy(catalog, ["NGC 5866"], **QUICK).unchanged, legacy.requests) == (1, [])


def test_an_outage_stops_the_job_and_a_rerun_fetches_only_the_rest(catalog, legacy, monkeypatch):
    monkeypatch.setenv("MORPHCAT_LEGACY_CACHE_GB", "0")
    places = [f"{ra} 2" for ra in (150, 151, 161, 162, 163, 164)]
    legacy.fail("503", "ra=16")
    with pytest.raises(MorphcatError, match=r"seems to be down.*MORPHCAT_LEGACY_URL"):
        ingest_legacy(catalog, places, **QUICK)
    legacy.heal()
    legacy.requests.clear()
    outcome = ingest_legacy(catalog, places, **QUICK)
    assert (outcome.added, outcome.unchanged, failures(catalog), asked(legacy, "ra=15")) == (4, 2, {}, [])


def test_without_sesame_no_mirror_is_tried_and_positions_go_on(catalog, legacy, monkeypatch):
    from astropy.coordinates import name_resolve

    tried, download = [], name_resolve.download_file

    def only_the_stand_in(url, **options):
        tried.append(url)
        assert url.startswith(legacy.url)
        return download(url, **options)

    monkeypatch.setattr(name_resolve, "download_file", only_the_stand_in)
    legacy.fail("503", "sesame")
    outcome = ingest_legacy(catalog, [*(f"NGC {n}" for n in range(1, 9)), written(SOUTH)], **QUICK)
    assert (outcome.added, outcome.failed, len(tried)) == (1, 8, 9)  # three attempts at three names
    assert all("MORPHCAT_SESAME_URL" in reason for reason in failures(catalog).values())


def test_a_table_s_facts_come_along_and_are_corrected_with_no_download(catalog, legacy, tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHCAT_LEGACY_CACHE_GB", "0")
    facts = """
        SELECT name, g.redshift, original, round(extinction_mag::numeric, 4)::float FROM galaxy g
        JOIN input USING (input_id) JOIN cutout USING (checksum)
        LEFT JOIN visual_label v ON v.galaxy_id = g.galaxy_id AND source = 'table' ORDER BY 1
    """
    options = ("--bands", "r", "--cutout-size", 12, "--column", "ra=east")
    legacy.fail("503", "dust")
    listed = table(tmp_path, "name,east,dec,z,label,ebv", "A,150,2,0.03,Sb,", "B,151,2,0.04,E,0.2")
    assert "NULL extinction, for want of the dust service: 1." in command(catalog, "ingest", "legacy", listed, *options)
    assert rows(catalog, facts) == [("A", 0.03, "Sb", None), ("B", 0.04, "E", 0.433)]

    legacy.heal()
    legacy.requests.clear()
    table(tmp_path, "name,east,dec,z,label,ebv", "A,150,2,0.05,Sc,", "B,151,2,,,0.4")
    assert "2 changed" in command(catalog, "ingest", "legacy", listed, *options)
    assert rows(catalog, facts) == [("A", 0.05, "Sc", 0.0541), ("B", None, None, 0.866)]
    assert asked(legacy, "viewer") == []


def test_a_band_that_the_survey_lacks_is_counted_and_fetched_later(catalog, legacy):
    legacy.lacking_bands = "r"
    assert ingest_legacy(catalog, written(SOUTH)).without_band == {"r": 1}
    legacy.lacking_bands = ""
    assert ingest_legacy(catalog, written(SOUTH), bands="griz").changed == 1
    assert list(stored_bands(catalog, "J150.10000+02.05000")) == list("griz")


def test_a_dry_run_gives_the_download_and_stores_nothing(catalog, legacy):
    places = [written(SOUTH), "150.3 2.05"]
    forecast = ingest_legacy(catalog, places, cutout_size=40, dry_run=True)
    assert (forecast.to_fetch, legacy.requests, value(catalog, "SELECT count(*) FROM galaxy")) == (2, [], 0)
    ingest_legacy(catalog, places, cutout_size=40)
    assert forecast.download_bytes == pytest.approx(legacy.sent_bytes, rel=0.03)
    again = command(catalog, "build", written(SOUTH), "--survey", "legacy", "--cutout-size", 40, "--dry-run")
    assert "1 already in the catalog" in again


def test_one_galaxy_leaves_nothing_behind_and_its_errors_name_the_cause(legacy, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert fetch_one("NGC 3642").record.name == "NGC 3642"
    for target, cause in {"Nonesuch": "did not find", "247 -24": "footprint", "400 3": "not a position"}.items():
        with pytest.raises(MorphcatError, match=cause):
            fetch_one(target)
    assert {path.name[:16] for path in tmp_path.iterdir()} <= {"astropy-download"}  # which astropy removes at exit
    with pytest.raises(InvalidInputError, match="--survey must be sdss or legacy"):
        fetch_one(REAL, "des")


@pytest.mark.parametrize(
    "target",
    ["150.25,2.5", "150.25000° +2.50000°", "RA 150.25000°, Dec +2.50000°", "J150.25000+02.50000", (150.25, 2.5)],
)
def test_a_position_is_read_as_morphcat_writes_it_and_as_people_do(target):
    assert read_targets([target]).only().position_deg == (150.25, 2.5)


def test_one_galaxy_under_several_names_is_stored_once(catalog, legacy):
    ra, dec = NAMES["NGC 3642"]
    outcome = ingest_legacy(catalog, ["NGC 3642", "ngc3642", (ra, dec + 1 / 3600), (ra, dec + 5 / 3600)], **QUICK)
    assert (outcome.added, outcome.failed) == (2, 2)
    assert set(failures(catalog).values()) == {"It is at the same place as NGC 3642."}
    for again in ("NGC3642", (ra, dec - 1 / 3600)):
        assert ingest_legacy(catalog, [again], **QUICK).added == 0
    assert value(catalog, "SELECT name FROM galaxy ORDER BY dec LIMIT 1") == "NGC 3642"


def test_a_galaxy_from_both_surveys_is_one_and_has_the_bands_last_asked_for(catalog, legacy):
    place, origins = (
        [NAMES["NGC 5866"]],
        "SELECT origin FROM galaxy JOIN input USING (input_id) JOIN cutout USING (checksum)",
    )
    with StandIn():
        for survey in ("Legacy", "SDSS", "Legacy", "SDSS"):
            if survey == "SDSS":
                SdssRequest(targets=place, bands="r").ingest(catalog)
            else:
                ingest_legacy(catalog, place, **QUICK)
            assert [origin.split()[0] for (origin,) in rows(catalog, origins)] == [survey]
