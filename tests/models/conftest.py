import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import BaseModel

from radline import Settings
from radline.models.llm import Llm


class Words(BaseModel):
    words: list[str]


class Asker:
    """Puts one small question to the configured model, so that a test of servers needs no pipeline."""

    right = json.dumps({"words": ["nodule"]})

    def __init__(self, settings=None):
        settings = settings or Settings()
        self.llm = Llm(settings.llm, settings)

    def __call__(self, text="SECRET nodule"):
        return self.llm.ask([SystemMessage("List the words."), HumanMessage(text)], Words, 3).words

    def at_once(self, calls):
        with ThreadPoolExecutor(calls) as pool:
            return list(pool.map(self, map(str, range(calls))))


@pytest.fixture
def asker():
    return Asker
