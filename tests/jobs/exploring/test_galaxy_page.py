"""A galaxy's page in a browser: what it says and draws, and what goes along to the next one."""

import io
import re
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect
from scipy.ndimage import convolve

from benchmarks.stand_in import StandIn
from ingest.store import store_galaxies
from jobs.api import Explorer, classify, ingest_files, measure
from morphology.preparation.flags import MorphFlag
from morphology.shapelets.flags import ShapeletFlag
from tests.galaxies import blob, new_galaxy
from tests.ingest.sdss.support import ingest
from tests.jobs.exploring.driving import on_plot, pictures_load, shows, tab, visit
from tests.jobs.reporting.pages import MARKUP
from tests.shared_data import DATA, needs_data
from tests.support import rows, value

NUCLEATED, PAIR, SHIFTED, FLAGGED = 1, 2, 3, 4
APART_PIX = 17
SCREENS = ((1024, 768), (768, 1024), (1366, 650))
# Those of some elements that are not wholly on the screen, or whose words do not fit in them.
CUT_OFF = """(elements) => elements.filter((each) => {
    const { left, right, top, bottom } = each.getBoundingClientRect();
    return left < 0 || top < 0 || right > innerWidth || bottom > innerHeight || each.scrollWidth > each.clientWidth + 1;
}).map((each) => each.outerHTML)"""


@pytest.fixture(scope="module")
def odd(new_catalog, browser):
    """A catalog of galaxies that were each made to show one thing, and a page on it."""
    disc, y_and_x = blob(0, side=81), np.indices((81, 81)) - 40
    sharp = 60 * np.exp(-np.hypot(*y_and_x) / 5) + 1200 * ~y_and_x.any(axis=0)
    nucleated = convolve(sharp, disc.psf / disc.psf.sum()) + np.random.default_rng(0).normal(size=sharp.shape)
    neighbour = 150 * np.exp(-np.hypot(y_and_x[0], y_and_x[1] - APART_PIX) / 2.5)
    bands = {
        NUCLEATED: [replace(disc, image=np.float32(nucleated))],
        PAIR: [replace(disc, image=disc.image + np.float32(neighbour))],
        SHIFTED: [replace(disc, band="g", image=np.roll(disc.image, (1, 2), (0, 1))), disc, replace(disc, band="i")],
        FLAGGED: [blob(1, "g"), blob(1, "r")],
    }
    with new_catalog() as catalog:
        store_galaxies(catalog, [replace(new_galaxy(seed), bands=tuple(own)) for seed, own in bands.items()], "test")
        measure(catalog, workers=1)
        with Explorer(catalog, port=0) as explorer, visit(browser, explorer) as context, tab(context, explorer) as page:
            yield catalog, page


def picture(page, name):
    """Red, green and blue of the picture with this alternative text, with its top row first."""
    source = page.get_by_alt_text(name, exact=True).get_attribute("src")
    return np.asarray(PIL.Image.open(io.BytesIO(page.request.get(source).body())).convert("RGB"), float)


def beside(page, label):
    return page.locator(f'dt:text-is("{label}") + dd')


def test_a_point_opens_its_galaxy_with_everything_known_of_it(sky, page):
    query = "SELECT galaxy_id, c1, q, lotz_gini, hubble_type, d4000 FROM galaxy_summary WHERE galaxy_id = 2"
    ((galaxy_id, c1, q, gini, hubble_type, d4000),) = rows(sky, query)
    page.goto("/gallery?x=c1&y=q&max.galaxy_id=4")
    expect(page.locator("#plot .point")).to_have_count(4)
    page.mouse.move(*on_plot(page, c1, q))
    expect(page.locator("#peek")).to_have_attribute("src", f"/galaxy/{galaxy_id}/colour.jpg")
    page.mouse.click(*on_plot(page, c1, q))

    expect(page.locator("h1")).to_contain_text(MARKUP)
    for label, text in {"Gini (Lotz)": f"{gini:.3f}", "Hubble type": hubble_type, "Dₙ4000": f"{d4000:.2f}"}.items():
        expect(page.locator(f'dt:text-is("{label}") + dd')).to_contain_text(text)
    expect(page.locator("#profile .legendtext")).to_contain_text(["Measured", "2D Sérsic fit", "All components"])
    page.locator("#isophotes").scroll_into_view_if_needed()
    expect(page.get_by_role("img", name="Ellipticity").locator(".legendtext")).to_contain_text(["Fitted", "Held"])
    name = value(sky, "SELECT name FROM galaxy WHERE galaxy_id = 2")
    nearest = [each for (each,) in rows(sky, "SELECT name FROM similar_galaxies(%s, 20)", name)]
    expect(page.locator("#similar .name")).to_have_text(nearest)
    expect(page.locator(".maps img")).to_have_count(8)
    pictures_load(page)

    image = page.get_by_alt_text("Image", exact=True)
    stretched = page.request.get(image.get_attribute("src")).body()
    page.get_by_label("linear").check()
    assert page.request.get(image.get_attribute("src")).body() != stretched
    page.get_by_alt_text("Shapelets").click()
    expect(page.locator("#enlarged")).to_have_attribute("src", re.compile("shapelets.*stretch=linear"))
    page.get_by_role("link", name="u", exact=True).click()
    expect(image).to_have_attribute("src", re.compile("band=u.*stretch=linear"))
    for (meaning,) in rows(
        sky, "SELECT meaning FROM flag, current_morphometry WHERE galaxy_id = 2 AND band = 'u' AND flags & value > 0"
    ):
        expect(page.locator(".flags")).to_contain_text(meaning)


def test_the_band_map_and_selection_go_along_to_the_next_galaxy_and_to_a_similar_one(sky, page):
    def arrives(galaxy_id):
        expect(page.locator("#enlarged")).to_have_attribute(
            "src", re.compile(f"/{galaxy_id}/mask.png.band=g&stretch=linear")
        )

    page.goto("/galaxy/3?min.galaxy_id=3&band=g&plot=off")
    page.get_by_label("linear").check()
    page.keyboard.press("5")  # the keys work on after a stretch is chosen
    arrives(3)
    page.keyboard.press("n")
    arrives(4)
    similar = page.locator("#similar a").first
    galaxy_id = re.search(r"/galaxy/(\d+)", similar.get_attribute("href"))[1]
    similar.click()
    arrives(galaxy_id)
    page.keyboard.press("g")
    shows(page, sky, "galaxy_id >= 3 ORDER BY galaxy_id")


def test_a_key_means_one_map_and_maps_follow_measure(odd):
    catalog, page = odd
    store_galaxies(catalog, [new_galaxy(5)], "test")
    page.goto("/galaxy/5?band=g")  # which it lacks
    expect(page.get_by_text("measured just now")).to_be_visible()
    expect(page.get_by_alt_text("Shapelets")).to_have_count(0)
    page.keyboard.press("5")
    expect(page.locator(".large figcaption")).to_contain_text("Mask")
    measure(catalog, workers=1)  # into the same runs
    page.reload()
    expect(page.locator(".maps img")).to_have_count(8)
    expect(page.locator(".large figcaption")).to_contain_text("Mask")
    pictures_load(page)


def test_a_voided_value_is_grey_beside_its_flag_and_ruled_out_is_the_gallerys_word(odd):
    catalog, page = odd
    own = f"input_id = {FLAGGED} AND band = "
    rows(catalog, f"UPDATE morphometry SET flags = {MorphFlag.FIT_AT_BOUND.value} WHERE {own} 'r'")
    rows(catalog, f"UPDATE morphometry SET flags = {MorphFlag.LOW_SNR.value} WHERE {own} 'g'")
    rows(catalog, f"UPDATE shapelets SET flags = {ShapeletFlag.POOR_FIT.value} WHERE {own} 'r'")
    page.goto(f"/galaxy/{FLAGGED}?usable=1")
    index, ratio = beside(page, "Sérsic n"), beside(page, "Axis ratio")
    expect(index.get_by_role("link")).to_have_text(["FIT_AT_BOUND"])
    expect(ratio.get_by_role("link")).to_have_count(0)
    stored = value(catalog, f"SELECT sersic_n FROM morphometry WHERE {own} 'r'")
    assert float(index.inner_text().split()[0]) == pytest.approx(stored, abs=0.01)
    expect(index.locator("span")).to_have_css("color", "rgb(124, 134, 150)")

    expect(page.locator(".flags")).to_contain_text("POOR_FIT")
    expect(page.locator(".flags")).not_to_contain_text(re.compile("default samples", re.IGNORECASE))
    expect(page.get_by_label("The selection")).to_be_visible()

    rows(catalog, f"UPDATE morphometry SET flags = {MorphFlag.EDGE.value} WHERE {own} 'r'")
    page.get_by_role("link", name="g", exact=True).click()
    expect(page.locator(".flags")).to_contain_text(re.compile("ruled out .* by EDGE in its main.*LOW_SNR", re.DOTALL))
    expect(page.get_by_label("The selection")).to_have_count(0)


def test_a_nucleus_has_its_own_curve(odd):
    catalog, page = odd
    assert value(catalog, f"SELECT best_model FROM components WHERE input_id = {NUCLEATED}") == "disc+nucleus"
    page.goto(f"/galaxy/{NUCLEATED}")
    expect(page.locator("#profile .legendtext")).to_contain_text(["All components", "Disc", "Nucleus"])
    expect(page.locator("#profile")).not_to_contain_text("Bulge")


def test_a_fitted_neighbour_is_in_the_model(odd):
    catalog, page = odd
    assert value(catalog, f"SELECT neighbours_fitted FROM components WHERE input_id = {PAIR}") == 1
    page.goto(f"/galaxy/{PAIR}")
    image, model = (picture(page, name)[..., 0] for name in ("Image", "Components"))
    of_neighbour = (image > 150) & (np.arange(len(image)) > 0.7 * len(image))
    assert of_neighbour.sum() > 500
    assert model[of_neighbour].mean() == pytest.approx(image[of_neighbour].mean(), rel=0.03)


def test_a_band_that_was_cut_two_pixels_off_is_aligned_in_the_colour_picture(odd):
    _, page = odd
    page.goto(f"/galaxy/{SHIFTED}?zoom=1")
    colours = picture(page, "In colour")
    red, _, blue = (np.argwhere(each > 0.6 * each.max()).mean(axis=0) for each in np.moveaxis(colours, -1, 0))
    pixel = len(colours) * 0.4 / float(page.locator("#width").inner_text())
    assert np.hypot(*(red - blue)) < 0.25 * pixel


@pytest.mark.parametrize(
    ("address", "needed"),
    [
        ("/label?source=me", "#desk img, .choices h1, .choices button, #undo"),
        (f"/galaxy/{PAIR}/mask", "#easel, #undo, #store, #discard"),
        (f"/galaxy/{PAIR}", ".maps .frame, .maps figcaption"),
    ],
    ids=["label", "mask", "galaxy"],
)
def test_a_small_screen_shows_all_that_is_needed(odd, address, needed):
    _, page = odd
    page.goto(address)
    expect(page.locator("#desk:visible, #values table, #nearest .note")).to_be_visible()
    for table in page.locator("#values table").all():  # as for a galaxy with many flags
        table.evaluate("(table) => table.style.height = '700px'")
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator(needed).evaluate_all(CUT_OFF) == [], width
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@needs_data
def test_jwsts_galaxies_are_not_all_blue(odd):
    catalog, page = odd
    ingest_files(catalog, DATA / "jwst_bands/images.csv")
    for name in ("40", "13347"):  # at z = 0.64 and 0.77
        galaxy_id = value(catalog, "SELECT galaxy_id FROM galaxy WHERE name = %s", name)
        page.goto(f"/label?source=me&galaxy={galaxy_id}")
        expect(page.locator("#name")).to_have_text(name)
        red, _, blue = picture(page, "Its centre").mean(axis=(0, 1))
        assert 0.9 < red / blue < 2


@needs_data
def test_a_galaxy_from_sdss_is_found_shown_and_labelled(odd):
    catalog, page = odd
    with StandIn():
        ingest(catalog, limit=1)
    query = "SELECT objid, s.redshift, u_r, s.label FROM galaxy_summary s WHERE objid IS NOT NULL"
    ((objid, redshift, u_r, label),) = rows(catalog, query)
    measure(catalog, galaxies=[str(objid)], workers=1)
    classify(catalog, "hubble")
    page.goto(f"/gallery?name={objid}&plot=off")
    page.locator("#results .tiles a").click()
    expect(page.locator("h1")).to_contain_text(re.compile(f"{objid}.*z = {redshift:.4f}"))
    expect(page.get_by_text("north is up")).to_be_visible()
    assert float(beside(page, "u − r [mag]").inner_text().split()[0]) == pytest.approx(u_r, abs=0.01)
    expect(beside(page, "Labelled by gz1")).to_have_text(label)
    expect(page.locator(".maps img")).to_have_count(8)
    pictures_load(page)
    page.evaluate("localStorage.source = 'me'")
    page.keyboard.press("l")
    expect(page.locator("#name")).to_have_text(str(objid))
    page.keyboard.press("m")  # a label, and not a letter of the source's name
    expect(page.locator("#progress")).to_have_text("1 labelled, 0 to go")
    assert rows(catalog, query)[0][-1] == "merger"
