import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock
from urllib.parse import quote

import psycopg
import pytest

from catalog import Catalog, connect
from catalog.server.address import Address
from catalog.server.programs import client
from morphology.errors import MorphcatError
from tests.support import MORPHCAT, is_gone, morphcat, postmaster, rows, value, wait_for

NOBODY = pwd.getpwnam("nobody")
LONG_NAME = "a folder's name with spaces, long enough that no socket could be inside it " * 2 + "é"


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """A catalog in a long path under a folder that only its owner can enter, first started by two commands at once."""
    closed = tmp_path_factory.mktemp("closed")
    catalog = Catalog(closed / LONG_NAME)
    racers = [subprocess.Popen([*MORPHCAT, "status"], env=catalog.environment()) for _ in range(2)]
    try:
        assert [racer.wait() for racer in racers] == [0, 0]
        assert closed.stat().st_mode & 0o777 == 0o700
        rows(catalog, "INSERT INTO galaxy (name) VALUES ('kept')")
        yield catalog
    finally:
        catalog.stop()


def test_the_url_and_the_shell_reach_the_views(private):
    with psycopg.connect(morphcat(private, "db", "url").stdout.strip()) as connection:
        assert connection.execute("SELECT name FROM galaxy_summary").fetchall() == [("kept",)]
    assert morphcat(private, "db", "shell", "-At", input="SELECT name FROM galaxy_summary").stdout == "kept\n"


def test_it_stops_and_starts_again_on_demand(private):
    assert value(private, "SHOW fsync") == "on"
    server = postmaster(private)
    morphcat(private, "db", "stop")
    assert wait_for(lambda: is_gone(server), 10)
    assert value(private, "SELECT name FROM galaxy") == "kept"


def test_no_other_account_can_connect(private):
    assert value(private, "SHOW listen_addresses") == ""
    folder = Path(private.address.parameters["host"]).stat()
    assert (folder.st_mode & 0o777, folder.st_uid) == (0o700, postmaster(private).uids().real)
    if os.geteuid() == 0:
        psql = [client("psql"), private.address.url, "-c", "SELECT 1"]
        assert subprocess.run(psql, capture_output=True, cwd="/").returncode == 0
        assert (
            "Permission denied" in subprocess.run(psql, capture_output=True, text=True, cwd="/", user="nobody").stderr
        )


def test_it_recovers_when_the_temporary_folder_is_cleaned(private):
    for cleaned in ("the socket", "its folder"):
        folder = Path(private.address.parameters["host"])
        private.close()
        shutil.rmtree(folder) if cleaned == "its folder" else (folder / ".s.PGSQL.5432").unlink()
        assert "kept" in morphcat(private, "sql", "SELECT name FROM galaxy").stdout


def test_a_full_disk_is_named(private):
    full = mock.patch("shutil.disk_usage", return_value=mock.Mock(free=0))
    refusing = mock.patch.object(Address, "connect", side_effect=psycopg.OperationalError("could not write init file"))
    with full, refusing, pytest.raises(MorphcatError, match=r"disk that holds .* is full"):
        connect(private.home)


def open_to_others(home):
    return {path.name for path in (home, *home.iterdir()) if path.stat().st_mode & 0o077} - {".made-private"}


def test_a_new_catalog_is_its_owners_alone(private):
    assert {"cutouts", "reports", "database.log"} < {path.name for path in private.home.iterdir()}
    assert not open_to_others(private.home)


def test_an_earlier_catalogs_files_are_closed_once_and_may_then_be_shared(catalog, tmp_path):
    tmp_path.chmod(0o755)
    for name in ("cutouts", "reports", "the user's own"):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(0o755)
    (tmp_path / "database.log").touch()
    (tmp_path / "database.log").chmod(0o644)
    connect(tmp_path, catalog.address.url).close()
    assert open_to_others(tmp_path) == {tmp_path.name, "the user's own"}
    (tmp_path / "cutouts").chmod(0o750)
    connect(tmp_path, catalog.address.url).close()
    assert "cutouts" in open_to_others(tmp_path)


def test_an_open_socket_folder_is_refused(private):
    folder = Path(private.address.parameters["host"])
    folder.chmod(0o777)
    try:
        with pytest.raises(MorphcatError, match="only the database's account"):
            connect(private.home)
    finally:
        folder.chmod(0o700)


def test_a_copy_of_a_running_catalog_is_a_catalog_of_its_own(private, tmp_path):
    rows(private, "CHECKPOINT")
    copy = Catalog(shutil.copytree(private.home, tmp_path / "copy"))
    try:
        assert rows(copy, "DELETE FROM galaxy RETURNING name") == [("kept",)]
    finally:
        copy.stop()
    assert value(private, "SELECT name FROM galaxy") == "kept"


def test_a_cluster_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "database").mkdir()
    for name in ("PG_VERSION", "postmaster.pid"):
        (tmp_path / "database" / name).write_text("15")
    with pytest.raises(MorphcatError, match="not a morphcat database"):
        connect(tmp_path)
    assert (tmp_path / "database" / "postmaster.pid").exists()


AS_AN_ORDINARY_USER = """
import os, sys, psutil, pathlib
from catalog.server.private import PrivateServer
if os.geteuid() == 0:  # after the imports, since root's Python may be closed to others
    os.setgid(int(sys.argv[2])), os.setuid(int(sys.argv[2]))
server = PrivateServer(pathlib.Path(sys.argv[1]))
with server.connect() as connection:
    assert psutil.Process(connection.info.backend_pid).uids().real == os.getuid()
assert server.stop()
"""


def test_an_ordinary_user_can_run_it():
    with tempfile.TemporaryDirectory() as folder:
        if os.geteuid() == 0:
            os.chown(folder, NOBODY.pw_uid, -1)
        command = [sys.executable, "-P", "-c", AS_AN_ORDINARY_USER, Path(folder, LONG_NAME), str(NOBODY.pw_uid)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": os.defpath})
    assert done.returncode == 0, done.stderr


def test_a_shared_server_is_touched_only_in_one_schema(bare_database, tmp_path):
    url, theirs = bare_database
    theirs.execute(
        "CREATE TABLE public.galaxy AS SELECT 1 AS n; CREATE TABLE public.alembic_version AS SELECT 'x' AS v"
    )
    outside = """
        SELECT oid, xmin::text FROM pg_class WHERE relnamespace::regnamespace::text NOT IN ('morphcat', 'pg_toast')
        UNION ALL SELECT oid, xmin::text FROM pg_proc WHERE pronamespace::regnamespace::text <> 'morphcat'
        UNION ALL SELECT setrole, xmin::text FROM pg_db_role_setting ORDER BY 1
    """
    before = theirs.execute(outside).fetchall()
    with connect(tmp_path, url.replace("postgresql:", "postgresql+psycopg:")) as catalog:
        assert value(catalog, "SELECT count(*) FROM galaxy") == 0
    assert theirs.execute(outside).fetchall() == before
    assert not (tmp_path / "database").exists()


@pytest.mark.parametrize("written", ["s3cret", "s3cret%zz", "a@s3cret", "a/s3cret", quote("a@ s3cret")])
def test_a_password_never_reaches_the_output(tmp_path, written):
    url = f"postgresql://user:{written}@127.0.0.1:9/db"
    environment = os.environ | {"MORPHCAT_HOME": str(tmp_path), "MORPHCAT_DATABASE_URL": url}
    done = subprocess.run([*MORPHCAT, "status"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: ")
    assert "s3cret" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "url", ["postgresql://u%40x:s3cret@db.example:5433/my%20db?sslmode=require", "host=::1 dbname=a password=s3cret"]
)
def test_the_printed_url_is_the_same_address_without_the_password(url):
    address = Address.parse(url)
    assert Address.parse(address.url) == Address(address.parameters)
    assert "s3cret" not in address.url + repr(address)
