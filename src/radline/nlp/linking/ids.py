"""Gives finished groups their ids and their order."""

from collections import Counter
from collections.abc import Sequence

from radline.domain.findings import Finding
from radline.domain.hashing import digest
from radline.domain.reports import Report
from radline.domain.timelines import Group
from radline.nlp.linking.groups import is_focal
from radline.nlp.words.profiles import whole_organ


def as_groups(
    reports: Sequence[Report], named: Sequence[tuple[str, tuple[Finding, ...]]]
) -> tuple[Group, ...]:
    """A group's id comes from its earliest mention, so a later report leaves it alone."""
    groups, shared = [], Counter[str]()
    order = {report.report_id: index for index, report in enumerate(reports)}
    for name, findings in sorted(
        named, key=lambda group: (order[group[1][0].report_id], group[1][0].span.start)
    ):
        origin = digest(reports[0].patient_id, findings[0].report_id, findings[0].span.start)
        if (organ := whole_organ(findings[0].organ)) != "lung":
            origin = digest(origin, organ)  # so that it never shifts the id of a lung group in the same words
        groups.append(
            Group(
                id=digest(origin, shared[origin], length=12),
                name=name,
                organ=organ,
                findings=findings,
            )
        )
        shared[origin] += 1  # one sentence can open several groups
    return tuple(sorted(groups, key=_importance))


def _importance(group: Group) -> tuple[bool, bool, float]:
    """Nodules and masses first, the largest on top; within each kind, what resolved goes last."""
    focal = is_focal(group.findings[0]) or is_focal(group.findings[-1])
    sizes = [f.size_mm for f in group.findings if f.size_mm and focal]
    return not focal, group.findings[-1].change == "resolved", -sizes[-1] if sizes else 0
