"""What was known of a patient before an image was taken: for its model, and for whoever reads its draft."""

import datetime
from collections.abc import Iterator
from functools import cached_property

from radline.domain.dates import day
from radline.domain.images import IMAGE_NAMES, Compared, Comparison, ImageKind, ImageReading, Recalled
from radline.domain.reports import Citation
from radline.domain.timelines import Exam, Timeline
from radline.history.cells import Cell
from radline.history.chart import as_of
from radline.history.grid import Row, capital, grid, is_gone
from radline.imaging.labels.flags import flags, kinds_of
from radline.models.masking import masked_fields
from radline.nlp.layout.exams import lies_in, modality
from radline.nlp.words.profiles import profiles

_FOR_A_MODEL = {"patient_id", "reports", "groups", "followups", "referrals", "unplaced", "organs"}


class Earlier:
    """A report of the image's own day is left out, since it may be of this very image."""

    def __init__(self, timeline: Timeline, kind: ImageKind, date: datetime.date) -> None:
        self._kind, self._date = kind, date
        self._timeline = as_of(timeline, max(date, datetime.date(1, 1, 2)) - datetime.timedelta(days=1))

    def timeline(self) -> Timeline:
        """For a model: with no personal details, and no later report's denial."""
        fields = self._timeline.model_dump(mode="json", include=_FOR_A_MODEL)
        known = {exam.report_id for exam in self._timeline.reports}
        for group in fields["groups"]:
            for name in ("absent", "not_imaged"):
                group[name] = [words for words in group[name] if words["report_id"] in known]
        is_prose = ("text", "quote", "name", "exam").__contains__
        return Timeline.model_validate(masked_fields(fields, self._timeline.details, is_prose))

    def prior_findings(self) -> str | None:
        if self._last_alike is None or self._last_alike.status == "failed":
            return None
        return " ".join(
            f"{capital(row.group.name)}."
            for row in self._rows
            if any(cell.exam is self._last_alike and cell.change != "resolved" for cell in row.mentioned)
        )

    def comparison(self, reading: ImageReading) -> Comparison:
        flagged = flags(reading, self._kind)

        def matches(row: Row) -> tuple[str, ...]:
            own = kinds_of(row.group, self._kind)
            return tuple(name for name, kinds in flagged.items() if kinds & own)

        standing = {row: matches(row) for row in self._rows if not _has_ended(row)}
        told = {name for names in standing.values() for name in names}
        # What was reported gone matters again once a model flags its like.
        ended = {row: matches(row) for row in self._rows if _has_ended(row)}
        rows = standing | {row: names for row, names in ended.items() if not told.issuperset(names)}
        told.update(*ended.values())
        lesions = sorted((row for row in standing if row.is_lesion), key=lambda row: -(_size_mm(row) or 0))
        return Comparison(
            before=self._date,
            findings=tuple(Compared(**dict(_reported(row)), flagged=names) for row, names in rows.items()),
            only_flagged=tuple(name for name in flagged if name not in told),
            checklist=tuple(map(_measured, lesions)),
            notes=tuple(self._notes()),
        )

    @cached_property
    def _rows(self) -> list[Row]:
        """Those in view, the last mentioned first."""
        rows = filter(self._is_in_view, grid(self._timeline))
        return sorted(rows, key=lambda row: row.mentioned[-1].exam.date, reverse=True)

    def _is_in_view(self, row: Row) -> bool:
        exams, profile = [cell.exam for cell in row.mentioned], profiles()[row.group.organ]
        if any(self._is_alike(exam) and set(exam.regions) == {"chest"} for exam in exams):
            return True  # as an adrenal nodule is, at the edge of a chest CT
        if not profile.is_scattered:
            return "chest" in profile.regions
        where = lies_in(row.group.name) - {"spine"} or {part for exam in exams for part in exam.regions}
        return not where or "chest" in where

    def _is_alike(self, exam: Exam) -> bool:
        return "chest" in exam.regions and modality(exam.exam) == IMAGE_NAMES[self._kind]

    @cached_property
    def _last_alike(self) -> Exam | None:
        return next(filter(self._is_alike, reversed(self._timeline.reports)), None)

    def _notes(self) -> Iterator[str]:
        timeline, name = self._timeline, f"chest {IMAGE_NAMES[self._kind]}"
        if not timeline.reports:
            yield "There is no earlier report."
        elif self._last_alike:
            yield f"The last {name} to be reported was on {day(self._last_alike.date)}."
        else:
            yield f"No earlier report is titled as a {name}."
        if timeline.organs:
            yield f"The timeline follows only: {', '.join(timeline.organs)}."
        unsure = {item.report_id for item in timeline.unplaced if item.may_be == "lesion"}
        unread = (e.date for e in timeline.reports if e.status == "failed" or e.report_id in unsure)
        if days := ", ".join(map(day, dict.fromkeys(unread))):
            yield f"A lesion may be missing here, since not all was understood in the reports of {days}."


def _has_ended(row: Row) -> bool:
    """A denial ends an effusion. It does not end a lesion, which the denying exam may have been blind to."""
    return is_gone(row) or (row.outcome == "absent" and not row.is_lesion)


def _sized(row: Row) -> Cell | None:
    return next((cell for cell in reversed(row.mentioned) if cell.size_mm is not None), None)


def _size_mm(row: Row) -> float | None:
    return cell.size_mm if (cell := _sized(row)) else None


def _reported(row: Row) -> Recalled:
    last = row.mentioned[-1]
    how = f" as {last.word}" if last.word in ("possible", "resolved", "resected", "removed") else ""
    return _recalled(row, f"reported{how} on {day(last.exam.date)}", last)


def _measured(row: Row) -> Recalled:
    last = row.mentioned[-1]
    if (sized := _sized(row)) is None:
        return _recalled(row, f"reported on {day(last.exam.date)}, and never measured", last)
    axis = " in short axis" if sized.short_axis_mm == sized.size_mm else ""
    by = f" by {how}" if (how := modality(sized.exam.exam)) != "other" else ""
    again = "" if sized is last else f"; last reported on {day(last.exam.date)}"
    return _recalled(row, f"{sized.size}{axis}{by} on {day(sized.exam.date)}{again}", sized, last)


def _recalled(row: Row, words: str, *cells: Cell) -> Recalled:
    if row.outcome == "absent" and row.denial:
        words, cells = f"{words}; denied on {day(row.denial.exam.date)}", (*cells, row.denial)
    elif row.outcome == "not mentioned":
        words += "; not mentioned since"
    elif is_gone(row) and row.outcome != row.mentioned[-1].word:
        words += f"; since {row.outcome}"
    if by := next(filter(None, (cell.corrected_by for cell in cells)), None):
        words += f" (corrected by {by})"
    return Recalled(
        group_id=row.group.id,
        finding=capital(row.group.name),
        reported=words,
        date=row.mentioned[-1].exam.date,
        size_mm=_size_mm(row),
        citations=tuple(dict.fromkeys(map(_citation, cells))),
    )


def _citation(cell: Cell) -> Citation:
    words = cell.absence or cell.measured or cell.findings[0]
    span = words.evidence[0]
    return Citation(
        report_id=words.report_id, date=cell.exam.date, start=span.start, end=span.end, quote=words.text
    )
