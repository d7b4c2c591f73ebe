"""Driving the explorer in a real browser."""

from contextlib import contextmanager

from playwright.sync_api import expect

from benchmarks.browser import LAPTOP
from tests.support import rows

PATIENCE_MS = 120_000  # only so that a broken test ends
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def visit(browser, explorer):
    """A browser's context that has the explorer's cookie."""
    with browser.new_context(viewport=LAPTOP, base_url=explorer.url) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.request.get(explorer.url)
        yield context


@contextmanager
def tab(context, explorer):
    """A page that must raise no error, break no rule of the content policy, and ask nothing of another server."""
    problems, asked, page = [], [], context.new_page()
    page.on("pageerror", problems.append)
    page.on(
        "console", lambda said: said.type == "error" and "status of 40" not in said.text and problems.append(said.text)
    )
    page.on("request", lambda request: asked.append(request.url))
    yield page
    assert page.locator("body script, [onerror]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.close()
    assert problems == []
    assert [url for url in asked if not url.startswith((f"http://127.0.0.1:{explorer.port}/", "data:", "blob:"))] == []


def shows(page, sky, condition):
    """Wait until the gallery holds the galaxies that SQL gives."""
    names = [name for (name,) in rows(sky, f"SELECT name FROM galaxy_summary WHERE {condition}")]
    assert names
    expect(page.locator("#results .name")).to_have_text(names)


def pictures_load(page):
    page.wait_for_function("() => [...document.querySelectorAll('.frame img')].every((each) => each.naturalWidth)")


def drag(page, points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=3)
    page.mouse.up()


def on_plot(page, x, y):
    """Where a point of the plot is on the screen."""
    return page.evaluate(
        """([x, y]) => {
            const plot = document.querySelector("#plot"), { xaxis, yaxis } = plot._fullLayout;
            const box = plot.getBoundingClientRect();
            return [box.x + xaxis._offset + xaxis.d2p(x), box.y + yaxis._offset + yaxis.d2p(y)];
        }""",
        [x, y],
    )


def exported(page):
    """The galaxies in the gallery's CSV file."""
    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).click()
    return [int(line.split(",")[0]) for line in download.value.path().read_text().splitlines()[1:]]
