"""Applies people's corrections, in order, to a timeline that a method made."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from radline.domain.corrections import Anchor, Correction, Logged
from radline.domain.findings import Finding, Link, Measurement, Reading, Unplaced
from radline.domain.reports import Report
from radline.domain.response import Choices
from radline.domain.timelines import Group, Timeline
from radline.history.corrections.anchors import Anchors, are_the_same_words
from radline.nlp.linking.absences import with_absences
from radline.nlp.linking.groups import as_groups
from radline.nlp.linking.names import name_findings, numbered
from radline.nlp.phrases import place_in
from radline.nlp.reading import ParsedReport
from radline.nlp.words.profiles import whole_organ

REWORDED = "Its report has changed since; check that it still holds."
_NUMBER = re.compile(r" \(\d+\)$")
_LOST = "Its words are no longer in the report, so it is not applied."


@dataclass(eq=False)
class _Group:
    name: str | None
    """None when its findings have changed, so that it needs a new one."""
    is_named_by_hand: bool = False
    is_target: bool | None = None
    """Of RECIST, where a person has said."""

    def changed(self) -> None:
        self.name = self.name if self.is_named_by_hand else None


@dataclass(eq=False)
class _Entry:
    finding: Finding
    row: _Group

    def update(self, **fields: object) -> None:
        self.finding = self.finding.model_copy(update=fields)

    def settle(self, value: str | None = None) -> None:
        """A person has judged this value, or all of them, so it is no longer in dispute."""
        grades = self.finding.grades
        self.update(
            grades=tuple(g for g in grades if not (g.of == value if value else g.grade == "disputed"))
        )

    def move_to(self, organ: str) -> None:
        """A lobe or a structure of the organ that it leaves means nothing in the new one."""
        if organ != whole_organ(self.finding.organ):
            self.update(organ=organ, place=place_in(organ, self.finding.text))


def apply_corrections(
    timeline: Timeline, reports: Sequence[Report], corrections: Sequence[Correction]
) -> Timeline:
    if not corrections:
        return timeline
    replay = _Replay(timeline, reports)
    log = [
        Logged(
            number=number,
            kind=correction.kind,
            name=correction.name,
            description=correction.description,
            signed=correction.signed,
            undone=correction.undone,
            flag=None if correction.undone else replay.apply(correction),
        )
        for number, correction in enumerate(corrections, 1)
    ]
    groups = [_with_not_imaged(group, timeline.groups) for group in as_groups(reports, replay.rows())]
    readings = [_reading(report, groups) for report in reports]
    return timeline.model_copy(
        update={
            "groups": with_absences(groups, reports, readings),
            "unplaced": tuple(item for item in timeline.unplaced if not replay.has_settled(item)),
            "corrections": tuple(log),
            "response_choices": replay.choices(groups),
        }
    )


def _with_not_imaged(group: Group, proposed: Sequence[Group]) -> Group:
    """What a report said of a row goes where the row's first finding went."""
    own = {(finding.report_id, finding.span) for finding in group.findings}
    heirs = (
        one for one in proposed if one.not_imaged and (one.findings[0].report_id, one.findings[0].span) in own
    )
    said = tuple(words for one in heirs for words in one.not_imaged)
    return group.model_copy(update={"not_imaged": said}) if said else group


def _reading(report: Report, groups: Sequence[Group]) -> Reading:
    """What it denies, which the rules read for every method, and what people have left it asserting."""
    findings = (f for group in groups for f in group.findings if f.report_id == report.report_id)
    return Reading(findings=tuple(findings), denied=ParsedReport(report).denied())


class _Replay:
    def __init__(self, timeline: Timeline, reports: Sequence[Report]) -> None:
        self._anchors = Anchors(reports)
        self._order = {report.report_id: position for position, report in enumerate(reports)}
        self._dates = {report.report_id: report.date for report in reports}
        rows = ((_Group(_NUMBER.sub("", group.name)), group.findings) for group in timeline.groups)
        self._entries = [_Entry(finding, row) for row, findings in rows for finding in findings]
        self._judged: list[Finding] = []
        """The words of which a person has said that they are a finding, or are none."""
        self._baselines: list[str] = []

    def has_settled(self, item: Unplaced) -> bool:
        own = (words for words in self._judged if words.report_id == item.report_id)
        return any(are_the_same_words(words.span, item.span) for words in own)

    def rows(self) -> list[tuple[str, tuple[Finding, ...]]]:
        rows = self._by_row()
        names = numbered([row.name or name_findings(findings) for row, findings in rows.items()])
        return list(zip(names, rows.values(), strict=True))

    def choices(self, groups: Sequence[Group]) -> Choices:
        """Given the groups that `rows` made."""
        ids = {group.name: group.id for group in groups}
        said = {ids[name]: row.is_target for (name, _), row in zip(self.rows(), self._by_row(), strict=True)}
        return Choices(
            targets=tuple(key for key, is_target in said.items() if is_target),
            non_targets=tuple(key for key, is_target in said.items() if is_target is False),
            baselines=tuple(self._baselines),
        )

    def apply(self, correction: Correction) -> str | None:
        """Returns a flag, if it needs one."""
        cell = [found for anchor in correction.cell if (found := self._anchors.relocated(anchor))]
        if not cell:
            return _LOST
        steps: dict[str, Callable[[Correction, list[Anchor]], None]] = {
            "move": self._move,
            "add": self._move,
            "confirm": self._move,
            "split": self._split,
            "merge": self._merge,
            "rename": self._rename,
            "resize": self._resize,
            "dismiss": self._dismiss,
            "target": self._choose_target,
            "non-target": self._choose_target,
            "baseline": self._choose_baseline,
        }
        steps[correction.kind](correction, cell)
        return None if all(map(self._anchors.is_current, correction.cell)) else REWORDED

    def _move(self, correction: Correction, cell: list[Anchor]) -> None:
        moved = self._entries_of(cell, are_extra=correction.is_extra)
        target = self._row_of(correction.row, without=moved)
        if target is None and correction.kind != "move":
            target = moved[0].row  # what was added by hand may since have been found, and linked
        self._put(moved, target or _Group(None), correction)
        for entry in moved if correction.kind == "confirm" else ():
            entry.settle()
        if correction.kind == "add":
            self._judged += [anchor.finding for anchor in cell]
            if correction.name:
                self._rename(correction, cell)

    def _split(self, correction: Correction, cell: list[Anchor]) -> None:
        """The cell and all after it, so that a later report goes on with the later part."""
        first = self._entries_of(cell)
        source, start = first[0].row, self._order[first[0].finding.report_id]
        if source is self._row_of(correction.row, without=first):
            later = [e for e in self._entries if e.row is source and self._order[e.finding.report_id] > start]
            self._put(first, target := _Group(None), correction)
            for entry in later:
                entry.row = target

    def _merge(self, correction: Correction, cell: list[Anchor]) -> None:
        source, target = self._row_of(cell), self._row_of(correction.row)
        if source and target and source is not target:
            if source.is_named_by_hand and not target.is_named_by_hand:
                target.name, target.is_named_by_hand = source.name, True
            if target.is_target is None:
                target.is_target = source.is_target
            self._put([entry for entry in self._entries if entry.row is source], target, correction)

    def _rename(self, correction: Correction, cell: list[Anchor]) -> None:
        if row := self._row_of(cell):
            row.name, row.is_named_by_hand = correction.name, True

    def _choose_target(self, correction: Correction, cell: list[Anchor]) -> None:
        row = self._row_of(cell) or self._entries_of(cell)[0].row
        row.is_target = correction.kind == "target"

    def _choose_baseline(self, _: Correction, cell: list[Anchor]) -> None:
        self._baselines.append(cell[0].finding.report_id)

    def _resize(self, correction: Correction, cell: list[Anchor]) -> None:
        size = correction.size_mm
        for entry in self._entries_of(cell):
            solid = entry.finding.measurement and entry.finding.measurement.solid_mm
            measurement = Measurement(axes_mm=(size,), solid_mm=solid or None) if size else None
            entry.settle("size")
            entry.update(
                size_mm=size, short_axis_mm=None, measurement=measurement, corrected_by=correction.signed.by
            )

    def _dismiss(self, correction: Correction, cell: list[Anchor]) -> None:
        if correction.is_unplaced:
            self._judged += [anchor.finding for anchor in cell]
            return
        for entry in self._found(cell):
            entry.row.changed()
            self._entries.remove(entry)

    def _put(self, entries: list[_Entry], target: _Group, correction: Correction) -> None:
        """A finding that came later may have been linked to what was moved, so it is in doubt."""
        sources = {entry.row for entry in entries} - {target}
        for row in sources:
            row.changed()
        if resident := next((entry for entry in self._entries if entry.row is target), None):
            for entry in entries:
                entry.move_to(whole_organ(resident.finding.organ))
        link = Link(
            reason=f"{'confirmed' if correction.kind == 'confirm' else 'placed'} by {correction.signed.by}"
        )
        doubt = Link(reason="its row was corrected before this report came", doubtful=True)
        for entry in self._entries:
            is_later = self._dates[entry.finding.report_id] > correction.known_until
            if entry in entries:
                entry.row = target
                if not is_later:
                    entry.update(link=link, corrected_by=correction.signed.by)
            elif is_later and entry.row in sources and correction.kind == "move":
                entry.update(link=doubt)

    def _by_row(self) -> dict[_Group, tuple[Finding, ...]]:
        rows: dict[_Group, list[Finding]] = {}
        for entry in sorted(
            self._entries, key=lambda e: (self._order[e.finding.report_id], e.finding.span.start)
        ):
            rows.setdefault(entry.row, []).append(entry.finding)
        return {row: tuple(findings) for row, findings in rows.items()}

    def _find(self, anchor: Anchor) -> _Entry | None:
        """Twins are told apart by the order of their rows, as `anchor_of` counts them."""
        own = [entry for entry in self._entries if entry.finding.report_id == anchor.finding.report_id]
        best = [own[at] for at in self._anchors.best_matches(anchor, [entry.finding for entry in own])]
        if len(best) > 1:
            rows = self._by_row()
            best.sort(key=lambda entry: self._anchors.row_order(rows[entry.row]))
        return best[min(anchor.twin, len(best) - 1)] if best else None

    def _found(self, anchors: Sequence[Anchor]) -> list[_Entry]:
        return list(dict.fromkeys(filter(None, map(self._find, anchors))))

    def _entries_of(self, anchors: Sequence[Anchor], are_extra: bool = False) -> list[_Entry]:
        """A person vouched for these, so any that the present method misses is put back."""
        entries = [
            (None if are_extra else self._find(anchor)) or _Entry(anchor.finding, _Group(None))
            for anchor in anchors
        ]
        missed = [entry for entry in entries if entry not in self._entries]
        self._entries += missed
        self._judged += [entry.finding for entry in missed]
        return list(dict.fromkeys(entries))

    def _row_of(self, anchors: Sequence[Anchor], without: Sequence[_Entry] = ()) -> _Group | None:
        """The row that now has most of these findings."""
        standing = [found for anchor in anchors if (found := self._anchors.relocated(anchor))]
        votes = Counter(entry.row for entry in self._found(standing) if entry not in without)
        return votes.most_common(1)[0][0] if votes else None
