"""Answers on what a guideline gives. That is Radline's arithmetic, and is never put as a report's word."""

from radline.agents.chat.rules.asking import Asking, UnsureError, reply, said
from radline.domain.answers import Answer, Statement
from radline.domain.guidelines import Assessment
from radline.history.guidelines.telling import assessment_statement


def assessed(asking: Asking) -> Answer:
    """What it gives, whether it asks for a test, or whether the report's advice agrees with it."""
    query, subject = asking.query, asking.subject
    asking.need_dates()
    if subject.words or query.ask not in (None, "advice", "needed", "pending", "agrees", "told"):
        raise UnsureError("I can only tell what a guideline gives, and whether the advice agrees")
    rows = asking.rows if subject.head or subject.row_ids else []
    organ = rows[0].group.organ if rows else asking.organ
    exams = {exam.report_id for exam in asking.exams_at("first" if query.moment == "first" else None)}
    found = [a for a in asking.chart.timeline.assessments if a.agreement and a.report_id in exams]
    found = [a for a in found if organ in (None, a.organ)]
    if not (meant := [a for a in found if query.guideline in ("any", a.guideline)]):
        raise UnsureError("Radline worked out no such assessment", *(_told(asking, a) for a in found[-1:]))
    latest = [a for a in meant if a.report_id == meant[-1].report_id]
    ids = {row.group.id for row in rows}
    if not (own := [a for a in latest if not ids or a.group_id in ids]):
        raise UnsureError("The guideline goes by another finding", _told(asking, latest[0]))
    if query.form != "yes/no":
        return reply(_told(asking, one) for one in own)
    if query.ask == "agrees":
        return asking.agreed([(one.agreement == "agrees", _told(asking, one)) for one in own])
    if query.ask is None or query.times or query.months or any(one.optional for one in own):
        raise UnsureError("I can only tell what the guideline gives", *(_told(asking, one) for one in own))
    return asking.agreed([(bool(one.months or one.work_up), _told(asking, one)) for one in own])


def _told(asking: Asking, assessment: Assessment) -> Statement:
    rows = [row for row in asking.chart.rows if row.group.id == assessment.group_id]
    asking.named += rows
    told, about = (
        assessment_statement(asking.chart, assessment),
        "".join(f", for the {r.group.name}" for r in rows),
    )
    return said(f"Worked out by Radline{about}. {told.text}", *told.citations)
