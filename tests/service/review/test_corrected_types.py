"""A corrected type or certainty counts as if the report had been read so, and a row keeps its id."""

import datetime

import pytest
from support import store_histories, write_csv
from support.correcting import change, correct, patient, redo, rows, undo
from support.doubts import answer
from support.servers import sentence_model

from radline import Settings, ask, find, load_table, programme, record_action
from radline.domain.errors import InputError
from radline.service.review import edits, queue
from radline.service.review.patients import open_patient


def history(*texts, exam="CT CHEST ABDOMEN"):
    return [(f"{2020 + n}-01-01", exam, text) for n, text in enumerate(texts)]


def derived(patient_id, place):
    own = open_patient(patient_id, Settings())
    (tracked,) = (one for one in load_table("tracked") if one["patient_id"] == patient_id)
    kinds = ("nodule", "mass", "cyst", "metastasis", "cancer", "granuloma")
    filters = [*({"type": one} for one in kinds), *({"density": one} for one in ("solid", "subsolid"))]
    return {
        "assessments": [
            (one.category, one.months, one.gives, one.unknown) for one in own.timeline.assessments
        ],
        "items": [(one.kind, one.status, one.due, one.risk) for one in own.items],
        "found": [any(one.patient_id == patient_id for one in find(**given).patients) for given in filters],
        "exported": [tracked[column] for column in ("finding", "density")],
        "answers": [ask(patient_id, f"Is there a {one} in the {place}?").verdict == "yes" for one in kinds],
    }


@pytest.mark.parametrize(
    ("place", "read", "meant"),
    [
        ("right upper lobe", "solid nodule", "ground-glass nodule"),
        ("right upper lobe", "calcified granuloma", "solid nodule"),
        ("right upper lobe", "nodule", "calcified granuloma"),
        ("right upper lobe", "nodule", "scar"),
        ("right upper lobe", "cyst", "mass"),
        ("left kidney", "cyst", "solid mass"),
        ("liver", "hemangioma", "metastasis"),
    ],
)
def test_a_corrected_type_gives_what_a_report_of_that_type_gives(place, read, meant):
    wrong, right = (history(f"A 14 mm {kind} in the {place}.") for kind in (read, meant))
    store_histories(P1=wrong, P2=right)
    before = derived("P1", place)
    correct("type", read.split()[-1], "R1", name=meant.capitalize())
    after, wanted = derived("P1", place), derived("P2", place)
    if place == "left kidney":  # outside the lung a row is named in the person's words
        wanted["exported"][0] = "left renal solid mass"
    assert before != after == wanted
    answer = ask("P1", f"Is there a {meant} in the {place}?")
    assert (answer.verdict, f"to {meant} (Tester)" in answer.note) == ("yes", True)
    assert meant in patient().timeline.summary[0].text
    undo()
    assert derived("P1", place) == before


def test_a_type_is_for_one_cell_or_for_the_row_so_far_and_leaves_a_suspicion_standing():
    texts = ["A 9 mm left lower lobe nodule.", "The left lower lobe nodule is 9 mm, suspicious for cancer."]
    store_histories(P1=history(*texts))

    def types():
        return [finding.type.partition(" (")[0] for finding in patient().timeline.groups[0].findings]

    correct("type", "nodule", "R2", name="part-solid nodule")
    assert types() == ["nodule", "part-solid nodule"]
    correct("type", "nodule", name="granuloma")
    assert [item.risk_reason for item in patient().items] == ["suspicious"]
    store_histories(P1=history(*texts, "The left lower lobe nodule measures 12 mm."))
    assert types() == ["granuloma", "granuloma", "nodule"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("nodlue", "no such"), ("liver cyst", "its place"), (None, "no such"), ("7 mm cyst", "only what it is")],
)
def test_a_type_that_would_hide_a_finding_from_the_guidelines_is_refused(name, cause):
    store_histories(P1=history("A 9 mm left lower lobe nodule."))
    with pytest.raises(InputError, match=cause):
        correct("type", "nodule", "R1", name=name)


def test_a_correction_from_before_a_change_of_type_is_redone_on_the_same_finding():
    store_histories(P1=history("A 9 mm left lower lobe nodule."))
    correct("resize", "nodule", "R1", size_mm=7)
    undo()
    correct("type", "nodule", "R1", name="atelectasis")
    redo(number=1)
    assert rows() == {"left lower lobe atelectasis": [("R1", 7)]}


@pytest.mark.parametrize(
    ("text", "certainty", "verdict"),
    [
        ("A left pneumothorax.", "possible", "unknown"),
        ("Possible left pneumothorax.", "definite", "yes"),
        ("A left pneumothorax cannot be excluded.", "definite", "yes"),
    ],
)
def test_certainty_reaches_chat_the_summary_find_and_the_tables(text, certainty, verdict):
    store_histories(P1=history(text))

    def doubted():
        return {
            ask("P1", "Is there a pneumothorax?").verdict != "yes",
            "possible" in patient().timeline.summary[0].text.lower(),
            "hedges" in find(type="pneumothorax").model_dump_json(),
            load_table("findings")[0]["uncertain"],
        }

    assert doubted() == {certainty == "definite"}
    correct("certainty", "pneumothorax", "R1", certainty=certainty)
    assert doubted() == {certainty == "possible"}


def test_twins_keep_their_ids_and_names_and_each_correction_reaches_the_one_that_it_names():
    both = "Nodules in the right upper lobe and left lower lobe. Small left effusion."
    store_histories(P1=history(both, "A 5 mm right upper lobe nodule. A 7 mm left lower lobe nodule."))

    def by_id():
        return {
            g.id: (g.name, g.findings[-1].size_mm) for g in patient().timeline.groups if "nodule" in g.name
        }

    wanted = by_id()
    assert sorted(size for _, size in wanted.values()) == [5, 7]
    correct("dismiss", "effusion", "R1")
    assert by_id() == wanted
    larger, smaller = wanted
    for row_id, size in ((smaller, 9), (smaller, 10), (larger, 12), (smaller, 4)):
        edit = change(edits.Correcting, kind="resize", row_id=row_id, report_id="R2", size_mm=size)
        edits.correct(edit, Settings())
        wanted[row_id] = (wanted[row_id][0], size)
        assert by_id() == wanted


def test_the_queue_offers_the_rules_reading_of_a_type_and_a_certainty(radline, model_server):
    text = "Possible left pneumothorax."

    def script(request):
        finding = {"quote": text, "type": "nodule", "organ": "lung"}
        return reply | {"findings": [finding]} if "findings" in (reply := sentence_model(request)) else reply

    model_server(script, lead="model")
    radline("timeline", write_csv("in.csv", [["P1", "R1", "2020-01-01", "CT CHEST", text]]))
    for label in ("The rules: pneumothorax", "The rules: possible"):
        options = queue.focus(Settings()).item.question.options
        answer(next(one.key for one in options if one.label == label))
    (group,) = patient().timeline.groups
    assert (group.name, group.findings[0].uncertain, group.findings[0].disputes) == (
        "left pneumothorax",
        True,
        [],
    )


def agreements():
    counted = programme().agreement.counts
    return [one.agreement for one in patient().timeline.assessments], [*filter(counted.get, counted)]


def test_misread_advice_is_not_the_reports_and_declined_advice_still_is():
    store_histories(P1=history("A 7 mm solid right upper lobe nodule. CT in 6 months.", exam="CT CHEST"))
    record_action("P1", "declined", date=datetime.date(2020, 2, 1))
    assert agreements() == (["agrees"], ["agrees"])
    correct("dismiss-advice", advice=patient().timeline.followups[0])
    assert agreements() == (["missing"], ["missing"])


@pytest.mark.parametrize(
    "fields", [{"kind": "dismiss-advice"}, {"kind": "change-advice", "interval": "1 month"}]
)
def test_a_persons_plan_in_place_of_an_implied_one_is_not_held_against_the_report(fields):
    text = "A 7 mm solid right upper lobe nodule. Lung-RADS 3."
    store_histories(P1=history(text, exam="CT LUNG SCREENING"))
    correct(**fields, advice=patient().implied[0])
    assert agreements() == (["agrees"], ["agrees"])
