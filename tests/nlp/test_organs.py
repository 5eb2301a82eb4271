from pathlib import Path

import pytest
from support import report

from radline.nlp.reading import read_report

LINES = Path(__file__).with_name("sentences-body.txt").read_text("utf-8").splitlines()
CASES = [line.split(" => ") for line in LINES if line and not line.startswith("#")]


def summary(finding):
    structure = "+".join(path.rpartition("/")[2] for path in finding.place.structures)
    size = f"{finding.size_mm:g}" if finding.size_mm else None
    parts = (finding.organ, finding.type, finding.place.side, structure, size, finding.change)
    return " | ".join(part or "-" for part in parts)


@pytest.mark.parametrize(("case", "expected"), CASES)
def test_sentence(case, expected):
    exam, _, text = case.rpartition("::")
    reading = read_report(
        report(text.replace("\\n", "\n")).model_copy(update={"exam": exam or "CT chest, abdomen and pelvis"})
    )
    assert ("; ".join(summary(f) for f in reading.findings if not f.needs_row) or "none") == expected
