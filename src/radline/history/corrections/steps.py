"""What each correction does to the rows. What it would hide is kept apart, and offered for review."""

from collections.abc import Callable, Sequence
from itertools import groupby

from radline.domain.answers import Citation, Statement
from radline.domain.corrections import Anchor, Correction
from radline.domain.dates import day
from radline.domain.findings import Finding, Link
from radline.domain.reports import Report
from radline.domain.timelines import Outcome
from radline.history.corrections import rules
from radline.history.corrections.rows import Entry, MisfitError, OpenRow, Rows, findings_of
from radline.history.corrections.values import (
    settled,
    with_certainty,
    with_change,
    with_place,
    with_size,
    with_type,
)
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.linking.names import name_findings
from radline.nlp.words.profiles import whole_organ


class Steps:
    def __init__(self, rows: Rows, reports: Sequence[Report]) -> None:
        self._rows, self._number = rows, 0
        self._reports = {report.report_id: report for report in reports}
        self.judged: list[Finding] = []
        """The words of which a person has said that they are a finding, or are none."""
        self.baselines: list[str] = []
        self.misfits: dict[int, str] = {}
        """Why each correction that is not applied is not."""
        self._doubts: dict[int, list[tuple[Entry, Link]]] = {}
        self._resections: list[tuple[int, Correction, list[Entry]]] = []

    def apply(self, number: int, correction: Correction, cell: list[Anchor]) -> None:
        self._number = number
        steps: dict[str, Callable[[Correction, list[Anchor]], None]] = {
            "move": self._move,
            "add": self._add,
            "confirm": self._confirm,
            "split": self._split,
            "merge": self._merge,
            "rename": self._rename,
            "resize": self._resize,
            "trend": self._set_trend,
            "type": self._set_type,
            "certainty": self._set_certainty,
            "place": self._set_place,
            "resected": self._set_resection,
            "not-resected": self._set_resection,
            "dismiss": self._dismiss,
            "target": self._choose_target,
            "non-target": self._choose_target,
            "baseline": self._choose_baseline,
        }
        steps[correction.kind](correction, cell)

    def flag(self, number: int) -> str | None:
        """One that put findings in doubt lasts until a person has confirmed, moved or dismissed them."""
        doubts = self._doubts.get(number, [])
        left = [link for entry, link in doubts if entry.finding.link is link and entry in self._rows.entries]
        if doubts and not left:
            return None
        if number in self.misfits:
            return f"{self.misfits[number]}, so it is not applied."
        return f"A finding was {left[0].reason}." if left else None

    def outcomes(self) -> dict[OpenRow, Outcome]:
        """After all the steps, since a later one may take away the mention that belies a resection."""
        outcomes = {}
        for number, correction, entries in self._resections:
            if not (row := next((e.row for e in reversed(entries) if e in self._rows.entries), None)):
                continue
            by, date, findings = correction.signed.by, correction.date, findings_of(self._rows.of(row))
            last = rules.last_seen(findings) or findings[-1]
            seen_on = self._reports[last.report_id].date
            if date and seen_on > date:
                self.misfits[number] = f"The report of {day(seen_on)} still describes it"
                continue
            cited = Citation(report_id=last.report_id, date=seen_on, quote=last.text, **dict(last.span))
            said = date and Statement(text=f"Resected by {day(date)}, as {by} recorded.", citations=(cited,))
            outcomes[row] = Outcome(resected=said, resected_by=date, corrected_by=by)
        return outcomes

    def _move(self, correction: Correction, cell: list[Anchor]) -> None:
        moved = self._rows.cell(cell)
        target = self._rows.row(correction.row, without=moved) or self._new_row(moved)
        self._refuse_two_sizes(moved, target)
        self._put(moved, target, correction)

    def _confirm(self, correction: Correction, cell: list[Anchor]) -> None:
        own = self._rows.cell(cell)
        target = self._rows.row(correction.row, without=own) or own[0].row
        self._refuse_two_sizes(own, target)
        self._put(own, target, correction)
        for entry in own:
            entry.finding = settled(entry.finding)

    def _add(self, correction: Correction, cell: list[Anchor]) -> None:
        added = [self._rows.added(cell[0], correction.is_extra, self._number)]
        self.judged.append(cell[0].finding)
        target = self._rows.row(correction.row, without=added) or added[0].row
        if self._has_another_size(target, added):
            self._doubt(added, "kept apart, as the chosen row has another size in that report")
            return
        self._put(added, target, correction)
        if correction.name:
            target.name, target.is_named_by_hand = correction.name, True

    def _split(self, correction: Correction, cell: list[Anchor]) -> None:
        """The cell and all after it, so that a later report goes on with the later part."""
        first = self._rows.cell(cell)
        if (source := first[0].row) is self._rows.row(correction.row, without=first):
            own = self._rows.of(source)
            later = [
                e for e in own[own.index(first[0]) :] if e.finding.report_id != cell[0].finding.report_id
            ]
            self._put(first, target := self._new_row(first), correction)
            for entry in later:
                entry.row = target

    def _merge(self, correction: Correction, cell: list[Anchor]) -> None:
        source, target = self._row(cell), self._row(correction.row)
        if source is target:
            return
        if why := rules.why_not_one_row(*(findings_of(self._rows.of(row)) for row in (source, target))):
            raise MisfitError(f"Those rows are now {why}")
        seen = {anchor.finding.report_id for anchor in (*correction.cell, *correction.row)}
        if others := self._second_lesion(source, target, seen):
            self._keep_apart(others, "kept apart, as its report describes two where a merge made one")
        if source.is_named_by_hand and not target.is_named_by_hand:
            target.name, target.is_named_by_hand = source.name, True
        if target.is_target is None:
            target.is_target = source.is_target
        self._put(self._rows.of(source), target, correction)
        target.made_by.add(self._number)

    def _second_lesion(self, source: OpenRow, target: OpenRow, seen: set[str]) -> list[Entry]:
        """From a report that tells the two rows apart, the one that was mentioned last goes on alone."""
        others: list[Entry] = []
        last, second = target, None
        for report_id, column in groupby(self._rows.of(source, target), lambda e: e.finding.report_id):
            entries = list(column)
            cells = {row: [entry for entry in entries if entry.row is row] for row in (source, target)}
            is_two = report_id not in seen and all(any(map(self._is_alone, own)) for own in cells.values())
            if is_two or rules.two_sizes(findings_of(cells[source]), findings_of(cells[target])):
                second = second or (source if last is target else target)
            elif report_id in seen:
                second = None
            others += cells[second] if second else []
            last = next((entry.row for entry in entries if entry.row is not second), last)
        return others

    def _is_alone(self, entry: Entry) -> bool:
        """As "the nodules are stable" is not, which stands in several rows."""
        own = entry.finding
        rows = (e.finding for e in self._rows.entries if e.row is not entry.row)
        return not own.plural or not any((f.report_id, f.span) == (own.report_id, own.span) for f in rows)

    def _rename(self, correction: Correction, cell: list[Anchor]) -> None:
        row = self._row(cell)
        if correction.place:
            self._set_place(correction, cell)
        row.name, row.is_named_by_hand = correction.name, True

    def _set_place(self, correction: Correction, cell: list[Anchor]) -> None:
        """A report that the person had not seen, and that puts it elsewhere, may speak of another lesion."""
        row, organ, place = self._row(cell), correction.organ or "", correction.place
        seen = {anchor.finding.report_id for anchor in correction.cell}

        def is_elsewhere(own: Finding) -> bool:
            if whole_organ(own.organ) != organ:
                return not (own.is_organ_guessed or own.is_placeless)
            return place is not None and rules.exclude_each_other(own.place, place)

        unseen = [entry for entry in self._rows.of(row) if entry.finding.report_id not in seen]
        if elsewhere := {entry.finding.report_id for entry in unseen if is_elsewhere(entry.finding)}:
            others = [entry for entry in unseen if entry.finding.report_id in elsewhere]
            self._keep_apart(others, "kept apart, as its report gives another place than the corrected one")
        for entry in self._rows.of(row):
            self._set(entry, with_place(entry.finding, organ, place), correction)
        row.changed()

    def _set_resection(self, correction: Correction, cell: list[Anchor]) -> None:
        own = self._rows.of(self._row(cell))
        seen = {anchor.finding.report_id for anchor in correction.cell}
        own = [entry for entry in own if entry.finding.report_id in seen]
        for entry in () if correction.date else own:
            if entry.finding.change == "resolved" and "resected" in entry.finding.traits:
                self._set(entry, with_change(entry.finding, None), correction)
        self._resections.append((self._number, correction, own))

    def _choose_target(self, correction: Correction, cell: list[Anchor]) -> None:
        row = self._rows.row(cell) or self._rows.cell(cell)[0].row
        row.is_target = correction.kind == "target"

    def _choose_baseline(self, _: Correction, cell: list[Anchor]) -> None:
        self.baselines.append(cell[0].finding.report_id)

    def _resize(self, correction: Correction, cell: list[Anchor]) -> None:
        for entry in self._rows.cell(cell):
            text = self._reports[entry.finding.report_id].text
            self._set(entry, with_size(entry.finding, correction.size_mm, text), correction)

    def _set_trend(self, correction: Correction, cell: list[Anchor]) -> None:
        for entry in self._rows.cell(cell):
            self._set(entry, with_change(entry.finding, correction.change), correction)

    def _set_type(self, correction: Correction, cell: list[Anchor]) -> None:
        for entry in self._rows.cell(cell):
            self._set(entry, with_type(entry.finding, correction.name or ""), correction)
            entry.row.changed()

    def _set_certainty(self, correction: Correction, cell: list[Anchor]) -> None:
        for entry in self._rows.cell(cell):
            own = self._rows.of(entry.row)
            name = name_findings(findings_of(own))
            self._set(entry, with_certainty(entry.finding, correction.uncertain), correction)
            if name_findings(findings_of(own)) != name:  # as "possible tumor" is
                entry.row.changed()

    def _dismiss(self, correction: Correction, cell: list[Anchor]) -> None:
        seen = [anchor.finding for anchor in cell]
        if correction.is_unplaced:
            self.judged += seen
            return
        found = self._rows.found(cell)
        self._rows.relied_on.update(*(entry.made_by for entry in found))
        if not all(_was_seen(entry.finding, seen) for entry in found):
            self._doubt(found, "it was dismissed when its words gave another size, or none")
            raise MisfitError("Its words now give a size that they did not")
        for entry in found:
            self._rows.dismiss(entry)

    def _set(self, entry: Entry, finding: Finding, correction: Correction) -> None:
        """An anchor finds its finding by its kind and its side, so later ones rest on a change of those."""
        old = entry.finding
        is_another_kind = (finding.organ, finding.concepts) != (old.organ, old.concepts)
        if is_another_kind or are_opposite(finding.place.side, old.place.side):
            entry.made_by.add(self._number)
        entry.finding = finding.model_copy(update={"corrected_by": correction.signed.by})

    def _put(self, entries: list[Entry], target: OpenRow, correction: Correction) -> None:
        """A finding that came later may have been linked to what was moved, so it is in doubt."""
        sources = {entry.row for entry in entries} - {target}
        for row in sources:
            row.changed()
        for entry in entries:
            if entry.row is not target:
                self._join(entry, [e for e in self._rows.of(target) if e not in entries], correction)
        link = Link(
            reason=f"{'confirmed' if correction.kind == 'confirm' else 'placed'} by {correction.signed.by}"
        )
        doubt = Link(reason="its row was corrected before this report came", doubtful=True)
        for entry in self._rows.entries:
            is_later = self._reports[entry.finding.report_id].date > correction.known_until
            if entry in entries:
                entry.row = target
                if not is_later:
                    entry.update(link=link, corrected_by=correction.signed.by)
            elif is_later and entry.row in sources and correction.kind == "move":
                entry.update(link=doubt)

    def _join(self, entry: Entry, residents: list[Entry], correction: Correction) -> None:
        """It takes the row's organ and side."""
        if not (there := findings_of(residents)):
            return
        organ, place = whole_organ(there[0].organ), rules.place_of(there)
        if organ != whole_organ(entry.finding.organ):
            self._set(entry, with_place(entry.finding, organ), correction)
        if are_opposite(place.side, entry.finding.place.side):
            self._set(entry, with_place(entry.finding, organ, place), correction)
        if any(finding.report_id == entry.finding.report_id for finding in there):
            entry.made_by.add(self._number)

    def _has_another_size(self, target: OpenRow, coming: list[Entry]) -> bool:
        there = (entry for entry in self._rows.of(target) if entry not in coming)
        new = (entry for entry in coming if entry.row is not target)
        return rules.two_sizes(findings_of(there), findings_of(new)) is not None

    def _refuse_two_sizes(self, coming: list[Entry], target: OpenRow) -> None:
        if self._has_another_size(target, coming):
            self._doubt(coming, "it was put in a row that now has another size in this report")
            raise MisfitError("That row now has another size in that report")

    def _keep_apart(self, entries: list[Entry], reason: str) -> None:
        row = self._rows.new_row(entries[0].finding)
        for entry in entries:
            entry.row.changed()
            entry.row = row
        self._doubt([e for e in entries if e.finding.report_id == entries[0].finding.report_id], reason)

    def _doubt(self, entries: list[Entry], reason: str) -> None:
        link = Link(reason=reason, doubtful=True)
        for entry in entries:
            entry.update(link=link)
        self._doubts[self._number] = [(entry, link) for entry in entries]

    def _row(self, anchors: Sequence[Anchor]) -> OpenRow:
        if (row := self._rows.row(anchors)) is None:
            raise MisfitError("Its row is no longer in the timeline")
        return row

    def _new_row(self, entries: list[Entry]) -> OpenRow:
        return self._rows.new_row(entries[0].finding, self._number)


def _was_seen(finding: Finding, seen: Sequence[Finding]) -> bool:
    """Where a person had set the size, the words must be the very same."""
    return finding.size_mm is None or any(
        one.size_mm == finding.size_mm or (one.corrected_by and one.span == finding.span) for one in seen
    )
