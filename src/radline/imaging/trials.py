"""What the scoring of X-ray and of CT models shares."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Protocol

import numpy as np

from radline.domain.errors import ImageError, InputError
from radline.domain.runs import Progress, Result
from radline.imaging.folder import Card, read_card
from radline.imaging.interface import Image
from radline.imaging.manifest import Case, Manifest
from radline.imaging.prefetch import read_ahead, spare_cores
from radline.metrics.classification import Floats, auc, auc_intervals, calibration_error

LabelSets = Sequence[Collection[str]]
OWN = "the model"
"""The name of the row that scores the model as it is, beside its ablations and baselines."""
_SHUFFLES = 20


class Scores(Protocol):
    def __len__(self) -> int: ...

    def results(self) -> Iterable[Result]: ...


def unseen(manifest: Manifest, card: Card | None) -> Manifest:
    """The test rows; where there are none, the rows of patients whom the model never saw."""
    seen = set(card.patients if card else ())
    is_new = {case.line for case in manifest.cases if not card or card.pseudonym(case.patient_id) not in seen}
    kept = Manifest(manifest.path, [], list(manifest.problems))
    for case in manifest.of("test") or manifest.cases:
        if case.line in is_new:
            kept.cases.append(case)
        elif case.split == "test":
            kept.skip(case.line, "the model was trained on a patient with this id")
    if not kept.cases:
        raise kept.refusal("the model was trained on all its patients, so its scores would mean nothing")
    return kept


def score_card(folder: Path, manifest: Manifest, score: Callable[[Manifest], Scores]) -> None:
    """Scores a new model on held-out cases, without ablations or baselines, and saves that on its card."""
    card, tested = read_card(folder), manifest.of("test")
    held_out = replace(manifest, cases=tested or manifest.of("validation"))  # it shares the list of problems
    if tested:  # an earlier stage may have been trained from another manifest
        seen = set(card.patients)
        held_out.cases = [case for case in tested if card.pseudonym(case.patient_id) not in seen]
    if card.scores or not held_out.cases:
        return
    try:
        scores = score(held_out)
    except InputError:
        return  # none could be read, and each is among the problems
    figures = {
        (f"{r.table}: {name}" if r.row == OWN else f"{r.table}, {r.row}: {name}"): value
        for r in scores.results()
        if r.row in ("mean", OWN) or r.table == "answers"
        for name, value in r.scores.items()
    }
    what = "test images" if tested else "validation images, as there were no test rows"
    card.with_scores(f"{len(scores):,} {what}", figures).save(folder)


def readable(
    manifest: Manifest, read: Callable[[Path], Image], progress: Progress
) -> Iterator[tuple[Case, Image]]:
    def attempt(case: Case) -> Image | ImageError:
        try:
            return read(case.image)
        except ImageError as error:
            return error

    found, images = 0, read_ahead(manifest.cases, attempt, 1, spare_cores())
    for done, (case, image) in enumerate(zip(manifest.cases, images, strict=True)):
        progress("Scoring", done, len(manifest.cases))
        if isinstance(image, ImageError):
            manifest.skip(case.line, f"its image is refused: {image}")
            continue
        found += 1
        yield case, replace(image, other_id=case.patient_id)
    if not found:
        raise manifest.refusal("it has no readable image to score")


def class_results(
    classes: Sequence[str], truth: Floats, chances: Floats, patients: Sequence[str]
) -> list[Result]:
    """A row for each class that has both positives and negatives, and one for their mean."""
    usable = np.flatnonzero(~np.isnan(auc(truth, chances))).tolist()
    if not usable:
        return []
    truth, chances = truth[:, usable], chances[:, usable]
    errors = [calibration_error(*columns) for columns in zip(truth.T, chances.T, strict=True)]
    areas, positives = auc(truth, chances), truth.sum(axis=0)
    rows = zip(
        [*(classes[at] for at in usable), "mean"],
        [*areas, areas.mean()],
        auc_intervals(truth, chances, patients),
        [*errors, fmean(errors)],
        [*positives, positives.mean()],
        strict=True,
    )
    return [
        result(
            "classes", name, {"auc": area, "auc_low": low, "auc_high": high, "ece": error, "positives": count}
        )
        for name, area, (low, high), error, count in rows
    ]


def shuffled(score: Callable[[LabelSets], dict[str, float]], guesses: LabelSets) -> dict[str, float]:
    """Each case against the draft of another image, averaged over many shuffles."""
    scores = [score(_deranged(guesses, Random(seed))) for seed in range(_SHUFFLES)]
    return {name: fmean(one[name] for one in scores) for name in scores[0]}


def _deranged(guesses: LabelSets, random: Random) -> LabelSets:
    """Moves each guess to the next case in a random cycle, so that none stays with its own."""
    ring = random.sample(range(len(guesses)), len(guesses))
    return [guesses[source] for _, source in sorted(zip(ring, [*ring[1:], *ring[:1]], strict=True))]


def result(table: str, row: str, scores: dict[str, float]) -> Result:
    return Result(table, row, {name: round(float(value), 3) for name, value in scores.items()})
