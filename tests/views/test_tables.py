from support.made import DENIED, made, row, said

from radline.domain.timelines import Outcome
from radline.views.tables.findings import ABSENCES, FINDINGS, TRACKED


def column(table, chart, name):
    return [line[table.header.index(name)] for line in table.rows(chart.timeline, chart.rows)]


def test_new_states_leave_the_released_columns_their_values():
    chart = made(
        2,
        row("pneumothorax", "lung", "pneumothorax", {}, DENIED),
        row("tube", "device", "device", {"change": "new"}, {"change": "resolved"}),
    )
    assert column(TRACKED, chart, "outcome") == ["not mentioned", "resolved"]
    assert column(TRACKED, chart, "state") == ["absent", "removed"]
    assert column(FINDINGS, chart, "change") == [None, "new", "resolved"]
    assert column(FINDINGS, chart, "state") == ["present", "placed", "removed"]
    assert column(ABSENCES, chart, "quote") == ["No pneumothorax"]


def test_what_is_stated_and_what_is_known_have_columns():
    stated = {"short_axis_mm": 15, "suv": 8.1, "scores": [{"name": "Deauville", "value": "5"}]}
    place = {"structures": ["node/mediastinal/subcarinal"]}
    known = Outcome(diagnosis=said("Lymphoma"), result="malignant", days_to_diagnosis=12)
    chart = made(1, row("node", "node", "lymph node", {**stated, "place": place}, outcome=known))
    (finding,), (tracked,) = (table.rows(chart.timeline, chart.rows) for table in (FINDINGS, TRACKED))
    assert finding[16:21] == ["node", "node/mediastinal/subcarinal", 15, 8.1, "Deauville 5"]
    assert tracked[TRACKED.header.index("diagnosis") :][:3] == ["Lymphoma", "malignant", 12]
