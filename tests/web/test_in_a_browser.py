import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import HEADER, ROOT, store_histories, write_csv
from support.browser import button, confirm_import, enter, follow, saved
from support.images import save_xray
from support.workspace import serving

AXE = ROOT / ".tools/npm/node_modules/axe-core/axe.min.js"
MARKUP = "<img src=x onerror=alert(1)> 😀"
REPORTS = [
    [
        "P1",
        "R1",
        "2020-01-01",
        "CT CHEST",
        f"{MARKUP}. A 6 mm right upper lobe nodule. An odd streak in the lingula.",
    ],
    [
        "P1",
        "R2",
        "2021-01-01",
        "CT CHEST",
        "The right upper lobe nodule measures 7 mm. Follow-up CT in 6 months.",
    ],
    ["P1", "R3", "2022-01-01", "XR CHEST", "The right upper lobe nodule measures 8 mm."],
]
NAMED = [*HEADER, "name"]
NAMESAKES = [
    ["00123", "A", "2020-01-01", "CT CHEST", "A 6 mm left lower lobe nodule.", "Lee, Ann"],
    ["123", "B", "2021-01-01", "CT CHEST", "A 9 mm left lower lobe nodule.", "Lee, A"],
    ["NULL", "C", "2021-01-01", "CT CHEST", "A lung nodule.", ""],
]


def stored():
    store_histories(P1=[report[2:] for report in REPORTS])


def undo_the_latest_import(page, loss):
    follow(page, "Imports")
    button(page, "Undo…").click()
    expect(page.locator("#loss")).to_contain_text(loss)
    button(page, "Undo the import").click()
    saved(page, "Undone.")


def test_from_import_to_a_closed_worklist_item(page, site, radline):
    page.goto(site)
    page.fill("#who", "Tester")
    text = write_csv(Path("first.csv"), REPORTS[:2]).read_text()
    files = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'first.csv')); return d }", text
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    confirm_import(page, "2 report(s) of 1 patient(s)")
    follow(page, "P1")

    button(page, "6 mm").click()
    expect(page.locator(".quoted")).to_have_text("A 6 mm right upper lobe nodule")
    expect(page.locator("#report-0")).to_contain_text(MARKUP)
    button(page, "Size…").click()
    page.locator("#resize input").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator(".cell.chosen")).to_contain_text("3 mm")

    follow(page, "Patients")
    page.set_input_files("input[type=file]", write_csv(Path("next.csv"), REPORTS))
    confirm_import(page, "3 report(s) of 1 patient(s)")
    follow(page, "P1")
    expect(page.locator(".cell b")).to_have_text(["3 mm", "7 mm", "8 mm"])
    assert (page.locator(".chart circle").count(), page.locator(".chart .xray circle").count()) == (3, 1)
    expect(page.locator(".panel").last).to_contain_text("Tester")

    page.get_by_label("Ask about this patient").fill("How big was the nodule in 2020?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("3 mm")
    page.locator(".answer .link").first.click()
    expect(page.locator("article:visible .quoted")).to_contain_text("6 mm right upper")

    follow(page, "Worklist")
    button(page, "Act… on P1, CT in 6 months").click()
    page.get_by_label("Done elsewhere").check()
    page.get_by_role("textbox", name="Note").fill("Scanned in Leeds")
    button(page, "Save").click()
    expect(page.locator(".done")).to_contain_text("Done elsewhere, as Tester recorded")
    assert "Scanned in Leeds" in radline("worklist", "--json").out


def test_a_wrong_import_is_previewed_made_and_undone_and_the_worklist_is_as_before(page, site, radline):
    stored()
    before = radline("worklist", "--json").out
    rows = [["P1", "W7", "01/02/2023", "CT CHEST", "The right upper lobe nodule has resolved."]]
    path = write_csv(Path("wrong.csv"), rows, [MARKUP, "constructor", "date", "exam", "text"])
    page.set_input_files("input[type=file]", path)
    expect(page.locator("#tables")).to_contain_text("Choose the column that has the record number")
    expect(page.locator("#confirm")).to_be_disabled()
    page.get_by_label("Role of constructor").select_option("patient")
    page.get_by_label(f"Role of {MARKUP}").select_option("patient")
    expect(page.get_by_label("Role of constructor")).to_have_value("")
    page.get_by_label("Dates such as").select_option("day-first")
    expect(page.locator(".dates")).to_contain_text("01/02/2023 → 1 Feb 2023")
    assert radline("worklist", "--json").out == before
    confirm_import(page, "1 report(s) of 1 patient(s)")
    assert radline("worklist", "--json").out != before

    page.set_input_files("input[type=file]", path)
    expect(page.get_by_label(f"Role of {MARKUP}")).to_have_value("patient")
    expect(page.get_by_label("Dates such as")).to_have_value("")
    button(page, "Cancel").click()

    undo_the_latest_import(page, "1 report(s) and 0 patient(s)")
    assert radline("worklist", "--json").out == before
    follow(page, "wrong.csv")
    expect(page.locator("main")).to_contain_text("Columns not used: constructor")


def test_a_preview_is_settled_by_keyboard_alone(page, site):
    page.set_input_files("input[type=file]", write_csv(Path("a.csv"), REPORTS, ["who", *HEADER[1:]]))
    expect(page.locator("#counts")).to_contain_text("0 report(s)")
    for key in ("Tab", "Tab", "ArrowDown"):  # past the dates, to the first column's first role
        page.keyboard.press(key)
    expect(page.locator("#counts")).to_contain_text("3 report(s)")
    expect(page.get_by_label("Role of who")).to_be_focused()
    for key in (*["Tab"] * 6, "Enter"):  # past four menus and Cancel
        page.keyboard.press(key)
    expect(page.locator("#stage")).to_contain_text("Imported 3 report(s)")


def test_the_demo_is_loaded_and_undone(page, site):
    assert page.url == f"{site}/"
    page.fill("#who", "Tester")
    button(page, "Load the demo patients").click()
    expect(page.locator("#stage")).to_contain_text("of 12 patient(s)")
    undo_the_latest_import(page, "and 12 patient(s)")
    expect(page.locator("tbody tr")).to_contain_text(
        re.compile("demo.csv.*Tester.*undone.*Tester", re.DOTALL)
    )
    follow(page, "Patients")
    expect(page.locator("#listing")).to_contain_text("No patients yet")


def test_no_decision_on_a_patient_ends_on_a_dead_page(page, site, radline):
    radline("timeline", write_csv(Path("two.csv"), NAMESAKES, NAMED))
    page.goto(f"{site}/patient?id=123")
    expect(page.get_by_text("kept apart")).to_have_count(1)
    expect(page.locator(".pair .differs td")).to_have_text(["Lee, Ann", "Lee, A"])
    with page.expect_navigation():
        button(page, "Merge into 00123").click()
    expect(page.locator(".cell b")).to_have_text(["6 mm", "9 mm"])
    button(page, "Part again").click()
    saved(page, "Parted.")
    follow(page, "Imports")
    button(page, "They are two people").click()
    expect(page.locator(".pair")).to_have_count(0)

    page.goto(f"{site}/patient?id=123")
    button(page, "Remove…").click()
    with page.expect_navigation():
        page.locator("#remove-report .main").click()
    page.locator("summary").click()
    expect(page.locator(".text")).to_have_text(NAMESAKES[1][4])
    with page.expect_navigation():
        button(page, "Restore").click()
    button(page, "Move to…").click()
    page.keyboard.type("ann lee")
    expect(page.locator("#move-report .whose")).to_contain_text("Lee, Ann · 00123")
    page.keyboard.press("Enter")  # a name is no id, so it waits for a choice
    expect(page.locator("#move-report :checked")).to_have_count(0)
    page.get_by_label("Whose it is").fill("00123")
    expect(page.get_by_role("radio", name="Lee, Ann · 00123")).to_be_checked()
    page.get_by_label("Whose it is").fill("lee")
    page.get_by_role("radio", name="Lee, Ann · 00123").check()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("Report B was moved from 123 to 00123")
    follow(page, "00123")
    expect(page.locator(".cell b")).to_have_text(["6 mm", "9 mm"])


def test_a_selection_becomes_a_finding_and_undo_removes_it(page, site):
    stored()
    page.goto(f"{site}/patient?id=P1")
    button(page, "6 mm").click()
    page.locator("#report-0 .text").evaluate(
        """text => { const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
        while (!nodes.nextNode().data.includes("odd"));
        const node = nodes.currentNode, at = node.data.indexOf("odd");
        getSelection().setBaseAndExtent(node, at, node, at + "odd streak in the lingula".length) }"""
    )
    button(page, "Add a finding").click()
    page.get_by_label("What it is").fill("scar")
    page.keyboard.press("Enter")
    page.locator("tr", has_text="lingular scarring").locator(".cell").click()
    expect(page.locator(".quoted")).to_have_text("odd streak in the lingula")
    page.locator("#tools").get_by_role("button", name="Undo").click()
    page.locator("#undo-correction .main").click()
    expect(page.locator("#timeline")).not_to_contain_text("scarring")


def many_organs():
    text = (
        "FINDINGS: {0} mm right upper lobe nodule. 4 mm left lower lobe nodule. Emphysema. Cardiomegaly."
        " 12 mm left adrenal nodule. 9 mm left renal cyst. 14 mm hepatic cyst. Sigmoid diverticulosis."
        " Small hiatal hernia. Cholecystectomy. Degenerative changes of the spine. {1}"
        "\nIMPRESSION: A lung nodule of {0} mm."
    )
    store_histories(
        P2=[
            ("2020-01-01", "CT CHEST ABDOMEN PELVIS", text.format(6, "Small right pneumothorax.")),
            ("2020-06-01", "MRI BRAIN", "FINDINGS: New 5 mm left frontal lobe metastasis."),
            (
                "2020-07-01",
                "CT CHEST ABDOMEN PELVIS",
                text.format(12, "No pneumothorax. Malpositioned right PICC.\n\nItem B is 14 mm across."),
            ),
        ]
    )


def test_a_folded_row_is_corrected_and_then_stays_in_view(page, site):
    many_organs()
    page.goto(f"{site}/patient?id=P2")
    button(page, "Minor and unchanged").click()
    page.locator("tr:not(.band)", has_text="renal cyst").locator(".cell").last.click()
    button(page, "Size…").click()
    page.locator("#resize input").fill("8")
    page.keyboard.press("Enter")
    expect(page.locator(".of-organ .cell.chosen")).to_contain_text("8 mm")
    expect(page.locator("#fold")).to_have_attribute("aria-expanded", "true")


def test_what_was_not_understood_is_marked_and_settled_with_one_click(page, site):
    odd = ["Item B is 14 mm across", "The liver has a wibbly look", "The spleen has a wobbly look"]
    store_histories(P3=[("2020-01-01", "CT CHEST", ".\n\n".join(["😀", *odd, "A 9 mm left renal cyst"]))])
    page.goto(f"{site}/patient?id=P3")
    expect(page.locator(".text .unread")).to_have_text(odd)
    expect(page.locator(".doubt:visible")).to_have_count(1)
    button(page, "Not understood, 1 Jan 2020").click()
    expect(page.locator(".quoted")).to_have_text("Item B is 14 mm across")
    button(page, "Make a finding: Item B").click()
    expect(page.locator("#timeline tr", has_text="Item B").locator(".cell")).to_contain_text("14 mm")
    expect(page.locator(".status.not-understood")).to_have_count(0)

    page.locator("#more-to-check summary").click()
    button(page, "Dismiss: The liver").click()
    expect(page.locator(".text .unread")).to_have_text(["The spleen has a wobbly look"])
    expect(page.locator(".doubt:visible")).to_have_count(1)
    button(page, "Undo: Added").click()
    expect(page.locator(".status.not-understood")).to_have_count(1)


def test_a_cell_is_corrected_by_keyboard_alone(page, site):
    stored()
    page.goto(f"{site}/patient?id=P1")
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.locator(".cell:focus").count():
            break
    for key in ("Tab", "Enter", "Enter", "Tab", "Tab", "Tab", "Enter"):  # the second cell, its tools, Split
        page.keyboard.press(key)
    expect(page.locator("#timeline th[scope=row]", has_text="nodule")).to_have_count(2)
    expect(page.locator(".cell:focus")).to_contain_text("7 mm")


def test_the_second_of_two_editors_is_told_and_shown_the_change(browser, page, site):
    stored()
    other = browser.new_page(storage_state=page.context.storage_state())
    for one in (page, other):
        one.goto(f"{site}/patient?id=P1")
        button(one, "6 mm").click()
    button(page, "Dismiss").click()
    saved(page, "Dismissed.")
    button(other, "Dismiss").click()
    expect(other.locator("#said")).to_contain_text("has changed since you looked")
    expect(other.locator(".cell")).to_have_count(2)
    other.close()


def test_patients_are_found_by_keyboard_alone(page, site):
    store_histories(
        P1=[report[2:] for report in REPORTS[1:]], P2=[("2020-01-01", "CT CHEST", "A lung nodule.")]
    )
    follow(page, "Find")
    page.get_by_label("Type").focus()
    page.keyboard.type("nodules")
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.type("7")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_label("Type")).to_have_value("nodule")
    expect(page.locator(".hit q")).to_have_text(["The right upper lobe nodule measures 8 mm"])
    follow(page, "Cannot be ruled out 1")
    expect(page.locator(".doubted")).to_have_text(["No report gives its size."])
    follow(page, "P2")
    expect(page.locator("h1")).to_contain_text("P2")


def test_a_question_fills_the_filter(page, model_server):
    stored()
    said = [
        ("nodule", "type", "nodule"),
        ("solid", "density", "solid"),
        ("calcified", "density", "calcified"),
    ]
    model_server(
        lambda _: {"conditions": [dict(zip(("words", "field", "value"), one, strict=True)) for one in said]}
    )
    with serving() as client:
        enter(page, client)
        follow(page, "Find")
        page.get_by_label("Ask across patients").fill("Who has a solid or calcified nodule?")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.get_by_label("Density")).to_have_value("solid,calcified")
        expect(page.get_by_label("Ask across patients")).to_have_value("Who has a solid or calcified nodule?")
        expect(page.locator("#results")).to_contain_text("No patient matches.")


def test_axe_finds_nothing_serious_on_any_screen(page, monkeypatch):
    if not AXE.exists() and not os.environ.get("CI"):
        pytest.skip("axe-core is not installed; .ci/run installs it")

    def check():
        page.evaluate(AXE.read_text("utf-8"))
        found = page.evaluate("axe.run({preload: false})")["violations"]
        assert not [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]

    Path("toy.py").write_text(
        "def read(r):\n    return [dict(trained_on='x', report='<b>Clear', probabilities={'A': 0.5})]"
    )
    monkeypatch.setenv("RADLINE_CXR_MODEL", "python:toy:read")
    with serving() as client:
        enter(page, client)
        check()
        button(page, "Load the demo patients").click()
        expect(page.locator("#listing tbody tr")).to_have_count(12)
        check()
        page.get_by_label("Find a patient").fill("granuloma a01")
        expect(page.locator("#listing tbody tr")).to_have_count(1)
        follow(page, "A01")
        button(page, "Attach an X-ray").click()
        page.set_input_files("#attach [type=file]", save_xray(Path("a.png")))
        check()
        page.locator("#attach .main").click()
        button(page, "Have the model draft").click()
        expect(page.locator(".image")).to_contain_text(
            "for research only; not a radiologist's report. <b>Clear"
        )
        page.locator("#ask [name=question]").fill("Draft a report of the attached X-ray")
        page.keyboard.press("Enter")
        expect(page.locator("#turns .comparison")).to_contain_text("not flagged now")
        expect(page.locator("#turns .draft")).not_to_contain_text("reported on")
        quote = page.locator("#turns .comparison .link").first
        quote.click()
        expect(page.locator(".quoted").first).to_have_text(quote.text_content())
        page.locator(".cell").first.click()
        check()
        follow(page, "Patients")
        page.set_input_files("input[type=file]", write_csv(Path("two.csv"), NAMESAKES, NAMED))
        expect(page.locator("#remarks")).to_contain_text("Doubt")
        check()
        confirm_import(page, "2 report(s)")
        follow(page, "See this import, or undo it")
        button(page, "Undo…").click()
        expect(page.locator("#loss")).to_contain_text("This takes")
        check()
        page.keyboard.press("Escape")
        check()
        client.post("/api/reports/remove", json={"patient_id": "123", "report_id": "B"})
        many_organs()
        for path in (
            "patient?id=P2",
            "imports",
            "patient?id=00123",
            "patient?id=123",
            "worklist",
            "letter?patient_id=A01",
            "find",
            "find?type=nodule&follow_up=overdue,growing",
            "find?type=nodule&density=subsolid&unsure=true",
            "api/docs",
            "audit",
        ):
            page.goto(str(client.base_url.join(path)))
            check()
        with page.expect_navigation():
            button(page, "Sign out").click()
        check()
