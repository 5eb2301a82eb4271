import datetime

import pytest
from support.made import exam, made, row, unread

from radline.agents.chat.rules.conversation import RuleConversation
from radline.tools.history import HistoryTools
from radline.tools.search import search_words

EXAMS = [exam(day, covers=["lung", "liver", "kidney"]) for day in ("2020-01-01", "2021-01-01", "2022-01-01")]
NODULE = row("lung nodule", "lung", "nodule", {"size_mm": 6}, {"size_mm": 6, "change": "stable"})
BLOB = unread(3, "Item B is 14 mm across", "lesion", "lung")
LIVER = unread(3, "The liver has a wibbly look", None, "liver")
ADVICE = unread(3, "Another peek next summer would be wise", "advice")


def tools(*unplaced):
    return HistoryTools(made(EXAMS, NODULE, unplaced=unplaced), datetime.date(2030, 1, 1), search_words)


def answer(words, *unplaced):
    return RuleConversation(tools(*unplaced)).answer(words)


@pytest.mark.parametrize(
    "words",
    ["What was not understood?", "Is there anything you didn't understand?", "List the unplaced sentences"],
)
def test_it_is_listed_on_request(words):
    assert [c.quote for c in answer(words, BLOB, LIVER).citations] == [BLOB[1], LIVER[1]]
    assert answer(words).answer == "Every report was read whole."


@pytest.mark.parametrize(
    ("words", "item"),
    [
        ("Anything new?", BLOB),
        ("Anything new?", LIVER),
        ("Any new nodules?", BLOB),
        ("Has the nodule grown?", BLOB),
        ("Is the nodule stable?", BLOB),
        ("Was there ever a lung mass?", BLOB),
        ("Any liver lesion?", LIVER),
        ("Was there ever a pneumothorax?", unread(1, "Wibbly pneumothorax", None, "lung")),
        ("Is any follow-up outstanding?", ADVICE),
        ("Was another scan advised?", ADVICE),
    ],
)
def test_no_answer_reassures_when_an_unplaced_sentence_could_hold_it(words, item):
    assert answer(words).verdict in ("yes", "no")
    told = answer(words, item)
    assert (told.verdict, [c.quote for c in told.citations]) == ("not_understood", [item[1]])


@pytest.mark.parametrize(
    ("words", "item"),
    [
        ("Anything new?", unread(2, "Item B is 14 mm across", "lesion")),
        ("Anything new?", unread(3, "The wibble is unchanged", None, "lung")),
        ("Anything new?", ADVICE),
        ("Has the nodule grown?", LIVER),
        ("Has the nodule grown?", unread(1, "Item B is 14 mm across", "lesion", "lung")),
        ("Was there ever a pneumothorax?", BLOB),
        ("Was there ever a left lung mass?", unread(3, "Item B, on the right, is 14 mm", "lesion", "lung")),
        ("Any renal mass?", LIVER),
        ("Was there ever a lung nodule?", BLOB),
        ("Is any follow-up outstanding?", BLOB),
    ],
)
def test_one_that_could_not_changes_nothing(words, item):
    assert answer(words, item).answer == answer(words).answer


@pytest.mark.parametrize("words", ["What is new?", "How big is the nodule?", "Is it wibbly in the liver?"])
def test_an_open_or_unanswered_question_shows_the_sentence(words):
    assert "Not understood on 1 Jan 2022" in answer(words, BLOB, LIVER).answer


def test_a_model_is_given_it_with_the_findings():
    assert tools(BLOB).list_findings()[-1].citations[0].quote == BLOB[1]
