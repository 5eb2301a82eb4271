from support import read_jsonl, store_histories
from support.made import DENIED, made, row, said

from radline import Settings, load_timeline, run_timelines
from radline.domain.timelines import Outcome
from radline.history.attention import is_gone, is_nodule
from radline.history.grid import grid
from radline.history.overview import Overview
from radline.history.summary import summary


def test_what_matters_most_comes_first():
    first = "Emphysema. Calcified 8 mm left lower lobe nodule. 4 mm RUL nodule. Small left effusion."
    second = "The RUL nodule has grown to 7 mm. The left effusion has resolved. Recommend CT in 3 months."
    store_histories(P1=[("2020-01-01", "CT CHEST", first), ("2021-01-01", "CT CHEST", second)])
    (line,) = read_jsonl("out/timelines.jsonl")
    assert [statement["text"] for statement in line["summary"]] == [
        "Right upper lobe nodule: 4 mm on 2020-01-01, 7 mm (worse) on 2021-01-01.",
        "Other nodules: left lower lobe calcified nodule, 8 mm on 2020-01-01.",
        "Other findings: emphysema, present on 2020-01-01.",
        "Gone: left pleural effusion, resolved by 2021-01-01.",
        "CT in 3 months, advised on 2021-01-01: pending, due 2021-04-02.",
    ]


def test_every_summary_is_short_cited_and_names_each_remaining_nodule(cases):
    run = run_timelines(cases("[A-F]*") / "reports.csv", settings=Settings(workers=1))
    for timeline in map(load_timeline, run.patient_ids):
        text = " ".join(statement.text for statement in timeline.summary).lower()
        assert len(text.split()) < 200
        assert all(statement.citations for statement in timeline.summary)
        nodules = [row for row in grid(timeline) if row.group.organ == "lung" and is_nodule(row)]
        assert all(row.group.name.lower() in text for row in nodules if not is_gone(row))


def told(chart):
    statements = summary(Overview(chart))
    assert all(statement.citations for statement in statements)
    return [statement.text for statement in statements]


def test_news_leads_whatever_the_organ_then_lesions_devices_and_what_is_gone():
    chart = made(
        2,
        row("lung nodule", "lung", "nodule", {"size_mm": 7}, {"size_mm": 7}),
        row("port", "device", "device", {}, {}),
        row("pneumothorax", "lung", "pneumothorax", {}, DENIED),
        row("adrenal nodule", "adrenal", "nodule", {"size_mm": 12}, {"size_mm": 12}),
        row("ascites", "peritoneum", "ascites", None, {"change": "new"}),
        row("liver lesion", "liver", "lesion", {"size_mm": 9}, {"size_mm": 15, "change": "worse"}),
        row("liver metastasis", "liver", "metastasis", {"size_mm": 10}, {"size_mm": 30}),
        row("aneurysm", "vessel", "aneurysm", {"size_mm": 40}, {"size_mm": 60, "change": "worse"}),
    )
    assert told(chart) == [
        "Aneurysm: 40 mm on 2020-01-01, 60 mm (worse) on 2020-04-01.",
        "Liver metastasis: 10 mm on 2020-01-01, 30 mm on 2020-04-01.",
        "Worse on 2020-04-01: liver lesion, 9 to 15 mm.",
        "New on 2020-04-01: ascites.",
        "Lung nodules: lung nodule, 7 mm on 2020-04-01.",
        "Also followed: adrenal nodule, 12 mm on 2020-04-01.",
        "Devices in place: port, present on 2020-04-01.",
        "Gone: pneumothorax, absent on 2020-04-01.",
    ]
    assert Overview(chart).index_entry().lead == "aneurysm, 60 mm, worse"


def test_sixty_new_lesions_leave_it_short_and_crowd_out_no_lung_nodule():
    lesions = (row(f"lesion {n}", "bone", "metastasis", None, {"change": "new"}) for n in range(60))
    small = row("lingular nodule", "lung", "nodule", None, {"size_mm": 3, "change": "new"})
    denied = row("apical nodule", "lung", "nodule", {"size_mm": 4}, DENIED)
    text = " ".join(told(made(2, *lesions, small, denied)))
    assert len(text.split()) < 100
    assert "lingular nodule, 3 mm (new)" in text
    assert "apical nodule, 4 mm on 2020-01-01, absent on 2020-04-01" in text
    assert "46 more" in text


def test_a_diagnosis_and_a_resection_are_told():
    known = Outcome(
        resected=said("Lobectomy", 2), resected_by="2020-04-01", diagnosis=said("Adenocarcinoma.")
    )
    assert told(made(2, row("nodule", "lung", "nodule", {"size_mm": 12}, outcome=known))) == [
        "Nodule: 12 mm on 2020-01-01; resected by 2020-04-01; pathology: Adenocarcinoma."
    ]
