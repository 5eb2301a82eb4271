import pytest
from support import read


def device(text):
    return next(f for f in read(text).findings if f.organ == "device")


@pytest.mark.parametrize(
    ("text", "tip"),
    [
        ("Endotracheal tube terminates 4.5 cm above the carina.", "4.5 cm above the carina"),
        ("ETT 3 cm above the carina, unchanged.", "3 cm above the carina"),
        ("Right IJ catheter with its tip in the mid SVC and no pneumothorax.", "in the mid SVC"),
        (
            "A left PICC has been placed. The tip projects over the cavoatrial junction.",
            "over the cavoatrial junction",
        ),
        ("R portacath tip low SVC.", "low SVC"),
        ("NG tube tip, previously in the oesophagus, now ends in the stomach.", "in the stomach"),
        ("Enteric tube passes below the diaphragm. Its tip is not seen.", None),
        ("The chest tube has been removed.", None),
    ],
)
def test_the_tip_is_in_the_reports_words(text, tip):
    assert device(text).device.tip == tip


@pytest.mark.parametrize(
    "text",
    [
        "ETT tip is in the right main bronchus.",
        "The endotracheal tube is low and should be withdrawn 3 cm.",
        "ETT tip 5 mm from the carina. Recommend retraction by 3 cm.",
        "NG tube is coiled in the oesophagus.",
        "Nasogastric tube with its side port above the gastroesophageal junction.",
        "Feeding tube tip lies in the distal esophagus.",
        "Left PICC tip ascends into the internal jugular vein.",
        "Malpositioned left chest tube.",
        "ETT previously in the trachea now enters the right mainstem bronchus.",
    ],
)
def test_malposition(text):
    assert device(text).device.is_malpositioned


@pytest.mark.parametrize(
    "text",
    [
        "ETT tip 4 cm above the carina.",
        "NG tube in the stomach, not coiled.",
        "Right chest tube without kinking.",
        "NG tube with its side port below the gastroesophageal junction.",
        "The ETT has been withdrawn from the right main bronchus and ends 3 cm above the carina.",
        "The previously malpositioned ETT now ends 4 cm above the carina.",
        "The malpositioned NG tube has been removed.",
        "ETT in the mid trachea. It does not need to be withdrawn.",
        "Pigtail catheter coiled in the right pleural space.",
        "Stent in the left main bronchus.",
        "Pacemaker lead tip in the right ventricle.",
        "ETT in the mid trachea. NG tube is coiled in the pharynx.",
        "ETT in the mid trachea. Mucus in the left main bronchus.",
    ],
)
def test_what_is_denied_corrected_or_meant_to_be_is_no_malposition(text):
    assert not device(text).device.is_malpositioned
