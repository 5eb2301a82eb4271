"""Puts readings and rows together as a timeline."""

from radline.clinical.linking.groups import as_groups
from radline.domain.findings import Finding, Reading
from radline.domain.timelines import Draft, Exam, Grouping, History, Timeline


def assemble(history: History, readings: list[Reading], grouping: Grouping) -> Timeline:
    advice = [item for reading in readings for item in reading.recommendations]
    return Timeline(
        patient_id=history.reports[0].patient_id,
        reports=tuple(
            Exam(
                report_id=report.report_id,
                date=report.date,
                exam=report.exam,
                status="failed" if reading.error else "ok",
                error=reading.error,
            )
            for report, reading in zip(history.reports, readings, strict=True)
        ),
        groups=as_groups(
            history.reports, [(row.name, _findings(history, row)) for row in grouping.rows if row.members]
        ),
        followups=tuple(item for item in advice if item.kind == "imaging"),
        referrals=tuple(item for item in advice if item.kind != "imaging"),
        grouped_by=grouping.method,
        grouping_note=grouping.note,
        grouping_failed=grouping.failed,
        rejections=tuple(item for reading in readings for item in reading.rejections),
    )


def _findings(history: History, row: Draft) -> tuple[Finding, ...]:
    return tuple(
        history.findings[member.index].model_copy(
            update={"link": member.link, "place": member.place or history.findings[member.index].place}
        )
        for member in sorted(row.members, key=lambda member: member.index)
    )
