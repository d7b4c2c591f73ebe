"""The gallery's filters, address and layout, in a real browser."""

import re

from playwright.sync_api import expect

from jobs.exploring import browsing
from tests.jobs.exploring.conftest import COUNT
from tests.jobs.exploring.driving import exported, pictures_load, shows
from tests.support import rows


def test_the_first_screen_leads_to_a_gallery_that_filters_sorts_and_comes_back(sky, explorer, page, monkeypatch):
    page.goto(explorer.url)
    expect(page.locator("h1")).to_contain_text(f"{COUNT} galaxies")
    expect(page.get_by_text("SIMULATED galaxies, not")).to_be_visible()
    page.get_by_text("Runs and failures").click()
    expect(page.get_by_text("Measurement runs")).to_be_visible()
    assert "token" not in page.url
    pictures_load(page)
    expect(page.locator(".bars a[href*=best_model]").first).to_be_visible()
    page.locator(".bars a", has_text="spiral").click()
    shows(page, sky, "label = 'spiral' ORDER BY galaxy_id")

    page.get_by_label("Column to limit").select_option("q")
    page.get_by_role("button", name="Add").click()
    page.keyboard.type("0.5\n")
    page.locator("[name=sort]").select_option("c1")
    page.get_by_label("Descending").check()
    shows(page, sky, "label = 'spiral' AND q >= 0.5 ORDER BY c1 DESC")

    page.locator("[name=where]").fill("sersic_nn < 2")
    page.keyboard.press("Enter")
    expect(page.locator("#results [role=alert]")).to_contain_text("Perhaps you meant")
    page.locator("[name=where]").fill("sersic_n < 0")
    page.keyboard.press("Enter")
    expect(page.locator("#results")).to_contain_text("No galaxy passes")
    page.locator("[name=where]").fill("sersic_n < 2")
    page.keyboard.press("Enter")
    view = "label = 'spiral' AND q >= 0.5 AND sersic_n < 2 ORDER BY c1 DESC"
    shows(page, sky, view)

    monkeypatch.setattr(browsing, "PAGE", 3)
    page.reload()
    shows(page, sky, f"{view} LIMIT 3")
    page.keyboard.press("n")
    shows(page, sky, f"{view} LIMIT 3 OFFSET 3")
    page.go_back()
    shows(page, sky, f"{view} LIMIT 3")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    names = [name for (name,) in rows(sky, f"SELECT name FROM galaxy_summary WHERE {view}")]
    expect(page.locator("h1")).to_contain_text(names[1])
    page.wait_for_load_state()
    page.keyboard.press("n")
    expect(page.locator("h1")).to_contain_text(names[2])


def test_a_mistake_in_the_address_stays_until_it_is_removed(sky, page):
    mistakes = {"hubble_type=Sb": "no filter", "with=NOTHING": "No flag is named", "min.nothing=1": "no column"}
    page.goto(f"/gallery?plot=off&min.q=0.8&{'&'.join(mistakes)}")
    page.get_by_label("Descending").check()
    for mistake, message in mistakes.items():
        expect(page.locator("#results [role=alert]")).to_contain_text(message)
        page.get_by_role("button", name=mistake.replace("=", " = ")).click()
    shows(page, sky, "q >= 0.8 ORDER BY galaxy_id DESC")


def test_a_region_is_named_and_can_be_removed_while_the_plot_is_hidden(sky, page):
    page.goto("/gallery?plot=off&region=c1,q,0,0.6,9,0.6,9,2,0,2")
    shows(page, sky, "q > 0.6 ORDER BY galaxy_id")
    page.get_by_role("button", name="A region of c1 and q").click()
    shows(page, sky, "true ORDER BY galaxy_id")


def test_a_random_sample_is_exported_as_it_is_shown_though_the_catalog_has_changed(sky, page):
    page.goto("/gallery?plot=off&where=name <> 'random()' ORDER BY RANDOM() LIMIT 9")
    expect(page.locator("#results li")).to_have_count(9)
    links = page.locator("#results li a").evaluate_all("(links) => links.map((link) => link.pathname)")
    shown = [int(link.rpartition("/")[2]) for link in links]
    assert shown != list(range(1, 10))
    rows(sky, "UPDATE galaxy SET name = name WHERE galaxy_id = 3")
    assert exported(page) == shown


def test_the_first_click_after_typing_a_filter_acts_on_that_filter(sky, page):
    def click_slowly(target):
        """With the button down for as long as two requests take."""
        target.hover()
        page.mouse.down()
        for _ in range(2):
            page.evaluate("fetch('/gallery/tiles' + location.search).then((answer) => answer.text())")
        page.mouse.up()

    page.goto("/gallery?plot=off")
    shows(page, sky, "true ORDER BY galaxy_id")
    page.locator("[name=where]").fill("galaxy_id < 9")
    click_slowly(page.get_by_text("Export"))
    shows(page, sky, "galaxy_id < 9 ORDER BY galaxy_id")
    expect(page.get_by_role("link", name="CSV", exact=True)).to_have_attribute("href", re.compile("galaxy_id"))
    page.get_by_label("Name", exact=True).fill("sim")
    click_slowly(page.locator("#results li a").nth(3))
    page.wait_for_url("**/galaxy/4?*name=sim", wait_until="commit")


def test_back_and_clearing_the_filters_keep_the_place(sky, page, monkeypatch):
    monkeypatch.setattr(browsing, "PAGE", 18)
    page.set_viewport_size({"width": 1100, "height": 500})
    page.goto("/gallery?sort=c1&x=q&page=2")
    page.locator("[name=y]").select_option("gini")
    shows(page, sky, "true ORDER BY c1, galaxy_id OFFSET 18")
    last = page.locator("#results li a").last
    last.scroll_into_view_if_needed()
    top = page.evaluate("main.scrollTop")
    assert top > 0
    last.click()
    page.wait_for_url("**/galaxy/*y=gini", wait_until="commit")
    page.go_back()
    expect(last).to_be_focused()
    assert page.evaluate("main.scrollTop") == top

    page.get_by_label("Name", exact=True).fill("nothing")
    page.keyboard.press("Enter")
    page.get_by_text("clear them all").click()
    shows(page, sky, "true ORDER BY c1, galaxy_id LIMIT 18")
    assert page.url.endswith("/gallery?sort=c1&x=q&y=gini")
    page.go_back()
    expect(page.get_by_label("Name", exact=True)).to_have_value("nothing")
    page.go_back()
    shows(page, sky, "true ORDER BY c1, galaxy_id OFFSET 18")


def test_a_small_screen_has_the_plot_whole_names_and_sql_names_in_view(page):
    cut_off = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent)"
    for width, height in ((768, 1024), (1024, 768)):
        page.set_viewport_size({"width": width, "height": height})
        page.goto("/gallery?y=rp_arcsec&max.galaxy_id=8")
        area = page.locator("#plot .nsewdrag").bounding_box()
        assert min(area["width"], area["height"]) > 220
        expect(page.locator("#plot")).to_be_in_viewport(ratio=0.99)
        expect(page.locator("#results .frame").first).to_be_in_viewport(ratio=0.99)
        assert page.locator("#results .name, #results .type, #view > *").evaluate_all(cut_off) == []
    expect(page.locator("[name=y] :checked")).to_have_text("Petrosian radius [arcsec] · rp_arcsec")
    expect(page.locator("#classes summary").first).to_have_text("Hubble type · hubble_type")


def test_keys_work_after_a_menu_and_the_way_back_is_to_the_galaxys_page(sky, page, monkeypatch):
    monkeypatch.setattr(browsing, "PAGE", 3)
    page.goto("/gallery?plot=off")
    page.locator("[name=sort]").focus()
    page.locator("[name=sort]").dispatch_event("pointerdown")
    page.locator("[name=sort]").select_option("ra")
    shows(page, sky, "true ORDER BY ra LIMIT 3")
    page.keyboard.press("n")
    shows(page, sky, "true ORDER BY ra LIMIT 3 OFFSET 3")
    page.locator("#results .tiles a").last.click()
    page.get_by_label("Next galaxy").click()
    page.wait_for_url(f"**/galaxy/{rows(sky, 'SELECT galaxy_id FROM galaxy ORDER BY ra')[6][0]}?*")
    page.get_by_role("link", name="Gallery", exact=True).click()
    shows(page, sky, "true ORDER BY ra LIMIT 3 OFFSET 6")


def test_the_tiles_keep_up_with_a_plot_that_is_drawn_again(sky, page):
    page.goto("/gallery?max.galaxy_id=9&is.label=spiral")
    shows(page, sky, condition := "galaxy_id <= 9 AND label = 'spiral' ORDER BY galaxy_id")
    rows(sky, "INSERT INTO visual_label (galaxy_id, source, label) SELECT generate_series(2, 9), 'b', 'spiral'")
    try:
        page.locator("[name=x]").select_option("q")
        shows(page, sky, condition)
    finally:
        rows(sky, "DELETE FROM visual_label WHERE source = 'b'")
