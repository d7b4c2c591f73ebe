"""How long the explorer keeps its user waiting, in a real browser.

Make a catalog with `python -m benchmarks.large_catalog FOLDER --fit`, then run `python -m benchmarks.explorer FOLDER`.
Times are on the clock, with the browser, the explorer and the database sharing the machine. The explorer keeps no
thumbnails, and the browser is new for each page. The labels given are undone.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.browser import LAPTOP, chromium
from catalog import Catalog, connect
from catalog.similarity import nearest_galaxies

_FILTERS = (
    "is.hubble_type=Sb&min.c1=0.6",
    "min.sersic_n=2.5&max.u_r=2.2&usable=1&sort=sersic_re_arcsec&descending=1",
    "with=NEIGHBOUR&min.prob_barred=0.5&sort=hubble_t",
    "is.label=spiral&max.hubble_t=0&sort=d4000",
    "min.bulge_to_total=0.3&max.bulge_to_total=0.5&page=200",
)
_CONDITIONS = tuple(f"where={each}" for each in ("redshift<0.03", "prob_late>0.9 AND u_r>2.3", "c1/a3>3 AND d4000<1.5"))
_PLOTS = (("u_r", "hubble_t"), ("sersic_n", "none"), ("d4000", "label"), ("q", "gini"), ("hubble_type", "m20"))
_RARE_COLUMNS = ("sky_sigma", "sersic_1d_n", "r90_arcsec")
_THUMBNAILS = """() => {
    const images = [...document.querySelectorAll("#results img")];
    return images.length == 60 && images.every((each) => each.naturalWidth);
}"""
# From an event to the frame after a condition holds, by the page's own clock.
_WAITED = """async ([act, isDone]) => {
    const start = performance.now();
    act();
    do await new Promise(requestAnimationFrame); while (!isDone());
    return (performance.now() - start) / 1000;
}"""


@contextmanager
def serving(catalog: Catalog) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "jobs.cli", "explore", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=catalog.environment(), text=True, **pipes) as process:
        try:
            yield process.stdout.readline().strip(), psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def fresh_tab(browser: Browser, url: str) -> Iterator[Page]:
    """One with an empty cache, that has the cookie and has started its renderer."""
    with browser.new_context(viewport=LAPTOP, base_url=url) as context:
        context.set_default_timeout(300_000)
        page = context.new_page()
        page.goto(url.replace("/?", "/static/explore.css?"))
        yield page


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def waited(page: Page, act: str, is_done: str) -> float:
    return page.evaluate(f"({_WAITED})([() => {{ {act} }}, () => {is_done}])")


def page_of_thumbnails(browser: Browser, url: str, query: str) -> float:
    with fresh_tab(browser, url) as page:
        return timed(
            lambda: (page.goto(f"/gallery?plot=off&{query}", wait_until="commit"), page.wait_for_function(_THUMBNAILS))
        )


def replot(page: Page, y: str, colour: str) -> float:
    act = f"""
        const form = document.querySelector("#view");
        form.y.value = "{y}"; form.colour.value = "{colour}";
        form.y.dispatchEvent(new Event("change", {{ bubbles: true }}));
    """
    return waited(page, act, 'document.querySelector("#plot").ariaBusy == "false"')


def next_to_label(page: Page) -> tuple[float, float]:
    """Until the next galaxy's three pictures show, and until the label is stored."""
    page.wait_for_timeout(700)  # a quick look at the galaxy
    press = 'dispatchEvent.call(document.body, new KeyboardEvent("keydown", { key: "4", bubbles: true }))'
    start = time.perf_counter()
    shown = waited(page, press, '[...document.querySelectorAll("#desk img")].every((each) => each.complete)')
    page.wait_for_function('() => !document.querySelector("#progress").textContent.includes("saving")')
    return shown, time.perf_counter() - start


def say(work: str, seconds: list[float]) -> None:
    print(f"| {work} | {median(seconds):.2f} | {max(seconds):.2f} |", flush=True)


def wait_until_idle(process: psutil.Process, catalog: Catalog) -> None:
    busy = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT string_agg%'"
    while process.cpu_percent(0.5) > 5 or catalog.query(busy)[0][0]:
        pass


def main(catalog: Catalog) -> None:
    count = catalog.query("SELECT count(*) FROM galaxy")[0][0]
    typed = "SELECT name, galaxy_id FROM galaxy_summary WHERE hubble_t IS NOT NULL AND galaxy_id % 97 = 0 LIMIT 5"
    some = catalog.query(typed)
    print(f"{count:,} galaxies, at a load of {os.getloadavg()[0]:.1f}\n")
    print("| Work | Median [s] | Slowest [s] |\n|---|---|---|")
    with chromium() as browser, serving(catalog) as (url, process):
        start = time.perf_counter()
        with fresh_tab(browser, url) as page:
            page.goto("/")
            say("From the printed address to the first screen", [time.perf_counter() - start])
        wait_until_idle(process, catalog)
        say("From the printed address until the main columns are held", [time.perf_counter() - start])
        thumbnails = partial(page_of_thumbnails, browser, url)
        say("A filtered, sorted page of 60 thumbnails", list(map(thumbnails, _FILTERS)))
        say("The same, by an SQL condition", list(map(thumbnails, _CONDITIONS)))

        with fresh_tab(browser, url) as page:
            say(
                "The gallery with its plot, loading the plot library",
                [timed(lambda: (page.goto("/gallery"), page.wait_for_selector("#plot[aria-busy=false]")))],
            )
            say("A plot of every galaxy", [replot(page, *each) for each in _PLOTS])
            say("The first plot of a column that is not held", [replot(page, y, "none") for y in _RARE_COLUMNS])
            say(
                "A similarity search, for a galaxy's page",
                [timed(partial(page.request.get, f"/galaxy/{each}/similar")) for each in some["galaxy_id"]],
            )
            with catalog.engine.connect() as connection:
                say(
                    "The same, in SQL",
                    [timed(partial(nearest_galaxies, connection, name, 10)) for name in some["name"]],
                )
            say(
                "A galaxy's page, with its maps",
                [timed(partial(page.goto, f"/galaxy/{each}")) for each in some["galaxy_id"]],
            )

            queue = lambda: (page.goto("/label?source=benchmark&order=unsure"), page.wait_for_selector("#desk"))  # noqa: E731
            say("The first galaxy to label, least sure first", [timed(queue)])
            shown, stored = zip(*(next_to_label(page) for _ in range(20)), strict=True)
            say("The next galaxy to label", list(shown))
            say("Until its label is stored", list(stored))
            page.keyboard.type("z" * len(shown))
            page.get_by_text(re.compile(r"^0 labelled, [\d,]+ to go$")).wait_for()
        print(f"\nThe explorer holds {process.memory_info().rss / 1e6:.0f} MB.")


if __name__ == "__main__":
    with connect(sys.argv[1]) as large:
        main(large)
