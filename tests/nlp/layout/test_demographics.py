import pytest

from radline.nlp.layout.demographics import stated_of_the_patient


@pytest.mark.parametrize(
    ("opening", "age", "sex"),
    [
        ("HISTORY: Tom Brook, 41 year old man, fell off a ladder.", 41, "male"),
        ("INDICATION: Cough in a 70-year-old Asian woman.", 70, "female"),
        ("CLINICAL DETAILS: 58 yo F with weight loss", 58, "female"),
        ("Reason: 58yoM, smoker", 58, "male"),
        ("HISTORY: 33 y/o with chest pain.", 33, ""),
        ("HISTORY: 67M with dyspnea.", 67, "male"),
        ("Name: Ann Vale  Age: 52  Sex: F\nCT CHEST", 52, "female"),
        ("HISTORY: Woman with flank pain.", None, "female"),
        ("HISTORY: 61 year old man whose 35 year old daughter has BRCA2.", 61, "male"),
        ("HISTORY: 44 year old transgender woman.", 44, ""),
        ("HISTORY: Sister, a 39 year old woman, has breast cancer.", None, ""),
        ("HISTORY: Graft, 24 year old male living donor.", None, ""),
        ("Transplant. Donor details. Age: 24. Sex: M", None, ""),
        ("Gestational age: 20 weeks. Sex: male", None, ""),
        ("Bone age: 12 years", None, ""),
        ("HISTORY: Lymphoma as a 19 year old, now with cough.", None, ""),
        ("HISTORY: 30 year old woman at the time of diagnosis.", None, ""),
        ("HISTORY: Kicked by a 9 year old boy.", None, ""),
        ("HISTORY: 12 year old hip prosthesis. 40 pack year history.", None, ""),
        ("HISTORY: 14 F drain. Fever of 101 F with chills.", None, ""),
        ("US FEMALE PELVIS", None, ""),
        ("FINDINGS: Bones like those of an average 80 year old man.", None, ""),
    ],
)
def test_only_the_patients_own_present_age_and_sex_are_taken(opening, age, sex):
    assert stated_of_the_patient(opening) == (age, sex)
