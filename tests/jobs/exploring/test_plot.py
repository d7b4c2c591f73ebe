"""The gallery's plot, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from jobs.api import Explorer
from jobs.exploring import plots
from tests.jobs.exploring.conftest import ODD_LABEL
from tests.jobs.exploring.driving import drag, exported, on_plot, shows, tab, visit
from tests.support import rows

LARGE, OUTLIERS = 32_000, 5
_DRAWN = "#plot[aria-busy=false]"


@pytest.fixture(scope="module")
def survey(new_catalog):
    """Galaxies with no images. The last few are far out in redshift, and the first 40 have labels."""
    with new_catalog() as catalog:
        made_up = """
            INSERT INTO galaxy (name, ra, dec, redshift)
            SELECT 'g' || n, n / 100.0, -1 - n %% 50, CASE WHEN n > %s THEN 2 + n %% 5 ELSE 0.01 + n %% 97 / 1e3 END
            FROM generate_series(1, %s) AS n
        """
        rows(catalog, made_up, LARGE - OUTLIERS, LARGE)
        label(catalog, "spiral", "galaxy_id <= 20")
        label(catalog, "uncertain", "galaxy_id BETWEEN 21 AND 40")
        rows(catalog, "ANALYZE galaxy")
        yield catalog


@pytest.fixture(scope="module")
def survey_visit(browser, survey):
    with Explorer(survey, port=0) as explorer, visit(browser, explorer) as context:
        yield context, explorer


@pytest.fixture
def large(survey_visit):
    with tab(*survey_visit) as page:
        yield page


def label(catalog, word, condition):
    given = f"SELECT galaxy_id, 'a', %s FROM galaxy WHERE {condition}"
    rows(catalog, f"INSERT INTO visual_label (galaxy_id, source, label) {given}", word)


def drag_box(page, tool, *corners):
    page.locator(f"#plot [data-title='{tool}']").click()
    drag(page, corners)


def axis_range(page, axis):
    return page.locator(_DRAWN).evaluate(f"(plot) => plot._fullLayout.{axis}axis.range")


@pytest.mark.parametrize("most_points", [plots.MOST_POINTS, 10], ids=["points", "density"])
def test_a_lasso_fills_the_gallery_and_its_export(sky, page, monkeypatch, most_points):
    monkeypatch.setattr(plots, "MOST_POINTS", most_points)
    page.goto("/gallery?x=c1&y=rp_arcsec&ylog=1&colour=label")
    expect(page.locator("#plot-note")).to_contain_text("drawn" if most_points > 10 else "Density")
    expect(page.locator("#plot .ytitle")).to_have_text("Petrosian radius [arcsec]")
    if most_points > 10:
        expect(page.locator("#plot .legendtext").first).to_contain_text(ODD_LABEL[:20])

    sizes = np.sort(np.ravel(rows(sky, "SELECT rp_arcsec FROM galaxy_summary")))[5:-5]
    gap = np.argmax(sizes[1:] / sizes[:-1])
    cut = float(np.sqrt(sizes[gap] * sizes[gap + 1]))
    box, (_, level) = page.locator("#plot .nsewdrag").bounding_box(), on_plot(page, 0.7, cut)
    left, right, top = box["x"] + 2, box["x"] + box["width"] - 2, box["y"] + 1
    drag(page, [(left, level), (right, level), (right, top), (left, top), (left, level - 5)])
    view = f"rp_arcsec > {cut} ORDER BY galaxy_id"
    shows(page, sky, view)

    page.locator("[name=y]").select_option("q")
    expect(page.locator("#plot .ytitle")).to_have_text("Axis ratio")
    shows(page, sky, view)
    assert [(each,) for each in exported(page)] == rows(sky, f"SELECT galaxy_id FROM galaxy_summary WHERE {view}")
    page.keyboard.press("x")
    shows(page, sky, "true ORDER BY galaxy_id")


def test_a_box_dragged_past_the_edge_takes_the_furthest_outliers(survey, large):
    large.goto("/gallery?x=ra&y=redshift")
    expect(large.locator(_DRAWN + " ~ * #plot-note")).to_contain_text(f"Density of {LARGE:,}.")
    assert axis_range(large, "y")[1] > 6
    large.locator("#plot [data-title='Box Select']").click()
    large.locator("[name=where]").fill("redshift <> 3")  # and not applied, which pressing on the plot must do
    drag(large, [on_plot(large, 100, 1), (large.viewport_size["width"] - 1, 50)])
    shows(large, survey, "redshift > 1 AND redshift <> 3 ORDER BY galaxy_id")


def test_a_zoom_is_in_the_address_and_a_reset_fits_the_plot_in_hand(large):
    note = large.locator("#plot-note")
    large.goto("/gallery?x=ra&y=redshift&ylog=1")
    expect(large.locator(_DRAWN)).to_be_visible()
    drag_box(large, "Zoom", on_plot(large, 200, 1), on_plot(large, 330, 7))
    zoomed = f"{OUTLIERS} drawn; {LARGE - OUTLIERS:,} outside the zoom"
    expect(note).to_contain_text(zoomed)
    large.reload()
    expect(note).to_contain_text(zoomed)
    large.locator("[name=x]").select_option("dec")
    expect(note).to_contain_text("Density")
    whole = axis_range(large, "x")
    assert whole[0] < -50 < -1 < whole[1] < 5
    drag_box(large, "Zoom", on_plot(large, -20, 1), on_plot(large, -10, 7))
    expect(note).to_contain_text("0 drawn")
    large.get_by_role("button", name="Reset axes").click()
    expect(note).to_contain_text("Density")
    assert axis_range(large, "x") == whole

    large.get_by_label("Logarithmic x").check()
    expect(note).to_contain_text("A log axis cannot show these values")


def test_a_region_keeps_its_class_and_a_large_catalog_is_shown_as_it_is_now(survey, large):
    large.goto("/gallery?x=label&y=dec&colour=redshift")
    expect(large.locator(_DRAWN + " .point")).to_have_count(40)
    drag_box(large, "Box Select", on_plot(large, -0.5, -42), on_plot(large, 0.5, -0.5))
    shows(large, survey, "label = 'spiral' ORDER BY galaxy_id")

    expect(large.locator(_DRAWN + " .js-line")).to_have_count(1)
    ringed = large.locator("#plot .point[style*='stroke-width: 1px']").evaluate_all(
        "(all) => all.map((each) => each.__data__.data)"
    )
    assert sorted(ringed) == list(range(1, 21))

    label(survey, "elliptical", "galaxy_id BETWEEN 51 AND 60")
    label(survey, "spiral", "galaxy_id = 61")
    large.reload()
    shows(large, survey, "label = 'spiral' ORDER BY galaxy_id")
    expect(large.locator("#plot .point")).to_have_count(51)
    large.keyboard.press("x")
    large.get_by_role("checkbox", name="elliptical").check()
    shows(large, survey, "label = 'elliptical' ORDER BY galaxy_id")
