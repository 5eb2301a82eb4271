"""What a letter's template is given. It is all plain text, so a template can reach nothing else."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from radline.domain.dates import day
from radline.domain.documents import Details
from radline.domain.worklists import WorkItem
from radline.history.advice.tracking import follow_ups
from radline.history.chart import Chart
from radline.history.worklist.matching import follow_up_of
from radline.views.worklist import reason_apart

LISTS = ("advised", "calculated", "findings")
"""No list mixes the radiologist's advice with a guideline's arithmetic, so no loop can word them alike."""


def can_be_written_of(item: WorkItem) -> bool:
    """What could not be read is for a person to read first."""
    return item.kind not in ("report", "unplaced") and not item.is_handled


def letter_facts(
    chart: Chart, items: Sequence[WorkItem], sender: str, today: datetime.date
) -> dict[str, Any]:
    details = chart.timeline.details or Details()
    lists: dict[str, list[dict[str, object]]] = {name: [] for name in LISTS}
    tracked = follow_ups(chart)
    for item in items:
        exam, advice = chart.exam(item.report_id), follow_up_of(item, tracked)
        name = "calculated" if item.basis == "guideline" else "advised" if item.test else "findings"
        # Where the report gives no interval, the worklist assumes one. That is no date to put in a letter.
        due = (
            None
            if name == "findings" or (advice and advice.advice.days is None and not advice.urges)
            else item.due
        )
        lists[name].append(
            {
                "exam": chart.title(exam),
                "exam_date": day(exam.date),
                "ordered_by": _in_speaking_order(item.clinician),
                "lesion": item.lesion or "",
                "size": f"{item.size_mm:g} mm" if item.size_mm else "",
                "test": advice.tests if advice else "",
                "due": day(due) if due else "",
                "is_late": bool(due and due < today),
                "is_conditional": bool(advice and not advice.is_firm),
                "reason": reason_apart(item),
                "quote": " ".join(item.citation.quote.split()) if item.citation else "",
            }
        )
    carried = (details.exams.get(exam.report_id, {}) for exam in chart.exams)
    return {
        "today": day(today),
        "sender": sender,
        "patient_id": chart.timeline.patient_id,
        "name": _in_speaking_order(details.name),
        "birth_date": day(details.birth_date),
        "phone": details.phone,
        "clinician": _in_speaking_order(next((item.clinician for item in items if item.clinician), "")),
        "carried": defaultdict(str, (pair for own in carried for pair in own.items())),
        **lists,
    }


def _in_speaking_order(name: str) -> str:
    """Of "Lee, Ann". In "Ann Lee, MD" and "Lee, Ann, MD" the comma means something else."""
    family, *rest = (part.strip() for part in name.split(","))
    return f"{rest[0]} {family}".strip() if len(rest) == 1 and " " not in family else name
