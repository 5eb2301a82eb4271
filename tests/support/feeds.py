"""Builds small HL7, FHIR and DICOM files, and reads them."""

import base64
import json
from pathlib import Path

from pydicom import Dataset
from pydicom.uid import EnhancedSRStorage, generate_uid

from radline.domain.documents import Document, Problem
from radline.readers.inputs import read_files
from radline.readers.items import ReadOptions

NODULE = "There is a 9 mm solid nodule in the right upper lobe."
OTHER_SIDE = "There is a 9 mm solid nodule in the left upper lobe."
ADVICE = "Recommend chest CT in 3 months."
REPORT = f"{NODULE} {ADVICE}"
CLEAR = "The lungs are clear."
RTF = f"{{\\rtf1\\ansi {NODULE}\\par {ADVICE}}}"


def read(*paths, kind=(Document, Problem)):
    return [item for item in read_files(list(paths), ReadOptions()) if isinstance(item, kind)]


def outcomes(*paths):
    """A problem's kind, or a document's status and then any doubt."""
    said = ([i.status, i.doubt and "doubt"] if isinstance(i, Document) else [i.kind] for i in read(*paths))
    return [word for words in said for word in words if word]


def saved(content, suffix):
    path = Path(f"{len(list(Path().iterdir()))}{suffix}")
    path.write_bytes(content)
    return path


def encoded(content):
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def pdf(*lines):
    stream = "BT /F1 9 Tf 20 700 Td 12 TL " + " ".join(f"({line}) '" for line in lines) + " ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()


def segment(name, fields):
    first = 2 if name == "MSH" else 1
    return "|".join([name, *(fields.get(number, "") for number in range(first, max(fields) + 1))])


def msh(kind="ORU^R01", processing="P", charset="", pointer=""):
    return segment(
        "MSH", {2: "^~\\&", 7: "20240301120000", 9: kind, 11: processing, 14: pointer, 18: charset}
    )


def pid(numbers="700^^^ELM^MR", name="Vale^Ina"):
    return segment("PID", {3: numbers, 5: name})


def obr(number="A1", status="F", date="20240301", exam="CT CHEST", issued=None, more=None):
    issued = date and f"{date}120000" if issued is None else issued
    return segment("OBR", {3: number, 4: f"1^{exam}", 7: date, 22: issued, 25: status} | (more or {}))


def obx(value=REPORT, status="F", kind="TX", name="&GDT", more=None):
    return segment("OBX", {2: kind, 3: name, 5: value, 11: status} | (more or {}))


def oru(*results, patient=None, **order):
    return [msh(), patient or pid(), obr(**order), *(results or [obx()])]


def mdm(event="T02", number="D1", text=REPORT, parent="", completion="AU", availability="", kind="DI"):
    txa = {2: kind, 4: "20240301", 12: number, 13: parent, 17: completion, 19: availability, 25: "CT CHEST"}
    return [msh(f"MDM^{event}"), pid(), segment("TXA", txa), *([obx(text)] if text else [])]


def hl7(*messages, encoding="utf-8"):
    return saved("\r".join(line for message in messages for line in message).encode(encoding), ".hl7")


def form(content=REPORT, media_type="text/plain", **fields):
    return {"contentType": media_type, "data": encoded(content), **fields}


def diagnostic_report(text=REPORT, day="2024-03-01", **fields):
    resource = {
        "resourceType": "DiagnosticReport",
        "id": "r1",
        "status": "final",
        "code": {"text": "CT chest"},
        "subject": {"reference": "Patient/p1"},
        "effectiveDateTime": day,
        "issued": f"{day}T12:00:00Z",
        "presentedForm": text and [form(text)],
    }
    return {name: value for name, value in (resource | fields).items() if value}


def document_reference(number="d1", text=REPORT, **fields):
    return {
        "resourceType": "DocumentReference",
        "id": number,
        "status": "current",
        "type": {"text": "CT chest"},
        "subject": {"reference": "Patient/p1"},
        "context": {"period": {"start": "2024-03-01"}},
        "content": [{"attachment": form(text)}],
    } | fields


def observation(number="o1", **fields):
    return {
        "resourceType": "Observation",
        "id": number,
        "status": "final",
        "code": {"text": "Findings"},
    } | fields


def bundle(*resources, **fields):
    entries = [one if "resourceType" not in one else {"resource": one} for one in resources]
    return saved(json.dumps({"resourceType": "Bundle", "entry": entries} | fields).encode(), ".json")


def ndjson(*resources):
    return saved("\n".join(map(json.dumps, resources)).encode(), ".ndjson")


def dataset(**fields):
    made = Dataset()
    made.update(fields)
    return made


def code(meaning, value="1"):
    return [dataset(CodeValue=value, CodingSchemeDesignator="99X", CodeMeaning=meaning)]


def item(kind, name, *children, relationship="CONTAINS", **fields):
    return dataset(
        RelationshipType=relationship,
        ValueType=kind,
        ConceptNameCodeSequence=code(name),
        ContentSequence=list(children),
        **fields,
    )


def text_item(text, *children, name="Finding", **fields):
    return item("TEXT", name, *children, TextValue=text, **fields)


def code_item(name, value, *children, **fields):
    return item("CODE", name, *children, ConceptCodeSequence=code(value), **fields)


def number_item(name, value, unit="mm", **fields):
    measured = dataset(NumericValue=value, MeasurementUnitsCodeSequence=code(unit, unit))
    return item("NUM", name, MeasuredValueSequence=[measured], **fields)


def sr(*items, title="Diagnostic Imaging Report", **fields):
    path = saved(b"", ".dcm")
    header = {
        "SOPClassUID": EnhancedSRStorage,
        "SOPInstanceUID": generate_uid(),
        "PatientID": "700",
        "AccessionNumber": "A1",
        "StudyDate": "20240301",
        "ContentDate": "20240301",
        "ContentTime": "120000",
        "StudyDescription": "CT CHEST",
        "CompletionFlag": "COMPLETE",
        "VerificationFlag": "VERIFIED",
        "ConceptNameCodeSequence": code(title),
        "ContentSequence": list(items or [text_item(REPORT)]),
    }
    dataset(**header | fields).save_as(path, implicit_vr=True, little_endian=True, enforce_file_format=True)
    return path
