"""Scores reading alone, on reports whose findings are marked as spans. Such labels need no history."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pydantic import model_validator

from radline.domain.errors import InputError
from radline.domain.reports import Frozen, Span
from radline.eval.gold import Cohort, Histories, Quote, read_documents, read_lines, settled

_LONGEST_QUOTE = 600
"""In characters. To quote a whole report is to point at nothing."""


class Label(Span):
    organ: str = "lung"

    @model_validator(mode="after")
    def _marks_some_text(self) -> "Label":
        if not 0 <= self.start < self.end:
            raise ValueError("a span needs 0 <= start < end")
        return self


class Marked(Frozen):
    """One report's labels. With no `findings`, it is clear."""

    report_id: str
    findings: tuple[Label, ...]
    patient_id: str | None = None
    """Needed only where patients share a report id."""


def read_marked(paths: list[Path], reports: Path) -> tuple[list[list[Marked]], Histories]:
    """Each file's labels, and their patients' reports. A report that was not read has no `patient_id`."""
    files = [read_lines(path, Marked, "labels") for path in paths]
    documents, owners = list(read_documents(reports)), defaultdict(set)
    for document in documents:
        owners[document.report_id].add(document.patient_id)

    def with_its_patient(marked: Marked) -> Marked:
        own = [patient for patient in owners[marked.report_id] if marked.patient_id in (None, patient)]
        if len(own) > 1:
            raise InputError(f"Several patients have a report {marked.report_id}; give its `patient_id`.")
        return marked.model_copy(update={"patient_id": own[0] if own else None})

    files = [list(map(with_its_patient, file)) for file in files]
    for path, file in zip(paths, files, strict=True):
        if not any(marked.patient_id for marked in file):
            raise InputError(f"{reports} has none of the reports in {path}; name their table with --reports.")
    patients = (marked.patient_id for file in files for marked in file if marked.patient_id)
    return files, settled(documents, patients)


def score_spans(reports: list[Marked], predicted: Cohort, organs: tuple[str, ...] | None) -> dict[str, float]:
    """Scores the given `organs`, or else only those that the labels name."""
    scope = set(organs or {label.organ for marked in reports for label in marked.findings} or {"lung"})
    labels = missed = silent = false = flagged = 0
    for marked in reports:
        timeline = predicted.get(marked.patient_id or "")
        rows = [row for row in timeline.groups if row.organ in scope] if timeline else []
        found = [f for row in rows for f in row.findings if f.report_id == marked.report_id]
        unplaced = [u for u in timeline.unplaced if u.report_id == marked.report_id] if timeline else []
        wanted = [label for label in marked.findings if label.organ in scope]
        lost = [label for label in wanted if not _is_quoted(label, found)]
        labels += len(wanted)
        missed += len(lost)
        silent += sum(not _is_quoted(label, unplaced) for label in lost)
        false += 0 if wanted else len(found)
        flagged += len(unplaced)
    return {
        "missed": 100 * missed / max(1, labels),
        "silent": 100 * silent / max(1, labels),
        "false_in_clear_reports": false,
        "unplaced_per_report": flagged / len(reports),
    }


def _is_quoted(label: Label, quotes: Iterable[Quote]) -> bool:
    return any(quote.touches(label, _LONGEST_QUOTE) for quote in quotes)
