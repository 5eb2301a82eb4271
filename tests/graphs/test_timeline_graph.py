import json
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from langgraph.checkpoint.memory import InMemorySaver
from support import ROOT, reports

from radline import Settings, build_timeline, load_timeline, run_timelines
from radline.agents.timeline.builtin import RuleExtractor
from radline.domain.cache import Cache
from radline.domain.errors import StepError
from radline.graphs.timeline import extraction_key, timeline_graph
from radline.service.methods import Models
from radline.service.timelines import studio_graph
from radline.store.database import open_store


class FailsOnTheSecond(RuleExtractor):
    def extract(self, report):
        if report.report_id == "R2":
            raise StepError("no answer")
        return super().extract(report)


def test_a_failed_report_is_a_failed_column_and_is_not_cached():
    method, cache = replace(Models().method(Settings()), extractor=FailsOnTheSecond()), Cache()
    history = reports(*["5 mm RUL nodule."] * 3)
    timeline = timeline_graph(method).invoke({"reports": history}, context=cache)["timeline"]
    assert [exam.status for exam in timeline.reports] == ["ok", "failed", "ok"]
    assert [f.report_id for f in timeline.groups[0].findings] == ["R1", "R3"]
    assert [extraction_key(method.extractor, report) in cache.added for report in history] == [
        True,
        False,
        True,
    ]


def test_the_graph_named_in_langgraph_json_runs_on_plain_json():
    path, name = json.loads((ROOT / "langgraph.json").read_text())["graphs"]["timeline"].split(":")
    graph = getattr(import_module(path.removeprefix("./src/").removesuffix(".py").replace("/", ".")), name)()
    state = {"reports": [report.model_dump(mode="json") for report in reports("5 mm RUL nodule.")]}
    assert graph.invoke(state)["timeline"].groups[0].name == "right upper lobe nodule"


def test_the_graph_has_the_schemas_that_a_langgraph_server_shows():
    graph = timeline_graph(Models().method(Settings()))
    assert graph.get_input_jsonschema()["required"] == ["reports"]
    assert graph.get_output_jsonschema()["required"] == ["timeline"]


def test_the_folder_where_langgraph_dev_keeps_reports_becomes_private():
    (folder := Path(".langgraph_api")).mkdir(mode=0o755)
    studio_graph()
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_timeline_built_in_memory_equals_the_stored_one(cases):
    folder = cases("A0*")
    for patient_id in run_timelines(folder / "reports.csv", formats=["jsonl"]).patient_ids:
        with open_store(Path("radline.db")) as store:
            built = build_timeline(store.record(patient_id).reports)
        assert built.summary
        assert built == load_timeline(patient_id)


def test_the_graph_runs_again_on_one_thread_of_a_checkpointer():
    graph = timeline_graph(Models().method(Settings())).copy({"checkpointer": InMemorySaver()})
    thread = {"configurable": {"thread_id": "1"}}
    for size in (5, 9):
        timeline = graph.invoke({"reports": reports(f"{size} mm RUL nodule.")}, thread)["timeline"]
        assert f"{size} mm" in timeline.summary[0].text
