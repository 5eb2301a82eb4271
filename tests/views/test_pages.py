from pathlib import Path

from support import reports, write_csv

from radline import build_timeline
from radline.views.pages import patient_page


def open_patient(page, history, failed=()):
    timeline = build_timeline(history)
    exams = [
        e.model_copy(update={"status": "failed"}) if e.report_id in failed else e for e in timeline.reports
    ]
    Path("page.html").write_text(
        patient_page(timeline.model_copy(update={"reports": exams}), history), "utf-8"
    )
    page.goto(Path("page.html").resolve().as_uri())


def test_a_click_on_a_cell_highlights_its_sentence_in_its_report(page):
    open_patient(
        page, reports("😀😀 Normal heart. 6 mm RUL nodule. Emphysema.", "The RUL nodule is now 9 mm.")
    )
    page.get_by_role("button", name="6 mm").click()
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
    attack = "<img src=x onerror=document.title='hit'></script>"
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
