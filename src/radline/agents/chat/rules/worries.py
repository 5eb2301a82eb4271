"""Adds what the worklist holds to be of high risk to an answer on cancer that would not name it."""

from radline.agents.chat.rules.asking import HELP, Asking, at_most, in_full, quoted, said
from radline.domain.answers import Answer, Statement
from radline.history.cancer import known_cancer
from radline.history.grid import Row, capital
from radline.history.questions.subjects import fits
from radline.history.remarks import remarks
from radline.history.sightings import latest
from radline.history.worklist.attention import high_risk

_MOST_TOLD = 4
_CANCERS = ("tumor", "metastasis")


def with_worries(asking: Asking, answer: Answer) -> Answer:
    """A "no" to "anything suspicious?" does not stand against them."""
    query, subject = asking.query, asking.subject
    is_of_any = query.ask in ("suspicious", "malignant") and not subject.is_definite
    is_of_cancer = query.ask in ("suspicious", "malignant", "benign") or (
        query.ask is None and query.form == "yes/no" and _names_a_cancer(asking)
    )
    answer = _with_known_cancer(asking, answer)
    is_open = answer.verdict in ("not_understood", "unknown") or (answer.verdict == "no" and is_of_any)
    if not (is_of_cancer and is_open and (rows := _worrying(asking))):
        return answer
    told = at_most([_worry(asking, row) for row in rows], _MOST_TOLD)
    if answer.verdict == "no":
        opening = said(answer.answer.removeprefix("No. "), *answer.citations)
    elif answer.answer.endswith(HELP) or is_of_any:  # its own quotes are only the closest
        opening = said(answer.answer.partition(". ")[0].rstrip(".") + ".")
    else:
        opening = said(answer.answer, *answer.citations)
    first = said(f"Of concern: {told[0].text}", *told[0].citations)
    return in_full(
        [opening, first, *told[1:]], "unknown" if answer.verdict == "unknown" else "not_understood"
    )


def _with_known_cancer(asking: Asking, answer: Answer) -> Answer:
    """That the last scan shows none is no answer to "any cancer?", of one who has had it."""
    query, chart = asking.query, asking.chart
    is_asked = asking.subject.text == "tumor" and (query.form, query.ask) == ("yes/no", None)
    if not is_asked or asking.subject.is_definite or query.times or query.is_now or answer.verdict == "yes":
        return answer
    if not (known := known_cancer(chart, chart.exams[-1])):
        return answer
    denials = answer.citations[-1:] if answer.verdict == "no" else ()
    told = [said("A report names a cancer."), *map(quoted, (known, *denials))]
    return in_full(told, "not_understood")


def _names_a_cancer(asking: Asking) -> bool:
    return any(
        one and one.head and one.head.value in _CANCERS for one in (asking.subject, asking.query.quality)
    )


def _worrying(asking: Asking) -> list[Row]:
    """Those that the question may mean, the last to be reported first. Any kind of lesion may be a cancer."""
    subject, chart = asking.subject, asking.chart
    rows = [row for row in high_risk(chart, asking.tools.follow_ups) if asking.cells(row)]
    if subject.row_ids or (subject.head and subject.head.value not in _CANCERS):
        rows = [row for row in rows if row in asking.exact]
    elif subject.sites or subject.place.sites:
        place = subject.without([word for head in subject.heads for word in head.text.split()])
        there = {fit.row for fit in fits(chart, place)}
        rows = [row for row in rows if row in there]
    return sorted(rows, key=lambda row: row.mentioned[-1].exam.date, reverse=True)


def _worry(asking: Asking, row: Row) -> Statement:
    chart, cell = asking.chart, asking.cells(row)[-1]
    stated = [r for r in remarks(chart, row) if r.weight and r.citation.date <= cell.exam.date]
    growing = latest(chart, row).growing if cell is row.mentioned[-1] else None
    notes = ", ".join(filter(None, (cell.size, *(r.text for r in stated), growing)))
    own = chart.cite_cells(cell)[0]
    words = quoted(next(iter(asking.sentences.of(cell)), own))
    text = f"{capital(row.group.name)}{f' ({notes})' if notes else ''}. {words.text}."
    return said(text, *words.citations, *(r.citation for r in stated))
