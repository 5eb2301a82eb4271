"""A trained QRad model: it plans and answers, classifies, and finds similar training images."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import torch
from safetensors.torch import load_model
from torch import Tensor, nn

from radline.domain.images import ImageReading, Pair, Precedent
from radline.domain.limits import MAX_QUESTIONS
from radline.domain.reports import Frozen
from radline.imaging.encoder import Encoder, Preprocessing
from radline.imaging.folder import ENCODER, WEIGHTS, Card
from radline.imaging.interface import Image, ImageRequest
from radline.imaging.labels.composing import question_for, spoken
from radline.imaging.labels.sentences import NO_FINDING, without_sizes
from radline.imaging.precedents import Precedents
from radline.imaging.qrad.decoder import Decoder, Shape
from radline.imaging.qrad.examples import as_text
from radline.imaging.qrad.generation import Writer
from radline.imaging.qrad.leads import asks_about, lead
from radline.imaging.qrad.probe import Probe
from radline.imaging.qrad.questions import Repertoire, class_asked, class_question, tidy
from radline.imaging.qrad.sequences import IGNORED, Layout, Packed, asking, pack, preface
from radline.imaging.qrad.words import NO, YES, Words
from radline.imaging.runtime import best_device

UNTRAINED = "The model was not trained on such a question."


class Config(Frozen):
    optics: Preprocessing
    shape: Shape
    classes: tuple[str, ...]
    repertoire: Repertoire
    writes: Literal["plan", "caption"] | None
    """None for a model that saw no report."""
    reads_precedent: bool
    probe_share: float = 0
    """How much of a class's logit is the linear probe's. The rest is the answer generator's."""
    temperature: float = 1
    threshold: float | None = None
    """From this probability up a class is flagged. None where the classes do not lead the draft."""


class Generators(nn.Module):
    def __init__(self, planner: Decoder, answerer: Decoder) -> None:
        super().__init__()
        self.planner, self.answerer = planner, answerer
        planner.gate = answerer.gate  # shared, since only the answerer's class questions train it


def class_questions(words: Words, classes: Sequence[str]) -> Packed:
    layout = Layout(words)
    for number, name in enumerate(classes):
        layout.classify(class_question(name), number)
    return pack([layout])


def class_logits(answerer: Decoder, questions: Packed, features: Tensor) -> Tensor:
    """The logit of yes minus that of no, for each image and class. Its sigmoid is their softmax."""
    ids, positions, visible, targets = (part.to(features.device) for part in questions)
    states = answerer(answerer.see(features), ids.expand(len(features), -1), positions, visible)
    logits: Tensor = answerer.head(states[:, targets[0] != IGNORED]).float()
    return logits[..., YES] - logits[..., NO]


def retrieval_vector(decoder: Decoder, features: Tensor) -> Tensor:
    """The vector by which an image is retrieved."""
    standard: Tensor = decoder.standardise(features)
    return standard.mean(dim=-2).float().cpu()


class QRad:
    def __init__(self, folder: Path, card: Card) -> None:
        self.folder, self.card, self.config = folder, card, Config.model_validate(card.config)
        self.device, self.words = best_device(), Words.load(folder)
        self.encoder = Encoder(folder / ENCODER, self.config.optics).to(self.device)
        self.generators = Generators(Decoder(self.config.shape), Decoder(self.config.shape))
        load_model(self.generators, folder / WEIGHTS)
        self.generators.to(self.device).eval()
        self.probe = Probe.load(folder).to(self.device) if self.config.probe_share else None

    @torch.inference_mode()
    def __call__(self, requests: Sequence[ImageRequest]) -> list[ImageReading]:
        """Each image is encoded once, however many requests and questions it has."""
        images = list(dict.fromkeys(request.image for request in requests))
        pixels = torch.stack([self.encoder.resized(image.pixels) for image in images])
        features = self.encoder(pixels.to(self.device))
        seen = dict(zip(images, zip(features, self._probabilities(features), strict=True), strict=True))
        return [self._read(request, *seen[request.image]) for request in requests]

    def _read(self, request: ImageRequest, features: Tensor, probabilities: dict[str, float]) -> ImageReading:
        reading = ImageReading(trained_on=self.card.trained_on, probabilities=probabilities or None)
        if request.task == "classify" or (request.task == "report" and not self.config.writes):
            return reading
        if request.task == "ask" and (name := class_asked(request.questions[0], self.config.classes)):
            chance = probabilities[name]
            verdict = (
                "Yes" if chance >= 0.5 else "Possibly" if chance >= (self.config.threshold or 0.5) else "No"
            )
            answer = f"{verdict}. The probability of {spoken(name)} is {chance:.2f}."
            return reading.model_copy(update={"answer": answer, "probabilities": {name: chance}})
        count = max(request.precedents, 1) if self.config.reads_precedent else request.precedents
        similar = self._similar(request.image, features, count) if count > 0 else []
        context = similar[0].text if similar and self.config.reads_precedent else ""
        fields = self._generate(
            request, features, preface(self.words, request.indication, context), probabilities
        )
        return reading.model_copy(update={**fields, "precedents": tuple(similar) or None})

    def _generate(
        self, request: ImageRequest, features: Tensor, opening: list[int], chances: dict[str, float]
    ) -> dict[str, object]:
        if self.config.writes == "caption":
            caption = self.words.decode(Writer(self.generators.planner, features, opening).write()[0])
            return {"report": without_sizes(caption)} if request.task == "report" else {}
        nearest = {
            q: self.config.repertoire.nearest(q) for q in (*request.questions, *request.extra_questions)
        }
        led = self.config.classes if self.config.threshold else ()
        flagged = [
            name for name in led if name != NO_FINDING and chances[name] >= (self.config.threshold or 1)
        ]
        plan = [] if request.questions else self._plan(features, opening, flagged)
        writer = Writer(self.generators.answerer, features, opening)
        pairs = [
            Pair(
                question=q,
                answer=without_sizes(
                    self.words.decode(writer.write(asking(self.words, q, lead(q, led, flagged)))[0])
                ),
            )
            for q in dict.fromkeys([*plan, *(known for found in nearest.values() for known in found)])
        ]
        warnings = tuple(
            f'"{asked}" was put as "{" ".join(known)}"' if known else f'"{asked}": {UNTRAINED}'
            for asked, known in nearest.items()
            if known != [tidy(asked)]
        )
        if request.task == "ask":
            return {
                "answer": as_text(pairs) or UNTRAINED,
                "probabilities": None,
                "warnings": warnings if pairs else (),
            }
        return {"report": as_text(pairs) or UNTRAINED, "pairs": tuple(pairs), "warnings": warnings}

    def _plan(self, features: Tensor, opening: list[int], flagged: Sequence[str]) -> list[str]:
        writer, plan = Writer(self.generators.planner, features, opening), []
        for _ in range(MAX_QUESTIONS):
            tokens, goes_on = writer.write(may_pause=True)
            if tokens:
                plan.append(self.words.decode(tokens))
            if not goes_on:
                break
        unasked = (name for name in flagged if not any(asks_about(question, name) for question in plan))
        return [
            *plan,
            *(known for name in unasked for known in self.config.repertoire.nearest(question_for(name))),
        ]

    @cached_property
    def _class_questions(self) -> Packed:
        return class_questions(self.words, self.config.classes)

    def _probabilities(self, features: Tensor) -> list[dict[str, float]]:
        if not self.config.classes:
            return [{} for _ in features]
        logits = class_logits(self.generators.answerer, self._class_questions, features)
        if self.probe:
            logits = logits.lerp(
                self.probe(self.generators.answerer.standardise(features)), self.config.probe_share
            )
        rows = (logits / self.config.temperature).sigmoid().tolist()
        return [dict(zip(self.config.classes, row, strict=True)) for row in rows]

    def _similar(self, image: Image, features: Tensor, count: int) -> list[Precedent]:
        precedents = Precedents.load(self.folder)
        patient = [self.card.pseudonym(one) for one in image.patient_ids]
        found = precedents.nearest(
            0, retrieval_vector(self.generators.answerer, features).numpy(), count, patient
        )
        return [precedents.shown(position, 0, cosine) for position, cosine in zip(*found, strict=True)]
