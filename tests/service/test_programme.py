import datetime
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, store_histories
from support.workspace import serving

import radline as package
from radline import RadlineError, Settings, programme, programme_patients, record_action, undo_logged
from radline.domain.programme import CLASSES, KINDS
from radline.history.periods import columns
from radline.views.programme import WORDINGS, event_words, percent

day = datetime.date.fromisoformat
NODULE = "A 7 mm solid right upper lobe nodule."
ADVISED = ("2020-01-01", "CT CHEST", f"{NODULE} Follow-up CT in 6 months is recommended.")
DUE, TODAY = day("2020-07-01"), datetime.date.today()
BIOPSY = ("2020-01-01", "CT CHEST", "A 24 mm right upper lobe mass. Biopsy is recommended.")
CANCER = "DIAGNOSIS: Lung, right upper lobe, biopsy: Adenocarcinoma."


def scan(date, text="The right upper lobe nodule is unchanged."):
    return str(date), "CT CHEST", text


def after(days, start=DUE):
    return start + datetime.timedelta(days)


def classes(measure="follow_ups", **asked):
    found = programme_patients(measure, limit=None, **asked)
    return {one.patient_id: " ".join(event.value for event in one.events) for one in found.patients}


def test_each_follow_up_has_one_class_and_the_shares_are_of_those_done_or_past_due():
    store_histories(
        on_time=[ADVISED, scan(after(30))],
        late=[ADVISED, scan(after(31))],
        lost=[ADVISED],
        untraced=[BIOPSY],
        undated=[BIOPSY, scan("2021-01-01", "The biopsy-proven right upper lobe mass is smaller.")],
        replaced=[
            ADVISED,
            scan("2020-02-01", "The right upper lobe nodule has resolved. No further follow-up is needed."),
        ],
        optional=[scan("2020-01-01", f"{NODULE} If the patient smokes, CT in 12 months is advised.")],
        P1=[(str(TODAY), *ADVISED[1:])],
    )
    found = classes()
    assert found.pop("P1") == "pending"
    assert found == {name: name for name in found}
    figures = programme()
    assert (figures.follow_ups.total, dict(figures.on_time), figures.done.count) == (
        8,
        {"count": 1, "of": 5},
        3,
    )
    assert set(classes(kind="assumed")) == {"untraced", "undated"}


def test_time_alone_moves_a_follow_up_and_an_earlier_day_knows_nothing_later():
    store_histories(P1=[ADVISED], P2=[ADVISED, scan(after(400))])
    for days, state in ((30, "pending"), (31, "overdue"), (180, "overdue"), (181, "lost"), (399, "lost")):
        assert classes(as_of=after(days)) == {"P1": state, "P2": state}
    assert classes(as_of=after(400)) == {"P1": "lost", "P2": "late"}
    assert programme(as_of=day("2019-12-31")).follow_ups.total == 0
    assert programme(until=day("2020-01-01")).follow_ups.counts["late"] == 1  # a period hides no outcome
    assert programme(since=day("2020-01-02")).follow_ups.total == 0
    assert "newest report is of 5 Aug 2021" in programme().notices[0]
    assert programme(as_of=after(400)).notices == ()


def test_what_people_record_on_the_worklist_counts_until_it_lapses_or_is_taken_back():
    kinds = ("scheduled", "snoozed", "done elsewhere", "declined", "deceased")
    store_histories(**{kind: [ADVISED] for kind in kinds})
    for kind in kinds:
        record_action(kind, kind, date=after(10, TODAY) if kind in kinds[:2] else None)
    assert [classes()[kind] for kind in kinds] == ["in_hand", "in_hand", "undated", "declined", "deceased"]
    assert dict(programme().done) == {"count": 1, "of": 3}
    assert [classes(as_of=after(10, TODAY))[kind] for kind in kinds[:2]] == ["in_hand", "lost"]
    assert classes(as_of=after(41, TODAY))["scheduled"] == "lost"
    assert set(classes(as_of=after(-1, TODAY)).values()) == {"lost"}
    undo_logged("declined", "action", 1)
    assert classes()["declined"] == "lost"


def test_a_test_that_was_done_elsewhere_is_judged_by_its_date_even_after_a_later_exam_here():
    store_histories(P1=[ADVISED], P2=[ADVISED], P3=[ADVISED])
    for patient_id, days in (("P1", 30), ("P2", 31), ("P3", 30)):
        record_action(patient_id, "done elsewhere", date=after(days))
    assert classes() == {"P1": "on_time", "P2": "late", "P3": "on_time"}
    undo_logged("P3", "action", 1)
    store_histories(**dict.fromkeys(("P1", "P2", "P3"), (ADVISED, scan(after(400)))))
    assert classes() == {"P1": "on_time", "P2": "late", "P3": "late"}


def test_an_exam_has_the_category_that_its_report_last_stands_by():
    texts = {
        "4A": "A 4 mm left lower lobe nodule, Lung-RADS 2. A 9 mm right upper lobe nodule, Lung-RADS 4A.",
        "2": f"{NODULE} Previously Lung-RADS 3.\nIMPRESSION: Lung-RADS 2S.",
        "3": f"{NODULE}\nIMPRESSION: Lung-RADS 4B.\n\nADDENDUM: The category is corrected to Lung-RADS 3.",
        "4B": f"{NODULE}\nLUNG-RADS: [4B]",
        "unfilled": f"{NODULE}\nLUNG-RADS: [1/2/3/4A]",
    }
    store_histories(**{name: [scan("2020-01-01", text)] for name, text in texts.items()})
    assert classes("lung_rads") == {"4A": "4A", "2": "2", "3": "3", "4B": "4B"}


def test_alternatives_count_once_and_a_guideline_s_date_is_told_from_the_radiologist_s():
    either = scan("2020-01-01", "A 24 mm right upper lobe mass. Recommend PET/CT or biopsy.")
    store_histories(
        stated=[ADVISED],
        implied=[scan("2020-01-01", f"{NODULE} Lung-RADS 3.")],
        either=[either, ("2020-01-20", "SURGICAL PATHOLOGY", CANCER)],
    )
    assert [classes(kind=kind) for kind in KINDS["follow_ups"]] == [
        {"stated": "lost"},
        {"either": "on_time"},
        {"implied": "lost"},
    ]
    (patient,) = programme_patients("follow_ups", kind="guideline").patients
    assert "a guideline's, not the radiologist's" in event_words(patient.events[0])


def test_a_report_agrees_unless_it_departs_from_what_the_guideline_requires():
    small = "A 4 mm solid right upper lobe nodule."
    texts = {
        "agrees": ADVISED[2],
        "sooner": f"{NODULE} CT in 3 months is advised.",
        "later": f"{NODULE} CT in 24 months is advised.",
        "missing": NODULE,
        "optional": f"HISTORY: Current smoker.\nFINDINGS: {small}",
        "not_needed": "A 7 mm calcified granuloma in the right upper lobe. Chest CT in 6 months is advised.",
    }
    store_histories(**{f"P {name}": [scan("2020-01-01", text)] for name, text in texts.items()})
    assert classes("agreement", kind="fleischner") == {f"P {name}": name for name in texts}
    assert dict(programme().agrees) == {"count": 2, "of": 6}
    (patient,) = programme_patients("agreement", "later").patients
    assert event_words(patient.events[0]).endswith("The report advises CT in 24 months.")


def test_days_to_diagnosis_run_from_the_first_mention_and_fall_in_the_period_of_the_pathology():
    def sampled(days, text=CANCER):
        return [BIOPSY, (str(after(days, day(BIOPSY[0]))), "SURGICAL PATHOLOGY", text)]

    store_histories(
        A=sampled(30),
        B=sampled(31),
        C=sampled(400, CANCER.replace("Adenocarcinoma", "Hamartoma")),
        D=sampled(5, CANCER.replace("Adenocarcinoma", "Non-diagnostic")),
    )
    assert classes("diagnoses") == {"A": "0-30", "B": "31-60", "C": "over_365"}
    assert programme().median_days == {"all": 31, "malignant": 30.5, "benign": 400}
    assert programme(since=day("2021-01-01")).median_days == {"all": 400, "benign": 400}


def test_an_organ_narrows_the_figures_and_advice_that_was_not_understood_is_shown():
    liver = ("2020-01-01", "CT ABDOMEN", "A 21 mm liver lesion. Liver MRI is recommended.")
    store_histories(lung=[ADVISED], liver=[liver], odd=[scan("2020-01-01", "To be correlated with PET.")])
    assert set(classes(organ="liver")) == set(classes(settings=Settings(organs="liver"))) == {"liver"}
    assert classes("unread") == {"odd": "advice"}
    with pytest.raises(RadlineError, match="no organ 'lung' to count; choose from liver"):
        programme(settings=Settings(organs="liver"), organ="lung")
    package.forget_patient("liver")
    assert set(classes()) == {"lung"}


def test_every_figure_is_its_list_and_is_the_same_from_python_the_command_and_the_api(radline):
    package.run_timelines(EXAMPLES, settings=Settings(workers=1))
    period = {"since": day("2019-02-11"), "as_of": day("2023-06-15")}
    figures = programme(**period)
    assert figures.follow_ups.total > 10
    for measure in CLASSES:
        figure = getattr(figures, measure)
        assert (tuple(WORDINGS[measure].classes), tuple(WORDINGS[measure].kinds)) == (
            CLASSES[measure],
            KINDS[measure],
        )
        assert (
            sum(figure.counts.values())
            == sum(sum(one.counts.values()) for one in figure.trend)
            == figure.total
        )
    stored = programme()
    for value, count in stored.follow_ups.counts.items():
        assert programme_patients("follow_ups", value).events == count
    for one in stored.follow_ups.trend:
        assert programme_patients("follow_ups", since=one.since, until=one.until).events == sum(
            one.counts.values()
        )
    cases = programme_patients("follow_ups", "on_time", **period)
    assert (
        programme_patients("follow_ups", "on_time", offset=1, limit=1, **period).patients
        == cases.patients[1:2]
    )
    flags = ["programme", "--since", period["since"], "--as-of", period["as_of"]]
    listing = ["--list", "follow_ups", "--class", "on_time"]
    with serving() as client:
        for wanted, more, path, asked in (
            (figures, [], "", {}),
            (cases, listing, "/patients", {"measure": "follow_ups", "value": "on_time"}),
        ):
            sent = client.get(f"/api/programme{path}", params=period | asked).json()
            assert sent == json.loads(radline(*flags, *more, "--json").out) == wanted.model_dump(mode="json")
        for query, status in (
            ("since=soon", 422),
            ("sinse=2020-01-01", 422),
            ("organ=<b>", 400),
            ("since=&until=", 200),
            ("since=0001-01-01&as_of=9999-12-31", 200),
            ("as_of=0001-01-01", 200),
        ):
            assert {
                client.get(f"{path}?{query}").status_code for path in ("/programme", "/api/programme")
            } == {status}
    assert f"({figures.on_time.count} of {figures.on_time.of}) on time" in radline(*flags).out
    assert cases.patients[0].patient_id in radline(*flags, *listing).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--since 2021-01-01 --until 2020-01-01", "before it starts"),
        ("--list nodules", "choose from follow_ups"),
        ("--list lung_rads --class 5", "choose from 0, 1"),
        ("--list lung_rads --kind bts", "has none"),
        ("--class lost", "give --list"),
        ("", "There is no store"),
    ],
)
def test_a_wrong_call_names_its_cause(radline, flags, message):
    done = radline("programme", *flags.split())
    assert (done.status, message in done.err) == (2, True)


@given(st.dates(), st.integers(0, 1200) | st.integers(0, 30_000))
def test_a_chart_s_columns_are_few_and_cover_their_period_once(since, days):
    until = since + min(datetime.timedelta(days), datetime.date.max - since)
    labels, starts, ends = zip(*(found := list(columns(since, until))), strict=True)
    assert (starts[0], ends[-1]) == (since, until) and len(set(labels)) == len(found) <= 12
    assert all(b[1].day == (b[1] - a[2]).days == 1 for a, b in pairwise(found))


def test_a_share_is_never_rounded_to_all_or_none():
    assert [percent(count, 1000) for count in (0, 1, 125, 999, 1000)] == ["0%", "<1%", "13%", ">99%", "100%"]
