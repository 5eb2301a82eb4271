import pytest
from support import read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Stability of the nodules:\n- Lingula, 3 mm,\n- Right apex, 4 mm.", ["stable", "stable"]),
        ("New nodules:\n- RUL 3 mm\nStable nodules:\n- RML 5 mm", ["new", "stable"]),
        ("Unchanged:\n1. Emphysema.\n2. Left effusion, now larger.\nRLL opacity.", ["stable", "worse", None]),
        ("No change in:\nLingular nodule\nLeft effusion\n\nEmphysema.", ["stable", "stable", None]),
        ("Growing nodules:\n- RUL 8 mm\n- Small left effusion", ["worse", None]),
        ("Resolved since March:\n- Left effusion. Emphysema remains.", ["resolved", None]),
        ("New or enlarging nodules:\n- RUL 8 mm", [None]),
        ("There are no signs of:\n- pneumothorax\n- effusion", []),
    ],
)
def test_a_header_speaks_for_its_items(text, expected):
    assert [finding.change for finding in read(text).findings] == expected
