import datetime

import pytest
from support.reading import CLEAR, NODULE, docx

from radline.domain.dates import day
from radline.readers.attachments import attachment_text
from radline.readers.dates import birth_date, parse_date, with_offset
from radline.readers.items import Entry

LINES = ["FINDINGS:", "No pleural effusion", "A 14 mm nodule, with fibrosis <5 mm from it"]
CLEAN = "\n".join(LINES)
RTF = r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\f0 " + r"\par ".join(LINES) + "}"


def admitted(**fields):
    usual = {"patient": "P1", "id": "A1", "moment": datetime.datetime(2023, 3, 14), "exam": "CT CHEST"}
    return Entry("in", **{**usual, "text": NODULE, **fields}).admit()


@pytest.mark.parametrize(
    "text",
    [
        *(
            mark.join(LINES)
            for mark in (
                r"\n",
                r"\r\n",
                r"\\n",
                "_x000D_",
                "_x000D_\n",
                "\\.br\\",
                "<br>",
                "<BR/>\n",
                "&#10;",
            )
        ),
        "&lt;br&gt;".join(LINES),
        "".join(f"<div>{line}</div>" for line in LINES).replace("14 ", "<span>1</span>4&nbsp;"),
        CLEAN.replace("FINDINGS:", "<b>FINDINGS:</b>"),
        CLEAN.replace("<", "&lt;"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("ff", "\ufb00").replace("fi", "\ufb01"),
        CLEAN.replace("nodule", "nod\xadule").replace("14", "1\u200b4"),
        RTF,
        "".join(rf"{{\rtf1 {line}}}" for line in LINES),
    ],
)
def test_an_export_does_not_change_the_text(text):
    assert admitted(text=text, id="") == admitted(text=CLEAN, id="")


@pytest.mark.parametrize(
    "text",
    [
        "A nodule <5 mm and a node >10 mm.",
        "<Conclusion>\nA 6 mm <b>nodule.\n\n  Stable. ",
        "Nodule 120 mm³, 30 µg, ½ the size, 5 × 4 mm.",
        r"A mass\nodule (series 2\31), saved in C:\new\reports.",
        "PA&LAT; films&notes; reviewed. Lungs clear.",
    ],
)
def test_plain_text_is_kept_byte_for_byte(text):
    assert admitted(text=text).text == text


def test_attachments_may_be_rtf_or_docx():
    assert attachment_text(RTF.encode(), "application/rtf") == CLEAN
    hyphenated = "CT in 3</w:t><w:noBreakHyphen/><w:t>6 months."
    text = attachment_text(docx(CLEAR, hyphenated, header="MRN: 7"), "application/octet-stream")
    assert admitted(text=text).text == f"MRN: 7\n\n{CLEAR}\n\nCT in 3-6 months."


@pytest.mark.parametrize(
    "value", ["NULL", "n/a", "#N/A", "Unknown", "0", "000000", "-", "\\N", "#REF!", "1.23457E+11", "1,2E+11"]
)
def test_an_id_that_strangers_could_share_is_no_id(value):
    refused = admitted(patient=value)
    assert (refused.kind, value in refused.reason, refused.patient) == ("skipped", True, "")
    assert admitted(id=value) == admitted(id="")


@pytest.mark.parametrize("value", ["007", "1E5", "12E345", "NA12878", "X1", "10"])
def test_other_ids_stay(value):
    assert admitted(patient=value).patient_id == value


@pytest.mark.parametrize(
    ("date", "cause"),
    [
        ("2099-03-14", "future"),
        ("1900-01-01", "placeholder"),
        ("1970-01-01", "placeholder"),
        ("1979-05-01", "birth"),
    ],
)
def test_an_impossible_date_is_named(date, cause):
    reason = admitted(moment=parse_date(date), birth_date="1980-06-02").reason
    assert (day(date) in reason, cause in reason, "1980" in reason) == (True, True, False)


@pytest.mark.parametrize("text", ["03/04/2023", "Mon 03/04/2023", "10:30 03/04/23", "030423"])
def test_the_order_of_day_and_month_is_never_guessed(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    ("text", "order", "kept"),
    [
        ("01/02/1950", None, "01/02/1950"),
        ("01/02/50", "day-first", "1950-02-01"),
        ("14-Mar-25", None, "1925-03-14"),
        ("18264", None, "1950-01-01"),
        ("1900-01-01", None, ""),
        ("unknown", None, ""),
    ],
)
def test_birth_dates(text, order, kept):
    assert birth_date(text, order, datetime.datetime(2023, 3, 14)) == kept


def test_what_cannot_be_read_is_skipped_unless_its_title_rules_it_out():
    german = "Kein Erguss. Rundherd im rechten Unterlappen."
    assert "English" in admitted(exam="CT ABDOMEN", text=german).reason
    assert admitted(text="Report to follow").kind == "skipped"
    assert admitted(exam="ECG", text="Report to follow").kind == "set aside"
    assert admitted(text="NULL", status="cancelled").status == "cancelled"


@pytest.mark.parametrize(
    "text",
    [
        "3.4.2023 9.05",
        "3.4.2023 klo 9.05",
        "03.04.2023, kl. 09.05.00",
        "03/04/2023 9h05",
        "2023-04-03-09.05.00.000000",
    ],
)
def test_a_time_needs_no_colons(text):
    assert parse_date(text, "day-first") == datetime.datetime(2023, 4, 3, 9, 5)


@pytest.mark.parametrize(
    ("text", "offset"),
    [
        ("2023-04-03T09:05:00.5-03:30", "-0330"),
        ("2023-04-03 09:05Z", "+0000"),
        ("2023-04-03 09:05:00+02", "+0200"),
        ("2023-04-03", ""),
        ("09:05 03-04-2023", ""),
    ],
)
def test_an_offset_is_kept_where_one_is_stated(text, offset):
    assert with_offset(parse_date(text, "day-first"), text).strftime("%z") == offset
