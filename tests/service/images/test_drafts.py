"""What a model is told of a patient, and what stands beside its draft."""

import datetime
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import read_jsonl, write_csv
from support.images import dicom, save_xray, xray

import radline as api

REPORTS = [
    ("2020-01-01", "CT CHEST", "Ada Quill has a 6 mm right upper lobe nodule. A 12 mm left adrenal nodule."),
    ("2020-01-15", "MRI BRAIN", "A 20 mm left frontal lobe mass."),
    ("2020-02-01", "XR CHEST", "Small left pleural effusion. Cardiomegaly. Small right pneumothorax."),
    ("2020-03-01", "XR CHEST", "Small left pleural effusion. The right pneumothorax has resolved."),
    ("2020-07-01", "XR CHEST", "Right lower lobe consolidation. No pleural effusion."),
    ("2021-01-01", "CT CHEST", "The right upper lobe nodule has grown to 11 mm."),
]
WRITTEN = "Cardiomegaly, increased since 3/4/2021. Pulmonary edema. No pleural effusion."


@pytest.fixture
def site(radline, monkeypatch):
    """A plug-in that writes `site.report`, and keeps its requests."""

    def read(requests):
        site.requests += requests
        return [api.ImageReading(trained_on="nothing", report=site.report, answer="Yes.") for _ in requests]

    site = SimpleNamespace(read=read, requests=[], report=WRITTEN)
    monkeypatch.setitem(sys.modules, "own_model", site)
    monkeypatch.setenv("RADLINE_CXR_MODEL", "python:own_model:read")
    header = ["patient_id", "patient_name", "phone", "report_id", "date", "exam", "text"]
    rows = [["P1", "Ada Quill", "555-201-7788", f"R{n}", *report] for n, report in enumerate(REPORTS)]
    assert radline("timeline", write_csv(Path("in.csv"), rows, header)).status == 0
    for seed, day in enumerate(("2020-03-01", "2020-07-01")):
        radline("attach", "P1", save_xray(Path(f"{seed}.png"), seed=seed), "--date", day)
    return site


def drafted(radline, *options):
    return json.loads(radline("cxr", "report", "1.png", "--json", *options).out)


def test_a_draft_is_compared_with_the_timeline_as_it_stood(radline, site):
    draft = drafted(radline, "--patient", "P1", "--date", "2020-07-01")
    comparison = draft["comparison"]
    assert draft["report"] == "Cardiomegaly. Pulmonary edema. No pleural effusion."
    assert [(one["finding"], one["reported"], one["flagged"]) for one in comparison["findings"]] == [
        ("Left pleural effusion", "reported on 1 Mar 2020", []),
        ("Cardiomegaly", "reported on 1 Feb 2020; not mentioned since", ["cardiomegaly"]),
        ("Right upper lobe nodule", "reported on 1 Jan 2020; not mentioned since", []),
    ]
    assert (comparison["only_flagged"], [one["size_mm"] for one in comparison["checklist"]]) == (
        ["pulmonary edema"],
        [6],
    )
    for cited in (c for one in comparison["findings"] + comparison["checklist"] for c in one["citations"]):
        assert REPORTS[int(cited["report_id"][1])][2][cited["start"] : cited["end"]] == cited["quote"]


def test_what_was_reported_gone_returns_only_with_a_flag(radline, site):
    site.report = "There is a pneumothorax."
    last = drafted(radline, "--patient", "P1", "--date", "2020-07-01")["comparison"]["findings"][-1]
    assert (last["reported"], last["flagged"]) == ("reported as resolved on 1 Mar 2020", ["pneumothorax"])


def test_a_cts_checklist_has_what_a_chest_ct_has_seen(site):
    from radline.imaging.interface import Image

    scan = Image("ct", "scan", xray(), date=datetime.date(2021, 6, 1))
    checklist = api.draft_ct_report(scan, site.read, timeline=api.load_timeline("P1")).comparison.checklist
    assert [one.reported for one in checklist] == [
        "12 mm by CT on 1 Jan 2020; not mentioned since",
        "11 mm by CT on 1 Jan 2021",
    ]


def test_a_model_is_told_the_past_and_nothing_personal(radline, site):
    radline("ask", "P1", "Draft a report of the attached X-ray")
    radline("ask", "P1", "Does the attached X-ray of Quill show an effusion? Call 555-201-7788")
    drafted(radline, "--patient", "P1", "--date", "2020-07-01", "--indication", "Ada Quill has a cough")
    assert len(site.requests) == 3
    for request in site.requests:
        assert (request.prior.name, request.prior_findings) == ("0.png", "Left pleural effusion.")
        assert [exam.report_id for exam in request.timeline.reports] == ["R0", "R1", "R2", "R3"]
        assert not any(words in repr(request).lower() for words in ("quill", "7788", "r4", "11 mm"))


def test_with_no_patient_there_is_no_comparison(radline, site):
    draft = drafted(radline)
    assert ("comparison" in draft, "2021" in draft["report"], site.requests[0].timeline) == (
        False,
        False,
        None,
    )
    assert "were removed" in draft["warnings"][0]
    assert "no timeline for that patient" in radline("cxr", "report", "1.png", "--patient", "P2").err
    assert "One image cannot show" in radline("cxr", "ask", "1.png", "Is the heart larger?").out
    assert "taken as today's" in drafted(radline, "--patient", "P1")["warnings"][-1]


def test_a_prior_must_be_earlier_and_the_same_patients(radline, site):
    image = dicom(Path("now.dcm"), xray(), PatientID="P1", StudyDate="20200701")
    for header, words in (
        ({"StudyDate": "20210101"}, "taken after"),
        ({"PatientID": "P2"}, "different patients"),
    ):
        result = radline("cxr", "report", image, "--prior", dicom(Path("other.dcm"), xray(), **header))
        assert (result.status, words in result.err) == (2, True)


def test_chat_tools_and_pages_keep_the_reports_apart_from_the_draft(radline, site):
    draft, _, earlier = radline("ask", "P1", "Draft a report of the attached X-ray").out.partition("\n\n")
    assert ("Small left" in draft, "Small left" in earlier, "No pleural" in earlier) == (False, True, False)
    assert "reported on 1 Mar 2020. Model: not flagged now." in earlier
    assert "does not mean resolved" in earlier
    tool = next(tool for tool in api.langchain_tools("P1") if tool.name == "draft_cxr_report")
    own, _, first, *_ = tool.invoke({})["statements"]
    assert ("citations" in own, first["citations"][0]["report_id"]) == (False, "R3")
    radline("timeline", "in.csv", "--drafts")
    assert [len(one["comparison"]["checklist"]) for one in read_jsonl("out/drafts.jsonl")] == [1, 1]
    assert "not flagged now" in Path("out/patients/P1.html").read_text()


def test_a_kept_draft_follows_the_timeline(radline, site):
    radline("ask", "P1", "Draft a report of the attached X-ray")
    assert radline("reports", "remove", "P1", "R0").status == 0
    write_csv(
        Path("in.csv"), [["P1", "R5", *REPORTS[5]]], ["patient_id", "report_id", "date", "exam", "text"]
    )
    radline("timeline", "in.csv", "--drafts")
    assert read_jsonl("out/drafts.jsonl")[-1]["comparison"]["checklist"] == []


def test_a_server_sees_the_prior_once_and_never_the_timeline(radline, site, model_server, monkeypatch):
    monkeypatch.delenv("RADLINE_CXR_MODEL")
    said = "A 9 mm nodule, larger than on 3/4/2021."
    server = model_server(
        lambda request: {"questions": ["Lungs?"]} if request.step == "Plan" else {"answer": said}
    )
    draft = drafted(radline, "--patient", "P1", "--date", "2020-07-01", "--indication", "Ada Quill coughs")
    assert (draft["report"], draft["change"]) == (
        "A [size] nodule.",
        "A [size] nodule, larger than on [date].",
    )
    sent = [json.dumps(request.body) for request in server.requests]
    assert [body.count("data:image/png") for body in sent] == [1, 1, 2]
    assert not any(words in body for body in sent for words in ("Quill", "effusion"))
