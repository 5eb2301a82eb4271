import pytest

from radline.nlp.layout.legibility import why_illegible


@pytest.mark.parametrize(
    "text",
    [
        "Befund: 14 mm großer Rundherd im rechten Oberlappen. Kein Pleuraerguss.",
        "Normalbefund.",
        "FINDINGS: Nódulo espiculado de 14 mm en el lóbulo superior derecho.",
        "Sin hallazgos.",
        "Absence de nodule pulmonaire. Pas de pneumothorax. Examen normal.",
        "Nodulo di 8 mm nel lobo superiore destro.",
        "Opacidade em vidro fosco no lobo inferior esquerdo, sem derrame.",
        "Geen afwijkingen aan de longen.",
        "Sağ akciğer üst lobda 8 mm nodül izlendi.",
        "Desno u gornjem režnju vidljiv čvor promjera 14 mm, preporučuje kontrolni pregled uskoro.",
        "В верхней доле правого лёгкого очаг 14 мм.",
        "右肺上叶见14mm毛刺状结节，建议3个月后复查CT。",
    ],
)
def test_another_language_is_named(text):
    assert "English" in why_illegible(text)


@pytest.mark.parametrize(
    "text",
    [
        "NULL",
        "n/a",
        "---",
        "Report to follow.",
        "See PACS",
        "\\N",
        "12345",
        "scans/1001.pdf",
        "The report is held on an external system. Contact the department.",
        "** Dictation pending **",
        "Please see the scanned report.",
        "This exam has not yet been reported.",
        "Images stored for comparison only. No formal report will be issued.",
        "EXAM: CT CHEST\nHISTORY: Cough.\nFINDINGS: Awaiting dictation.\nIMPRESSION: See above.",
        "EXAM: CT CHEST\nFINDINGS:\nIMPRESSION:",
    ],
)
def test_a_placeholder_is_named(text):
    assert "placeholder" in why_illegible(text)


@pytest.mark.parametrize(
    "text",
    [
        "NAD",
        "Normal.",
        "No findings.",
        "FINDINGS: None.",
        "Nil acute. See PACS.",
        "6 mm RUL nodule. Full report to follow.",
        "CT CHEST: 6 mm nodule. Report to follow.",
        "Comparison: None. Stable granuloma. See PACS.",
        "Situs inversus totalis. Pectus excavatum. Cor pulmonale. Pneumothorax ex vacuo.",
        "Dextrocardia. Kyphoscoliosis. Sternotomy wires. Cholecystectomy clips. Osteopenia.",
        "ETT ok. NGT ok. Bilat GGOs, s/p CABG, no PTX.",
        "Sjögren. Ménétrier. Café-au-lait.",
        "LAD DES in situ. Patient did not attend.",
        "Lungs clear, 5 µm, ± α1 deficiency. Dr José de los Santos del Río",
    ],
)
def test_terse_english_is_read(text):
    assert not why_illegible(text)
