"""Shorthands for driving the workspace in a browser."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def enter(page, client, name="Tester"):
    """Opens the printed address, under a name."""
    token = client.address.partition("?token=")[2]
    page.request.post(
        str(client.base_url.join("/sign-in")), form={"token": token, "name": name}, max_redirects=0
    )
    page.goto(client.address)


def button(page, name):
    return page.get_by_role("button", name=name).first


def follow(page, name):
    """And waits for the next page's scripts."""
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def saved(page, words="Saved."):
    expect(page.locator("#said")).to_have_text(words)


def confirm_import(page, counts):
    expect(page.locator("#counts")).to_contain_text(counts)
    page.locator("#confirm").click()
    expect(page.locator("#stage")).to_contain_text(f"Imported {counts}")
