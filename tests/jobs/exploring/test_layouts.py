"""The pages of one galaxy on small screens."""

import pytest
from playwright.sync_api import expect

SCREENS = ((1024, 768), (768, 1024), (1366, 650))
# Those of some elements that are not wholly on the screen, or whose words do not fit in them.
CUT_OFF = """(elements) => elements.filter((each) => {
    const { left, right, top, bottom } = each.getBoundingClientRect();
    return left < 0 || top < 0 || right > innerWidth || bottom > innerHeight || each.scrollWidth > each.clientWidth + 1;
}).map((each) => each.outerHTML)"""


@pytest.mark.parametrize(
    ("address", "needed"),
    [
        ("/label?source=zz&galaxy=4", "#desk img, .choices h1, .choices button, #undo"),
        ("/galaxy/4/mask", "#easel, #undo, #store, #discard"),
        ("/galaxy/4", ".maps .frame, .maps figcaption"),
    ],
)
def test_all_that_is_needed_is_in_view(page, address, needed):
    page.goto(address)
    ready = page.locator("#desk:visible, #values table, #similar .tiles")
    expect(ready).to_be_visible()
    for table in page.locator("#values table").all():  # as for a galaxy with many flags
        table.evaluate("(table) => table.style.height = '700px'")
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator(needed).evaluate_all(CUT_OFF) == [], width
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
