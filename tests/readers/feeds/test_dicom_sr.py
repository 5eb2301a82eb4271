from pathlib import Path

import pytest
from pydicom import dcmread, uid
from support import timeline
from support.feeds import NODULE, code_item, dataset, item, number_item, outcomes, read, sr, text_item

from radline.domain.documents import Identifier, Person

MODIFIES = {"relationship": "HAS CONCEPT MOD"}
LOBE = code_item(
    "Finding Site", "Upper lobe of lung", code_item("Laterality", "Right", **MODIFIES), **MODIFIES
)
TRACKED = text_item("Nodule 1", name="Tracking Identifier", relationship="HAS OBS CONTEXT")


def findings(*items):
    return item("CONTAINER", "Findings", *items)


def group(*items):
    return item("CONTAINER", "Imaging Measurements", item("CONTAINER", "Measurement Group", *items))


CONTENT = {
    "inferred size": findings(
        text_item("Nodule in the right upper lobe.", number_item("Diameter", 9, relationship="INFERRED FROM"))
    ),
    "size of one sentence": findings(
        text_item("No effusion. Nodule in the right upper lobe. Heart is normal."), number_item("Diameter", 9)
    ),
    "size said twice": findings(text_item(NODULE, number_item("Diameter", 9, relationship="INFERRED FROM"))),
    "code with a site": findings(code_item("Finding", "Nodule", LOBE), number_item("Diameter", 0.9, "cm")),
    "denied code": findings(
        text_item(NODULE),
        code_item("Finding", "Pleural effusion", code_item("Presence", "Absent", **MODIFIES)),
        code_item("Pneumothorax", "Absent"),
    ),
    "measurement group": group(
        TRACKED,
        code_item("Finding", "Nodule"),
        LOBE,
        number_item("Short axis", 7),
        number_item("Long axis", 9),
        number_item("Volume", 300, "mm3"),
    ),
    "group with only a label": group(TRACKED, LOBE, number_item("Long axis", 9)),
}


@pytest.mark.parametrize("content", CONTENT.values(), ids=CONTENT)
def test_coded_and_numeric_items_are_understood(content):
    (found,) = timeline(read(sr(content))[0].text).groups
    assert (found.name.replace("solid ", ""), [finding.size_mm for finding in found.findings]) == (
        "right upper lobe nodule",
        [9],
    )


def test_a_coded_finding_is_a_sentence():
    assert (
        read(sr(findings(code_item("Finding", "Pleural effusion"))))[0].text == "Findings:\nPleural effusion."
    )


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({}, "final"),
        ({"PreliminaryFlag": "PRELIMINARY"}, "preliminary"),
        ({"VerificationFlag": "UNVERIFIED"}, "preliminary"),
        ({"CompletionFlag": "PARTIAL"}, "preliminary"),
        ({"PredecessorDocumentsSequence": [dataset(StudyInstanceUID="1.2")]}, "corrected"),
        ({"title": "Imaging Measurement Report"}, "addendum"),
        ({"SOPClassUID": uid.KeyObjectSelectionDocumentStorage}, "set aside"),
        ({"SOPClassUID": uid.XRayRadiationDoseSRStorage}, "set aside"),
        ({"SOPClassUID": uid.ChestCADSRStorage}, "set aside"),
        ({"title": "X-Ray Radiation Dose Report"}, "set aside"),
        ({"ContentSequence": []}, "skipped"),
    ],
)
def test_kinds_and_flags(fields, outcome):
    assert outcomes(sr(**fields)) == [outcome]


def test_measurements_of_no_lesion_are_set_aside():
    assert outcomes(
        sr(group(number_item("Agatston score", 90, "1")), title="Imaging Measurement Report")
    ) == ["set aside"]


def test_an_encapsulated_cda_document():
    body = f"<component><structuredBody><section><text><paragraph>{NODULE}</paragraph></text></section>"
    cda = f"<ClinicalDocument>{body}</structuredBody></component></ClinicalDocument>\0".encode()
    assert read(sr(EncapsulatedDocument=cda, MIMETypeOfEncapsulatedDocument="text/XML"))[0].text == NODULE


def test_the_patient_and_the_time_of_verification():
    (document,) = read(
        sr(
            IssuerOfPatientID="ELM",
            OtherPatientIDsSequence=[
                dataset(PatientID="55", IssuerOfPatientID=name) for name in ("OAK", "SSN")
            ],
            PatientName="Vale^Ina",
            PatientBirthDate="19500203",
            PatientSex="F",
            PatientTelephoneNumbers=["555 0100", "555 0101"],
            ReferringPhysicianName="Reed^Al",
            VerifyingObserverSequence=[dataset(VerificationDateTime="20240302080000")],
        )
    )
    assert (document.issuer, document.aliases) == ("ELM", (Identifier(number="55", issuer="OAK"),))
    assert document.person == Person(
        name="Vale, Ina", birth_date="1950-02-03", sex="female", phone="555 0100"
    )
    assert (document.clinician, document.issued) == ("Reed, Al", "2024-03-02T08:00:00")


@pytest.mark.parametrize(
    ("observers", "flag", "outcome"),
    [
        (["Device"], "UNVERIFIED", "set aside"),
        (["Device"], "VERIFIED", "addendum"),
        (["Device", "Person"], "UNVERIFIED", "addendum"),
    ],
)
def test_measurements_that_no_person_stands_behind_are_set_aside(observers, flag, outcome):
    context = [code_item("Observer Type", one, relationship="HAS OBS CONTEXT") for one in observers]
    measured = sr(
        *context, CONTENT["measurement group"], title="Imaging Measurement Report", VerificationFlag=flag
    )
    assert outcomes(measured) == [outcome]


@pytest.mark.parametrize("is_undefined_length", [False, True])
def test_a_file_cut_anywhere_is_skipped(is_undefined_length):
    path = Path(sr(findings(text_item(NODULE)), text_item("Repeat the CT in a year.")))
    data = dcmread(path)
    data["ContentSequence"].is_undefined_length = is_undefined_length
    data.save_as(path)
    whole = path.read_bytes()
    for end in range(whole.index(b"CT CHEST") - 150, len(whole), 3):
        path.write_bytes(whole[:end])
        assert outcomes(path) == ["skipped"], end
