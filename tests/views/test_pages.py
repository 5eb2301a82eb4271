from datetime import date, datetime, timedelta
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader
from support import reports, store_histories, write_csv
from support.made import DENIED, crowd, exam, made, row, said

from radline import build_timeline, load_timeline
from radline.domain.answers import as_text
from radline.domain.dates import day
from radline.domain.timelines import Outcome
from radline.history.chart import Chart
from radline.history.overview import Overview
from radline.history.worklist.attention import agenda
from radline.views.pages import patient_page


def open_patient(page, history, failed=()):
    timeline = build_timeline(history)
    exams = [
        e.model_copy(update={"status": "failed"}) if e.report_id in failed else e for e in timeline.reports
    ]
    chart = Chart(timeline.model_copy(update={"reports": exams}), history)
    show(page, chart)


def show(page, chart):
    Path("page.html").write_text(
        b"".join(patient_page(overview := Overview(chart), agenda(chart, overview.follow_ups))).decode(),
        "utf-8",
    )
    page.goto(Path("page.html").resolve().as_uri())


def test_a_click_on_a_cell_highlights_its_sentence_in_its_report(page):
    open_patient(
        page, reports("😀😀 Normal heart. 6 mm RUL nodule. Emphysema.", "The RUL nodule is now 9 mm.")
    )
    page.locator("#timeline").get_by_role("button", name="6 mm").click()
    assert page.locator(".quoted").all_inner_texts() == ["6 mm RUL nodule"]
    assert page.locator(".quoted").is_visible()
    assert page.get_by_role("img", name="Sizes: 6 mm, 9 mm").is_visible()


def test_not_mentioned_resolved_and_failed_differ_in_text(page):
    open_patient(
        page, reports("Left effusion.", "Normal heart.", "x", "The left effusion has resolved."), ["R3"]
    )
    cells = page.locator("tbody tr", has_text="left pleural effusion").locator("td").all_inner_texts()
    assert cells == ["● present", "–", "! failed", "✓ resolved"]


def test_markup_stays_text_and_nothing_is_fetched(page, radline):
    # A browser takes <image> for <img>. The readers, which strip known HTML from a report, leave it.
    attack = "<image src=x onerror=document.title='hit'>"
    radline(
        "timeline", write_csv("in.csv", [[attack, "R1", "2021-01-01", attack, f'5 mm RUL nodule "{attack}']])
    )
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path("out/index.html").resolve().as_uri())
    page.get_by_role("link", name=attack).click()
    assert attack in page.locator("article .text").inner_text()
    assert page.locator("img").count() == 0
    assert len(requests) == 2


def test_thirty_exams_scroll_on_screen_and_all_fit_on_paper(page):
    open_patient(page, reports(*(f"The RUL nodule has grown to {size} mm." for size in range(5, 35))))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("#timeline").get_by_role("button", name="34 mm").bounding_box()["x"] < 1000
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 980, "height": 700})
    assert page.locator("button.cell:visible").count() == 30
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def open_stored(page, *exams):
    store_histories(P1=exams)
    page.goto(Path("out/patients/P1.html").resolve().as_uri())


def test_the_summary_heads_the_page_and_its_citations_open_their_sentences(page):
    open_stored(
        page,
        ("2020-01-01", "CT CHEST", "6 mm RUL nodule. CT in 3 months is recommended."),
        ("2020-03-31", "CT CHEST", "Normal heart. The RUL nodule has grown to 8 mm."),
    )
    assert page.locator(".summary").inner_text().startswith("The CT of 31 Mar 2020 shows growth of the")
    assert "doubling in about 72 days" in page.locator(".details").inner_text()
    assert "done on 31 Mar 2020" in page.locator(".plans").inner_text()
    page.locator(".summary").get_by_role("button", name="Show the sources").last.press("Enter")
    assert page.locator(".quoted").all_inner_texts() == ["The RUL nodule has grown to 8 mm"]
    page.locator("#why").get_by_role("button", name="1 Jan 2020").click()
    assert page.locator(".quoted").all_inner_texts() == ["6 mm RUL nodule"]


def test_the_summary_is_copied_as_clean_paragraphs(page):
    open_stored(
        page, ("2020-01-01", "CT CHEST", "6 mm RUL nodule."), ("2021-01-01", "CT CHEST", "9 mm RUL nodule.")
    )
    clean = as_text(load_timeline("P1").summary)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert "\n\n" in clean
    assert page.evaluate("navigator.clipboard.readText()") == clean

    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject() }")
    page.locator("#copy").click()
    page.get_by_role("button", name="Press Ctrl+C").wait_for()
    assert page.evaluate("getSelection().toString()").strip() == clean


@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize("lesions", [1, 40])
def test_the_visit_sheet_is_one_dated_page_that_says_what_it_leaves_out(page, paper, lesions):
    others = " ".join(f"Liver lesion #{n} measures {20 + n} mm." for n in range(1, lesions))
    text = "FINDINGS: RUL nodule, {0} mm. {1}\nIMPRESSION: RUL nodule of {0} mm. CT in 12 months is advised."
    open_stored(
        page, *((f"{2000 + n}-01-01", "CT CHEST ABDOMEN", text.format(n, others)) for n in range(17, 25))
    )
    page.evaluate("() => { window.print = () => {} }")
    page.get_by_role("button", name="Print visit sheet").click()
    (sheet,) = PdfReader(BytesIO(page.pdf(format=paper))).pages
    words = " ".join(sheet.extract_text().split())
    assert f"printed {day(date.today())}" in words
    assert "RUL nodule of 24 mm. CT in 12 months is advised." in words
    assert "6 of 8 exams" in words
    assert ("findings, by concern" in words) == (lesions > 1)


def test_the_visit_sheet_has_the_active_lesions_from_their_baseline_and_the_treatment(page):
    text = "HISTORY: Colon cancer, on FOLFOX.\nFINDINGS: Liver metastasis in segment 7, {} mm."
    exams = [(f"202{n}-01-01", "CT ABDOMEN", text.format(20 + 5 * n)) for n in range(6)]
    exams += [("2019-01-01", "CT ABDOMEN", text.format(11)), ("2024-06-01", "MRI BRAIN", "Normal brain.")]
    open_stored(page, *sorted(exams))
    page.evaluate("() => { window.print = () => {} }")
    page.get_by_role("button", name="Print visit sheet").click()
    sheet = page.locator("#sheet")
    expect(sheet.locator("tbody b")).to_have_text([f"{mm} mm" for mm in (11, 25, 30, 35, 40, 45)])
    expect(sheet.locator(".part:has(h2:text-is('Treatment'))")).to_contain_text("on FOLFOX")


def test_a_page_says_what_day_it_speaks_of_and_warns_once_something_has_fallen_due(page):
    advised = date.today() - timedelta(days=10)
    open_stored(page, (str(advised), "CT CHEST", "7 mm RUL nodule. CT in 6 months is recommended."))
    expect(page.locator("header")).to_contain_text(f"As of {day(date.today())}.")
    expect(page.locator(".to-do")).to_contain_text("not yet due")
    expect(page.locator("#outdated")).to_be_hidden()
    page.clock.set_fixed_time(datetime.now() + timedelta(days=300))
    page.reload()
    expect(page.locator("#outdated")).to_be_visible()


def test_a_rerun_writes_again_only_the_pages_on_which_something_fell_due(radline, monkeypatch):
    advice = "7 mm RUL nodule. CT in 6 months is recommended."
    rows = [
        ["P1", "R1", "2020-01-01", "CT CHEST", advice],
        ["P2", "R2", "2020-01-01", "CT CHEST", "Clear lungs."],
    ]
    with monkeypatch.context() as earlier:
        earlier.setattr("radline.views.pages.date", SimpleNamespace(today=lambda: date(2020, 2, 1)))
        radline("timeline", write_csv("in.csv", rows), "--workers", "1")
    assert "not yet due" in Path("out/patients/P1.html").read_text("utf-8")
    radline("timeline", "in.csv", "--workers", "1")
    assert '<span class="status overdue">' in Path("out/patients/P1.html").read_text("utf-8")
    assert "As of 1 Feb 2020." in Path("out/patients/P2.html").read_text("utf-8")


def test_exams_of_one_day_never_share_a_header(page):
    open_stored(
        page, *(("2020-01-01", "XR CHEST", text) for text in ("Left effusion.", "New right pneumothorax."))
    )
    headers = [" ".join(words.split()) for words in page.locator("thead th").all_inner_texts()[1:]]
    assert headers == ["1 Jan 2020 X-ray (1) chest", "1 Jan 2020 X-ray (2) chest"]


def test_of_sixty_rows_the_new_one_is_on_the_first_screen_and_folded_ones_are_found(page):
    show(page, made(2, *crowd()))
    names = page.locator("th[scope=row]:visible")
    assert (names.count(), names.first.inner_text()) == (20, "Frontal lesion brain")
    assert names.first.bounding_box()["y"] < 400
    page.get_by_label("Find a row").fill("cyst 17")
    assert names.all_inner_texts() == ["Renal cyst 17 kidney"]
    page.get_by_label("Find a row").fill("")
    page.get_by_role("button", name="Minor and unchanged (40)").click()
    assert names.count() == 60


def test_films_of_one_day_show_their_times_and_a_denial_is_a_click_away(page):
    films = [
        exam("2020-01-01", "XR CHEST", time=time, covers=["lung", "device"]) for time in ("06:10", "14:30")
    ]
    low = {"device": {"tip": "right main bronchus", "is_malpositioned": True}}
    head = exam("2020-01-02", "CT HEAD", time="09:00", covers=["brain"])
    rows = row("pneumothorax", "lung", "pneumothorax", {}, DENIED), row("tube", "device", "device", {}, low)
    show(page, made([*films, head], *rows, organs=["lung", "device", "brain"]))
    assert page.locator("thead time").all_inner_texts() == ["06:10", "14:30"]
    assert page.locator(".of-news td").all_text_contents() == [
        *("● present", "⚠ malpositioned tip right main bronchus", "not imaged")
    ]
    assert "covers only: lungs and pleura; lines" in page.locator(".scope").inner_text()
    page.get_by_role("button", name="absent").click()
    assert page.locator(".quoted").all_inner_texts() == ["No pneumothorax"]


def test_a_diagnosis_is_cited_to_its_pathology_report(page):
    open_stored(
        page,
        ("2020-01-01", "CT CHEST", "A 22 mm right upper lobe nodule."),
        ("2020-01-11", "SURGICAL PATHOLOGY", "DIAGNOSIS: Lung, right upper lobe, biopsy: Adenocarcinoma."),
    )
    page.locator(".outcome .said").click()
    assert "Adenocarcinoma" in page.locator("article:visible .text").inner_text()


def test_a_row_shows_what_is_stated_of_it_and_its_diagnosis(page):
    stated = {"size_mm": 24, "short_axis_mm": 15, "suv": 8.1, "scores": [{"name": "Deauville", "value": "5"}]}
    known = Outcome(diagnosis=said("<b>Lymphoma"), days_to_diagnosis=12)
    show(page, made(1, row("subcarinal node", "node", "lymph node", stated, outcome=known)))
    assert page.locator(".cell small").inner_text() == "short axis 15 mm, SUV 8.1, Deauville 5"
    assert page.locator(".outcome").inner_text().startswith("Pathology: <b>Lymphoma (12 days")


def test_the_page_gives_the_guideline_and_why_each_lesion_is_or_is_not_listed(page):
    open_patient(page, reports("14 mm solid lingular nodule. 9 mm RLL nodule with central calcification."))
    assert "Fleischner 2017 gives CT at 3 months" in page.inner_text(".assessed .differs")
    needy, quiet = page.locator(".task .plain, .watched p").all_inner_texts()
    assert ("the report gives no advice" in needy, "benign calcification" in quiet) == (True, True)


def test_a_cell_that_only_its_sizes_show_to_have_grown_stands_out_with_its_solid_part(page):
    text = "Lingular part-solid nodule {} mm, solid component {} mm."
    open_patient(page, reports(text.format(13, 5), text.format(17, 8)))
    assert " ".join(page.locator(".cell").last.inner_text().split()) == "17 mm △ larger solid 8 mm"


def test_one_lesions_second_item_does_not_hide_another_lesion(page):
    open_patient(
        page,
        reports(
            "8 mm RUL nodule.",
            "The RUL nodule is now 14 mm, and spiculated. PET/CT is recommended.\n"
            "There is a 2 cm right thyroid nodule. Thyroid ultrasound is recommended.",
        ),
    )
    shown = page.locator(".task:visible").all_inner_texts()
    assert ("upper lobe" in shown[0], "thyroid" in shown[1]) == (True, True)


def test_a_guideline_is_not_said_to_agree_with_a_waiver_that_needs_a_low_risk(page):
    waived = "The 7 mm solid RLL nodule is unchanged. No follow-up imaging is required."
    open_stored(
        page, ("2020-01-01", "CT CHEST", "7 mm solid RLL nodule."), ("2021-01-01", "CT CHEST", waived)
    )
    expect(page.locator(".assessed > p").last).to_contain_text("allows only at low risk")


def test_an_earlier_guideline_is_not_shown_as_current_once_a_cancer_rules_it_out(page):
    later = "HISTORY: Known colon cancer.\nFINDINGS: The RLL nodule is now 9 mm."
    open_stored(page, ("2020-01-01", "CT CHEST", "7 mm solid RLL nodule."), ("2021-01-01", "CT CHEST", later))
    assert "Fleischner" not in page.inner_text(".assessed")
    expect(page.locator(".assessed")).to_contain_text("None applies to the latest exam.")


def test_arrow_keys_move_between_the_cells_that_say_something(page):
    open_patient(
        page,
        reports("9 mm RUL nodule. 4 mm LLL nodule.", "Normal heart.", "9 mm RUL nodule. 5 mm LLL nodule."),
    )
    page.locator(".cell").first.click()
    for key, quoted in (("Down", "4 mm LLL"), ("Right", "5 mm LLL"), ("Up", "9 mm RUL")):
        page.keyboard.press(f"Arrow{key}")
        expect(page.locator(".quoted")).to_contain_text(quoted)
