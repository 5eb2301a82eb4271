"""Scores any CT model on a manifest's cases; and for CPR-RAG, its retrieval and the paper's ablations."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

import numpy as np

from radline.domain.images import Precedent
from radline.domain.runs import Progress, Result
from radline.imaging.cpr_rag.bertscore import BertScore
from radline.imaging.cpr_rag.model import CprRag, Scan
from radline.imaging.cpr_rag.organs import ORGAN_LABELS
from radline.imaging.cpr_rag.retrieval import Search, refined
from radline.imaging.cpr_rag.texts import case_texts
from radline.imaging.interface import ImageModel, ImageRequest
from radline.imaging.labels.ct_rate import LABELS, read_ct_report
from radline.imaging.manifest import Manifest
from radline.imaging.readers.volumes import read_chest
from radline.imaging.trials import OWN, LabelSets, class_results, readable, result, shuffled
from radline.metrics.classification import best_constant, label_scores
from radline.metrics.text import text_scores

_RARE, _RARE_PAIR, _BATCH = 0.1, 0.01, 16
_SEARCHES = {
    OWN: Search(),
    "visual similarity alone": Search(weight=0),
    "re-ranked without the prior": Search(uses_prior=False),
    **{f"pool of {size}": Search(pool=size) for size in (1, 5, 20, 50, 200)},
    "oracle": Search(is_oracle=True),
}


class CtScores:
    """`compare` adds a draft for each ablation, and each takes as long as the model's own."""

    def __init__(
        self,
        model: ImageModel,
        manifest: Manifest,
        compare: bool,
        progress: Progress,
        bertscore: BertScore | None = None,
    ) -> None:
        self._bertscore = bertscore
        self._ours, self._progress = model if isinstance(model, CprRag) else None, progress
        self._scans: list[Scan] = []
        self._drafts: dict[str, list[str]] = {OWN: []}
        self._chances: list[dict[str, float]] = []
        cases = []
        for case, image in readable(manifest, read_chest, progress):
            cases.append(case)
            if self._ours:
                self._scans.append(self._ours.examine(image))
                self._chances.append(dict(self._scans[-1].query.probabilities))
            else:
                (reading,) = model([ImageRequest(image, "report")])
                self._drafts[OWN].append(reading.report or "")
                self._chances.append(reading.probabilities or {})
        is_whole = self._ours.config.is_whole if self._ours else True
        texts = [case_texts(case, is_whole) for case in cases]
        self._truths = [one.labels for one in texts]
        # A whole report is the reference as it was written, with the sizes and dates that no draft has.
        self._references = [
            case.report if is_whole and case.report else one.report
            for case, one in zip(cases, texts, strict=True)
        ]
        self._patients = [case.patient_id for case in cases]
        if self._ours:
            self._write(self._ours, compare)

    def __len__(self) -> int:
        return len(self._truths)

    def _retrieved(self, model: CprRag, search: Search) -> list[list[Precedent]]:
        pairs = zip(self._scans, self._truths, strict=True)
        return model.retriever.retrieve([replace(scan.query, truth=truth) for scan, truth in pairs], search)

    def _write(self, model: CprRag, compare: bool) -> None:
        own = self._retrieved(model, Search())
        ways = {OWN: list(map(refined, own))}
        if compare and model.config.reads_context:
            ways |= {
                "no retrieval": [[] for _ in own],
                "no re-ranking": list(map(refined, self._retrieved(model, Search(weight=0)))),
                "no prior": list(map(refined, self._retrieved(model, Search(uses_prior=False)))),
                "no refinement": own,
                "oracle": list(map(refined, self._retrieved(model, Search(is_oracle=True)))),
            }
        for way, precedents in ways.items():
            self._drafts[way] = []
            for start in range(0, len(own), _BATCH):
                self._progress(f"Drafting: {way}", start, len(own))
                self._drafts[way] += model.write(
                    self._scans[start : start + _BATCH], precedents[start : start + _BATCH]
                )

    def results(self) -> Iterator[Result]:
        if classes := [name for name in LABELS if all(name in chances for chances in self._chances)]:
            truth = np.array([[name in labels for name in classes] for labels in self._truths], float)
            chances = np.array([[one[name] for name in classes] for one in self._chances])
            yield from class_results(classes, truth, chances, self._patients)
        if self._ours:
            for way, search in _SEARCHES.items():
                yield result(
                    "retrieval", way, retrieval_scores(self._truths, self._retrieved(self._ours, search))
                )
        guesses = {
            way: [read_ct_report(text).labels for text in texts] for way, texts in self._drafts.items()
        }
        score = self._label_scorer()
        for way, labels in guesses.items():
            yield result("labels", way, score(labels))
        yield result("labels", "shuffled volumes", shuffled(score, guesses[OWN]))
        yield result(
            "labels", "the best constant report", score([best_constant(self._truths, LABELS)] * len(self))
        )
        yield result("labels", "the references", {"healthy": fmean(not labels for labels in self._truths)})
        for way, texts in self._drafts.items():
            meaning = {"bertscore": self._bertscore(self._references, texts)} if self._bertscore else {}
            yield result("words", way, text_scores(self._references, texts) | meaning)

    def _label_scorer(self) -> Callable[[LabelSets], dict[str, float]]:
        """Rarity is counted on the training cases if the model has an index, and else on the scored ones."""
        known = [e.labels for e in self._ours.retriever.precedents.entries] if self._ours else self._truths
        return label_scorer(self._truths, known)


def label_scorer(truths: LabelSets, known: LabelSets) -> Callable[[LabelSets], dict[str, float]]:
    """Scores drafts' labels as the paper's Tables 1, 4 and 5 do. What is rare is counted among `known`.

    The three rates are shares of all the scans. A rare pair counts where a report has both of its labels.
    """
    counts = Counter(name for labels in known for name in (*labels, *_pairs(labels)))
    rare = [name for name in LABELS if counts[name] <= _RARE * len(known)]
    rare_pairs = [pair for pair in _pairs(LABELS) if counts[pair] < _RARE_PAIR * len(known)]
    true_pairs = list(map(_pairs, truths))

    def score(guesses: LabelSets) -> dict[str, float]:
        cases = list(zip(truths, guesses, strict=True))
        return label_scores(truths, guesses, LABELS) | {
            "rare_f1": label_scores(truths, guesses, rare)["micro_f1"],
            "rare_pair_f1": label_scores(true_pairs, list(map(_pairs, guesses)), rare_pairs)["micro_f1"],
            "healthy": fmean(not guess for guess in guesses),
            "ill_called_healthy": fmean(bool(truth) and not guess for truth, guess in cases),
            "false_alarms": fmean(bool(guess) and not truth for truth, guess in cases),
        }

    return score


def _pairs(labels: Collection[str]) -> set[str]:
    return set(map(" + ".join, combinations(sorted(labels), 2)))


def retrieval_scores(truths: LabelSets, retrieved: Sequence[Sequence[Precedent]]) -> dict[str, float]:
    """Equations 10 and 11 over a scan's five precedents, averaged over the scans where each is defined."""
    pairs = [
        (set(truth) & set(ORGAN_LABELS), {label for precedent in found for label in precedent.labels})
        for truth, found in zip(truths, retrieved, strict=True)
    ]
    return {
        "recall": fmean([len(wanted & got) / len(wanted) for wanted, got in pairs if wanted] or [0]),
        "precision": fmean([len(wanted & got) / len(got) for wanted, got in pairs if got] or [0]),
    }
