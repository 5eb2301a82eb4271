"""A cancer's history, from the reports' words to the rows, the response, the summary and the answers."""

from datetime import date

import pytest
from support import chart, store_histories
from support.cancer import BASELINE, RESPONDING, scans

from radline import ask, find
from radline.history.cancer import treatments
from radline.history.overview import Overview


def answer(question, *texts):
    store_histories(P1=scans(*texts))
    return ask("P1", question, as_of=date(2027, 1, 1))


def summary(*texts):
    return " ".join(one.text for one in chart(*scans(*texts)).timeline.summary)


MARKERS = (
    "SURGICAL PATHOLOGY::DIAGNOSIS: Liver, segment 7, core biopsy: Metastatic adenocarcinoma.\n"
    "COMMENT: NRAS is wild type. A KRAS mutation is present. PD-L1 CPS 12. Mismatch repair is intact."
)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("KRAS status?", "KRAS mutation is present"),
        ("Is he NRAS positive?", "NRAS is wild type"),
        ("PD-L1?", "CPS 12"),
        ("Any biomarkers?", "NRAS is wild type"),
        ("What is the EGFR result?", "don't say"),
    ],
)
def test_a_biomarker_is_quoted_from_the_pathology(question, words):
    assert words in answer(question, BASELINE, MARKERS).answer


def test_the_summary_gives_the_biomarkers():
    assert "NRAS is wild type; A KRAS mutation is present; PD-L1 CPS 12; Mismatch" in summary(
        BASELINE, MARKERS
    )


def rows(*texts):
    return chart(*scans(*texts)).rows


def course(*texts):
    return chart(*scans(*texts)).timeline.responses[-1]


@pytest.mark.parametrize(
    "words",
    [
        "Complete metabolic response at all original sites, but new ileal lesion suspicious for metastasis.",
        "Partial response in the liver, although there is a new 12 mm splenic metastasis.",
    ],
)
def test_a_response_elsewhere_is_neither_the_new_lesions_nor_the_patients(words):
    later = f"On FOLFOX. The segment 7 metastasis measures 20 mm.\nIMPRESSION: {words}"
    found = chart(*scans(BASELINE, later))
    assert [row.mentioned[0].scores for row in found.rows if row.mentioned[0].change == "new"] == [[]]
    assert found.timeline.responses[-1].points[-1].stated is None
    assert words.rstrip(".") in found.timeline.summary[0].text


def test_uptake_takes_the_size_of_its_thickening_and_is_not_the_obstruction_that_it_causes():
    found = rows(
        "New focal uptake in the ileum with 3.1 cm of wall thickening, with a short intussusception."
    )
    assert [(row.mentioned[0].size_mm, "intuss" in row.group.name) for row in found] == [
        (31, False),
        (None, True),
    ]


@pytest.mark.parametrize(
    ("words", "organ"),
    [
        ("Liver: The ablation zone is 28 mm, but there is new 14 mm nodularity along its margin.", "liver"),
        ("Kidneys: New enhancing nodularity in the cryoablation bed, 14 mm.", "kidney"),
        ("The hepatic ablation zone is smaller. New 14 mm nodularity at its edge.", "liver"),
        ("The liver is normal. New 14 mm nodularity in the right lower lobe.", "lung"),
    ],
)
def test_nodularity_is_in_the_organ_that_is_spoken_of(words, organ):
    assert [row.group.organ for row in rows(words) if row.mentioned[0].size_mm == 14] == [organ]


@pytest.mark.parametrize(
    ("operation", "resected"),
    [
        ("PATHOLOGY::Liver, right posterior sectionectomy: Metastatic adenocarcinoma.", ["VII"]),
        ("PATHOLOGY::Liver, bisegmentectomy (segments 5 and 7): Metastatic adenocarcinoma.", ["V", "VII"]),
        ("Interval left lateral sectionectomy.", ["III"]),
        ("A left lateral sectionectomy is planned.", []),
    ],
)
def test_a_liver_resection_takes_its_segments_and_later_progression_does_not_revive_them(operation, resected):
    found = rows(
        BASELINE, operation, "FINDINGS: Small ascites.\nIMPRESSION: Progression of disease in the liver."
    )
    assert sorted(row.group.name.split()[2] for row in found if row.outcome == "resected") == resected


def test_the_primary_is_no_metastasis():
    texts = (
        "Wall thickening of the sigmoid colon, the known primary. 38 mm metastasis in liver segment 7.",
        "PATHOLOGY::Sigmoid colon, resection: Adenocarcinoma.",
        "The segment 7 liver metastasis is 45 mm.",
    )
    found = answer("Was the primary removed?", *texts)
    assert (found.verdict, "igmoid" in found.answer) == ("yes", True)


@pytest.mark.parametrize("other", ["pleural", "peritoneal", "nodal"])
def test_organs_share_the_metastases_of_a_list(other):
    found = rows(
        "The liver is clear.",
        "FINDINGS: Low attenuation liver lesions, 22 mm in segment 8 and 15 mm in segment 5.\n"
        f"IMPRESSION: Progressive disease with new liver and {other} metastases.\n"
        "ADDENDUM: The segment 8 liver lesion measures 32 mm, not 22 mm.",
    )
    liver = [row.mentioned[0] for row in found if row.group.organ == "liver"]
    assert sorted((cell.size_mm, cell.change) for cell in liver) == [(15, "new"), (32, "new")]
    assert all(any("metastasis" in f.concepts for f in cell.findings) for cell in liver)


def test_a_lesion_in_an_organ_that_was_clear_is_new():
    (row,) = rows("The spleen, previously normal, now contains a 12 mm lesion.")
    assert row.mentioned[0].change == "new"


def test_a_groin_mass_continues_the_node_there_and_a_hernia_does_not():
    found = rows(
        "Left inguinal nodal conglomerate 4.2 x 3.1 cm.",
        "The left groin mass is down to 2.3 x 1.4 cm. Small left inguinal hernia.",
    )
    assert [(row.group.organ, len(row.mentioned)) for row in found] == [("node", 2), ("soft-tissue", 1)]


@pytest.mark.parametrize(
    ("nature", "news"),
    [
        ("which most likely reflect healing of occult metastases rather than progression", 0),
        ("in keeping with flare", 0),
        ("which may reflect healing or progression", 1),
    ],
)
def test_healing_bone_is_no_new_lesion_and_staying_the_same_confirms_none(nature, news):
    found = course(
        BASELINE,
        f"New sclerotic foci in L1, {nature}. {RESPONDING}",
        f"Sclerotic bone deposits unchanged. {RESPONDING}",
    )
    assert [(point.category, len(point.new_lesions)) for point in found.points[1:]] == [("PR", news)] * 2


def test_a_brain_that_is_scanned_apart_gives_no_target():
    brain = "MRI BRAIN", "25 mm right frontal metastasis."
    exams = sorted([*scans(BASELINE, RESPONDING), ("2024-01-10", *brain), ("2024-06-10", *brain)])
    assert [point.category for point in chart(*exams).timeline.responses[-1].points] == [None, "PR"]


@pytest.mark.parametrize(
    ("words", "stated"),
    [
        ("Progression in the liver.", "PD"),
        ("Further progression of the hepatic metastases.", "PD"),
        ("No progression in the liver.", None),
        ("Progression of fibrosis.", None),
    ],
)
def test_progression_in_an_organ_is_a_stated_response(words, stated):
    point = course(BASELINE, RESPONDING.replace("Partial response.", words)).points[-1]
    assert (point.stated and point.stated.category) == stated


def test_a_sum_says_that_it_lacks_a_lesion_with_no_size_at_the_baseline():
    point = course(
        f"{BASELINE} Left adrenal metastasis.", f"40 mm left adrenal metastasis. {RESPONDING}"
    ).points[-1]
    assert any("no size at the baseline" in doubt for doubt in point.unknown)


def test_a_denial_of_something_else_does_not_outweigh_words_that_were_not_understood():
    texts = "CT CHEST::8 mm RUL nodule. Coronary crud.", "CT CHEST::IMPRESSION: No evidence of recurrence."
    found = answer("any coronary calcification?", *texts)
    assert (found.verdict, "Coronary crud" in found.answer) == ("not_understood", True)


def test_a_word_of_the_lungs_is_found_in_another_organ():
    found = answer("any edema?", "MRI BRAIN::Left frontal 12 mm enhancing lesion with surrounding edema.")
    assert (found.verdict, "surrounding edema" in found.answer) == ("yes", True)


def test_a_lesion_stays_among_the_news_when_a_pet_follows_soon():
    exams = [*scans(BASELINE, "The segment 3 metastasis has grown to 40 mm.")]
    exams.append(("2024-04-01", "PET/CT", "Segment 3 metastasis, SUV max 9."))
    assert [row.group.name for row in Overview(chart(*exams)).active] == ["liver segment III metastasis"]


def test_each_treatment_is_quoted_once():
    later = (
        f"HISTORY: On {drug}.\nFINDINGS: Ascites."
        for drug in ("FOLFOX", "FOLFOX, for regorafenib", "regorafenib")
    )
    assert [one.quote for one in treatments(chart(*scans(BASELINE, *later)))][-2:] == [
        "On FOLFOX",
        "On regorafenib",
    ]


def test_cancer_as_a_type_is_what_is_called_malignant():
    store_histories(
        A=scans(BASELINE),
        B=scans("Stable 12 mm side branch IPMN of the pancreas."),
        C=scans("23 mm left renal mass, RCC until proven otherwise."),
        D=scans("14 mm liver lesion with no sign of malignancy."),
    )
    assert sorted(one.patient_id for one in find(type="cancer").patients) == ["A", "C"]
