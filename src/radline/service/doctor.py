"""Tries each configured model on a report that holds no patient's text."""

import datetime
from collections.abc import Iterator
from typing import NamedTuple

from radline.agents.timeline.extract import LlmExtractor
from radline.domain.errors import RadlineError, StepError
from radline.domain.reports import Report
from radline.domain.settings import BUILT_IN, Settings
from radline.models.e5 import E5
from radline.models.tracing import tracing
from radline.nlp.words.site import using_words
from radline.service.methods import E5_PREFIX, Models, step_models

_SAMPLE = Report(
    patient_id="-",
    report_id="-",
    date=datetime.date(2020, 1, 1),
    text="There is a 4 mm nodule in the lingula.",
)


class ModelCheck(NamedTuple):
    model: str
    passed: bool
    detail: str


def try_models(settings: Settings) -> Iterator[ModelCheck]:
    for spec in dict.fromkeys(step_models(settings)):
        try:
            with using_words(settings), tracing(settings):
                yield ModelCheck(spec, True, _try(spec, settings))
        except (RadlineError, StepError) as error:
            yield ModelCheck(spec, False, str(error))


def examine(settings: Settings) -> str | None:
    """Who leads, and why. A model that has not yet sat the whole exam sits it now."""
    with using_words(settings):
        return Models().trust(settings, stops_early=False).describe()


def _try(spec: str, settings: Settings) -> str:
    if spec == BUILT_IN:
        return "needs no model"
    if spec.startswith(E5_PREFIX):
        return f"embeds in {len(E5(spec.removeprefix(E5_PREFIX)).embed_query('nodule'))} dimensions"
    claims = LlmExtractor(Models().llm(spec, settings)).extract(_SAMPLE).claims
    found = any("lingula" in claim.quote for claim in claims)
    return f"answers, follows the schema, and {'finds' if found else 'does not quote'} the sample's nodule"
