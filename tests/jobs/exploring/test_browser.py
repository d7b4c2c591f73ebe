"""Each feature, driven in a real browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from catalog.models.labels import read_types
from tests.jobs.exploring.driving import drag, on_plot, pictures_load, shows, tab
from tests.jobs.reporting.pages import MARKUP
from tests.support import rows, value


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
    page.get_by_label("Stretch").select_option("linear")
    assert page.request.get(image.get_attribute("src")).body() != stretched
    page.get_by_alt_text("Shapelets").click()
    expect(page.locator("#enlarged")).to_have_attribute("src", re.compile("shapelets.*stretch=linear"))
    page.get_by_role("link", name="u", exact=True).click()
    expect(image).to_have_attribute("src", re.compile("band=u.*stretch=linear"))
    for (meaning,) in rows(
        sky, "SELECT meaning FROM flag, current_morphometry WHERE galaxy_id = 2 AND band = 'u' AND flags & value > 0"
    ):
        expect(page.locator(".flags")).to_contain_text(meaning)


def labels(sky, source):
    return rows(sky, "SELECT galaxy_id, label, t_type FROM visual_label WHERE source = %s ORDER BY 1", source)


def settled(page, count):
    expect(page.locator("#progress")).to_have_text(re.compile(rf"^{count} labelled, \d+ to go$"))


def test_labels_are_typed_undone_and_read_by_fits(sky, page):
    source = "z<b>é"
    page.goto("/gallery?min.galaxy_id=1&max.galaxy_id=5&plot=off")
    shows(page, sky, "galaxy_id <= 5 ORDER BY galaxy_id")
    page.keyboard.press("l")
    page.wait_for_url("**/label?*")
    page.get_by_label("Store as source").fill(source)
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_contain_text(MARKUP)
    pictures_load(page)
    page.keyboard.type("1n57")
    settled(page, 3)
    assert labels(sky, source) == [(1, "elliptical", -5), (3, "spiral", 5), (4, "irregular", 10)]
    expect(page.locator("#notice")).to_contain_text("galaxy_summary shows the first of this galaxy's sources")

    page.keyboard.type("zz2")
    settled(page, 2)
    assert labels(sky, source) == [(1, "elliptical", -5), (3, "lenticular", -2)]
    page.keyboard.type("s3")
    settled(page, 4)
    expect(page.locator("#idle")).to_contain_text("No galaxy here is left")
    with sky.engine.connect() as connection:
        inputs = np.ravel(rows(sky, "SELECT input_id FROM galaxy WHERE galaxy_id <= 5 ORDER BY galaxy_id"))
        np.testing.assert_equal(read_types(connection, source, inputs), [0, np.nan, 0, 1, 1])
    page.reload()
    expect(page.locator("#name")).to_have_attribute("href", "/galaxy/2")


def test_doubtful_galaxies_come_first(sky, page):
    typed = "FROM classes c JOIN galaxy_summary s USING (galaxy_id) WHERE kind = 'hubble'"
    page.goto("/label?source=zz&order=unsure")
    expect(page.locator("#name")).to_have_text(value(sky, f"SELECT c.name {typed} ORDER BY probability LIMIT 1"))

    surest, kind = rows(sky, f"SELECT galaxy_id, class_name {typed} AND galaxy_id > 1 ORDER BY probability DESC, 1")[0]
    wrong = "spiral" if kind == "early" else "elliptical"
    rows(sky, "INSERT INTO visual_label (galaxy_id, source, label) VALUES (%s, 'b', %s)", surest, wrong)
    try:
        page.get_by_label("Order").select_option("disagree")
        expect(page.locator("#name")).to_have_attribute("href", f"/galaxy/{surest}")
        expect(page.locator("#guess")).to_be_empty()
        page.keyboard.press("h")
        expect(page.locator("#guess")).to_contain_text(f"Label: {wrong}")
    finally:
        rows(sky, "DELETE FROM visual_label WHERE source = 'b'")


def test_two_tabs_never_overwrite_each_other_unawares(sky, context, explorer, page):
    with tab(context, explorer) as other:
        for each in (page, other):
            each.goto("/label?source=zzz&min.galaxy_id=7")
            expect(each.locator("#name")).to_have_attribute("href", "/galaxy/7")
        page.keyboard.press("1")
        settled(page, 1)
        other.keyboard.press("5")
        expect(other.locator("#notice")).to_contain_text("changed elsewhere, to E")
        expect(other.locator("#name")).to_have_attribute("href", "/galaxy/7")
        assert labels(sky, "zzz") == [(7, "elliptical", -5)]
        other.keyboard.press("5")
        settled(other, 1)
    page.keyboard.press("z")
    expect(page.locator("#notice")).to_contain_text("changed elsewhere, to Sc")
    assert labels(sky, "zzz") == [(7, "spiral", 5)]


def test_a_mask_is_painted_previewed_discarded_and_kept(sky, page):
    galaxy_id = value(
        sky, "SELECT galaxy_id FROM galaxy_summary WHERE flags = 0 AND q > 0.6 ORDER BY rp_arcsec DESC LIMIT 1"
    )
    query = f"""
        SELECT input_id, s.name, masked_share, hubble_t FROM galaxy_summary s JOIN galaxy USING (galaxy_id)
        WHERE galaxy_id = {galaxy_id}
    """
    ((first_input, name, share, _),) = rows(sky, query)
    changed = page.locator("[data-column=masked_share] .changed")

    def paint_north_east():
        expect(page.locator("#values table")).to_be_visible()
        box = page.locator("#easel").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        drag(page, [(x - 90, y - 50), (x - 50, y - 90)])
        expect(changed).to_be_visible()

    page.goto(f"/galaxy/{galaxy_id}/mask")
    paint_north_east()
    page.keyboard.press("z")
    expect(changed).to_have_count(0)
    for key in [*["ArrowDown"] * 3, " "]:
        page.keyboard.press(key)
    expect(changed).to_be_visible()
    page.get_by_role("link", name="Discard").click()
    page.wait_for_url(f"**/galaxy/{galaxy_id}")
    assert rows(sky, query)[0][0] == first_input

    page.keyboard.press("r")
    paint_north_east()
    page.reload()
    previewed = float(changed.inner_text())
    page.get_by_role("button", name="Keep the repair").click()
    expect(page.get_by_text("Its mask has been repaired.")).to_be_visible()
    ((new_input, _, new_share, hubble_t),) = rows(sky, query)
    assert new_input != first_input
    assert share < new_share == pytest.approx(previewed, rel=0.01)  # shown to three figures
    assert hubble_t is not None

    (band,) = (each for each in sky.images(name).bands if each.hide is not None)
    east, north = band.to_sky @ (np.argwhere(band.hide).mean(axis=0)[::-1] - band.position_pix)
    assert east > 0
    assert north == pytest.approx(east, rel=0.3)
