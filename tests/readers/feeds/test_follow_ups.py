"""What the feeds come to in the end: whose findings they are, and who is overdue."""

import pytest
from pydicom import uid
from support import read_jsonl
from support.feeds import (
    ADVICE,
    CLEAR,
    NODULE,
    OTHER_SIDE,
    REPORT,
    RTF,
    bundle,
    diagnostic_report,
    document_reference,
    form,
    hl7,
    mdm,
    msh,
    obr,
    obx,
    oru,
    pid,
    sr,
    text_item,
)

RIGHT, LEFT = ([f"{side} upper lobe solid nodule"] for side in ("right", "left"))
OVERDUE, DONE = ([RIGHT], True), ([RIGHT], False)
TWO_PEOPLE = ([RIGHT, []], True)
JUNE = "2024-06-05"


def follow_up(text=CLEAR, status="F", patient=None):
    return oru(obx(text, status), patient=patient, number="A2", date="20240605", status=status)


def replacing(number, text, target, **fields):
    relation = {
        "code": {"coding": [{"code": "replaces"}]},
        "target": {"reference": f"DocumentReference/{target}"},
    }
    return document_reference(number, text, relatesTo=[relation], **fields)


def contained(number):
    patient = {"resourceType": "Patient", "id": "pat", "identifier": [{"value": number}]}
    return {"subject": {"reference": "#pat"}, "contained": [patient]}


def issued_by(system):
    return {"subject": {"identifier": {"system": system, "value": "700"}}}


def on_server(host):
    return {"subject": {"reference": f"https://{host}.invalid/Patient/p1"}}


def two_reports(first, second, text=CLEAR):
    return [bundle(diagnostic_report(**first), diagnostic_report(text, JUNE, id="r2", **second))]


def withdrawn_by_a_stub(**stub):
    accession = {"identifier": [{"type": {"coding": [{"code": "ACSN"}]}, "value": "A2"}]}
    bare = {
        "resourceType": "DiagnosticReport",
        "status": "entered-in-error",
        "subject": {"reference": "Patient/p1"},
    }
    return [*two_reports({}, accession), bundle(bare | stub)]


CASES = {
    "FHIR stub with no accession": (lambda: withdrawn_by_a_stub(id="r2"), OVERDUE),
    "FHIR stub of another type": (
        lambda: withdrawn_by_a_stub(id="r2", resourceType="DocumentReference"),
        DONE,
    ),
    "HL7 authority": (lambda: [hl7(oru(), follow_up(patient=pid("700^^^OAK^MR", "Brook^Tom")))], TWO_PEOPLE),
    "HL7 order of repeats": (
        lambda: [
            hl7(
                oru(patient=pid("700^^^ELM^MR~55^^^OAK^MR")),
                follow_up(NODULE, patient=pid("55^^^OAK^MR~700^^^ELM^MR")),
            )
        ],
        DONE,
    ),
    "HL7 merge": (
        lambda: [
            hl7(
                oru(),
                [msh("ADT^A40"), pid("701^^^ELM^MR"), "MRG|700^^^ELM^MR"],
                follow_up(NODULE, patient=pid("701^^^ELM^MR")),
            )
        ],
        DONE,
    ),
    "HL7 CH in a title": (lambda: [hl7(oru(exam="CT CH WO CONTRAST"))], OVERDUE),
    "HL7 CP in a title": (lambda: [hl7(oru(exam="CTA CHEST CP PROTOCOL"))], OVERDUE),
    "HL7 wrong patient": (
        lambda: [hl7(oru(), oru(obx(status="W"), status="C", issued="20240302"))],
        ([], False),
    ),
    "HL7 deleted line": (
        lambda: [hl7(oru(), oru(obx(status="D"), obx(OTHER_SIDE, "C"), status="C"))],
        ([LEFT], False),
    ),
    "HL7 some results": (lambda: [hl7(oru(obx(OTHER_SIDE, "P"), status="A"), oru())], OVERDUE),
    "HL7 no result yet": (lambda: [hl7(oru(), follow_up("Interpretation to follow.", "I"))], OVERDUE),
    "HL7 training": (lambda: [hl7(oru(), [msh(processing="T"), *follow_up()[1:]])], OVERDUE),
    "HL7 final after a cancellation": (
        lambda: [hl7([msh(), pid(), obr(status="X", issued="")], oru(issued=""))],
        OVERDUE,
    ),
    "HL7 undated cancellation": (
        lambda: [hl7(oru(), [msh(), pid(), "ORC|OC", obr(status="X", date="")])],
        ([], False),
    ),
    "HL7 combined result": (
        lambda: [
            hl7(
                oru(),
                [
                    msh(),
                    pid(),
                    "ORC|CN",
                    obr("A2", date="20240605"),
                    obr("A3", date="20240605", exam="CT ABDOMEN"),
                    obx(NODULE),
                ],
            )
        ],
        DONE,
    ),
    "HL7 RTF": (lambda: [hl7(oru(obx(RTF.replace("\\", "\\E\\"))))], OVERDUE),
    "HL7 HTML": (
        lambda: [
            hl7(oru(obx(f"<HTML><B>HISTORY</B><br>Pneumothorax<br><br><B>FINDINGS</B><br>{REPORT}</HTML>")))
        ],
        OVERDUE,
    ),
    "MDM addendum": (lambda: [hl7(mdm(text=NODULE), mdm("T06", "D2", ADVICE, parent="D1"))], OVERDUE),
    "MDM replacement": (lambda: [hl7(mdm(text=OTHER_SIDE), mdm("T10", "D2", parent="D1"))], OVERDUE),
    "MDM cancellation": (lambda: [hl7(mdm(), mdm("T11", text=""))], ([], False)),
    "FHIR contained patients": (lambda: two_reports(contained("700"), contained("999")), TWO_PEOPLE),
    "FHIR systems": (lambda: two_reports(issued_by("urn:elm"), issued_by("urn:oak")), TWO_PEOPLE),
    "FHIR two servers": (lambda: two_reports(on_server("elm"), on_server("oak")), TWO_PEOPLE),
    "FHIR relative and absolute": (lambda: two_reports({}, on_server("elm"), NODULE), DONE),
    "FHIR registered": (lambda: two_reports({}, {"status": "registered"}, ""), OVERDUE),
    "FHIR RTF": (lambda: [bundle(diagnostic_report(presentedForm=[form(RTF, "text/rtf")]))], OVERDUE),
    "FHIR superseded": (
        lambda: [bundle(document_reference(status="superseded"), document_reference("d2", CLEAR))],
        ([[]], False),
    ),
    "FHIR superseded later": (
        lambda: [
            bundle(document_reference()),
            bundle(document_reference(status="superseded"), document_reference("d2", CLEAR)),
        ],
        ([[]], False),
    ),
    "FHIR chain": (
        lambda: [
            bundle(
                document_reference(status="superseded"),
                replacing("d2", OTHER_SIDE, "d1", status="superseded"),
                replacing("d3", CLEAR, "d2"),
            )
        ],
        ([[]], False),
    ),
    "DICOM key images": (
        lambda: [sr(), sr(text_item("Of interest"), SOPClassUID=uid.KeyObjectSelectionDocumentStorage)],
        OVERDUE,
    ),
    "DICOM unverified": (
        lambda: [sr(), sr(text_item(CLEAR), VerificationFlag="UNVERIFIED", ContentTime="14")],
        OVERDUE,
    ),
    "DICOM measurements": (
        lambda: [sr(), sr(text_item(NODULE), title="Imaging Measurement Report", ContentTime="14")],
        OVERDUE,
    ),
    "DICOM issuer": (
        lambda: [
            sr(),
            sr(text_item(CLEAR), IssuerOfPatientID="OAK", AccessionNumber="B7", StudyDate="20240605"),
        ],
        TWO_PEOPLE,
    ),
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_findings_and_worklist(radline, files, expected):
    radline("timeline", *files())
    findings = [[group["name"] for group in line["groups"]] for line in read_jsonl("out/timelines.jsonl")]
    assert (findings, "overdue" in radline("worklist", "--as-of", "2026-06-01").out) == expected
