"""Puts readings and groups together as a timeline."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from radline.domain.findings import Finding, Reading, Unplaced
from radline.domain.reports import Report
from radline.domain.settings import BUILT_IN
from radline.domain.timelines import Exam, Grouping, History, Pathology, ProposedGroup, Timeline
from radline.nlp.accounting import without_a_row
from radline.nlp.layout.exams import covers, regions
from radline.nlp.linking.absences import with_absences
from radline.nlp.linking.groups import as_groups
from radline.nlp.linking.slips import with_slips_in_doubt


def assemble(
    history: History,
    readings: list[Reading],
    grouping: Grouping,
    pathology: Iterable[Report],
    leader: str = BUILT_IN,
) -> Timeline:
    history = _without_early_trends(history)
    advice = [item for reading in readings for item in reading.recommendations]
    grouping = grouping.model_copy(update={"groups": tuple(_seen(history, grouping.groups))})
    shared: dict[object, object] = {}
    named = [
        (group.name, _without_stale_trends(_findings(history, group, shared))) for group in grouping.groups
    ]
    methods = {grouping.method, *(reading.method for reading in readings)}
    timeline = Timeline(
        patient_id=history.reports[0].patient_id,
        reports=tuple(
            Exam(
                report_id=report.report_id,
                date=report.date,
                exam=report.exam,
                status="failed" if reading.error else "ok",
                error=reading.error,
                time=_time(report),
                covers=covers(report.exam, report.text, (f.organ for f in reading.findings)),
                regions=tuple(sorted(regions(report.exam, report.text))),
            )
            for report, reading in zip(history.reports, readings, strict=True)
        ),
        groups=with_absences(as_groups(history.reports, named), history.reports, readings),
        followups=tuple(item for item in advice if item.kind == "imaging"),
        referrals=tuple(item for item in advice if item.kind != "imaging"),
        unplaced=_unplaced(history, readings, grouping),
        pathology=tuple(Pathology(report_id=r.report_id, date=r.date, exam=r.exam) for r in pathology),
        led_by=BUILT_IN if methods == {BUILT_IN} else leader,
        grouped_by=grouping.method,
        grouping_note=grouping.note,
        grouping_failed=grouping.failed,
        rejections=tuple(item for reading in readings for item in reading.rejections),
    )
    return with_slips_in_doubt(timeline)


def _seen(history: History, groups: Iterable[ProposedGroup]) -> Iterator[ProposedGroup]:
    """Drops a group whose every member only says "not imaged"."""
    return (
        g for g in groups if not all(history.findings[member.index].is_out_of_view for member in g.members)
    )


def _without_early_trends(history: History) -> History:
    """On a first exam that compares nothing else, "increased opacity" compares with a normal lung."""
    first = history.reports[0].report_id
    trends = [f for f in history.findings if f.report_id == first and f.change]
    if not trends or not all("relative" in f.traits for f in trends):
        return history
    findings = (
        f.model_copy(update={"change": None}) if f.report_id == first else f for f in history.findings
    )
    return history.model_copy(update={"findings": tuple(findings)})


def _unplaced(history: History, readings: list[Reading], grouping: Grouping) -> tuple[Unplaced, ...]:
    """What the readings could not place, and each finding that no row took."""
    taken = {member.index for group in grouping.groups for member in group.members}
    left = [finding for index, finding in enumerate(history.findings) if index not in taken]
    shown = [history.findings[index] for index in taken]
    items = [*(item for reading in readings for item in reading.unplaced), *without_a_row(left, shown)]
    order = {report.report_id: at for at, report in enumerate(history.reports)}
    return tuple(sorted(items, key=lambda item: (order[item.report_id], item.span.start)))


def _time(report: Report) -> str | None:
    """A source that gives only a date is read as midnight."""
    return None if report.time in ("", "00:00:00") else report.time[:5]


def _without_stale_trends(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """A comparison that is copied from the last report yields to the new one's own "stable"."""
    kept: list[Finding] = []
    last: list[Finding] = []
    for _, own in groupby(findings, key=lambda finding: finding.report_id):
        cell = list(own)
        is_stable = any(f.change == "stable" and not f.plural for f in cell)
        for finding in cell:
            is_stale = (
                is_stable and not finding.grades and any(_is_copied(finding, earlier) for earlier in last)
            )
            kept.append(finding.model_copy(update={"change": "stable"}) if is_stale else finding)
        last = cell
    return tuple(kept)


def _is_copied(finding: Finding, earlier: Finding) -> bool:
    if finding.change not in ("new", "worse", "better") or finding.change != earlier.change:
        return False
    sizes = finding.measurement
    return finding.text.split() == earlier.text.split() or (
        sizes is not None and sizes == earlier.measurement
    )


def _findings(history: History, group: ProposedGroup, shared: dict[object, object]) -> tuple[Finding, ...]:
    """Equal links and places become one object, since a long history has thousands of each."""

    def one(value: object) -> object:
        return shared.setdefault(value, value)

    return tuple(
        history.findings[member.index].model_copy(
            update={
                "link": one(member.link),
                "organ": member.organ or history.findings[member.index].organ,
                "place": one(member.place or history.findings[member.index].place),
            }
        )
        for member in sorted(group.members, key=lambda member: member.index)
    )
