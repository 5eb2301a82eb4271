"""Scores any X-ray model on a manifest's cases."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np

from radline.domain.runs import Progress, Result
from radline.imaging.interface import Image, ImageModel, ImageRequest
from radline.imaging.labels.composing import question_for, spoken
from radline.imaging.labels.sentences import CHEXPERT_CLASSES, CHEXPERT_FIVE, NO_FINDING, chexpert_labels
from radline.imaging.labels.topics import report_pairs
from radline.imaging.manifest import Manifest
from radline.imaging.qrad.examples import Example, as_text, classes_in, make_examples
from radline.imaging.readers.radiographs import read_frontal
from radline.imaging.trials import OWN, LabelSets, class_results, readable, result, shuffled
from radline.metrics.classification import Floats, best_constant, label_scores
from radline.metrics.text import text_scores

TextScorer = Callable[[Sequence[str], Sequence[str]], dict[str, float]]
_read_labels = lru_cache(maxsize=8192)(chexpert_labels)


@dataclass
class _Trial:
    example: Example
    reference: str
    probabilities: dict[str, float]
    drafts: dict[str, str]
    """Keyed by the source of the draft's questions: the model, a template or the oracle."""
    answers: list[tuple[str, str]]
    """For each of the manifest's questions, the expected answer and the model's."""


class CxrScores:
    """`compare` adds drafts from template questions and from the reference's own."""

    def __init__(self, model: ImageModel, manifest: Manifest, compare: bool, progress: Progress) -> None:
        examples = make_examples(manifest.cases, [report_pairs(case.report) for case in manifest.cases])
        self._model, self._compare, self._classes = model, compare, classes_in(examples)
        by_line = {example.case.line: example for example in examples}
        self._trials = [
            self._try(by_line[case.line], image) for case, image in readable(manifest, read_frontal, progress)
        ]

    def __len__(self) -> int:
        return len(self._trials)

    def _try(self, example: Example, image: Image) -> _Trial:
        pairs, indication = example.pairs(self._classes), example.case.indication
        plans: dict[str, tuple[str, ...]] = {OWN: ()} if pairs else {}
        if pairs and self._compare:
            template = (question_for(name) for name in self._classes if name != NO_FINDING)
            plans["template questions"] = tuple(dict.fromkeys(template))
            plans["oracle questions"] = tuple(pair.question for pair in pairs)
        classified, *readings = self._model(
            [
                ImageRequest(image, "classify"),
                *(ImageRequest(image, "report", indication, plan) for plan in plans.values()),
                *(ImageRequest(image, "ask", indication, (pair.question,)) for pair in example.case.pairs),
            ]
        )
        return _Trial(
            example,
            as_text(pairs),
            classified.probabilities or {},
            {way: reading.report for way, reading in zip(plans, readings, strict=False) if reading.report},
            [
                (p.answer, r.answer or "")
                for p, r in zip(example.case.pairs, readings[len(plans) :], strict=True)
            ],
        )

    def curves(self) -> tuple[list[str], Floats, Floats, list[str]]:
        """The model's classes, the truth and its probabilities for them, and each image's patient."""
        trials = [t for t in self._trials if t.probabilities and t.example.labels is not None]
        classes = [
            c for t in trials[:1] for c in t.probabilities if all(c in u.probabilities for u in trials)
        ]
        truth = [[spoken(name) in map(spoken, t.example.labels or ()) for name in classes] for t in trials]
        chances = [[trial.probabilities[name] for name in classes] for trial in trials]
        return classes, np.array(truth, float), np.array(chances), [t.example.case.patient_id for t in trials]

    def results(self, more: TextScorer | None = None) -> Iterator[Result]:
        if (curves := self.curves())[0]:
            yield from class_results(*curves)
        if drafted := [trial for trial in self._trials if OWN in trial.drafts]:
            references = [trial.reference for trial in drafted]
            drafts = {way: [trial.drafts.get(way, "") for trial in drafted] for way in drafted[0].drafts}
            for uncertain in ("negative", "positive"):
                yield from _label_results(references, drafts, uncertain)
            for way, texts in drafts.items():
                yield result(
                    "words", way, text_scores(references, texts) | (more(references, texts) if more else {})
                )
        yield from _answer_results([pair for trial in self._trials for pair in trial.answers])


def _label_results(
    references: Sequence[str], drafts: dict[str, list[str]], uncertain: str
) -> Iterator[Result]:
    def labelled(texts: Sequence[str]) -> LabelSets:
        found = map(_read_labels, texts)
        return [
            {k for k, v in labels.items() if v == "present" or uncertain == "positive"} for labels in found
        ]

    def score(guesses: LabelSets) -> dict[str, float]:
        scores = {len(c): label_scores(truths, guesses, c) for c in (CHEXPERT_CLASSES, CHEXPERT_FIVE)}
        return {f"{mean}_{size}": scores[size][mean] for mean in ("micro_f1", "macro_f1") for size in scores}

    truths, table = labelled(references), f"labels, uncertain as {uncertain}"
    for way, texts in drafts.items():
        yield result(table, way, score(labelled(texts)))
    yield result(table, "shuffled images", shuffled(score, labelled(drafts[OWN])))
    yield result(table, "constant report: normal", score([[NO_FINDING]] * len(truths)))
    findings = best_constant(truths, CHEXPERT_CLASSES[1:])
    yield result(table, "constant report: commonest findings", score([findings] * len(truths)))


def _answer_results(answers: Sequence[tuple[str, str]]) -> Iterator[Result]:
    words = [[re.findall(r"\w+", text.lower()) for text in pair] for pair in answers]
    closed = [wanted == given[:1] for wanted, given in words if wanted in (["yes"], ["no"])]
    others = [wanted == given for wanted, given in words if wanted not in (["yes"], ["no"])]
    for row, marks in (("yes or no", closed), ("open, word for word", others)):
        if marks:
            yield result("answers", row, {"right": fmean(marks), "questions": len(marks)})
