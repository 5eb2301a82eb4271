import json
from pathlib import Path

import pytest
from support import read_jsonl, write_csv
from support.gold_model import GoldModel


def results(result):
    return {(line["table"], line["row"]): line for line in map(json.loads, result.out.splitlines())}


def test_the_built_in_engine_keeps_its_scores_on_the_cases_that_it_was_tuned_on(cases, radline):
    scores = results(radline("eval", cases("*[147]") / "gold.jsonl", "--json"))["End to end", "timelines"]
    assert scores["conll_f1"] >= 90
    assert scores["missed"] <= 2
    assert scores["unnecessary"] <= 4.5
    assert min(scores["size"], scores["change"], scores["followup_f1"]) >= 93.5
    assert scores["misquoted"] == 0


def test_and_on_those_that_label_every_organ(cases, radline):
    gold = cases("F[ABC]*", "body/tuning") / "gold.jsonl"
    scores = results(radline("eval", gold, "--json"))["End to end", "timelines"]
    assert scores["conll_f1"] >= 82
    assert scores["curves"] >= 70
    assert max(scores["missed"], scores["unnecessary"], scores["wrong_organ"]) <= 8
    assert scores["followup_f1"] >= 90
    assert scores["misquoted"] == 0


def test_gold_scores_100_against_itself_and_several_golds_are_averaged(cases, radline):
    gold = cases("A0[12]") / "gold.jsonl"
    Path("empty.jsonl").write_text(
        "".join(json.dumps({**line, "groups": []}) + "\n" for line in read_jsonl(gold))
    )
    alone = results(radline("eval", gold, "--timelines", gold, "--json"))["End to end", "timelines"]
    both = results(radline("eval", gold, "empty.jsonl", "--timelines", gold, "--json"))[
        "End to end", "timelines"
    ]
    assert (alone["conll_f1"], alone["unnecessary"], both["conll_f1"], both["unnecessary"]) == (
        100,
        0,
        50,
        50,
    )


def test_the_grid_runs_every_method_of_the_paper(cases, radline, model_server, monkeypatch):
    folder = cases("A01")
    server = model_server(GoldModel(folder))
    monkeypatch.setenv("RADLINE_LLM_CONTEXT", "64000")
    monkeypatch.setenv("RADLINE_ASSIGN_WITH", "e5:intfloat/e5-small-v2")
    grid = results(radline("eval", folder / "gold.jsonl", "--grid", "--json"))
    assert len(grid) == 2 + 2 + 3 * 6 + 2 + 4
    assert grid["Findings", "aggressive filter"]["rouge_l_report"] == 100
    assert grid["Names", "from reports"]["missed"] == 0
    assert grid["Assignment", "names: gold; all per call, zero-shot"]["conll_f1"] == 100
    assert 50 < grid["Assignment", "names: gold; E5, specific"]["conll_f1"] < 100
    assert sum(request.step == "Extraction" for request in server.requests) == 8
    assert {request.body["temperature"] for request in server.requests} == {0}


def test_a_bad_gold_file_is_named_by_line(radline):
    Path("gold.jsonl").write_text('{"patient_id": "P1"}\n')
    result = radline("eval", "gold.jsonl")
    assert (result.status, "line 1: groups" in result.err) == (2, True)


def row(organ, *sizes):
    quote = {"evidence": [{"start": 0, "end": 6}] if organ == "lung" else [{"start": 8, "end": 14}]}
    findings = [{**quote, "report_id": f"R{n}", "text": "", "size_mm": mm} for n, mm in enumerate(sizes)]
    return {"name": organ, "organ": organ, "findings": findings}


def scored(radline, gold, predicted, *flags, **said):
    write_csv(
        "reports.csv", [["P1", f"R{n}", f"202{n}-01-01", "CT CHEST", "Nodule. Lesion."] for n in (0, 1)]
    )
    Path("gold.jsonl").write_text(json.dumps({"patient_id": "P1", "groups": gold, **said}))
    Path("made.jsonl").write_text(json.dumps({"patient_id": "P1", "groups": predicted}))
    found = results(radline("eval", "gold.jsonl", "--timelines", "made.jsonl", "--json", *flags))
    return [found["End to end", "timelines"][name] for name in ("unnecessary", "wrong_organ", "curves")]


def test_gold_is_scored_on_the_organs_that_it_labels(radline):
    lung, liver = row("lung", 5, 6), row("liver", 9, 12)
    assert scored(radline, [lung], [lung, liver]) == [0, 0, 100]
    assert scored(radline, [lung], [lung, liver], organs=None) == [50, 0, 100]
    assert scored(radline, [lung, liver], [lung, row("spleen", 9, None)]) == [0, 50, 50]
    assert scored(radline, [lung, liver], [lung, row("spleen", 9, None)], "--organs", "lung") == [0, 0, 100]


TEXT = "Nodule. Lesion. Shadow."
WORDS = {
    "nodule": {"start": 0, "end": 6},
    "lesion": {"start": 8, "end": 14},
    "shadow": {"start": 16, "end": 22},
}


def quote(report, word, **more):
    return {"report_id": report, "evidence": [WORDS[word]], "text": word.title(), **more}


def write_lines(path, *lines):
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))


def timeline(*rows, **more):
    return {"patient_id": "P1", "groups": [{"name": "row", "findings": one} for one in rows], **more}


def end_to_end(radline, gold, made):
    # The ids sort against the dates, which alone give the order of a row's links.
    write_csv(
        "reports.csv", [["P1", name, f"202{n}-01-01", "CT CHEST", TEXT] for n, name in enumerate("CAB")]
    )
    write_lines("gold.jsonl", gold)
    write_lines("made.jsonl", made)
    printed = radline("eval", "gold.jsonl", "--timelines", "made.jsonl", "--json")
    return results(printed)["End to end", "timelines"]


def test_a_miss_is_silent_unless_a_short_unplaced_span_of_its_report_touches_it(radline):
    gold = timeline(*([quote("A", word)] for word in WORDS), [quote("B", "nodule")])
    everything = {"report_id": "B", "evidence": [{"start": 0, "end": 401}]}
    made = timeline([quote("A", "nodule")], unplaced=[quote("A", "lesion"), quote("C", "shadow"), everything])
    scores = end_to_end(radline, gold, made)
    assert (scores["missed"], scores["silent"], scores["unplaced_per_report"]) == (75, 50, 1)


def test_doubt_is_counted_apart_for_wrong_and_right_links(radline):
    gold = timeline([quote("C", "nodule")], [quote("A", "lesion"), quote("B", "lesion")])
    doubted = quote("A", "lesion", link={"doubtful": True})
    made = timeline([quote("C", "nodule"), doubted, quote("B", "lesion", change="resolved")])
    scores = end_to_end(radline, gold, made)
    assert (scores["wrong_links_flagged"], scores["right_links_flagged"]) == (100, 0)
    assert scores["false_resolved"] == 1
    assert end_to_end(radline, made, made)["false_resolved"] == 0
    assert end_to_end(radline, made, made)["right_links_flagged"] == 50
    assert "\n  wrong_links_flagged  " in radline("eval", "gold.jsonl", "--timelines", "made.jsonl").out


def spans(radline, *flags):
    return results(radline("eval", "labels.jsonl", "--spans", "--json", *flags))["Spans", "timelines"]


def test_span_labels_score_a_finished_run(radline):
    write_csv("reports.csv", [["P1", name, f"202{n}-01-01", "CT CHEST", TEXT] for n, name in enumerate("AB")])
    labels = [WORDS["nodule"], WORDS["lesion"], WORDS["shadow"] | {"organ": "liver"}]
    write_lines("labels.jsonl", {"report_id": "A", "findings": labels}, {"report_id": "B", "findings": []})
    made = timeline([quote("A", "nodule"), quote("B", "shadow")], unplaced=[quote("A", "lesion")])
    write_lines("made.jsonl", made)
    scores = spans(radline, "--timelines", "made.jsonl")
    assert [scores[name] for name in ("missed", "silent", "false_in_clear_reports")] == [66.7, 33.3, 1]
    assert scores["unplaced_per_report"] == 0.5
    lungs = spans(radline, "--timelines", "made.jsonl", "--organs", "lung")
    assert (lungs["missed"], lungs["silent"]) == (50, 0)


def test_span_labels_score_the_engine_and_a_report_that_was_not_read_is_missed(radline):
    text = "There is a 6 mm nodule in the left upper lobe. A 9 mm cyst is seen in the liver."
    write_csv("reports.csv", [["P1", "A", "2020-01-01", "CT CHEST", text]])
    line = {"report_id": "A", "findings": [{"start": 16, "end": 22}]}
    write_lines("labels.jsonl", line)
    assert spans(radline)["missed"] == 0
    write_lines("labels.jsonl", line, line | {"report_id": "Z"})
    assert spans(radline)["missed"] == 50
    assert "such as Z" in radline("eval", "labels.jsonl", "--spans").err


@pytest.mark.parametrize(
    ("line", "flags", "cause"),
    [
        ({"report_id": "A", "findings": []}, [], "give its `patient_id`"),
        ({"report_id": "Z", "findings": []}, [], "none of the reports"),
        ({"report_id": "A", "findings": [{"start": 6, "end": 2}]}, [], "line 1: findings.0"),
        ({"report_id": "A", "findings": []}, ["--grid"], "--grid needs gold timelines"),
    ],
)
def test_span_labels_that_cannot_be_scored_name_the_cause(line, flags, cause, radline):
    write_csv("reports.csv", [[patient, "A", "2020-01-01", "CT CHEST", TEXT] for patient in ("P1", "P2")])
    write_lines("labels.jsonl", line)
    result = radline("eval", "labels.jsonl", "--spans", *flags)
    assert (result.status, cause in result.err) == (2, True)
