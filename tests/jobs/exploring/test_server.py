"""Who is let in, and the command that starts it all."""

import re
import signal
import subprocess
import webbrowser

import psutil
import pytest

from jobs.api import Explorer
from jobs.cli.main import check_arguments
from jobs.exploring.app import create_app
from jobs.exploring.guard import Guard
from jobs.exploring.session import Session
from morphology.errors import InvalidInputError
from tests.jobs.exploring.conftest import Client
from tests.support import MORPHCAT, value


def test_every_address_needs_the_secret(sky, stranger):
    rules = list(create_app(Session(sky), Guard(0)).url_map.iter_rules())
    assert len(rules) > 15
    for rule in rules:
        path = re.sub(r"<.*?>", "1", rule.rule.replace("<path:filename>", "common.js"))
        for method in rule.methods:
            for token in (None, "", "wrong", "é"):
                assert stranger.request(method, path, params={"token": token}).status_code == 403, (method, path)
    assert stranger.get("/nothing/here").status_code == 403
    assert not stranger.cookies


def test_the_secret_sets_a_cookie_that_scripts_and_other_sites_cannot_use(explorer, stranger):
    answer = stranger.get(explorer.url)
    assert {"HttpOnly", "SameSite=Strict"} <= set(answer.headers["Set-Cookie"].split("; "))
    assert explorer.url.partition("token=")[2] not in answer.text
    assert "default-src 'self'" in answer.headers["Content-Security-Policy"]
    assert stranger.get("/gallery").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "localhost.example.org:8642"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Referer": "http://example.org/page"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_site_or_host_name_is_refused_even_with_the_secret(sky, explorer, client, headers):
    token = {"token": explorer.url.partition("token=")[2]}
    label = {"source": "elsewhere", "key": "1", "expected": dict.fromkeys(["label", "t_type", "original"])}
    assert client.get("/", params=token, headers=headers).status_code == 403
    assert client.post("/label/3", params=token, headers=headers, json=label).status_code == 403
    assert value(sky, "SELECT count(*) FROM visual_label WHERE source = 'elsewhere'") == 0


def test_a_tunnel_may_change_the_port_and_the_name(explorer, stranger):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000", "Referer": "http://localhost:9000/gallery"}
    answer = stranger.get(explorer.url, headers=headers)
    assert answer.status_code == 200
    assert str(explorer.port) not in "".join(re.findall(r'(?:href|src)="(.*?)"', answer.text))


def test_the_browser_is_given_a_secret_that_works_once(explorer, stranger, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    explorer.open_browser()
    assert opened != [explorer.url]
    with Client(explorer) as browser:
        assert [browser.get(url).status_code for url in (opened[0], "/gallery")] == [200, 200]
    assert stranger.get(opened[0]).status_code == 403


def test_a_port_that_is_taken_is_named(sky, explorer):
    with pytest.raises(InvalidInputError, match=f"port {explorer.port}: Address already in use"):
        Explorer(sky, explorer.port)


def test_the_command_listens_on_loopback_alone_and_an_empty_catalog_says_how_to_start(catalog):
    command = [*MORPHCAT, "explore", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=catalog.environment(), text=True, **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            (socket,) = (each for each in psutil.Process(process.pid).net_connections() if each.status == "LISTEN")
            assert socket.laddr.ip == "127.0.0.1"
            with Client(socket.laddr) as client:
                page = client.get(url).text
                assert "This catalog is empty" in page
                for path in (
                    "/gallery",
                    "/gallery/plot",
                    "/label",
                    "/label/queue?source=me",
                    "/holdings",
                    "/export/csv",
                ):
                    assert client.get(path).status_code == 200, path
                assert "The catalog is empty" in client.get("/gallery/tiles").text
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0

    for advice in re.findall(r"<code>morphcat (.*?)</code>", page.partition("<main")[2]):
        check_arguments(advice.split())


def test_an_explorer_is_closed_whole_after_ctrl_c_has_cut_its_wait_short(catalog):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        with Explorer(catalog, 0) as explorer, pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            explorer.wait()
    finally:
        signal.signal(signal.SIGALRM, before)
    assert not any(each.laddr.port == explorer.port for each in psutil.Process().net_connections() if each.laddr)
