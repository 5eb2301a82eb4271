"""Where no source names the patient, their reports' own labels are compared."""

import pytest
from support import store_histories

from radline import load_timeline

MARSH, PELL = (f"HISTORY: Cough.\nPatient name: {name}\n" for name in ("Odile Marsh", "PELL"))


@pytest.mark.parametrize(
    ("openings", "doubted"),
    [
        ([MARSH, PELL], ("R1", "R2")),
        ([MARSH, PELL, "HISTORY: Cough.\nPatient      : MARSH, ODILE\n"], ("R2",)),
        (["Patient: Odile Marsh\n", PELL, PELL], ("R2", "R3")),
        ([MARSH, "Patient name: ANONYMOUS\n", "HISTORY: Cough.\nPatient: Supine\n", ""], ()),
    ],
)
def test_a_report_that_names_someone_else_is_in_doubt_until_it_is_accepted(openings, doubted, radline):
    texts = (f"{opening}FINDINGS: A {6 + n} mm RUL nodule." for n, opening in enumerate(openings))
    run = store_histories(P1=[(f"202{n}-01-01", "CT CHEST", text) for n, text in enumerate(texts)])

    def in_doubt():
        details = load_timeline("P1").details
        return details.doubted if details else ()

    assert (in_doubt(), len(run.problems), "pell" in str(run.problems).lower()) == (
        doubted,
        len(doubted),
        False,
    )
    for report_id in doubted:
        radline("reports", "restore", "P1", report_id)
    assert in_doubt() == ()
