"""What a person can see without hunting for it, on the screens that they have."""

import re
from datetime import date, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import store_histories, write_csv
from support.browser import button

from radline import run_timelines

LAPTOP, TABLET, PHONE = ({"width": w, "height": h} for w, h in ((1366, 650), (820, 1180), (375, 667)))
OVERDUE = "There is a 9 mm right upper lobe nodule. CT in 3 months is recommended."


def a_named_patient(radline):
    header = ["mrn", "name", "birth_date", "phone", "date", "exam", "text"]
    row = [
        "P1",
        "Okafor, Maria",
        "1950-02-17",
        "555-0100",
        "2020-01-01",
        "CT CHEST",
        OVERDUE + "\nNormal heart." * 60,
    ]
    radline("timeline", write_csv("in.csv", [row], header), "--format", "jsonl")


@pytest.mark.parametrize("screen", [LAPTOP, TABLET, PHONE])
def test_who_it_is_and_what_needs_doing_come_first_and_nothing_spills_sideways(page, site, radline, screen):
    a_named_patient(radline)
    page.set_viewport_size(screen)
    for path in ("", "find?type=nodule", "imports", "worklist", "patient?id=P1"):
        page.goto(f"{site}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"], path
    expect(page.get_by_role("heading", level=1)).to_have_text("Okafor, Maria")
    expect(page.locator("#span")).to_have_text("P1 · born 17 Feb 1950 · 555-0100")
    expect(page.locator(".task", has_text="overdue")).to_be_in_viewport(ratio=1)
    page.locator(".cell").click()
    for part in (".quoted", ".cell", "h1"):
        expect(page.locator(part)).to_be_in_viewport()


def test_the_report_keeps_its_room_beside_a_long_conversation(page, site, radline):
    a_named_patient(radline)
    page.set_viewport_size(LAPTOP)
    page.goto(f"{site}/patient?id=P1")
    page.locator(".cell").click()
    for asked in range(1, 6):
        page.get_by_label("Ask about this patient").fill("how big is the nodule?")
        page.keyboard.press("Enter")
        expect(page.locator(".answer", has_text="9 mm")).to_have_count(asked)
    assert page.locator("#reports").bounding_box()["height"] > 380
    assert page.locator("#turns").bounding_box()["height"] > 200
    button(page, "Hide answers").click()
    expect(page.locator("#turns")).to_be_hidden()


def test_the_headers_stay_in_view_at_sixty_rows_by_forty_exams(page, site):
    levels = [f"{part}{n}" for part, most in (("C", 7), ("T", 12), ("L", 5)) for n in range(1, most + 1)]
    ribs = [f"{side} {n}th rib" for side in ("left", "right") for n in range(4, 13)]
    kinds = [f"{place} lytic lesion" for place in (*levels, *ribs)] + [
        f"Liver lesion #{n}" for n in range(1, 21)
    ]
    days = [date(2015, 1, 1) + timedelta(days=90 * n) for n in range(40)]
    # Only the first exam speaks of them all, so that the import is quick.
    texts = [" ".join(f"{kind}, 12 mm." for kind in kinds[: 1 if n else None]) for n in range(40)]
    store_histories(P1=[(str(day), "CT CHEST ABDOMEN", text) for day, text in zip(days, texts, strict=True)])
    page.set_viewport_size(LAPTOP)
    page.goto(f"{site}/patient?id=P1")
    page.evaluate("unfold(true)")
    rows = page.locator("#timeline tbody th[scope=row]")
    assert rows.count() >= 60
    expect(page.locator(".to-do")).to_be_in_viewport(ratio=1)
    for row, exam in ((59, 40), (30, 20), (45, 1)):
        rows.nth(row).locator("..").locator("td").nth(exam - 1).scroll_into_view_if_needed()
        for header in (rows.nth(row), page.locator("#timeline thead th").nth(exam), page.locator("h1")):
            expect(header).to_be_in_viewport(ratio=0.9)


def test_a_saved_page_stands_alone_and_is_as_of_today(page, site, radline):
    a_named_patient(radline)
    page.goto(f"{site}/patient?id=P1")
    button(page, "Export…").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Save the page").click()
    saved = page.context.browser.new_page()
    download.value.save_as("saved.html")
    saved.goto(Path("saved.html").resolve().as_uri())
    expect(saved.locator(".task")).to_contain_text("overdue")
    expect(saved.locator(".plans")).to_contain_text("overdue")
    expect(saved.locator("a:not([href^='#'])")).to_have_count(0)


def test_an_address_opens_a_reports_words(page, site):
    store_histories(P1=[("2020-01-01", "CT CHEST", OVERDUE), ("2020-04-01", "CT CHEST", "Clear lungs.")])
    page.goto(f"{site}/patient?id=P1")
    report = page.locator("article").first.get_attribute("data-exam")
    page.goto(f"{site}/patient?id=P1#report={report}&ranges=11-15")
    expect(page.locator(".quoted:visible")).to_have_text("9 mm")


def test_a_patient_is_found_as_people_type(page, site, radline):
    a_named_patient(radline)
    for typed in ("okafor maria", "17/02/1950", "2/17/1950", "5550100", "OKÁFOR"):
        page.goto(f"{site}/?search={typed}")
        expect(page.locator("#listing tbody th")).to_have_text("Okafor, Maria P1")


def test_words_that_may_be_advice_become_advice_and_redo_is_at_hand(page, site):
    vague = "Would have a low threshold to bring him back around Easter for another look"
    store_histories(P1=[("2020-01-01", "CT CHEST", f"FINDINGS: 4 mm RUL nodule.\nIMPRESSION: {vague}.")])
    page.goto(f"{site}/patient?id=P1")
    button(page, "Make it advice").click()
    expect(page.locator("#add-advice .words")).to_have_value(re.compile("^Would have"))
    page.locator("#add-advice [name=test]").select_option("CT")
    page.locator("#add-advice [name=interval]").fill("3 months")
    page.locator("#add-advice .main").click()
    expect(page.locator(".task")).to_contain_text("CT in 3 months")
    button(page, "Undo: ").click()
    page.locator("#tools").get_by_role("button", name="Redo").click()
    expect(page.locator(".task")).to_contain_text("CT in 3 months")


def test_a_long_silence_is_one_cell_and_the_arrows_and_the_sheet_still_find_their_column(page, site):
    said = {0: "A 9 mm right upper lobe nodule.", 30: "A 10 mm right upper lobe nodule. A 30 mm liver mass."}
    days = (str(date(2020, 1, 1) + timedelta(7 * week)) for week in range(60))
    rows = [["P1", day, "CT CHEST ABDOMEN", said.get(week, "Normal heart.")] for week, day in enumerate(days)]
    rows[5][-1] = "A 28 mm liver mass."
    run_timelines(write_csv("in.csv", rows, ["mrn", "date", "exam", "text"]), formats=["jsonl"])
    page.goto(f"{site}/patient?id=P1")
    expect(page.locator("#timeline .gap")).to_have_text([re.compile(f"these {n} exams") for n in (29, 24)])
    page.locator("#timeline .cell", has_text="10 mm").focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".cell:focus")).to_contain_text("30 mm")
    page.evaluate("layOutSheet()")
    assert page.locator("#sheet tbody tr").evaluate_all(
        "all => all.map(row => [...row.querySelectorAll('td')].map(c => c.querySelector('b')?.textContent))"
    ) in ([["9 mm", None, "10 mm", None], [None, "28 mm", "30 mm", None]][::way] for way in (1, -1))
