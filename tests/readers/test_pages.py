import io
from pathlib import Path

import pytest
from pypdf import PdfWriter
from support.feeds import pdf, read

from radline.domain.documents import Document

BANNER = ["Elm Hospital", "MRN: 7001", "Exam date: 2024-03-01"]
FIRST = [*BANNER, "IMPRESSION: A 7 mm nodule in the lingula. Please repeat the", "Private - page 1 of 2"]


@pytest.fixture(autouse=True)
def folder():
    Path("7001").mkdir()


def printed(*pages):
    writer = PdfWriter()
    for page in pages:
        writer.append(io.BytesIO(pdf(*page)))
    writer.write("7001/ct.pdf")
    return Path("7001/ct.pdf")


def spooled(*pages):
    Path("7001/ct.txt").write_text("\f".join("\n".join(page) + "\n" for page in pages))
    return Path("7001/ct.txt")


@pytest.mark.parametrize("save", [printed, spooled])
@pytest.mark.parametrize("banner", [BANNER, [], ["MRN: 7001   Page 2", "(continued)"]])
def test_a_sentence_runs_on_over_a_page_break(save, banner):
    (document,) = read(save(FIRST, [*banner, "CT in 6 months.", "Private - page 2 of 2"]))
    assert "Please repeat the CT in 6 months." in " ".join(document.text.split())
    assert "MRN: 7001" in document.text


@pytest.mark.parametrize("save", [printed, spooled])
@pytest.mark.parametrize(
    ("banner", "patient"),
    [([*BANNER[::2], "MRN: 7002"], "7002"), ([*BANNER[:2], "Exam date: 2024-09-01"], "7001")],
)
def test_another_report_keeps_its_whole_header(save, banner, patient):
    _, second = read(save(FIRST, [*banner, "The lungs are clear.", "Private - page 2 of 2"]), kind=Document)
    assert second.patient_id == patient
    assert all(line in second.text for line in banner[1:])


@pytest.mark.parametrize("colon", ["         : ", "\n\n:\n\n", " | : | "])
def test_a_header_may_line_up_its_colons(colon):
    header = [f"Patient name{colon}Ina Vale", f"MRN{colon}7002", f"Date{colon}2024-03-01"]
    (document,) = read(spooled([*header, "The lungs are clear."]), kind=Document)
    assert (document.person.name, document.patient_id, str(document.date)) == (
        "Ina Vale",
        "7002",
        "2024-03-01",
    )
