import pytest

from benchmarks.browser import chromium
from tests.jobs.reporting.pages import FORMULA, MARKUP


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)


def test_the_report_loads_alone_and_names_stay_text(page, sky_report):
    problems, requests = [], []
    for event in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(sky_report.as_uri())

    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [sky_report.as_uri()]
    images = page.evaluate("[...document.images].map(image => [image.src.slice(0, 11), image.naturalWidth > 0])")
    assert len(images) > 100
    assert set(map(tuple, images)) == {("data:image/", True)}
    assert page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    assert page.title() == "morphcat report (simulated galaxies)"
    assert page.locator("script, [onerror]").count() == 0
    text = page.inner_text("body")
    for name in (f"run {MARKUP}{FORMULA}", f"source {MARKUP}", f"label {MARKUP}{FORMULA}"):
        assert name in text
    assert page.locator(".named", has_text=MARKUP).count() > 20

    page.locator("footer").scroll_into_view_if_needed()
    banner = page.get_by_text("SIMULATED GALAXIES.")
    assert banner.bounding_box()["y"] == pytest.approx(0, abs=1)
