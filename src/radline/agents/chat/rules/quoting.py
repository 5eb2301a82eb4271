"""Answers an open question in the reports' own words: what an exam showed, what a thing is, and why."""

from radline.agents.chat.rules.asking import Asking, UnsureError, in_quotes, quoted, reply, said, unread
from radline.agents.chat.rules.treatments import operations
from radline.domain.answers import Answer, Citation
from radline.domain.timelines import Exam
from radline.history.chart import wording
from radline.history.overview import Overview
from radline.history.questions.kinds import AKIN
from radline.history.questions.mentions import overlap
from radline.history.questions.spelling import uses
from radline.nlp.text.tags import tag


def told(asking: Asking) -> Answer:
    query = asking.query
    asking.need_dates(is_telling=bool(asking.subject))
    if query.quality is not None and not asking.subject:
        raise unread([query.quality.text])
    exams = asking.exams_at(query.moment)
    if not asking.subject:
        if len({exam.date for exam in exams}) > 1 or (query.ask == "cause" and not query.topics):
            raise UnsureError("I cannot tell which exam is meant")
        return shown(asking, *exams)
    found = [cited for cited in _on_the_subject(asking) if asking.chart.exam(cited.report_id) in exams]
    if query.ask == "cause":
        found = [cited for cited in found if wording("cause").search(cited.quote)]
    if query.quality is not None and "there" in query.signs:  # "what did the thyroid FNAB show?"
        found = [cited for cited in found if uses(cited.quote, query.quality.text)]
    is_a_test = query.quality is not None or not asking.named
    if found and is_a_test and all(_only_asks(asking, cited) for cited in found):
        raise UnsureError("A report only asks for it", quoted(found[-1]))
    if not found:
        raise UnsureError("I found no sentence that says")
    # A report's last word on a thing is its conclusion.
    last = list({cited.date: cited for cited in found}.values())
    return reply(map(quoted, dict.fromkeys([last[0], *reversed(last)])))


def _only_asks(asking: Asking, cited: Citation) -> bool:
    """It advises the test, or names it and gives no result."""
    is_of_a_result = "there" in asking.query.signs and not asking.subject.tags
    is_empty = is_of_a_result and not tag(cited.quote).among("finding", "normal", "negation", "size")
    return is_empty or wording("in-prospect").search(cited.quote) is not None


def treatment(asking: Asking) -> Answer:
    """The sentences that tell of an operation or the like. Given a finding, only its own."""
    rows = asking.rows if asking.subject.head or asking.subject.row_ids else []
    asking.named += rows
    found = asking.chart.find(wording("treated"), asking.exams)
    done = [
        c for c in found if not (wording("in-prospect").search(c.quote) or wording("not-yet").search(c.quote))
    ]
    own = [cited for row in rows for cell in row.mentioned for cited in asking.sentences.of(cell)]
    ended = {
        c.report_id for row in rows if (o := row.group.outcome) and o.resected for c in o.resected.citations
    }
    if not rows:
        done = sorted({*done, *operations(asking), *_therapies(asking)}, key=lambda c: (c.date, c.start))
    if meant := [
        cited
        for cited in done
        if not rows or cited.report_id in ended or any(overlap(cited, one) for one in own)
    ]:
        return reply(map(quoted, meant))
    raise UnsureError("No sentence on it tells of a treatment", *map(quoted, done[:2]))


def _therapies(asking: Asking) -> list[Citation]:
    is_of_any = not any(uses(asking.query.text, word) for word in ("op", "operation", "surgery"))
    return [*asking.chart.find(wording("cancer-treatment"), asking.exams)] if is_of_any else []


def shown(asking: Asking, *exams: Exam) -> Answer:
    """The conclusions of one day's exams."""
    found = [cited for exam in exams for cited in _conclusion(asking, exam)]
    return reply([*map(quoted, found[:1]), *(said(in_quotes(cited), cited) for cited in found[1:])])


def _conclusion(asking: Asking, exam: Exam) -> list[Citation]:
    """A report that has none may be cut short, so its sentences of most concern come first."""
    chart = asking.chart
    own = [p for p in chart.passages(exam) if p.section in ("impression", "addendum")]
    if own:
        return [chart.cite(exam, p.start, p.sentence.end) for p in own]
    overview = Overview(chart)
    rank = {
        row: at for at, row in enumerate(sorted(overview.ranked, key=lambda row: row not in overview.news))
    }
    return sorted(
        chart.statements(exam),
        key=lambda cited: min(map(rank.__getitem__, asking.sentences.rows_of(cited)), default=len(rank)),
    )


def _on_the_subject(asking: Asking) -> list[Citation]:
    """The sentences of its rows, or else those that have its words."""
    subject = asking.subject
    if any(fit.kind >= AKIN and not fit.missing for fit in asking.fits):
        rows = asking.rows if subject.head or subject.row_ids or subject.stand_in == "one" else asking.exact
        asking.named += rows
        found = [cited for row in rows for cell in row.mentioned for cited in asking.sentences.of(cell)]
    else:
        found = [mention.citation for mention in asking.mentions]
    worded = (mention.citation for mention in asking.sentences.naming(subject))
    return sorted(found or worded, key=lambda cited: (cited.date, cited.start))
