"""What was derived from a value follows its correction."""

import csv
import datetime
from pathlib import Path

import pytest
from support import store_histories
from support.correcting import change, correct, patient, rows, undo
from support.servers import sentence_model

from radline import Settings, ask
from radline.domain.errors import InputError
from radline.service.review import actions

FIRST = ("2020-01-01", "CT CHEST", "A 6 mm right upper lobe nodule.")


def store(*later):
    store_histories(P1=[FIRST, *((f"{2021 + n}-01-01", "CT CHEST", text) for n, text in enumerate(later))])


def verdict(question):
    return ask("P1", question).verdict


def statuses():
    return [item.status for item in patient().items]


def flags():
    return [one.flag for one in patient().timeline.corrections]


def summary():
    return " ".join(one.text for one in patient().timeline.summary)


def exported(radline, table):
    radline("export", "--format", "csv")
    return list(csv.DictReader(Path(f"out/{table}.csv").read_text("utf-8-sig").splitlines()))


def advised():
    return [(item.test, str(item.due)) for item in patient().items if item.test]


def test_a_report_with_both_of_two_merged_nodules_keeps_them_apart_until_a_person_looks():
    films = [
        "A 5 mm right middle lobe nodule.",
        "A 5 mm right lower lobe nodule.",
        "A 5 mm right lower lobe nodule. A 9 mm right middle lobe nodule.",
    ]
    history = [(f"202{n}-01-01", "CT CHEST", text) for n, text in enumerate(films)]
    store_histories(P1=history[:2])
    correct("merge", "lower", to="middle")
    store_histories(P1=history)
    assert list(rows().values()) == [[("R3", 9)], [("R1", 5), ("R2", 5), ("R3", 5)]]
    assert "9 mm" in summary()
    assert any("9 mm" in item.reason for item in patient().items)
    assert "kept apart" in flags()[0]
    correct("confirm", next(iter(rows())), "R3")
    assert flags() == [None, None]


def test_a_dismissal_does_not_hide_a_size_that_an_amendment_gives():
    store_histories(P1=[(*FIRST[:2], "Right upper lobe nodule.")])
    correct("dismiss", "nodule", "R1")
    store_histories(P1=[(*FIRST[:2], "Right upper lobe nodule measuring 15 mm.")])
    assert (list(rows().values()), "not applied" in flags()[0]) == ([[("R1", 15)]], True)


def test_a_trend_that_only_a_wrong_size_gave_goes_with_it():
    store("The right upper lobe nodule measures 60 mm, previously 6 mm.")
    assert correct("resize", "nodule", "R2", size_mm=6).timeline.groups[0].findings[1].change == "stable"
    assert (verdict("Has the nodule grown?"), "growing" in statuses()) == ("no", False)
    assert "grown" not in summary()


def test_a_trend_is_corrected(radline):
    store("The right upper lobe nodule has enlarged.")
    assert (verdict("Has the nodule grown?"), statuses()) == ("yes", ["growing"])
    correct("trend", "nodule", "R2", change="stable")
    assert (verdict("Has the nodule grown?"), "growing" in statuses()) == ("no", False)
    assert exported(radline, "findings")[-1]["change"] == "stable"
    correct("trend", "nodule", "R2", change="resolved")
    assert (verdict("Has the nodule resolved?"), statuses()) == ("yes", [])


def test_a_row_is_resolved_by_words_that_do_not_name_it():
    store("The chest is as it should be.")
    correct("add", report="R2", to="nodule", start=0, end=28, change="resolved")
    assert (verdict("Has the nodule resolved?"), statuses()) == ("yes", [])


@pytest.mark.parametrize(
    ("kind", "fields"), [("place", {"place": "left"}), ("rename", {"name": "left upper lobe nodule"})]
)
def test_a_side_is_corrected_and_a_later_report_of_the_old_side_has_its_own_row(kind, fields, radline):
    store()
    correct(kind, "nodule", **fields)
    assert verdict("Is there a left upper lobe nodule?") == "yes"
    assert verdict("Is there a right upper lobe nodule?") != "yes"
    assert exported(radline, "findings")[0]["side"] == "left"
    store("The right upper lobe nodule measures 9 mm.")
    assert rows() == {"right upper lobe nodule": [("R2", 9)], "left upper lobe nodule": [("R1", 6)]}
    correct("move", "right", "R2", to="left")
    assert [line["side"] for line in exported(radline, "findings")] == ["left", "left"]
    assert (verdict("Has the left upper lobe nodule grown?"), flags()) == ("yes", [None, None])


def test_an_organ_is_corrected():
    store()
    with pytest.raises(InputError, match="no such place"):
        correct("place", "nodule", place="segment VII")
    timeline = correct("place", "nodule", organ="liver", place="segment VII").timeline
    assert [(g.organ, g.name) for g in timeline.groups] == [("liver", "liver segment VII nodule")]
    assert all(one.organ != "lung" for one in timeline.assessments)


def test_each_named_row_is_asked_about_by_its_name():
    store("The right upper lobe nodule measures 6 mm. New 11 mm left lower lobe nodule.")
    correct("rename", "right", name="Target 1")
    correct("rename", "left", name="Target 2")
    answer = ask("P1", "How big is Target 2?").answer
    assert ("11 mm" in answer, "Target 1" in answer) == (True, False)


def test_a_resection_holds_until_a_later_report_describes_the_nodule():
    grown = "The right upper lobe nodule measures 12 mm. Follow-up CT in 3 months."
    store(grown)
    with pytest.raises(InputError, match="from 1 Jan 2021"):
        correct("resected", "nodule", date=datetime.date(2020, 6, 1))
    correct("resected", "nodule", date=datetime.date(2021, 2, 1))
    assert (verdict("Was the nodule resected?"), statuses()) == ("yes", [])
    assert "resected" in summary()
    store(grown, "The right upper lobe nodule measures 16 mm.")
    assert (statuses(), "still describes it" in flags()[0]) == (["growing"], True)


@pytest.mark.parametrize(
    "words", ["Status post right upper lobectomy.", "The right upper lobe nodule has been resected."]
)
def test_a_resection_is_taken_back(words):
    store(words)
    assert verdict("Was the nodule resected?") == "yes"
    correct("not-resected", "nodule")
    assert verdict("Was the nodule resected?") != "yes"
    assert patient().chart.rows[0].outcome != "resected"


def test_advice_is_changed_dismissed_and_added_with_its_repeats(radline):
    store("FINDINGS: The nodule is 7 mm. Follow-up CT is recommended.\nIMPRESSION: Follow-up CT in 6 months.")
    (item,) = (item for item in patient().items if item.test)
    actions.act(change(actions.Acting, item_id=item.id, kind="declined"), Settings())
    correct("change-advice", advice=patient().timeline.followups[-1], test="pet/ct", interval="6 to 8 weeks")
    assert (advised(), "declined" in statuses()) == ([("PET/CT", "2021-02-26")], False)
    assert "PET/CT in 6 to 8 weeks" in ask("P1", "What follow-up is recommended?").answer
    assert [(a["test"], a["days"]) for a in exported(radline, "recommendations")] == [("PET/CT", "56")]
    correct("dismiss-advice", advice=patient().timeline.followups[0])
    assert advised() == []
    correct("add-advice", report="R2", start=10, end=28, test="biopsy", strength="urgent")
    assert (advised(), "urgent biopsy" in summary()) == ([("biopsy", "2021-01-08")], True)
    undo(number=3)
    undo(number=1)
    assert (advised(), "declined" in statuses()) == ([("CT", "2021-07-02")], True)


def test_a_plan_keeps_its_second_step_when_its_first_is_changed():
    store("The nodule is 7 mm. Follow-up CT in 6 months, then at 18 months.")
    before = advised()
    correct("change-advice", advice=patient().timeline.followups[0], interval="3 months")
    assert advised() == [("CT", "2021-04-02"), before[1]]


def test_disputed_advice_is_settled(model_server, radline):
    def script(request):
        advice = {"quote": "Follow-up CT in 6 months.", "kind": "imaging", "test": "MRI"}
        reply = sentence_model(request)
        return reply | {"recommendations": [advice]} if "findings" in reply else reply

    store("The nodule is 7 mm. Follow-up CT in 6 months.")
    model_server(script, lead="model")
    radline("timeline", "in.csv")
    (advice,) = (one for one in patient().timeline.followups if one.test == "MRI")
    assert advice.disputes
    correct("confirm-advice", advice=advice)
    assert not any(one.disputes for one in patient().timeline.followups if one.test == "MRI")
    undo()
    correct("change-advice", advice=advice, test="CT", interval="6 months")
    assert [(one.test, one.disputes) for one in patient().timeline.followups] == [("CT", [])]


SCREENED = "The right upper lobe nodule measures 7 mm. Lung-RADS 3."


def test_a_follow_up_that_a_category_implies_is_changed_and_dismissed():
    store_histories(P1=[("2021-01-01", "CT CHEST LOW DOSE SCREENING", SCREENED)])
    (implied,) = patient().implied
    correct("change-advice", advice=implied, interval="3 months", strength="optional")
    assert (advised(), patient().implied) == ([("low-dose CT", "2021-04-02")], ())
    undo()
    correct("dismiss-advice", advice=implied)
    assert (advised(), statuses()) == ([], ["needs a decision"])  # the nodule is not hidden with it
    assert "implied by" not in summary() + ask("P1", "What follow-up is due?").answer
    undo()
    assert advised() == [("low-dose CT", "2021-07-03")]


def test_an_implied_work_up_is_dismissed_with_its_alternatives():
    store_histories(P1=[("2021-01-01", "CT CHEST LOW DOSE SCREENING", "A 17 mm RUL nodule. Lung-RADS 4B.")])
    correct("dismiss-advice", advice=patient().implied[0])
    assert (advised(), patient().implied) == ([], ())


def test_a_dismissal_does_not_hide_another_follow_up_that_the_report_comes_to_imply():
    text = "A solid 7 mm RUL nodule. Recommend follow-up per Fleischner guidelines."
    store_histories(P1=[("2021-01-01", "CT CHEST", text)])
    correct("dismiss-advice", advice=patient().implied[0])
    assert advised() == []
    correct("resize", "nodule", "R1", size_mm=14)
    assert (len(advised()), "implies another follow-up" in flags()[0]) == (1, True)


@pytest.mark.parametrize(
    ("text", "organs"),
    [
        ("A 12 mm right lower lobe nodule. Follow-up CT in 6 months.", ["liver"]),
        ("A 12 mm right lower lobe nodule, for which CT in 6 months is advised.", ["liver"]),
        ("A 12 mm right lower lobe nodule. A 7 mm left upper lobe nodule. CT in 6 months.", ["lung"]),
        ("A 12 mm right lower lobe nodule. Follow-up CT of the lungs in 6 months.", ["lung"]),
    ],
)
def test_advice_goes_to_another_organ_with_the_row_that_it_is_for(text, organs):
    store_histories(P1=[("2021-01-01", "CT CHEST ABDOMEN", text)])
    timeline = correct("place", "right lower", organ="liver").timeline
    assert [one.organ for one in timeline.followups] == organs
    assert [item.organ for item in patient().items if item.test] == organs
    assert [one.organ for one in undo().timeline.followups] == ["lung"]


def test_advice_goes_with_a_moved_cell_and_its_later_change_rests_on_the_move():
    liver = ("2020-01-01", "CT ABDOMEN", "A 12 mm liver lesion.")
    store_histories(P1=[liver, ("2021-01-01", "CT CHEST", "A 12 mm RLL nodule. Follow-up CT in 6 months.")])
    (advice,) = correct("move", "nodule", "R2", to="liver").timeline.followups
    timeline = correct("change-advice", advice=advice, test="MRI").timeline
    assert [(one.organ, one.test) for one in timeline.followups] == [("liver", "MRI")]
    assert timeline.corrections[0].dependents == (2,)


@pytest.mark.parametrize(("size_mm", "is_doubtful"), [(6, False), (65, True)])
def test_a_doubt_goes_with_the_size_that_caused_it(size_mm, is_doubtful):
    texts = ["6 mm RUL nodule.", "The RUL nodule is 6 cm, unchanged.", "Right upper lobe nodule 6 mm."]
    exams = [(f"202{at}-01-01", "CT CHEST", text) for at, text in enumerate(texts)]
    store_histories(P1=exams[:2])
    correct("resize", "nodule", "R2", size_mm=size_mm)
    store_histories(P1=exams)
    assert patient().chart.rows[0].cells[-1].is_doubtful == is_doubtful
    undo(number=1)
    assert patient().chart.rows[0].cells[-1].is_doubtful


@pytest.mark.parametrize(
    ("typed", "due"),
    [
        ("April 2021", "2021-04-30"),
        ("by 15 April 2021", "2021-04-15"),
        ("Apr 15th, 2021", "2021-04-15"),
        ("2021-01-11", "2021-01-11"),
    ],
)
def test_advice_may_be_due_on_a_date(typed, due):
    store("The nodule is 7 mm. Follow-up CT in 6 months.")
    correct("change-advice", advice=patient().timeline.followups[0], interval=typed)
    assert advised() == [("CT", due)]


@pytest.mark.parametrize("typed", ["December 2020", "31 April 2021", "4/5/2021", "April 2040", "April"])
def test_a_date_that_is_past_or_unclear_is_refused(typed):
    store("The nodule is 7 mm.")
    with pytest.raises(InputError, match="a date"):
        correct("add-advice", report="R2", start=4, end=10, test="CT", interval=typed)
