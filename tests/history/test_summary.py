import datetime
import random
import re

import pytest
from support import read_jsonl, store_histories, timeline
from support.made import DENIED, crowd, exam, made, row, said, unread

from radline import Report, Settings, build_timeline, run_timelines
from radline.domain.answers import as_text
from radline.domain.timelines import Outcome
from radline.history.chart import Chart
from radline.history.grid import is_gone, is_nodule
from radline.history.overview import Overview
from radline.history.summary import essentials, summary
from radline.history.summary.phrasing import name
from radline.service.charts import load_chart

BODY, FILM = "CT CHEST ABDOMEN PELVIS", "XR CHEST PORTABLE"
CHANGES = ("new", "stable", "worse", "better", "resolved")


def read(*exams):
    """Each exam is a day with any time, a title and a text."""
    history = [
        Report(patient_id="P1", report_id=f"R{n}", date=when[:10], time=when[11:], exam=title, text=text)
        for n, (when, title, text) in enumerate(exams)
    ]
    return Chart(build_timeline(history), history)


def told(chart, today=None):
    return as_text(summary(Overview(chart), today))


def test_what_matters_most_comes_first():
    first = "Emphysema. Calcified 8 mm left lower lobe nodule. 4 mm RUL nodule. Small left effusion."
    second = "The RUL nodule has grown to 7 mm. The left effusion has resolved. Recommend CT in 3 months."
    store_histories(P1=[("2020-01-01", "CT CHEST", first), ("2021-01-01", "CT CHEST", second)])
    (line,) = read_jsonl("out/timelines.jsonl")
    assert [(statement["paragraph"], statement["text"]) for statement in line["summary"]] == [
        (0, "The CT of 1 Jan 2021 shows growth of the right upper lobe nodule."),
        (1, "The right upper lobe nodule measured 4 mm in Jan 2020 and 7 mm on 1 Jan 2021 (larger)."),
        (1, "Last reported in Jan 2020: left lower lobe calcified nodule (8 mm)."),
        (2, "Resolved by 1 Jan 2021: left pleural effusion."),
        (3, "Pending: CT in 3 months, advised on 1 Jan 2021, due 2 Apr 2021."),
    ]
    assert "Overdue: CT in 3 months" in told(load_chart("P1", Settings()), datetime.date(2022, 1, 1))


def test_a_relapse_opens_with_progression_and_names_what_is_new():
    chart = read(
        ("2023-02-06", BODY, "FINDINGS: 41 mm left lower lobe mass."),
        (
            "2023-06-12",
            BODY,
            "FINDINGS: The left lower lobe mass has shrunk to 15 mm.\nIMPRESSION: Partial response.",
        ),
        (
            "2024-02-06",
            BODY,
            "HISTORY: Squamous lung cancer, on treatment.\n"
            "FINDINGS: The left lower lobe mass has grown to 29 mm."
            " New 17 mm lesion in liver segment IV. New 9 mm right adrenal nodule."
            " New lytic lesion of L2.\n"
            "IMPRESSION: Progressive disease. Urgent oncology referral is advised.",
        ),
    )
    opening, lesions, news, diagnosis, advice = told(chart).split("\n\n")[:5]
    assert opening == (
        "Progressive disease is reported on the CT of 6 Feb 2024, which shows new liver, adrenal and bone"
        " lesions, and growth of the left lower lobe mass."
    )
    assert "41 mm in Feb 2023, 15 mm at its smallest in Jun 2023 and 29 mm on 6 Feb 2024" in lesions
    assert news.startswith(
        "New on 6 Feb 2024: liver segment IV lesion (17 mm), right adrenal nodule (9 mm) and L2"
    )
    assert diagnosis == 'The history given on 6 Feb 2024 is "Squamous lung cancer, on treatment".'
    assert advice.startswith('Pending: "Urgent oncology referral')
    assert len(essentials(Overview(chart))) == 5


@pytest.mark.parametrize(
    ("conclusion", "opening"),
    [
        ("Good partial response.", "Good partial response is reported"),
        ("Progressive pleural metastases.", "Progression is reported"),
        ("Mixed response, with progression in the bones.", "Mixed response is reported"),
        ("Progression in the bones. Response in the chest.", "Progression and response are reported"),
        ("Stable disease.", "Stable disease is reported"),
        ("No evidence of recurrence.", "No evidence of recurrence is reported"),
        ("No evidence of recurrence in the pelvis.", "The CT"),
        ("There has been no sign of disease progression in the chest.", "The CT"),
        ("Possible progression.", "The CT"),
        ("Progression cannot be excluded.", "The CT"),
        ("Healing rather than progression.", "The CT"),
        ("This may be pseudoprogression.", "The CT"),
        ("Progression of emphysema.", "The CT"),
        ("Progressive fibrosis.", "The CT"),
        ("Too early to assess response.", "The CT"),
    ],
)
def test_a_verdict_is_only_ever_the_reports_own(conclusion, opening):
    later = f"FINDINGS: The RUL mass is unchanged at 30 mm.\nIMPRESSION: {conclusion}"
    assert told(read(("2020-01-01", BODY, "30 mm RUL mass."), ("2020-04-01", BODY, later))).startswith(
        opening
    )


def test_a_verdict_outlasts_a_film_and_not_a_scan():
    before = [
        ("2020-01-01", BODY, "30 mm RUL mass."),
        ("2020-04-01", BODY, "FINDINGS: The RUL mass has shrunk to 15 mm.\nIMPRESSION: Partial response."),
    ]
    assert told(read(*before, ("2020-05-01", FILM, "Normal heart."))).startswith("Partial response")
    assert "response" not in told(read(*before, ("2020-05-01", BODY, "The RUL mass is now 25 mm.")))


@pytest.mark.parametrize(
    "request_", ["Lung cancer screening.", "Mother had lung cancer.", "No history of cancer."]
)
def test_a_cancer_that_is_not_the_patients_is_no_history(request_):
    assert "cancer" not in told(
        read(("2020-01-01", BODY, f"HISTORY: {request_}\nFINDINGS: 5 mm RUL nodule."))
    )


STAY = [
    ("2024-02-05 08:00", FILM, "Endotracheal tube ends 4 cm above the carina. Pulmonary edema."),
    ("2024-02-06 06:10", FILM, "Pulmonary edema has worsened. New left pneumothorax."),
    (
        "2024-02-06 14:20",
        FILM,
        "The endotracheal tube is malpositioned in the right main bronchus. The left pneumothorax is smaller."
        " Pulmonary edema has improved.",
    ),
]


def test_a_stay_in_intensive_care_opens_with_the_misplaced_tube():
    tube, air, direction = (one.text for one in summary(Overview(read(*STAY)))[:3])
    assert tube.startswith("The endotracheal tube is malpositioned on the X-ray of 6 Feb 2024 at 14:20")
    assert air.startswith("The left pneumothorax, new on 6 Feb 2024 at 06:10, is better")
    assert direction.endswith("shows improvement in the pulmonary edema.")


def test_only_words_put_a_tube_right():
    silent = told(read(*STAY, ("2024-02-07", FILM, "Pulmonary edema is unchanged.")))
    assert re.match(r"The endotracheal tube is malpositioned[^.]*; later reports do not mention it\.", silent)
    moved = told(read(*STAY, ("2024-02-07", FILM, "The endotracheal tube now ends 4 cm above the carina.")))
    assert "endotracheal tube (tip 4 cm above the carina, was malpositioned on 6 Feb 2024 at 14:20)" in moved


@pytest.mark.parametrize(("kind", "is_first"), [("Acute", True), ("Chronic", False)])
def test_a_fresh_embolus_comes_before_a_mass(kind, is_first):
    text = f"40 mm RUL mass. {kind} pulmonary embolism in the left lower lobe artery."
    assert ("embol" in summary(Overview(read(("2020-01-01", "CT CHEST", text))))[0].text) == is_first


def lesion(named, *cells):
    return row(named, "liver", "lesion", *cells)


def sized(size_mm, change=None):
    return {"size_mm": size_mm, "change": change}


@pytest.mark.parametrize(
    ("rows", "shown"),
    [
        (
            [lesion("dome lesion", sized(9), sized(20)), lesion("caudate lesion", sized(30), sized(12))],
            "mixed change: growth of the dome lesion and shrinkage of the caudate lesion.",
        ),
        ([lesion("dome lesion", sized(9), sized(20, "stable"))], "a larger measurement of the dome lesion."),
        ([lesion("dome lesion", sized(9), sized(9, "worse"))], "worsening of the dome lesion."),
        ([lesion("dome lesion", sized(9), {"change": "stable"})], "no change in the dome lesion."),
        ([lesion("dome lesion", None, sized(9, "new"))], "a new dome lesion."),
    ],
)
def test_with_no_verdict_the_direction_is_what_changed(rows, shown):
    assert summary(Overview(made(2, *rows)))[0].text == f"The CT of 1 Apr 2020 shows {shown}"


def test_silence_is_neither_stability_nor_resolution():
    assert told(made(3, lesion("dome lesion", sized(9), sized(9), None))) == (
        "The dome lesion measured 9 mm in Jan 2020 and 9 mm on 1 Apr 2020; later reports do not mention it."
    )


def test_growth_that_no_scan_has_answered_still_leads():
    exams = [exam("2020-01-01"), exam("2021-01-01"), exam("2021-11-01", FILM)]
    chart = made(exams, row("apical nodule", "lung", "nodule", sized(4), sized(8, "worse"), None))
    assert told(chart).startswith("The CT of 1 Jan 2021 shows growth of the apical nodule.")


def test_sixty_new_lesions_leave_it_short_and_crowd_out_no_lung_nodule():
    lesions = (row(f"lesion {n}", "bone", "metastasis", None, {"change": "new"}) for n in range(60))
    small = row("lingular nodule", "lung", "nodule", None, sized(3, "new"))
    denied = row("apical nodule", "lung", "nodule", sized(4), DENIED)
    text = told(made(2, *lesions, small, denied))
    assert len(text.split()) < 100
    assert "The lingular nodule measured 3 mm on 1 Apr 2020 (new)" in text
    assert "Reported absent on 1 Apr 2020: apical nodule (4 mm in Jan 2020)" in text
    assert "48 more bone lesions" in text


def test_trivial_findings_are_left_out_and_nodules_are_counted():
    text = told(made(2, *crowd()))
    assert "cyst" not in text
    assert "10 more lung nodules" in text
    assert "renal cyst 0" in told(made(2, crowd()[0]))


def test_a_diagnosis_and_a_resection_are_told():
    known = Outcome(
        resected=said("Lobectomy", 2), resected_by="2020-04-01", diagnosis=said("Adenocarcinoma.")
    )
    assert told(made(2, row("apical nodule", "lung", "nodule", sized(12), outcome=known))) == (
        "The apical nodule measured 12 mm on 1 Jan 2020, and was resected by 1 Apr 2020.\n\n"
        "Pathology of the apical nodule on 1 Jan 2020: Adenocarcinoma."
    )


def test_what_is_disputed_or_not_understood_ends_it():
    disputed = {"size_mm": 9, "grades": [{"of": "size", "grade": "disputed"}]}
    chart = made(1, lesion("dome lesion", disputed), unplaced=[unread(1, "A blob", "lesion")])
    assert told(chart).split("\n\n")[-1] == (
        "1 passage in the report of 1 Jan 2020 was not understood, and may be a lesion."
        " The model and the rules read the reports differently on the dome lesion."
    )


def check(chart):
    """What holds of every summary."""
    overview = Overview(chart)
    statements = summary(overview)
    text, cited = as_text(statements).lower(), {c for one in statements for c in one.citations}
    assert statements
    assert all(one.citations and one.text.endswith(".") for one in statements)
    assert all(c.quote and chart.texts[c.report_id][c.start : c.end] == c.quote for c in cited)
    assert not re.search(r"\d{4}-\d\d-\d\d|none\b|\(\)| [,.]|  ", re.sub(r'"[^"]*"', "a", text))

    def is_told(fact):
        """A lesion's news is told in a list or in its course, by name or in a count."""
        named = fact.text.partition(": ")[2].partition(" (")[0].removesuffix(".").lower()
        citing = [one.text.lower() for one in statements if not {*fact.citations}.isdisjoint(one.citations)]
        return named and any(named in words or re.search(r"\d more |\d others", words) for words in citing)

    wordings = [one.model_copy(update={"paragraph": 0}) for one in statements]
    for fact in essentials(overview):
        assert fact.citations
        assert fact in wordings or is_told(fact)
    for nodule in (one for one in chart.rows if is_nodule(one) and not is_gone(one)):
        assert name(nodule).lower().removesuffix(")") in text or "more lung nodule" in text
    return text


def test_every_real_summary_is_short_cited_and_whole(cases):
    run = run_timelines(cases("[A-F]*") / "reports.csv", settings=Settings(workers=1))
    for patient_id in run.patient_ids:
        assert len(check(load_chart(patient_id, Settings())).split()) < 300


@pytest.mark.parametrize("seed", range(4))
def test_so_is_that_of_any_timeline(seed):
    chance = random.Random(seed)
    kinds = [
        ("lung", "nodule"),
        ("lung", "pneumothorax"),
        ("lung", "scarring"),
        ("liver", "metastasis"),
        ("node", "lymph node"),
        ("kidney", "cyst"),
        ("vessel", "aneurysm"),
        ("device", "device"),
    ]

    def cell(organ):
        found = sized(chance.choice([None, 3, 8, 25]), chance.choice([None, *CHANGES]))
        found["uncertain"] = chance.random() < 0.1
        return found | ({"device": {"is_malpositioned": chance.random() < 0.3}} if organ == "device" else {})

    for _ in range(100):
        days = sorted(chance.choice([0, 1, 20, 200, 210, 900]) for _ in range(chance.randint(1, 5)))
        start = datetime.date(2020, 1, 1)
        exams = [exam(start + datetime.timedelta(n), chance.choice([BODY, BODY, FILM])) for n in days]
        rows = []
        for number in range(chance.randint(0, 20)):
            organ, concept = chance.choice(kinds)
            cells = [chance.choice([None, DENIED, cell(organ), cell(organ)]) for _ in days]
            cells[chance.randrange(len(days))] = cell(organ)
            rows.append(row(f"{chr(97 + number)}-{concept}", organ, concept, *cells))
        check(made(exams, *rows))


@pytest.mark.parametrize(
    ("advice", "ending"),
    [("", "gives no advice."), ("CT in 12 months.", "gives a later date."), ("CT in 3 months.", None)],
)
def test_advice_that_falls_short_of_a_guideline_is_told_as_arithmetic(advice, ending):
    text = f"A solid 12 mm left upper lobe nodule. {advice}"
    told = [one for one in timeline(text).summary if "Fleischner" in one.text]
    opening = (
        "Worked out by Radline for the left upper lobe solid nodule: Fleischner 2017 gives CT at 3 months"
    )
    assert [
        (one.text.startswith(opening), one.text.endswith(ending), bool(one.citations)) for one in told
    ] == ([(True, True, True)] if ending else [])
