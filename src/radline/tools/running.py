"""The one way to any image model: what it is told of the patient, and what is kept of what it writes."""

import datetime
from collections.abc import Sequence
from dataclasses import replace

from radline.domain.errors import InputError, ModelUnavailableError
from radline.domain.images import ImageReading, ImageResult, Pair
from radline.domain.limits import MAX_QUESTION_CHARACTERS, MAX_QUESTIONS
from radline.domain.timelines import Timeline
from radline.imaging.interface import Image, ImageModel, ImageRequest
from radline.imaging.labels.comparisons import NEEDS_TWO, asks_for_change, without_comparison
from radline.models.masking import without
from radline.tools.earlier import Earlier

_FIELDS_WANTED = {"report": ("report",), "ask": ("answer",), "classify": ("probabilities", "verdicts")}
_TASK_IN_WORDS = {"report": "draft reports", "ask": "answer questions", "classify": "classify"}
_SCRUBBED = "The model's words on an earlier exam were removed, since it wrote them from this image alone."
_NOTHING_LEFT = "The model said nothing of this image itself."
_UNDATED = "The image has no date, so it is taken as today's. If it is older, give its date."
_ANOTHERS = "The image's header has another patient id."


def run_model(
    model: ImageModel, requests: Sequence[ImageRequest], timeline: Timeline | None
) -> list[ImageResult]:
    for request in requests:
        _check(request)
    if timeline:
        requests = [_knowing(request, timeline) for request in requests]
    results = []
    for request, reading in zip(requests, model(requests) if requests else [], strict=True):
        if not any(getattr(reading, name) for name in _FIELDS_WANTED[request.task]):
            raise ModelUnavailableError(f"This model does not {_TASK_IN_WORDS[request.task]}.")
        image, reading = request.image, _of_this_image(request, reading)
        warnings, comparison = [*image.warnings, *reading.warnings], None
        if timeline and request.task == "report":
            comparison = _earlier(timeline, image).comparison(reading)
            warnings += [] if image.date else [_UNDATED]
            warnings += [] if image.patient_id in (None, timeline.patient_id) else [_ANOTHERS]
        results.append(
            ImageResult(
                **{**dict(reading), "warnings": tuple(warnings)},
                image=image.name,
                date=image.date,
                question=request.questions[0] if request.task == "ask" else None,
                comparison=comparison,
            )
        )
    return results


def _earlier(timeline: Timeline, image: Image) -> Earlier:
    return Earlier(timeline, image.kind, image.date or datetime.date.today())


def _knowing(request: ImageRequest, timeline: Timeline) -> ImageRequest:
    def masked(words: str) -> str:
        return without(timeline.details, words)

    image, earlier = request.image, _earlier(timeline, request.image)
    return replace(
        request,
        image=replace(image, other_id=image.other_id or timeline.patient_id),
        indication=masked(request.indication),
        questions=tuple(map(masked, request.questions)),
        extra_questions=tuple(map(masked, request.extra_questions)),
        timeline=earlier.timeline(),
        prior_findings=earlier.prior_findings(),
    )


def _of_this_image(request: ImageRequest, reading: ImageReading) -> ImageReading:
    """A model that has seen an earlier image says what changed in `change`, which is left alone."""

    if request.task == "ask" and asks_for_change(request.questions[0]):  # even a bare "yes" would compare
        return reading.model_copy(update={"answer": NEEDS_TWO, "probabilities": None})

    def kept(text: str | None) -> str | None:
        return text and (without_comparison(text) or _NOTHING_LEFT)

    fields = {"report": kept(reading.report), "answer": kept(reading.answer)}
    was_scrubbed = (reading.report, reading.answer) != tuple(fields.values())
    pairs = reading.pairs and tuple(
        Pair(question=p.question, answer=kept(p.answer) or "") for p in reading.pairs
    )
    warnings = (*reading.warnings, _SCRUBBED) if was_scrubbed else reading.warnings
    return reading.model_copy(update={**fields, "pairs": pairs, "warnings": warnings})


def _check(request: ImageRequest) -> None:
    questions = (*request.questions, *request.extra_questions)
    if len(questions) > MAX_QUESTIONS:
        raise InputError(f"A report may have {MAX_QUESTIONS} questions at most.")
    if max(map(len, (request.indication, *questions))) > MAX_QUESTION_CHARACTERS:
        raise InputError(
            f"A question or an indication may have {MAX_QUESTION_CHARACTERS:,} characters at most."
        )
    if not all(map(str.strip, questions)):
        raise InputError("A question is empty.")
    if prior := request.prior:
        image = request.image
        if prior.date and image.date and prior.date > image.date:
            raise InputError(f"{prior.name} was taken after {image.name}, so it is not its prior.")
        if prior.patient_id and image.patient_id and {*prior.patient_ids}.isdisjoint(image.patient_ids):
            raise InputError(f"The headers of {prior.name} and {image.name} name different patients.")
