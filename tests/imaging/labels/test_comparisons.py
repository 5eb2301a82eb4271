import random
import re

import pytest

from radline.imaging.cpr_rag.texts import case_texts
from radline.imaging.labels.comparisons import asks_for_change, without_comparison
from radline.imaging.labels.sentences import chexpert_labels
from radline.imaging.labels.topics import report_pairs
from radline.imaging.manifest import Case


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("A 7 mm nodule, increased since the prior study of 3/4/2021.", "A 7 mm nodule."),
        ("The nodule has increased from 6 mm to 9 mm.", "The nodule measures 9 mm."),
        ("Nodule now 9 x 7 mm (previously 6 x 5 mm on March 4, 2021).", "Nodule 9 x 7 mm."),
        ("There is a [size] effusion, new since [date].", "There is a [size] effusion."),
        ("Emphysema is stable compared with the previous examination.", "Emphysema is present."),
        ("Compared to the film of 4 May 2021, the effusions are larger.", "The effusions are present."),
        ("Mild stable cardiomegaly. An unchanged granuloma.", "Mild cardiomegaly. A granuloma."),
        ("Interval decrease in the size of a left effusion.", "A left effusion."),
        ("No change in the effusion or atelectasis.", "The effusion and atelectasis."),
        ("The effusion has almost completely resolved.", "The effusion is present."),
        ("Right upper lobectomy in 2019.", "Right upper lobectomy."),
        ("Near-complete resolution of the effusion.", "The effusion."),
        ("Pacemaker in stable position.", "Pacemaker in place."),
        ("Lung volumes remain low.", "Lung volumes are low."),
        ("1. The mediastinum is stable.\n2. New effusion.", "2. Effusion."),
        ("Effusion; newly developed in the current review.", "Effusion."),
        ("A plaque, unchanged since the abdomen CT.", "A plaque."),
        ("A nodule is seen on today's study.", "A nodule is seen."),
        ("The scan was read by comparing it with the CT of 3/4/2021.", ""),
        ("There is no prior. There is a previous fracture.", "There is a previous fracture."),
        # What is gone must not become present, nor what is merely not new become absent.
        ("Effusion, edema and consolidation have resolved.", ""),
        ("The tube has been removed, and there is a small pneumothorax.", "There is a small pneumothorax."),
        ("No new or enlarging pulmonary nodules.", ""),
        ("No pneumothorax, new consolidation, or effusion.", "No pneumothorax."),
    ],
)
def test_the_comparison_goes_and_the_finding_stays(written, kept):
    assert without_comparison(written) == kept


@pytest.mark.parametrize(
    "text",
    [
        "Degenerative changes of the spine.  Evidence of prior granulomatous disease.\n",
        "Increased interstitial markings, left worse than right.",
        "The left effusion is larger than the right. Heart size increased.",
        "This may be pneumonia; follow up in 6 weeks to document resolution.",
        "The cardiothoracic ratio is 16.2/24.7. Bone density is decreased.",
        "The mediastinum is hard to assess, since the examination was unenhanced.",
        "A 12 mm nodule at T4, better seen on the lateral view.",
    ],
)
def test_what_only_sounds_like_one_is_untouched(text):
    assert without_comparison(text) == text


def test_no_mix_of_wordings_keeps_a_comparison_or_changes_a_label():
    draw = random.Random(0).choice
    findings = ["left pleural effusion", "cardiomegaly", "right basilar atelectasis", "apical pneumothorax"]
    trends = ["stable", "slightly increased", "unchanged", "improved", "new", "grossly similar", "worse"]
    since = [
        "",
        " since 3/4/2021",
        " compared to the prior study",
        " from the CT of June 2020",
        " since yesterday",
    ]
    forms = ["There is {f}, {t}{s}.", "The {f} is {t}{s}.", "No edema. {f} ({t}{s}).", "{t} {f}{s}, no mass."]
    for _ in range(100):
        finding = draw(findings)
        kept = without_comparison(draw(forms).format(f=finding, t=draw(trends), s=draw(since)))
        assert not re.search(rf"\d|since|prior|CT|{'|'.join(t.split()[-1] for t in trends)}", kept), kept
        assert (chexpert_labels(kept), without_comparison(kept)) == (chexpert_labels(finding), kept)


def test_neither_generator_learns_a_comparison(tmp_path):
    report = "The pleural effusion has increased since 3/4/2021. The mediastinum is stable."
    assert [pair.answer for pair in report_pairs(report)] == ["The pleural effusion is present."]
    for is_whole in (True, False):
        texts = case_texts(Case(image=tmp_path, patient_id="P", line=2, report=report), is_whole)
        assert (texts.report, texts.labels) == ("The pleural effusion is present.", {"Pleural effusion"})
        assert "".join(texts.organs) == texts.report


def test_a_question_of_change_is_told_from_one_of_presence():
    assert all(map(asks_for_change, ["Is the effusion larger?", "Has it resolved?", "Any new nodule?"]))
    assert not any(map(asks_for_change, ["Is there still an effusion?", "Is the heart size increased?"]))
