"""Radline turns a patient's radiology reports into a timeline of findings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from radline.domain.answers import Answer
    from radline.domain.cohorts import Filter, Found
    from radline.domain.errors import RadlineError
    from radline.domain.images import ImageReading, ImageResult
    from radline.domain.programme import Cases, Programme
    from radline.domain.reports import Report
    from radline.domain.runs import Run
    from radline.domain.settings import Settings
    from radline.domain.timelines import Timeline
    from radline.domain.worklists import Letter, WorkFilter, Worklist
    from radline.imaging.interface import ImageRequest
    from radline.service.batch.run import run_timelines
    from radline.service.charts import load_timeline
    from radline.service.chat import ask
    from radline.service.chat_model import chat_agent
    from radline.service.find import find
    from radline.service.forget import forget_patient
    from radline.service.images.attachments import attach
    from radline.service.images.models import load_image_model
    from radline.service.letters import write_letter
    from radline.service.programme import programme, programme_patients
    from radline.service.review.actions import log_call, record_action, undo_logged
    from radline.service.tables import load_table
    from radline.service.timelines import build_timeline
    from radline.service.toolkit import langchain_tools
    from radline.service.worklist import worklist
    from radline.tools.images import ask_cxr, classify_cxr, draft_ct_report, draft_cxr_report

__all__ = [
    "Answer",
    "Cases",
    "Filter",
    "Found",
    "ImageReading",
    "ImageRequest",
    "ImageResult",
    "Letter",
    "Programme",
    "RadlineError",
    "Report",
    "Run",
    "Settings",
    "Timeline",
    "WorkFilter",
    "Worklist",
    "ask",
    "ask_cxr",
    "attach",
    "build_timeline",
    "chat_agent",
    "classify_cxr",
    "draft_ct_report",
    "draft_cxr_report",
    "find",
    "forget_patient",
    "langchain_tools",
    "load_image_model",
    "load_table",
    "load_timeline",
    "log_call",
    "programme",
    "programme_patients",
    "record_action",
    "run_timelines",
    "undo_logged",
    "worklist",
    "write_letter",
]

# Loaded on first use, so that `radline --help` does not wait for LangGraph.
_MODULES = {
    "ImageReading": "domain.images",
    "ImageResult": "domain.images",
    "ImageRequest": "imaging.interface",
    "attach": "service.images.attachments",
    "load_image_model": "service.images.models",
    "ask_cxr": "tools.images",
    "classify_cxr": "tools.images",
    "draft_ct_report": "tools.images",
    "draft_cxr_report": "tools.images",
    "Answer": "domain.answers",
    "Worklist": "domain.worklists",
    "WorkFilter": "domain.worklists",
    "Letter": "domain.worklists",
    "write_letter": "service.letters",
    "log_call": "service.review.actions",
    "record_action": "service.review.actions",
    "undo_logged": "service.review.actions",
    "Filter": "domain.cohorts",
    "Found": "domain.cohorts",
    "find": "service.find",
    "Cases": "domain.programme",
    "Programme": "domain.programme",
    "programme": "service.programme",
    "programme_patients": "service.programme",
    "ask": "service.chat",
    "chat_agent": "service.chat_model",
    "langchain_tools": "service.toolkit",
    "worklist": "service.worklist",
    "RadlineError": "domain.errors",
    "Report": "domain.reports",
    "Run": "domain.runs",
    "Settings": "domain.settings",
    "Timeline": "domain.timelines",
    "build_timeline": "service.timelines",
    "forget_patient": "service.forget",
    "load_table": "service.tables",
    "load_timeline": "service.charts",
    "run_timelines": "service.batch.run",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'radline' has no attribute {name!r}")
    return getattr(import_module(f"radline.{_MODULES[name]}"), name)
