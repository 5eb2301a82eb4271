"""Turns an edit, which names rows by id, into a correction, which is anchored to the reports' words."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from radline.domain.corrections import Anchor, Correction, Edit, Signature
from radline.domain.errors import InputError, NotFoundError
from radline.domain.findings import Finding, Unplaced
from radline.domain.reports import Report, Span
from radline.domain.timelines import Group, Timeline
from radline.history.chart import Chart
from radline.history.corrections.anchors import Anchors
from radline.history.corrections.selections import finding_at, finding_of, shortened
from radline.history.response.choices import check_baseline, check_target
from radline.nlp.text.sentences import MAX_SENTENCE

Parts = dict[str, Any]


def as_correction(edit: Edit, timeline: Timeline, reports: Sequence[Report], signed: Signature) -> Correction:
    editor = _Editor(edit, timeline, reports)
    steps: dict[str, Callable[[], Parts]] = {
        "move": editor.move,
        "split": editor.split,
        "merge": editor.merge,
        "rename": editor.rename,
        "resize": editor.resize,
        "dismiss": editor.dismiss,
        "add": editor.add,
        "confirm": editor.confirm,
        "target": editor.target,
        "non-target": editor.non_target,
        "baseline": editor.baseline,
    }
    return Correction(kind=edit.kind, signed=signed, known_until=reports[-1].date, **steps[edit.kind]())


class _Editor:
    def __init__(self, edit: Edit, timeline: Timeline, reports: Sequence[Report]) -> None:
        self._edit, self._reports, self._anchors = edit, reports, Anchors(reports)
        self._groups, self._unplaced = timeline.groups, timeline.unplaced
        self._timeline = timeline

    @property
    def cell(self) -> tuple[Anchor, ...]:
        own = [finding for finding in self._row.findings if finding.report_id == self._report.report_id]
        if not own:
            raise NotFoundError("That report does not mention that row.")
        return self._anchored(self._row, own)

    @property
    def cell_name(self) -> str:
        return f"“{self._row.name}” of {self._report.date}"

    def move(self) -> Parts:
        if self._edit.to_row_id == self._edit.row_id:
            raise InputError("It is in that row already.")
        self._refuse_two_sizes(anchor.finding for anchor in self.cell)
        return self._destination(f"Moved {self.cell_name}") | {"cell": self.cell}

    def confirm(self) -> Parts:
        others = (finding for finding in self._row.findings if finding.report_id != self._report.report_id)
        return {
            "description": f"Confirmed {self.cell_name}",
            "cell": self.cell,
            "row": self._anchored(self._row, others),
        }

    def split(self) -> Parts:
        cell, findings = self.cell, self._row.findings
        if not (earlier := findings[: findings.index(cell[0].finding)]):
            raise InputError("A row cannot be split at its first mention; choose a later cell.")
        description = f"Split “{self._row.name}” from {self._report.date} on"
        return {"description": description, "cell": cell, "row": self._anchored(self._row, earlier)}

    def merge(self) -> Parts:
        if self._edit.to_row_id in (None, self._edit.row_id):
            raise InputError("Choose another row to merge with.")
        rows = (self._row, self._group(self._edit.to_row_id))
        if rows[0].organ != rows[1].organ:
            raise InputError("Those rows are in different organs. If an organ was misread, move its cell.")
        if sorted(str(_side(row)) for row in rows) == ["left", "right"]:
            raise InputError(
                "Those rows are on opposite sides. If a report has the side wrong, move its cell."
            )
        self._refuse_two_sizes(self._row.findings)
        return self._destination(f"Merged “{self._row.name}”", "with") | {"cell": self._anchored(self._row)}

    def rename(self) -> Parts:
        if not (name := self._edit.name):
            raise InputError("Give the row a name.")
        return {
            "description": f"Renamed “{self._row.name}” to “{name}”",
            "cell": self._anchored(self._row),
            "name": name,
        }

    def resize(self) -> Parts:
        size = self._edit.size_mm
        description = (
            f"Set {self.cell_name} to {size:g} mm" if size else f"Removed the size of {self.cell_name}"
        )
        return {"description": description, "cell": self.cell, "size_mm": size}

    def target(self) -> Parts:
        check_target(Chart(self._timeline, self._reports), self._row.id)
        return {"description": f"Made “{self._row.name}” a RECIST target", "cell": self._anchored(self._row)}

    def non_target(self) -> Parts:
        if all(one.group_id != self._row.id for found in self._timeline.responses for one in found.targets):
            raise InputError("That row is not a RECIST target.")
        return {
            "description": f"Took “{self._row.name}” out of the RECIST targets",
            "cell": self._anchored(self._row),
        }

    def baseline(self) -> Parts:
        check_baseline(Chart(self._timeline, self._reports), self._report.report_id)
        own = (
            self._anchored(group, (f for f in group.findings if f.report_id == self._report.report_id))
            for group in self._groups
        )
        return {
            "description": f"Made the exam of {self._report.date} a RECIST baseline",
            "cell": tuple(anchor for anchors in own for anchor in anchors if anchor.finding.size_mm),
        }

    def dismiss(self) -> Parts:
        if self._edit.row_id or self._edit.start is None:
            return {"description": f"Dismissed {self.cell_name}", "cell": self.cell}
        if (item := self._chosen_unplaced()) is None:
            raise NotFoundError("That report has no unplaced words with that start and end.")
        words = Finding(
            report_id=item.report_id, text=item.text, evidence=item.evidence, type="", organ=item.organ or ""
        )
        return {
            "description": f"Dismissed the words “{shortened(item.text)}” of {self._report.date}",
            "cell": (self._anchors.anchor_of(words),),
            "is_unplaced": True,
        }

    def add(self) -> Parts:
        report, start, end = self._report, self._edit.start or 0, self._edit.end or 0
        words = report.text[start:end]
        if end > len(report.text) or not any(map(str.isalnum, words)) or len(words) > MAX_SENTENCE:
            raise InputError(
                f"Select the finding's words in its report, {MAX_SENTENCE:,} characters at most."
            )
        span = Span(start=end - len(words.lstrip()), end=start + len(words.rstrip()))
        organ = self._group(self._edit.to_row_id).organ if self._edit.to_row_id else None
        known = [f for group in self._groups for f in group.findings if f.report_id == report.report_id]
        if (item := self._chosen_unplaced()) and not self._edit.name:
            finding, name = finding_of(report, item, known, self._edit.size_mm, organ)
        else:
            finding, name = finding_at(report, span, self._edit.name, self._edit.size_mm, organ), None
        if finding is None:
            raise InputError("Those words name no finding that Radline knows; say what it is.")
        anchor = self._anchors.anchor_of(finding)
        is_extra = bool(self._anchors.best_matches(anchor, known))
        return self._destination(f"Added “{name or finding.type}” of {report.date}") | {
            "cell": (anchor,),
            "is_extra": is_extra,
            "name": None if self._edit.to_row_id else name,
        }

    def _chosen_unplaced(self) -> Unplaced | None:
        chosen = (self._report.report_id, self._edit.start, self._edit.end)
        return next((u for u in self._unplaced if (u.report_id, u.span.start, u.span.end) == chosen), None)

    def _refuse_two_sizes(self, coming: Iterable[Finding]) -> None:
        """A cell shows one size, so a second lesion in it would vanish."""
        there = _sizes(self._group(self._edit.to_row_id).findings if self._edit.to_row_id else ())
        for report_id, size in _sizes(coming).items():
            if there.get(report_id, size) != size:
                date = next(report.date for report in self._reports if report.report_id == report_id)
                raise InputError(
                    f"On {date} that row already has {there[report_id]:g} mm, against {size:g} mm here."
                    " Move, dismiss or resize one of them first."
                )

    def _destination(self, what: str, word: str = "to") -> Parts:
        if not self._edit.to_row_id:
            return {"description": f"{what} {word} a new row"}
        target = self._group(self._edit.to_row_id)
        return {"description": f"{what} {word} “{target.name}”", "row": self._anchored(target)}

    @property
    def _row(self) -> Group:
        return self._group(self._edit.row_id)

    @property
    def _report(self) -> Report:
        if report := next((r for r in self._reports if r.report_id == self._edit.report_id), None):
            return report
        raise NotFoundError("The patient has no report with that report_id.")

    def _group(self, row_id: str | None) -> Group:
        if group := next((group for group in self._groups if group.id == row_id), None):
            return group
        raise NotFoundError("The timeline has no row with that id.")

    def _anchored(self, group: Group, findings: Iterable[Finding] | None = None) -> tuple[Anchor, ...]:
        chosen = group.findings if findings is None else findings
        return tuple(self._anchors.anchor_of(finding, self._groups, group) for finding in chosen)


def _sizes(findings: Iterable[Finding]) -> dict[str, float]:
    own = (f for f in reversed(list(findings)) if f.measurement and not f.measurement.is_bound)
    return {finding.report_id: finding.size_mm for finding in own if finding.size_mm}


def _side(row: Group) -> str | None:
    sides = {finding.place.side for finding in row.findings} - {None}
    return sides.pop() if len(sides) == 1 else None
