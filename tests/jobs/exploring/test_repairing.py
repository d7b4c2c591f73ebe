"""Repairing a mask in a browser."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.jobs.exploring.driving import drag
from tests.support import rows, value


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
    held = []
    page.route("**/mask?*", lambda route: held.append(route), times=1)
    page.get_by_role("button", name="Keep the repair").click()
    expect(page.get_by_text("Storing and measuring")).to_be_visible()
    discard = page.locator("#discard").bounding_box()
    page.mouse.click(discard["x"] + 9, discard["y"] + 9)  # too late, as are a stroke and an undo
    drag(page, [(200, 200), (240, 240)])
    page.keyboard.type(" zz")
    expect(page.locator("#strokes polyline")).to_have_count(1)
    assert page.url.endswith("/mask")
    held[0].continue_()
    expect(page.get_by_text("Its mask has been repaired.")).to_be_visible()
    ((new_input, _, new_share, hubble_t),) = rows(sky, query)
    assert new_input != first_input
    assert share < new_share == pytest.approx(previewed, rel=0.01)  # shown to three figures
    assert hubble_t is not None

    (band,) = (each for each in sky.images(name).bands if each.hide is not None)
    east, north = band.to_sky @ (np.argwhere(band.hide).mean(axis=0)[::-1] - band.position_pix)
    assert east > 0
    assert north == pytest.approx(east, rel=0.3)

    page.goto(f"/galaxy/{galaxy_id}/mask")
    expect(page.locator("#values table")).to_be_visible()
    page.locator("[name=afresh]").check()
    page.reload()
    expect(page.locator("[name=afresh]")).to_be_checked()


@pytest.mark.parametrize(
    ("stroke", "count", "message"),
    [({"radius": 0.5, "points": [[0, 0], [100, 0]]}, 200, "too much paint"), ({"radius": 1e300}, 1, "radius is from")],
)
def test_strokes_past_the_limits_are_refused_in_words(page, stroke, count, message):
    page.goto("/galaxy/10/mask")
    expect(page.locator("#values table")).to_be_visible()
    strokes = json.dumps({"strokes": [{"keep": False, "points": [[9, 9]]} | stroke] * count})
    page.evaluate("(strokes) => sessionStorage[sessionStorage.key(0)] = strokes", strokes)
    page.reload()
    expect(page.locator("#notice")).to_contain_text(message)
    expect(page.get_by_role("button", name="Keep the repair")).to_be_disabled()
