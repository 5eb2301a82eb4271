from pathlib import Path

import pytest
from support import write_csv

from radline.domain.errors import InputError
from radline.imaging.manifest import hold_out, read_manifest


def manifest(rows, header=("image", "patient_id", "labels", "split"), **dialect):
    for row in rows:
        Path(row[0].strip()).touch()
    return read_manifest(write_csv(Path("manifest.csv"), rows, header, **dialect))


def test_labels_keep_their_spelling_in_a_file_as_excel_saves_it():
    rows = [[" a.png", "007", "Pleural_Thickening | Mass", "Val"], ["b.png", "8", "No Finding", ""]]
    read = manifest(rows, ["Image", "Patient ID", "Labels", "Split"], encoding="utf-16", delimiter=";")
    assert [(c.image.name, c.patient_id, c.labels, c.split) for c in read.cases] == [
        ("a.png", "007", {"Pleural_Thickening", "Mass"}, "validation"),
        ("b.png", "8", set(), None),
    ]


def test_the_rows_of_one_image_make_one_case():
    rows = [["a.png", "1", "Why?", "So."], ["a.png", "1", "How?", "Thus."], ["a.png", "1", "And?", ""]]
    read = manifest(rows, ["image", "patient_id", "question", "answer"])
    assert [pair.answer for case in read.cases for pair in case.pairs] == ["So.", "Thus."]
    assert [problem.line for problem in read.problems] == [4]


@pytest.mark.parametrize("split", ["", "train"])
def test_patients_are_held_out_whole(split):
    read = manifest([[f"{n}.png", str(n % 30), "Mass", split] for n in range(90)])
    hold_out(read)
    assert len({(case.patient_id, case.split) for case in read.cases}) == 30
    assert (len(read.of("validation")), len(read.of("test"))) == (9, 0 if split else 9)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [["a.png", "1", "", "train"], ["b.png", "1", "", "test"]],
            "lines 2 and 3 put one patient in two splits",
        ),
        ([["a.png", "1", "", ""], ["a.png", "2", "", ""]], "line 3: the image has another patient_id"),
        (
            [["a.png", "1", "Lung_Mass", ""], ["b.png", "2", "lung mass", ""]],
            "line 3: 'lung mass' was spelled",
        ),
        ([["a.png", "1", "", "holdout"]], "line 2: a split is"),
        ([["a.png", "", "", ""]], "no usable row.*line 2, it has no patient_id"),
    ],
)
def test_a_manifest_that_would_mislead_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        manifest(rows)


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="no patient_id column"):
        manifest([["a.png", "1"]], ["image", "who"])
