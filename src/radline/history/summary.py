"""The paragraph for a clinic note, what matters most first, and the latest impression."""

import datetime
import re
from collections.abc import Iterator
from itertools import chain

from radline.domain.answers import Citation, Statement
from radline.history.attention import is_gone, is_nodule, is_quiet
from radline.history.chart import Chart
from radline.history.concern import is_serious
from radline.history.grid import Cell, Row, capital
from radline.history.narrative import (
    advice_statement,
    corrections_note,
    course,
    diagnosis,
    ending,
    organ_names,
    seen,
    unplaced_note,
)
from radline.history.overview import Overview
from radline.history.remarks import lung_rads, remarks

_FULLY_TOLD = 4
"""Nodules after these are only named, which keeps the summary to a paragraph."""
_MOST_NAMED = 6
_LEADING, _MOST_NEWS = 2, 14
"""Of the rows that are new or worse, those that are told in full, and those that are named."""
_FIRST_ITEM = re.compile(r"\b1[.)]\s{1,4}$")


def summary(overview: Overview, today: datetime.date | None = None) -> list[Statement]:
    chart = overview.chart
    statements = [
        *_findings(overview),
        *(
            Statement(text=f"The report of {exam.date} could not be read.", citations=(chart.cite(exam),))
            for exam in chart.exams
            if exam.status == "failed"
        ),
        *filter(None, [unplaced_note(chart)]),
    ]
    last, organs = chart.exams[-1], chart.timeline.organs
    where = f" ({organ_names(organs)})" if organs else ""
    nothing = Statement(
        text=f"No finding is reported{where} up to {last.date}.", citations=(chart.cite(last),)
    )
    pending = [advice_statement(chart, item, today) for item in overview.follow_ups if not item.outcome]
    note = corrections_note(chart.timeline)
    return [*(statements or [nothing]), *pending, *([Statement(text=note)] if note else [])]


def essentials(overview: Overview) -> list[Statement]:
    """The facts that no summary may omit, whoever writes it."""
    chart = overview.chart
    main = [row for row in overview.ranked if row.is_lesion and row not in overview.minor][:1]
    news = [row for row in overview.news if row.is_lesion or is_serious(row) or row.group.organ == "device"]
    rows = dict.fromkeys((*news, *main, *filter(diagnosis, chart.rows)))
    pending = [item for item in overview.follow_ups if item.is_firm and not item.outcome]
    return [*(course(chart, row) for row in rows), *(advice_statement(chart, item) for item in pending)]


def _findings(overview: Overview) -> list[Statement]:
    """News has sentences of its own only beside other organs: in the lung alone, the nodules lead."""
    chart = overview.chart
    is_lung_only = all(row.group.organ == "lung" for row in chart.rows)
    news = [] if is_lung_only else [row for row in overview.ranked if row in overview.news]
    unnamed = [row for row in news[_MOST_NEWS:] if row not in overview.nodules]
    told = {*news[:_MOST_NEWS], *unnamed}

    nodules = [row for row in overview.nodules if row.outcome != "resolved" and row not in told]
    pressing = [row for row in nodules if not is_quiet(chart, row)][: max(0, _FULLY_TOLD - len(news))]
    lesser = [row for row in nodules if row not in pressing and not is_gone(row)]
    told.update(pressing, lesser)

    rest = [row for row in (chart.rows if is_lung_only else overview.ranked) if row not in told]
    rest = [row for row in rest if row.outcome != "merged"]
    gone = [row for row in rest if is_gone(row) or row.outcome == "absent"]
    devices = [row for row in rest if row not in gone and row.group.organ == "device"]
    others = [row for row in rest if row not in gone and row not in devices]
    lesions = [row for row in others if row.group.organ != "lung" and _is_followed(overview, row)]
    others = [row for row in others if row not in lesions]
    if is_lung_only:
        others.sort(key=_recency, reverse=True)
        gone.sort(key=lambda row: not row.is_lesion)
    else:
        gone.sort(key=lambda row: (row.is_lesion, (row.denial or row.mentioned[-1]).exam.date), reverse=True)
    most = _MOST_NAMED // 2 if len(news) > _LEADING or lesions else _MOST_NAMED
    kind = "nodules" if is_lung_only else "lung nodules"
    return [
        *(_in_full(chart, row) for row in news[:_LEADING]),
        *_more_news(overview, news[_LEADING:_MOST_NEWS], unnamed),
        *(_in_full(chart, row) for row in pressing),
        *_category(chart),
        *_named(
            chart, f"Other {kind}" if len(lesser) < len({*overview.nodules} & told) else capital(kind), lesser
        ),
        *_named(chart, "Also followed" if told else "Followed", lesions, most if news else _MOST_NAMED),
        *_named(chart, "Other findings" if told or lesions else "Findings", others, most),
        *_named(chart, "Devices in place", [row for row in devices if row.outcome == "present"], _MOST_NAMED),
        *_named(
            chart, "Devices not mentioned since", [row for row in devices if row.outcome != "present"], most
        ),
        *_named(chart, "Gone", gone, _MOST_NAMED // 2),
    ]


def _is_followed(overview: Overview, row: Row) -> bool:
    return row not in overview.minor and (row.is_lesion or bool(row.measured) or is_serious(row))


def _recency(row: Row) -> tuple[datetime.date, bool]:
    return row.mentioned[-1].exam.date, row.mentioned[-1].change in ("worse", "new")


def _more_news(overview: Overview, rows: list[Row], unnamed: list[Row]) -> Iterator[Statement]:
    """A sentence for each kind of news and each day, such as "Worse on 2025-01-30: a, 10 to 21 mm; b"."""
    by_heading: dict[str, list[Row]] = {}
    for row in rows:
        last = row.mentioned[-1]
        word = last.word if last.state == overview.news[row] else overview.news[row]
        by_heading.setdefault(f"{capital(word)} on {last.exam.date}", []).append(row)
    for heading, own in by_heading.items():
        cells = [_step(row, overview.news[row]) for row in own]
        names = [
            ", ".join(filter(None, (row.group.name, _sizes(step))))
            for row, step in zip(own, cells, strict=True)
        ]
        citations = overview.chart.cite_cells(*chain.from_iterable(cells))
        yield Statement(text=f"{heading}: {'; '.join(names)}.", citations=citations)
    if unnamed:
        exams = dict.fromkeys(row.mentioned[-1].exam for row in unnamed)
        yield Statement(
            text=f"New or worse besides: {len(unnamed)} more.",
            citations=tuple(map(overview.chart.cite, exams)),
        )


def _step(row: Row, news: str) -> list[Cell]:
    """The last mention, after the size that it grew from."""
    last = row.mentioned[-1]
    return row.measured[-2:] if news == "worse" and row.measured[-1:] == [last] else [last]


def _sizes(cells: list[Cell]) -> str:
    return f"{cells[0].size_mm:g} to {cells[1].size}" if cells[1:] else cells[0].size


def _category(chart: Chart) -> list[Statement]:
    """A category holds only until the next chest CT."""
    found = lung_rads(chart, [exam for exam in chart.exams if chart.is_chest_ct(exam)][-1:])
    return (
        [Statement(text=f"{found.text} on {found.citation.date}.", citations=(found.citation,))]
        if found
        else []
    )


def _in_full(chart: Chart, row: Row) -> Statement:
    told, said = course(chart, row), list(remarks(chart, row))
    notes = f"; reported as {', '.join(remark.text for remark in said)}" if said else ""
    citations = dict.fromkeys((*told.citations, *(remark.citation for remark in said)))
    return Statement(text=f"{told.text[:-1]}{notes}.", citations=tuple(citations))


def _latest(row: Row) -> list[Cell]:
    """The last mention, after a remaining nodule's last size if that mention gives none."""
    last = row.mentioned[-1]
    return [last] if last.size or is_gone(row) or not is_nodule(row) else [*row.measured[-1:], last]


def _named(chart: Chart, heading: str, rows: list[Row], most: int | None = None) -> list[Statement]:
    names, citations = [], list[Citation]()
    for row in rows[:most]:
        end = ending(chart, row)
        cells = [] if end and not is_nodule(row) else _latest(row)
        after = [*filter(None, (end, diagnosis(row)))]
        names.append(", ".join([row.group.name, *map(seen, cells), *(one.text for one in after)]))
        citations += (*chart.cite_cells(*cells), *(citation for one in after for citation in one.citations))
    if more := len(rows) - len(names):
        names.append(f"and {more} more")
    text = f"{heading}: {'; '.join(names)}."
    return [Statement(text=text, citations=tuple(dict.fromkeys(citations)))] if rows else []


def latest_impression(chart: Chart) -> Citation | None:
    exam = chart.exams[-1]
    closing = [p for p in chart.passages(exam) if p.section in ("impression", "addendum")]
    if not closing:
        return None
    text, start, end = chart.texts[exam.report_id], closing[0].start, closing[-1].sentence.end
    start = item.start() if (item := _FIRST_ITEM.search(text, max(0, start - 8), start)) else start
    end += text.startswith(".", end)
    return Citation(report_id=exam.report_id, date=exam.date, start=start, end=end, quote=text[start:end])
