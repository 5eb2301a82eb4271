"""Timelines made to order, so that a view's test does not depend on how sentences are read."""

import datetime

from radline import Report
from radline.domain.answers import Citation, Statement
from radline.domain.findings import Finding, Link, Unplaced
from radline.domain.reports import Span
from radline.domain.timelines import Absence, Exam, Group, Timeline
from radline.history.chart import Chart

DENIED = "denied"


def exam(date, title="CT CHEST ABDOMEN PELVIS", **fields):
    return {"date": date, "exam": title, **fields}


def row(name, organ, concept, *cells, **fields):
    """A cell is None, DENIED or a finding's fields, where `says` is its sentence."""
    return name, organ, concept, cells, fields


def unread(number, words, may_be=None, organ=None):
    """Words of the report with this number that were not understood."""
    return number - 1, words, {"may_be": may_be, "organ": organ, "reason": "made"}


def said(text, number=1, date="2020-01-01"):
    return Statement(
        text=text, citations=[Citation(report_id=f"R{number}", date=date, start=0, end=1, quote=text)]
    )


def made(exams, *rows, unplaced=(), **fields):
    """A chart with a sentence in each report for each of its cells."""
    if isinstance(exams, int):
        exams = [exam(datetime.date(2020, 1, 1) + datetime.timedelta(91 * n)) for n in range(exams)]
    texts, groups = ["FINDINGS: " for _ in exams], []

    def quote(at, words):
        span = Span(start=len(texts[at]), end=len(texts[at]) + len(words))
        texts[at] += f"{words}. "
        return {"report_id": f"R{at + 1}", "text": words, "evidence": [span]}

    for name, organ, concept, cells, more in rows:
        findings, absent = [], []
        for at, cell in enumerate(cells):
            if cell == DENIED:
                absent.append(Absence(**quote(at, f"No {name}")))
            elif cell is not None:
                own = {"type": concept, "organ": organ, "concepts": [concept], "link": Link(reason="made")}
                if size := cell.get("size_mm"):
                    own["measurement"] = {"axes_mm": [size]}
                findings.append(Finding(**quote(at, cell.get("says", name.capitalize())), **own | cell))
        groups.append(
            Group(id=f"g{len(groups)}", name=name, organ=organ, findings=findings, absent=absent, **more)
        )
    fields["unplaced"] = [Unplaced(**quote(at, words), **more) for at, words, more in unplaced]
    columns = [Exam(report_id=f"R{n}", **one) for n, one in enumerate(exams, 1)]
    return Chart(
        Timeline(patient_id="P1", reports=columns, groups=groups, **fields), _reports(columns, texts)
    )


def reports_of(chart):
    return _reports(chart.exams, chart.texts.values())


def _reports(exams, texts):
    return [
        Report(patient_id="P1", report_id=one.report_id, date=one.date, exam=one.exam, text=text)
        for one, text in zip(exams, texts, strict=True)
    ]


def crowd():
    """Sixty rows: forty cysts, nineteen stable nodules, and last of all one new lesion."""
    same = {"size_mm": 8, "change": "stable"}
    return [
        *(row(f"renal cyst {n}", "kidney", "cyst", same, same) for n in range(40)),
        *(row(f"lung nodule {n}", "lung", "nodule", same, same) for n in range(19)),
        row("frontal lesion", "brain", "lesion", None, {"size_mm": 6, "change": "new"}),
    ]
