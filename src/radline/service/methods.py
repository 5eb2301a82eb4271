"""Turns settings into the steps that the graph runs."""

from radline.agents.builtin import BuiltIn
from radline.agents.method import Method
from radline.domain.settings import Settings


def choose_method(settings: Settings) -> Method:
    engine = BuiltIn()
    return Method(extractor=engine, checker=engine, namer=engine, assigner=engine)
