import base64
import json
from pathlib import Path

import pytest
from pydicom import Dataset
from pydicom.uid import BasicTextSRStorage, generate_uid
from pypdf import PdfWriter
from support import read_jsonl, stored_reports

TEXT = "A 6 mm nodule in the right upper lobe."
ENCODED = base64.b64encode(TEXT.encode()).decode()
REPORT = {
    "resourceType": "DiagnosticReport",
    "id": "A1",
    "status": "final",
    "code": {"text": "CT CHEST"},
    "subject": {"reference": "Patient/007"},
    "effectiveDateTime": "2021-04-13T23:30:00-05:00",
    "presentedForm": [{"contentType": "text/plain", "data": ENCODED}],
}
REFERENCE = {
    "resourceType": "DocumentReference",
    "id": "A1",
    "status": "current",
    "type": {"text": "CT CHEST"},
    "subject": {"reference": "Patient/007"},
    "context": {"period": {"start": "2021-04-13"}},
    "content": [{"attachment": {"contentType": "text/plain", "data": ENCODED}}],
}
MESSAGE = [
    "MSH|^~\\&|RIS||||20210414||ORU^R01|1|P|2.5",
    "PID|1||9^^^X^PI~007^^^X^MR",
    "OBR|1||A1|71250^CT CHEST|||202104131015",
    f"OBX|1|TX|&GDT||{TEXT}||||||F",
]


def dataset(**fields):
    made = Dataset()
    made.update(fields)
    return made


def structured_report():
    findings = [dataset(CodeValue="121071", CodingSchemeDesignator="DCM", CodeMeaning="Finding")]
    item = dataset(
        RelationshipType="CONTAINS", ValueType="TEXT", TextValue=TEXT, ConceptNameCodeSequence=findings
    )
    dataset(
        SOPClassUID=BasicTextSRStorage,
        SOPInstanceUID=generate_uid(),
        Modality="SR",
        PatientID="007",
        AccessionNumber="A1",
        StudyDate="20210413",
        StudyDescription="CT CHEST",
        ContentSequence=[item],
    ).save_as("007/IM1", implicit_vr=True, little_endian=True, enforce_file_format=True)


def file(name, text, encoding="utf-8"):
    return lambda: Path("007", name).write_bytes(text.encode(encoding))


SAVED = {
    "FHIR report": file("a.json", json.dumps(REPORT)),
    "FHIR bundle": file("a.json", json.dumps({"resourceType": "Bundle", "entry": [{"resource": REPORT}]})),
    "FHIR lines": file("a.ndjson", json.dumps(REFERENCE) + "\n"),
    "HL7": file("a.hl7", "\r".join(MESSAGE)),
    "HL7 log": file("a.log", "2021-04-14 09:00 received\n\x0b" + "\r\n".join(MESSAGE) + "\r\x1c\r\n"),
    "DICOM": structured_report,
    "text": file("A1.txt", f"Exam date: 13 April 2021\r\nExam: CT CHEST\r\nFINDINGS: {TEXT}", "utf-16"),
    "old Mac text": file("A1.txt", f"MRN: 1\rExam date: 2021-04-13\rExam: CT CHEST\rFINDINGS: {TEXT}"),
    "dated name": file("2021-04-13.txt", f"Accession: A1\nExam: CT CHEST\nFINDINGS: {TEXT}"),
}


@pytest.fixture(autouse=True)
def _patient_folder(tmp_path):
    (tmp_path / "007").mkdir()


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_each_format_gives_the_same_report(radline, save):
    save()
    assert radline("timeline", "007").status == 0
    ((*fields, text),) = stored_reports("007")
    assert (fields, text.endswith(TEXT)) == (["007", "A1", "2021-04-13", "CT CHEST"], True)
    assert [group["name"] for group in read_jsonl("out/timelines.jsonl")[0]["groups"]] == [
        "right upper lobe nodule"
    ]


def test_a_pdf_is_read_and_a_scanned_one_is_named(radline, page):
    page.set_content(f"<p>Exam date: 2021-04-13<p>FINDINGS: {TEXT}")
    page.pdf(path="007/typed.pdf")
    scan = PdfWriter()
    scan.add_blank_page(100, 100)
    scan.write("007/scan.pdf")
    result = radline("timeline", "007")
    assert (result.status, "scan.pdf" in result.err) == (1, True)
    assert read_jsonl("out/timelines.jsonl")[0]["groups"][0]["findings"][0]["size_mm"] == 6


def test_files_that_name_different_patients_never_share_a_timeline(radline):
    for number in ("11", "22"):
        file(f"{number}.txt", f"MRN: {number}\nExam date: 2021-04-13\nFINDINGS: {TEXT}")()
    radline("timeline", "007")
    assert [line["patient_id"] for line in read_jsonl("out/timelines.jsonl")] == ["11", "22"]
