"""Sending a selection through a SAMP hub of the tests' own, on the loopback address."""

import os
import socket
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.request import url2pathname

import pytest
from astropy.table import Table
from playwright.sync_api import expect
from pyvo import samp

import catalog as catalog_package
from jobs.api import Explorer
from jobs.exploring.samp import TABLES_KEPT, SampError, Sender
from tests.jobs.exploring.conftest import Client
from tests.support import rows

pytestmark = pytest.mark.filterwarnings("ignore::astropy.units.UnitsWarning")
OK = {"samp.status": "samp.ok", "samp.result": {}}


@pytest.fixture(autouse=True)
def lock(tmp_path, monkeypatch):
    """The hub's lock file. Nothing may look up, reach or listen at any address but 127.0.0.1."""
    monkeypatch.setenv("SAMP_HUB", f"std-lockurl:{(tmp_path / 'lock').as_uri()}")
    monkeypatch.setenv("HOME", str(tmp_path))  # a hub that starts removes the stale lock files there
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    others = []

    def watched(call, host_of, *harmless):
        def checked(*given, **options):
            if (host := host_of(given)) not in ("127.0.0.1", *harmless):
                others.append(host)
                raise OSError("not the loopback address")
            return call(*given, **options)

        return checked

    # Waitress parses its default address, which it does not use.
    monkeypatch.setattr(socket, "getaddrinfo", watched(socket.getaddrinfo, lambda given: given[0], "0.0.0.0"))
    for name in ("bind", "connect"):
        monkeypatch.setattr(socket.socket, name, watched(getattr(socket.socket, name), lambda given: given[1][0]))
    yield tmp_path / "lock"
    assert others == []


@pytest.fixture
def hub():
    with samp.conf.set_temp("use_internet", False):
        running = samp.SAMPHubServer(addr="127.0.0.1", web_profile=False, pool_size=2)
    running.start()
    yield running
    running.stop()


@contextmanager
def program(hub, name, reply=OK, mtype="table.load.votable"):
    """Yields the parameters of each call that it gets. With no reply it is silent."""
    with samp.conf.set_temp("use_internet", False):
        client, calls = samp.SAMPIntegratedClient(name=name, addr="127.0.0.1"), []

        def receive(private_key, sender_id, msg_id, mtype, params, extra):
            calls.append(params)
            if reply:
                client.reply(msg_id, reply)

        client.connect(hub, pool_size=2)
    client.bind_receive_call(mtype, receive)
    try:
        yield calls
    finally:
        client.disconnect()


def path_of(call):
    return Path(url2pathname(call["url"].removeprefix("file://")))


def test_a_program_gets_the_selection_from_a_read_only_explorer_and_no_token(sky, hub, monkeypatch):
    wanted = rows(sky, "SELECT galaxy_id, name FROM galaxy_summary WHERE q >= 0.6 ORDER BY c1")
    database = rows(sky, "SELECT current_database()")[0][0]
    url = sky.environment()["MORPHCAT_DATABASE_URL"]
    rows(sky, f"ALTER DATABASE {database} SET default_transaction_read_only = on")
    try:
        with catalog_package.connect(sky.home, url) as reader, Explorer(reader, port=0) as explorer:
            assert rows(reader, "SHOW transaction_read_only") == [("on",)]
            token = explorer.url.partition("token=")[2]
            with program(hub, "topcat") as calls, Client(explorer) as client:
                client.get(explorer.url)
                answer = client.post(f"/samp?min.q=0.6&sort=c1&token={token}", json={})
                assert client.post("/samp?name=nobody", json={}).text.startswith("No galaxy is selected")
            assert answer.json() == {"message": f"Sent {len(wanted)} simulated galaxies to topcat."}
            (call,) = calls
            table = Table.read(path := path_of(call), format="votable")  # after the call has ended
            assert list(table["galaxy_id", "name"].iterrows()) == wanted
            assert table["rp_arcsec"].unit == "arcsec"
            assert token not in str(call) + path.read_text()
            assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    finally:
        rows(sky, f"SET TRANSACTION READ WRITE; ALTER DATABASE {database} RESET default_transaction_read_only")
    assert not path.parent.exists()


def test_the_page_says_so_if_no_hub_is_running(page):
    page.goto("/gallery?plot=off")
    page.get_by_text("Export").click()
    page.get_by_role("button", name="Send to TOPCAT or Aladin").click()
    expect(page.locator("#sent.alert")).to_contain_text("No SAMP hub is running")


def test_each_program_is_accounted_for(hub, monkeypatch):
    monkeypatch.setattr("jobs.exploring.samp.PROGRAM_WAIT_S", 1)
    sender = Sender()
    with program(hub, "ds9", mtype="image.load.fits"), pytest.raises(SampError, match="no program on it takes tables"):
        sender.send("a table", pytest.fail)
    refusal = {"samp.status": "samp.error", "samp.error": {"samp.errortxt": "No memory."}}
    with program(hub, "full", refusal):
        with pytest.raises(SampError, match=r"^full could not load the table: No memory\.$"):
            sender.send("a table", Path.touch)
        with program(hub, "Aladin"), program(hub, "mute", reply=None):
            told = sender.send("a table", Path.touch)
    assert told.startswith("Sent a table to Aladin. ")
    assert "mute did not answer in 1 s." in told
    assert "full could not load" in told


def test_only_the_last_few_tables_stay_and_a_killed_explorers_are_removed(hub, tmp_path):
    old, recent, sender = tmp_path / "morphcat-samp-old", tmp_path / "morphcat-samp-recent", Sender()
    for folder in (old, recent):
        folder.mkdir()
    os.utime(old, (0, 0))
    with program(hub, "topcat") as calls:
        for _ in range(TABLES_KEPT + 1):
            sender.send("a table", Path.touch)
    assert [path_of(call).exists() for call in calls] == [False] + [True] * TABLES_KEPT
    sender.close()
    assert list(tmp_path.glob("morphcat-samp-*")) == [recent]


@pytest.mark.parametrize("state", ["absent", "garbled", "closed", "silent"])
def test_a_lock_file_without_a_hub_means_that_none_is_running(lock, state, monkeypatch):
    monkeypatch.setattr("jobs.exploring.samp.HUB_WAIT_S", 0.1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if state == "silent":
            port.listen()
        if state == "garbled":
            lock.write_bytes(b"\xff\n\nsamp.secret\n")
        elif state != "absent":
            lock.write_text(f"# old\nsamp.secret=a\nsamp.hub.xmlrpc.url=http://localhost:{port.getsockname()[1]}/\n")
        with pytest.raises(SampError, match="No SAMP hub is running"):
            Sender().send("a table", pytest.fail)


def test_no_other_host_is_asked_for_a_hub(lock, monkeypatch):
    monkeypatch.setattr("jobs.exploring.samp._proxy", pytest.fail)
    lock.write_text("samp.secret=a\nsamp.hub.xmlrpc.url=http://hub.invalid:9/\n")
    with pytest.raises(SampError, match=r"names the host hub\.invalid"):
        Sender().send("a table", pytest.fail)
    monkeypatch.setenv("SAMP_HUB", "std-lockurl:http://127.0.0.1:9/lock")
    with pytest.raises(SampError, match="must name a file"):
        Sender().send("a table", pytest.fail)
