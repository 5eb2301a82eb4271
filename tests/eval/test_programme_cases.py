"""A slice of the tuning cases, so that a change to the reader cannot quietly undo them."""

import json

import guidelines
import worklist
from support import ROOT


def cases(name):
    lines = (ROOT / "benchmarks/cases" / name).read_text("utf-8").splitlines()
    return list(map(json.loads, lines))


def test_the_guideline_cases_are_right_in_every_field():
    own = cases("guidelines/tuning3.jsonl")
    assert [case["id"] for case in own if not guidelines.is_right(case, guidelines.assessed(case))] == []


def test_those_who_need_action_are_listed_and_no_others():
    histories = cases("worklist/tuning3.jsonl")
    assert worklist.listed(histories).keys() == {
        one["patient_id"] for one in histories if one["needs_action"]
    }
