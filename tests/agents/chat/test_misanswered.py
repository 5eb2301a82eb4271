"""Histories that invite a wrong answer. Each gives a question's verdict, and words that its answer has."""

from datetime import date
from pathlib import Path

import pytest
from support import read_jsonl, store_histories

from radline import ask

HISTORIES = read_jsonl(Path(__file__).with_name("misanswered.jsonl"))


@pytest.mark.parametrize("history", HISTORIES, ids=lambda history: history["trap"])
def test_a_history_that_invites_a_wrong_answer_gets_the_right_one(history):
    store_histories(P1=history["exams"])
    for question, (verdict, words) in history["answers"].items():
        answer = ask("P1", question, as_of=date(2027, 1, 1))
        assert (answer.verdict, words in answer.answer) == (verdict, True), answer.answer
