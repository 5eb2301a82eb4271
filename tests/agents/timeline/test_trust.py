"""A model that leads, from its exam to the page, through a scripted server."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from support import read_jsonl, report, reports
from support.gold_model import GoldModel, exam_answer
from support.servers import Raw, sentence_model

from radline import build_timeline
from radline.history.grid import grid
from radline.nlp.reading import read_report
from radline.nlp.text.tags import tag

FLIP = {"left": "right", "right": "left"}


def scores(radline, folder, *flags):
    result = radline("timeline", folder / "reports.csv", "--format", "jsonl", *flags)
    assert result.status == 0, result.err
    result = radline("eval", folder / "gold.jsonl", "--timelines", "out/timelines.jsonl", "--json")
    return json.loads(result.out.splitlines()[0])


@pytest.mark.parametrize(("pattern", "among"), [("L*", "unseen"), ("F*", "body/unseen")])
def test_a_model_that_gives_the_gold_labels_is_not_held_back(cases, model_server, radline, pattern, among):
    folder = cases(pattern, among)
    model_server(GoldModel(folder), lead="exam", writes_summary=True)
    figures = scores(radline, folder)
    assert {line["led_by"] for line in read_jsonl("out/timelines.jsonl")} == {"openai:scripted"}
    for name in ("conll_f1", "size", "change", "curves"):
        assert figures[name] >= 98, name


def test_sending_only_doubts_gains_much_for_few_tokens(cases, model_server, radline, monkeypatch):
    folder, curves, sent = cases("L[AB]*"), {}, {}
    server = model_server(GoldModel(folder), lead="model", writes_summary=True)
    for name, flags in {"rules": ["--llm", "builtin"], "doubts": ["--send", "doubts"], "all": []}.items():
        monkeypatch.setenv("RADLINE_DB", f"{name}.db")
        server.requests.clear()
        curves[name] = scores(radline, folder, *flags)["curves"]
        sent[name] = sum(len(json.dumps(request.body["messages"])) for request in server.requests)
    assert curves["doubts"] - curves["rules"] >= 0.5 * (curves["all"] - curves["rules"]) > 0
    assert 0 < sent["doubts"] <= 0.4 * sent["all"]


def falsifying(honest):
    """Each finding in turn gets a false quote, size, side or trend."""

    def script(request):
        reply = honest(request)
        for n, claim in enumerate(reply.get("findings", ())):
            sides = [t.value for t in tag(claim["quote"]).of("side", *FLIP)]
            claim |= [
                {"quote": re.sub(r"\d+|$", lambda m: f"7{m[0]}", claim["quote"], count=1)},
                {"size_mm": (claim.get("size_mm") or 7.7) * 10},
                {"side": FLIP[sides[0]] if len(set(sides)) == 1 else None},
                {"change": "better" if claim.get("change") == "worse" else "worse"},
            ][n % 4]
        return reply

    return script


def test_a_model_that_falsifies_values_fails_its_exam(cases, model_server, radline):
    folder = cases("A01")
    model_server(falsifying(GoldModel(folder)), lead="exam")
    assert "is held by the rules" in radline("timeline", folder / "reports.csv", "--format", "jsonl").out
    assert read_jsonl("out/timelines.jsonl")[0]["led_by"] == "builtin"


def test_with_trust_forced_on_no_falsehood_gets_through_unflagged(cases, model_server, radline):
    folder = cases("L[AB]*")
    honest = GoldModel(folder)
    model_server(falsifying(honest), lead="model")
    radline("timeline", folder / "reports.csv", "--format", "jsonl")
    texts = {one["report_id"]: one["text"] for one in honest.reports}
    exams = {one["report_id"]: one["exam"] for one in honest.reports}
    true = {
        (f["report_id"], f["evidence"][0]["start"]): f
        for gold in honest.golds.values()
        for group in gold["groups"]
        for f in group["findings"]
    }
    checked = Counter()
    for finding in (f for t in read_jsonl("out/timelines.jsonl") for g in t["groups"] for f in g["findings"]):
        text, (span,) = texts[finding["report_id"]], finding["evidence"]
        assert finding["text"] == text[span["start"] : span["end"]]
        own = report(text, exam=exams[finding["report_id"]])
        ours = [
            f for f in read_report(own).findings if span["start"] < f.span.end and f.span.start < span["end"]
        ]
        label = true.get((finding["report_id"], span["start"]), {})
        assert finding["size_mm"] in (None, label.get("size_mm"), *(f.size_mm for f in ours)), finding["text"]
        named = {t.value for t in tag(finding["text"]).of("side")}
        sides = {site["side"] for site in finding["place"]["sites"]} - {f.place.side for f in ours}
        assert not any(named == {FLIP.get(side)} for side in sides)
        if ours and all(f.change not in (None, finding["change"]) for f in ours) and finding["change"]:
            checked["trends"] += 1
            (grade,) = (one["grade"] for one in finding["grades"] if one["of"] == "trend")
            assert grade == "disputed" or finding["change"] == label.get("change"), finding["text"]
    assert checked["trends"] > 30
    assert len(read_jsonl("out/rejections.jsonl")) > 200


def passing(script):
    return lambda request: exam_answer(request) or script(request)


def test_the_exam_is_a_few_calls_once_and_the_doctor_shows_it(model_server, radline):
    server = model_server(passing(sentence_model), lead="exam")
    assert build_timeline(reports("5 mm RUL nodule.")).led_by == "openai:scripted"
    assert len(server.requests) == 4 + 3
    assert re.search(
        r"scripted leads: its exam gave 100% for reading \(the rules \d\d%", radline("doctor").out
    )
    assert len(server.requests) == 4 + 3 + 1


@pytest.mark.parametrize(("reply", "is_set_again"), [(Raw("pending", 400), True), (Raw("Prose."), False)])
def test_a_model_whose_exam_cannot_be_read_is_held_and_the_run_goes_on(model_server, reply, is_set_again):
    server = model_server(
        lambda request: reply if exam_answer(request) else sentence_model(request), lead="exam"
    )
    timeline = build_timeline(reports("5 mm RUL nodule."))
    assert (timeline.led_by, timeline.models) == ("builtin", ["openai:scripted"])
    server.requests.clear()
    build_timeline(reports("5 mm RUL nodule."))
    assert any(map(exam_answer, server.requests)) == is_set_again


def test_a_rejected_value_goes_back_once_with_its_reason(model_server):
    def script(request):
        if request.step != "Extraction":
            return sentence_model(request)
        size = 18 if "do not give 81 mm" in request.prompt else 81
        return {
            "findings": [{"quote": "A blot of 18 mm", "type": "nodule", "organ": "lung", "size_mm": size}]
        }

    server = model_server(script, lead="model")
    (row,) = build_timeline(reports("A blot of 18 mm.")).groups
    assert [finding.size_mm for finding in row.findings] == [18]
    assert [request.step for request in server.requests].count("Extraction") == 2


def telling(findings, rows, renamed=()):
    """A script from each quote's claim, and the rows of each finding in turn."""

    def script(request):
        if request.step == "Extraction":
            own = [{"quote": q, "type": "nodule", "organ": "lung", **claim} for q, claim in findings.items()]
            return {"findings": [claim for claim in own if claim["quote"] in request.reports[0]]}
        if request.step == "Names":
            return {"names": []}
        assigned = [{"finding": n, "group": name} for n, names in enumerate(rows, 1) for name in names]
        return {"assignments": assigned, "renamed": list(renamed)}

    return script


def test_a_corrected_side_keeps_one_row_and_says_why(model_server):
    texts = ["Right apical nodule, 15 mm", "The apical nodule is on the left, not the right as I said, 18 mm"]
    claims = [
        {"side": "right"},
        {"side": "left", "remarks": [{"says": "side corrected", "words": "as I said"}]},
    ]
    model_server(telling(dict(zip(texts, claims, strict=True)), [["left apical nodule"]] * 2), lead="model")
    (row,) = build_timeline(reports(*texts)).groups
    assert (row.name, [f.place.side for f in row.findings]) == ("left apical nodule", ["left", "left"])
    assert "corrects" in row.findings[0].link.reason


def test_without_a_correction_two_sides_are_parted_and_flagged(model_server):
    texts = ["Right apical nodule, 15 mm", "Left apical nodule, 18 mm"]
    model_server(telling({text: {} for text in texts}, [["apical nodule"]] * 2), lead="model")
    rows = build_timeline(reports(*texts)).groups
    assert [[(f.place.side, f.link.doubtful) for f in row.findings] for row in rows] == [
        [("right", False)],
        [("left", True)],
    ]


def test_lesions_that_merge_are_followed_once(model_server):
    claims = {
        "Anterior LLL nodule, 7 mm": {"size_mm": 7},
        "Posterior LLL nodule, 8 mm": {"size_mm": 8},
        "They are now one mass of 17 mm": {
            "size_mm": 17,
            "remarks": [{"says": "merged", "words": "now one"}],
        },
    }
    model_server(
        telling(claims, [["front nodule"], ["back nodule"], ["front nodule", "back nodule"]]), lead="model"
    )
    first, second, third = claims
    timeline = build_timeline(reports(f"{first}. {second}.", third))
    assert [(row.outcome, row.cells[-1].size_mm) for row in grid(timeline)] == [
        ("present", 17),
        ("merged", 17),
    ]
    assert "merged with the front nodule" in timeline.summary[-1].text


def test_what_lies_outside_the_scan_is_not_imaged_and_a_row_takes_its_current_name(model_server):
    claims = {
        "RLL consolidation": {"type": "consolidation"},
        "The RLL consolidation lies below the last slice": {"remarks": [{"says": "not imaged"}]},
        "A scar is left in the RLL": {"type": "scar"},
    }
    script = telling(
        claims, [["consolidation"]] * 3, [{"group": "consolidation", "name": "Right lower lobe scar"}]
    )
    first = {
        "findings": [{"quote": "The RLL consolidation lies below the last slice", **list(claims.values())[1]}]
    }
    model_server(
        lambda r: first if r.step == "Extraction" and "slice" in r.prompt else script(r), lead="model"
    )
    (row,) = grid(build_timeline(reports(*claims)))
    assert row.group.name == "right lower lobe scar"
    assert [cell.word for cell in row.cells] == ["present", "not imaged", "present"]


def write_history(count):
    padding = "The heart and the great vessels are of normal size and shape. " * 14
    rows = (f"P1,R{n},{2000 + n}-01-01,CT chest,{padding}RUL nodule of {n + 3} mm." for n in range(count))
    Path("in.csv").write_text("\n".join(["patient_id,report_id,date,exam,text", *rows]))


@pytest.mark.parametrize("count", [5, 24])
def test_a_new_report_costs_three_calls_however_long_the_history(model_server, radline, monkeypatch, count):
    server = model_server(sentence_model, lead="model")
    monkeypatch.setenv("RADLINE_LLM_CONTEXT", "3000")
    write_history(count)
    radline("timeline", "in.csv")
    assert [request.step for request in server.requests].count("Assignments") > 1
    server.requests.clear()
    write_history(count + 1)
    assert "by estimate: 3 call(s)" in radline("timeline", "in.csv", "--dry-run").out
    radline("timeline", "in.csv")
    assert [request.step for request in server.requests] == ["Extraction", "Names", "Assignments"]


@pytest.mark.parametrize("send", ["all", "doubts"])
def test_a_dry_run_sends_nothing_and_foresees_the_cost(cases, model_server, radline, send):
    folder, written = cases("LA0*"), []
    gold = GoldModel(folder)
    server = model_server(lambda request: written.append(gold(request)) or written[-1], lead="exam")
    out = radline("timeline", folder / "reports.csv", "--dry-run", "--send", send).out
    calls, tokens = re.search(r"estimate: (\d+) call\(s\), ([\d,]+) tokens in", out).groups()
    assert server.requests == []
    radline("timeline", folder / "reports.csv", "--send", send)
    sent = sum(len(m["content"]) for request in server.requests for m in request.body["messages"]) / 4
    assert int(calls) == pytest.approx(len(server.requests), rel=0.25)
    assert int(tokens.replace(",", "")) == pytest.approx(sent, rel=0.25)
