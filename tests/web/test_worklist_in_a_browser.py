import csv
import datetime
import re
from pathlib import Path

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect
from support import store_histories
from support.browser import button, confirm_import, enter, follow, saved
from support.workspace import serving

from radline import log_call

COLUMNS = "Accession;MRN;Patient Name;DOB;Home Phone;Ordering Provider;Exam Date;Procedure;Report Text;Site"
JOSE = ("00417", "O'Brien, José", "24/03/1950", "(555) 010-2233", "Dr Amin")
GRACE = ("00552", "Okafor, Grace", "30/11/1961", "555 0199", "Dr Weiss")
ANN = ("00630", "Lee <b>, Ann", "21/01/1970", "", "Dr Amin")
NODULE = (
    "FINDINGS:\r\nSolid 7 mm nodule in the right upper lobe.\r\nIMPRESSION: Recommend chest CT in 6 months."
)
OVERDUE = [("2020-01-01", "CT CHEST", NODULE)]


def row(accession, person, days_ago, text, exam="CT CHEST W/O"):
    day = datetime.date.today() - datetime.timedelta(days_ago)
    return [accession, *person, f"{day:%d/%m/%Y}", exam, text, "Süd"]


def export(name, *rows):
    """As an old system writes it: semicolons, day-first dates and Windows-1252."""
    with Path(name).open("w", newline="", encoding="cp1252") as file:
        csv.writer(file, delimiter=";").writerows([COLUMNS.split(";"), *rows])
    return name


def upload(page, path, counts):
    follow(page, "Patients")
    page.set_input_files("input[type=file]", path)
    page.get_by_label("Dates").select_option("day-first")
    confirm_import(page, counts)
    follow(page, "Worklist")


def line(page, name):
    return page.locator(".line", has_text=name)


def tab(page, name):
    with page.expect_navigation():
        page.locator(".tabs a", has_text=name).click()


def act(page, name, kind, note=""):
    button(line(page, name), "Act…").click()
    page.locator("#act").get_by_label(kind).first.check()
    page.locator("#act").get_by_label("Note").fill(note)
    button(page, "Save").click()


def test_from_a_messy_export_to_a_call_a_letter_and_next_months_export(page, site):
    first = [
        row("A1", JOSE, 300, NODULE),
        row("A2", GRACE, 290, NODULE),
        row("A2", GRACE, 290, NODULE),
        [],
        row("A3", ANN, 165, NODULE),
        ["A4", *ANN, "pending", "XR CHEST", "The lungs are clear.", ""],
    ]
    page.fill("#who", "Jo Marsh")
    upload(page, export("january.csv", *first), "4 report(s) of 3 patient(s)")
    jose = line(page, "José")
    for words in ("00417 · born 24 Mar 1950", "(555) 010-2233", "Ordered by Dr Amin", "overdue"):
        expect(jose).to_contain_text(words)
    expect(jose.locator(".what b")).to_have_text("Right upper lobe solid nodule, 7 mm")
    expect(jose.locator(".reason")).to_contain_text(
        re.compile(r"^CT in 6 months advised on \d+ \w+ \d+ · due")
    )
    expect(jose.locator(".phone a")).to_have_attribute("href", "tel:5550102233")
    tab(page, "Due in 30 days")
    expect(page.locator(".line h2")).to_have_text(["Lee <b>, Ann"])
    tab(page, "New since yesterday")
    expect(page.locator(".line")).to_have_count(2)
    tab(page, "To act on")

    page.get_by_label("Search the worklist").fill("obrien")
    expect(page.locator(".line")).to_have_count(1)
    button(jose, "Log a call").click()
    page.get_by_label("Left a message").check()
    page.locator("#contact").get_by_label("Note").fill("With his daughter")
    page.keyboard.press("Enter")
    expect(jose.locator("summary")).to_contain_text("left a message: With his daughter")

    follow(page, "Letter about 00417")
    expect(page.locator("#letter")).to_contain_text("Dear José O'Brien,")
    page.get_by_label("The clinician").check()
    expect(page.locator("#letter")).to_contain_text("The radiologist wrote: “Recommend chest CT in 6 months”")
    page.evaluate("() => { window.print = () => { document.title = 'printed' } }")
    button(page, "Print").click()
    expect(page).to_have_title("printed")
    follow(page, "Worklist")
    expect(jose.locator("summary")).to_contain_text("2 contacts")
    act(page, "José", "Scheduled", "Booked by Dr Amin")
    expect(jose).to_have_count(0)
    act(page, "Grace", "Declined", "Not keen")
    expect(page.locator(".line")).to_have_count(0)

    later = [
        row("B1", JOSE, 2, "The right upper lobe nodule has resolved. No follow-up is needed."),
        row("B2", GRACE, 3, "Right PICC tip in the SVC. No pneumothorax.", "XR CHEST PORTABLE"),
        row("B3", ANN, 1, "The right upper lobe nodule has grown to 13 mm. Recommend biopsy."),
    ]
    upload(page, export("february.csv", *first, *later), "7 report(s) of 3 patient(s)")
    expect(page.locator(".line h2")).to_have_text(["Lee <b>, Ann"])
    expect(line(page, "Ann")).to_contain_text("13 mm")
    tab(page, "Handled")
    expect(page.locator(".line h2")).to_have_text(["Okafor, Grace"])
    with page.expect_download() as download:
        page.locator("#export").click()
    download.value.save_as("calls.xlsx")
    assert any(
        {"Jo Marsh", "declined", "Not keen"} <= {*one} for one in load_workbook("calls.xlsx")["log"].values
    )
    page.goto(f"{site}/patient?id=00417")
    for words in ("With his daughter", "Letter to the clinician", "Booked by Dr Amin"):
        expect(page.locator(".panel", has_text="Actions and contacts")).to_contain_text(words)


def test_a_number_is_replaced_a_letter_edited_and_a_death_confirmed(page, site):
    upload(page, export("january.csv", row("A1", JOSE, 300, NODULE)), "1 report(s)")
    button(page, "Log a call").click()
    page.get_by_label("Wrong number").check()
    button(page, "Log it").click()
    expect(page.locator(".phone")).to_have_text("(555) 010-2233 wrong number")
    expect(page.locator(".phone a")).to_have_count(0)
    button(page, "Log a call").click()
    page.get_by_label("No call").check()
    page.get_by_label("new phone number").fill("555 010 7788")
    button(page, "Log it").click()
    expect(page.locator(".phone a")).to_have_attribute("href", "tel:5550107788")
    follow(page, "O'Brien, José")
    expect(page.locator("#span")).to_contain_text("555 010 7788")

    follow(page, "Letter about 00417")
    page.get_by_text("Yours sincerely").click()
    page.keyboard.type(" Parking is free.")
    page.evaluate("() => { window.print = () => { document.title = letter.innerText } }")
    button(page, "Print").click()
    expect(page).to_have_title(re.compile("Parking is free"))
    button(page, "Discard edits").click()
    expect(page.locator("#letter")).not_to_contain_text("Parking")

    follow(page, "Worklist")
    button(page, "Act…").click()
    page.get_by_label("Done elsewhere").check()
    expect(page.get_by_label("where was it done")).to_be_visible()
    page.get_by_label("Deceased").check()
    button(page, "Save").click()
    expect(page.get_by_label("has died")).to_be_focused()
    page.get_by_label("has died").check()
    button(page, "Save").click()
    expect(page.locator(".line")).to_have_count(0)

    follow(page, "Programme")
    page.evaluate("() => { window.print = () => { document.title = 'printed' } }")
    button(page, "Print").click()
    expect(page).to_have_title("printed")


def test_a_guidelines_arithmetic_is_marked_and_risk_is_a_filter(page, site):
    store_histories(
        P1=OVERDUE, P2=[("2020-01-01", "CT CHEST", "A 14 mm spiculated right upper lobe nodule.")]
    )
    follow(page, "Worklist")
    expect(page.locator(".line:has(.tag.guideline) h2")).to_have_text(["P2"])
    page.get_by_label("Risk").select_option("High risk")
    expect(page.locator(".line h2")).to_have_text(["P2"])


def test_the_list_is_worked_by_keyboard_and_a_slip_is_undone(page, site):
    store_histories(P1=OVERDUE, P2=OVERDUE)
    follow(page, "Worklist")
    for key in ("j", "j", "a", "Space", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#latest")).to_contain_text("P2: scheduled")
    expect(page.locator(".line h2")).to_have_text(["P1"])
    page.keyboard.press("u")
    saved(page, "Undone.")
    expect(line(page, "P2")).to_be_focused()


def test_handling_the_only_patient_of_the_last_page_shows_the_one_before(page, site):
    store_histories(**{f"P{number:02}": OVERDUE for number in range(51)})
    follow(page, "Worklist")
    follow(page, "Next")
    act(page, "P50", "Declined")
    expect(page.locator(".line")).to_have_count(50)


def test_a_double_click_undoes_one_action(page, site):
    store_histories(P1=OVERDUE, P2=OVERDUE)
    follow(page, "Worklist")
    for name in ("P1", "P2"):
        act(page, name, "Declined")
        expect(line(page, name)).to_have_count(0)
    tab(page, "Handled")
    button(line(page, "P1"), "Undo").click()
    saved(page, "Undone.")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.reload()
    expect(page.locator(".line h2")).to_have_text(["P2"])


@pytest.fixture
def faulty_page(browser):
    """For tests in which a request fails, which the console reports."""
    page = browser.new_page()
    with serving() as client:
        enter(page, client)
        store_histories(P1=OVERDUE)
        follow(page, "Worklist")
        yield page, client.server
    page.close()


def test_a_note_is_kept_when_a_colleague_got_there_first(faulty_page):
    page, _ = faulty_page
    log_call("P1", "no answer", by="A colleague")
    act(page, "P1", "Declined", "A long note")
    expect(page.locator("#act .alert")).to_contain_text("has changed since you looked")
    button(page, "Save").click()
    saved(page)
    tab(page, "Handled")
    expect(page.locator(".done")).to_contain_text("A long note")


def test_a_search_says_so_when_the_server_is_down(faulty_page):
    page, server = faulty_page
    server.terminate()
    server.wait()
    page.get_by_label("Search the worklist").fill("P1")
    expect(page.locator("#listing")).to_contain_text("cannot be reached")
    expect(page.locator(".line")).to_have_count(0)


def test_a_phone_shows_the_list_and_a_letter_without_scrolling_sideways(page, site):
    page.set_viewport_size({"width": 360, "height": 700})
    upload(page, export("january.csv", row("A1", JOSE, 300, NODULE)), "1 report(s)")
    assert page.locator(".what").bounding_box()["width"] > 300
    expect(page.get_by_label("Risk")).to_be_hidden()
    button(page, "Filters").click()
    page.get_by_label("Risk").select_option("Raised or high risk")
    button(page, "Filters").click()
    expect(page.locator("#narrow select:visible")).to_have_attribute("name", "risk")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    follow(page, "Letter about 00417")
    expect(page.locator("#letter")).to_contain_text("Dear José")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
