"""Scores each step alone, by the RadTimeline paper's protocol. No check or addition is applied."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from statistics import fmean

from radline.agents.timeline.verify.evidence import UnsupportedError
from radline.agents.timeline.verify.grounding import Grounder
from radline.domain.findings import Claim, Finding
from radline.domain.reports import Report, Span
from radline.domain.timelines import Grouping, History
from radline.eval.end_to_end import clusters
from radline.eval.gold import Cohort, Labelled
from radline.metrics.coreference import Coreference
from radline.metrics.rouge import Alignment, rouge_l
from radline.nlp.reading import ParsedReport

Claims = Mapping[tuple[str, str], Sequence[Claim]]
"""Keyed by patient id and report id."""


def score_extraction(gold: Cohort, claims: Claims, drops: Callable[[Claim], bool]) -> dict[str, float]:
    """Scores each report's claims as one text, then each claim that `drops` keeps against the gold cells."""
    reports, alignment = [], Alignment()
    for (patient, report_id), own in claims.items():
        rows = gold[patient].groups if patient in gold else ()
        cells = [[f for f in row.findings if f.report_id == report_id] for row in rows]
        mentions = sorted({(f.evidence[0].start, f.text) for cell in cells for f in cell})
        if mentions:
            reports.append(
                rouge_l(" ".join(text for _, text in mentions), " ".join(claim.quote for claim in own))
            )
        if patient in gold:
            merged = dict.fromkeys(" ".join(f.text for f in cell) for cell in cells if cell)
            alignment.add(list(merged), [claim.quote for claim in own if not drops(claim)])
    return {"rouge_l_report": 100 * fmean(reports or [0]), **alignment.scores()}


def score_names(gold: Cohort, names: Mapping[str, Sequence[str]]) -> dict[str, float]:
    alignment = Alignment()
    for patient, truth in gold.items():
        alignment.add([row.name for row in truth.groups], names.get(patient, ()))
    return alignment.scores()


def gold_history(truth: Labelled, reports: list[Report]) -> tuple[History, list[int]]:
    """The gold findings, and each one's row. A phrase that covers several rows is left out."""
    times = Counter((f.report_id, f.evidence[0]) for row in truth.groups for f in row.findings)
    by_report: dict[str, list[tuple[Span, int]]] = defaultdict(list)
    for number, row in enumerate(truth.groups):
        for mention in row.findings:
            if times[mention.report_id, mention.evidence[0]] == 1:
                by_report[mention.report_id].append((mention.evidence[0], number))
    findings, rows = [], []
    for report in reports:
        grounder, own = (
            Grounder(ParsedReport(report)),
            sorted(by_report[report.report_id], key=lambda pair: pair[0].start),
        )
        findings += [_described(grounder, span, [other for other, _ in own]) for span, _ in own]
        rows += [number for _, number in own]
    return History(reports=tuple(reports), findings=tuple(findings)), rows


def _described(grounder: Grounder, span: Span, others: list[Span]) -> Finding:
    """The gold words exactly, with the place and size that the built-in assigner needs."""
    report = grounder.report
    text = report.text[span.start : span.end]
    with suppress(UnsupportedError):
        return grounder.ground(Claim(quote=text), span, others).model_copy(
            update={"text": text, "evidence": (span,)}
        )
    return Finding(
        report_id=report.report_id, text=text, evidence=(span,), type="finding", concepts=("finding",)
    )


def score_assignment(answers: Sequence[tuple[list[int], Grouping]]) -> dict[str, float]:
    """`answers` has each patient's gold rows and proposed grouping. An unassigned finding stands alone."""
    coreference = Coreference()
    for rows, grouping in answers:
        chosen = {
            m.index: number for number, row in reversed(list(enumerate(grouping.groups))) for m in row.members
        }
        coreference.add(
            clusters((row, index) for index, row in enumerate(rows)),
            clusters((chosen.get(index, f"alone {index}"), index) for index in range(len(rows))),
        )
    return coreference.scores()
