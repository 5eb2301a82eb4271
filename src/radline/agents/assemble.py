"""Puts readings and rows together as a timeline."""

from collections import Counter

from radline.clinical.linking.rows import is_focal
from radline.domain.findings import Finding, Reading
from radline.domain.hashing import digest
from radline.domain.timelines import Draft, Exam, Group, Grouping, History, Timeline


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
        groups=tuple(sorted(_groups(history, grouping), key=_importance)),
        followups=tuple(item for item in advice if item.kind == "imaging"),
        referrals=tuple(item for item in advice if item.kind != "imaging"),
        grouped_by=grouping.method,
        grouping_note=grouping.note,
        grouping_failed=grouping.failed,
        rejections=tuple(item for reading in readings for item in reading.rejections),
    )


def _groups(history: History, grouping: Grouping) -> list[Group]:
    """A row's id comes from its earliest mention, so a later report leaves it alone."""
    groups, shared = [], Counter[str]()
    rows = [(row.name, _findings(history, row)) for row in grouping.rows if row.members]
    order = {report.report_id: index for index, report in enumerate(history.reports)}
    for name, findings in sorted(rows, key=lambda row: (order[row[1][0].report_id], row[1][0].span.start)):
        first = findings[0]
        origin = digest(history.reports[0].patient_id, first.report_id, first.span.start)
        groups.append(Group(id=digest(origin, shared[origin], length=12), name=name, findings=findings))
        shared[origin] += 1  # one sentence can open several rows
    return groups


def _findings(history: History, row: Draft) -> tuple[Finding, ...]:
    return tuple(
        history.findings[member.index].model_copy(
            update={"link": member.link, "place": member.place or history.findings[member.index].place}
        )
        for member in sorted(row.members, key=lambda member: member.index)
    )


def _importance(group: Group) -> tuple[bool, bool, float]:
    """Nodules and masses first, the largest on top; within each kind, what resolved goes last."""
    focal = is_focal(group.findings[0]) or is_focal(group.findings[-1])
    sizes = [f.size_mm for f in group.findings if f.size_mm and focal]
    return not focal, group.findings[-1].change == "resolved", -sizes[-1] if sizes else 0
