"""How long the explorer keeps its user waiting, in a real browser.

Make a catalog with `python -m benchmarks.large_catalog FOLDER --fit`, then run `python -m benchmarks.explorer FOLDER`.
Times are on the clock, with the browser, the explorer and the database sharing the machine; CPU time is the three
together. The explorer keeps no thumbnails, and each page of them has an empty browser cache. Labels given are undone.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from statistics import median

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.browser import LAPTOP, chromium
from benchmarks.scratch import postmaster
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
_PLOTS = (("g_r", "hubble_t"), ("a3", "none"), ("log_mass", "label"), ("q", "gini"), ("hubble_type", "m20"))
_THUMBNAILS = """() => {
    const images = [...document.querySelectorAll("#results img")];
    return images.length == 60 && images.every((each) => each.naturalWidth);
}"""
_SHOWN = '() => [...document.querySelectorAll("#desk img")].every((each) => each.complete)'
_STORED = '() => !document.querySelector("#progress").textContent.includes("saving")'
_DRAWN = "#plot[aria-busy=false]"
_REPLOT = """([y, colour]) => {
    history.pushState(null, "", `?y=${y}&colour=${colour}`);
    dispatchEvent(new Event("popstate"));
}"""
_LABELS = 20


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


class Stopwatch:
    def __init__(self, catalog: Catalog) -> None:
        self.roots = psutil.Process(), postmaster(catalog)
        self.laps: list[tuple[float, float]] = []

    def cpu(self) -> float:
        total = 0.0
        for process in (each for root in self.roots for each in (root, *root.children(recursive=True))):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])  # with its children that have ended
        return total

    @contextmanager
    def lap(self) -> Iterator[None]:
        cpu, start = self.cpu(), time.perf_counter()
        yield
        self.laps.append((time.perf_counter() - start, self.cpu() - cpu))

    def say(self, work: str) -> None:
        (clock, cpu), self.laps = zip(*self.laps, strict=True), []
        print(f"| {work} | {median(clock):.2f} | {max(clock):.2f} | {median(cpu):.2f} |", flush=True)


def time_first_screen(watch: Stopwatch, browser: Browser, url: str) -> None:
    with fresh_tab(browser, url) as page:
        with watch.lap():
            page.goto("/")
        watch.say("From the printed address to the first screen, with its pictures")
        for work, part in {"From then until its types are counted": "", "And then its best models": "?rest"}.items():
            with watch.lap():
                page.wait_for_selector(f"[data-load='/bars{part}'] .bars")
            watch.say(work)


def time_thumbnails(watch: Stopwatch, browser: Browser, url: str, queries: Iterable[str]) -> None:
    for query in queries:
        with fresh_tab(browser, url) as page, watch.lap():
            page.goto(f"/gallery?plot=off&{query}", wait_until="commit")
            page.wait_for_function(_THUMBNAILS)


def time_plots(watch: Stopwatch, page: Page) -> None:
    with watch.lap():
        page.goto("/gallery")
        page.wait_for_selector(_DRAWN)
    watch.say("The gallery and its plot, with the plot library not yet cached")
    page.wait_for_selector("#classes summary")
    for work in ("A plot of every galaxy, on new columns", "The same plot again"):
        for choice in _PLOTS:
            with watch.lap():
                page.evaluate(_REPLOT, choice)
                page.wait_for_selector(_DRAWN)
        watch.say(work)


def time_galaxies(watch: Stopwatch, page: Page, catalog: Catalog) -> None:
    typed = "SELECT name, galaxy_id FROM galaxy_summary WHERE hubble_t IS NOT NULL AND galaxy_id % 97 = 0 LIMIT 5"
    some = catalog.query(typed)
    for name in some["name"]:
        with catalog.engine.connect() as connection, watch.lap():
            nearest_galaxies(connection, name, 10)
    watch.say("A similarity search")
    for galaxy_id in some["galaxy_id"]:
        with watch.lap():
            page.goto(f"/galaxy/{galaxy_id}")
            page.wait_for_selector("#similar img")
    watch.say("A galaxy's page, with its maps and similar galaxies")


def time_labelling(watch: Stopwatch, page: Page) -> None:
    with watch.lap():
        page.goto("/label?source=benchmark&order=unsure")
        page.wait_for_selector("#desk")
        page.wait_for_function(_SHOWN)
    watch.say("The first galaxy to label, least sure first")
    for work, is_done in {"The next galaxy to label": _SHOWN, "Until a label is stored": _STORED}.items():
        for _ in range(_LABELS):
            page.wait_for_timeout(700)  # a quick look at the galaxy
            with watch.lap():
                page.keyboard.press("4")
                page.wait_for_function(is_done)
        watch.say(work)
    page.keyboard.type("z" * 2 * _LABELS)
    page.get_by_text(re.compile(r"^0 labelled, [\d,]+ to go$")).wait_for()


def main(catalog: Catalog) -> None:
    watch, count = Stopwatch(catalog), catalog.query("SELECT count(*) FROM galaxy")[0][0]
    print(f"{count:,} galaxies, at a load of {os.getloadavg()[0]:.1f}\n")
    print("| Work | Median [s] | Slowest [s] | Median CPU [s] |\n|---|---|---|---|")
    with chromium() as browser, serving(catalog) as (url, process):
        time_first_screen(watch, browser, url)
        time_thumbnails(watch, browser, url, _FILTERS)
        watch.say("A filtered, sorted page of 60 thumbnails, on new columns")
        time_thumbnails(watch, browser, url, (f"{each}&max.c1=0.9" for each in _FILTERS))
        watch.say("Another, on columns that are held")
        time_thumbnails(watch, browser, url, _CONDITIONS)
        watch.say("The same, by an SQL condition")
        with fresh_tab(browser, url) as page:
            time_plots(watch, page)
            time_galaxies(watch, page, catalog)
            time_labelling(watch, page)
        print(f"\nThe explorer holds {process.memory_info().rss / 1e6:.0f} MB.")


if __name__ == "__main__":
    with connect(sys.argv[1]) as large:
        main(large)
