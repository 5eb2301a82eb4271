"""Answers on what was stated besides a size: an SUV, a score, a diagnosis, and where a tube ends."""

import re
from collections.abc import Callable

from radline.agents.chat.rules import lookup
from radline.agents.chat.rules.asking import Asking, UnsureError, quoted, reply, said, unknown
from radline.domain.answers import Answer, Statement
from radline.domain.dates import day
from radline.domain.timelines import Pathology, Specimen
from radline.history.cells import Cell
from radline.history.chart import wording
from radline.history.grid import Row, capital
from radline.history.narrative import seen
from radline.history.remarks import lung_rads
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.text.tags import tag


def suv(asking: Asking) -> Answer:
    answer = _stated(asking, lambda cell: f"SUV {cell.suv:g}" if cell.suv else "", lambda cell: cell.suv or 0)
    return answer or lookup.quoted_value(asking, ["suv"], is_anyones=not asking.subject)


def score(asking: Asking) -> Answer:
    query = asking.query
    name = re.sub(r"\W", "", query.score or "")
    if query.form not in (None, "open") or query.ask:
        raise UnsureError(f"I can only tell what the {query.score} is")
    if name == "lungrads" and not asking.subject:
        found = lung_rads(asking.chart, asking.exams[:1] if query.moment == "first" else asking.exams)
        if found:
            return reply([said(f"{found.text} on {day(found.citation.date)}.", found.citation)])

    def words(cell: Cell) -> str:
        own = (s for f in cell.findings for s in f.scores if re.sub(r"\W", "", s.name.lower()) == name)
        return " and ".join(dict.fromkeys(f"{s.name} {s.value}" for s in own))

    is_of_an_exam = (query.moment or query.times) and not asking.subject
    return (not is_of_an_exam and _stated(asking, words)) or lookup.quoted_value(
        asking, [query.score or ""], is_anyones=True
    )


def _stated(
    asking: Asking, words: Callable[[Cell], str], height: Callable[[Cell], float] = lambda cell: 0
) -> Answer | None:
    moment = asking.query.moment
    rows = asking.rows if asking.subject.head or asking.subject.row_ids else asking.chart.rows
    stated = [(row, cells) for row in rows if (cells := [c for c in asking.cells(row) if words(c)])]
    stated.sort(key=lambda pair: (pair[1][-1].exam.date, max(map(height, pair[1]))), reverse=True)
    if moment == "peak" and stated:
        stated = [max(stated, key=lambda pair: max(map(height, pair[1])))]

    def told(row: Row, cells: list[Cell]) -> Statement:
        ends = {"first": cells[:1], "last": cells[-1:]}.get(moment or "", cells[:1] + cells[1:][-1:])
        chosen = [max(cells, key=height)] if moment == "peak" else ends
        return asking.about(row, ", ".join(f"{words(c)} on {day(c.exam.date)}" for c in chosen), *chosen)

    return reply(told(row, cells) for row, cells in stated) if stated else None


def pathology(asking: Asking) -> Answer:
    periods = [time.period for time in asking.query.times if time.period]
    reports = [r for r in asking.chart.timeline.pathology if all(p.holds(r.date) for p in periods)]
    found = [(report, one) for report in reversed(reports) for one in report.specimens if one.diagnosis]
    if not asking.chart.timeline.pathology:
        return _diagnosis_in_passing(asking)
    ids = {fit.row.group.id for fit in asking.fits if asking.subject and not fit.missing}
    found = [pair for pair in found if pair[1].group_id in ids] or [
        p for p in found if _may_be_meant(asking, p[1])
    ]
    if not found:
        return unknown("no pathology report is of that site")
    found = found[::-1] if asking.query.moment == "first" else found
    told = [_diagnosis(asking, report, specimen) for report, specimen in found]
    if asking.query.tense and asking.query.form == "yes/no":
        raise UnsureError("I can only quote the pathology", *told)
    return reply(told)


def _diagnosis_in_passing(asking: Asking) -> Answer:
    """The diagnosis as an imaging report mentions it, since a later request often gives the histology."""
    chart = asking.chart
    found = [
        c
        for c in chart.find(wording("diagnosis"), chart.exams)
        if not (wording("in-prospect").search(c.quote) or _is_only_favoured(c.quote))
    ]
    if found and not (
        asking.subject.words
        or (asking.subject.sites and not asking.subject.head)
        or (asking.query.form == "yes/no" and asking.query.tense)
    ):
        return reply([said("There is no pathology report."), *map(quoted, found[:2])])
    if asking.subject.stand_in == "it" or (asking.subject.head and asking.subject.head.value == "tumor"):
        found = found or list(chart.find(wording("histology"), chart.exams))
    if found:
        raise UnsureError("There is no pathology report", quoted(found[-1]))
    return unknown("there is no pathology report")


def _is_only_favoured(sentence: str) -> bool:
    """In "a mass, favor papillary carcinoma", the radiologist guesses."""
    named = wording("diagnosis").search(sentence)
    lead = tag(sentence, 0, named.start() if named else 0)
    return any(t.kind == "hedge" or t.is_a("favouring") for t in lead[-3:])


def _may_be_meant(asking: Asking, specimen: Specimen) -> bool:
    is_its_organ = asking.organ is None or specimen.organ == asking.organ
    return is_its_organ and not are_opposite(asking.subject.place.side, specimen.place.side)


def _diagnosis(asking: Asking, report: Pathology, specimen: Specimen) -> Statement:
    row = next((row.group.name for row in asking.chart.rows if row.group.id == specimen.group_id), None)
    what = ", ".join(filter(None, (row or specimen.organ, specimen.procedure))) or "pathology"
    return said(f'{capital(what)}, {day(report.date)}: "{specimen.diagnosis}".', *specimen.citations)


def tip(asking: Asking) -> Answer:
    asking.need_dates()
    told = []
    for row in asking.rows:
        if cells := [cell for cell in asking.cells(row) if cell.tip]:
            cell, last = cells[0 if asking.query.moment == "first" else -1], row.mentioned[-1]
            since = f"; {seen(last)}" if last is not cell else ""
            told.append(asking.about(row, f"tip {cell.tip} on {day(cell.exam.date)}{since}", cell, last))
    if not told:
        raise UnsureError("I found no position for it")
    return reply(told)


def position(asking: Asking) -> Answer:
    """By the report's word alone. Whether a tip lies well is for the reader to judge."""
    asking.need_dates()
    is_badly = asking.query.ask == "misplaced"
    cells = [(row, c) for row in asking.rows for c in asking.cells(row)[-1 if asking.is_now else 0 :]]
    wrong = [(row, cell) for row, cell in cells if cell.is_malpositioned]
    if wrong and (is_badly or len(wrong) == len(cells)):
        told = asking.as_seen(*wrong[-1])
        return reply([told, quoted(told.citations[0])], "yes" if is_badly else "no")
    well = [cited for _, cell in cells for cited in asking.chart.find_in(wording("well-placed"), cell)]
    if well and not (wrong or is_badly):
        return reply([asking.as_seen(*cells[-1]), quoted(well[-1])], "yes")
    cited = asking.chart.cite_cells(*(cell for _, cell in cells[-1:]))
    raise UnsureError("No report says whether it lies well there", *map(quoted, cited))
