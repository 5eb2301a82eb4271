import os
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import ROOT, store_histories, write_csv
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
expect.set_options(timeout=30_000)


@pytest.fixture
def site(page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with serving() as client:
        yield str(client.base_url).rstrip("/")
        assert all(url.startswith(str(client.base_url)) for url in requested)


def stored():
    store_histories(P1=[report[2:] for report in REPORTS])


def button(page, name):
    return page.get_by_role("button", name=name).first


def follow(page, name):
    """And waits for the next page's scripts."""
    with page.expect_navigation():
        page.get_by_role("link", name=name).click()


def saved(page, words="Saved."):
    expect(page.locator("#said")).to_have_text(words)


def test_from_import_to_a_closed_worklist_item(page, site, radline):
    page.goto(site)
    page.fill("#who", "Tester")
    text = write_csv(Path("first.csv"), REPORTS[:2]).read_text()
    files = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'first.csv')); return d }", text
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    expect(page.locator("#understood")).to_contain_text("first.csv: comma-separated")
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
    expect(page.locator("#stage")).to_contain_text("1 report(s) read, 2 already here")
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
    page.get_by_label("Note").fill("Scanned in Leeds")
    button(page, "Save").click()
    expect(page.locator(".done")).to_contain_text("Done elsewhere, as Tester recorded")
    assert "Scanned in Leeds" in radline("worklist", "--json").out


def test_a_selection_becomes_a_finding_and_undo_removes_it(page, site):
    stored()
    page.goto(f"{site}/patient?id=P1")
    button(page, "6 mm").click()
    page.locator("#report-0 .text").evaluate(
        """text => { const node = text.lastChild, at = node.data.indexOf("odd");
        getSelection().setBaseAndExtent(node, at, node, at + "odd streak in the lingula".length) }"""
    )
    button(page, "Add a finding").click()
    page.get_by_label("What it is").fill("scar")
    page.keyboard.press("Enter")
    page.locator("tr", has_text="lingular scarring").locator(".cell").click()
    expect(page.locator(".quoted")).to_have_text("odd streak in the lingula")
    page.locator("#tools").get_by_role("button", name="Undo").click()
    expect(page.locator("#timeline")).not_to_contain_text("scarring")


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
    other = browser.new_page()
    for one in (page, other):
        one.goto(f"{site}/patient?id=P1")
        button(one, "6 mm").click()
    button(page, "Dismiss").click()
    saved(page, "Dismissed.")
    button(other, "Dismiss").click()
    expect(other.locator("#said")).to_contain_text("has just changed this patient")
    expect(other.locator(".cell")).to_have_count(2)
    other.close()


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
        page.goto(str(client.base_url))
        check()
        button(page, "Load the demo patients").click()
        expect(page.locator("#listing tbody tr")).to_have_count(8)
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
        page.locator(".cell").first.click()
        check()
        for path in ("worklist", "api/docs", "sign-in"):
            page.goto(f"{client.base_url}{path}")
            check()
