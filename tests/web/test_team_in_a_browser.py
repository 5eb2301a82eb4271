import pytest
from playwright.sync_api import expect
from support import store_histories
from support.browser import button, enter, follow, saved
from support.team import OVERDUE, TOKEN
from support.workspace import serving


@pytest.fixture
def tab(browser):
    """Its requests may be refused, which the console reports, but no script may fail."""
    store_histories(P1=OVERDUE)
    errors = []
    with browser.new_context() as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert not errors


def answer(form, name, token=None):
    form.get_by_label("Your name").fill(name)
    if token:
        form.get_by_label("token").fill(token)
    form.get_by_label("Your name").press("Enter")


def test_a_day_on_a_shared_server(tab, monkeypatch):
    monkeypatch.setenv("RADLINE_SERVE_TOKEN", TOKEN)
    with serving() as client:
        tab.goto(address := f"{client.address}patient?id=P1")
        answer(tab, "Ann Lee", TOKEN)
        tab.wait_for_url(address)

        # The session ends while a note is being typed.
        tab.locator("[data-open=contact]").first.click()
        tab.locator("#contact [name=note]").fill("A long note")
        tab.context.clear_cookies()
        tab.locator("#contact .main").click()
        asking = tab.get_by_role("dialog", name="Who are you?")
        answer(asking, "Bob Roy", "wrong")
        expect(asking).to_contain_text("That is not the token.")
        answer(asking, "Bob Roy", TOKEN)
        expect(tab.locator("#contact[open]")).to_have_count(0)
        (line,) = client.get("/api/patients/P1", headers={"Authorization": f"Bearer {TOKEN}"}).json()["log"]
        assert (line["note"], line["signed"]["by"], tab.input_value("#who")) == (
            "A long note",
            "Bob Roy",
            "Bob Roy",
        )

        button(tab, "Export…").click()
        tab.context.clear_cookies()
        follow(tab, "Export to Excel")
        with tab.expect_navigation(url=address):
            answer(tab, "Ann Lee", TOKEN)

        other = tab.context.new_page()
        other.goto(address)
        follow(tab, "Worklist")
        with tab.expect_navigation(), other.expect_navigation():
            button(tab, "Sign out").click()
        tab.go_back()
        for page in (tab, other):
            expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_ended_session_takes_the_patient_off_the_screen_and_keeps_what_was_typed(tab):
    with serving() as client:
        tab.context.clock.install()
        enter(tab, client)
        follow(tab, "P1")
        reading, address = tab.context.new_page(), tab.url
        reading.goto(address)
        tab.locator("[data-open=contact]").first.click()
        (note := tab.locator("#contact [name=note]")).fill("Half a note")
        asking = tab.get_by_role("dialog", name="Who are you?")

        def is_covered():
            expect(asking).to_contain_text("Your session has ended")
            tab.keyboard.press("Escape")
            expect(asking).to_be_visible()
            return "P1" not in tab.inner_text("body") + tab.title() and note.is_hidden()

        tab.context.clear_cookies()
        tab.context.clock.fast_forward(20_000)
        expect(reading.get_by_role("heading", name="Sign in")).to_be_visible()
        assert is_covered()
        with reading.expect_navigation(url=address):
            answer(reading, "Ann Lee", client.address)
        expect(note).to_be_visible()
        assert note.input_value() == "Half a note"

        button(reading, "Sign out").click()
        assert is_covered()
        button(asking, "Discard it").click()
        expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_change_asks_for_a_missing_name_and_a_search_says_when_the_server_is_down(tab):
    with serving() as client:
        tab.goto(client.address)
        follow(tab, "P1")
        asking = tab.get_by_role("dialog", name="Who are you?")
        button(tab, "Mark as reviewed").click()
        button(asking, "Cancel").click()
        saved(tab, "That was not done, since it needs your name.")
        button(tab, "Mark as reviewed").click()
        expect(asking.get_by_label("token")).to_be_hidden()
        answer(asking, "Ann Lee")
        expect(tab.locator("#reviewed")).to_contain_text("Reviewed by Ann Lee")
        tab.fill("#who", "Bob Roy")
        tab.press("#who", "Enter")
        follow(tab, "Patients")
        expect(tab.locator("#who")).to_have_value("Bob Roy")
    tab.get_by_label("Find a patient").fill("P1")
    expect(tab.locator("#listing")).to_have_text("Radline cannot be reached. Is its server still running?")
