"""What a report's own text says against the fields that it came with."""

import base64
import io
import quopri
import urllib.parse

import pytest
from pypdf import PdfWriter
from pypdf.annotations import FreeText
from support import write_csv
from support.feeds import pdf
from support.reading import CLEAR, NODULE, docx, intake, save, zipped

WHOLE = f"FINDINGS: {NODULE} The heart is normal. There is no effusion.\nIMPRESSION: Nodule. CT in 3 months."
NORMAL = f"FINDINGS: {CLEAR}\nIMPRESSION: Normal."
DATED = "Exam date: 2023-03-14\n"


def row(text, exam="CT CHEST"):
    return intake(write_csv("in.csv", [["4401", "A1", "2023-03-14", exam, text]]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{WHOLE}\n\nCT CHEST 09/20/2023\n{NORMAL}", "several exams"),
        (f"{WHOLE}\n-----\nPrior report, 2 May 2022\n{NORMAL}", "several exams"),
        (f"MRN: 4401\n{NODULE}\nMRN: 4402\n{CLEAR}", "several exams"),
        (f"Exam date: 2021-06-01\n{WHOLE}", "another exam date"),
        (f"CT CHEST 1 June 2021\n{WHOLE}", "another exam date"),
        (f"Second opinion on a CT of 2021-06-01.\n{WHOLE}", "another exam date"),
        (WHOLE.replace(NODULE, "A nodule measures [**9**] mm."), "redacted"),
        (WHOLE.replace(NODULE, "There is a ___ x 7 mm nodule."), "redacted"),
        (WHOLE.replace(NODULE, "There is a [REDACTED]-cm mass."), "redacted"),
        (WHOLE.replace(NODULE, "A nodule measures 2\n3 mm."), "inside a size"),
        ("Error 403: access denied", "nothing in its text"),
        ("FINDINGS: Lungs: [ ]\nIMPRESSION: ***", "cut short"),
        (f"EXAM: CT HEAD WITHOUT CONTRAST\n{WHOLE}", "another exam than"),
        (f"EXAM: XR CHEST\n{WHOLE}", "another exam than"),
        (f"{WHOLE}\nADDENDUM: This was dictated on the wrong patient.", "withdrawn"),
        (f"*** CANCELLED ***\n{WHOLE}", "withdrawn"),
        (f"{WHOLE[:70]}...", "cut short"),
        (f"{NODULE} [truncated]", "cut short"),
        (WHOLE.removesuffix(" 3 months."), "cut short"),
        (f"FINDINGS: {CLEAR * 8} There is a solid nod", "cut short"),
        (f"FINDINGS: {NODULE}\nIMPRESSION: 1. Nodule. 2. Partly seen left renal", "cut short"),
        (f"FINDINGS: {NODULE}\nPage 1 of 2", "cut short"),
    ],
)
def test_a_text_that_contradicts_its_row_is_read_and_named(text, words):
    found = row(text)
    assert len(found.documents) == 1
    assert [words in doubt for doubt in found.doubts] == [True]


@pytest.mark.parametrize(
    "text",
    [
        f"EXAM: CT CHEST AND ABDOMEN\nExam date: 03/12/2023\nCOMPARISON: 04/01/2023\n{WHOLE}",
        f"CHEST\n{WHOLE}\nABDOMEN\nCOMPARISON: CT 2022-05-02\n{NORMAL}",
        f"{WHOLE}\nADDENDUM 2023-04-01\nOutside CT dated 2019-02-02 reviewed.\nIMPRESSION: Stable.",
        f"P.001/002\n{NODULE}\n--- Page 1 of 2 --- CONTINUED ---\nP.002/002\nNo effusion.",
        f"{NODULE}\nPage 1 of 2\nIMPRESSl0N: A nodule.",
        f"MRN: 4401\nPage 1 of 2\n{WHOLE}\nMRN: 4401\nPage 2 of 2",
        f"{NODULE} The biopsy was cancelled. Surveillance can be discontinued.",
        WHOLE.removesuffix("."),
        "Left lower zone consolidation. Please arrange a repeat film. Your scan is also normal.",
        f"History: CT is scheduled for May.\n\n{NODULE}",
    ],
)
def test_ordinary_reports_raise_no_doubt(text):
    found = row(text)
    assert ([document.held for document in found.documents], found.problems) == ([""], [])


@pytest.mark.parametrize(
    "text",
    [
        base64.b64encode(WHOLE.encode() * 9).decode(),
        urllib.parse.quote(WHOLE),
        quopri.encodestring("A 6 × 9 mm nodule.".encode()).decode(),
        WHOLE.encode("utf-16-le").decode(),
        " ".join(WHOLE),
        WHOLE.replace(" ", ""),
        "A 6 \ufffd 9 mm nodule.",
        "A 9?mm nodule.",
        "A 6 \\u00d7 9 mm nodule.",
    ],
)
def test_text_that_is_still_encoded_is_skipped(text):
    assert ["garbled" in reason for reason in row(text).skipped] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "Dear Mr Roe,\nWe have booked you in. Please bring this letter.",
        "Your CT chest is scheduled for Tuesday at nine.",
        "RADIOLOGY REQUEST FORM\nIndication: 9 mm nodule\nPriority: routine",
    ],
)
def test_paperwork_is_no_exam(text):
    found = row(text)
    assert (found.documents, [problem.kind for problem in found.problems]) == ([], ["set aside"])


@pytest.mark.parametrize(
    ("text", "is_held"),
    [
        ("Follow up of 9 mm right upper lobe nodule, evaluate for growth.", True),
        ("F/u of RUL nodule", True),
        ("Known lung nodule. Please assess for interval change.", True),
        ("9 mm RUL nodule, r/o malignancy", True),
        ("Follow up of 9 mm right upper lobe nodule, unchanged.", False),
        ("Follow-up of RUL nodule. It measures 9 mm.", False),
        ("9 mm RUL nodule. Follow-up of this in 3 months.", False),
        ("Right base opacity, ? pneumonia.", False),
    ],
)
def test_an_orders_reason_waits_for_a_person(text, is_held):
    assert bool(row(text).documents[0].held) == is_held


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("2023-03-14 13:30", "13:30:00"),
        ("14 Mar 2023 at 1:30 PM", "13:30:00"),
        ("03/14/2023 12:05 am", "00:05:00"),
        ("2023-03-14\nTime: 06:45", "06:45:00"),
        ("2023-03-14\nSigned: 06:45", "00:00:00"),
    ],
)
def test_a_header_gives_the_time_of_day(stamp, time):
    (document,) = intake(save("P1/a.txt", f"Exam date: {stamp}\n\n{NODULE}")).documents
    assert document.time == time


@pytest.mark.parametrize("opening", ["DISCHARGE SUMMARY\n", "I reviewed him in the chest clinic. "])
def test_paperwork_with_findings_waits_for_a_person(opening):
    assert "letter" in row(opening + NODULE).documents[0].held


def test_a_clerical_footer_does_not_make_a_letter_of_a_report():
    text = (
        "Left renal calculus, 5 mm. Mild hydronephrosis. A 9 mm liver cyst.\nPlease bring this report along."
    )
    assert not row(text).documents[0].held


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.rtf",
            r"{\rtf1 Exam date: 2023-03-14\par {\v A 25 mm mass.}A {\deleted 25}\strike 7\strike0 9 mm.}",
        ),
        ("a.html", f"<p>{DATED}</p><p style='display: none'>A 25 mm mass.</p><p>A <del>25</del>9 mm.</p>"),
        (
            "a.docx",
            docx(DATED, "A </w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>25</w:t></w:r><w:r><w:t>9 mm."),
        ),
    ],
)
def test_hidden_and_struck_words_are_left_out(name, content):
    (document,) = intake(save(f"P1/{name}", content)).documents
    assert document.text.split("\n")[-1] == "A 9 mm."


def test_a_comment_on_a_document_is_named():
    writer = PdfWriter(clone_from=io.BytesIO(pdf(DATED.strip(), CLEAR)))
    writer.add_annotation(0, FreeText(text=NODULE, rect=(9, 9, 99, 99)))
    writer.write(file := io.BytesIO())
    (doubt,) = intake(save("P1/a.pdf", file.getvalue())).doubts
    assert doubt == "it may be incomplete, as it has a comment, and that was not read"


def test_files_named_by_several_numbers_do_not_share_a_folders_name_in_silence():
    files = {f"oncology/{number}_2023-03-14.txt": NODULE for number in (440123, 440987)}
    assert "several numbers" in intake(save("in.zip", zipped(files))).doubts[0]


def test_markers_and_empty_parts_beside_reports_are_set_aside():
    save("in/_SUCCESS", "")
    write_csv("in/part-0.csv", [])
    write_csv("in/part-1.csv", [["4401", "A1", "2023-03-14", "CT CHEST", NODULE]])
    assert [problem.kind for problem in intake("in").problems] == ["set aside"] * 2


@pytest.mark.parametrize("mark", ["~", "^", "¶", "\x0b", "<CRLF>", "[CR][LF]", "CHAR(10)", "#012", "\r\r\n"])
def test_what_stands_for_a_line_break_becomes_one(mark):
    text = "FINDINGS:\nNo effusion\nNodule of ~9 mm\nIMPRESSION:\nCT in 3 months."
    assert row(text.replace("\n", mark)).documents[0].text == text


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("440123/a_cancelled.txt", "did not stand"),
        ("440123/Lee/a.txt", "lies in"),
        ("440123/440987.txt", "number of"),
    ],
)
def test_a_path_that_speaks_against_its_filing_is_a_doubt(name, words):
    for path in (name, "440123/b.txt", "440987/b.txt"):
        save(f"in/{path}", DATED + NODULE)
    assert [words in doubt for doubt in intake("in").doubts] == [True]


@pytest.mark.parametrize(
    "words", ["Seen by Dr. [**Name**], a 4 mm nodule.", "Scar on image 41\n4 mm nodule."]
)
def test_a_whole_size_beside_a_redaction_or_a_number_is_no_doubt(words):
    assert row(WHOLE.replace(NODULE, words)).doubts == []


@pytest.mark.parametrize(
    ("title", "dates"), [("CT CHEST 4 March 2025", ["2025-03-04"]), ("Compared with CT 4 March 2025", [])]
)
def test_a_dated_title_dates_a_file_that_has_no_other_date(title, dates):
    found = intake(save("P1/ct.txt", f"{title}\n\n{NODULE}"))
    assert [str(one.date) for one in found.documents] == dates
