import pytest
from support import HEADER, timeline, write_csv
from support.servers import sentence_model

from radline import ask, load_timeline, run_timelines
from radline.agents.prompting import fenced
from radline.domain.documents import Person
from radline.models.masking import without


@pytest.mark.parametrize(
    "header",
    [
        "Patient: Jane Invented MRN: 1001 DOB: 02/03/1951 Sex: Female Phone: (555) 010-4477",
        "PATIENT NAME: INVENTED, JANE Q.\nDate of birth: 2 March 1951\nGender: female\nTel. +1 555 010 4477",
        "Surname: Invented  First name: Jane  Born 02.03.1951",
        "**Name:** Invented-O'Hara, Jane | D.O.B. 1951-03-02 | Age/Sex: 72Y/Female | Mobile: 555.010.4477",
    ],
)
def test_personal_details_in_a_header_never_reach_a_model(model_server, monkeypatch, header):
    server = model_server(sentence_model)
    monkeypatch.setenv("RADLINE_ASSIGN_REPORTS", "true")
    (group,) = timeline(f"{header}\nFINDINGS: 5 mm RUL nodule.\n{header}").groups
    sent = str([request.body["messages"][-1] for request in server.requests]).lower()
    assert "5 mm rul nodule" in sent
    assert not [detail for detail in ("jane", "invented", "1951", "female", "4477") if detail in sent]
    assert group.findings[0].size_mm == 5


def test_findings_are_not_masked():
    text = "Exam name: CT Chest\nPatient: Known lung cancer.\nA small cell 12 mm mass."
    assert text in fenced("report", text)
    assert "Name: [name] No nodule." in fenced("report", "Name: Jan van Roe No nodule.")


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("Mrs. Small has a small nodule.", "Mrs. [name] has a small nodule."),
        ("Small nodule, told to Renée Q. Small.", "Small nodule, told to [name]."),
        ("SMALL^RENEE was seen. Renee's scan.", "[name] was seen. [name]'s scan."),
        ("Born on 2 March 1951 (3/2/51, 19510302).", "Born on [birth date] ([birth date], [birth date])."),
        ("On Mar 2nd, 1951; not 2 March 2021.", "On [birth date]; not 2 March 2021."),
        ("Rang +1 555.010.4477 and 010-4477; 44 x 77 mm.", "Rang [phone] and [phone]; 44 x 77 mm."),
    ],
)
def test_the_records_details_are_masked_in_running_text(text, sent):
    patient = Person(name="Small, Renée Q", birth_date="1951-03-02", phone="(555) 010-4477 x12")
    assert without(patient, text) == sent


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("HISTORY: Odile Marsh is a 72 year old smoker.", "HISTORY: [name] is a 72 year old smoker."),
        ("TOM O'HARE IS A 60 YO MALE.", "[name] IS A 60 YO MALE."),
        ("Mrs Small's cysts. Mr. J. van Roe was told.", "Mrs [name]'s cysts. Mr. [name] was told."),
        ("Her son Ivo Pell, 555-010-1212, ivo@example.org.", "Her son [name], [phone], [email]."),
        ("Wife: Mrs Pell, +44 20 7946 0018 or 020 7946 0018.", "Wife: Mrs [name], [phone] or [phone]."),
        ("SSN 123456789; 123-45-6789; NHS No: 999 000 5919.", "SSN [number]; [number]; NHS No: [number]."),
        ("Lives at 1200 N. Oak Ave, Salem, OR 97301, alone.", "Lives at [address], alone."),
        ("MRS MARSH HAS A COUGH. mr. pell was told.", "MRS [name] HAS A COUGH. mr. [name] was told."),
        (
            "Mrs van der Berg and Mr.Łukasz Żak. Mr Small has one.",
            "Mrs [name] and Mr.[name]. Mr [name] has one.",
        ),
        (
            "The patient, Odile Marsh, returns. Marsh was told.",
            "The patient, [name], returns. [name] was told.",
        ),
        ("PATIENT ODILE MARSH HAS A COUGH. RE: PELL, IVO", "PATIENT [name] HAS A COUGH. RE: [name]"),
        ("Patient full name - Odile Marsh\nIvo Pell 72F", "Patient full name - [name]\n[name] 72F"),
        ("Mrs Small is well. Small nodule.", "Mrs [name] is well. Small nodule."),
        ("MR ENTEROGRAPHY WAS DONE. MILD MR. NO EFFUSION IS SEEN. PATIENT DENIES PAIN. Re: CT Chest", None),
        ("Mr Cervical Spine Wo. Patient is a 72 year old. Cough, age 50.", None),
        ("Mother: Breast Cancer. Daughter Cysts. 1 Chest Tube In Place.", None),
        ("Volumes 100 120 1400 mm3 on 2024-03-01, 5 mm@4.2, Dr. Pell told.", None),
    ],
)
def test_identifiers_that_the_record_lacks_are_masked_by_their_shape(text, sent):
    assert without(None, text) == (sent or text)


def test_a_name_that_a_header_labels_is_masked_where_it_stands_alone():
    text = "Patient      : Odile Small\nSmall nodule. Odile was told."
    assert "Patient      : [name]\nSmall nodule. [name] was told." in fenced("report", text)


def test_a_nickname_goes_with_the_name_in_the_record():
    assert without(Person(name="Marsh, Margaret"), "Peggy Marsh, born in May.") == "[name], born in May."


def test_a_quote_with_a_mask_in_it_keeps_its_place(model_server, monkeypatch):
    server = model_server(sentence_model)
    monkeypatch.setenv("RADLINE_ASSIGN_REPORTS", "true")
    text = "A 5 mm RUL nodule was shown to Jane Invented, born 2 March 1951, by phone"
    row = ["P1", "R1", "2024-03-01", "CT CHEST", f"{text}.", "Invented, Jane", "1951-03-02"]
    run_timelines(write_csv("in.csv", [row], [*HEADER, "Name", "DOB"]))
    ask("P1", "Does Jane Invented have a nodule?")
    sent = str([request.body["messages"] for request in server.requests]).lower()
    assert "does [name] have" in sent
    assert not [detail for detail in ("jane", "invented", "1951") if detail in sent]
    (finding,) = load_timeline("P1").groups[0].findings
    assert finding.size_mm == 5
    assert finding.text in text
    assert load_timeline("P1").reports[0].status == "ok"
