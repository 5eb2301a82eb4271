import json
from pathlib import Path

from support import read_jsonl, write_csv
from support.gold_model import GoldModel


def results(result):
    return {(line["table"], line["row"]): line for line in map(json.loads, result.out.splitlines())}


def test_the_built_in_engine_keeps_its_scores_on_the_cases_that_it_was_tuned_on(cases, radline):
    scores = results(radline("eval", cases("*") / "gold.jsonl", "--json"))["End to end", "timelines"]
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
