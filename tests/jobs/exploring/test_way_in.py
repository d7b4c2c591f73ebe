"""Arriving in a browser: by a link from elsewhere, without the token, or at an error."""

import pytest
from playwright.sync_api import expect

from tests.jobs.exploring.conftest import COUNT


@pytest.fixture
def newcomer(browser):
    with browser.new_context() as context:
        yield context.new_page()


def test_a_link_in_a_notebook_opens_if_it_has_the_token(explorer, newcomer):
    notebook, root = f"http://localhost:{explorer.port}/notebook", explorer.url.partition("?")[0]
    links = {"wrong": f"{root}?token=wrong", "right": explorer.url, "bare": root}
    cell = "".join(f'<a href="{address}">{name}</a> ' for name, address in links.items())
    newcomer.route(notebook, lambda route: route.fulfill(body=cell, content_type="text/html"))

    def follow(name):
        newcomer.goto(notebook)
        newcomer.get_by_text(name).click()
        return expect(newcomer.locator("h1"))

    follow("wrong").to_contain_text("needs the explorer's address")
    follow("right").to_contain_text(f"{COUNT} galaxies")
    assert "token" not in newcomer.url
    assert newcomer.reload().status == 200
    follow("bare").to_contain_text("needs the explorer's address")  # another site cannot ride on the cookie


def test_a_refusal_takes_the_address_and_returns_to_the_same_view(explorer, newcomer):
    assert newcomer.goto(f"http://127.0.0.1:{explorer.port}/galaxy/3?band=g&token=old").status == 403
    newcomer.get_by_label("The address").fill(explorer.url)
    newcomer.keyboard.press("Enter")
    expect(newcomer.get_by_text("Flags in g")).to_be_visible()
    expect(newcomer).to_have_url(f"http://127.0.0.1:{explorer.port}/galaxy/3?band=g")


def test_an_error_is_a_page_with_a_way_back(page):
    page.goto("/label?source=zz")
    page.evaluate("location.assign('/galaxy/999')")
    expect(page.get_by_role("alert")).to_contain_text("no galaxy number 999")
    page.get_by_role("link", name="Back", exact=True).click()
    expect(page.locator("#desk")).to_be_visible()
