from support import read_jsonl, store_histories

from radline import Settings, load_timeline, run_timelines
from radline.history.attention import is_gone, is_nodule
from radline.history.grid import grid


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
        assert all(row.group.name in text for row in grid(timeline) if is_nodule(row) and not is_gone(row))
