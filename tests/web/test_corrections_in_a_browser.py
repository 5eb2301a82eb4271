from playwright.sync_api import expect
from support import store_histories
from support.browser import button, saved

from radline import Settings
from radline.service.review import edits
from radline.service.review.patients import open_patient

HISTORY = [
    ("2020-01-01", "CT CHEST", "A 6 mm right upper lobe nodule. Small left effusion."),
    ("2021-01-01", "CT CHEST", "The right upper lobe nodule measures 7 mm. Follow-up CT in 6 months."),
]


def patient():
    return open_patient("P1", Settings())


def colleague_renames(name):
    row_id = patient().timeline.groups[-1].id
    asked = {"patient_id": "P1", "revision": patient().revision, "by": "Colleague"}
    edits.correct(edits.Correcting(kind="rename", row_id=row_id, name=name, **asked), Settings())


def test_a_type_and_a_certainty_are_corrected_and_advice_is_declined_without_being_dismissed(page, site):
    def save():
        page.keyboard.press("Enter")
        saved(page)

    store_histories(P1=HISTORY)
    page.set_viewport_size({"width": 1366, "height": 650})
    page.goto(f"{site}/patient?id=P1")
    grid = page.locator("#timeline")
    button(page, "Decline… the advice: CT in 6 months").click()
    expect(page.get_by_label("Declined")).to_be_checked()
    page.locator("dialog[open] .main").click()
    saved(page)
    assert (patient().items[0].status, len(patient().timeline.followups)) == ("declined", 1)

    button(grid, "7 mm").click()
    button(page, "Type…").click()
    expect(page.locator("dialog[open] [name=name]")).to_have_value("nodule")
    page.keyboard.type("ground-glass nodule")
    page.get_by_label("At every exam so far").check()
    save()
    expect(grid).to_contain_text("right upper lobe ground-glass nodule")
    assert [one.density for one in patient().timeline.groups[0].findings] == ["ground-glass"] * 2
    for old, new in (("definite", "possible"), ("possible", "definite")):
        button(page, "Certainty…").click()
        expect(page.get_by_label("At this exam it is")).to_have_value(old)
        page.get_by_label("At this exam it is").select_option(new)
        page.locator("dialog[open] .main").click()
        expect(page.locator("#record")).to_contain_text(f"as {new}")


def test_each_kind_is_corrected_undone_and_redone_through_conflicts_and_a_lost_reply(browser, page, site):
    # A page of its own, since the fixture's takes a refused request for a fault.
    page, errors = browser.new_page(storage_state=page.context.storage_state()), []
    page.on("pageerror", lambda error: errors.append(error))

    def fill(tool, **fields):
        button(page, tool).click()
        for name, value in fields.items():
            field = page.locator(f"dialog[open] [name={name}]")
            (field.select_option if field.evaluate("one => !!one.options") else field.fill)(value)

    def save(words="Saved."):
        page.locator("dialog[open] .main").click()
        saved(page, words)

    store_histories(P1=HISTORY)
    page.goto(f"{site}/patient?id=P1")
    grid = page.locator("#timeline")

    fill("Change the advice: CT in 6 months", test="MRI", interval="soon")
    page.keyboard.press("Enter")
    expect(page.locator("dialog[open] .alert")).to_contain_text("Give an interval")
    page.locator("dialog[open] [name=interval]").fill("3 months")
    save()
    expect(grid.locator(".advice button")).to_have_text("MRI in 3 months ✎")
    button(page, "Dismiss the advice").dblclick()
    saved(page, "Dismissed.")
    fill("Add advice…", test="biopsy", strength="urgent")
    save()
    expect(grid.locator(".advice button")).to_have_text("urgent biopsy ✎")

    button(grid, "7 mm").click()
    fill("Trend…", change="stable")
    colleague_renames("Fluid")
    page.locator("dialog[open] .main").click()
    expect(page.locator("dialog[open] .alert")).to_contain_text("has changed since you looked")
    save()
    expect(grid.locator(".cell.chosen")).to_contain_text("stable ✎")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/api/corrections", lose_the_reply, times=1)
    fill("Place…", place="left")
    save()
    expect(grid).to_contain_text("left upper lobe nodule")
    fill("Resection…", date="2021-06-01")
    save()
    expect(grid).to_contain_text("resected by 1 Jun 2021")
    assert len(patient().timeline.corrections) == 7

    colleague_renames("Effusion")
    page.reload()
    button(page, "Undo…").click()
    expect(page.locator("dialog[open] .choice:has(:checked)")).to_contain_text("as resected")
    page.get_by_role("radio", name="Set the place").check()
    expect(page.locator(".with:visible")).to_contain_text("Also undoes: Marked")
    save("Undone: Set the place of “right upper lobe nodule” to left, and 1 more.")
    expect(grid).to_contain_text("right upper lobe nodule")
    button(page, "Redo: Set the place").click()
    expect(grid).to_contain_text("resected by 1 Jun 2021")
    expect(grid).to_contain_text("Effusion")

    store_histories(P1=[*HISTORY, ("2022-01-01", "CT CHEST", "New right pneumothorax.")])
    page.get_by_label("Ask about this patient").fill("Is there a pneumothorax?")
    page.keyboard.press("Enter")
    button(page.locator("#turns"), "1 Jan 2022").click()
    expect(page.locator("article:visible .quoted")).to_contain_text("pneumothorax")
    page.close()
    assert not errors
