from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from radline.imaging.labels.composing import compose
from radline.imaging.labels.ct_rate import LABELS, ORGANS, read_ct_report
from radline.imaging.labels.sentences import CHEXPERT_CLASSES, chexpert_labels, without_particulars
from radline.imaging.labels.topics import gives_answer_away, report_pairs


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("The heart is not enlarged. No effusion, pneumothorax or fracture.", "No Finding"),
        ("The cardiac silhouette is mildly enlarged. No edema.", "Cardiomegaly"),
        ("No acute, displaced rib fractures. Borderline heart size.", "Cardiomegaly?"),
        ("Widened mediastinum.", "Enlarged Cardiomediastinum"),
        ("Left base opacity, which may represent pneumonia.", "Lung Opacity|Pneumonia?"),
        ("Possible small left effusion.", "Pleural Effusion?"),
        ("Possible effusion. IMPRESSION: Left effusion.", "Pleural Effusion"),
        ("A right PICC ends in the SVC. The lungs are clear.", "Support Devices|No Finding"),
        ("The chest tube has been removed. The pneumothorax has resolved.", "No Finding"),
        ("INDICATION: Pneumonia.\nFINDINGS: Healed rib fracture.", "Fracture"),
        ("Calcified granuloma. A 9 mm noncalcified nodule.", "Lung Lesion"),
    ],
)
def test_chexpert_labels(text, labels):
    found = {name + "?" * (certainty == "uncertain") for name, certainty in chexpert_labels(text).items()}
    assert found == set(labels.split("|"))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Heart size is normal. No pericardial effusion. No enlarged lymph nodes.", ""),
        ("Calcified plaque lines the aorta and the coronary arteries.", "Arterial wall|Coronary"),
        ("Calcified plaque in the abdominal aorta only.", ""),
        ("A thin pericardial effusion is present, without pleural effusion.", "Pericardial"),
        ("Sliding hiatal hernia. A 14 mm subcarinal lymph node.", "Hiatal|Lymph"),
        ("Patchy ground-glass change with thickened interlobular septa.", "Lung opacity|Interlobular"),
        ("A port catheter ends in the right atrium. Thyroid nodule.", "Medical"),
    ],
)
def test_ct_rate_labels(text, labels):
    wanted = {name for name in LABELS if labels and name.startswith(tuple(labels.split("|")))}
    assert read_ct_report(text).labels == wanted


def test_each_organ_gets_its_sentences():
    read = read_ct_report(
        "The trachea is open. Cardiomegaly. Mild emphysema. No pleural effusion. Normal liver."
    )
    assert {organ: read.text(organ) for organ in ORGANS} == {
        "lung": "Mild emphysema.",
        "heart": "Cardiomegaly.",
        "mediastinum": "",
        "pleura": "No pleural effusion.",
        "trachea": "The trachea is open.",
    }
    assert set(LABELS) - {label for labels in ORGANS.values() for label in labels} == {"Medical material"}


def test_neighbours_on_one_topic_are_one_answer_and_no_question_gives_it_away():
    pairs = report_pairs(
        "FINDINGS: A tube ends above the carina. A catheter ends in the SVC."
        " Large left effusion. It is loculated."
        " No pneumothorax.\nIMPRESSION: Effusion."
    )
    assert [(pair.question.removeprefix("What is seen regarding "), pair.answer) for pair in pairs] == [
        ("support devices?", "A tube ends above the carina. A catheter ends in the SVC."),
        ("pleural effusion?", "Large left effusion. It is loculated."),
        ("pneumothorax?", "No pneumothorax."),
    ]
    assert report_pairs("No pleural effusion.")[0].question == pairs[1].question
    assert not any(gives_answer_away(pair.question) for pair in pairs)
    assert gives_answer_away("How large is the left effusion?")


@given(st.sets(st.sampled_from(CHEXPERT_CLASSES[1:])), st.integers())
def test_a_composed_report_reads_back_as_its_labels(labels, seed):
    read = chexpert_labels(
        " ".join(pair.answer for pair in compose(labels, CHEXPERT_CLASSES[1:], Random(seed)))
    )
    assert read.keys() - {"No Finding"} == labels


def test_sizes_and_dates_are_taken_out():
    text = "A 13x9.3 mm node, twelve mm on 3 March 2021 (image 42), 3 months ago; 5m m at T4."
    assert without_particulars(text) == (
        "A [size] node, [size] on [number] [date] [date] ([image]), [number] months ago;"
        " [number] m at [number]."
    )
    assert without_particulars("Covid-19 (COVID-19?)") == "Covid-19 (COVID-19?)"
    assert without_particulars(without_particulars(text)) == without_particulars(text)
