"""Runs a method, or the paper's grid of methods, against gold timelines."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from statistics import fmean
from typing import Any, TypeVar

from radline.agents.timeline.method import Method
from radline.domain.cache import Cache
from radline.domain.errors import SettingsError, StepError
from radline.domain.findings import Claim, Finding, Reading
from radline.domain.hashing import digest
from radline.domain.reports import Report, Span
from radline.domain.runs import Result
from radline.domain.settings import BUILT_IN, Settings
from radline.domain.timelines import Grouping, History, ProposedGroup, Timeline
from radline.eval.end_to_end import score_timelines
from radline.eval.gold import Cohort, Histories, Labelled, as_far_as_labelled
from radline.eval.spans import Marked, score_spans
from radline.eval.steps import gold_history, score_assignment, score_extraction, score_names
from radline.graphs.timeline import extraction_key
from radline.history.scope import may_be_of
from radline.models.tracing import tracing
from radline.nlp.reading import read_report
from radline.nlp.words.profiles import whole_organ
from radline.service.methods import E5_PREFIX, step_models
from radline.service.timelines import Builder

Item = TypeVar("Item")
Value = TypeVar("Value")
ORACLE = "gold"


def score_given(golds: list[Cohort], predicted: Cohort, histories: Histories) -> Iterator[Result]:
    """Scores timelines that were made elsewhere, averaged over the golds."""
    scores = [_score_against(gold, as_far_as_labelled(gold, predicted), histories) for gold in golds]
    for table in scores[0]:
        yield Result(table, "timelines", _mean(one[table] for one in scores))


def score_marked(files: list[list[Marked]], predicted: Cohort, organs: tuple[str, ...] | None) -> Result:
    return Result("Spans", "timelines", _mean(score_spans(file, predicted, organs) for file in files))


def _as_labelled(timeline: Timeline, organs: tuple[str, ...] | None) -> Labelled:
    """With only the unplaced words that someone who follows these organs is shown."""
    unplaced = [u.model_dump() for u in timeline.unplaced if organs is None or may_be_of(u.organ, organs)]
    return Labelled.model_validate(timeline.model_dump() | {"unplaced": unplaced})


def _score_against(gold: Cohort, predicted: Cohort, histories: Histories) -> dict[str, dict[str, float]]:
    claims = {
        (patient, report.report_id): [Claim(quote=text) for text in _quotes(predicted.get(patient), report)]
        for patient, reports in histories.items()
        for report in reports
    }
    names = {patient: [row.name for row in timeline.groups] for patient, timeline in predicted.items()}
    return {
        "End to end": score_timelines(gold, predicted, histories),
        "Findings": score_extraction(gold, claims, lambda _: False),
        "Names": score_names(gold, names),
    }


def _quotes(timeline: Labelled | None, report: Report) -> list[str]:
    found = {
        (f.evidence[0].start, f.text)
        for row in (timeline.groups if timeline else ())
        for f in row.findings
        if f.report_id == report.report_id
    }
    return [text for _, text in sorted(found)]


def _within(reading: Reading, report: Report, organs: set[str]) -> Reading:
    """An unchecked claim has no organ, so it is left out only where the rules place its words elsewhere."""
    placed = [(finding.text, whole_organ(finding.organ)) for finding in read_report(report).findings]

    def is_elsewhere(claim: Claim) -> bool:
        found = {organ for text, organ in placed if text in claim.quote or claim.quote in text}
        return bool(found) and found.isdisjoint(organs)

    return Reading(
        claims=tuple(claim for claim in reading.claims if not is_elsewhere(claim)),
        findings=tuple(finding for finding in reading.findings if whole_organ(finding.organ) in organs),
    )


def _mean(per_gold: Iterable[dict[str, float]]) -> dict[str, float]:
    scores = list(per_gold)
    return {name: round(fmean(one[name] for one in scores), 1) for name in scores[0]}


class Experiments:
    """A step that fails gives an empty answer, which is scored as such; `failures` counts them."""

    def __init__(self, golds: list[Cohort], histories: Histories, settings: Settings) -> None:
        self.golds, self.histories, self.settings = golds, histories, settings
        self.builder, self.cache = Builder(settings), Cache()
        self.failures = 0
        self._gold_histories = [
            {p: gold_history(truth, histories[p]) for p, truth in gold.items()} for gold in golds
        ]

    def timelines(self) -> Cohort:
        """By the method in force, with its checks and without people's corrections."""
        timelines = self._each(
            filter(None, self.histories.values()),
            lambda reports: self.builder.build({"reports": reports}, self.cache)["proposal"],
        )
        self.failures += sum(
            t.grouping_failed + sum(exam.status == "failed" for exam in t.reports) for t in timelines
        )
        return {t.patient_id: _as_labelled(t, self.settings.organs) for t in timelines}

    def configured(self) -> Iterator[Result]:
        """The method in force: end to end with its checks, then assignment alone on gold findings."""
        yield from score_given(self.golds, self.timelines(), self.histories)
        yield self._assignment("Assignment on gold findings", "names as configured", self.settings.names_from)
        if step_models(self.settings)[2] != BUILT_IN:
            yield self._assignment("Assignment on gold findings", "gold names", ORACLE)

    def grid(self) -> Iterator[Result]:
        """The paper's Tables 3 to 7. E5 joins in when RADLINE_ASSIGN_WITH names an embedder."""
        if self.settings.llm == BUILT_IN:
            raise SettingsError("The grid compares ways to use an LLM; name one with --llm.")
        yield from self._extraction_grid()
        yield from self._naming_grid()
        assigner = step_models(self.settings)[2]
        embedder = assigner if assigner.startswith(E5_PREFIX) else None
        prompts = [
            (
                f"{calls} per call, {'few' if examples else 'zero'}-shot",
                {
                    "assign_with": self.settings.llm if embedder else assigner,
                    "assign_per_call": calls,
                    "assign_examples": examples,
                },
            )
            for calls, examples in product(("one", "all"), (False, True))
        ]
        for names in ("reports", "findings", ORACLE, "none"):
            for label, options in prompts[2:] if names == "none" else prompts:
                yield self._assignment(
                    "Assignment", f"names: {names}; {label}", names, assign_reports=False, **options
                )
            for instruction in ("general", "specific") if embedder and names != "none" else ():
                yield self._assignment(
                    "Assignment", f"names: {names}; E5, {instruction}", names, e5_instruction=instruction
                )
        for label, options in prompts:
            yield self._assignment(
                "Assignment with the reports",
                f"names: reports; {label}",
                "reports",
                assign_reports=True,
                **options,
            )

    def _extraction_grid(self) -> Iterator[Result]:
        reports = [report for history in self.histories.values() for report in history]
        claims = dict(
            zip(
                ((r.patient_id, r.report_id) for r in reports), self._each(reports, self._claims), strict=True
            )
        )
        for strength in ("weak", "aggressive"):
            absent = self.builder.models.absent_filter(
                self.settings.model_copy(update={"absent_filter": strength})
            )
            yield Result(
                "Findings",
                f"{strength} filter",
                _mean(score_extraction(g, claims, absent.drops) for g in self.golds),
            )

    def _naming_grid(self) -> Iterator[Result]:
        for source in ("reports", "findings"):
            named = self._each(self.histories, partial(self._names, source=source))
            names = {
                p: [row.name for row in grouping.groups]
                for p, grouping in zip(self.histories, named, strict=True)
            }
            yield Result("Names", f"from {source}", _mean(score_names(gold, names) for gold in self.golds))
        if len(self.golds) > 1:
            pairs = [(a, b) for a in self.golds for b in self.golds if a is not b]
            others = (
                score_names(a, {p: [row.name for row in t.groups] for p, t in b.items()}) for a, b in pairs
            )
            yield Result("Names", "gold against gold", _mean(others))

    def _assignment(self, table: str, row: str, names: str, **options: Any) -> Result:
        source = {"names_from": "reports" if names == ORACLE else names}
        assigner, per_gold = self._method(**source, **options).assigner, []
        for gold, histories in zip(self.golds, self._gold_histories, strict=True):

            def assign(
                truth: Labelled, histories: dict[str, tuple[History, list[int]]] = histories
            ) -> tuple[list[int], Grouping]:
                history, rows = histories[truth.patient_id]
                given = [
                    row.name
                    for row in (
                        truth.groups if names == ORACLE else self._names(truth.patient_id, names).groups
                    )
                ]
                named = Grouping(groups=tuple(ProposedGroup(name=name) for name in given))
                key = digest(assigner.fingerprint, history.model_dump_json(), named.model_dump_json())
                return rows, self._step(key, Grouping, lambda: assigner.assign(history, named))

            per_gold.append(score_assignment(self._each(gold.values(), assign)))
        return Result(table, row, _mean(per_gold))

    def _names(self, patient: str, source: str) -> Grouping:
        """From the model's own unchecked findings, as in the paper."""
        reports = self.histories[patient]
        findings = [finding for report in reports for finding in self._unchecked(report)]
        history, namer = (
            History(reports=tuple(reports), findings=tuple(findings)),
            self._method(names_from=source, assign_with=self.settings.llm).namer,
        )
        return self._step(
            digest(namer.fingerprint, history.model_dump_json()), Grouping, lambda: namer.name(history)
        )

    def _unchecked(self, report: Report) -> list[Finding]:
        absent, reading = self.builder.models.absent_filter(self.settings), self._reading(report)
        claimed = [c for c in reading.claims if not absent.drops(c)]
        nowhere = (Span(start=0, end=0),)
        return [
            *reading.findings,
            *(
                Finding(
                    report_id=report.report_id,
                    text=c.quote,
                    evidence=nowhere,
                    type=c.type,
                    concepts=(c.type,),
                )
                for c in claimed
            ),
        ]

    def _claims(self, report: Report) -> list[Claim]:
        reading = self._reading(report)
        return [*reading.claims, *(Claim(quote=finding.text) for finding in reading.findings)]

    def _reading(self, report: Report) -> Reading:
        method = self.builder.method
        reading = self._step(
            extraction_key(method.extractor, report), Reading, lambda: method.extractor.extract(report)
        )
        labelled = [gold[report.patient_id].organs for gold in self.golds if report.patient_id in gold]
        if None in labelled:
            return reading
        return _within(reading, report, {organ for organs in labelled for organ in organs or ()})

    def _method(self, **options: Any) -> Method:
        return self.builder.models.method(self.settings.model_copy(update=options))

    def _step(self, key: str, kind: type[Any], compute: Callable[[], Value]) -> Value:
        def attempt() -> Any:
            try:
                return compute()
            except StepError:
                self.failures += 1
                return kind()

        result: Value = self.cache.fetch(key, kind, attempt)
        return result

    def _each(self, items: Iterable[Item], work: Callable[[Item], Value]) -> list[Value]:
        def untraced(item: Item) -> Value:
            with tracing(self.settings):
                return work(item)

        pool = ThreadPoolExecutor(self.settings.llm_concurrency)
        try:
            return list(pool.map(untraced, items))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
