"""Puts a doubt as a question, and offers the corrections that would answer it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from radline.domain.corrections import Correction, Edit, Signature
from radline.domain.doubts import Dispute, Excerpt, Mentions, OpenDoubt, Option, Question
from radline.domain.errors import InputError
from radline.domain.findings import Finding, Grade, Recommendation, Unplaced
from radline.domain.reports import Report, Span
from radline.domain.timelines import Exam
from radline.history.cells import Cell
from radline.history.chart import Chart
from radline.history.corrections import rules
from radline.history.corrections.advice import advice_words, advisable_tests, distinct
from radline.history.corrections.anchors import Anchors
from radline.history.corrections.edits import as_correction
from radline.history.corrections.replay import REWORDED
from radline.history.corrections.selections import finding_of
from radline.history.grid import Row
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.linking.groups import is_focal, main_family
from radline.nlp.linking.slips import mirror_images
from radline.nlp.text.quantities import INTERVAL
from radline.nlp.text.tags import TRENDS, tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import whole_organ

_MOST_ROWS, _MOST_EARLIER, _MOST_LATER = 3, 3, 2


class Asker:
    def __init__(
        self, chart: Chart, reports: Sequence[Report], corrections: Sequence[Correction], signed: Signature
    ) -> None:
        self._chart, self._reports, self._corrections, self._signed = chart, reports, corrections, signed

    def question(self, doubt: OpenDoubt) -> Question:
        if doubt.number:
            return self._of_correction(doubt, self._corrections[doubt.number - 1])
        exam = self._chart.exam(doubt.report_id or "")
        if doubt.advice:
            return self._of_advice(doubt, exam, doubt.advice)
        if doubt.kind == "resection":
            return self._of_resection(doubt, exam)
        if not doubt.row_id:
            return self._of_words(doubt, exam)
        row, cell = next(
            own for own in self._chart.cells_in[exam.report_id] if own[0].group.id == doubt.row_id
        )
        return self._of_value(doubt, row, cell) if cell.disputes else self._of_link(doubt, row, cell)

    def _of_link(self, doubt: OpenDoubt, row: Row, cell: Cell) -> Question:
        own, is_first = _naming(doubt), cell is row.mentioned[0]
        rivals = [one for one in self._rivals(cell.findings[0], is_first) if one is not row]
        kind = "merge" if is_first and row.mentioned[1:] else "move"
        if images := is_first and mirror_images(row.group, self._chart.timeline):
            rivals = [*(one for one in self._chart.rows if one.group in images), *rivals]
            kind = "move"  # rows of opposite sides cannot be merged
        rows, joins = self._joins(rivals, cell.exam, kind=kind, **own)
        dismiss = self._offer("D", "Not a finding", kind="dismiss", **own)
        if is_first:
            text = f"Is “{row.group.name}” a finding of its own?"
            options = [*self._offer("Y", "Yes, its own", kind="confirm", **own), *joins, *dismiss]
        else:
            text = f"Is this the same “{row.group.name}” as before?"
            options = self._offer("Y", "Yes, the same", kind="confirm", **own)
            if self._stands_elsewhere(row, cell):  # so taking it out of this row hides nothing
                options += [*self._offer("N", "No, it speaks only of others", kind="dismiss", **own), *joins]
            else:
                options += self._offer("N", "No, another finding", kind="move", **own)
                if cell is not row.mentioned[-1]:
                    options += self._offer("S", "No, nor are the later ones", kind="split", **own)
                options += [*joins, *dismiss]
        return Question(
            text=text,
            reason=doubt.reason,
            report=self._excerpt(cell.exam, doubt.evidence, _reading(cell)),
            rows=[*self._own_row(row, cell), *rows],
            options=options,
        )

    def _of_resection(self, doubt: OpenDoubt, exam: Exam) -> Question:
        row = next(row for row in self._chart.rows if row.group.id == doubt.row_id)
        last = row.mentioned[-_MOST_EARLIER:]
        left_out = len(row.mentioned) - len(last)
        return Question(
            text=f"Was “{row.group.name}” resected?",
            reason=doubt.reason,
            report=self._excerpt(exam, doubt.evidence),
            rows=[Mentions(name=row.group.name, earlier=map(self._quoted, last), left_out=left_out)],
            options=[
                *self._offer("Y", "Yes, resected", kind="resected", row_id=doubt.row_id, date=exam.date),
                *self._offer("N", "No, not resected", kind="not-resected", row_id=doubt.row_id),
            ],
        )

    def _rivals(self, finding: Finding, of_any_kind: bool = False) -> list[Row]:
        """The rows that it could belong to: of its kind first, then in its place, then the latest seen."""
        exam, fits = self._chart.exam(finding.report_id), {}
        for row in self._chart.rows:
            theirs = row.group.findings
            before = [one.exam.date for one in row.mentioned if one.exam.date <= exam.date]
            is_of_its_organ = whole_organ(finding.organ) == row.group.organ
            is_elsewhere = are_opposite(finding.place.side, rules.place_of(theirs).side) or not (
                is_of_its_organ or finding.is_organ_guessed or finding.is_placeless
            )
            if not before or is_elsewhere or any(_are_the_same_words(finding, one) for one in theirs):
                continue
            is_kin = main_family(finding) in map(main_family, theirs)
            is_near = not rules.exclude_each_other(finding.place, rules.place_of(theirs))
            if is_kin or (
                is_near and ((of_any_kind and is_of_its_organ) or (row.is_lesion and is_focal(finding)))
            ):
                is_free = all(one.report_id != exam.report_id for one in theirs)
                fits[row] = is_kin, is_of_its_organ, is_near, is_free, before[-1]
        return sorted(fits, key=fits.__getitem__, reverse=True)

    def _joins(self, rivals: list[Row], exam: Exam, **fields: Any) -> tuple[list[Mentions], list[Option]]:
        """The first few that would take it, and a numbered option for each."""
        rows, options = list[Mentions](), list[Option]()
        for row in rivals:
            key = str(len(options) + 1)
            if offered := self._offer(key, f"It is “{row.group.name}”", to_row_id=row.group.id, **fields):
                options += offered
                earlier = [one for one in row.mentioned if one.exam.date <= exam.date]
                rows.append(self._mentions(row, earlier[-2:], key=key))
            if len(options) == _MOST_ROWS:
                break
        return rows, options

    def _stands_elsewhere(self, row: Row, cell: Cell) -> bool:
        others = self._chart.cells_in[cell.exam.report_id]
        theirs = [finding for other, own in others if other is not row for finding in own.findings]
        return all(f.plural and any(_are_the_same_words(f, one) for one in theirs) for f in cell.findings)

    def _of_value(self, doubt: OpenDoubt, row: Row, cell: Cell) -> Question:
        own, disputes = _naming(doubt), _disputes(g for finding in cell.findings for g in finding.grades)
        label = _sides_with_the_model(disputes) + (", and it is in the right row" if cell.is_doubtful else "")
        options = self._offer("1", label, kind="confirm", **own)
        for one in disputes:
            # A place is set for the whole row, which one sentence is no ground for.
            if (fix := _as_the_rules_read(one)) and (fix["kind"] != "place" or len(row.mentioned) == 1):
                label = "Not a finding" if one.of == "presence" else f"The rules: {one.rules}"
                options += self._offer(str(len(options) + 1), label, **own, **fix)
        if all(one.of != "presence" for one in disputes):
            options += self._offer("D", "Not a finding", kind="dismiss", **own)
        values, link = " and ".join(dict.fromkeys(one.of for one in disputes)), cell.findings[0].link
        return Question(
            text=f"Does this report state “{row.group.name}”?"
            if values == "presence"
            else f"Which is right about the {values} of “{row.group.name}”?",
            reason=link.reason if link and cell.is_doubtful else "a model and the rules read it differently",
            report=self._excerpt(cell.exam, doubt.evidence, _reading(cell)),
            rows=self._own_row(row, cell),
            disputes=disputes,
            options=options,
        )

    def _of_advice(self, doubt: OpenDoubt, exam: Exam, advice: Recommendation) -> Question:
        disputes, fields = (
            _disputes(advice.grades),
            {"test": "test", "interval": "interval", "certainty": "strength"},
        )
        options = self._offer("1", _sides_with_the_model(disputes), kind="confirm-advice", advice=advice)
        if theirs := {fields[one.of]: one.rules for one in disputes if one.of in fields}:
            label = f"The rules: {', '.join(theirs.values())}"
            options += self._offer("2", label, kind="change-advice", advice=advice, **theirs)
        return Question(
            text=f"Does this report advise “{doubt.about}”?",
            reason="a model and the rules read it differently",
            report=self._excerpt(exam, doubt.evidence),
            disputes=disputes,
            options=[*options, *self._offer("D", "Not advice", kind="dismiss-advice", advice=advice)],
        )

    def _of_words(self, doubt: OpenDoubt, exam: Exam) -> Question:
        item = next(one for one in self._chart.unplaced[exam.report_id] if one.evidence == doubt.evidence)
        own = {"report_id": exam.report_id, "start": item.span.start, "end": item.span.end}
        dismiss, rows = self._offer("N", "No, dismiss them", kind="dismiss", **own), list[Mentions]()
        if item.may_be == "advice":
            text = "Do these words advise a test or a referral that the timeline lacks?"
            finding = self._offer("F", "They are a finding", kind="add", **own)
            options, known = [*self._as_advice(item, own), *dismiss, *finding], self._advice_in(exam)
        else:
            text = "Do these words hold a finding that the timeline lacks?"
            options = [*self._offer("Y", "Yes, a new row", kind="add", **own), *dismiss]
            report = next(one for one in self._reports if one.report_id == exam.report_id)
            if read := finding_of(report, item, (), None, None)[0]:
                rows, joins = self._joins(self._rivals(read), exam, kind="add", **own)
                options += joins
            known = [one for one in self._findings_near(item) if one.name not in {row.name for row in rows}]
        return Question(
            text=text,
            reason=doubt.reason,
            report=self._excerpt(exam, doubt.evidence),
            rows=[*rows, *known[:_MOST_ROWS]],
            options=options,
        )

    def _as_advice(self, item: Unplaced, own: dict[str, Any]) -> list[Option]:
        options, tests, found = list[Option](), _tests_named(item.text), INTERVAL.search(item.text.casefold())
        for number, test in enumerate(tests, 1):
            advice = {"kind": "add-advice", "test": test, "organ": item.organ, **own}
            key = str(number) if tests[1:] else "Y"
            timed = found and self._offer(key, f"Yes: {test} in {found[0]}", interval=found[0], **advice)
            options += timed or self._offer(key, f"Yes: {test}", **advice)
        return options

    def _advice_in(self, exam: Exam) -> list[Mentions]:
        own = self._chart.advice.get(exam.report_id, ())
        return [
            Mentions(name=advice_words(one), earlier=[self._sentence(exam, one.evidence[0])])
            for one in distinct(own)
        ]

    def _findings_near(self, item: Unplaced) -> list[Mentions]:
        """What was read in its sentence or of its organ, the nearest first."""
        cells = self._chart.cells_in[item.report_id]
        return [
            Mentions(name=row.group.name, earlier=[self._quoted(cell)])
            for row, cell in sorted(
                cells, key=lambda own: abs(own[1].findings[0].span.start - item.span.start)
            )
            if item.organ in (row.group.organ, None) or any(f.span.overlap(item.span) for f in cell.findings)
        ]

    def _of_correction(self, doubt: OpenDoubt, correction: Correction) -> Question:
        anchor, report = correction.cell[-1] if correction.cell else None, None
        if anchor and anchor.finding.report_id in self._chart.texts:
            now = Anchors(self._reports).relocated(anchor)
            report = self._excerpt(
                self._chart.exam(anchor.finding.report_id), now.finding.evidence if now else ()
            )
        logged = next(one for one in self._chart.timeline.corrections if one.number == doubt.number)
        more = f", and the {len(logged.dependents)} that rest on it" if logged.dependents else ""
        if holds := doubt.reason == REWORDED:
            keys = [("Y", "Yes, it holds", "recheck"), ("N", f"No, undo it{more}", "undo")]
        else:
            keys = [("1", f"Undo it{more}", "undo")]
        return Question(
            text="Does this correction still hold?" if holds else "Should this correction be undone?",
            about=f"{doubt.about}, by {correction.signed.by}",
            reason=doubt.reason.removesuffix("."),
            report=report,
            was=anchor and anchor.finding.text,
            options=[Option(key=key, label=label, act=act, number=doubt.number) for key, label, act in keys],
        )

    def _offer(self, key: str, label: str, /, **fields: Any) -> list[Option]:
        """Nothing, if the correction would be refused."""
        with suppress(InputError, ValueError):
            edit = Edit(**fields)
            as_correction(edit, self._chart.timeline, self._reports, self._signed)
            return [Option(key=key, label=label, edit=edit)]
        return []

    def _own_row(self, row: Row, cell: Cell) -> list[Mentions]:
        at, cells = row.mentioned.index(cell), row.mentioned
        if not cells[1:]:
            return []
        return [self._mentions(row, cells[:at][-_MOST_EARLIER:], cells[at + 1 :][:_MOST_LATER])]

    def _mentions(
        self, row: Row, earlier: Sequence[Cell], later: Sequence[Cell] = (), key: str | None = None
    ) -> Mentions:
        return Mentions(
            name=row.group.name,
            key=key,
            earlier=map(self._quoted, earlier),
            later=map(self._quoted, later),
            left_out=len(row.mentioned) - len(earlier) - len(later) - (key is None),
        )

    def _quoted(self, cell: Cell) -> Excerpt:
        return self._sentence(cell.exam, (cell.measured or cell.findings[0]).span, _reading(cell))

    def _sentence(self, exam: Exam, span: Span, reading: str = "") -> Excerpt:
        around = [s for s in self._chart.sentences(exam) if s.start < span.end and span.start < s.end]
        start, end = min([span.start, *(s.start for s in around)]), max([span.end, *(s.end for s in around)])
        whole = self._excerpt(exam, [span], reading)
        return whole.model_copy(update={"text": whole.text[start:end], "start": start})

    def _excerpt(self, exam: Exam, evidence: Iterable[Span], reading: str = "") -> Excerpt:
        apart: list[Span] = []
        for span in sorted(evidence, key=lambda span: span.start):
            if apart and span.start <= apart[-1].end:
                apart[-1] = Span(start=apart[-1].start, end=max(span.end, apart[-1].end))
            else:
                apart.append(span)
        text = self._chart.texts[exam.report_id]
        return Excerpt(
            report_id=exam.report_id,
            date=exam.date,
            exam=exam.exam,
            reading=reading,
            text=text,
            evidence=apart,
        )


def _naming(doubt: OpenDoubt) -> dict[str, Any]:
    return {"row_id": doubt.row_id, "report_id": doubt.report_id}


def _reading(cell: Cell) -> str:
    return ", ".join(filter(None, (cell.size, cell.word if cell.word != "present" else "")))


def _are_the_same_words(one: Finding, other: Finding) -> bool:
    return (one.report_id, one.span) == (other.report_id, other.span)


def _disputes(grades: Iterable[Grade]) -> list[Dispute]:
    both = dict.fromkeys((one.of, *one.readings) for one in grades if one.grade == "disputed")
    return [Dispute(of=of, model=model, rules=ours) for of, model, ours in both]


def _sides_with_the_model(disputes: Sequence[Dispute]) -> str:
    return f"The model: {', '.join(one.model for one in disputes)}"


def _as_the_rules_read(dispute: Dispute) -> dict[str, Any] | None:
    """The fields of the edit that sets their value."""
    ours = dispute.rules
    if dispute.of == "size":
        return {"kind": "resize", "size_mm": float(ours.removesuffix(" mm"))}
    fixes: dict[str, dict[str, Any]] = {
        "presence": {"kind": "dismiss"},
        "trend": {"kind": "trend", "change": ours if ours in TRENDS else None},
        "type": {"kind": "type", "name": ours},
        "certainty": {"kind": "certainty", "certainty": "possible" if ours == "possible" else "definite"},
        "organ": {"kind": "place", "organ": ours},
        "side": {"kind": "place", "place": ours},
        "place": {"kind": "place", "place": ours},
    }
    return fixes.get(dispute.of)


def _tests_named(words: str) -> list[str]:
    """Or else each kind of test, as no narrower name is known."""
    kinds, tags = dict.fromkeys(advisable_tests().values()), tag(words, words=vocabulary("advice"))
    named = [one.value for kind in kinds for one in tags.of(kind)]
    return list(dict.fromkeys(named or kinds))[:_MOST_ROWS]
