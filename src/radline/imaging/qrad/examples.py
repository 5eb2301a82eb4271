"""Turns a manifest's cases into what QRad learns from: pairs and classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from radline.domain.images import Pair
from radline.imaging.labels.composing import compose
from radline.imaging.labels.sentences import NO_FINDING, chexpert_labels
from radline.imaging.manifest import Case, classes_of


@dataclass
class Example:
    case: Case
    labels: frozenset[str] | None
    written: list[Pair]
    """The questions and answers cut from its report; empty if it has none."""
    context: str = ""

    @property
    def is_composed(self) -> bool:
        return not self.written and self.labels is not None

    def pairs(self, classes: Sequence[str], random: Random | None = None) -> list[Pair]:
        """With no `random`, a composed report is the same each time, as a reference must be."""
        if self.written or self.labels is None:
            return self.written
        return compose(self.labels, classes, random or Random(self.case.image.name))


def as_text(pairs: Sequence[Pair]) -> str:
    return " ".join(pair.answer for pair in pairs)


def make_examples(cases: Sequence[Case], pairs: Sequence[list[Pair]]) -> list[Example]:
    """`pairs` are each case's report, converted."""
    has_own_classes = bool(classes_of(cases))
    return [
        Example(case, _labels(case, has_own_classes), written)
        for case, written in zip(cases, pairs, strict=True)
    ]


def classes_in(examples: Sequence[Example]) -> list[str]:
    """The labels that at least one image has. For any other, a probability would mean nothing."""
    return sorted({label for example in examples for label in example.labels or ()})


def _labels(case: Case, has_own_classes: bool) -> frozenset[str] | None:
    """The manifest's labels, or else CheXpert's, with the uncertain as positive: the paper's best choice."""
    if not case.report or (has_own_classes and case.labels is not None):
        return case.labels
    read = chexpert_labels(case.report)
    if has_own_classes:
        return frozenset() if NO_FINDING in read else None
    return frozenset(read)
