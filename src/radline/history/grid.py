"""A timeline as rows of cells, which every view draws in its own way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from radline.domain.findings import Finding
from radline.domain.timelines import Exam, Group, Timeline
from radline.history.cells import Cell, Cells, covers
from radline.nlp.layout.exams import in_view, lies_in
from radline.nlp.linking.groups import is_focal, main_family
from radline.nlp.words.patterns import phrases
from radline.nlp.words.profiles import profiles

_REMEASURED = phrases("wording", "remeasured", package=__package__)
_Regions = frozenset[tuple[str, ...]]
"""Those of several exams."""


class _Columns:
    """What all the rows of a timeline share."""

    def __init__(self, exams: Sequence[Exam]) -> None:
        self.exams, self.of = exams, {exam.report_id: at for at, exam in enumerate(exams)}
        self.regions = {exam.regions for exam in exams if exam.regions}
        self._showing: dict[tuple[str, _Regions], list[int]] = {}

    def showing(self, organ: str, elsewhere: _Regions) -> list[int]:
        if (organ, elsewhere) not in self._showing:
            self._showing[organ, elsewhere] = [
                at
                for at, exam in enumerate(self.exams)
                if covers(exam, organ) and exam.regions not in elsewhere
            ]
        return self._showing[organ, elsewhere]


@dataclass(frozen=True, eq=False)
class Row:
    group: Group
    _columns: _Columns
    merged_into: Group | None = None
    """The row that stands for both, since a report said that they had fused."""

    @cached_property
    def is_lesion(self) -> bool:
        return is_focal(self.group.findings[0]) or is_focal(self.group.findings[-1])

    @property
    def cells(self) -> Cells:
        return Cells(range(len(self._columns.exams)), self._cell_at)

    @cached_property
    def spoken(self) -> dict[int, Cell]:
        """By column and in order, the cells whose reports mention it, or deny it after that."""
        by_report: dict[str, list[Finding]] = {}
        for finding in self.group.findings:
            by_report.setdefault(finding.report_id, []).append(finding)
        absences = {absence.report_id: absence for absence in self.group.absent}
        columns, remeasured = self._columns, dict(_remeasured(by_report))
        found: dict[int, Cell] = {}
        was_gone = False
        for at in sorted(columns.of[key] for key in {*by_report, *absences} if key in columns.of):
            exam = columns.exams[at]
            findings = tuple(by_report.get(exam.report_id, ()))
            if findings or found:
                absence, again_mm = (
                    None if findings else absences[exam.report_id],
                    remeasured.get(exam.report_id),
                )
                found[at] = Cell(exam, findings, self.group.organ, absence, was_gone, remeasured_mm=again_mm)
                was_gone = bool(absence) or found[at].change == "resolved"
        return found

    def _cell_at(self, at: int) -> Cell:
        if at in self.spoken:
            return self.spoken[at]
        exam = self._columns.exams[at]
        is_in_view = exam.regions not in self._elsewhere and at not in self._unseen
        return Cell(exam, (), self.group.organ, is_in_view=is_in_view)

    @cached_property
    def _unseen(self) -> set[int | None]:
        """The columns whose reports say that they miss it."""
        return {self._columns.of.get(words.report_id) for words in self.group.not_imaged}

    @cached_property
    def _elsewhere(self) -> _Regions:
        """The regions of the exams that miss it, when its organ lies in many regions.

        Its own words place it, or else the exams that have seen it. A tube runs beyond its words' place.
        """
        group = self.group
        if not profiles()[group.organ].is_scattered:
            return frozenset()
        seen_on = {cell.exam.regions for cell in self.mentioned if cell.exam.regions}
        # An exam that takes in all that one of those did sees it too, be it only at its edge.
        others = [one for one in self._columns.regions if not any({*own} <= {*one} for own in seen_on)]
        if not others:
            return frozenset()
        words = " ".join({group.name, *(path for f in group.findings for path in f.place.structures)})
        where = frozenset() if group.organ == "device" else lies_in(words) - {"spine"}
        if views := [in_view(own) for own in seen_on]:
            where = where or frozenset.intersection(*views) or frozenset.union(*views)
        return frozenset(regions for regions in others if where and where.isdisjoint(in_view(regions)))

    @cached_property
    def mentioned(self) -> list[Cell]:
        return [cell for cell in self.spoken.values() if cell.findings]

    @cached_property
    def _imaged(self) -> list[int]:
        """The columns of the exams that show it."""
        showing = self._columns.showing(self.group.organ, self._elsewhere)
        own = {*showing}.difference(self._unseen).union(self.spoken)
        return showing if own == {*showing} else sorted(own)  # most rows share one list

    @cached_property
    def _repeated_tips(self) -> set[str]:
        """The exams that give the same tip as the one before, except the last to give one."""
        placed = [cell for cell in self.mentioned if cell.tip][:-1]
        return {
            cell.exam.report_id
            for before, cell in pairwise(placed)
            if cell.tip == before.tip and not cell.is_malpositioned
        }

    def attributes(self, cell: Cell) -> list[str]:
        """What a view writes in the cell. A tip is written where it changes, so that a change stands out."""
        if cell.tip and cell.exam.report_id not in self._repeated_tips:
            return [f"tip {cell.tip}", *cell.attributes]
        return cell.attributes

    @cached_property
    def since(self) -> Cells:
        """The exams that show its organ, after its last mention."""
        return Cells(self._imaged[self._imaged.index(self._last) + 1 :], self._cell_at)

    @cached_property
    def before(self) -> Cells:
        """The exams that show its organ, before its last mention."""
        return Cells(self._imaged[: self._imaged.index(self._last)], self._cell_at)

    @property
    def _last(self) -> int:
        return self._columns.of[self.mentioned[-1].exam.report_id]

    @cached_property
    def denial(self) -> Cell | None:
        """The first report to deny it after its last mention."""
        return next((cell for at, cell in self.spoken.items() if at > self._last), None)

    @cached_property
    def outcome(self) -> str:
        """As of the last exam that shows its organ: present, resolved, resected, removed, merged,
        absent or not mentioned. The last two never mean resolved."""
        last, known = self.mentioned[-1], self.group.outcome
        if last.change == "resolved" and last.word != "resolved":
            return last.word
        if known and known.resected and (not known.resected_by or known.resected_by >= last.exam.date):
            return "resected"
        if last.change == "resolved":
            return "resolved"
        if self.merged_into:
            return "merged"
        if self.denial:
            return "absent"
        return "not mentioned" if self.since else "present"

    @cached_property
    def measured(self) -> list[Cell]:
        return [cell for cell in self.mentioned if cell.size_mm is not None and not cell.is_bound]

    @cached_property
    def plotted(self) -> list[Cell]:
        """The measured cells, and any between them where it was gone, so that no line runs over the gap."""
        days = [cell.exam.date for cell in self.measured]
        gone = [
            c for c in self.mentioned if c.change == "resolved" and days and days[0] < c.exam.date < days[-1]
        ]
        return sorted([*self.measured, *gone], key=lambda cell: cell.exam.date)


def is_nodule(row: Row) -> bool:
    ends = row.group.findings[0], row.group.findings[-1]
    return row.group.organ == "lung" and row.is_lesion and "nodule" in map(main_family, ends)


def is_gone(row: Row) -> bool:
    """Or has become part of another row's lesion."""
    return row.outcome in ("resolved", "resected", "removed", "merged")


def grid(timeline: Timeline) -> list[Row]:
    groups, columns = timeline.groups, _Columns(timeline.reports)
    return [Row(group, columns, _host(group, islice(groups, at))) for at, group in enumerate(groups)]


def _host(group: Group, above: Iterable[Group]) -> Group | None:
    """A row that has all of this one's findings from the merger on."""
    first = next((at for at, finding in enumerate(group.findings) if finding.is_merged), None)
    if first is None:
        return None
    since = {(f.report_id, f.span) for f in group.findings[first:]}
    return next((one for one in above if since <= {(f.report_id, f.span) for f in one.findings}), None)


def _remeasured(by_report: dict[str, list[Finding]]) -> Iterator[tuple[str, float]]:
    """A bare "previously 12 mm" may be of an exam that we lack, so the report must say that it remeasured."""
    sized = [(key, own) for key, own in by_report.items() if any(f.size_mm for f in own)]
    for (report_id, earlier), (_, later) in pairwise(sized):
        for finding in later:
            size = finding.measurement and finding.measurement.previous_mm
            if size and _REMEASURED.search(finding.text) and all(f.size_mm != size for f in earlier):
                yield report_id, size


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
