import os
import re

import pytest
from playwright.sync_api import expect
from support import ROOT, store_histories
from support.browser import button, follow
from support.correcting import correct, patient, rows
from support.doubts import ADVISED, GROWING, SLIGHT, queued, store_a_pair, store_disputes, store_flags

from radline import Settings, load_timeline, worklist
from radline.service.review.patients import open_record

AXE = ROOT / ".tools/npm/node_modules/axe-core/axe.min.js"


def asks(page, words):
    """And waits until it takes an answer."""
    expect(page.locator("#question-text")).to_contain_text(words)
    expect(page.locator("[data-key=U]")).to_have_attribute("aria-disabled", "false")


def press(page, key, outcome, then):
    page.keyboard.press(key)
    expect(page.locator("#outcome")).to_contain_text(outcome)
    asks(page, then)


def test_links_and_unplaced_words_are_settled_skipped_and_undone(page, site):
    store_histories(P1=GROWING, P2=ADVISED, P3=SLIGHT)
    follow(page, "Review")
    asks(page, "advise a test")
    expect(page.locator(".rv-text mark")).to_have_text("To be correlated with PET")
    press(page, "y", "Added the advice", "the same “left adrenal mass”")
    assert [one.test for entry in worklist().patients for one in entry.items if one.test] == ["PET/CT"]

    expect(page.locator(".rv-text")).to_contain_text("Heart is <clearly normal>. Left adrenal")
    expect(page.locator(".rv-beside li").first).to_have_text(
        re.compile("1 Jan 2020.*38 mm.*Left adrenal mass")
    )
    expect(page.locator("[data-key=O]")).to_have_attribute(
        "href", re.compile(r"id=P1#report=R2&ranges=27-\d+$")
    )
    page.keyboard.press("ArrowRight")
    asks(page, "hold a finding")
    expect(page.locator("#position")).to_have_text("2 of 2")
    press(page, "n", "Dismissed the words", "the same")
    press(page, "n", "Moved", "Nothing is waiting")
    assert (len(rows()), patient().timeline.corrections[0].signed.by) == (3, "Tester")

    page.reload()
    asks(page, "Nothing is waiting")
    press(page, "u", "Undone: Moved", "the same")
    press(page, "u", "Undone: Dismissed", "hold a finding")
    page.keyboard.press("k")
    asks(page, "the same")
    with page.expect_navigation():
        page.keyboard.press("o")
    expect(page.locator("mark:visible").first).to_contain_text("Left adrenal nodule is 22 mm")
    page.wait_for_load_state("networkidle")


def test_disputes_show_both_readings(page, site, radline, model_server):
    store_disputes(radline, model_server)
    page.goto(f"{site}/review")
    asks(page, "advise “MRI")
    expect(page.locator(".rv-disputes td")).to_have_text(["MRI", "CT", "not stated", "182 days"])
    press(page, "2", "Changed the advice", "the size and trend of")
    expect(page.locator(".rv-disputes td")).to_have_text(["5 mm", "8 mm", "not stated", "worse"])
    press(page, "1", "Confirmed", "Nothing is waiting")
    press(page, "u", "Undone", "the size and trend of")
    press(page, "2", "to 8 mm", "about the trend of")
    press(page, "2", "to worse", "Nothing is waiting")
    assert (list(rows().values()), {one.test for one in patient().timeline.followups}) == (
        [[("R1", 8)]],
        {"CT"},
    )


def test_two_patients_are_merged_or_kept_apart(page, site, radline):
    store_a_pair(radline)
    page.goto(f"{site}/review?kind=identity")
    asks(page, "one person")
    expect(page.get_by_role("row", name="Name")).to_contain_text("Lee, AnnLee, Ann B")
    press(page, "n", "are two people", "Nothing is waiting")
    press(page, "u", "in doubt again", "one person")
    press(page, "2", "Merged 0123 into 123", "Nothing is waiting")
    assert len(load_timeline("123").reports) == 2
    press(page, "u", "in doubt again", "one person")
    filings = open_record("123", Settings()).filings
    assert [(one.kind, one.undone.by) for one in filings] == [("distinct", "Tester"), ("merge", "Tester")]


def test_a_flagged_correction_is_undone_or_kept(page, site):
    store_flags()
    page.goto(f"{site}/review")
    asks(page, "be undone?")
    expect(page.locator(".rv-beside q")).to_have_text("Small right effusion")
    press(page, "1", "Undone: Dismissed", "still hold?")
    press(page, "y", "Kept: Set", "Nothing is waiting")
    assert patient().timeline.corrections[0].rechecked.by == "Tester"
    press(page, "u", "In doubt again", "still hold?")


def test_only_a_deliberate_press_answers(page, site):
    store_histories(**{f"P{number}": SLIGHT for number in range(4)})
    page.clock.install()
    page.goto(f"{site}/review")
    asks(page, "hold a finding")
    for keys in ("Control+y", "Alt+n", "Shift+N", "Meta+y"):
        page.keyboard.press(keys)
    page.locator("#who").press("n")
    page.locator("#who").fill("Tester")
    page.locator("#question-text").focus()
    expect(page.locator("#position")).to_have_text("1 of 4")

    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    for _ in range(2):
        page.keyboard.press("n")
    expect(page.locator("#position")).to_have_text("1 of 3")
    page.keyboard.down("n")  # the next has only just appeared
    page.clock.resume()
    asks(page, "hold a finding")
    page.keyboard.down("n")  # and the key is still held
    page.keyboard.up("n")
    page.keyboard.press("j")
    expect(page.locator("#position")).to_have_text("2 of 3")
    assert len(queued()) == 3


def test_a_colleagues_change_refreshes_the_page_and_a_finger_answers(browser, page, site):
    # A page of its own, since the fixture's takes a refused request for a fault.
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
    page = browser.new_page(storage_state=page.context.storage_state(), **phone)
    store_histories(P1=GROWING, P3=SLIGHT)
    page.goto(f"{site}/review")
    asks(page, "left adrenal mass")
    correct("resize", "adrenal", "R1", size_mm=39)
    button(page, "Yes, the same").tap()
    expect(page.locator("#outcome")).to_contain_text("not saved. Someone else")
    expect(page.locator(".rv-beside")).to_contain_text("39 mm")
    asks(page, "left adrenal mass")
    correct("confirm", "adrenal", "R2")
    button(page, "No, another finding").tap()
    expect(page.locator("#outcome")).to_contain_text("settled or changed meanwhile")
    asks(page, "hold a finding")
    button(page, "No, dismiss them").tap()
    asks(page, "Nothing is waiting")
    assert [one.kind for one in patient().timeline.corrections] == ["resize", "confirm"]
    page.close()


def test_each_kind_fits_each_screen_and_axe_finds_nothing(page, site, radline, model_server):
    if not AXE.exists() and not os.environ.get("CI"):
        pytest.skip("axe-core is not installed; .ci/run installs it")
    store_histories(P2=GROWING, P3=ADVISED)
    store_a_pair(radline)
    store_disputes(radline, model_server)
    for kind in ("identity", "advice", "unplaced", "link", "value", "correction"):
        page.goto(f"{site}/review?kind={kind}")
        asks(page, "")
        page.evaluate(AXE.read_text("utf-8"))
        for width, height in ((1366, 650), (820, 1180), (360, 740)):
            page.set_viewport_size({"width": width, "height": height})
            found = page.evaluate("axe.run({preload: false})")["violations"]
            assert not [(one["id"], one["nodes"][0]["html"]) for one in found]
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            for part in page.locator("#question-text, [data-answer]").all():
                expect(part).to_be_in_viewport(ratio=1)
    asks(page, "Nothing of this kind is left")
