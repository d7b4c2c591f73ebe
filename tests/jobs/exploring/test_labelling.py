"""Labelling in a browser: no label is lost, or given to a galaxy unseen."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from catalog.models.labels import read_types
from jobs.api import Explorer, remove_labels
from tests.jobs.exploring.conftest import Client
from tests.jobs.exploring.driving import pictures_load, shows, tab
from tests.jobs.reporting.pages import MARKUP
from tests.support import rows, value

QUEUE = "/label?source=zz&min.galaxy_id=7"
RESTARTED = {"status": 403, "body": "Refused."}  # what an explorer with a new token answers


@pytest.fixture(autouse=True)
def _leave_no_label(sky):
    yield
    rows(sky, "DELETE FROM visual_label WHERE source NOT IN ('simulated', 'a<i>')")


def labels(sky, source="zz"):
    return dict(rows(sky, "SELECT galaxy_id, original FROM visual_label WHERE source = %s", source))


def showing(page, galaxy_id, labelled=r"\d+"):
    """Wait until all is stored, and this galaxy is on show."""
    expect(page.locator("#progress")).to_have_text(re.compile(rf"^{labelled} labelled, \d+ to go$"))
    if galaxy_id:
        expect(page.locator("#name")).to_have_attribute("href", f"/galaxy/{galaxy_id}")


def start(page, address=QUEUE, galaxy_id=7):
    page.goto(address)
    showing(page, galaxy_id)


def test_labels_are_typed_undone_and_read_by_fits(sky, page):
    source = "z<b>é"
    page.goto("/gallery?min.galaxy_id=1&max.galaxy_id=5&plot=off")
    shows(page, sky, "galaxy_id <= 5 ORDER BY galaxy_id")
    page.evaluate("localStorage.clear()")
    page.keyboard.press("l")
    expect(page.get_by_label("Store as source")).to_be_focused()
    page.keyboard.type(f"{source}\n")
    expect(page.locator("#name")).to_contain_text(MARKUP)
    pictures_load(page)
    page.keyboard.type("1n57")
    showing(page, 5, labelled=3)
    stored = "SELECT galaxy_id, label, t_type FROM visual_label WHERE source = %s ORDER BY 1"
    assert rows(sky, stored, source) == [(1, "elliptical", -5), (3, "spiral", 5), (4, "irregular", 10)]
    expect(page.locator("#notice")).to_contain_text("galaxy_summary shows the label by simulated")

    page.keyboard.type("zz2")
    showing(page, 4, labelled=2)
    assert rows(sky, stored, source) == [(1, "elliptical", -5), (3, "lenticular", -2)]
    page.keyboard.type("s3")
    showing(page, None, labelled=4)
    expect(page.locator("#idle")).to_contain_text("No galaxy here is left")
    with sky.engine.connect() as connection:
        inputs = np.ravel(rows(sky, "SELECT input_id FROM galaxy WHERE galaxy_id <= 5 ORDER BY galaxy_id"))
        np.testing.assert_equal(read_types(connection, source, inputs), [0, np.nan, 0, 1, 1])
    page.reload()
    showing(page, 2, labelled=4)


def test_doubtful_galaxies_come_first(sky, page):
    typed = "FROM classes c JOIN galaxy_summary s USING (galaxy_id) WHERE kind = 'hubble'"
    page.goto("/label?source=zz&order=unsure")
    expect(page.locator("#name")).to_have_text(value(sky, f"SELECT c.name {typed} ORDER BY probability LIMIT 1"))

    surest, kind = rows(sky, f"SELECT galaxy_id, class_name {typed} AND galaxy_id > 1 ORDER BY probability DESC, 1")[0]
    wrong = "spiral" if kind == "early" else "elliptical"
    rows(sky, "INSERT INTO visual_label (galaxy_id, source, label) VALUES (%s, 'b', %s)", surest, wrong)
    page.get_by_label("Order").select_option("disagree")
    showing(page, surest)
    expect(page.locator("#guess")).to_be_empty()
    page.keyboard.press("h")
    expect(page.locator("#guess")).to_contain_text(f"Label: {wrong}")


def test_an_undo_that_failed_is_the_next_to_be_tried(sky, page):
    start(page)
    page.keyboard.type("12")
    showing(page, 9)
    page.route("**/undo/*", lambda route: route.fulfill(**RESTARTED), times=1)
    page.keyboard.press("z")
    expect(page.locator("#notice")).to_contain_text("sim-0-00007 was not undone")
    page.keyboard.press("z")
    showing(page, 8, labelled=1)
    assert labels(sky) == {7: "E"}
    expect(page.locator("#notice")).to_be_hidden()


def test_a_late_failure_leaves_the_picture_and_is_told_until_it_is_mended(sky, page):
    def fail_after_the_next_key(route):
        page.keyboard.press("2")
        route.fulfill(**RESTARTED)

    start(page)
    page.route("**/label/7", fail_after_the_next_key, times=1)
    page.keyboard.press("1")
    showing(page, 9, labelled=1)
    page.keyboard.press("3")  # which is stored, with a note that must not hide the failure
    showing(page, 7, labelled=2)
    expect(page.locator("#notice")).to_have_text(re.compile("^sim-0-00006: E was not stored"))
    page.keyboard.press("1")
    showing(page, 10, labelled=3)
    expect(page.locator("#notice")).to_have_text(re.compile("^sim-0-00006 is stored"))
    assert labels(sky) == {7: "E", 8: "S0", 9: "Sa"}


def test_two_tabs_neither_overwrite_nor_undo_each_others_labels(sky, context, explorer, page):
    with tab(context, explorer) as other:
        for each in (page, other):
            start(each, f"{QUEUE}&max.galaxy_id=8")
        page.keyboard.type("12")
        showing(page, None, labelled=2)
        other.keyboard.type("15")  # one label that agrees, and one that does not
        expect(other.locator("#notice")).to_contain_text("set elsewhere, to S0")
        showing(other, 8, labelled=1)
        assert labels(sky) == {7: "E", 8: "S0"}
        other.keyboard.press("5")
        showing(other, None, labelled=2)

        page.keyboard.type("zz")
        showing(page, 7, labelled=0)
        expect(page.locator("#notice")).to_contain_text(re.compile("not undone.*to E.*not undone.*to Sc", re.DOTALL))
        assert labels(sky) == {7: "E", 8: "Sc"}
        other.keyboard.type("zzz")
        showing(other, 7, labelled=0)
        assert labels(sky) == {7: "E", 8: "S0"}


def test_the_box_always_names_the_source_that_labels_go_to(sky, page):
    start(page)
    box = page.get_by_label("Store as source")
    box.fill("zy")
    page.keyboard.press("Escape")
    expect(box).to_have_value("zz")
    page.keyboard.press("1")
    box.fill("zy")
    page.locator("#progress").click()
    showing(page, 7, labelled=0)
    page.keyboard.press("2")
    showing(page, 8, labelled=1)
    assert (labels(sky), labels(sky, "zy")) == ({7: "E"}, {7: "S0"})
    assert "source=zy" in page.url


def test_a_double_click_or_a_held_key_acts_once(sky, page):
    def hold(key):
        for _ in range(3):
            page.keyboard.down(key)
        page.keyboard.up(key)

    start(page)
    page.locator("[data-label=Sa]").dblclick()
    showing(page, 8, labelled=1)
    for key in ("Enter", "5", "n", "6"):  # the button still has the focus
        hold(key)
    showing(page, 12, labelled=4)
    hold("z")
    page.get_by_role("button", name="Undo").dblclick()
    showing(page, 10, labelled=3)
    assert labels(sky) == {7: "Sa", 8: "Sa", 9: "Sc"}


def test_undo_outlasts_a_reload_and_another_order(sky, page):
    start(page)
    page.keyboard.type("12")
    showing(page, 9)
    page.reload()
    showing(page, 9, labelled=2)
    page.keyboard.press("z")
    page.get_by_label("Order").select_option("unsure")
    showing(page, None, labelled=1)
    page.keyboard.press("z")
    showing(page, 7, labelled=0)
    assert labels(sky) == {}


def test_a_galaxys_label_is_changed_removed_and_put_back(sky, page):
    rows(sky, "INSERT INTO visual_label (galaxy_id, source, label, original) VALUES (3, 'zz', 'ring', 'R')")
    start(page, "/label?source=zz&galaxy=3", 3)
    page.keyboard.press("4")
    showing(page, 1, labelled=1)
    assert labels(sky) == {3: "Sb"}
    page.keyboard.press("z")
    expect(page.locator("#remove")).to_contain_text("your label, R")
    page.keyboard.press("x")
    showing(page, 1, labelled=0)
    assert labels(sky) == {}
    page.keyboard.press("z")
    showing(page, 3)
    assert rows(sky, "SELECT label, original FROM visual_label WHERE source = 'zz'") == [("ring", "R")]


def test_sources_rank_whatever_their_case_and_the_models_counts_follow(sky, page):
    for source, key in (("anna", "1"), ("Roe", "m")):
        start(page, f"/label?source={source}&galaxy=9", 9)
        page.keyboard.press(key)
        showing(page, 1, labelled=1)
    expect(page.locator("#notice")).to_contain_text("the label by anna")
    summary = "SELECT label, label_sources FROM galaxy_summary WHERE galaxy_id = 9"
    assert rows(sky, summary) == [("elliptical", "anna, Roe, simulated")]
    page.wait_for_function(
        """async () => {
            const address = "/gallery/tiles?where=EXISTS (SELECT FROM class_label WHERE source = 'Roe')";
            while (!(await (await fetch(address)).text()).includes("sim-0-00008"));
            return true;
        }"""
    )
    counted = "SELECT source, label, galaxies FROM class_label WHERE source IN ('anna', 'Roe') ORDER BY label"
    assert rows(sky, counted) == [("anna", "elliptical", 1), ("Roe", "merger", 1)]


def test_a_closing_explorer_counts_its_last_label_and_removing_the_source_forgets_its_edits(sky):
    label = {"source": "zx", "name": "sim-0-00008", "tab": "a", "key": "1", "expected": ""}
    with Explorer(sky, port=0) as explorer, Client(explorer) as client:
        client.get(explorer.url)
        client.post("/label/9", json=label).raise_for_status()
    assert rows(sky, "SELECT label, galaxies FROM class_label WHERE source = 'zx'") == [("elliptical", 1)]
    remove_labels(sky, "zx")
    assert value(sky, "SELECT count(*) FROM label_edit WHERE source = 'zx'") == 0


def test_the_source_follows_the_tab_and_not_the_gallerys_address(sky, page):
    start(page)
    page.get_by_label("Store as source").fill("zy")
    page.keyboard.press("Enter")
    showing(page, 7)
    page.keyboard.press("g")
    shows(page, sky, "galaxy_id >= 7 ORDER BY galaxy_id")
    assert "source" not in page.url
    page.keyboard.press("l")
    showing(page, 7)
    page.keyboard.press("7")
    showing(page, 8, labelled=1)
    assert (labels(sky), labels(sky, "zy")) == ({}, {7: "Irr"})


def test_a_duplicated_tab_has_its_own_undo(sky, page):
    start(page)
    page.keyboard.press("1")
    showing(page, 8, labelled=1)
    with page.expect_popup() as opened:
        page.evaluate("open(location.href)")
    showing(copy := opened.value, 8, labelled=0)
    copy.keyboard.press("5")
    showing(copy, 9, labelled=1)
    copy.close()
    page.reload()
    showing(page, 9, labelled=1)
    page.keyboard.press("z")
    showing(page, 7, labelled=0)
    assert labels(sky) == {8: "Sc"}


def test_the_count_is_of_galaxies_and_a_removed_galaxy_does_not_return(sky, page):
    for key, labelled in (("1", 1), ("2", 1), ("x", 0)):
        start(page, f"{QUEUE}&galaxy=7")
        page.keyboard.press(key)
        showing(page, 8, labelled)
    page.route("**/label/8", lambda route: route.fulfill(status=404, body="It may have been removed."))
    page.keyboard.press("1")
    expect(page.locator("#notice")).to_contain_text("was not labelled")
    page.keyboard.press("1")
    showing(page, 10, labelled=1)
