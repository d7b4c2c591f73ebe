"""A real PostgreSQL for the whole session, and a fresh catalog in it for each test."""

import itertools
import os
from contextlib import contextmanager

import psycopg
import pytest
from hypothesis import settings

import catalog as catalog_package
from benchmarks.shared_data import DATA
from catalog.server.address import Address
from catalog.server.private import PrivateServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CLOSED_PORT = "http://127.0.0.1:9"
SHARING_A_CATALOG = ("tests/jobs/exploring/", "tests/jobs/modelling/", "tests/jobs/reporting/")


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_user_and_the_archives(tmp_path_factory):
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("MORPHCAT_HOME", str(tmp_path_factory.mktemp("unused-home")))
        environment.delenv("MORPHCAT_DATABASE_URL", raising=False)
        for service in ("SKYSERVER", "SAS", "LEGACY", "SESAME", "DUST"):
            environment.setenv(f"MORPHCAT_{service}_URL", CLOSED_PORT)
        yield


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    """A context manager that gives the URL of a new database, with an empty catalog in it unless ``bare``."""
    server = PrivateServer(tmp_path_factory.mktemp("server"))
    numbers = itertools.count()

    def administer(statement):
        with server.connect() as connection:
            connection.autocommit = True
            connection.execute(statement)

    def url_of(name):
        return Address(server.address.parameters | {"dbname": name}).url

    @contextmanager
    def database(bare=False):
        name = f"test_{next(numbers)}"
        administer(f"CREATE DATABASE {name} TEMPLATE {'template0' if bare else 'empty_catalog'}")
        if not bare:
            with psycopg.connect(url_of(name)) as copy:
                copy.execute("UPDATE morphcat.catalog_identity SET catalog_id = DEFAULT")
        try:
            yield url_of(name)
        finally:
            administer(f"DROP DATABASE {name} WITH (FORCE)")

    try:
        administer("ALTER SYSTEM SET fsync = off")  # the tests of durability start servers of their own
        administer("SELECT pg_reload_conf()")
        administer("CREATE DATABASE empty_catalog")
        catalog_package.connect(server.home, url_of("empty_catalog")).close()
        yield database
    finally:
        server.stop()


@pytest.fixture(scope="session")
def new_catalog(new_database, tmp_path_factory):
    """A context manager that gives an empty catalog, for fixtures of any scope."""

    @contextmanager
    def opened():
        with new_database() as url, catalog_package.connect(tmp_path_factory.mktemp("home"), url) as empty:
            yield empty

    return opened


@pytest.fixture
def catalog(new_catalog):
    with new_catalog() as empty:
        yield empty


@pytest.fixture
def legacy():
    """The Legacy Surveys, Sesame and the dust service, on the loopback address."""
    from benchmarks.stand_in.legacy import LegacyStandIn

    if not DATA.is_dir():
        pytest.skip(f"the real data are not in {DATA}")
    with LegacyStandIn() as stand_in:
        yield stand_in


@pytest.fixture
def bare_database(new_database):
    with new_database(bare=True) as url, psycopg.connect(url, autocommit=True) as connection:
        yield url, connection


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """With --dist loadfile, the files that share a costly catalog go to one worker, which builds it once."""
    from xdist.scheduler import LoadFileScheduling

    class ByCatalog(LoadFileScheduling):
        def _split_scope(self, nodeid):
            return next(filter(nodeid.startswith, SHARING_A_CATALOG), super()._split_scope(nodeid))

    return ByCatalog(config, log) if config.getoption("dist") == "loadfile" else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report
