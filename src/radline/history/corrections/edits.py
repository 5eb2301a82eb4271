"""Turns an edit, which names rows by id, into a correction, which is anchored to the reports' words."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from radline.domain.corrections import Anchor, Correction, Edit, Signature
from radline.domain.dates import day
from radline.domain.errors import InputError, NotFoundError
from radline.domain.findings import IMPLIED, Finding, Recommendation, Unplaced
from radline.domain.reports import Report, Span
from radline.domain.timelines import Group, Timeline
from radline.history.advice.tracking import follow_ups, implied_advice
from radline.history.chart import Chart
from radline.history.corrections import rules
from radline.history.corrections.advice import advice_words, as_edited, with_repeats
from radline.history.corrections.anchors import Anchors
from radline.history.corrections.selections import finding_at, finding_of, organ_at, shortened
from radline.history.corrections.values import typed_finding, typed_place, with_change
from radline.history.grid import grid
from radline.history.outcomes import unsure_resections
from radline.history.response.choices import check_baseline, check_target
from radline.nlp.phrases import place_in
from radline.nlp.text.sentences import MAX_SENTENCE
from radline.nlp.words.profiles import profiles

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
        "trend": editor.trend,
        "type": editor.retype,
        "certainty": editor.certainty,
        "place": editor.place,
        "resected": lambda: editor.resected(signed.at.date()),
        "not-resected": editor.not_resected,
        "add-advice": editor.add_advice,
        "change-advice": editor.change_advice,
        "dismiss-advice": lambda: editor.judge_advice("Dismissed"),
        "confirm-advice": lambda: editor.judge_advice("Confirmed"),
    }
    if edit.organ and edit.organ not in profiles():
        raise InputError(f"The organ must be one of {', '.join(profiles())}.")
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
        return f"“{self._row.name}” of {day(self._report.date)}"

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
        description = f"Split “{self._row.name}” from {day(self._report.date)} on"
        return {"description": description, "cell": cell, "row": self._anchored(self._row, earlier)}

    def merge(self) -> Parts:
        if self._edit.to_row_id in (None, self._edit.row_id):
            raise InputError("Choose another row to merge with.")
        if why := rules.why_not_one_row(self._row.findings, self._group(self._edit.to_row_id).findings):
            raise InputError(f"Those rows are {why}. If one was misread, fix its place first.")
        self._refuse_two_sizes(self._row.findings)
        return self._destination(f"Merged “{self._row.name}”", "with") | {"cell": self._anchored(self._row)}

    def rename(self) -> Parts:
        if not (name := self._edit.name):
            raise InputError("Give the row a name.")
        row, description = self._row, f"Renamed “{self._row.name}” to “{name}”"
        parts: Parts = {"description": description, "cell": self._anchored(row), "name": name}
        if rules.exclude_each_other(place := place_in(row.organ, name), rules.place_of(row.findings)):
            parts |= {
                "description": f"{description}, and placed it there",
                "organ": row.organ,
                "place": place,
            }
        return parts

    def place(self) -> Parts:
        row, words = self._row, self._edit.place
        organ = self._edit.organ or row.organ
        if not words and organ == row.organ:
            raise InputError("Give its place, or another organ.")
        place = typed_place(words, organ, rules.place_of(row.findings)) if words else None
        if words and place is None:
            raise InputError(f"Radline knows no such place under {profiles()[organ].title.lower()}.")
        where = ", ".join(filter(None, (organ if organ != row.organ else None, words)))
        description = f"Set the place of “{row.name}” to {where}"
        return {"description": description, "cell": self._anchored(row), "organ": organ, "place": place}

    def trend(self) -> Parts:
        change = self._edit.change
        description = (
            f"Set {self.cell_name} to {change}" if change else f"Removed the trend of {self.cell_name}"
        )
        return {"description": description, "cell": self.cell, "change": change}

    def retype(self) -> Parts:
        row, words = self._row, self._edit.name or ""
        words = words.lower() if words[1:].islower() else words
        if (read := typed_finding(words, row.organ)) is None:
            raise InputError(
                f"Radline knows no such finding under {profiles()[row.organ].title.lower()}. Give a noun,"
                " such as cyst or solid nodule. If it is in another organ, fix its place first."
            )
        if read.measurement or read.change or read.uncertain:
            raise InputError("Say only what it is. Its size, trend and certainty have tools of their own.")
        is_of_a_cell = self._edit.report_id is not None
        whose = self.cell_name if is_of_a_cell else f"“{row.name}”"
        return {
            "description": f"Set the type of {whose} to {words}",
            "cell": self.cell if is_of_a_cell else self._anchored(row),
            "name": words,
        }

    def certainty(self) -> Parts:
        if not (certainty := self._edit.certainty):
            raise InputError("Say whether it is definite or possible.")
        description = f"Marked {self.cell_name} as {certainty}"
        return {"description": description, "cell": self.cell, "uncertain": certainty == "possible"}

    def resected(self, today: datetime.date) -> Parts:
        row, date = self._row, self._edit.date
        seen_on = self._date_of((rules.last_seen(row.findings) or row.findings[-1]).report_id)
        if date is None or not seen_on <= date <= today:
            raise InputError(f"Give a day from {day(seen_on)}, when a report last describes it, to today.")
        description = f"Marked “{row.name}” as resected by {day(date)}"
        return {"description": description, "cell": self._anchored(row), "date": date}

    def not_resected(self) -> Parts:
        row = next(row for row in grid(self._timeline) if row.group.id == self._row.id)
        unsure = unsure_resections(self._timeline, {one.report_id: one.text for one in self._reports})
        if row.outcome != "resected" and all(group.id != row.group.id for group, _ in unsure):
            raise InputError("That row is not taken to be resected.")
        return {
            "description": f"Marked “{self._row.name}” as not resected",
            "cell": self._anchored(self._row),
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
            "description": f"Made the exam of {day(self._report.date)} a RECIST baseline",
            "cell": tuple(anchor for anchors in own for anchor in anchors if anchor.finding.size_mm),
        }

    def dismiss(self) -> Parts:
        if self._edit.row_id or self._edit.start is None:
            return {"description": f"Dismissed {self.cell_name}", "cell": self.cell}
        if (item := self._chosen_unplaced()) is None:
            raise NotFoundError("That report has no unplaced words with that start and end.")
        return {
            "description": f"Dismissed the words “{shortened(item.text)}” of {day(self._report.date)}",
            "cell": (self._words_of(item),),
            "is_unplaced": True,
        }

    def add(self) -> Parts:
        report, span = self._report, self._selection
        row = self._group(self._edit.to_row_id) if self._edit.to_row_id else None
        organ = row.organ if row else None
        known = [f for group in self._groups for f in group.findings if f.report_id == report.report_id]
        if (item := self._chosen_unplaced()) and not self._edit.name:
            finding, name = finding_of(report, item, known, self._edit.size_mm, organ)
        else:
            finding, name = finding_at(report, span, self._edit.name, self._edit.size_mm, organ), None
        if finding is None and row:  # such as "the lungs are clear", for one that has resolved
            finding = finding_at(report, span, row.findings[-1].type, self._edit.size_mm, organ)
        if finding is None:
            raise InputError("Those words name no finding that Radline knows; say what it is.")
        finding = with_change(finding, self._edit.change) if self._edit.change else finding
        self._refuse_two_sizes([finding])
        anchor = self._anchors.anchor_of(finding)
        is_extra = bool(self._anchors.best_matches(anchor, known))
        return self._destination(f"Added “{name or finding.type}” of {day(report.date)}") | {
            "cell": (anchor,),
            "is_extra": is_extra,
            "name": None if self._edit.to_row_id else name,
        }

    def add_advice(self) -> Parts:
        report, span = self._report, self._selection
        if not self._edit.test:
            raise InputError("Say which test is advised.")
        blank = Recommendation(
            report_id=report.report_id,
            text=report.text[span.start : span.end],
            evidence=(span,),
            kind="imaging",
            test="imaging",
            organ=organ_at(report, span, ""),
            method="person",
        )
        advice = as_edited(blank, self._edit, report.date)
        description = f"Added the advice “{advice_words(advice)}” of {day(report.date)}"
        return {"description": description, "cell": (self._words_of(advice),), "advice": advice}

    def change_advice(self) -> Parts:
        advice = as_edited(self._advice, self._edit, self._date_of(self._advice.report_id))
        if advice == self._advice:
            raise InputError("Give another test, interval, organ or strength.")
        if advice.method == IMPLIED:
            advice = advice.model_copy(update={"method": "person"})
        parts = self.judge_advice("Changed")
        return parts | {
            "description": f"{parts['description']} to “{advice_words(advice)}”",
            "advice": advice,
        }

    def judge_advice(self, verb: str) -> Parts:
        advice = self._advice
        stated = (*self._timeline.followups, *self._timeline.referrals)
        own = [advice] if advice.method == IMPLIED else with_repeats(advice, stated)
        return {
            "description": f"{verb} the advice “{advice_words(advice)}”"
            f" of {day(self._date_of(advice.report_id))}",
            "cell": tuple(self._words_of(one).model_copy(update={"advice": one}) for one in own),
        }

    @property
    def _advice(self) -> Recommendation:
        advice, known = self._edit.advice, [*self._timeline.followups, *self._timeline.referrals]
        if advice and advice.method == IMPLIED:
            known = implied_advice(follow_ups(Chart(self._timeline, self._reports)))
        if advice is None or advice not in known:
            raise NotFoundError("The timeline has no such advice.")
        return advice

    @property
    def _selection(self) -> Span:
        text, start, end = self._report.text, self._edit.start or 0, self._edit.end or 0
        words = text[start:end]
        if not start < end <= len(text) or not any(map(str.isalnum, words)) or len(words) > MAX_SENTENCE:
            raise InputError(f"Select its words in its report, {MAX_SENTENCE:,} characters at most.")
        return Span(start=end - len(words.lstrip()), end=start + len(words.rstrip()))

    def _words_of(self, said: Unplaced | Recommendation) -> Anchor:
        words = said.model_dump(include={"report_id", "text", "evidence"})
        return self._anchors.anchor_of(Finding(**words, type="", organ=said.organ or ""))

    def _date_of(self, report_id: str) -> datetime.date:
        return next(report.date for report in self._reports if report.report_id == report_id)

    def _chosen_unplaced(self) -> Unplaced | None:
        chosen = (self._report.report_id, self._edit.start, self._edit.end)
        return next((u for u in self._unplaced if (u.report_id, u.span.start, u.span.end) == chosen), None)

    def _refuse_two_sizes(self, coming: Iterable[Finding]) -> None:
        there = self._group(self._edit.to_row_id).findings if self._edit.to_row_id else ()
        if two := rules.two_sizes(there, coming):
            raise InputError(
                f"On {day(self._date_of(two.report_id))} that row already has {two.there_mm:g} mm,"
                f" against {two.coming_mm:g} mm here. Move, dismiss or resize one of them first."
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
