"""Whatever a person reads writes a date as "4 Mar 2024"."""

import datetime
import html
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from support import EXAMPLES, HEADER, write_csv
from support.browser import enter
from support.correcting import correct
from support.workspace import serving

from radline import run_timelines
from radline.domain.dates import day

ISO = re.compile(r".{0,40}\d{4}-\d\d-\d\d")
QUESTIONS = ("summarise", "has any nodule grown?", "what was advised?", "what does the guideline give?")
PEOPLE = [
    [
        one,
        f"{one}-1",
        "2020-09-04",
        "CT CHEST",
        f"{mm} mm RUL nodule. CT in 6 months.",
        "Roe, Ann",
        "1950-09-24",
    ]
    for one, mm in (("P1", 7), ("P2", 9))
]


@pytest.fixture
def patients(radline):
    """The demo's, and two who may be one person, of whom one has a correction, an action and a call."""
    people = write_csv("people.csv", PEOPLE, [*HEADER, "patient_name", "birth_date"])
    run = run_timelines(EXAMPLES, people)
    correct("resize", "nodule", "P1-1", size_mm=8)
    soon = datetime.date.today() + datetime.timedelta(20)
    assert radline("worklist", "act", "P1", "scheduled", "--date", str(soon)).status == 0
    assert radline("worklist", "call", "P1", "no answer").status == 0
    return run


def test_no_page_shows_an_iso_date(page, patients):
    addresses = ["/", "/imports", f"/import?id={patients.import_id}", "/find?organ=lung", "/programme"]
    addresses += [
        f"/worklist?section={one}" for one in ("act", "screening", "metastatic", "handled", "upcoming")
    ]
    addresses += [f"/programme/patients?measure={one}" for one in ("follow_ups", "agreement", "lung_rads")]
    addresses += [f"/patient?{urlencode({'id': one})}" for one in patients.patient_ids]
    with serving() as client:
        for address in [*addresses, "/audit"]:
            source = client.get(address).raise_for_status().text
            source = re.sub(r'<div class="text".*?</div>|<script.*?</script>', "", source, flags=re.DOTALL)
            labels = re.findall(r'(?:title|aria-label|data-about|data-done)="([^"]*)"', source)
            words = " ".join([re.sub(r"<[^>]*>", " ", source), *labels])
            assert not ISO.findall(html.unescape(words)), address
        enter(page, client)
        page.goto(str(client.base_url.join("/patient?id=P1")))
        expect(page.locator("body")).to_contain_text("born 24 Sep 1950")
        page.locator("#ask [name=question]").fill("how big is the nodule?")
        page.keyboard.press("Enter")
        expect(page.locator("#turns .answer button")).to_have_text("4 Sep 2020")
        page.goto(str(client.base_url.join("/letter?patient_id=P2&to=clinician")))
        assert not ISO.findall(page.locator("body").inner_text())


def test_no_command_prints_an_iso_date(radline, patients):
    commands = ["worklist --all", "worklist show P1", "imports", "patients doubts", "reports list P1"]
    commands += ["find --organ lung", "programme", "timeline people.csv", "letters write P2 --preview"]
    asked = [("ask", patient, question) for patient in ("A01", "A06", "B04") for question in QUESTIONS]
    for arguments in [*map(str.split, commands), *asked]:
        printed = radline(*arguments)
        assert printed.out and not ISO.findall(printed.out + printed.err), arguments


@pytest.mark.parametrize(
    ("given", "written"),
    [(datetime.date(2024, 9, 4), "4 Sep 2024"), ("1950-12-31", "31 Dec 1950"), ("01/02/1950", "01/02/1950")],
)
def test_a_date_is_spelt_unless_its_order_is_open(given, written):
    assert day(given) == written
