"""QRad's loop on any model that can see: it plans questions, then answers each, seeing the pairs before."""

from collections.abc import Sequence
from typing import Protocol

from radline.domain.errors import StepError
from radline.domain.images import ImageReading, Pair
from radline.imaging.interface import Image, ImageRequest
from radline.imaging.labels.comparisons import NEEDS_TWO, asks_for_change
from radline.imaging.labels.composing import spoken
from radline.imaging.labels.ct_rate import LABELS
from radline.imaging.labels.sentences import CHEXPERT_CLASSES, without_particulars, without_sizes
from radline.nlp.text.sentences import split_sentences

MOST_PLANNED = 12
_CLASSES = {"cxr": CHEXPERT_CLASSES[1:], "ct": LABELS}
_UNCALIBRATED = "The probabilities are the model's own, and are uncalibrated."
_WHAT_CHANGED = "What has changed?"
_LONGEST_BARE_ANSWER = 2


class View(Protocol):
    """A model that is looking at one image."""

    def plan(self, indication: str) -> list[str]: ...

    def answer(self, so_far: str, question: str) -> str: ...

    def judge(self, finding: str) -> float | bool:
        """The probability of yes against no, or the verdict of a model that gives none."""

    def compare(self, prior: Image, question: str) -> str: ...


def read(request: ImageRequest, view: View, name: str, classifies_drafts: bool) -> ImageReading:
    reading = ImageReading(trained_on=f"data unknown to Radline: {name} is a published model")
    if request.task != "classify":
        reading = _compared(request, view, _written(request, view, reading))
    if request.task == "classify" or (request.task == "report" and classifies_drafts):
        reading = _classified(request, view, reading)
    return reading


def _written(request: ImageRequest, view: View, reading: ImageReading) -> ImageReading:
    indication = f"Indication: {request.indication}\n" if request.indication else ""
    plan = request.questions or view.plan(indication)[:MOST_PLANNED]
    pairs: list[Pair] = []
    for question in dict.fromkeys([*plan, *request.extra_questions]):
        if not asks_for_change(question):
            so_far = indication + "".join(f"{pair.question} {pair.answer}\n" for pair in pairs)
            pairs.append(Pair(question=question, answer=without_sizes(view.answer(so_far, question).strip())))
    if request.task == "ask":
        return reading.model_copy(update={"answer": pairs[0].answer if pairs else NEEDS_TWO})
    return reading.model_copy(
        update={"report": _as_report(pairs) if pairs else NEEDS_TWO, "pairs": tuple(pairs)}
    )


def _as_report(pairs: Sequence[Pair]) -> str:
    """Each sentence once. A bare "No." says nothing without its question, so it keeps it."""
    parts = []
    for pair in pairs:
        sentences = [pair.answer[one.start : one.end] for one in split_sentences(pair.answer)]
        if len(pair.answer.split()) <= _LONGEST_BARE_ANSWER:
            sentences = [f"{pair.question} {sentence}" for sentence in sentences]
        parts += [sentence if sentence[-1] in "?!" else f"{sentence}." for sentence in sentences]
    return " ".join(dict.fromkeys(parts))


def _compared(request: ImageRequest, view: View, reading: ImageReading) -> ImageReading:
    """The draft is written from one image, so that nothing of the prior can slip into it."""
    asked = list(filter(asks_for_change, (*request.questions, *request.extra_questions)))
    if request.prior is None or request.image.kind == "ct":  # two scans' slices do not line up
        unanswered = [f'"{question}": {NEEDS_TWO}' for question in asked if request.task == "report"]
        return _with_warnings(reading, *unanswered)
    if request.task == "ask" and not asked:
        return reading
    try:
        change = " ".join(view.compare(request.prior, question) for question in asked or [_WHAT_CHANGED])
    except StepError:  # many servers take one image a request
        return _with_warnings(reading, "The model could not look at the earlier image beside this one.")
    return reading.model_copy(update={"change": without_particulars(change).strip() or None})


def _classified(request: ImageRequest, view: View, reading: ImageReading) -> ImageReading:
    judged = {name: view.judge(spoken(name)) for name in _CLASSES[request.image.kind]}
    if any(isinstance(one, bool) for one in judged.values()):
        verdicts = {name: one >= 0.5 for name, one in judged.items()}
        return _with_warnings(reading, "The server gives no probabilities.").model_copy(
            update={"verdicts": verdicts}
        )
    return _with_warnings(reading, _UNCALIBRATED).model_copy(update={"probabilities": judged})


def _with_warnings(reading: ImageReading, *warnings: str) -> ImageReading:
    return reading.model_copy(update={"warnings": (*reading.warnings, *warnings)})
