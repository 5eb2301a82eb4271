import os

import pytest
from playwright.sync_api import expect
from support import ROOT, store_histories
from support.browser import enter
from support.workspace import serving

AXE = ROOT / ".tools/npm/node_modules/axe-core/axe.min.js"
MARKUP = "<img src=x onerror=alert(1)>"
ADVICE = f"A 9 mm solid right upper lobe nodule. Lung-RADS 4A. CT in 3 months is advised {MARKUP}."
SCREENED = ("2020-01-01", "CT LUNG SCREENING", ADVICE)
AGAIN = ("2020-04-01", "CT CHEST", "The right upper lobe nodule is unchanged.")
SAMPLED = ("2020-05-01", "SURGICAL PATHOLOGY", "DIAGNOSIS: Lung, right upper lobe, biopsy: Adenocarcinoma.")


@pytest.fixture
def site(page):
    store_histories(kept=[SCREENED, AGAIN, SAMPLED], missed=[SCREENED], later=[("2022-01-01", *SCREENED[1:])])
    with serving() as client:
        enter(page, client)
        follow(page, "Programme")
        yield client


def follow(page, name, exact=True):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=exact).first.click()


def test_a_director_goes_from_a_figure_to_its_patient_and_sees_an_action_counted(page, site):
    tiles = page.locator(".tiles")
    expect(tiles).to_contain_text("Done on time 33% 1 of 3")
    expect(tiles).to_contain_text("Days to diagnosis 121")
    page.get_by_label("To", exact=True).fill("2020-12-31")
    with page.expect_navigation():
        page.get_by_role("button", name="Show").click()
    expect(tiles).to_contain_text("Lost 50% 1 of 2")
    follow(page, "Category 4A")
    expect(page.locator("#counted")).to_contain_text("2 exams of 2 patients")
    follow(page, "Figures for this period")
    follow(page, "Jan 2020: 2 follow-ups. Done on time: 1. Lost: 1.", exact=False)
    expect(page.locator(".case")).to_have_count(2)
    page.go_back()
    follow(page, "Lost")
    expect(page.locator(".case")).to_contain_text("due 1 Apr 2020")
    expect(page.locator(".case q")).to_contain_text(MARKUP)
    follow(page, "missed")
    page.get_by_role("button", name="Act…").first.click()
    page.get_by_label("Done elsewhere").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#said")).to_contain_text("Saved")
    follow(page, "Programme")
    expect(tiles).to_contain_text("Lost 33% 1 of 3")
    expect(page.get_by_role("row", name="Done, date unknown")).to_contain_text("33%")


@pytest.mark.parametrize("width", [1366, 360])
def test_the_pages_fit_their_screen_and_axe_finds_nothing(page, site, width):
    if not AXE.exists() and not os.environ.get("CI"):
        pytest.skip("axe-core is not installed; .ci/run installs it")
    page.set_viewport_size({"width": width, "height": 768})
    for link in ("All time", "3 follow-ups", "Figures for this period", "Last 12 months"):
        follow(page, link)
        page.evaluate(AXE.read_text("utf-8"))
        found = page.evaluate("axe.run({preload: false})")["violations"]
        assert not [(one["id"], one["nodes"][0]["html"]) for one in found]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
