"""Checks what a program passes to a public function, by that function's own annotations."""

import datetime
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from radline.domain.errors import InputError

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def checked_arguments(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """A date may be ISO text or a datetime, a model a dict, and a list of one just that one.

    What cannot be converted is an `InputError` that names the argument.
    """
    signature = inspect.signature(function)

    @cache
    def converter(name: str) -> Callable[[object], object]:
        return _converter(signature.parameters[name])

    @wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            if value is not signature.parameters[name].default:
                bound.arguments[name] = converter(name)(value)
        return function(*bound.args, **bound.kwargs)

    return call


def refuse_unknown(given: Iterable[str], known: Iterable[str], noun: str = "argument") -> None:
    """A misspelt or unsupported name would otherwise be dropped, and the call would seem to obey it."""
    names = list(known)
    if unknown := [name for name in given if name not in names]:
        choice = f"use {', '.join(names)}" if names else "this takes none"
        raise InputError(f"There is no {noun} {unknown[0]!r:.80}; {choice}.")


def _converter(parameter: inspect.Parameter) -> Callable[[object], object]:
    kind = parameter.annotation
    is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    if is_variadic or isinstance(kind, str) or parameter.name in ("llm", "checkpointer"):
        return lambda value: value  # these have checks of their own
    adapter: TypeAdapter[Any] = TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]
    kinds = [get_origin(one) or one for one in (kind, *get_args(kind))]

    def convert(value: object) -> object:
        if isinstance(value, str | Path) and (Iterable in kinds or Sequence in kinds):
            value = [value]
        elif isinstance(value, datetime.datetime) and datetime.date in kinds:
            value = value.date()
        if not adapter.pydantic_complete:  # an image, whose array type is not imported until it is read
            return value
        try:
            (converted,) = adapter.validate_python((value,))
            return list(converted) if isinstance(converted, Iterator) else converted
        except ValidationError as error:
            fault = error.errors()[0]
        field = [
            part for part in fault["loc"] if isinstance(part, str) and part.islower() and part.isidentifier()
        ]
        reason = fault["msg"]
        if fault["type"] == "literal_error":
            reason = "choose from " + fault["ctx"]["expected"].replace("'", "")
        raise InputError(f"{'.'.join([parameter.name, *field])}: {reason}.")

    return convert
