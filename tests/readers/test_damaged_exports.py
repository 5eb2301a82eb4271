import base64
import datetime
import io
import json
import random

import openpyxl
import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject
from support import write_csv
from support.reading import CLEAR, NODULE, intake, save, zipped

from radline.domain.documents import Identifier, Note
from radline.readers.inputs import read_files
from radline.readers.items import Entry, ReadOptions
from radline.store.identity import Identity, compare

HEAD = "MRN,Date,Exam,Report"
MESSAGE = "MSH|^~\\&|RIS||||20230315||ORU^R01|1|P|2.5\rPID|1||1001\rOBR|1||A1|^CT CHEST|||20230314\r"


def table(*rows, head=HEAD):
    return intake(save("in.csv", "\n".join([head, *rows]) + "\n"))


def row(patient, text=NODULE):
    return f'{patient},2023-03-14,CT CHEST,"{text}"'


def admitted(text, **fields):
    moment = datetime.datetime(2023, 3, 14)
    return Entry("in", **{"patient": "4401", **fields}, moment=moment, exam="CT CHEST", text=text).admit()


def outcome(text, **fields):
    item = admitted(text, **fields)
    return "skipped" if getattr(item, "held", "") else item.kind


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for cells in (HEAD.split(","), *rows):
        book.active.append(cells)
    for span in merged:
        book.active.merge_cells(span)
    book.save("in.xlsx")
    return intake("in.xlsx")


def ids(found):
    return [report.patient_id for report in found.documents]


@pytest.mark.parametrize("word", ["OUTSIDE", "Temp", "TRAUMA", "test patient", "ZZTEST", "Walk-in"])
def test_a_word_for_the_unregistered_is_no_patient(word):
    assert "placeholder" in admitted(NODULE, patient=word).reason


def test_any_word_among_record_numbers_is_no_patient():
    found = table(row("440123"), row("COURTESY"), row("440987"))
    assert (ids(found), len(found.skipped)) == (["440123", "440987"], 1)


@pytest.mark.parametrize("patients", [["A", "B"], ["index", "P1", "P2"], ["qwzrtk", "a8f3k2", "77b1c9"]])
def test_ids_of_letters_stand_where_they_are_the_custom(patients):
    found = table(*map(row, patients))
    assert (ids(found), found.problems) == (patients, [])


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("MRN: 4402", "skipped"),
        ("MRN: 10402", "skipped"),
        ("Patient: Vale, Tom", "skipped"),
        ("DOB: 1961-02-03", "skipped"),
        ("Patient: Reed, Eve  MRN: 4402  DOB: 1950-06-07", "skipped"),
        ("Patient: Vale, Tom  MRN: 4401  DOB: 1961-02-03", "skipped"),
        ("Patient: REED ANN M  MRN: 004401  DOB: 07/06/1950", "imaging"),
        ("Patient: Stone, Ann  MRN: 4401", "imaging"),
        ("Patient: Reed, Ann  MRN: 4402  DOB: 1950-06-07", "imaging"),
        ("MRN: H99887766", "imaging"),
        ("MRN: 7702", "imaging"),
        ("Patient: XXXX XXXX", "imaging"),
        ("COMPARISON: CT from another hospital, MRN: 4402", "imaging"),
    ],
)
def test_a_report_that_names_another_patient_is_skipped(header, kind):
    person = {"name": "Reed, Ann", "birth_date": "1950-06-07", "aliases": (Identifier(number="7702"),)}
    assert outcome(f"{header}\nFINDINGS: {NODULE}", **person) == kind


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Patient did not attend.", "set aside"),
        ("Pt DNA. Returned to referrer.", "set aside"),
        ("CT chest without contrast was not performed, owing to claustrophobia.", "set aside"),
        ("Stopped before any images were acquired.", "set aside"),
        ("INDICATION: 8 mm nodule.\nFINDINGS: No show. Call the lung clinic to rebook.", "set aside"),
        ("Did not attend for nodule surveillance. Order closed.", "set aside"),
        ("Closed for billing. Too breathless to lie down, so no images were obtained.", "set aside"),
        (f"The patient did not attend in May. {NODULE}", "imaging"),
        (f"HISTORY: Missed last appointment.\nFINDINGS: {CLEAR}", "imaging"),
        ("The scan was abandoned, but the scout shows a large effusion.", "imaging"),
        ("Expiratory study not performed. Mild emphysema.", "imaging"),
    ],
)
def test_a_missed_exam_is_no_result(text, kind):
    assert outcome(text) == kind


def test_a_status_can_say_that_an_exam_was_missed():
    assert outcome("", status="No Show") == "set aside"
    assert outcome(NODULE, status="No Show") == "imaging"
    assert admitted("Examination cancelled.", status="cancelled").status == "cancelled"


@pytest.mark.parametrize(
    ("other", "header", "month", "doubts"),
    [
        ("25/07/2023", "", 4, 1),
        ("25/07/2023", "Exam date: 9 April 2023\n", 4, 0),
        ("25/07/2023", "Exam date: 4 September 2023\n", 9, 0),
        (datetime.datetime(2023, 7, 25), "", 9, 0),
    ],
)
def test_dates_that_excel_half_converted(other, header, month, doubts):
    first = ["1001", datetime.datetime(2023, 9, 4), "CT CHEST", header + NODULE]
    found = workbook([first, ["1001", other, "CT CHEST", CLEAR]])
    assert (found.documents[0].date.month, len(found.doubts)) == (month, doubts)


def test_merged_cells_count_for_each_row_but_blank_ones_do_not():
    rows = [[patient, "2023-03-14", "CT CHEST", NODULE] for patient in ("1001", None, None)]
    found = workbook(rows, ["A2:A3"])
    assert (ids(found), found.skipped) == (["1001", "1001"], ["no patient"])


def test_a_cell_of_a_web_page_may_span_rows():
    head, rest = "".join(f"<th>{name}" for name in HEAD.split(",")), f"<td>2023-03-14<td>CT CHEST<td>{NODULE}"
    page = f"<table><tr>{head}<tr><td rowspan=2>1001{rest}<tr>{rest}<tr><td>1002{rest}</table>"
    assert ids(intake(save("in.html", page))) == ["1001", "1001", "1002"]


@pytest.mark.parametrize(("width", "rows", "doubts"), [(255, 1, 1), (301, 3, 1), (301, 2, 0), (5000, 3, 0)])
def test_texts_cut_at_one_length_are_a_doubt(width, rows, doubts):
    texts = [(f"Scar{'!' * 3 * n} " + f"{NODULE} " * 9).strip()[:width] for n in range(rows)]
    found = table(*(row(1001, text) for text in texts))
    assert (len(found.problems), sum(bool(one.doubt) for one in found.documents)) == (doubts, doubts)


def test_texts_from_one_template_are_not_cut():
    assert not table(*(row(1001, f"{NODULE} {CLEAR} Next CT in {n} months") for n in range(3, 9))).problems


def test_two_stray_quotes_swallow_no_rows():
    first, last = f'1001,2023-03-14,CT CHEST,"{CLEAR}', f'1003,2023-03-16,CT CHEST,{CLEAR} Height 60"'
    assert ids(table(first, f"1002,2023-03-15,CT CHEST,{NODULE}", last)) == ["1001", "1002", "1003"]
    found = table(first, f"1002,2023-03-15,CT CHEST,Sadly, {NODULE}", last)
    assert not found.documents and "lines up to 4" in found.skipped[0]


def test_stray_quotes_before_the_date_swallow_no_rows():
    found = table(f'1001,"{CLEAR},2023-03-14', f'1002,{NODULE} 2",2023-03-15', head="MRN,Report,Date")
    assert ids(found) == ["1001", "1002"]


@pytest.mark.parametrize("seed", range(30))
def test_a_sound_table_is_read_whole_wherever_its_dates_stand(seed):
    chance = random.Random(seed)
    text = f"{NODULE}\n" + "Clear, " * chance.randrange(4) + "otherwise."
    record = {"MRN": "1001", "Exam Date": "2023-03-14", "Report": text, "DOB": "1950-02-17", "Sex": "F"}
    header = chance.sample(list(record), len(record))
    found = intake(write_csv("in.csv", [[record[name] for name in header]], header))
    assert (ids(found), found.skipped) == (["1001"], [])


def test_a_list_of_dates_inside_a_report_is_no_row():
    assert ids(table(row(1001, f"{NODULE}\nCompared with CT, 2022-01-05, 2021-01-07, and older."))) == [
        "1001"
    ]


def test_each_header_of_joined_exports_is_followed():
    found = table(
        row(1001),
        "\ufeffWard,Findings,Exam Date,Patient ID",
        f"7,{CLEAR},2023-04-20,1002",
        "\ufeff" + HEAD,
        row(1003),
        "\ufeff" + HEAD,
        row(1004),
    )
    assert (ids(found), found.problems) == (["1001", "1002", "1003", "1004"], [])
    assert len(found.layouts) == 3


@pytest.mark.parametrize(
    ("trailer", "kind"), [("(1 row affected)", "set aside"), ("Total rows:,3", "skipped")]
)
def test_a_tables_count_of_rows_is_checked(trailer, kind):
    assert [problem.kind for problem in table(row(1001), trailer).problems] == [kind]


@pytest.mark.parametrize(
    ("trailer", "doubts"),
    [("BTS|2\rFTS|1", 0), ("BTS", 0), ("BTS|2\rFTS|2", 0), ("BTS|3", 1), ("BTS|2\rFTS|4", 1), ("", 1)],
)
def test_a_batch_short_of_its_count_is_a_doubt(trailer, doubts):
    batch = "BHS|^~\\&\r" + f"{MESSAGE}OBX|1|TX|||{NODULE}||||||F\r" * 2 + trailer
    found = intake(save("in.hl7", batch))
    assert (len(found.documents), len(found.doubts)) == (2, doubts)


def test_a_national_number_joins_two_hospital_numbers():
    numbers = ("943 476 5919", "9434765919", "", "1111111111")
    found = table(*(f"{row(f'H{n}')},{one}" for n, one in enumerate(numbers)), head=f"{HEAD},NHS No")
    first, second, *rest = map(Identity.of, found.documents)
    assert first.aliases == (Identifier(number="9434765919", issuer="nhs"),)
    assert compare(first, second)[0] == "same"
    assert [other.aliases for other in rest] == [(), ()]


def test_a_number_that_each_export_makes_up_is_no_alias():
    assert table(f"{row(1001)},12", head=f"{HEAD},Subject ID").documents[0].aliases == ()


def test_a_folder_that_takes_over_from_a_stated_number_is_a_doubt():
    save("P1/reports/a.txt", f"MRN: 440123\nExam date: 2023-03-14\n{NODULE}")
    (before,) = intake("P1").documents
    save("P1/reports/b.txt", f"Exam date: 2023-06-14\n{CLEAR}")
    after = intake("P1").documents
    assert [compare(Identity.of(before), Identity.of(one))[0] for one in after] == ["unsure", "unsure"]


def test_a_cerner_export():
    head = "MRN,EVENT_END_DT_TM,EVENT_TITLE_TEXT,RESULT_STATUS,BLOB_CONTENTS"
    statuses = ("Auth (Verified)", "Modified", "In Error", "Unauth")
    found = table(
        *(f"1001,14-MAR-2023,CT Chest,{one},{{\\rtf1 {NODULE}}}ocf_blob" for one in statuses), head=head
    )
    assert [report.status for report in found.documents] == ["final", "corrected", "cancelled", "preliminary"]
    assert {(report.exam, report.text) for report in found.documents} == {("CT Chest", NODULE)}


RECORD = {"mrn": "1001", "date": "/Date(1678845600000-0500)/", "text": NODULE}


@pytest.mark.parametrize(
    ("name", "whole"),
    [("in.json", {"body": {"page": {"size": 1, "items": [RECORD]}}}), ("in.jsonl", [RECORD])],
)
def test_json_rows_may_be_wrapped(name, whole):
    (report,) = intake(save(name, json.dumps(whole, indent=1))).documents
    assert (str(report.date), report.time) == ("2023-03-14", "21:00:00")


def test_one_archive_may_lie_in_another():
    inner = zipped({"in.csv": f"{HEAD}\n{row(1001)}", "deep.zip": zipped({"a.txt": NODULE})})
    found = intake(save("all.zip", zipped({"inner.zip": inner})))
    assert (ids(found), found.skipped) == (["1001"], ["it is an archive inside two others; unpack it"])


def test_inner_archives_share_one_limit():
    inner = zipped({"notes.py": bytes(60 * 10**6)})
    found = intake(save("all.zip", zipped({"a.zip": inner, "b.zip": inner})))
    assert ["expands" in reason for reason in found.skipped] == [True, True]


@pytest.mark.parametrize("patients", ["a.zip", "c.zip"])
def test_a_fhir_reference_reaches_into_another_archive(patients):
    patient = {"resourceType": "Patient", "id": "p1", "birthDate": "1950-06-07"}
    report = {
        "resourceType": "DiagnosticReport",
        "subject": {"reference": "Patient/p1"},
        "effectiveDateTime": "2023-03-14",
        "conclusion": NODULE,
    }
    save(f"in/{patients}", zipped({"Patient.ndjson": json.dumps(patient)}))
    save("in/b.zip", zipped({"DiagnosticReport.ndjson": json.dumps(report)}))
    assert intake("in").documents[0].person.birth_date == "1950-06-07"


def pdf(*pages):
    """Each page is its words, and the side of a square picture."""
    writer = PdfWriter()
    font = {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Helvetica")}
    fonts = DictionaryObject({NameObject("/F"): DictionaryObject(font)})
    for words, side in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        picture = f"q {side} 0 0 {side} 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
        content.set_data(f"{picture} BT /F 9 Tf ({words}) Tj ET".encode())
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        page.replace_contents(content)
    writer.write(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(("side", "doubts"), [(500, 1), (60, 0)])
def test_a_scanned_page_is_a_doubt_and_a_logo_is_not(side, doubts):
    data = pdf((f"FINDINGS: {CLEAR}", 600), ("Page 2", side))
    attached = f"{MESSAGE}OBX|1|ED|||^AP^PDF^Base64^{base64.b64encode(data).decode()}||||||F"
    for file in (save("P1/2023-03-14.pdf", data), save("in.hl7", attached)):
        found = intake(file)
        assert (len(found.documents), len(found.doubts)) == (1, doubts)


def test_a_scan_with_a_fax_banner_is_skipped():
    assert "OCR" in intake(save("P1/2023-03-14.pdf", pdf(("Fax page 1", 500)))).skipped[0]


@pytest.mark.parametrize("name", ["LICENSE", "README.rst", "CHANGELOG.md", "export.py", "look.ipynb"])
def test_a_stray_file_is_set_aside(name):
    assert [problem.kind for problem in intake(save(f"P1/{name}", "Words.")).problems] == ["set aside"]


def test_an_empty_text_file_is_skipped():
    assert intake(save("P1/2023-03-14.txt", "")).skipped == ["it is empty"]


def test_a_report_of_nobody_is_not_said_to_have_a_patient():
    items = read_files([save("inbox/2023-03-14.txt", NODULE)], ReadOptions())
    assert [item.text for item in items if isinstance(item, Note)] == ["one report; no patient"]


def test_a_joiner_goes_from_a_word_and_stays_in_an_emoji():
    doctor = "\U0001f469\u200d\u2695"
    assert admitted(f"A 6 mm nod\u200dule. {doctor}").text == f"A 6 mm nodule. {doctor}"


def test_a_size_that_was_encoded_twice_is_named():
    assert "broken" in admitted("A 9\u00a0mm nodule.".encode().decode("cp1252")).reason
