"""Everyday sequences in which a correction, an action or an import was once lost or misapplied."""

import datetime
from pathlib import Path

from openpyxl import load_workbook
from playwright.sync_api import expect
from support import store_histories, write_csv
from support.browser import button, confirm_import, follow, saved


def chest(*texts):
    return [(f"{2020 + years}-01-01", "CT CHEST", text) for years, text in enumerate(texts)]


def use(page, tool, **fields):
    button(page, tool).click()
    for name, value in fields.items():
        field = page.locator(f"dialog[open] [name={name}]")
        if field.first.get_attribute("type") == "radio":
            page.locator(f"dialog[open] [name={name}][value='{value}']").check()
        else:
            (field.select_option if field.evaluate("one => !!one.options") else field.fill)(value)
    if fields.get("kind") == "deceased":
        page.get_by_label("has died").check()
    save(page)


def save(page):
    page.locator("dialog[open] .main").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#said")).not_to_have_text("Working…")


def cell(page, row):
    return page.locator("#timeline tr", has_text=row).locator(".cell")


def ask(page, question):
    page.get_by_label("Ask about this patient").fill(question)
    page.keyboard.press("Enter")
    return expect(page.locator("#turns .answer").last)


def undo(page, words):
    button(page, f"Undo: {words}").click()
    save(page)


def workbook(page, link):
    with page.expect_download() as download:
        link.click()
    download.value.save_as("export.xlsx")
    return {sheet.title: str(list(sheet.values)) for sheet in load_workbook("export.xlsx")}


def test_a_merge_hides_no_later_nodule(page, site):
    texts = ["A 5 mm right middle lobe nodule.", "A 5 mm right lower lobe nodule."]
    store_histories(P1=chest(*texts))
    page.goto(f"{site}/patient?id=P1")
    cell(page, "middle lobe").click()
    use(page, "Merge row…", to_row_id="right lower lobe nodule")
    both = "Stable 5 mm right lower lobe nodule. A 9 mm right middle lobe nodule."
    store_histories(P1=chest(*texts, both))
    page.reload()
    expect(cell(page, "middle lobe").last).to_contain_text("9 mm")
    follow(page, "Worklist")
    expect(page.locator(".line")).to_contain_text("9 mm")


def test_chat_and_excel_follow_a_size_a_side_and_a_name(page, site):
    typo = "The right upper lobe nodule measures 60 mm, previously 6 mm. New 11 mm left lower lobe nodule."
    store_histories(P1=chest("A 6 mm right upper lobe nodule.", typo))
    page.goto(f"{site}/patient?id=P1")
    button(page.locator("#timeline"), "60 mm").click()
    use(page, "Size…", size_mm="6")
    expect(page.locator(".cell.chosen")).to_contain_text("stable")
    ask(page, "Has the right upper lobe nodule grown?").to_contain_text("No.")
    cell(page, "right upper").last.click()
    use(page, "Rename row…", name="left upper lobe nodule")
    ask(page, "Is there a nodule in the left upper lobe?").to_contain_text("Yes.")
    button(page, "Export…").click()
    tracked = workbook(page, page.get_by_role("link", name="Excel"))["tracked"]
    assert "'right" not in tracked
    for row, name in (("left upper", "Target 1"), ("left lower", "Target 2")):
        cell(page, row).last.click()
        use(page, "Rename row…", name=name)
        expect(cell(page, name).last).to_be_visible()
    ask(page, "How big is Target 2?").to_contain_text("Target 2: 11 mm")


def test_undo_takes_what_rests_on_a_correction_and_a_double_click_takes_one(page, site):
    later = "The right upper lobe nodule measures 7 mm."
    store_histories(P1=chest("A 6 mm right upper lobe nodule. Small left effusion.", later))
    page.goto(f"{site}/patient?id=P1")
    grid = page.locator("#timeline")
    use(page, "Add a finding…", name="scar")
    cell(page, "scarring").click()
    use(page, "Size…", size_mm="3")
    expect(grid).to_contain_text("3 mm")
    undo(page, "Added")
    expect(grid).not_to_contain_text("scarring")

    button(grid, "7 mm").click()
    button(page, "Split here").click()
    saved(page, "Split.")
    use(page, "Rename row…", name="Second")
    expect(grid).to_contain_text("Second")
    undo(page, "Split")
    expect(cell(page, "right upper lobe nodule")).to_have_count(2)

    for row in ("nodule", "effusion"):
        cell(page, row).first.click()
        use(page, "Size…", size_mm="9")
        expect(cell(page, row).first).to_contain_text("9 mm")
    button(page, "Undo: Set").dblclick()
    expect(cell(page, "effusion").first).not_to_contain_text("9 mm")
    page.reload()
    expect(cell(page, "nodule").first).to_contain_text("9 mm")


def test_a_follow_up_that_a_category_implies_is_dismissed(page, site):
    store_histories(P1=[("2020-01-01", "CT CHEST SCREENING", "A 7 mm right upper lobe nodule. Lung-RADS 3.")])
    page.goto(f"{site}/patient?id=P1")
    page.locator("#timeline thead button").click()
    button(page, "Dismiss the advice: low-dose CT in 6 months (implied)").click()
    saved(page, "Dismissed.")
    follow(page, "Worklist")
    expect(page.locator(".line .status")).to_have_text("needs a decision")


def test_actions_keep_their_state_note_and_date(page, site):
    text = "A 7 mm RUL nodule. Recommend chest CT in 6 months. A 15 mm liver lesion. Recommend liver MRI."
    advised = ("2020-01-01", "CT CHEST ABDOMEN", text)
    store_histories(P1=[advised])
    page.goto(f"{site}/patient?id=P1")
    use(page, "Act… on P1, CT", kind="declined", note="Not keen")
    use(page, "Act… on P1, MRI", kind="deceased", date="2021-03-04")
    expect(page.locator(".done").first).to_contain_text("Deceased on 4 Mar 2021")
    button(page, "Undo: deceased").click()
    expect(page.locator(".done")).to_contain_text(["Not keen"])
    use(page, "Act… on P1, MRI", kind="done elsewhere", date="2020-02-03", note="In Leeds")

    films = [(day, "XR CHEST", "Right PICC tip in the SVC.") for day in ("2018-01-01", datetime.date.today())]
    store_histories(P1=[(*advised[:2], f"{text} "), *films])
    page.goto(f"{site}/worklist?section=handled")
    expect(page.locator(".line")).to_contain_text("Done elsewhere on 3 Feb 2020")
    expect(page.locator(".line")).not_to_contain_text("Reopened")
    items = workbook(page, page.locator("#export"))["items"]
    assert all(words in items for words in ("Not keen", "In Leeds", "(2020, 2, 3"))


def test_an_imports_worst_lines_come_first_and_its_patient_id_applies_once(page, site):
    tests = [[f"P{n}", f"L{n}", "2020-01-01", "ECG", "Sinus rhythm. Normal ECG."] for n in range(230)]
    undated = [[f"Q{n}", f"R{n}", "soon", "CT CHEST", "A 6 mm lung nodule."] for n in range(3)]
    Path("loose.txt").write_text("Exam date: 2020-01-01\nExam: CT CHEST\nFINDINGS: A 6 mm lung nodule.")
    page.set_input_files("input[type=file]", ["loose.txt", write_csv("many.csv", [*tests, *undated])])
    page.get_by_label("Patient id, for loose").fill("Z1")
    confirm_import(page, "1 report(s) of 1 patient(s)")
    page.set_input_files("input[type=file]", "loose.txt")
    expect(page.get_by_label("Patient id, for loose")).to_have_value("")
    page.goto(f"{site}/imports")
    page.get_by_role("link", name="many.csv").click()
    expect(page.locator(".ledger .status").nth(2)).to_have_text("skipped")
    expect(page.get_by_text("Only the first 200 are shown")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download every line as CSV").click()
    assert download.value.path().read_text("utf-8-sig").count("set aside") >= 230
