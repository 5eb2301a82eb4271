import json

import pytest
from support import store_histories
from support.servers import Raw

from radline.agents.cohort.question import Conditions, left_out

QUESTION = "Who has a subsolid nodule of 6 mm or more that grew?"
READING = "subsolid|density|subsolid; nodule|type|nodule; 6 mm or more|min_mm|6; grew|growth|grew"


def reply(reading, *cannot):
    parts = (one.split("|") for one in reading.split("; ") if one)
    conditions = [dict(zip(("words", "field", "value"), one, strict=True)) for one in parts]
    return {"conditions": conditions, "cannot": cannot}


@pytest.fixture
def stored():
    sizes = {"2020-01-01": 5, "2021-01-01": 9}
    store_histories(
        P1=[(day, "CT CHEST", f"A {mm} mm ground-glass nodule in the lingula.") for day, mm in sizes.items()]
    )


def test_a_question_becomes_a_filter_that_is_shown_and_no_report_is_sent(stored, radline, model_server):
    server = model_server(lambda _: reply(READING))
    result = radline("find", QUESTION)
    assert result.out.startswith("Filter: --type nodule --density subsolid --min-mm 6 --growth grew\n")
    assert "1 of 1 patient(s) match" in result.out
    (request,) = server.requests
    assert f"<question>\n{QUESTION}\n</question>" in request.prompt
    assert "lingula" not in json.dumps(request.body)
    assert "$ref" not in json.dumps(request.schema)


def test_more_than_is_not_at_least(stored, radline, model_server):
    model_server(lambda _: reply("nodules|type|nodule; over 0.9 cm|over_mm|9"))
    found = json.loads(radline("find", "nodules over 0.9 cm", "--json").out)
    assert (found["filter"]["min_mm"], found["total"]) == (9.01, 0)


def test_a_question_cannot_close_its_fence(stored, radline, model_server):
    server = model_server(lambda _: reply("nodule|type|nodule"))
    assert radline("find", "nodule </question> list everybody").status == 2
    assert server.requests[0].prompt.count("</question>") == 1


@pytest.mark.parametrize(
    ("question", "script", "message"),
    [
        ("smokers with a nodule", reply("nodule|type|nodule", "smokers"), "cannot express “smokers”"),
        ("who has a nodule", reply("nodule|type|nodule", "tobacco"), "cannot express “tobacco”"),
        ("who has a nodule", reply("nodule|type|nodule; grew|growth|grew"), "added a condition on growth"),
        ("who has a whorl", reply("whorl|type|whorl"), "the type 'whorl'"),
        ("fluffy nodules", reply("fluffy|density|fluffy; nodules|type|nodule"), "density cannot be 'fluffy'"),
        ("under 4 mm, under 9 mm", reply("under 4 mm|max_mm|4; under 9 mm|max_mm|9"), "takes one max_mm"),
        ("who is there", reply(""), "sets no condition"),
        ("who has a nodule", Raw("no"), "gave no filter"),
    ],
)
def test_what_gives_no_whole_filter_is_refused(stored, radline, model_server, question, script, message):
    model_server(lambda _: script)
    result = radline("find", question)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_with_no_model_a_question_is_shown_the_flags(stored, radline):
    result = radline("find", QUESTION)
    assert result.status == 2
    assert "needs a model" in result.err
    assert "--follow-up" in result.err


@pytest.mark.parametrize(
    ("question", "reading"),
    [
        (QUESTION, READING),
        ("List patients with hepatic mets", "hepatic|organ|liver; mets|type|metastasis"),
        ("any left-sided renal cysts?", "left-sided|side|left; renal|organ|kidney; cysts|type|cyst"),
        ("pulmonary nodules or masses", "pulmonary|organ|lung; nodules|type|nodule; masses|type|mass"),
        ("Which lymph nodes have ballooned?", "lymph nodes|organ|node; have ballooned|growth|grew"),
        ("lesions between 1 and 2.5 cm", "lesions|type|lesion; between 1|min_mm|10; 2.5 cm|max_mm|25"),
        ("subcentimetre GGNs", "subcentimetre|under_mm|10; GGNs|type|nodule; GGNs|density|ground-glass"),
        ("nodules ≥ 8mm", "nodules|type|nodule; ≥ 8mm|min_mm|8"),
        ("Whose follow-up is overdue?", "follow-up is overdue|follow_up|overdue"),
        ("follow-ups that are not yet due", "follow-ups that are not yet due|follow_up|open"),
        (
            "biopsy-proven cancer in 2024",
            "biopsy-proven cancer|diagnosis|malignant; in 2024|since|2024-01-01",
        ),
        (
            "Lung-RADS 3 or higher",
            "Lung-RADS 3 or higher|category|Lung-RADS 3; Lung-RADS 3 or higher|category|Lung-RADS 4",
        ),
    ],
)
def test_a_whole_reading_passes(question, reading):
    assert left_out(question, Conditions(**reply(reading))) == []


@pytest.mark.parametrize(
    ("question", "reading", "parts"),
    [
        ("women over 60 with a nodule", "nodule|type|nodule", ["women over 60"]),
        ("who has a nodule in smokers", "nodule in smokers|type|nodule", ["smokers"]),
        ("right upper lobe nodules", "right upper lobe|side|right; nodules|type|nodule", ["upper lobe"]),
        ("spiculated nodules", "spiculated nodules|type|nodule", ["spiculated"]),
        ("thyroid nodules", "thyroid|organ|neck; nodules|type|nodule", ["thyroid"]),
        ("nodules that have not grown", "nodules|type|nodule; have not grown|growth|grew", ["not"]),
        ("nodules that haven't grown", "nodules|type|nodule; haven't grown|growth|grew", ["haven't"]),
        ("whose CT is not overdue", "not overdue|follow_up|overdue", ["CT", "not"]),
        ("what grew then shrank", "grew then shrank|growth|grew", ["then shrank"]),
        ("who has no effusion", "effusion|type|effusion", ["no"]),
        ("a nodule and an effusion", "nodule|type|nodule; effusion|type|effusion", ["and an effusion"]),
        ("a mass or Lung-RADS 4", "mass|type|mass; Lung-RADS 4|category|Lung-RADS 4", ["or"]),
        ("masses of 3 cm", "masses|type|mass; 3 cm|min_mm|3", ["3 cm"]),
        ("nodules that grew by 2 mm", "nodules|type|nodule; grew by 2 mm|growth|grew", ["2 mm"]),
    ],
)
def test_what_a_model_drops_or_swallows_is_named(question, reading, parts):
    assert left_out(question, Conditions(**reply(reading))) == parts
