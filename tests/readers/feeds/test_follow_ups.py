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


def corrected(text, issued, sent="20240301120000"):
    header, *rest = oru(obx(text), status="C", issued=issued)
    return [header.replace("20240301120000", sent), *rest]


def ordered(text, number, status="F", **fields):
    return oru(obx(text), number=number, status=status, more={2: "ORD7"}, **fields)


def identified(value):
    return {"system": "urn:ietf:rfc:3986", "value": value}


def replaced_by_identifier(own, **relation):
    heir = document_reference("d2", relatesTo=[{"code": "replaces", **relation}])
    return [bundle(heir), bundle(document_reference("d1", f"{OTHER_SIDE} No effusion.", **own))]


def with_media(content, **fields):
    report = diagnostic_report("", conclusion=ADVICE, media=[{"link": {"reference": "Media/m1"}}])
    return [bundle(report), bundle({"resourceType": "Media", "id": "m1", "content": content} | fields)]


CASES = {
    "HL7 offsets": (
        lambda: [hl7(corrected(REPORT, "202403011300-0600"), corrected(OTHER_SIDE, "202403011330-0500"))],
        OVERDUE,
    ),
    "HL7 offsets from the header": (
        lambda: [
            hl7(corrected(REPORT, "202403011300", "202403011300-0600")),
            hl7(corrected(OTHER_SIDE, "202403011330", "202403011330-0500")),
        ],
        OVERDUE,
    ),
    "DICOM offsets": (
        lambda: [
            sr(ContentDate="20240301", ContentTime="1300", TimezoneOffsetFromUTC="-0600"),
            sr(
                text_item(OTHER_SIDE),
                ContentDate="20240301",
                ContentTime="1330",
                TimezoneOffsetFromUTC="-0500",
            ),
        ],
        OVERDUE,
    ),
    "HL7 accession given later": (
        lambda: [hl7(ordered(OTHER_SIDE, "", "P")), hl7(ordered(REPORT, "A1"))],
        OVERDUE,
    ),
    "HL7 two accessions of one order": (
        lambda: [hl7(ordered(REPORT, "A1")), hl7(ordered("The liver is normal.", "A2", "C"))],
        OVERDUE,
    ),
    "HL7 result cancelled by its placer number": (
        lambda: [hl7(ordered(REPORT, "A1"), ordered("", "", "X"))],
        ([], False),
    ),
    "FHIR accession given later": (
        lambda: [
            bundle(diagnostic_report(OTHER_SIDE, status="preliminary")),
            bundle(diagnostic_report(identifier=[{"type": {"coding": [{"code": "ACSN"}]}, "value": "A1"}])),
        ],
        OVERDUE,
    ),
    "FHIR master identifier": (
        lambda: replaced_by_identifier(
            {"masterIdentifier": identified("urn:oid:2.999.1")},
            target={"identifier": identified("urn:oid:2.999.1")},
        ),
        OVERDUE,
    ),
    "FHIR target identifier": (
        lambda: replaced_by_identifier(
            {"identifier": [identified("urn:uuid:5a")]}, targetIdentifier=identified("urn:uuid:5a")
        ),
        OVERDUE,
    ),
    "FHIR media": (lambda: with_media(form(NODULE)), OVERDUE),
    "FHIR media in error": (lambda: with_media(form(NODULE), status="entered-in-error"), ([[]], True)),
    "FHIR media of another patient": (
        lambda: with_media(form(NODULE), subject={"reference": "Patient/p2"}),
        ([[]], True),
    ),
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


def order_cancelled(sent, *order):
    return hl7([msh("ORM^O01").replace("20240301", sent), pid(), *order])


@pytest.mark.parametrize("step", [1, -1], ids=["result first", "cancellation first"])
@pytest.mark.parametrize("order", [["ORC|CA", obr(status="")], ["ORC|OC|ORD7"]], ids=["accession", "placer"])
@pytest.mark.parametrize(("sent", "is_doubted"), [("20240302", True), ("20240228", False)])
def test_an_order_cancelled_after_its_result_is_a_doubt(radline, step, order, sent, is_doubted):
    files = [hl7(ordered(REPORT, "A1")), order_cancelled(sent, *order)][::step]
    said = [radline("timeline", file).err for file in files]
    assert ("cancelled after its result" in said[-1]) == is_doubted
    (timeline,) = read_jsonl("out/timelines.jsonl")
    assert [report["report_id"] for report in timeline["reports"]] == ["A1"]


def test_a_cancelled_order_alone_makes_no_patient(radline):
    radline("timeline", hl7(oru(patient=pid("55", "Brook^Tom"))), order_cancelled("20240302", "ORC|CA|ORD7"))
    assert [line["patient_id"] for line in read_jsonl("out/timelines.jsonl")] == ["55"]
