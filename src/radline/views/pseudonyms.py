"""A timeline with keyed pseudonyms, shifted dates and no free text."""

import hmac
from datetime import timedelta

from radline.domain.findings import Finding, Link, Recommendation
from radline.domain.timelines import Exam, Group, Pathology, Timeline
from radline.nlp.layout.exams import modality
from radline.nlp.linking.names import name_findings, numbered
from radline.nlp.words.lexicon import concepts

_LONGEST_SHIFT_DAYS = 730


class Pseudonyms:
    """The same key gives the same pseudonyms and shifts, so exports made at different times can be joined."""

    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def of(self, *identity: str) -> str:
        """It starts with a letter, so that no spreadsheet takes it for a number."""
        return "p" + hmac.new(self._key, "\0".join(identity).encode(), "sha256").hexdigest()[:16]

    def apply(self, timeline: Timeline) -> Timeline:
        patient = timeline.patient_id
        shift = timedelta(days=1 + int(self.of("shift", patient)[1:], 16) % _LONGEST_SHIFT_DAYS)

        def exam(one: Exam) -> Exam:
            report_id = self.of("report", patient, one.report_id)
            return Exam(
                report_id=report_id, date=one.date - shift, exam=modality(one.exam), status=one.status
            )

        def advice(one: Recommendation) -> Recommendation:
            hidden = {
                "report_id": self.of("report", patient, one.report_id),
                "text": "",
                "condition": one.condition and "stated",
            }
            return one.model_copy(update=hidden)

        rows = [[self._finding(patient, finding) for finding in group.findings] for group in timeline.groups]
        names = numbered([name_findings(findings) for findings in rows])  # a model's name is free text
        return Timeline(
            patient_id=self.of("patient", patient),
            reports=tuple(map(exam, timeline.reports)),
            pathology=tuple(Pathology(**dict(exam(one))) for one in timeline.pathology),
            groups=tuple(
                Group(id=self.of("row", group.id), name=name, findings=tuple(findings))
                for group, name, findings in zip(timeline.groups, names, rows, strict=True)
            ),
            followups=tuple(map(advice, timeline.followups)),
            referrals=tuple(map(advice, timeline.referrals)),
            grouped_by=timeline.grouped_by,
        )

    def _finding(self, patient: str, finding: Finding) -> Finding:
        """A type in words outside our lists was cut from the report, so it goes too."""
        is_ours = all(name in concepts() for name in finding.concepts)
        kind: dict[str, object] = {} if is_ours else {"type": "finding", "concepts": ("finding",)}
        if finding.corrected_by:  # a person's name, and their own words
            kind = {
                "type": finding.concepts[0],
                **kind,
                "corrected_by": "a person",
                "link": Link(reason="by hand"),
            }
        return finding.model_copy(
            update={
                "report_id": self.of("report", patient, finding.report_id),
                "text": "",
                "device": None,
                **kind,
            }
        )
