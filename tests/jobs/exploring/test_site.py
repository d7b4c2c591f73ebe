"""A release's site, opened from the disk in a real browser."""

import json
import re
import shutil
import threading
from ast import literal_eval
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from astropy.coordinates import SkyCoord
from playwright.sync_api import expect

from benchmarks.browser import LAPTOP
from catalog.summary import SUMMARY_COLUMNS
from ingest.simulated.storing import ingest_simulated
from jobs.api import Explorer, classify, publish
from jobs.measuring.driver import measure
from jobs.publishing import site
from morphology.preparation.flags import MorphFlag
from tests.jobs.exploring.conftest import Client
from tests.jobs.exploring.driving import PATIENCE_MS, drag, on_plot, pictures_load
from tests.jobs.reporting.pages import MARKUP
from tests.support import rows, value

COUNT, PAGE = 12, 8
ODD, BY_ID, BLENDED, LOST, ALTERED = 1, 2, 3, 4, 5
ODD_NAME = f"../x \"é'\u2028{MARKUP}"
OBJID = 1237648720693755919  # a float would round it
TITLE = "</title><b>Ours</b> & theirs"


@pytest.fixture(scope="module")
def held(new_catalog):
    with new_catalog() as catalog:
        ingest_simulated(catalog, COUNT, 0)
        checksum = "SELECT checksum FROM input WHERE galaxy_id = %s"
        catalog.cutouts.path(value(catalog, checksum, LOST)).unlink()  # its failure's message has the path
        measure(catalog, workers=1)
        classify(catalog, "hubble")
        catalog.cutouts.path(value(catalog, checksum, ALTERED)).write_bytes(b"SIMPLE")
        rows(catalog, "UPDATE galaxy SET name = %s WHERE galaxy_id = %s", ODD_NAME, ODD)
        rows(catalog, "UPDATE galaxy SET objid = %s WHERE galaxy_id = %s", OBJID, BY_ID)
        rows(catalog, "INSERT INTO survey_id (galaxy_id, survey, identifier) VALUES (%s, 'legacy', '99_1')", BY_ID)
        blend = "UPDATE morphometry SET flags = flags | %s FROM input i WHERE i.input_id = morphometry.input_id"
        rows(catalog, f"{blend} AND galaxy_id = %s", MorphFlag.BLENDED.value, BLENDED)
        yield catalog


@pytest.fixture(scope="module")
def release(held, tmp_path_factory):
    """It has several pages and chunks, and two processes drew its pictures."""
    with pytest.MonkeyPatch.context() as patch:
        for name, size in {"PAGE": PAGE, "_CHUNK": 5, "GALAXIES_FOR_A_WORKER": 5}.items():
            patch.setattr(site, name, size)
        return publish(held, tmp_path_factory.mktemp("site") / "a release #1", title=TITLE, workers=2)


@contextmanager
def opened(browser, root, query="?plot=off", viewport=LAPTOP):
    """A page that must raise no error, and ask for nothing outside the release."""
    problems, asked = [], []
    with browser.new_context(viewport=viewport) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{root}/index.html{query}")
        yield page
        assert page.locator("body script, [onerror]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert problems == []
    assert [url for url in asked if not url.startswith((f"{root}/", "data:", "blob:"))] == []


def lists(page, catalog, condition, skipped=0):
    query = f"SELECT name FROM galaxy_summary WHERE {condition} LIMIT {PAGE} OFFSET {skipped}"
    names = [name for (name,) in rows(catalog, query)]
    assert names
    expect(page.locator("#results [data-galaxy] .name, #results td a")).to_have_text(names)


def enter(page, name, text):
    page.locator(f'[name="{name}"]').fill(str(text))
    page.keyboard.press("Enter")


def pages_of(release):
    """Each galaxy's page, by its ID, with its missing values as (reason,)."""
    keys, pages = [column.name for column in SUMMARY_COLUMNS], {}
    for path in (release / "site" / "galaxies").iterdir():
        chunk = json.loads(literal_eval(path.read_text().partition(",")[2].removesuffix(");\n")))
        for page in chunk["pages"]:
            shown = [each if isinstance(each, str) else (chunk["reasons"][each],) for each in page["values"]]
            pages[int(shown[0])] = page | {"values": dict(zip(keys, shown, strict=True))}
    return pages


def test_a_colleague_searches_cuts_sorts_and_pages(browser, held, release):
    with opened(browser, release.as_uri()) as page:
        lists(page, held, "true ORDER BY galaxy_id")
        assert page.title().startswith(TITLE)
        expect(page.locator(".tiles .simulated")).to_have_count(PAGE)
        expect(page.locator(".tiles .absent")).to_have_count(2)
        pictures_load(page)
        for text, galaxy in ((OBJID, BY_ID), ("LEGACY:99_1", BY_ID), ("</script>", ODD)):
            enter(page, "name", text)
            lists(page, held, f"galaxy_id = {galaxy}")
            enter(page, "name", OBJID - 1)
            expect(page.locator(".empty")).to_be_visible()
        page.get_by_text("Clear all").click()

        centre = SkyCoord(*rows(held, "SELECT ra, dec FROM galaxy WHERE galaxy_id = 7")[0], unit="deg")
        page.get_by_text("Cone").click()
        enter(page, "cone", centre.to_string("hmsdms", sep=":"))
        lists(page, held, "galaxy_id = 7")
        enter(page, "cone", centre.to_string(precision=6))
        enter(page, "radius", 1200)
        within = f"separation_arcsec(ra, dec, {centre.ra.deg}, {centre.dec.deg}) <= 1200 * 60"
        assert 1 < value(held, f"SELECT count(*) FROM galaxy WHERE {within}") < PAGE
        lists(page, held, f"{within} ORDER BY galaxy_id")
        enter(page, "cone", "12 95")
        expect(page.locator(".alert")).to_contain_text("Cannot read the position")
        page.get_by_text("Clear all").click()

        page.locator("#range-column").select_option("q")
        page.get_by_role("button", name="Add").click()
        enter(page, "min.q", least := value(held, "SELECT q FROM galaxy_summary WHERE galaxy_id = 7"))
        lists(page, held, f"q >= {least}::real ORDER BY galaxy_id")
        page.get_by_text("Clear all").click()

        page.get_by_label("As a table").check()
        for order in ("", "DESC"):
            page.get_by_role("button", name="Sérsic n", exact=True).click()
            lists(page, held, by_index := f"true ORDER BY sersic_n {order} NULLS LAST, galaxy_id")
        page.keyboard.press("n")
        lists(page, held, by_index, skipped=PAGE)
        page.locator("tbody a").nth(-2).click()
        expect(page.locator("#galaxy .pager")).to_contain_text(f"{COUNT - 1} / {COUNT}")
        page.keyboard.press("n")
        expect(page.locator("#galaxy .pager")).to_contain_text(f"{COUNT} / {COUNT}")
        page.get_by_text("All galaxies").click()
        lists(page, held, by_index, skipped=PAGE)
        page.locator("[name=sort]").select_option("objid")
        expect(page.locator("tbody td").nth(1)).to_have_text(str(OBJID))
        page.go_back()
        lists(page, held, by_index, skipped=PAGE)

        kind = value(held, "SELECT mode() WITHIN GROUP (ORDER BY hubble_type) FROM galaxy_summary")
        page.goto(f"{release.as_uri()}/index.html?plot=off&usable=1&is.hubble_type={kind}")
        lists(page, held, f"hubble_type = '{kind}' AND usable(flags) ORDER BY galaxy_id")
        page.get_by_text("Files", exact=True).click()
        linked = page.locator(".files a").evaluate_all("links => links.map((link) => link.getAttribute('href'))")
        assert {"./ReadMe", "./galaxies.fits"} <= set(linked)
        assert all((release / name).is_file() for name in linked)


def test_the_plot_selects_and_opens_galaxies_and_back_returns(browser, held, release):
    with opened(browser, release.as_uri(), "?x=ra&y=dec&xlog=1") as page:
        expect(page.locator("#plot .point")).to_have_count(COUNT)
        ((west, cut, south, north),) = rows(held, "SELECT min(ra), avg(ra), min(dec), max(dec) FROM galaxy")
        corners = [(west - 1, south - 1), (cut, south - 1), (cut, north + 1), (west - 1, north + 1)]
        drag(page, [on_plot(page, *corner) for corner in corners])
        lists(page, held, inside := f"ra < {cut} ORDER BY galaxy_id")
        expect(page.locator("#plot .js-line")).to_have_count(1)

        shown = "SELECT ra, dec, sersic_n, sersic_n_err FROM galaxy_summary WHERE galaxy_id = %s"
        ((ra, dec, index, error),) = rows(held, shown, ODD)
        page.mouse.move(*on_plot(page, ra, dec))
        expect(page.locator("#peek")).to_be_visible()
        page.mouse.click(*on_plot(page, ra, dec))
        expect(page.locator("#galaxy h1")).to_have_text(f"{ODD_NAME} SIMULATED")
        assert page.url.endswith(f"&galaxy={ODD}")
        line = page.locator(".values div", has=page.get_by_text("Sérsic n", exact=True))
        printed = [float(part) for part in line.locator("dd").first.inner_text().split("±")]
        assert printed == pytest.approx([index, error], abs=error / 20)  # two figures of the error
        page.get_by_label("Explain each value").check()
        expect(line).to_contain_text(next(c.description.meaning for c in SUMMARY_COLUMNS if c.name == "sersic_n"))
        expect(page.locator(".profile .point").first).to_be_visible()
        pictures_load(page)
        page.go_back()
        lists(page, held, inside)


def test_a_galaxys_address_opens_on_a_phone_from_a_folder_of_a_web_server(browser, release, tmp_path):
    shutil.copytree(release, tmp_path / "people" / "dr1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}/people/dr1"
        with opened(browser, root, f"?galaxy={BLENDED}", viewport={"width": 360, "height": 740}) as page:
            expect(page.locator(".flags")).to_contain_text(MorphFlag.BLENDED.meaning)
            expect(page.locator(".gaps")).to_contain_text("flagged BLENDED")
            page.get_by_label("Next galaxy").click()
            expect(page.locator(".gaps")).to_contain_text("Measuring it failed.")
            expect(page.locator("#galaxy .frame")).to_contain_text("No picture")
        server.shutdown()


def test_a_page_lacks_what_the_summary_lacks_and_for_the_same_reasons(held, release):
    pages, names = pages_of(release), [column.name for column in SUMMARY_COLUMNS]
    for galaxy, name, *values in rows(held, "SELECT galaxy_id, name, s.* FROM galaxy_summary s"):
        shown = pages[galaxy]["values"]
        missing = [key for key, own in zip(names, values, strict=True) if own is None]
        assert [key for key in names if isinstance(shown[key], tuple)] == missing
        asked = [key for key in missing if not key.endswith("_err")][galaxy % 3 :: 3]  # each takes milliseconds
        for key, reason in rows(held, "SELECT key, why_null(%s, key) FROM unnest(%s::text[]) key", name, asked):
            (told,) = shown[key]
            if isinstance(told, list):
                assert set(told) <= set(re.findall(r"(?m)^(\w+):", reason)) & dict(pages[galaxy]["flags"]).keys()
            assert told and (isinstance(told, list) or reason.startswith(told.removesuffix(".")))
    assert value(held, "SELECT count(*) FROM current_isophotes WHERE galaxy_id = %s AND mu > 0", BLENDED)
    assert pages[ODD]["colours"] and not pages[BLENDED]["colours"]
    assert pages[BLENDED]["profile"] == "It has no light profile that can be trusted."

    trace = next(each for each in pages[ODD]["profile"]["data"] if each["name"] == "r")
    rings = "SELECT sma_arcsec, mu FROM current_isophotes WHERE galaxy_id = %s AND band = 'r' ORDER BY ring LIMIT 5"
    for axis, stored in zip("xy", zip(*rows(held, rings, ODD), strict=True), strict=True):
        assert trace[axis][:5] == pytest.approx(stored, rel=1e-4)


def test_its_pictures_are_the_explorers_and_it_holds_no_path(held, release):
    with Explorer(held, port=0) as explorer, Client(explorer) as client:
        client.get(explorer.url)
        for side, query in ((144, ""), (432, "?large=1")):
            picture = release / "site" / "pictures" / "0" / f"{ODD - 1}-{side}.jpg"
            assert picture.read_bytes() == client.get(f"/galaxy/{ODD}/colour.jpg{query}").content
    assert str(held.home) in value(held, "SELECT min(reason) FROM failure")
    for path in (release / "index.html", *release.glob("site/**/*.*")):
        assert re.fullmatch(r"[\w-]+\.(html|css|js|jpg)", path.name)
        assert str(held.home.parent).encode() not in path.read_bytes()
