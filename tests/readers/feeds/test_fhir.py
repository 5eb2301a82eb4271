from pathlib import Path
from zipfile import ZipFile

import pytest
from support.feeds import (
    ADVICE,
    CLEAR,
    NODULE,
    OTHER_SIDE,
    REPORT,
    bundle,
    diagnostic_report,
    document_reference,
    encoded,
    form,
    ndjson,
    observation,
    outcomes,
    pdf,
    read,
)

from radline.domain.documents import Document, Identifier, Merger, Person

ELSEWHERE = {"contentType": "application/pdf", "url": "https://ehr.invalid/Binary/b1"}
SUMMARY = {"status": "generated", "div": "<div><p>Type: CT chest</p><p>Status: Final</p></div>"}
BINARY = {"resourceType": "Binary", "id": "b1", **form(f"<p>{REPORT}</p>", "text/html")}
PATIENT = {
    "resourceType": "Patient",
    "id": "p1",
    "identifier": [
        {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "111223333"},
        {"type": {"coding": [{"code": "AN"}]}, "system": "urn:bills", "value": "8"},
        {"type": {"coding": [{"code": "MR"}]}, "system": "urn:elm", "value": "700"},
    ],
    "name": [{"use": "maiden", "family": "Ash"}, {"family": "Vale", "given": ["Ina"]}],
    "birthDate": "1950-02-03",
    "gender": "female",
    "telecom": [{"system": "email", "value": "a@b.invalid"}, {"system": "phone", "value": "555 0100"}],
}


def with_results(*numbers, **fields):
    return diagnostic_report("", result=[{"reference": f"Observation/{n}"} for n in numbers], **fields)


FORMS = {
    "parts": [form(NODULE, title="Narrative"), form(ADVICE, title="Impression")],
    "copies": [
        form(pdf("Elm Hospital.", NODULE, ADVICE), "application/pdf"),
        form(),
        form(f"<p>{REPORT}", "text/html"),
    ],
    "a copy elsewhere": [ELSEWHERE, form()],
    "an impression and the whole": [form(ADVICE), form(pdf(REPORT), "application/pdf")],
    "data URL": [{"url": f"data:text/plain;base64,{encoded(REPORT)}"}],
}


@pytest.mark.parametrize("forms", FORMS.values(), ids=FORMS)
def test_every_form_is_read_once(forms):
    (document,) = read(bundle(diagnostic_report(presentedForm=forms)))
    assert document.text.split() == REPORT.split()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"presentedForm": [ELSEWHERE]}, "address"),
        ({"presentedForm": [ELSEWHERE, form("See the attached PDF.")]}, "address"),
        ({"presentedForm": [ELSEWHERE], "conclusion": "See report."}, "address"),
        ({"result": [{"reference": "Observation/9"}]}, "Observation"),
        ({}, "no text"),
    ],
)
def test_a_generated_summary_is_no_report(fields, cause):
    (problem,) = read(bundle(diagnostic_report("", **fields) | {"text": SUMMARY}))
    assert (problem.kind, cause in problem.reason, problem.patient) == ("skipped", True, "p1")


def test_a_conclusion_alone_is_read_with_a_doubt():
    assert outcomes(bundle(diagnostic_report(presentedForm=[ELSEWHERE], conclusion=REPORT))) == [
        "final",
        "doubt",
    ]


def test_what_only_the_conclusion_says_is_added():
    (document,) = read(bundle(diagnostic_report(f"IMPRESSION: {NODULE}", conclusion=REPORT)))
    assert document.text.split() == f"IMPRESSION: {REPORT}".split()


def test_a_narrative_keeps_its_line_breaks():
    narrative = {"status": "generated", "div": "<div\n>\n<p>Findings\nLung mass\nSize: 5.3 cm</p></div>"}
    assert (
        read(bundle(diagnostic_report("") | {"text": narrative}))[0].text
        == "Findings\nLung mass\nSize: 5.3 cm"
    )


def test_references_reach_across_the_files_of_a_bulk_export():
    order = {"resourceType": "ServiceRequest", "id": "s1", "requester": {"reference": "Practitioner/1"}}
    doctor = {"resourceType": "Practitioner", "id": "1", "name": [{"family": "Reed", "given": ["Al"]}]}
    presented = diagnostic_report(
        presentedForm=[{"url": "Binary/b1"}], basedOn=[{"reference": "ServiceRequest/s1"}]
    )
    files = (
        ndjson(BINARY),
        ndjson(presented, with_results("o1", id="r2")),
        ndjson(observation(valueString=REPORT)),
    )
    first, second = read(*files, ndjson(PATIENT, order, doctor), kind=Document)
    assert (first.text, second.text, first.clinician) == (REPORT, f"Findings: {REPORT}", "Reed, Al")
    assert (first.patient_id, first.aliases) == ("p1", (Identifier(number="700", issuer="urn:elm"),))
    assert first.person == Person(name="Vale, Ina", birth_date="1950-02-03", sex="female", phone="555 0100")


def test_references_reach_across_the_members_of_an_archive():
    with ZipFile("export.zip", "w") as archive:
        for file in (ndjson(with_results("o1")), ndjson(observation(valueString=REPORT))):
            archive.write(file)
    assert read(Path("export.zip"))[0].text == f"Findings: {REPORT}"


def test_results_are_found_by_type_and_those_in_error_are_left_out():
    results = (
        observation("2", valueString=NODULE),
        observation("3", valueString=OTHER_SIDE, status="entered-in-error"),
    )
    (document,) = read(bundle(with_results("2", "3"), *results, {"resourceType": "Patient", "id": "2"}))
    assert document.text == f"Findings: {NODULE}"


def test_a_result_that_could_be_another_patients_is_not_used():
    report = with_results("o1")
    theirs = observation(valueString=CLEAR, subject={"reference": "Patient/p2"})
    assert outcomes(bundle(report, theirs)) == ["skipped"]
    rivals = (ndjson(observation(valueString=text)) for text in (CLEAR, NODULE))
    assert outcomes(ndjson(report), *rivals)[0] == "skipped"


def test_a_coded_result_becomes_a_sentence():
    size = {"code": {"text": "Diameter"}, "valueQuantity": {"value": 9, "code": "mm"}}
    result = observation(
        valueCodeableConcept={"text": "Nodule"}, bodySite={"text": "Lingula"}, component=[size]
    )
    assert read(bundle(with_results("o1"), result))[0].text == "Nodule in the lingula, measuring 9 mm."


@pytest.mark.parametrize(
    ("subject", "number", "issuer"),
    [
        ({"reference": "Patient/007"}, "007", None),
        ({"reference": "http://EHR.invalid/fhir/Patient/007/_history/3"}, "007", "https://ehr.invalid/fhir"),
        ({"reference": "Patient?identifier=urn:elm|700"}, "700", "urn:elm"),
        ({"reference": "Patient?identifier=urn%3Aelm%7C700"}, "700", "urn:elm"),
        ({"identifier": {"system": "urn:oak", "value": "700"}}, "700", "urn:oak"),
        ({"identifier": {"value": "700"}}, "700", ""),
        ({"reference": "#p1"}, "700", "urn:elm"),
        ({"reference": "urn:uuid:aa"}, "p2", None),
    ],
)
def test_the_subject(subject, number, issuer):
    other = {"fullUrl": "urn:uuid:aa", "resource": {"resourceType": "Patient", "id": "p2"}}
    (document,) = read(bundle(diagnostic_report(subject=subject, contained=[PATIENT]), other))
    assert (document.patient_id, document.issuer) == (number, issuer)


@pytest.mark.parametrize("reference", ["Group/1", "#pat", "Patient?name=Vale"])
def test_a_subject_that_names_no_patient_is_skipped(reference):
    report = diagnostic_report(
        subject={"reference": reference}, contained=[{"resourceType": "Patient", "id": "pat"}]
    )
    assert read(bundle(report))[0].reason == "no patient"


def test_a_replaced_patient_is_merged():
    link = {"type": "replaced-by", "other": {"reference": "Patient/p2"}}
    (merger,) = read(ndjson(PATIENT | {"link": [link]}), kind=Merger)
    assert (merger.retired.number, merger.surviving.number) == ("p1", "p2")


@pytest.mark.parametrize(
    ("resource", "outcome"),
    [
        (diagnostic_report("", status="registered") | {"text": SUMMARY}, "set aside"),
        (diagnostic_report(status="partial"), "preliminary"),
        (diagnostic_report(status="amended"), "corrected"),
        (diagnostic_report(status="appended"), "addendum"),
        (diagnostic_report("", status="entered-in-error"), "cancelled"),
        (diagnostic_report(effectiveDateTime="01/03/2024"), "skipped"),
        (diagnostic_report(code=7, subject=7), "skipped"),
        (document_reference(status="superseded", docStatus="final"), "superseded"),
        (document_reference(docStatus="entered-in-error"), "cancelled"),
    ],
)
def test_statuses(resource, outcome):
    assert outcomes(bundle(resource)) == [outcome]


@pytest.mark.parametrize(
    ("code", "status"),
    [("replaces", "corrected"), ({"coding": [{"code": "replaces"}]}, "corrected"), ("appends", "addendum")],
)
def test_a_document_names_what_it_amends(code, status):
    first = document_reference(identifier=[{"type": {"coding": [{"code": "ACSN"}]}, "value": "A1"}])
    second = document_reference(
        "d2", relatesTo=[{"code": code, "target": {"reference": "DocumentReference/d1"}}]
    )
    document = read(ndjson(first, second))[1]
    assert (document.report_id, document.status, document.amends) == ("d2", status, ("A1",))


def test_the_newest_version_of_a_resource_is_read():
    new, old = (diagnostic_report(meta={"versionId": number}) for number in ("10", "9"))
    assert outcomes(ndjson(new), ndjson(old)) == ["final", "superseded"]
    assert outcomes(bundle(diagnostic_report(), diagnostic_report(CLEAR), type="history")) == [
        "final",
        "superseded",
    ]
    deletion = {"request": {"method": "DELETE", "url": "DiagnosticReport/r1"}}
    assert outcomes(bundle(deletion, old, type="history")) == ["cancelled"]


def test_a_missing_page_is_a_doubt():
    first = bundle(diagnostic_report(), link=[{"relation": "next", "url": "https://ehr.invalid?page=2"}])
    second = bundle(
        diagnostic_report(id="r2"), link=[{"relation": "self", "url": "https://ehr.invalid?page=2"}]
    )
    assert (outcomes(first), outcomes(first, second)) == (["final", "doubt"], ["final", "final"])


def test_a_period_with_only_an_end_dates_the_exam():
    report = diagnostic_report(effectiveDateTime=None, effectivePeriod={"end": "2024-01-11"})
    assert str(read(bundle(report))[0].date) == "2024-01-11"


def test_us_cores_category_says_nothing_against_an_imaging_report():
    category = [{"coding": [{"code": "clinical-note", "display": "Clinical Note"}]}]
    imaging, note = (
        document_reference(type={"text": name}, category=category, description="CT chest")
        for name in ("Diagnostic imaging study", "Emergency department note")
    )
    document, problem = read(ndjson(imaging, note))
    assert (document.exam, problem.kind) == ("CT chest", "set aside")


def test_a_composition_is_read_by_its_sections():
    sections = [{"title": "Findings", "text": {"div": f"<div>{REPORT}</div>"}}]
    composition = document_reference(resourceType="Composition", content=None, section=sections)
    assert read(bundle(composition))[0].text == f"Findings:\n{REPORT}"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ["final", "set aside"]),
        ({"subject": {"reference": "Patient/p2"}}, ["final", "skipped"]),
        ({"type": {"text": "MRI brain"}}, ["final", "skipped"]),
        ({"date": "2023-01-05"}, ["final", "final"]),
    ],
)
def test_an_undated_document_in_a_reports_section_is_its_printed_form(fields, expected):
    entries = [{"reference": "DiagnosticReport/r1"}, {"reference": "DocumentReference/d1"}]
    composition = {"resourceType": "Composition", "section": [{"entry": entries}]}
    path = bundle(
        composition, diagnostic_report("", conclusion="A nodule."), document_reference(context={}, **fields)
    )
    assert outcomes(path) == expected
    assert (ADVICE in read(path)[0].text) == (not fields)


@pytest.mark.parametrize(
    ("content", "expected"), [(form("x", "image/jpeg"), ["final"]), (ELSEWHERE, ["final", "doubt"])]
)
def test_a_linked_document_that_is_not_read_is_a_doubt_but_a_key_image_is_not(content, expected):
    media = {"resourceType": "Media", "id": "m1", "content": content}
    report = diagnostic_report(
        "", conclusion=REPORT, media=[{"link": {"reference": "#m1"}}], contained=[media]
    )
    assert outcomes(bundle(report)) == expected


def test_what_a_narrative_strikes_through_is_left_out():
    div = f'<div><p class="strikethrough">Findings: {OTHER_SIDE}</p><p>{REPORT}</p></div>'
    assert (
        read(bundle(diagnostic_report("") | {"text": {"status": "additional", "div": div}}))[0].text == REPORT
    )
