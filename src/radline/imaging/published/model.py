"""A published image-text model, run in this process: `hf:OWNER/NAME`, or a folder of one."""

import re
import threading
from collections.abc import Sequence
from pathlib import Path

import torch

from radline.domain.errors import StepError
from radline.domain.images import IMAGE_NAMES, ImageReading
from radline.imaging.interface import PUBLISHED, Image, ImageRequest
from radline.imaging.labels.comparisons import asks_for_change
from radline.imaging.labels.topics import gives_answer_away, question_on, topics_of
from radline.imaging.pictures import SLICES, planes
from radline.imaging.published import loop
from radline.imaging.published.network import Network, Prompt
from radline.prompts import prompt

_ROUTINE = ("the lungs", "the pleura", "the heart", "the mediastinum", "the bones")
_QUESTION = re.compile(r"[A-Z][^\n.?:*]{5,160}\?")
_LAST_FULL_STOP = re.compile(r".*[.!?](?=\s|$)", re.DOTALL)
_MARKDOWN = re.compile(r"\*+|^\s*(?:#+|-|\d+\.) ", re.MULTILINE)
_PLAN_TOKENS, _ANSWER_TOKENS = 128, 80
_SHOWN = {"cxr": "This is a chest X-ray.", "ct": "These are axial slices of one chest CT, from head to foot."}
_SOME_SLICES = f"The model saw {SLICES} slices of the scan, so it may have passed over a lesion."
_SMALL = "The model has only {:,.0f} million parameters. One so small shows that Radline runs, and no more."
_FEWEST_PARAMETERS = 1e9


class Published:
    def __init__(self, name: str) -> None:
        source = name.removeprefix(PUBLISHED)
        folder = Path(source).expanduser()
        is_local = bool(source) and folder.is_dir()
        self.name = folder.resolve().name if is_local else source
        self.network = Network(str(folder) if is_local else source)
        self._lock = threading.Lock()  # the workspace calls from several threads

    @torch.inference_mode()
    def __call__(self, requests: Sequence[ImageRequest]) -> list[ImageReading]:
        """Neighbouring requests on one image share its encoding."""
        readings, view = [], None
        with self._lock:
            for request in requests:
                view = view if view and view.image is request.image else _View(self.network, request.image)
                readings.append(self._read(request, view))
        return readings

    def _read(self, request: ImageRequest, view: "_View") -> ImageReading:
        try:
            reading = loop.read(request, view, self.name, classifies_drafts=True)
        except torch.OutOfMemoryError:
            raise StepError(f"{self.name} ran out of memory on {self.network.device}") from None
        parameters = self.network.model.num_parameters()
        notes = {
            _SOME_SLICES: request.image.kind == "ct",
            _SMALL.format(parameters / 1e6): parameters < _FEWEST_PARAMETERS,
        }
        warnings = (*reading.warnings, *(note for note, holds in notes.items() if holds))
        return reading.model_copy(update={"warnings": warnings})


class _View:
    def __init__(self, network: Network, image: Image) -> None:
        self._network, self.image = network, image
        self._prompt = Prompt(network, planes(image), _SHOWN[image.kind])

    def plan(self, indication: str) -> list[str]:
        """The routine questions, and then the model's own, one for each further topic."""
        reply, _ = self._prompt.write(indication + prompt("published_plan"), _PLAN_TOKENS)
        plan = {topic: question_on([topic]) for topic in _ROUTINE}
        for question in _QUESTION.findall(reply):
            topics = topics_of(question)
            if topics and not gives_answer_away(question) and not asks_for_change(question):
                plan.setdefault(topics[0], question)
        return list(plan.values())

    def answer(self, so_far: str, question: str) -> str:
        return _said(self._prompt, f"{so_far}{prompt('published_answer')}\n{question}")

    def judge(self, finding: str) -> float:
        return self._prompt.chance_of_yes(
            f"Does this {IMAGE_NAMES[self.image.kind]} show {finding}? Answer yes or no."
        )

    def compare(self, prior: Image, question: str) -> str:
        return _said(
            Prompt(self._network, [*planes(prior), *planes(self.image)], prompt("cxr_change")), question
        )


def _said(begun: Prompt, words: str) -> str:
    """Plain sentences. One that was cut short is left out, since its denial may have been to come."""
    reply, has_ended = begun.write(words, _ANSWER_TOKENS)
    reply = _MARKDOWN.sub("", reply)
    if not has_ended:
        reply = whole[0] if (whole := _LAST_FULL_STOP.match(reply)) else ""
    return " ".join(reply.split()) or "No answer."
