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

from radline import Settings, record_action, run_timelines
from radline.nlp.words.lexicon import word_list
from radline.service.batch.exports import export_patient
from radline.views.fhir.bundle import bundle
from radline.views.fhir.elements import codes, note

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


def history(*exams):
    return [["MRN77", f"ACC{number}", *exam, *WHO] for number, exam in enumerate(exams, 1)]


def notes(resource):
    return " ".join(one["text"] for one in resource.get("note", ()))


@pytest.mark.parametrize("options", [(), ("--pseudonymise",)])
@pytest.mark.parametrize(
    ("advice", "requested", "implied"),
    [
        ("Lung-RADS 3.", [], "Low-dose CT in 6 months, due"),
        ("Lung-RADS 4B.", [], "PET/CT or CT or biopsy or referral."),
        ("Lung-RADS 3. Follow-up imaging is recommended.", ["imaging"], "Low-dose CT in 6 months, due"),
        ("Recommend follow-up CT per Fleischner guidelines.", ["CT"], "CT in 6 to 12 months, due"),
    ],
)
def test_a_guideline_s_arithmetic_is_in_no_request(
    exported, monkeypatch, advice, requested, implied, options
):
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters or more")
    text = f"FINDINGS: A 7 mm solid right upper lobe nodule.\nIMPRESSION: {advice}"
    whole = valid(exported(history(("2020-01-01", "CT CHEST", text)), *options))
    requests, (due, assessed) = resources(whole, "ServiceRequest"), resources(whole, "GuidanceResponse")
    assert [one["code"]["text"] for one in requests] == requested
    assert not re.search("occurrence|month|low-dose", json.dumps(requests))
    assert due.get("requestIdentifier") == ({"value": requests[0]["id"]} if requests else None)
    assert implied in notes(due) and "Months to the next exam: 6" in notes(assessed)
    for one in (due, assessed):
        assert notes(one).startswith("This is a guideline's arithmetic")
        assert sizes(follow(whole, one["reasonReference"][1])) == [("Long axis", 7)]


def test_alternatives_are_one_request_and_steps_two_whichever_is_done(exported):
    def requests(*exams):
        found = resources(valid(exported(history(*exams))), "ServiceRequest")
        return {one["id"]: (one["code"]["text"], one.get("occurrencePeriod"), one["status"]) for one in found}

    first = (
        "2020-01-01",
        "CT CHEST ABDOMEN",
        "A 12 mm right upper lobe nodule. Recommend chest CT in 3 months or biopsy."
        " A 12 mm pancreatic cyst. Pancreatic MRI in 6 months and again at 18 months is recommended.",
    )
    before, after = requests(first), requests(first, HISTORY[2][2:5])
    assert list(before.values()) == [
        ("CT or biopsy", {"end": "2020-04-01"}, "draft"),
        ("MRI", {"end": "2020-07-01"}, "draft"),
        ("MRI", {"end": "2021-07-01"}, "draft"),
    ]
    either = next(iter(before))
    assert after == before | {either: (*before[either][:2], "completed")}


def test_what_a_person_recorded_ends_a_request_and_their_note_stays_out(exported):
    exported(history(("2020-01-01", "CT ABDOMEN", "A 21 mm liver lesion. Liver MRI is recommended.")))
    record_action("MRN77", "declined", note="Prefers a wombat")
    whole = json.loads(export_patient("MRN77", "fhir", Settings()))
    (request,) = resources(valid(whole), "ServiceRequest")
    assert (request["status"], notes(request)) == ("revoked", "A person recorded: declined.")
    assert "wombat" not in json.dumps(whole)


def test_a_note_is_text_and_not_markdown():
    assert note("<b>[7](x) mm") == {"text": r"\<b\>\[7\](x) mm"}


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
    assert len(bundles) == 12 and all(map(valid, bundles))
    with serving() as client:
        sent = client.get("/api/exports/patient", params={"patient_id": "A01", "format": "fhir"})
    assert 'filename="A01.fhir.json"' in sent.headers["content-disposition"]
    assert sent.json() == bundles[0]


@pytest.mark.parametrize(
    ("column", "sites"), [("Assigning Authority", ["North", "South"]), ("DOB", ["1950-02-21", "1961-07-30"])]
)
def test_two_sites_with_one_record_number_share_no_id(column, sites):
    def ids(site, store):
        row = ["4401", "A1", "2023-03-14", "CT CHEST", "A 6 mm RUL nodule. CT in 6 months is advised.", site]
        path = write_csv("in.csv", [row], [*HEADER, column])
        run_timelines(path, out=store, formats=["fhir"], settings=Settings(db=Path(f"{store}.db")))
        (whole,) = read_jsonl(Path(store, FILE))
        return {whole["id"], *(one["id"] for one in resources(whole))}

    assert ids(sites[0], "first") == ids(sites[0], "again")
    assert ids(sites[0], "first").isdisjoint(ids(sites[1], "other"))
