"""What the rules share while they answer one query."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from radline.domain.answers import Answer, Citation, Statement, Verdict
from radline.domain.dates import day
from radline.domain.timelines import Exam
from radline.history.cells import Cell
from radline.history.grid import Row, capital
from radline.history.narrative import course, seen
from radline.history.questions.kinds import AKIN
from radline.history.questions.mentions import Mention, Sentences
from radline.history.questions.query import NAMING, UNNAMED, Query, Subject
from radline.history.questions.spelling import uses
from radline.history.questions.subjects import Fit, best, fits, unmet_picks
from radline.history.questions.times import span_of
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.places import read_place
from radline.nlp.text.tags import tag
from radline.tools.history import HistoryTools

_MOST_ROWS = 3
MOST_DATES, _MOST_SIZES = 4, 6
MORE = "There is more on the timeline."
HELP = (
    "You can ask whether a finding is or was there, its size, side or trend, when it appeared or resolved,"
    " where a tube ends, what a biopsy showed, what is new, what was advised,"
    " which scans or operations there were,"
    " what a guideline or RECIST gives, or for a summary."
)
_LONGEST_QUOTE = 300
_SHORT_ANSWER = 380


class UnsureError(Exception):
    """The rules cannot give a verdict. `told` is what they can show instead."""

    def __init__(self, why: str, *told: Statement) -> None:
        super().__init__(why)
        self.why, self.told = why, told


def unread(words: Iterable[str]) -> UnsureError:
    if typed := [word for word in words if word != UNNAMED]:
        return UnsureError(f"I did not understand {listed(typed)}")
    return UnsureError("I cannot tell which finding is meant; name it")


def listed(words: Iterable[str]) -> str:
    return ", ".join(f"“{word}”" for word in dict.fromkeys(words))


class Asking:
    def __init__(self, tools: HistoryTools, sentences: Sentences, query: Query) -> None:
        self.tools, self.chart, self.sentences = tools, tools.chart, sentences
        self.query, self.subject = query, query.subject
        self.span = span_of(self.chart, query.times)
        self.named: list[Row] = []
        """The rows that statements were made about."""
        self.left_out: list[str] = []
        """The words that the answer does not take into account, and must name."""
        self._ids = {exam.report_id for exam in self.span.exams}

    def of(self, subject: Subject) -> "Asking":
        """The same question, of another subject alone."""
        return Asking(
            self.tools, self.sentences, replace(self.query, subject=subject, alternative=None, quality=None)
        )

    @cached_property
    def fits(self) -> list[Fit]:
        """Every row that the subject could mean."""
        subject = self.subject
        if not subject and subject.stand_in != "anything":
            return [fit for fit in fits(self.chart, subject) if fit.row.is_lesion]
        return fits(self.chart, subject)

    @cached_property
    def exact(self) -> list[Row]:
        """Every row that is all that the subject says."""
        is_lung = self.subject.is_of_the_lung
        return [
            f.row
            for f in self.fits
            if f.is_exact and (f.row.group.organ == "lung" or not is_lung or self.subject.row_ids)
        ]

    @cached_property
    def rows(self) -> list[Row]:
        """The row that is meant, or the few that nothing tells apart."""
        return self.rows_for(self.subject, self.fits)

    def rows_for(self, subject: Subject, found: list[Fit]) -> list[Row]:
        is_sized = self.query.form == "amount" or bool(self.query.factor or self.query.rival)
        whole = [fit for fit in found if fit.kind >= AKIN and not fit.missing]
        is_at_an_end = self.query.moment in ("first", "last") and self.query.times
        exams = self.exams_at(self.query.moment) if is_at_an_end else self.span.exams
        chosen = best(whole or found, exams, is_sized)
        if not chosen or chosen[0].kind < AKIN:
            raise UnsureError(
                f"I found no finding that is “{subject.text}”"
                if subject
                else "I cannot tell which finding is meant"
            )
        if missing := [w for w in chosen[0].missing if not self._is_harmless(subject, w, chosen[0], found)]:
            raise unread(missing)
        self.left_out += chosen[0].missing
        if not subject.row_ids and (unmet := unmet_picks(self.chart, subject, chosen[0].row)):
            raise UnsureError(f"No finding that fits is described as “{unmet[0]}”")
        rows = [fit.row for fit in chosen if len(fit.missing) <= len(chosen[0].missing)]
        if all(are_opposite(subject.place.side, read_place(tag(row.group.name)).side) for row in rows):
            raise UnsureError("Its row is named for the other side", course(self.chart, rows[0]))
        is_unnamed = not (subject or subject.picks or subject.size_mm or subject.seen_in or subject.epithets)
        is_of_a_finding = subject.stand_in or self.query.ask or is_sized or self.query.quality
        if is_unnamed and (found[1:] or not is_of_a_finding):  # only a lone lesion needs no name
            raise unread([UNNAMED])
        if len(rows) > _MOST_ROWS or (rows[1:] and not subject):
            raise UnsureError(
                "Several findings fit; name one", *(self.as_seen(r, r.mentioned[-1]) for r in rows)
            )
        return rows

    def _is_harmless(self, subject: Subject, word: str, fit: Fit, found: list[Fit]) -> bool:
        """Whether an unmatched word can be passed over, as "TB" in "the TB effusion" if one row fits."""
        if word.isdigit():
            return False
        head = subject.head
        is_an_attribute = head is not None and 0 <= subject.text.find(word) < head.start
        is_alone = not any(
            other.kind >= fit.kind and other.score > fit.score - 2 for other in found if other is not fit
        )
        texts = (self.chart.texts[cell.exam.report_id] for cell in fit.row.mentioned)
        is_anothers = any(t.kind in NAMING for t in tag(word)) or any(
            uses(row.group.name, word) for row in self.chart.rows
        )
        is_open = head is not None and self.query.form in ("amount", "date", "place", "which")
        is_borne_out = is_an_attribute and any(uses(text, word) for text in texts)
        together = self.sentences.having([word, head.text]) if head and is_an_attribute else []
        own = {cell.exam.report_id for cell in fit.row.mentioned}
        is_told_with_it = any(m.state == "asserted" and m.exam.report_id in own for m in together)
        if is_told_with_it and all(t.kind == "finding" for t in tag(word) if t.kind in NAMING):
            return is_alone  # "diverticulitis with abscess"
        return is_alone and not is_anothers and (is_open or is_borne_out)

    @cached_property
    def organ(self) -> str | None:
        """None when the question is about the whole patient."""
        subject = self.subject
        if subject.row_ids and self.fits:
            return self.fits[0].row.group.organ
        return "lung" if subject.is_of_the_lung else subject.organ

    @cached_property
    def exams(self) -> list[Exam]:
        """Those that the question means, and that may show what it asks about."""
        rows = self.exact or [fit.row for fit in self.fits if fit.kind >= AKIN and not fit.missing]
        seen_on = {cell.exam.report_id for row in rows for cell in row.mentioned}
        return [
            exam
            for exam in self.span.exams
            if not self.organ or exam.covers is None or self.organ in exam.covers or exam.report_id in seen_on
        ]

    def exams_at(self, moment: str | None) -> list[Exam]:
        return {"first": self.exams[:1], "last": self.exams[-1:]}.get(moment or "", self.exams)

    @cached_property
    def mentions(self) -> list[Mention]:
        return self.sentences.about(self.subject)

    @property
    def is_now(self) -> bool:
        query = self.query
        return query.is_now or (query.tense == "present" and not query.moment and not self.span.relation)

    @property
    def is_of_any(self) -> bool:
        """One of several is enough, as in "has either nodule grown?"."""
        is_of_all = self.query.ask == "stable"  # "is the disease stable?"
        return self.subject.article in ("any", "a") or (self.subject.stand_in == "anything" and not is_of_all)

    def holds(self, exam: Exam) -> bool:
        return exam.report_id in self._ids

    def cells(self, row: Row) -> list[Cell]:
        """The row's mentions in the exams that the question means."""
        return [cell for cell in row.mentioned if self.holds(cell.exam)]

    def need_dates(self, is_telling: bool = False) -> None:
        """An answer that `is_telling` gives its own dates, so it can stand without an event's date."""
        is_loose = is_telling and all(
            t.relation in ("at", "after", "since", "during") for t in self.query.times
        )
        if self.span.undated and not (is_loose and not any(t.step for t in self.query.times)):
            raise UnsureError("I could not date " + listed(self.span.undated))

    def about(self, row: Row, text: str, *cells: Cell) -> Statement:
        self.named.append(row)
        return Statement(text=f"{capital(row.group.name)}: {text}.", citations=self.chart.cite_cells(*cells))

    def as_seen(self, row: Row, *cells: Cell) -> Statement:
        """A statement of what these cells say, oldest first and without repeats."""
        shown = [cell for cell in row.spoken.values() if any(cell is one for one in cells)]
        return self.about(row, ", ".join(map(seen, shown)), *shown)

    def agreed(self, judged: list[tuple[bool, Statement]]) -> Answer:
        """The verdict on the rows that fit. Where they differ, one is enough only if any was asked about."""
        told = [statement for is_so, statement in judged if is_so]
        if told and len(told) < len(judged) and not self.is_of_any:
            raise UnsureError("The findings that fit differ", *(statement for _, statement in judged))
        return reply(told or [statement for _, statement in judged], "yes" if told else "no")


def said(text: str, *citations: Citation) -> Statement:
    return Statement(text=text, citations=citations)


def in_quotes(citation: Citation) -> str:
    return f'"{" ".join(citation.quote.split())[:_LONGEST_QUOTE]}"'


def quoted(citation: Citation) -> Statement:
    return said(f"The report of {day(citation.date)} says: {in_quotes(citation)}", citation)


def reply(statements: Iterable[Statement], verdict: Verdict | None = None) -> Answer:
    """The first statement, and as many more as keep it short."""
    text, citations = {"yes": "Yes.", "no": "No."}.get(verdict or "", ""), list[Citation]()
    for number, statement in enumerate(statements):
        dates = {citation.date for citation in (*citations, *statement.citations)}
        longer = f"{text} {statement.text}"
        is_crowded = len(dates) > MOST_DATES or len(set(re.findall(r"[\d.]+ mm", longer))) > _MOST_SIZES
        if number and (is_crowded or len(longer) > _SHORT_ANSWER):
            text += f" {MORE}"
            break
        text, citations = longer.strip(), [*citations, *statement.citations]
    return Answer(
        answer=text, verdict=verdict, citations=tuple(sorted(set(citations), key=lambda c: (c.date, c.start)))
    )


def in_full(statements: Iterable[Statement], verdict: Verdict | None = None) -> Answer:
    """All of them, where one that was left out could be the one that matters."""
    told = list(statements)
    cited = (citation for statement in told for citation in statement.citations)
    return reply([said(" ".join(statement.text for statement in told), *cited)], verdict)


def at_most(statements: list[Statement], most: int) -> list[Statement]:
    return [*statements[:most], said(MORE)] if statements[most:] else statements


def each_of(statements: list[Statement]) -> Answer:
    """An answer with every statement. If they are too many it is unsure, lest it drop the one meant."""
    if (answer := reply(statements)).answer.endswith(MORE):
        raise UnsureError("Several findings fit; name one", *statements)
    return answer


def unknown(why: str, *citations: Citation) -> Answer:
    return Answer(answer=f"The reports don't say: {why}.", verdict="unknown", citations=citations)
