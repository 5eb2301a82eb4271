"""Lifts the linker's doubts that rested on a value which a person has since corrected."""

from collections.abc import Mapping, Sequence

from radline.domain.findings import Finding, Link
from radline.domain.reports import Report
from radline.domain.timelines import History
from radline.history.corrections.rows import Entry, Rows
from radline.nlp.linking.linker import link_findings

_Choice = tuple[Link, set[Entry]]
"""A link, and all that is in the row that it leads to."""


def lift_doubts(rows: Rows, proposed: Mapping[Entry, Finding], reports: Sequence[Report]) -> None:
    """Where the linker is unsure on the values as read, and on the corrected ones is sure of the same row.

    Nothing changes rows, and no doubt is added.
    """
    doubted = [e for e in rows.entries if (link := e.finding.link) and link.doubtful and link.probability]
    corrected = {entry: entry.finding for entry in rows.entries}
    if not doubted or all(
        e in corrected and _values(corrected[e]) == _values(f) for e, f in proposed.items()
    ):
        return
    before, after = _linked(proposed, reports), _linked(corrected, reports)
    dates = {report.report_id: at for at, report in enumerate(reports)}
    for entry in (one for one in doubted if any(link.doubtful for link, _ in before.get(one, ()))):
        turn = dates[entry.finding.report_id]
        earlier = {e for e in rows.entries if dates[e.finding.report_id] < turn}
        own = {e for e in earlier if e.row is entry.row}
        for link, row in after.get(entry, ()):
            # A statement about several findings is in other rows too, so those are more than its own.
            if not link.doubtful and own <= row and bool(own) == bool(row & earlier):
                entry.update(link=link)


def _values(finding: Finding) -> tuple[object, ...]:
    return finding.size_mm, finding.change, finding.organ, finding.place, finding.type, finding.uncertain


def _linked(findings: Mapping[Entry, Finding], reports: Sequence[Report]) -> dict[Entry, list[_Choice]]:
    """A statement that stands in several rows is linked once."""
    copies: dict[Finding, list[Entry]] = {}
    for entry, finding in findings.items():
        copies.setdefault(finding.model_copy(update={"link": None}), []).append(entry)
    order = {report.report_id: at for at, report in enumerate(reports)}
    history = tuple(sorted(copies, key=lambda finding: (order[finding.report_id], finding.span.start)))
    choices: dict[Entry, list[_Choice]] = {}
    for group in link_findings(History(reports=tuple(reports), findings=history)):
        links = {e: member.link for member in group.members for e in copies[history[member.index]]}
        row = set(links)
        for entry, link in links.items():
            choices.setdefault(entry, []).append((link, row))
    return choices
