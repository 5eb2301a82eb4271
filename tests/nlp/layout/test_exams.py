import pytest

from radline.nlp.layout.exams import concerns, covers, covers_chest, exam_title, modalities, modality, triage


@pytest.mark.parametrize(
    ("exam", "text", "kind"),
    [
        ("CT THORAX ECG GATED", "Lungs are clear.", "imaging"),
        ("CT CHEST", "Normal.", "imaging"),
        ("", "No acute disease.", "imaging"),
        ("PET/CT SKULL BASE TO THIGH", "Chest: avid 9 mm nodule.", "imaging"),
        ("CT ABDOMEN PELVIS", "Lung bases: 5 mm right lower lobe nodule.", "imaging"),
        ("CTA BRAIN AND CAROTIDS", "FINDINGS: A 7 mm nodule in the left lung apex.", "imaging"),
        ("CT GUIDED LUNG BIOPSY", "Three specimens were taken from the RUL mass.", "imaging"),
        ("SURGICAL PATHOLOGY", "Lung, right upper lobe: adenocarcinoma.", "pathology"),
    ],
)
def test_a_report_on_the_lungs_is_kept_and_concerns_them(exam, text, kind):
    assert triage(exam, "", text)[0] == kind
    assert concerns(exam, text, {"lung"})


@pytest.mark.parametrize(
    ("exam", "text", "kind", "organ"),
    [
        ("SURGICAL PATHOLOGY", "Colon polyp: tubular adenoma.", "pathology", "bowel"),
        ("CT ABDOMEN PELVIS", "A 12 mm adrenal nodule.", "imaging", "adrenal"),
        ("MRI KNEE", "HISTORY: Right upper lobe cancer.\nFINDINGS: Joint effusion.", "imaging", "bone"),
        ("MRI BRAIN", "The basilar artery is patent.", "imaging", "brain"),
        ("ECHOCARDIOGRAM", "Normal pulmonary valve.", "imaging", "heart"),
    ],
)
def test_a_report_on_another_organ_is_kept_and_concerns_that_organ(exam, text, kind, organ):
    assert triage(exam, "", text)[0] == kind
    assert concerns(exam, text, {"lung", organ})
    assert not concerns(exam, text, {"lung"})


@pytest.mark.parametrize("exam", ["CBC", "ECG", "Electrocardiogram", "Progress note", "Spirometry"])
def test_what_is_not_imaging_is_set_aside(exam):
    assert triage(exam, "", "Within normal limits.")[0] is None


@pytest.mark.parametrize(
    ("exam", "kind"),
    [
        ("MR BRAIN W WO", "MRI"),
        ("US THYROID", "ultrasound"),
        ("Transthoracic echocardiogram", "ultrasound"),
        ("Screening mammogram", "mammography"),
        ("NM BONE SCAN", "nuclear medicine"),
        ("CT PETROUS BONES", "CT"),
        ("tell us more", "other"),
    ],
)
def test_modality(exam, kind):
    assert modality(exam) == kind


def test_a_title_may_name_several_modalities():
    assert modalities("MAMMOGRAM 2 VIEWS AND US") == {"mammography", "ultrasound"}


@pytest.mark.parametrize(
    ("exam", "shown", "hidden"),
    [
        ("CT CHEST", "lung node liver adrenal bone", "brain pelvis"),
        ("XR CHEST", "lung heart device", "liver adrenal"),
        ("CT ABDOMEN PELVIS", "lung liver pelvis", "brain neck"),
        ("MRI BRAIN", "brain", "lung liver node"),
        ("US THYROID NODULE", "neck node", "lung brain"),
        ("US RENAL", "kidney", "lung liver"),
        ("PET/CT SKULL BASE TO MID THIGH", "neck lung liver pelvis", ""),
        ("PET BRAIN", "brain", "lung liver"),
    ],
)
def test_an_exam_covers_the_organs_of_its_region_and_modality(exam, shown, hidden):
    covered = set(covers(exam, "Normal."))
    assert covered >= set(shown.split())
    assert covered.isdisjoint(hidden.split())


def test_the_text_and_the_findings_say_what_a_title_does_not():
    assert covers("CT", "Normal.") is None
    assert "brain" in covers("CT", "No intracranial hemorrhage.")
    assert "lung" in covers("MRI BRAIN", "An apical nodule.", ["pleura"])


@pytest.mark.parametrize(
    ("exam", "category", "kind"),
    [
        *(
            (title, "", "imaging")
            for title in (
                "CT CH W CON",
                "XR CHEST POST CATH LAB",
                "CT CHEST SP LOBECTOMY",
                "CHEST 2 VIEWS CP",
                "CHEST PAT",
                "CT CHEST - PATH CORRELATION",
            )
        ),
        ("CT CHEST", "Clinical Note", "imaging"),
        ("", "SP", "pathology"),
        ("CT GUIDED LUNG BIOPSY", "SP", "pathology"),
        ("CYTOLOGY, CT GUIDED FNA", "", "pathology"),
        ("Panel", "CH", None),
        ("LAB BLOOD FILM", "", None),
    ],
)
def test_a_code_counts_only_in_its_own_field(exam, category, kind):
    assert triage(exam, category, "Diagnosis: right upper lobe nodule.")[0] == kind


@pytest.mark.parametrize(
    ("exam", "text", "covers"),
    [
        ("CT CH W CON", "Normal.", True),
        ("CT", "CT CHEST WITHOUT CONTRAST\nNormal.", True),
        ("CT", "The lungs are clear.", True),
        ("CT", "Scarring at the lung bases. Normal mediastinum. The liver has a cyst.", True),
        ("CT", "No acute intracranial hemorrhage.", False),
        ("CT", "HISTORY: Lung cancer.\nFINDINGS: No brain mass. Recommend chest CT.", False),
        ("CT", "CT ABDOMEN AND PELVIS\nThe lungs are clear.", False),
        ("CT W CONTRAST", "Lung bases are clear. Liver normal.", False),
        ("CT", "COMPARISON:\nCT chest of May\nFINDINGS: The visualized lungs are clear. Normal neck.", False),
        ("", "EXAM: CT HEAD COMPARISON: CT chest.", False),
    ],
)
def test_a_bare_title_covers_the_chest_only_if_the_report_shows_it(exam, text, covers):
    assert covers_chest(exam, text) == covers


def test_a_title_is_completed_from_the_opening_and_never_from_advice():
    assert exam_title("CT", "Exam: CT ABDOMEN\nLiver normal.") == "Exam: CT ABDOMEN"
    assert exam_title("", "A nodule. Recommend chest CT in 3 months.") == ""
    assert exam_title("XR", "CT CHEST\nClear.") == "XR"
