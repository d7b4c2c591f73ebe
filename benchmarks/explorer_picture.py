"""Make the manual's picture of the explorer. Run `morphcat demo`, and then `python -m benchmarks.explorer_picture`."""

from pathlib import Path

from benchmarks.browser import LAPTOP, chromium
from catalog import connect
from jobs.api import Explorer
from jobs.demo import demo_home

PICTURE = Path(__file__).parents[1] / "docs" / "explore.jpg"
_REGION = "0.5,0.27,0.5,0.42,0.55,0.54,0.63,0.57,0.72,0.52,0.76,0.42,0.73,0.32,0.65,0.27,0.57,0.25"

if __name__ == "__main__":
    with connect(demo_home()) as catalog, Explorer(catalog, port=0) as explorer, chromium() as browser:
        page = browser.new_page(viewport=LAPTOP, base_url=explorer.url)
        page.goto(explorer.url)
        page.goto(f"/gallery?x=c1&y=sigma_psi&region=c1,sigma_psi,{_REGION}&min.q=0.5&sort=rp_arcsec&descending=1")
        page.wait_for_selector("#plot[aria-busy=false]")
        page.wait_for_load_state("networkidle")
        page.screenshot(path=PICTURE, quality=82)
