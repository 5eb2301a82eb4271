"""The batches and the loss of QRad's two stages: whole reports, then plans and answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from radline.domain.images import Pair
from radline.imaging.encoder import Encoder
from radline.imaging.qrad.decoder import Decoder
from radline.imaging.qrad.examples import Example, as_text
from radline.imaging.qrad.leads import lead
from radline.imaging.qrad.questions import CLASS_TEMPLATES, class_question, tidy
from radline.imaging.qrad.sequences import IGNORED, Layout, Packed, asking, pack, preface
from radline.imaging.qrad.words import NO, YES, Words

Item = TypeVar("Item")
CLASS_SHARE = 0.4
"""Class questions to report questions, 4 to 6. Weighting the loss gives that mix and uses every label."""
_MOST_CLASSES, _MOST_OWN_QUESTIONS = 24, 16


@dataclass
class Lessons:
    words: Words
    classes: Sequence[str]
    asks_classes: bool
    is_led: bool

    def caption(self, example: Example, random: Random) -> Layout:
        layout, pairs = self._opened(example), example.pairs(self.classes, random)
        return layout.write(self.words.encode(as_text(pairs))) if pairs else layout

    def plan_and_answers(self, example: Example, random: Random) -> tuple[Layout, Layout]:
        plan, answers = self._opened(example), self._opened(example)
        if pairs := example.pairs(self.classes, random):
            plan.write([token for pair in pairs for token in asking(self.words, tidy(pair.question))])
            led = self.classes if self.is_led and example.labels is not None else ()
            answers.converse(
                [Pair(question=tidy(pair.question), answer=pair.answer) for pair in pairs],
                lambda question: lead(question, led, example.labels or ()),
            )
        for pair in _some(example.case.pairs, _MOST_OWN_QUESTIONS, random):
            answers.converse([own_pair(pair)])
        if self.asks_classes and example.labels is not None:
            for number, name in _some(list(enumerate(self.classes)), _MOST_CLASSES, random):
                answers.classify(
                    class_question(name, random.choice(CLASS_TEMPLATES)), number, name in example.labels
                )
        return plan, answers

    def _opened(self, example: Example) -> Layout:
        return Layout(self.words).open(preface(self.words, example.case.indication, example.context))


def own_pair(pair: Pair) -> Pair:
    """A manifest's own question, with "yes" and "Yes" as one answer."""
    return Pair(question=tidy(pair.question), answer=pair.answer[0].upper() + pair.answer[1:])


def _some(items: Sequence[Item], most: int, random: Random) -> Sequence[Item]:
    return items if len(items) <= most else random.sample(items, most)


class Learner(nn.Module):
    """A batch is its images, as features unless the encoder learns, then a sequence for each decoder."""

    def __init__(self, decoders: Sequence[Decoder], encoder: Encoder | None = None) -> None:
        super().__init__()
        self.decoders, self.encoder = nn.ModuleList(decoders), encoder

    def forward(self, batch: tuple[Tensor, list[Packed]]) -> Tensor:
        images, packs = batch
        features = self.encoder(images) if self.encoder else images
        return torch.stack([_loss(d, features, p) for d, p in zip(self.decoders, packs, strict=True)]).sum()


def collated(images: Sequence[Tensor], layouts: Sequence[Sequence[Layout]]) -> tuple[Tensor, list[Packed]]:
    return torch.stack(list(images)), [pack(column) for column in zip(*layouts, strict=True)]


def _loss(decoder: Any, features: Tensor, packed: Packed) -> Tensor:
    states = decoder(decoder.see(features), packed.ids, packed.positions, packed.visible)
    is_learned = packed.targets != IGNORED
    targets = packed.targets[is_learned]
    losses = functional.cross_entropy(decoder.head(states[is_learned]).float(), targets, reduction="none")
    is_class = (targets == YES) | (targets == NO)
    of_classes, of_text = (losses[kind].sum() / kind.sum().clamp(min=1) for kind in (is_class, ~is_class))
    return CLASS_SHARE * of_classes + (1 - CLASS_SHARE) * of_text
