import json
from dataclasses import replace
from importlib import import_module

from support import ROOT, reports

from radline import Settings
from radline.agents.timeline.builtin import RuleExtractor
from radline.domain.errors import StepError
from radline.graphs.cache import Cache
from radline.graphs.timeline import extraction_key, timeline_graph
from radline.service.methods import Models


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
    assert [extraction_key(method, report) in cache.added for report in history] == [True, False, True]


def test_the_graph_named_in_langgraph_json_runs_on_plain_json():
    path, name = json.loads((ROOT / "langgraph.json").read_text())["graphs"]["timeline"].split(":")
    graph = getattr(import_module(path.removeprefix("./src/").removesuffix(".py").replace("/", ".")), name)()
    state = {"reports": [report.model_dump(mode="json") for report in reports("5 mm RUL nodule.")]}
    assert graph.invoke(state)["timeline"].groups[0].name == "right upper lobe nodule"
