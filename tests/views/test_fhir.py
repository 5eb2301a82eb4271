import datetime
import json
import re
from pathlib import Path

import pytest
from fhirclient.models.bundle import Bundle
from fhirclient.models.fhirabstractbase import FHIRValidationError
from pydicom.sr.codedict import codes as dicom
from support import EXAMPLES, HEADER, read_jsonl, write_csv
from support.made import DENIED, made, row
from support.workspace import serving

from radline.domain.findings import Recommendation
from radline.domain.guidelines import Assessment
from radline.domain.programme import Course, Event
from radline.nlp.words.lexicon import word_list
from radline.views.fhir.bundle import bundle
from radline.views.fhir.elements import codes

FILE = "timelines.fhir.ndjson"
WHO = ["Quokka, Ann Marie", "1950-02-03", "F", "555-0100"]
COLUMNS = [*HEADER, "name", "birth_date", "sex", "phone"]
HISTORY = [
    ["MRN77", f"ACC{number}", *exam, *WHO]
    for number, exam in enumerate(
        [
            (
                "2020-01-01",
                "CT CHEST ABDOMEN",
                "FINDINGS: A 9 x 7 mm solid right upper lobe nodule, as Dr Quokka saw. A 21 mm liver lesion."
                " Right chest tube. Small right pneumothorax.\n\nQuokka is 31 mm across."
                "\nIMPRESSION: Lung-RADS 4A. Chest CT in 3 to 6 months is advised."
                " Liver MRI is recommended.",
            ),
            (
                "2020-06-01",
                "CT CHEST",
                "The right upper lobe nodule has grown to 14 x 11 mm. No pneumothorax. Biopsy is advised.",
            ),
            (
                "2020-06-20",
                "SURGICAL PATHOLOGY",
                "DIAGNOSIS: Lung, right upper lobe, biopsy: Adenocarcinoma.",
            ),
        ],
        1,
    )
]


def resources(whole, kind=None):
    return [e["resource"] for e in whole["entry"] if kind in (None, e["resource"]["resourceType"])]


def follow(whole, reference):
    return next(e["resource"] for e in whole["entry"] if e["fullUrl"] == reference["reference"])


def is_closed(whole):
    """Every id is used once, and every reference leads to an entry."""
    urls = [entry["fullUrl"] for entry in whole["entry"]]
    return len(set(urls)) == len(urls) and {*re.findall(r'"reference": "(.*?)"', json.dumps(whole))} <= {
        *urls
    }


def valid(whole):
    assert Bundle(whole).as_json() == whole  # by R4's own model, which also drops whatever is empty
    assert not re.search(r': (""|{})', json.dumps(whole))
    assert is_closed(whole)
    return whole


def sizes(observation):
    quantities = (one for one in observation["component"] if "valueQuantity" in one)
    return [(one["code"]["text"], one["valueQuantity"]["value"]) for one in quantities]


@pytest.fixture
def exported(radline):
    def export(rows, *options, out="out"):
        path = write_csv("in.csv", rows, COLUMNS)
        done = radline("timeline", path, "--format", "fhir", "--workers", 1, "--out", out, *options)
        assert done.status == 0, done.err
        (whole,) = read_jsonl(Path(out, FILE))
        return whole

    return export


def test_lesions_measurements_and_advice_are_each_tied_to_their_report(exported):
    whole = valid(exported(HISTORY))
    (patient,) = resources(whole, "Patient")
    assert (patient["identifier"][0]["value"], patient["name"][0]["given"]) == ("MRN77", ["Ann", "Marie"])
    nodule = next(one for one in resources(whole, "BodyStructure") if "nodule" in one["description"])
    assert nodule["location"]["coding"] == [{"system": "http://snomed.info/sct", "code": "42400003"}]
    seen = [
        (report["identifier"][0]["value"], one["valueCodeableConcept"]["text"], sizes(one))
        for report in resources(whole, "DiagnosticReport")
        for one in (follow(whole, result) for result in report["result"])
        if "focus" in one and follow(whole, one["focus"][0]) == nodule
        if follow(whole, one["extension"][0]["valueReference"]) == report
    ]
    assert seen == [
        ("ACC1", "present", [("Long axis", 9), ("Other dimension", 7)]),
        ("ACC2", "worse", [("Long axis", 14), ("Other dimension", 11)]),
        ("ACC3", "malignant", []),
    ]
    advised = {
        one["code"]["text"]: (
            follow(whole, one["reasonReference"][0])["identifier"][0]["value"],
            one["status"],
            one.get("occurrencePeriod"),
        )
        for one in resources(whole, "ServiceRequest")
    }
    assert advised == {
        "CT": ("ACC1", "completed", {"start": "2020-04-01", "end": "2020-07-01"}),
        "MRI": ("ACC1", "draft", None),  # the 30 days that Radline assumes are not the radiologist's
        "biopsy": ("ACC2", "completed", None),
    }
    assert {"4A", "absent"} <= {
        one["valueCodeableConcept"]["text"] for one in resources(whole, "Observation")
    }
    assert "31 mm across" in json.dumps(resources(whole, "OperationOutcome"))
    del resources(whole, "ServiceRequest")[0]["intent"]
    with pytest.raises(FHIRValidationError):
        valid(whole)


def test_a_later_report_changes_no_id_and_an_export_repeats_the_run(exported, radline):
    before = set()
    for count in range(1, len(HISTORY) + 1):
        whole = exported(HISTORY[:count])
        now = {
            (one["id"], one["resourceType"], one.get("authoredOn"), *one.get("focus", [{}])[0].values())
            for one in resources(whole)
        }
        assert before < now
        before = now
    assert radline("export", "--format", "fhir", "--out", "again").status == 0
    assert Path("again", FILE).read_bytes() == Path("out", FILE).read_bytes()


def test_organs_narrow_a_bundle_and_leave_its_ids(exported):
    whole, part = exported(HISTORY), valid(exported(HISTORY, "--organs", "liver"))
    assert [one["location"]["text"] for one in resources(part, "BodyStructure")] == ["liver"]
    assert [one["code"]["text"] for one in resources(part, "ServiceRequest")] == ["MRI"]
    assert not re.search("nodule|Lung-RADS|ACC3", json.dumps(part))
    assert "Only these organs are shown: liver." in json.dumps(part)
    assert {one["id"] for one in resources(part)} < {one["id"] for one in resources(whole)}


def test_a_pseudonymised_bundle_keeps_the_intervals_and_shares_nothing_with_the_open_one(
    exported, monkeypatch
):
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters or more")
    whole, hidden = exported(HISTORY), valid(exported(HISTORY, "--pseudonymise", out="hidden"))
    telling = ["quokka", "mrn77", "acc1", "1950", "555-0100", "adenocarcinoma", whole["id"]]
    telling += [one["id"] for one in resources(whole)] + re.findall(r"2020-\d\d-\d\d", json.dumps(whole))
    assert [word for word in telling if word in json.dumps(hidden).lower()] == []
    assert hidden["meta"]["security"][0]["code"] == "PSEUDED"
    ct = next(one for one in resources(hidden, "ServiceRequest") if one["code"]["text"] == "CT")
    advised, due = map(datetime.date.fromisoformat, (ct["authoredOn"], ct["occurrencePeriod"]["end"]))
    assert (ct["status"], (due - advised).days) == ("completed", 182)


def test_the_file_follows_the_folder_s_rules(exported, radline, monkeypatch):
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters or more")
    exported(HISTORY[:1], out=".")
    assert Path(FILE).stat().st_mode & 0o077 == 0
    assert "identified output" in radline("export", "--pseudonymise", "--format", "fhir", "--out", ".").err
    assert "Radline's own output" in radline("timeline", FILE, "--out", ".").err
    assert radline("export", "--format", "jsonl", "--out", ".").status == 0
    assert not Path(FILE).exists()
    Path(FILE).write_text(theirs := '{"resourceType":"Bundle","type":"collection"}')
    assert "is not Radline's" in radline("export", "--format", "fhir", "--out", ".").err
    assert Path(FILE).read_text() == theirs


def test_a_guideline_s_arithmetic_is_in_no_request():
    evidence = [{"start": 0, "end": 1}]
    written = Recommendation(
        report_id="R1", text="per Fleischner", evidence=evidence, kind="imaging", test="imaging"
    )

    def advised():
        advice = written.model_copy(update={"test": "CT", "months": 12, "days": 365})
        course = Course(advice=advice, due="2020-12-31")
        return Event(
            measure="follow_ups",
            kind="guideline",
            value="pending",
            date="2020-01-01",
            report_id="R1",
            group_ids=["g0"],
            course=course,
        )

    assessment = Assessment(
        report_id="R1",
        guideline="fleischner",
        source="Fleischner 2017",
        gives="CT at 12 months",
        reason="<b>7 mm",
        agreement="missing",
        group_id="g0",
    )
    chart = made(
        1,
        row("nodule", "lung", "nodule", {"size_mm": 7}),
        followups=[written],
        assessments=[assessment],
    )
    whole = valid(bundle(chart.timeline, [advised()]))
    (request,) = resources(whole, "ServiceRequest")
    assert not re.search("2020-12-31|12 months|occurrence|CT", json.dumps(request))
    notes = [" ".join(note["text"] for note in one["note"]) for one in resources(whole, "GuidanceResponse")]
    assert all(said.startswith("This is a guideline's arithmetic") for said in notes)
    assert ["due 2020-12-31" in said for said in notes] == [True, False]
    assert r"From: \<b\>7 mm" in notes[1]
    assert sizes(follow(whole, request["reasonReference"][1])) == [("Long axis", 7)]


def test_a_size_or_a_place_claims_no_more_than_the_report():
    def only(**stated):
        return {"size_mm": 12, "measurement": stated, "short_axis_mm": stated.get("short_mm")}

    chart = made(
        2,
        row("node", "node", "node", only(axes_mm=[12], short_mm=12), DENIED),
        row("nodule", "lung", "nodule", only(mean_mm=12, solid_mm=5, volume_mm3=900)),
        row(
            "polyp\x00\x0b",
            "kidney",
            "mass",
            only(axes_mm=[12], is_bound=True) | {"place": {"structures": ["kidney/bladder"]}},
        ),
        row("cyst", "kidney", "cyst", {"place": {"structures": ["kidney/renal/upper pole"]}}),
        details={"birth_date": "01/02/1950"},
    )
    whole = valid(bundle(chart.timeline, []))
    node, nodule, polyp, *_ = resources(whole, "Observation")
    assert sizes(node) == [("Short axis", 12)]
    assert sizes(nodule) == [("Mean diameter", 12), ("Solid component", 5), ("Volume", 900)]
    assert polyp["component"][0]["valueQuantity"]["comparator"] == "<="
    places = [(one["description"], "coding" in one["location"]) for one in resources(whole, "BodyStructure")]
    assert places[0] == ("node (absent)", True)
    assert [is_coded for _, is_coded in places[2:]] == [False, True]
    assert "\\u0000" not in json.dumps(whole)
    assert "birthDate" not in resources(whole, "Patient")[0]


def test_each_code_means_in_dicom_s_own_tables_what_it_is_used_for():
    meanings = {
        f"{code.scheme_designator} {code.value}": code.meaning.lower()
        for scheme in (dicom.SCT, dicom.DCM)
        for code in scheme.concepts.values()
    }
    used = {name.lower(): code for name, code in codes()["codes"].items() if code[:3] in ("SCT", "DCM")}
    used |= {o: f"SCT {word_list('organs')[o.split('/')[0]]['code']}" for o in codes()["coded-organs"]}
    called = {
        "both": "right and left",
        "kidney/renal": "kidney",
        "spleen": "splen",
        "pancreas": "pancrea",
        "vessel": "vascular",
    }
    unconfirmed = {
        name
        for name, code in used.items()
        if not all(word in meanings.get(code, "") for word in called.get(name, name).split())
    }
    assert unconfirmed == {
        "right upper lobe",
        "right lower lobe",
        "left lower lobe",
    }  # DICOM lists none of these


def test_the_workspace_gives_a_patient_s_bundle_as_the_command_does(radline):
    assert radline("timeline", EXAMPLES, "--format", "fhir", "--workers", 1).status == 0
    bundles = read_jsonl(Path("out", FILE))
    assert len(bundles) == 8 and all(map(valid, bundles))
    with serving() as client:
        sent = client.get("/api/exports/patient", params={"patient_id": "A01", "format": "fhir"})
    assert 'filename="A01.fhir.json"' in sent.headers["content-disposition"]
    assert sent.json() == bundles[0]
