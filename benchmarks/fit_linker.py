"""Fits the linker's weights on the tuning cases, and writes them to nlp/linking/weights.toml.

Usage: fit_linker.py [--check]

Run it after a change to the reader or to the linker's features. With --check it writes nothing, and prints
figures from cross-validation, where no case is linked by weights that saw its writer's batch.
"""

import gc
import json
import random
import re
import sys
import textwrap
from collections import Counter, defaultdict
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from compile_cases import read_case
from scipy.optimize import minimize
from scipy.sparse import csr_array

from radline.agents.timeline.assemble import assemble
from radline.domain.reports import Report
from radline.domain.timelines import Grouping, History, ProposedGroup
from radline.eval.end_to_end import score_timelines
from radline.eval.gold import Labelled
from radline.nlp.linking import model as linking_model
from radline.nlp.linking.linker import Linker
from radline.nlp.linking.mentions import stems
from radline.nlp.linking.model import Model
from radline.nlp.linking.names import name_groups
from radline.nlp.reading import read_report

CASES = Path(__file__).parent / "cases"
WEIGHTS = Path(linking_model.__file__).with_name("weights.toml")
FOLDS, COMMON_WORDS, FEWEST_PATIENTS, SMALLEST_WEIGHT = 4, 200, 5, 0.1
LEAST_OVERLAP = 0.2
MISLABELLED = 0.01
"""The share of choices taken to be labelled at random, so that no misread sentence bends the weights."""
MISSED = 0.25
"""The share of cells that the thinned copy of a case lacks."""
LASSO = 1.8
RIDGE = {"word": 5.0, "general": 1.3, "special": 7.0, "expected": 6.0}
EXPECTED = {
    "same kind": 2, "close kind": 1, "another kind": -1, "unlike that organ": -2,
    "same lobe": 2, "another lobe": -3, "same structure": 2, "another structure": -2,
    "same segment": 1.5, "another segment": -2, "names the other side": -3,
    "same number": 3, "another number": -3, "nearby image": 2, "distant image": -1.5,
    "same order": 1, "another order": -1, "same density": 1, "another density": -2,
    "previous size matches": 3, "previous size differs": -2, "similar size": 1, "another size": -1,
    "called the largest": 2, "called the lesser": -2, "a rare word in common": 1,
    "called new outright": -3, "another trend": -1, "it had resolved": -1, "measured again": -1,
    "previous size is far off": -2, "far larger": -1.5, "far smaller": -1,
}  # fmt: skip
"""The prior means of cues whose sense is known. Some decide too few cases to be learnt from nothing."""


class Case(NamedTuple):
    batch: tuple[bool, str]
    gold: Labelled
    history: History
    readings: list
    labels: list[set[int]]
    """For each finding, the gold rows that it quotes."""


class Example(NamedTuple):
    patient: int
    choices: list
    right: list[int]


def read_cases():
    cases = []
    for path in [*sorted(CASES.glob("tuning/*.case")), *sorted(CASES.glob("body/tuning/*.case"))]:
        rows, marks, _ = read_case(path)
        fields = ("patient_id", "report_id", "date", "exam", "text")
        reports = [Report(**dict(zip(fields, row, strict=True))) for row in rows]
        readings = [read_report(report) for report in reports]
        history = History(reports=reports, findings=[f for reading in readings for f in reading.findings])
        gold = Labelled(**marks, organs=None if "body" in path.parts[-3:] else ("lung",))
        labels = [quoted_rows(finding, gold) for finding in history.findings]
        cases.append(
            Case((gold.organs is None, re.match(r"\D+", path.stem)[0]), gold, history, readings, labels)
        )
    return cases


def quoted_rows(finding, gold):
    overlaps, span = Counter(), finding.span
    for number, row in enumerate(gold.groups):
        for mark in (mark.evidence[0] for mark in row.findings if mark.report_id == finding.report_id):
            dice = 2 * span.overlap(mark) / (span.end - span.start + mark.end - mark.start)
            overlaps[number] = max(dice, overlaps[number])
    enough = max(LEAST_OVERLAP, 0.8 * max(overlaps.values(), default=0))
    return {number for number, dice in overlaps.items() if dice >= enough}


def thinned(case):
    """The case as a worse reader would give it, since the reader is tuned on these cases too.

    Without it, whatever is called stable would always have a row to join.
    """
    dice = random.Random(case.gold.patient_id)
    is_missed = defaultdict(lambda: dice.random() < MISSED)
    kept = [
        (finding, labels)
        for finding, labels in zip(case.history.findings, case.labels, strict=True)
        if not is_missed[finding.report_id, min(labels, default=None)]
    ]
    history = History(reports=case.history.reports, findings=[finding for finding, _ in kept])
    return case._replace(history=history, labels=[labels for _, labels in kept])


def common_words(cases):
    patients = Counter(w for case in cases for w in {w for f in case.history.findings for w in stems(f.text)})
    return sorted(sorted(patients, key=lambda word: (-patients[word], word))[:COMMON_WORDS])


class Pupil(Linker):
    """Notes the right answer to each choice. When it is guided, it also takes it."""

    def __init__(self, patient, case, model, is_guided):
        super().__init__(case.history, model)
        self.patient, self.case, self.is_guided = patient, case, is_guided
        self.examples = []
        self.rows = self.link()

    def choose(self, mention, choices, scores, rows, covered):
        chosen = super().choose(mention, choices, scores, rows, covered)
        if not (labels := self.labels(mention)):
            return chosen
        labels = labels.difference(*(own for own in map(self.row_labels, covered) if len(own) == 1))
        right = [at for at, row in enumerate(rows, 1) if labels & self.row_labels(row)] or [0]
        self.examples.append(Example(self.patient, choices, right))
        return max(right, key=scores.__getitem__) if self.is_guided else chosen

    def labels(self, mention):
        """One place of a finding that covers several rows is of those that are named for that place."""
        labels = self.case.labels[mention.index]
        if len(labels) > 1 and len(mention.outline.sites) == 1:
            for word in filter(None, mention.outline.sites[0][:2]):
                labels = {label for label in labels if word in self.case.gold.groups[label].name} or labels
        return labels

    def row_labels(self, row):
        votes = Counter()
        for labels in map(self.labels, row.mentions):
            votes.update(dict.fromkeys(labels, 1 / max(1, len(labels))))
        return {label for label in votes if votes[label] > max(votes.values()) - 1e-6}


class Problem:
    """The examples as a matrix, with a row for each choice and a column for each weight."""

    def __init__(self, examples):
        columns, known, cells, ends = {}, defaultdict(dict), [], [0]
        for setting, features in (choice for example in examples for choice in example.choices):
            for feature in sorted(features):
                if feature not in known[setting]:
                    tables = setting[:1] if is_a_word(feature) else setting
                    known[setting][feature] = [columns.setdefault((t, feature), len(columns)) for t in tables]
                cells += known[setting][feature]
            ends.append(len(cells))
        matrix = csr_array((np.ones(len(cells)), cells, ends))
        self.patients = np.array([example.patient for example in examples])
        self.counts = np.array([len(example.choices) for example in examples])
        self.is_right = np.array([at in one.right for one in examples for at in range(len(one.choices))])
        owners = np.repeat(self.patients, self.counts)
        patients = ((csr_array((np.ones(len(owners)), (owners, np.arange(len(owners))))) @ matrix) > 0).sum(0)
        self.names = [
            name for name, at in columns.items() if patients[at] >= FEWEST_PATIENTS or expected(*name)
        ]
        self.matrix = matrix[:, [columns[name] for name in self.names]]

    def fit(self, patients=None, steps=100):
        """Maximises the probability of the right choices, which may be several, under an elastic net."""
        matrix, counts, starts = self.matrix, self.counts, np.cumsum(self.counts) - self.counts
        counted = np.ones(len(counts)) if patients is None else np.isin(self.patients, patients)
        means = np.array([expected(*name) for name in self.names])
        ridge, lasso = np.array([RIDGE[kind_of(*name)] for name in self.names]), LASSO * (means == 0)
        scale = (0.02 * matrix.sum(0) + ridge) ** -0.5  # evens out the curvature, for fewer steps

        def loss(scaled):
            weights = scaled * scale
            scores = matrix @ weights
            odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), counts))
            chances = odds / np.repeat(np.add.reduceat(odds, starts), counts)
            right = np.add.reduceat(chances * self.is_right, starts)
            likelihood = (1 - MISLABELLED) * right + MISLABELLED / counts
            slopes = chances * (np.repeat(right, counts) - self.is_right)
            slopes *= np.repeat(counted * (1 - MISLABELLED) / likelihood, counts)
            size = np.sqrt(weights**2 + 1e-3)
            penalty = (ridge * (weights - means) ** 2 / 2 + lasso * size).sum()
            gradient = slopes @ matrix + ridge * (weights - means) + lasso * weights / size
            return penalty - (counted * np.log(likelihood)).sum(), gradient * scale

        found = minimize(loss, means / scale, jac=True, method="L-BFGS-B", options={"maxiter": steps})
        tables = defaultdict(dict)
        for (table, feature), weight in sorted(zip(self.names, found.x * scale, strict=True)):
            if abs(weight) >= SMALLEST_WEIGHT:
                tables[table][feature] = round(float(weight), 2)
        return dict(tables)


def is_a_word(feature):
    return feature.startswith(("word ", "opens with "))


def expected(table, feature):
    return EXPECTED.get(feature, 0) if table == "join" else 0


def kind_of(table, feature):
    if expected(table, feature):
        return "expected"
    return "word" if is_a_word(feature) else "general" if table in ("join", "new", "further") else "special"


def choices_met(cases, words):
    """The order of choices depends on the weights, so a rough fit comes first."""

    def under(tables, patients):
        model = Model(tables, words)
        return Problem([example for n, case in patients for example in Pupil(n, case, model, True).examples])

    rough = under({"join": EXPECTED}, enumerate(cases)).fit(steps=40)
    return under(rough, [*enumerate(cases), *enumerate(map(thinned, cases))])


def cross_validate(cases, problem, words):
    batches = sorted({case.batch for case in cases})
    folds = np.array([batches.index(case.batch) % FOLDS for case in cases])
    models = [Model(problem.fit(np.flatnonzero(folds != fold)), words) for fold in range(FOLDS)]
    return [Pupil(n, case, models[folds[n]], False) for n, case in enumerate(cases)]


def outcomes(pupil):
    """For each link across reports, its probability and whether it continues the row's last cell."""
    for row in pupil.rows:
        cells = [
            list(cell)
            for _, cell in groupby(zip(row.mentions, row.members, strict=True), lambda m: m[0].turn)
        ]
        for last, ((mention, member), *_) in pairwise(cells):
            labels, before = pupil.labels(mention), set().union(*(pupil.labels(one) for one, _ in last))
            if labels and before:
                yield member.link.probability, bool(labels & before)


def write(model):
    lines = [
        "# Written by benchmarks/fit_linker.py. matching.py and rivals.py name the features.",
        "# A choice scores the sum of its features' weights, as log odds, in each table that applies to it.",
        "",
        "# The first five letters of each. These have weights of their own, and every other word is rare.",
        'common_words = """',
        *textwrap.wrap(" ".join(sorted(model.common_words)), 110),
        '"""',
    ]
    for table, weights in model.tables.items():
        lines += ["", f"[weights.{json.dumps(table)}]"]
        lines += [f"{json.dumps(name, ensure_ascii=False)} = {weight}" for name, weight in weights.items()]
    WEIGHTS.write_text("\n".join(lines) + "\n", "utf-8")
    print(f"{sum(map(len, model.tables.values()))} weights in {WEIGHTS}")


def timeline_of(pupil):
    named = zip(name_groups(pupil.rows), pupil.rows, strict=True)
    grouping = Grouping(groups=[ProposedGroup(name=name, members=row.members) for name, row in named])
    return assemble(pupil.case.history, pupil.case.readings, grouping, [])


def print_figures(title, pupils):
    gold, predicted, histories = {}, {}, {}
    for pupil in pupils:
        patient, timeline = pupil.case.gold.patient_id, timeline_of(pupil)
        gold[patient], histories[patient] = pupil.case.gold, pupil.case.history.reports
        predicted[patient] = Labelled(**timeline.model_dump()).within(pupil.case.gold.organs)
    figures = score_timelines(gold, predicted, histories)
    print(f"{title}, {len(pupils)} patients:", ", ".join(f"{k} {v:.1f}" for k, v in figures.items()))
    chances, are_right = np.array([outcome for pupil in pupils for outcome in outcomes(pupil)]).T
    bands = np.digitize(chances, [0.6, 0.8, 0.9, 0.97])
    for band in (bands == number for number in np.unique(bands)):
        print(f"  {band.sum():6} links at {chances[band].mean():.1%}, right in {are_right[band].mean():.1%}")


def main():
    gc.disable()  # nearly all that is made is kept to the end
    cases = read_cases()
    words = common_words(cases)
    problem = choices_met(cases, words)
    if "--check" in sys.argv:
        pupils = cross_validate(cases, problem, words)
        print_figures("Lung", [pupil for pupil in pupils if pupil.case.gold.organs])
        print_figures("Whole body", [pupil for pupil in pupils if not pupil.case.gold.organs])
    else:
        write(Model(problem.fit(), words))


if __name__ == "__main__":
    main()
