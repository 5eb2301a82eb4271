from datetime import date

import pytest
from support import chart

from radline.domain.timelines import Pathology
from radline.history.advice.tracking import follow_ups
from radline.history.worklist.attention import agenda

ADVICE = ("2020-01-01", "CT CHEST", "7 mm RUL nodule. Recommend CT in 6 months.")
SEEN = "Stable RUL nodule."


def states(*exams, today="2022-01-01"):
    return [item.state(date.fromisoformat(today)) for item in follow_ups(chart(*exams))]


@pytest.mark.parametrize(
    ("today", "state"), [("2020-06-01", "open"), ("2020-07-15", "due"), ("2020-08-15", "overdue")]
)
def test_advice_falls_due_and_has_a_months_grace(today, state):
    assert states(ADVICE, today=today) == [state]


@pytest.mark.parametrize(
    ("later", "state"),
    [
        (("2020-07-01", "CT CHEST", SEEN), "done"),
        (("2020-04-15", "CTA CHEST PE PROTOCOL", SEEN), "done"),
        (("2020-07-01", "PET/CT SKULL BASE TO THIGH", SEEN), "done"),
        (("2021-07-01", "CT CHEST", SEEN), "done late"),
        (("2020-01-08", "CT CHEST", SEEN), "overdue"),
        (("2020-07-01", "MDCT THORAX", SEEN), "done"),
        (("2020-01-08", "XR CHEST", "It was a hair braid. The CT can be cancelled."), "superseded"),
        (("2020-07-01", "CT CHEST", "The patient did not attend. Examination not performed."), "overdue"),
        (("2020-07-01", "CT WO CONTRAST", SEEN), "done"),
        (("2020-07-01", "CT UROGRAM", "The lung bases are clear."), "overdue"),
        (("2020-07-01", "XR CHEST", SEEN), "overdue"),
        (("2020-07-01", "CT ABDOMEN PELVIS", "The lung bases are clear."), "overdue"),
        (
            ("2020-02-01", "CT CHEST", "The RUL nodule has resolved. No further follow-up is needed."),
            "superseded",
        ),
    ],
)
def test_only_the_right_exam_at_the_right_time_completes_it(later, state):
    assert states(ADVICE, later) == [state]


def test_repeating_the_advice_does_not_reset_its_clock():
    repeat = ("2020-06-01", "XR CHEST", "RUL nodule. Recommend CT in 6 months.")
    (item,) = follow_ups(chart(ADVICE, repeat))
    assert item.due.month == 7


def test_an_interval_may_run_from_the_first_exam():
    second = ("2020-07-01", "CT CHEST", f"{SEEN} Recommend CT at 24 months from the initial study.")
    assert follow_ups(chart(ADVICE, second))[-1].due == date(2021, 12, 31)


@pytest.mark.parametrize("order", [1, -1])
def test_a_ct_on_the_day_of_the_x_ray_completes_its_advice(order):
    exams = [
        ("2020-01-01", "XR CHEST", "RUL mass. Chest CT is recommended."),
        ("2020-01-01", "CT CHEST", "RUL mass."),
    ]
    assert states(*exams[::order]) == ["done"]


def test_a_new_plan_supersedes_the_old():
    sooner = ("2020-02-01", "CT CHEST", "The RUL nodule is now 9 mm. Recommend CT in 3 months.")
    assert states(ADVICE, sooner) == ["superseded", "overdue"]


@pytest.mark.parametrize(("words", "due"), [("Urgent chest CT", "8 Jan 2020"), ("Chest CT", "31 Jan 2020")])
def test_a_missing_interval_is_assumed_and_any_later_such_exam_completes_it(words, due):
    x_ray = ("2020-01-01", "XR CHEST", f"Right upper lobe mass. {words} is recommended.")
    (item,) = follow_ups(chart(x_ray))
    assert item.deadline == f"due {due} (assumed)"
    assert states(x_ray, ("2020-01-02", "CT CHEST", "Right upper lobe mass.")) == ["done"]


@pytest.mark.parametrize(
    "words", ["If the patient is high risk, CT in 12 months.", "Optional CT in 12 months."]
)
def test_conditional_advice_is_never_overdue(words):
    assert states(("2020-01-01", "CT CHEST", f"4 mm RUL nodule. {words}")) == ["open"]


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Small right pneumothorax after biopsy.", "done"),
        ("HISTORY: Biopsy declined.\nFINDINGS: RUL mass.", "overdue"),
        ("RUL mass. Biopsy has not yet been performed.", "overdue"),
        ("Biopsy of the RUL mass was aborted.", "overdue"),
        ("RUL mass. Biopsy is again recommended.", "overdue"),
    ],
)
def test_a_biopsy_is_done_only_when_it_leaves_a_trace(text, state):
    advice = ("2020-01-01", "CT CHEST", "3 cm RUL mass. Biopsy is recommended.")
    assert states(advice, ("2020-01-20", "XR CHEST", text)) == [state]


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("Follow-up CT in 6 months.", 182),
        ("This merits an earlier CT, in two months.", 61),
        ("Fleischner criteria do not apply in known cancer; suggest chest CT in 3 months.", 91),
        ("A CT has been arranged for 6-12 months.", 365),
        ("Repeat CT is advised no later than 3 months.", 91),
        ("It will need surveillance, with a CT of the chest six to twelve months from today.", 365),
        ("Follow-up CT in 3-4\n        months.", 122),
        ("This merits MRI of the chest in 6 months.", 182),
        ("\nFOLLOW-UP MODALITY: CT chest\nTIME FRAME: 4-6 weeks", 42),
        ("\nRECOMMENDATION: CT chest", 30),
        ("Non-urgent HRCT is recommended.", 30),
        ("I would be grateful if you could arrange a CT in 6/52.", 42),
        ("CT is advised in 6 months, then consider another at 18 months.", 182),
        ("CT is advised in 3 months, with biopsy if it persists.", 91),
        ("It should be rescanned at 3 months.", 91),
        ("Obtain a CT no sooner than 6 months and no later than 12 months from now.", 365),
        ("\nFollow-up needed: Yes\nModality: CT\nBody region: Chest\nTime frame: 90 days", 90),
        ("f/u CT 3 mo.", 91),
        ("Follow-up CT is due in September 2020.", 273),
        ("With no priors for comparison, a surveillance CT in three months is recommended.", 91),
        ("Although these are not followed in low-risk people, I recommend CT in 12 months.", 365),
        ("CT thorax is the next step.", 30),
        ("\nAdv: HRCT chest.", 30),
    ],
)
def test_firm_advice_however_it_is_worded(words, days):
    given = follow_ups(chart(("2020-01-01", "CT CHEST", f"7 mm RUL nodule. {words}")))
    assert [item.days for item in given if item.is_firm] == [days]


@pytest.mark.parametrize(
    "words",
    [
        "Neither nodule warrants follow-up CT.",
        "\n\nA NOTE TO OUR PATIENTS: A follow-up CT is often recommended in 3 to 12 months.",
        "The nodule does not merit CT surveillance at 12 months.",
        "Neither repeat radiography nor CT is warranted.",
        "I do not recommend any further CT follow-up.",
        "\n\nFor a single solid nodule:\n6-8 mm: CT in 6-12 months.\n>8 mm: CT in 3 months.",
    ],
)
def test_what_only_looks_like_advice(words):
    assert states(("2020-01-01", "CT CHEST", f"IMPRESSION: Two RUL nodules. {words}")) == []


@pytest.mark.parametrize(
    ("addendum", "expected"),
    [
        ("The nodule is unchanged since 2015, so the follow-up CT is no longer necessary.", []),
        ("No pneumothorax on the CT.", ["overdue"]),
        ("The left lower lobe granuloma requires no follow-up.", ["overdue"]),
    ],
)
def test_an_addendum_may_withdraw_advice(addendum, expected):
    assert states((*ADVICE[:2], f"{ADVICE[2]}\nADDENDUM: {addendum}")) == expected


AAA = ("2020-01-01", "CT ABDOMEN", "4.2 cm infrarenal abdominal aortic aneurysm. Ultrasound in 12 months.")
ADRENAL = ("2020-01-01", "CT CHEST", "15 mm left adrenal nodule. Recommend adrenal protocol CT.")
THYROID = ("2020-01-01", "CT CHEST", "2 cm thyroid nodule. Thyroid ultrasound is recommended.")
BREAST = ("2020-01-01", "CT CHEST", "Left breast mass. Mammogram is recommended.")
SPINE = ("2020-01-01", "CT CHEST", "Lytic lesion in the T9 vertebra. MRI is recommended.")
LIVER = ("2020-01-01", "US LIVER", "2 cm liver lesion. MRI or CT is recommended.")


@pytest.mark.parametrize(
    ("advice", "title", "is_done"),
    [
        (AAA, "US AORTA", True),
        (AAA, "CTA ABDOMEN PELVIS", True),
        (AAA, "CT CHEST", False),
        (AAA, "US CAROTID DUPLEX", False),
        (AAA, "US LIVER", False),
        (ADRENAL, "CT ABDOMEN", True),
        (ADRENAL, "CT CHEST", False),
        (ADRENAL, "US ABDOMEN", False),
        (THYROID, "US THYROID", True),
        (THYROID, "US CAROTID DUPLEX", False),
        (THYROID, "CT NECK", False),
        (BREAST, "MAMMOGRAM 2 VIEWS", True),
        (BREAST, "CT CHEST", False),
        (SPINE, "MRI THORACIC SPINE", True),
        (SPINE, "MRI KNEE", False),
        (LIVER, "CT ABDOMEN", True),
        (LIVER, "MRI BRAIN", False),
        (ADVICE, "MRI BRAIN", False),
    ],
)
def test_only_a_fitting_exam_of_the_whole_organ_completes_advice(advice, title, is_done):
    (state,) = states(advice, ("2020-12-20", title, "No change."))
    assert state.startswith("done") == is_done


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("IMPRESSION:\n1. RUL nodule.\n2. Adrenal nodule. CT in 3 months.", ["overdue", "overdue"]),
        ("IMPRESSION:\n1. RUL nodule.\n2. Simple renal cyst. No follow-up is needed.", ["overdue"]),
        ("RUL nodule. The thyroid nodule needs no further follow-up.", ["overdue"]),
    ],
)
def test_one_organs_advice_leaves_anothers_standing(text, expected):
    assert states(ADVICE, ("2020-02-01", "CT CHEST", text)) == expected


@pytest.mark.parametrize(
    ("title", "text", "state"),
    [
        ("CT GUIDED LUNG BIOPSY", "Three cores were taken.", "done"),
        ("US GUIDED LIVER BIOPSY", "Three cores were taken.", "overdue"),
        ("CT CHEST", "HISTORY: Recent colon biopsy.\nFINDINGS: RUL mass.", "overdue"),
        ("CT CHEST", "RUL mass. Interval cholecystectomy.", "overdue"),
    ],
)
def test_a_procedure_completes_only_its_own_organs_advice(title, text, state):
    advice = ("2020-01-01", "CT CHEST", "3 cm RUL mass. Biopsy is recommended.")
    assert states(advice, ("2020-01-20", title, text)) == [state]


@pytest.mark.parametrize(("organ", "state"), [("bowel", "overdue"), ("lung", "done")])
def test_pathology_completes_only_its_own_organs_advice(organ, state):
    advised = chart(("2020-01-01", "CT CHEST", "3 cm RUL mass. Biopsy is recommended."))
    result = Pathology(report_id="S1", date=date(2020, 1, 20), exam="PATHOLOGY", organs=(organ,))
    advised.timeline = advised.timeline.model_copy(update={"pathology": (result,)})
    assert [item.state(date(2022, 1, 1)) for item in follow_ups(advised)] == [state]


def test_a_repair_completes_a_vascular_referral():
    found = ("2020-01-01", "CT ABDOMEN", "6 cm abdominal aortic aneurysm. Urgent vascular surgery referral.")
    assert states(found) == ["overdue"]
    assert states(found, ("2020-03-01", "CTA ABDOMEN", "Interval repair of the aortic aneurysm.")) == ["done"]


def test_advice_of_some_hours_is_completed_on_the_same_day():
    first = ("2020-01-01", "CT HEAD", "Subdural hematoma. Repeat CT in 6 hours.")
    assert states(first, ("2020-01-01", "CT HEAD", "Stable subdural hematoma.")) == ["done"]


@pytest.mark.parametrize(("title", "state"), [("CT ABDOMEN", "done"), ("US RENAL", "overdue")])
def test_bare_imaging_is_not_completed_by_a_lesser_exam(title, state):
    first = ("2020-01-01", "MRI ABDOMEN", "2 cm left renal mass. Repeat imaging in 6 months is advised.")
    assert states(first, ("2020-07-01", title, "Stable left renal mass.")) == [state]


def test_urgent_advice_takes_over_what_it_repeats_and_keeps_its_clock():
    urgent = ("2021-03-01", "XR CHEST", "The RUL nodule is larger. CT is advised without delay.")
    first, last = follow_ups(chart(ADVICE, urgent))
    assert (first.outcome, last.advice.urgent, last.due) == ("superseded", True, first.due)
    assert last.state(date(2021, 3, 2)) == "overdue"


def test_alternatives_are_one_item_and_either_completes_it():
    advice = ("2020-01-01", "CT CHEST", "16 mm RUL nodule. PET/CT or biopsy is recommended.")
    (item,) = follow_ups(chart(advice))
    assert ("PET/CT" in item.label, "biopsy" in item.label) == (True, True)
    assert states(advice, ("2020-01-20", "PET/CT SKULL BASE TO THIGH", SEEN)) == ["done"]


@pytest.mark.parametrize(
    "plan", ["CT at 6 months, then at 18 to 24 months.", "CT in 6 months. If stable, repeat CT at 24 months."]
)
def test_a_plan_of_two_steps_has_two_items(plan):
    advice = ("2020-01-01", "CT CHEST", f"7 mm RUL nodule. Recommend {plan}")
    assert states(advice, ("2020-07-01", "CT CHEST", SEEN), today="2023-01-01") == ["done", "overdue"]


@pytest.mark.parametrize(
    "plan", ["CT at 3, 9 and 24 months.", "CT at 3 months, then at 9 months, and again at 24 months."]
)
def test_a_plan_keeps_its_last_step(plan):
    advice = ("2020-01-01", "CT CHEST", f"7 mm RUL nodule. Recommend {plan}")
    done = [("2020-04-01", "CT CHEST", SEEN), ("2020-10-01", "CT CHEST", SEEN)]
    assert states(advice, *done, today="2023-01-01") == ["done", "done", "overdue"]


@pytest.mark.parametrize(
    ("title", "text", "is_done"),
    [
        ("CT GUIDED BIOPSY RIGHT UPPER LOBE", "Four cores were taken.", True),
        ("CT GUIDED BIOPSY LEFT LOWER LOBE", "Four cores were taken.", False),
        ("CT ABDOMEN", "HISTORY: Colonoscopy and biopsy yesterday.\nFINDINGS: No free air.", False),
    ],
)
def test_only_a_biopsy_of_the_same_lesion_completes_one(title, text, is_done):
    advice = ("2020-01-01", "CT CHEST", "18 mm RUL nodule. Biopsy is recommended.")
    (item,) = follow_ups(chart(advice, ("2020-01-20", title, text)))
    assert ([row.group.name for row in item.rows], item.outcome == "done") == (
        ["right upper lobe nodule"],
        is_done,
    )


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (
            ("US AORTA", "45 mm abdominal aortic aneurysm. Repeat ultrasound in 6 months."),
            ("US CAROTID DUPLEX", "No stenosis. No follow-up ultrasound is required."),
        ),
        (
            ("CT NECK", "2 cm left thyroid nodule. Thyroid ultrasound in 3 months is advised."),
            ("US NECK CAROTID DUPLEX", "No stenosis."),
        ),
        (
            ("MAMMOGRAM LEFT", "8 mm left breast mass. Left mammogram in 6 months is advised."),
            ("US BREAST RIGHT", "Simple right breast cyst. No follow-up is needed."),
        ),
    ],
)
def test_an_exam_of_a_neighbour_neither_completes_nor_ends_it(first, later):
    assert states(("2020-01-01", *first), ("2020-07-01", *later)) == ["overdue"]


def test_advice_ends_when_another_test_finds_its_lesion_harmless():
    advice = ("2020-01-01", "US ABDOMEN", "3 cm liver lesion. MRI in 3 months is advised.")
    assert states(advice, ("2020-02-01", "US LIVER", "The 3 cm liver lesion is a haemangioma.")) == [
        "superseded"
    ]


def test_advice_for_larger_lesions_is_dropped():
    text = "{} mm left thyroid nodule. Ultrasound is recommended for nodules of 15 mm or more."
    assert [len(states(("2020-01-01", "CT NECK", text.format(size)))) for size in (9, 18)] == [0, 1]


def test_an_alternative_is_on_time_within_the_others_interval():
    advice = ("2020-01-01", "CT CHEST", "9 mm RUL nodule. Recommend PET/CT, biopsy or CT in 3 months.")
    assert states(advice, ("2020-03-15", "PET/CT SKULL BASE TO THIGH", SEEN)) == ["done"]


def test_like_advice_for_two_organs_stays_two_items():
    text = "3 cm left renal mass. 7 mm RUL nodule. Recommend chest CT in 3 months; renal CT in 3 months."
    assert [item.advice.organ for item in follow_ups(chart(("2020-01-01", "CT CHEST", text)))] == [
        "lung",
        "kidney",
    ]


def test_one_benign_side_does_not_complete_biopsies_of_both():
    advice = "Right breast mass. Left breast mass. Biopsy of the right and of the left mass is recommended."
    result = "DIAGNOSIS: Breast, right, core biopsy: Fibroadenoma."
    assert states(("2020-01-01", "MAMMOGRAM", advice), ("2020-01-20", "SURGICAL PATHOLOGY", result)) == [
        "overdue"
    ]


def test_a_work_up_ends_when_its_lesion_proves_benign():
    advice = ("2020-01-01", "CT CHEST", "16 mm RUL nodule. PET/CT is recommended.")
    result = (
        "2020-01-20",
        "SURGICAL PATHOLOGY",
        "DIAGNOSIS: Lung, right upper lobe, core biopsy: Hamartoma.",
    )
    assert states(advice, result) == ["superseded"]


@pytest.mark.parametrize(
    ("advice", "label", "due"),
    [
        ("Suggest repeat film in 4 hours.", "X-ray in 4 hours", 1),
        ("Repeat CXR in 48 hours.", "X-ray in 2 days", 3),
        ("Urgent MRI whole spine today.", "urgent MRI the same day", 1),
        ("Recommend same-day CT chest.", "CT the same day", 1),
        ("Neurosurgical opinion is advised tonight.", "referral the same day", 1),
        ("Recommend CT of the opacity seen today.", "CT", 31),
        ("CT is recommended, discussed with the ward today.", "CT", 31),
        ("Recommend CT in 2 weeks from today.", "CT in 2 weeks", 15),
    ],
)
def test_what_is_wanted_within_the_day_is_due_that_day(advice, label, due):
    (item,) = follow_ups(chart(("2020-01-01", "XR CHEST", f"IMPRESSION: Right base opacity. {advice}")))
    assert (item.label, item.due) == (label, date(2020, 1, due))


@pytest.mark.parametrize(("time", "due"), [("08:20", "1 Jan 2020 12:20"), ("22:30", "2 Jan 2020 02:30")])
def test_hours_run_from_the_time_of_the_exam(time, due):
    (item,) = follow_ups(chart(("2020-01-01", "XR CHEST", "Pneumothorax. Repeat film in 4 hours.")))
    item.exam = item.exam.model_copy(update={"time": time})
    assert item.deadline == f"due {due}"


@pytest.mark.parametrize(
    ("today", "lesion"),
    [
        ("New 15 mm right pneumothorax. Left effusion unchanged. Repeat film in 4 hours.", "pneumothorax"),
        ("Left effusion is larger. RLL opacity improving. CXR in 6 weeks for the pneumonia.", "pneumonia"),
    ],
)
def test_a_film_is_for_what_it_names_or_what_is_new(today, lesion):
    first = ("2020-01-01", "XR CHEST", "Left effusion, 4 cm deep. RLL pneumonia.")
    (item,) = follow_ups(chart(first, ("2020-01-02", "XR CHEST", today)))
    assert lesion in item.rows[0].group.name


@pytest.mark.parametrize(
    ("advice", "count"),
    [
        ("Suggest PET/CT or repeat CT in 6-8 weeks, with pulmonary clinic referral.", 2),
        ("Recommend pulmonology referral and PET/CT or biopsy.", 2),
        ("Recommend PET/CT or biopsy, and MDT discussion.", 2),
        ("Recommend CT with or without contrast and pulmonology referral.", 2),
        ("Recommend referral for PET/CT or biopsy.", 1),
        ("Recommend CT in 3 months, PET/CT or biopsy.", 1),
        ("Recommend PET/CT, biopsy, or surgical referral.", 1),
        ("Recommend PET/CT and/or biopsy.", 1),
        ("Recommend PET/CT or referral for biopsy.", 1),
    ],
)
def test_only_what_is_joined_by_or_is_an_alternative(advice, count):
    assert len(follow_ups(chart(("2020-01-01", "CT CHEST", f"11 mm LUL nodule. {advice}")))) == count


@pytest.mark.parametrize(("stent", "state"), [("left ureteral", "done"), ("biliary", "overdue")])
def test_a_referral_for_a_stent_is_met_by_that_stent(stent, state):
    advised = "IMPRESSION: New left hydronephrosis. Urology consultation for stent is recommended."
    placed = ("2020-01-15", "CT ABDOMEN PELVIS", f"Interval placement of a {stent} stent.")
    assert states(("2020-01-01", "CT ABDOMEN PELVIS", advised), placed) == [state]


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        ("Recommend pulmonary referral for tissue sampling.", ["referral for biopsy"]),
        ("Refer to IR for CT-guided biopsy.", ["referral for biopsy"]),
        ("Tissue sampling via pulmonary referral is advised.", ["referral for biopsy"]),
        ("Respiratory opinion with a view to bronchoscopy advised.", ["referral for bronchoscopy"]),
        ("Recommend PET/CT or referral for biopsy.", ["referral for biopsy or PET/CT"]),
        ("Recommend biopsy and referral to oncology.", ["biopsy", "referral"]),
        ("Recommend referral for consideration of biopsy.", ["biopsy (optional)", "referral"]),
    ],
)
def test_a_referral_for_a_biopsy_is_one_act(words, labels):
    tracked = follow_ups(chart(("2020-01-01", "CT CHEST", f"22 mm RUL mass. {words}")))
    assert sorted(item.label for item in tracked) == labels


BARE = "No acute injury. IMPRESSION: Follow-up CT in 6 months."


@pytest.mark.parametrize(
    ("title", "text", "organ"),
    [
        ("CT HEAD NECK CHEST ABDOMEN PELVIS", BARE, None),
        ("CT HEAD AND CHEST", BARE, None),
        ("CT ABDOMEN PELVIS", BARE, None),
        ("CT", BARE, None),
        ("CT HEAD", BARE, "brain"),
        ("CT CHEST", BARE, "lung"),
        ("CT HEAD CHEST ABDOMEN", f"2 cm liver lesion. No fracture. No free air. {BARE}", "liver"),
    ],
)
def test_advice_gets_no_organ_without_evidence(title, text, organ):
    (item,) = follow_ups(chart(("2020-01-01", title, text)))
    assert item.advice.known_organ == organ


@pytest.mark.parametrize(("title", "state"), [("CT HEAD", "overdue"), ("CT HEAD CHEST ABDOMEN", "done")])
def test_advice_of_no_organ_needs_an_exam_of_all_that_was_scanned(title, state):
    assert states(("2020-01-01", "CT HEAD AND CHEST", BARE), ("2020-07-01", title, "Normal.")) == [state]


@pytest.mark.parametrize(
    ("advice", "again"),
    [("", "Chest CT is recommended."), ("CT in 3 months.", "Urgent chest CT is advised.")],
)
def test_a_films_advice_is_for_the_open_lesion_and_not_the_harmless_one_that_it_shows(advice, again):
    scan = ("2020-01-01", "CT CHEST", f"14 mm RML hamartoma. 7 mm RLL nodule. {advice}")
    film = ("2020-11-01", "XR CHEST", f"Stable RML hamartoma.\nIMPRESSION: No acute disease. {again}")
    assert follow_ups(chart(scan, film))[-1].rows[0].group.name == "right lower lobe nodule"


@pytest.mark.parametrize(
    "words",
    [
        "Repeat the CT in 8 weeks, as underlying neoplasm is not excluded.",
        "CT in 8 weeks to exclude an underlying malignancy.",
        "Possible tumor in the right lower lobe. CT in 3 months.",
    ],
)
def test_advice_for_a_feared_cancer_is_not_routine(words):
    whole = chart(("2020-01-01", "CT CHEST", f"RLL consolidation, probably pneumonia. {words}"))
    assert [item.risk for item in agenda(whole, follow_ups(whole)).items] == [1]
