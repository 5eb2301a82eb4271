import datetime
import re
from pathlib import Path

import pytest
from support import HEADER, ROOT, write_csv
from support.correcting import correct

from radline import RadlineError, Settings, record_action, run_timelines, worklist, write_letter
from radline.domain.dates import day
from radline.service.review.patients import open_patient
from radline.views.letters.facts import letter_facts
from radline.views.letters.names import as_addressed

ADVISED = "There is a 7 mm right upper lobe nodule. Recommend chest CT in 6 months."
LIVER = " There is a 15 mm indeterminate lesion in the liver. Recommend liver MRI."


def store(text=ADVISED, name="Okafor, Grace"):
    row = ["P1", "R1", "2021-01-01", "CT CHEST ABDOMEN", text, name, "1950-03-04", "555-0101", "Dr Amin"]
    header = [*HEADER, "name", "dob", "phone", "ordering provider"]
    run_timelines(write_csv("in.csv", [row], header), settings=Settings(workers=1))


def patient():
    return open_patient("P1", Settings())


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("RADLINE_LETTERS", "letters")
    Path("letters").mkdir()
    return Path("letters/patient.txt")


def test_the_patient_is_told_what_was_advised_and_when():
    store()
    text = write_letter("P1", by="Jo Marsh").text
    assert "Dear Grace Okafor," in text
    assert "exam of 1 Jan 2021 recommended a next step for your lungs and pleura: CT" in text
    assert ("was due around 2 Jul 2021" in text, "speak to Dr Amin" in text) == (True, True)
    assert text.endswith("Jo Marsh")


def test_the_clinician_is_given_the_patient_and_the_radiologists_words():
    store()
    text = write_letter("P1", "clinician").text
    assert "Dear Dr Amin," in text
    assert "Re: Grace Okafor, born 4 Mar 1950, record number P1, phone 555-0101" in text
    assert "The radiologist wrote: “Recommend chest CT in 6 months”" in text


def test_alternatives_are_written_together():
    store("A 25 mm right upper lobe mass. Recommend PET/CT or biopsy.")
    (step,) = re.findall(r"a next step for .*?: (.*?)\.", write_letter("P1").text)
    assert sorted(step.split(" or ")) == ["PET/CT", "biopsy"]


@pytest.mark.parametrize("advice", ["Follow up per Fleischner guidelines.", ""])
def test_a_guidelines_arithmetic_is_never_given_as_the_radiologists_word(advice, radline):
    store(f"There is a 7 mm solid right upper lobe nodule. {advice}")
    assert [item.basis for item in patient().items] == ["guideline"]
    for text in (write_letter("P1").text, write_letter("P1", "clinician").text, radline("worklist").out):
        assert ("guideline" in text, "not the radiologist's word" in text) == (True, True)
        assert "The radiologist" not in text


def test_a_due_date_that_was_assumed_is_not_written():
    store(LIVER)
    assert "due" not in write_letter("P1").text + write_letter("P1", "clinician").text


def test_a_letter_speaks_of_the_chosen_open_items_and_is_logged_as_a_try():
    store(ADVISED + LIVER)
    ids = {item.organ: item.id for item in patient().items}
    assert ("MRI" in write_letter("P1", preview=True).text, patient().log) == (True, ())
    assert "MRI" not in write_letter("P1", item_ids=[ids["lung"]]).text
    ((line,), entry) = patient().log, worklist().patients[0]
    assert (line.what, line.whom, "CT in 6" in line.about, entry.contact) == (
        "letter",
        "patient",
        True,
        "tried",
    )
    record_action("P1", "declined", item_id=ids["lung"])
    assert write_letter("P1").item_ids == (ids["liver"],)
    with pytest.raises(RadlineError, match="is handled"):
        write_letter("P1", item_ids=[ids["lung"]])


@pytest.mark.parametrize("to", ["patient", "clinician"])
def test_a_persons_change_of_advice_is_not_given_as_the_radiologists(to):
    store()
    correct("change-advice", advice=patient().timeline.followups[0], interval="3 months")
    text = write_letter("P1", to).text
    assert ("CT in 3 months" in text, "our team" in text, "The radiologist" in text) == (True, True, False)
    assert patient().items[0].reason.endswith("as corrected by a person")


@pytest.mark.parametrize("to", ["patient", "clinician"])
@pytest.mark.parametrize(("days", "tense"), [(9, "is"), (-9, "was")])
def test_an_appointment_is_told_and_not_asked_for_again(to, days, tense):
    store(ADVISED + LIVER)
    date = datetime.date.today() + datetime.timedelta(days)
    lung = next(item for item in patient().items if item.organ == "lung")
    record_action("P1", "scheduled", item_id=lung.id, date=date)
    text = write_letter("P1", to).text
    assert (f"{tense} booked for {day(date)}" in text, "MRI" in text, "due" in text) == (True, True, False)


@pytest.mark.parametrize(
    ("advice", "step"),
    [
        ("Urology referral is advised.", "referral (urology)"),
        ("Recommend referral to a urologist.", "referral (urologist)"),
        ("Discussed with urology. Referral is advised.", "referral"),
    ],
)
def test_a_referral_names_its_specialty(advice, step):
    store(f"A 30 mm enhancing mass in the left kidney. {advice}")
    assert f"for your kidneys and bladder: {step}." in write_letter("P1").text


def test_the_sites_number_is_given_or_left_as_a_gap():
    store()
    assert "call us on ______" in write_letter("P1").text
    assert "call us on 555-0100," in write_letter("P1", settings=Settings(site_phone="555-0100")).text


@pytest.mark.parametrize(
    ("filed", "is_clinician", "written"),
    [
        ("O'NEIL-MCKAY, ZOË T", False, "Zoë T O'Neil-McKay"),
        ("BOONE, CARL III", False, "Carl Boone III"),
        ("BOONE JR, CARL", False, "Carl Boone Jr"),
        ("DE LA CRUZ, ANA", False, "Ana De La Cruz"),
        ("van der Berg, Els", False, "Els van der Berg"),
        ("SMITH, Jo", False, "Jo Smith"),
        ("MINH DO", False, "Minh Do"),
        ("lee, ann", False, "Ann Lee"),
        ("Rao, Vik M.D. (ICU)", True, "Vik Rao, MD"),
        ("LEE, ANN, DO", True, "Ann Lee, DO"),
        ("Ann Lee, MD", True, "Ann Lee, MD"),
        ("Dr Do", True, "Dr Do"),
        ("Dr Rao, Vik", True, "Dr Vik Rao"),
        ("", True, ""),
    ],
)
def test_a_name_is_written_as_it_is_spoken(filed, is_clinician, written):
    assert as_addressed(filed, is_clinician) == written


def test_no_letter_is_written_about_a_patient_who_has_died():
    store()
    record_action("P1", "deceased")
    with pytest.raises(RadlineError, match="recorded as deceased"):
        write_letter("P1")


def test_a_name_is_text_and_never_a_template():
    store(name="{{ phone }} <B>")
    assert "Dear {{ phone }} <B>," in write_letter("P1").text


def test_a_site_edits_its_own_copy_of_a_template(radline, site):
    store()
    assert "2 template(s)" in radline("letters", "templates", "letters").out
    site.write_text("St Mary’s Lung Clinic\n\n" + site.read_text("utf-8"), "utf-8")
    assert "0 template(s)" in radline("letters", "templates", "letters").out
    printed = radline("letters", "write", "P1", "--by", "Jo Marsh").out
    assert (printed.startswith("St Mary’s Lung Clinic\n\n"), printed.endswith("Jo Marsh\n")) == (True, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_template_is_read_as_an_editor_saves_it(site, encoding):
    store()
    text = "Chère {{ name }},\n\n{% for item in advised %}\nIt’s a {{ item.test }}.\n{% endfor %}\n"
    site.write_text(text, encoding, newline="\r\n")
    assert write_letter("P1").text == "Chère Grace Okafor,\n\nIt’s a CT in 6 months."


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ advised }} {{ surname }}", "there is no `surname`"),
        ("\n{% for item in advised %}{{ item.lobe }}{% endfor %}", "line 2: an item has no 'lobe'"),
        ("{% for item in advised %}", "line 1: Unexpected end"),
        ("Dear {{ name }}", "does not use `advised`"),
        ("{{ advised }}{{ name.__class__ }}", "unsafe"),
        ("{{ advised }}{{ name * 1000 }}", "cannot use"),
    ],
)
def test_a_faulty_template_is_named_and_logs_no_letter(site, template, cause):
    store()
    site.write_text(template)
    with pytest.raises(RadlineError, match=r"patient\.txt") as caught:
        write_letter("P1")
    assert (cause in str(caught.value), patient().log) == (True, ())


def test_a_folder_with_no_template_is_not_passed_over(site):
    store()
    with pytest.raises(RadlineError, match="holds neither"):
        write_letter("P1")


def test_the_manual_names_all_that_a_template_is_given():
    store()
    facts = letter_facts(patient().chart, patient().items, patient().agenda, "Jo", "", datetime.date.today())
    manual = (ROOT / "docs/worklist.md").read_text("utf-8")
    assert [name for name in (*facts, *facts["advised"][0]) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("to", ["patient", "clinician"])
def test_optional_advice_that_earns_no_call_is_still_written_of(to):
    store(f"{ADVISED}{LIVER} Old T12 wedge fracture. GP to consider DEXA.")
    assert "bone densitometry" in write_letter("P1", to).text
    chosen = [item.id for item in patient().items]
    assert "bone densitometry" in write_letter("P1", to, item_ids=chosen).text
    assert "bone densitometry" not in write_letter("P1", to, item_ids=chosen[:1]).text


def test_a_scan_and_its_referral_are_both_written_of():
    store("11 mm LUL nodule. Suggest PET/CT or CT in 2 months, with pulmonary clinic referral.")
    steps = re.findall(r"lungs and pleura: (.*?)\.", write_letter("P1").text)
    assert sorted(steps) == ["PET/CT or CT in 2 months", "referral (pulmonary clinic)"]
