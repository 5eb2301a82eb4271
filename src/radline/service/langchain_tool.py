"""One of Radline's tools, as LangChain takes it."""

import inspect
from collections.abc import Callable
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool, ToolException, create_schema_from_function

from radline.domain.arguments import checked_arguments, refuse_unknown
from radline.domain.errors import InputError
from radline.domain.settings import Settings
from radline.models.tracing import refuse_if_traced
from radline.service.toolkit import Result, with_errors_as


class _Tool(StructuredTool):
    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        """An agent's call gets a message, even of a fault. A program's would get the fault as bare text."""
        result = super().invoke(input, config, **kwargs)
        if isinstance(result, str):
            raise InputError(result)
        return result


def as_langchain_tool(function: Callable[..., Result], settings: Settings) -> StructuredTool:
    """The arguments are checked here, since LangChain's own check drops those that it does not know."""
    parameters, checked = inspect.signature(function).parameters, checked_arguments(function)

    def run(**arguments: Any) -> Result:
        refuse_unknown(arguments, parameters)
        if missing := [n for n, one in parameters.items() if one.default is one.empty and n not in arguments]:
            raise InputError(f"{function.__name__} needs {' and '.join(missing)}.")
        return checked(**arguments)

    def call(**arguments: Any) -> Result:
        refuse_if_traced(settings)
        return with_errors_as(ToolException, run)(**arguments)

    schema: Any = create_schema_from_function(function.__name__, function)
    return _Tool(
        name=function.__name__,
        description=function.__doc__ or "",
        args_schema=schema.model_json_schema(),
        func=call,
        handle_tool_error=True,
    )
