"""Each fault ends in the right rows or a clear error, and a rerun then leaves what a faultless run leaves."""

import resource
import subprocess

import pytest

from benchmarks.stand_in import FIELD_CONE, PAIR_CONE, StandIn
from ingest.fetching.service import PassingError, Service, UnavailableError
from ingest.sdss import imaging
from ingest.sdss.replies import Column
from ingest.sdss.skyserver import SkyServer
from morphology.errors import InvalidInputError, MorphcatError
from tests.ingest.sdss.support import cutouts, ingest
from tests.shared_data import needs_data
from tests.support import MORPHCAT, contents, rows, value, wait_for

QUERY_FAULTS = {
    "html": "Skyserver Error",
    "line": "the database is offline",
    "throttle": "Maximum 60 queries",
    "429": "HTTP status 429",
    "503": "HTTP status 503",
    "down": "HTTP status 500, 'A network-related",
    "drop": "broke during the reply",
    "cut": "cut off inside a row",
    "corrupt": "reply",
}
FILE_FAULTS = {
    "404": "has no .*frame-r-000094-1-0012",
    "corrupt": "damaged",
    "cut": "damaged",
    "html": "a web page came",
    "line": "not a whole FITS file",
    "drop": "broke during the reply",
    "503": "HTTP status 503",
}


def essence(catalog):
    """All that is stored of the galaxies, without times and the count of runs."""
    found = contents(catalog)
    tables = (
        "galaxy cutout photometry spectrum visual_label galaxy_zoo1 galaxy_zoo2 sdss_galaxy sdss_field ingest_failure"
    )
    return {table: found[table] for table in tables.split()} | {
        "inputs": len(found["input"]),
        "files": len(cutouts(catalog)),
    }


@pytest.fixture(scope="module")
def faultless(new_catalog):
    with new_catalog() as catalog, StandIn():
        assert ingest(catalog).added == 7
        return essence(catalog)


@needs_data
def test_passing_faults_of_every_kind_are_ridden_out(catalog, sdss, faultless):
    for turn, kind in enumerate(QUERY_FAULTS):
        sdss.fail(kind, "SELECT", times=1, after=turn // 3)
    for kind, name in [("corrupt", "frame"), ("429", "frame"), ("drop", "frame"), ("cut", "fpM"), ("html", "psField")]:
        sdss.fail(kind, name, times=1)
    ingest(catalog)
    assert essence(catalog) == faultless
    assert (len(sdss.queries) - len(set(sdss.queries)), len(sdss.downloads)) == (len(QUERY_FAULTS), 3 + 5)


@needs_data
@pytest.mark.parametrize("kind", QUERY_FAULTS)
def test_a_lasting_fault_of_skyserver_stops_the_job(catalog, sdss, faultless, kind):
    sdss.fail(kind, "zooSpec")
    with pytest.raises(MorphcatError, match=f"SkyServer at {sdss.url} failed 7 times.*{QUERY_FAULTS[kind]}.*run the"):
        ingest(catalog)
    assert value(catalog, "SELECT count(*) FROM galaxy") == 0
    sdss.heal()
    ingest(catalog)
    assert essence(catalog) == faultless


@needs_data
@pytest.mark.parametrize(("kind", "said"), [("refusal", "refused .*Subquery returned"), ("slow", "Timeout Expired")])
def test_the_databases_own_error_is_shown_and_not_asked_for_again(catalog, sdss, kind, said):
    sdss.fail(kind, "zooSpec")
    with pytest.raises(MorphcatError, match=said) as error:
        ingest(catalog)
    assert "network" not in str(error.value)
    assert sum("zooSpec" in query for query in sdss.queries) == 1


@needs_data
@pytest.mark.parametrize("statement", ["SUM(", "DISTINCT TOP"])
def test_a_selection_too_large_to_count_gives_the_same_sample(new_catalog, sdss, statement):
    samples = []
    for _ in range(2):
        with new_catalog() as catalog:
            outcome = ingest(catalog, limit=3)
            samples.append((outcome.remaining[-1][1], rows(catalog, "SELECT objid FROM galaxy ORDER BY 1")))
        sdss.fail("slow", statement)
        sdss.row_limit = 2
    assert samples[0] == samples[1] and samples[0][0] == 7 and len(outcome.remaining) == 1


@needs_data
def test_the_stand_in_refuses_a_repeated_sort_column_as_sql_server_does(sdss):
    with pytest.raises(MorphcatError, match="more than once in the order by"):
        SkyServer().select([Column("objID")], "FROM Galaxy ORDER BY objID,objID")


@needs_data
def test_a_dispersion_with_a_negative_error_is_unknown(catalog, sdss):
    sdss.execute("UPDATE SpecObjAll SET velDisp = 850, velDispErr = -3")
    ingest(catalog)
    assert rows(catalog, "SELECT count(*) > 0, count(velocity_dispersion) FROM spectrum") == [(True, 0)]


@needs_data
@pytest.mark.parametrize(("match", "user"), [("SELECT", "ingest.sdss.skyserver"), ("/sas/", "ingest.fetching.job")])
def test_a_time_out(catalog, sdss, faultless, monkeypatch, match, user):
    sdss.fail("hang", match)
    with monkeypatch.context() as patch, pytest.raises(MorphcatError, match="no answer came in time"):
        patch.setattr(f"{user}.Service", lambda *address, **_: Service(*address, timeout_s=0.2))
        ingest(catalog)
    sdss.heal()
    ingest(catalog)
    assert essence(catalog) == faultless


@needs_data
@pytest.mark.parametrize("kind", FILE_FAULTS)
def test_a_lasting_fault_of_a_frame_is_recorded_and_never_cached(catalog, sdss, faultless, kind):
    sdss.fail(kind, "frame-r")
    with pytest.raises(MorphcatError, match=f"No galaxy could be stored, of 7.*{FILE_FAULTS[kind]}"):
        ingest(catalog)
    assert (value(catalog, "SELECT count(*) FROM ingest_failure"), cutouts(catalog)) == (7, {})
    assert not list(catalog.home.glob("sdss-cache/frame*"))
    sdss.heal()
    ingest(catalog)
    assert essence(catalog) == faultless


@needs_data
@pytest.mark.parametrize("name", ["psField", "fpM"])
def test_a_damaged_psfield_or_mask_is_not_taken_for_a_missing_one(catalog, sdss, name):
    sdss.fail("cut", name)
    with pytest.raises(MorphcatError, match=f"{name}.*damaged"):
        ingest(catalog)


@needs_data
@pytest.mark.parametrize(("name", "flag"), [("psField", "psf_fallback"), ("fpM", "mask_missing")])
def test_a_psfield_or_mask_that_turns_up_later_is_taken_up(catalog, sdss, name, flag):
    sdss.fail("404", name)
    assert ingest(catalog).notes == {flag: 7}
    assert ingest(catalog).notes == {}
    sdss.heal()
    assert (ingest(catalog).changed, value(catalog, f"SELECT bool_or({flag}) FROM sdss_galaxy")) == (7, False)


@needs_data
@pytest.mark.parametrize("name", ["psField", "fpM"])
def test_a_refresh_keeps_the_mask_or_psfield_that_the_archive_has_lost(catalog, sdss, name):
    with pytest.raises(AttributeError):
        ingest(catalog).added = 0
    before = rows(catalog, "SELECT * FROM input ORDER BY 1")
    sdss.fail("404", name)
    with pytest.raises(MorphcatError, match=f"{name}.*are kept"):
        ingest(catalog, refresh=True)
    assert rows(catalog, "SELECT * FROM input ORDER BY 1") == before
    sdss.heal()
    assert (ingest(catalog).unchanged, rows(catalog, "SELECT * FROM ingest_failure")) == (7, [])


@needs_data
def test_a_missing_frame_costs_only_its_own_field(catalog, sdss):
    where = "p.run = 3918 OR (p.run = 94 AND p.petroMag_r < 17.77)"
    sdss.fail("404", "frame-g-000094")
    first = ingest(catalog, cone=None, where=where, bands="gr")
    assert (first.added, first.failed) == (1, 7)
    assert "frame-g-000094-1-0012" in str(first)
    sdss.heal()
    second = ingest(catalog, cone=None, where=where, bands="gr")
    assert (second.added, second.unchanged, rows(catalog, "SELECT * FROM ingest_failure")) == (7, 1, [])


@needs_data
def test_an_outage_of_the_archive_stops_the_job_early(catalog):
    with StandIn(crowd=300) as sdss:
        sdss.fail("503", "/sas/")
        with pytest.raises(MorphcatError, match="seems to be down"):
            ingest(catalog, sample="legacy")
    assert len(set(sdss.downloads)) < 30  # of 303


@needs_data
@pytest.mark.parametrize("row_limit", [3, 7])
def test_rows_dropped_at_the_servers_limit_are_asked_for_again(catalog, sdss, faultless, row_limit):
    sdss.row_limit = row_limit
    ingest(catalog)
    assert essence(catalog) == faultless


@needs_data
@pytest.mark.parametrize(
    ("options", "advice"),
    [({"cone": (10, -80, 5)}, "Check the position"), ({"cone": PAIR_CONE, "max_r_mag": 9}, "--max-r")],
)
def test_no_rows_is_an_error_with_the_counts(catalog, sdss, options, advice):
    with pytest.raises(MorphcatError, match=f"(?s)has no galaxy in cone.* 0 .*{advice}"):
        ingest(catalog, **options)


@needs_data
@pytest.mark.parametrize(("cache_gb", "place"), [("2", "keep a download"), ("0", "store a cutout")])
def test_a_full_disk(catalog, sdss, faultless, monkeypatch, cache_gb, place):
    monkeypatch.setenv("MORPHCAT_SDSS_CACHE_GB", cache_gb)
    store_cutouts, limits = imaging.store_cutouts, resource.getrlimit(resource.RLIMIT_FSIZE)

    def with_little_room(*arguments):
        # The kernel then refuses a write part of the way through, as it does on a full disk.
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, limits[1]))
        try:
            store_cutouts(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    with monkeypatch.context() as patch, pytest.raises(MorphcatError, match=f"Cannot {place}.*carries on"):
        patch.setattr("ingest.sdss.pipeline.store_cutouts", with_little_room)
        ingest(catalog)
    assert not list(catalog.home.rglob("*.partial"))
    ingest(catalog)
    assert {**essence(catalog), "galaxy": None} == {**faultless, "galaxy": None}
    assert value(catalog, "SELECT count(input_id) FROM galaxy") == 7


@needs_data
def test_a_run_stopped_between_storing_and_noting_it_adds_nothing_twice(catalog, sdss, faultless, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(imaging, "_notes", interrupt)
        ingest(catalog)
    assert ingest(catalog).unchanged == 7
    assert essence(catalog) == faultless


@needs_data
def test_ctrl_c_does_not_wait_for_a_silent_archive(catalog, sdss, faultless):
    sdss.fail("hang", "frame-")
    command = [*MORPHCAT, "ingest", "sdss", "--cone", *map(str, FIELD_CONE), "--max-r", "17.77", "--bands", "r"]
    environment = catalog.environment() | {"MORPHCAT_SDSS_TIMEOUT_S": "1e6"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as job:
        try:
            wait_for(lambda: any("frame" in name for name in sdss.downloads) or job.poll() is not None)
            job.terminate()
            assert "Traceback" not in job.communicate(timeout=120)[1]
        finally:
            job.kill()
    assert job.returncode > 0
    sdss.heal()
    ingest(catalog)
    assert essence(catalog) == faultless


@needs_data
@pytest.mark.parametrize("variable", ["MORPHCAT_SKYSERVER_URL", "MORPHCAT_SAS_URL"])
@pytest.mark.parametrize("kind", ["404", "503"])
def test_a_password_in_a_url_is_never_shown(catalog, sdss, monkeypatch, capsys, variable, kind):
    monkeypatch.setenv(variable, sdss.environment[variable].replace("://", "://ann:hunter2@"))
    sdss.fail(kind, "SELECT" if "SKY" in variable else "frame")
    with pytest.raises(MorphcatError) as error:
        ingest(catalog)
    shown = f"{error.value} {capsys.readouterr()} {contents(catalog)}"
    assert "127.0.0.1" in shown
    assert "hunter2" not in shown


@needs_data
def test_a_server_that_is_gone_is_given_up_soon(catalog, monkeypatch):
    with StandIn() as sdss:
        pass
    for variable, setting in sdss.environment.items():
        monkeypatch.setenv(variable, setting)
    with pytest.raises(MorphcatError, match="failed 3 times: the server cannot be reached"):
        ingest(catalog)


@needs_data
def test_queries_keep_to_the_rate(sdss, monkeypatch):
    waits = []
    monkeypatch.setenv("MORPHCAT_SDSS_QUERIES_PER_MINUTE", "3")
    monkeypatch.setattr(
        "ingest.sdss.skyserver.time", type("Clock", (), {"monotonic": lambda: sum(waits), "sleep": waits.append})
    )
    server = SkyServer()
    sent_at = [server.select([Column("COUNT(*) n")], "FROM Field") and sum(waits) for _ in range(7)]
    assert sent_at == [0, 0, 0, 60, 60, 60, 120]


def test_waits_double_and_heed_retry_after(monkeypatch):
    service, waits = Service("any", "MORPHCAT_ANY_URL", "http://127.0.0.1:9"), []
    monkeypatch.setattr(service.abandoned, "wait", waits.append)

    def attempt():
        raise PassingError("busy", wait_s=30 if len(waits) == 1 else 0)

    with pytest.raises(UnavailableError, match="It failed 7 times: busy"):
        service.retry("It", attempt)
    assert waits == [1, 30, 4, 8, 16, 32]


@pytest.mark.parametrize(
    ("variable", "setting"), [("MORPHCAT_SDSS_CACHE_GB", "2GB"), ("MORPHCAT_SKYSERVER_URL", "127.0.0.1:9")]
)
def test_a_faulty_setting_is_named(catalog, monkeypatch, variable, setting):
    monkeypatch.setenv(variable, setting)
    with pytest.raises(InvalidInputError, match=variable):
        ingest(catalog)
