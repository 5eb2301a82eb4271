import re
from pathlib import Path

from support import write_csv
from support.made import DENIED, exam, made, row, said, unread

from radline.domain.findings import Recommendation
from radline.domain.guidelines import Assessment
from radline.domain.timelines import Outcome, Pathology, Specimen
from radline.views.pseudonyms import Pseudonyms
from radline.views.tables.guidelines import ASSESSMENTS

KEY = "sixteen characters or more"


def test_a_name_in_any_field_of_a_timeline_is_left_out_and_listed_values_stay():
    name = "Quokka"
    place = {
        "structures": ["liver/right lobe/segment VII", f"liver/{name}"],
        "segment": [name],
        "sites": [{"level": name}],
    }
    scores = [{"name": n, "value": v} for n, v in (("LI-RADS", "5"), ("stage", name), (name, "2"))]
    planted = {
        "type": name,
        "place": place,
        "scores": scores,
        "traits": [name],
        "density": name,
        "section": name,
    }
    planted |= {"link": {"reason": name}, "device": {"tip": name, "is_malpositioned": True}, "suv": 4.5}
    known = Outcome(resected=said(name), resected_by="2020-01-01", diagnosis=said(name), result="malignant")
    specimen = Specimen(
        organ=name,
        place=place,
        procedure=name,
        diagnosis=name,
        note=name,
        citations=said(name).citations,
        group_id="g0",
    )
    advice = Recommendation(
        report_id="R1", text=name, evidence=[], kind="imaging", test=f"{name} CT", organ=name
    )
    words = dict.fromkeys(("gives", "reason", "source", "stated", "organ"), name)
    assessment = Assessment(
        report_id="R1",
        guideline="lung-rads",
        category="3",
        months=(6, 6),
        agreement="later",
        unknown=[name],
        group_id="g0",
        citations=said(name).citations,
        **words,
    )
    chart = made(
        [exam("2020-01-01", name, time="13:37", covers=["liver", name], error=name), exam("2020-04-01")],
        row(name, "liver", name.lower(), planted, DENIED, outcome=known),
        row(name, "liver", "cyst", {"type": f"{name} cyst"}),
        pathology=[
            Pathology(report_id=name, date="2020-01-01", exam=name, organs=[name], specimens=[specimen])
        ],
        followups=[advice],
        assessments=[assessment, assessment.model_copy(update={"category": name, "stated": "4A"})],
        unplaced=[unread(1, name, "lesion", name), (1, name, {"reason": name})],
        summary=[said(name)],
        grouping_note=name,
    )
    hidden = Pseudonyms(KEY).apply(chart.timeline)
    written = hidden.model_dump_json().lower()
    assert [word for word in ("quokka", "2020-01-01", "13:37", '"r1"', '"g0"') if word in written] == []
    assert [(u.report_id, u.may_be, u.organ) for u in hidden.unplaced] == [
        (hidden.reports[0].report_id, "lesion", "other"),
        (hidden.reports[1].report_id, None, None),
    ]
    unlisted, cyst = hidden.groups
    (finding,) = unlisted.findings
    assert (finding.type, cyst.findings[0].type) == ("finding", "cyst")
    assert (unlisted.organ, finding.place.structures) == ("liver", ("liver/right lobe/segment VII",))
    assert [(score.name, score.value) for score in finding.scores] == [("LI-RADS", "5"), ("stage", "stated")]
    assert (finding.suv, finding.device.is_malpositioned, unlisted.outcome.result) == (4.5, True, "malignant")
    assert unlisted.absent[0].report_id == hidden.reports[1].report_id
    assert unlisted.outcome.resected_by == hidden.reports[0].date
    assert hidden.pathology[0].specimens[0].group_id == unlisted.id
    first, second = (dict(zip(ASSESSMENTS.header, one, strict=True)) for one in ASSESSMENTS.rows(hidden, []))
    assert (first["finding_id"], first["date"]) == (unlisted.id, hidden.reports[0].date)
    assert (first["category"], first["latest_months"], first["agreement"]) == ("3", 6, "later")
    assert (first["stated_category"], second["stated_category"]) == ("stated", "4A")


def test_a_name_in_the_reports_reaches_no_pseudonymised_file(radline, monkeypatch):
    first = (
        "FINDINGS: A 12 mm quokka in the liver has grown. A 9 mm splenic quokkaoma."
        " Right PICC with its tip in the Quokka vein. Right pneumothorax."
        " A 14 mm right upper lobe nodule, Lung-RADS 4B (Quokka), stage Quokka. Refer to Dr Quokka."
        "\n\nQuokka is 31 mm across."
    )
    tissue = "FINAL DIAGNOSIS: Lung, right upper lobe, Quokka biopsy: Quokka adenocarcinoma."
    rows = [
        ["P1", "R1", "2020-01-01 13:37", "CT CHEST ABDOMEN", first],
        [
            "P1",
            "R2",
            "2020-02-01",
            "CT CHEST ABDOMEN",
            "Patient name: Q Quokka\nMrs Quokka has no pneumothorax.",
        ],
        ["P1", "R3", "2020-03-01", "SURGICAL PATHOLOGY", tissue],
    ]

    def written(folder, *more):
        assert (
            radline(
                "timeline", write_csv("in.csv", rows), "--out", folder, "--format", "jsonl,csv,fhir", *more
            ).status
            == 0
        )
        return {path.name for path in Path(folder).iterdir() if "quokka" in path.read_text("utf-8").lower()}

    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", KEY)
    assert written("open") >= {"timelines.jsonl", "findings.csv", "tracked.csv", "grid.csv", "unplaced.csv"}
    assert written("hidden", "--pseudonymise") == set()
    assert ",lesion," in Path("hidden/unplaced.csv").read_text("utf-8")


def test_no_true_date_reaches_a_pseudonymised_file_in_any_spelling(radline, monkeypatch):
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", KEY)
    rows = [
        ["P1", "R1", "2020-03-04", "CT CHEST", "A 9 mm solid RUL nodule. CT in 6 months."],
        ["P1", "R2", "2020-09-05", "CT CHEST", "The RUL nodule has grown to 14 mm. Biopsy is advised."],
        ["P1", "R3", "2020-11-06", "CT CHEST", "Right upper lobectomy."],
        ["P1", "R4", "2090-07-08", "CT CHEST", "No nodule."],
    ]
    radline(
        "timeline", write_csv("in.csv", rows), "--out", "o", "--format", "jsonl,csv,fhir", "--pseudonymise"
    )
    written = " ".join(path.read_text("utf-8") for path in Path("o").iterdir())
    assert "the date … is in the future" in written
    assert not [row[2] for row in rows if row[2] in written]
    assert not re.findall(r"\b(?:Mar|Sep|Nov|Jul)\b", written)
