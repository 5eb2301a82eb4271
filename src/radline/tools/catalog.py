"""The one list of tools, which chat, LangChain and MCP each bind to patients in their own way."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, get_args

from pydantic import Field

from radline.domain.answers import Statement
from radline.domain.images import ImageResult
from radline.tools import images as image_tools
from radline.tools.attached import AttachedImages, ImageTool
from radline.tools.history import HistoryTools

_OF_THE_HISTORY: tuple[Callable[..., list[Statement]], ...] = (
    HistoryTools.list_findings,
    HistoryTools.list_exams,
    HistoryTools.follow_finding,
    HistoryTools.compute_growth,
    HistoryTools.compute_interval,
    HistoryTools.compare_exams,
    HistoryTools.assess_response,
    HistoryTools.list_recommendations,
    HistoryTools.check_guidelines,
    HistoryTools.read_report,
    HistoryTools.search_reports,
)
_IMAGE = Annotated[str, Field(description="The attached image's file name or date; the latest by default")]


class Patient(NamedTuple):
    history: HistoryTools
    images: AttachedImages


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: tuple[inspect.Parameter, ...]
    run: Callable[..., list[Statement] | ImageResult]
    """Takes a `Patient`, and then the parameters."""

    def as_function(self, body: Callable[..., Any], returns: object, **leading: object) -> Callable[..., Any]:
        """`body` under this tool's name and signature, which libraries read. `leading` adds parameters."""

        def function(**arguments: Any) -> Any:
            return body(**arguments)

        parameters = [*(parameter(name, kind) for name, kind in leading.items()), *self.parameters]
        function.__name__, function.__doc__ = self.name, self.description
        function.__annotations__ = {one.name: one.annotation for one in parameters} | {"return": returns}
        function.__dict__["__signature__"] = inspect.Signature(parameters, return_annotation=returns)
        return function


def parameter(name: str, kind: object, default: object = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=default)


def _description(function: object) -> str:
    """The first paragraph of its docstring. The rest is for programmers."""
    return " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())


def _history_tool(method: Callable[..., list[Statement]]) -> Tool:
    _, *own = inspect.signature(method).parameters.values()
    parameters = tuple(parameter(one.name, one.annotation, one.default) for one in own)
    return Tool(
        method.__name__,
        _description(method),
        parameters,
        lambda patient, **arguments: method(patient.history, **arguments),
    )


def _image_tool(name: ImageTool) -> Tool:
    def run(patient: Patient, image: str = "", question: str = "") -> ImageResult:
        return patient.images.call(name, f"{question} {image}".strip())

    asked = (parameter("question", str),) if name == "ask_cxr" else ()
    return Tool(name, _description(getattr(image_tools, name)), (*asked, parameter("image", _IMAGE, "")), run)


TOOLS = (*map(_history_tool, _OF_THE_HISTORY), *map(_image_tool, get_args(ImageTool)))
