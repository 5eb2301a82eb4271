"""The tools for anyone's agent: plain functions that take a patient's id, for LangChain and for MCP."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Field

from radline.domain.arguments import checked_arguments
from radline.domain.cohorts import Filter
from radline.domain.documents import Details
from radline.domain.errors import RadlineError, StepError
from radline.domain.settings import Settings
from radline.history.narrative import corrections_note
from radline.models.masking import masked_fields
from radline.nlp.words.site import using_words
from radline.service.find import find
from radline.service.images.attachments import lazy_models
from radline.service.patients import open_patient
from radline.service.stores import existing_store
from radline.tools.catalog import TOOLS, Patient, Tool
from radline.views.drafts import draft_statements

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

Result = dict[str, Any]
_PatientId = Annotated[str, Field(description="The patient's id, as the reports give it")]
_Offset = Annotated[int, Field(description="The patients to pass over, for a later page")]
_PAGE = 20
_NOTES = {"items": {"__all__": {"action": {"note"}}}}
"""What staff type about a call names people in ways that no mask finds."""


def tool_functions(settings: Settings, patient_id: str | None = None) -> list[Callable[..., Result]]:
    """They change nothing. With a `patient_id` they take none, and so can reach no other patient."""
    models = lazy_models(settings)

    def function_of(tool: Tool) -> Callable[..., Result]:
        def call(**arguments: Any) -> Result:
            with using_words(settings):
                (history, images), notices = open_patient(
                    patient_id or arguments.pop("patient_id"), None, settings, models
                )
                found = tool.run(Patient(history, replace(images, keep_draft=lambda *_: None)), **arguments)
                timeline = history.chart.timeline
                statements = found if isinstance(found, list) else draft_statements(found)
                result = {
                    "statements": list(map(_fields, statements)),
                    "notices": [*notices, *filter(None, [corrections_note(timeline)])],
                }
                return _for_a_model(result, timeline.details)

        return tool.as_function(call, Result, **({} if patient_id else {"patient_id": _PatientId}))

    def find_patients(filter: Filter, offset: _Offset = 0) -> Result:
        """The patients with a finding that meets every condition, and how many cannot be ruled out."""
        found = find(filter, settings, offset=offset, limit=_PAGE)
        with existing_store(settings) as store:
            patients = [
                _for_a_model(_fields(one, exclude=_NOTES), store.record(one.patient_id).details)
                for one in found.patients
            ]
        return _fields(found) | {"patients": patients}

    return [*map(function_of, TOOLS), *([] if patient_id else [find_patients])]


def _fields(found: BaseModel, exclude: Any = None) -> Result:
    return found.model_dump(mode="json", exclude_defaults=True, exclude=exclude)


def _for_a_model(result: Result, patient: Details | None) -> Result:
    """Masked as a prompt is, but for the ids that tools take. A report's id may be its file's name."""
    masked: Result = masked_fields(result, patient, lambda key: key not in ("patient_id", "finding_id"))
    return masked


def with_errors_as(kind: type[Exception], function: Callable[..., Result]) -> Callable[..., Result]:
    """Each library shows a model only the errors of its own class."""

    @wraps(function)
    def call(**arguments: Any) -> Result:
        try:
            return function(**arguments)
        except (RadlineError, StepError) as error:
            raise kind(str(error)) from None

    return call


@checked_arguments
def langchain_tools(patient_id: str | None = None, settings: Settings | None = None) -> "list[BaseTool]":
    """Radline's tools, for your own agent. Whatever model you give them to will read the reports.

    Args:
        patient_id: Binds them to one patient. Without it each takes a `patient_id`, and one finds patients.
        settings: The store. By default, that of the environment.

    Returns:
        Read-only tools. Each gives `statements`, with the `citations` that they rest on, and any `notices`.
        A fault is an error message for an agent, and a `RadlineError` for a program that calls a tool itself.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> tools = {tool.name: tool for tool in radline.langchain_tools()}
        >>> found = tools["list_findings"].invoke({"patient_id": "A01", "organ": "lung"})
        >>> any("nodule" in statement["text"] for statement in found["statements"])
        True
    """
    from radline.service.langchain_tool import as_langchain_tool  # LangChain is slow to load

    chosen = settings or Settings()
    return [as_langchain_tool(function, chosen) for function in tool_functions(chosen, patient_id)]
