import pytest
from support import timeline
from support.servers import sentence_model

from radline.agents.prompting import fenced


@pytest.mark.parametrize(
    "header",
    [
        "Patient: Jane Invented MRN: 1001 DOB: 02/03/1951 Sex: Female Phone: (555) 010-4477",
        "PATIENT NAME: INVENTED, JANE Q.\nDate of birth: 2 March 1951\nGender: female\nTel. +1 555 010 4477",
        "Surname: Invented  First name: Jane  Born 02.03.1951",
        "**Name:** Invented-O'Hara, Jane | D.O.B. 1951-03-02 | Age/Sex: 72Y/Female | Mobile: 555.010.4477",
    ],
)
def test_personal_details_in_a_header_never_reach_a_model(model_server, monkeypatch, header):
    server = model_server(sentence_model)
    monkeypatch.setenv("RADLINE_ASSIGN_REPORTS", "true")
    (group,) = timeline(f"{header}\nFINDINGS: 5 mm RUL nodule.\n{header}").groups
    sent = str([request.body["messages"][-1] for request in server.requests]).lower()
    assert "5 mm rul nodule" in sent
    assert not [detail for detail in ("jane", "invented", "1951", "female", "4477") if detail in sent]
    assert group.findings[0].size_mm == 5


def test_findings_are_not_masked():
    text = "Exam name: CT Chest\nPatient: Known lung cancer.\nA small cell 12 mm mass."
    assert text in fenced("report", text)
    assert "Name: [name] No nodule." in fenced("report", "Name: Jan van Roe No nodule.")
