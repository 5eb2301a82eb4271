"""A timeline's rows while corrections are replayed on them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from math import inf

from radline.domain.corrections import Anchor
from radline.domain.findings import Finding
from radline.domain.timelines import Timeline
from radline.history.corrections.anchors import Anchors
from radline.nlp.linking.groups import group_id, origin_of
from radline.nlp.linking.names import name_findings, numbered

_NUMBER = re.compile(r" \((\d+)\)$")


class MisfitError(Exception):
    """A correction cannot be applied. The message says why."""


@dataclass(eq=False)
class OpenRow:
    id: str
    name: str | None = None
    """None when its findings have changed, so that it needs a new one."""
    is_named_by_hand: bool = False
    is_target: bool | None = None
    """Of RECIST, where a person has said."""
    made_by: set[int] = field(default_factory=set)
    """The corrections without which there would be no such row."""

    def changed(self) -> None:
        self.name = self.name if self.is_named_by_hand else None


@dataclass(eq=False)
class Entry:
    finding: Finding
    row: OpenRow
    made_by: set[int] = field(default_factory=set)
    """The corrections that added it, changed its side or organ, or put it in a cell with another."""

    def update(self, **fields: object) -> None:
        self.finding = self.finding.model_copy(update=fields)


def findings_of(entries: Iterable[Entry]) -> list[Finding]:
    return [entry.finding for entry in entries]


class Rows:
    def __init__(self, timeline: Timeline, anchors: Anchors) -> None:
        self._anchors = anchors
        self._patient_id, self._ids = timeline.patient_id, {group.id for group in timeline.groups}
        self._numbers = {g.id: int(found[1]) for g in timeline.groups if (found := _NUMBER.search(g.name))}
        rows = ((OpenRow(group.id, _NUMBER.sub("", group.name)), group.findings) for group in timeline.groups)
        self.entries = [Entry(finding, row) for row, findings in rows for finding in findings]
        self._dismissed: list[Finding] = []
        self.put_back: list[Finding] = []
        self.relied_on: set[int] = set()
        """The corrections that made what has been looked up."""

    def new_row(self, first: Finding, *made_by: int) -> OpenRow:
        """Its id comes from the mention that opens it, and is never one that was in use."""
        ids = map(partial(group_id, origin_of(self._patient_id, first)), count())
        self._ids.add(own := next(one for one in ids if one not in self._ids))
        return OpenRow(own, made_by={*made_by})

    def of(self, *rows: OpenRow) -> list[Entry]:
        """In the order of the reports."""
        own = (entry for entry in self.entries if entry.row in rows)
        return sorted(own, key=lambda entry: self._anchors.row_order([entry.finding]))

    def named(self) -> dict[OpenRow, tuple[str, tuple[Finding, ...]]]:
        rows: dict[OpenRow, list[Finding]] = {}
        for entry in sorted(self.entries, key=lambda entry: self._anchors.row_order([entry.finding])):
            rows.setdefault(entry.row, []).append(entry.finding)
        order = self._anchors.row_order  # and twins keep the numbers in their names
        rows = dict(
            sorted(rows.items(), key=lambda one: (order(one[1][:1]), self._numbers.get(one[0].id, inf)))
        )
        names = numbered([row.name or name_findings(findings) for row, findings in rows.items()])
        return {row: (name, tuple(rows[row])) for row, name in zip(rows, names, strict=True)}

    def dismiss(self, entry: Entry) -> None:
        entry.row.changed()
        self.entries.remove(entry)
        self._dismissed.append(entry.finding)

    def found(self, anchors: Sequence[Anchor]) -> list[Entry]:
        return list(dict.fromkeys(filter(None, map(self._find, anchors))))

    def cell(self, anchors: Sequence[Anchor]) -> list[Entry]:
        """A person vouched for these, so any that the present method misses is put back."""
        entries = [self._find(anchor) or self._missed(anchor) for anchor in anchors]
        if not (own := list(dict.fromkeys(filter(None, entries)))):
            raise MisfitError("Its finding is no longer in the timeline")
        self.relied_on.update(*(entry.made_by for entry in own))
        return own

    def added(self, anchor: Anchor, is_extra: bool, number: int) -> Entry:
        """The method may since have found it too."""
        if not is_extra and (entry := self._find(anchor)):
            return entry
        self.entries.append(entry := Entry(anchor.finding, self.new_row(anchor.finding, number), {number}))
        return entry

    def row(self, anchors: Sequence[Anchor], without: Sequence[Entry] = ()) -> OpenRow | None:
        """The row that now has most of these findings."""
        standing = [found for anchor in anchors if (found := self._anchors.relocated(anchor))]
        if not (voters := [entry for entry in self.found(standing) if entry not in without]):
            return None
        row = Counter(entry.row for entry in voters).most_common(1)[0][0]
        self.relied_on |= row.made_by | set.intersection(*(entry.made_by for entry in voters))
        return row

    def _missed(self, anchor: Anchor) -> Entry | None:
        """Not what a person dismissed, nor what only an addition that is undone had put there."""
        finding = anchor.finding
        dismissed = [one for one in self._dismissed if one.report_id == finding.report_id]
        if finding.method == "person" or self._anchors.best_matches(anchor, dismissed):
            return None
        self.entries.append(entry := Entry(finding, self.new_row(finding)))
        self.put_back.append(finding)
        return entry

    def _find(self, anchor: Anchor) -> Entry | None:
        """Twins are told apart by their rows' ids, or else by their order, as `anchor_of` counts them."""
        own = [entry for entry in self.entries if entry.finding.report_id == anchor.finding.report_id]
        best = [own[at] for at in self._anchors.best_matches(anchor, findings_of(own))]
        if len(in_its_row := [entry for entry in best if entry.row.id == anchor.row_id]) == 1:
            return in_its_row[0]
        if len(best) > 1:
            best.sort(key=lambda entry: self._anchors.row_order(findings_of(self.of(entry.row))))
        return best[min(anchor.twin, len(best) - 1)] if best else None
