import datetime

import pytest
from support import chart

from radline.agents.chat.rules.conversation import RuleConversation
from radline.history.advice.tracking import follow_ups
from radline.history.worklist.attention import agenda
from radline.tools.history import HistoryTools
from radline.tools.search import search_words

LUNG = ("2025-01-10", "CT CHEST", "4 mm right upper lobe nodule.")
LIVER = ("2025-01-10", "CT ABDOMEN", "10 mm liver nodule.")


def told(first, *later):
    """What the grid, chat and the worklist say of its growth, then chat's words and the summary's."""
    whole = chart(first, *((f"{2026 + at}-01-10", first[1], text) for at, text in enumerate(later)))
    tools = HistoryTools(whole, datetime.date(2030, 1, 1), search_words)
    answer = RuleConversation(tools).answer("Has the nodule grown?")
    items = agenda(whole, follow_ups(whole)).items
    reason = next(
        (i.reason.partition(": ")[2][:14].strip(" (") for i in items if i.status == "growing"), None
    )
    (row,) = whole.rows
    summary = " ".join(one.text for one in whole.timeline.summary)
    return (row.mentioned[-1].word, answer.verdict, reason), answer.answer, summary


@pytest.mark.parametrize(
    ("first", "text", "word", "verdict", "size"),
    [
        (LUNG, "Right upper lobe nodule 5 mm, prev 4 mm.", "stable", "no", "4 mm"),
        (LUNG, "RUL nodule 0.5 cm (was 0.4 cm).", "stable", "no", "4 mm"),
        (LUNG, "RUL nodule: 4 mm -> 3 mm", "stable", "no", "4 mm"),
        (LIVER, "Liver nodule 11 mm (was 10 mm).", "stable", "no", "10 mm"),
        (LIVER, "Liver nodule 14 mm, previously 10 mm.", "possibly worse", "not_understood", "10 mm"),
    ],
)
def test_two_sizes_short_of_the_organs_threshold_are_no_growth(first, text, word, verdict, size):
    said, answer, summary = told(first, text)
    assert said == (word, verdict, None)
    assert f"({word}, previously {size})" in answer
    assert f"measured {size}" in summary
    assert "growth" not in summary


@pytest.mark.parametrize(
    "texts",
    [
        ["RUL nodule has increased to 5 mm, prev 4 mm."],
        ["FINDINGS: RUL nodule 5 mm, prev 4 mm.\nIMPRESSION: The RUL nodule has increased."],
        ["RUL nodule 6 mm, prev 4 mm."],
        ["RUL nodule 5 mm, prev 4 mm.", "RUL nodule 6 mm, prev 5 mm."],
        ["The RUL nodule, possibly inflammatory, has grown."],
        ["RUL nodule is larger, possibly malignant."],
        ["RUL nodule has probably increased, 8 mm."],
    ],
)
def test_a_plain_word_or_a_real_change_still_stands(texts):
    (_, verdict, reason), *_ = told(LUNG, *texts)
    assert verdict == "yes"
    assert reason.startswith("has grown")


@pytest.mark.parametrize(
    "text",
    [
        "The right upper lobe nodule may have grown.",
        "RUL nodule possibly slightly larger, 5 mm.",
        "Right upper lobe nodule 4 mm, ?larger.",
        "Questionable minimal increase in size of the RUL nodule.",
        "RUL nodule: slight interval growth cannot be excluded.",
        "RUL nodule, difficult to exclude minimal growth.",
    ],
)
def test_a_hedged_trend_is_shown_as_unsure_and_still_listed(text):
    said, answer, summary = told(LUNG, text)
    assert said == ("possibly worse", "not_understood", "may have grown")
    assert "possibly worse" in answer
    assert "possible worsening" in summary
