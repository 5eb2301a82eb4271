"""What a letter's template is given. It is all plain text, so a template can reach nothing else."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from radline.domain.dates import day
from radline.domain.documents import Details
from radline.domain.findings import Recommendation
from radline.domain.worklists import Callee, WorkItem
from radline.history.advice.followups import FollowUp
from radline.history.advice.tracking import follow_ups
from radline.history.chart import Chart
from radline.history.worklist.matching import follow_up_of
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import vocabulary
from radline.nlp.words.profiles import profiles
from radline.views.letters.names import as_addressed
from radline.views.worklist import reason_apart

LISTS = ("advised", "corrected", "calculated", "findings", "booked")
"""No list mixes the radiologist's advice with a person's or a guideline's, so no loop can word them alike."""
_GAP = "_" * 16


def can_be_written_of(item: WorkItem) -> bool:
    """What could not be read is for a person to read first."""
    return item.kind not in ("report", "unplaced") and (not item.is_handled or item.status == "scheduled")


def letter_facts(
    chart: Chart,
    items: Sequence[WorkItem],
    callee: Callee,
    sender: str,
    site_phone: str,
    today: datetime.date,
) -> dict[str, Any]:
    details = chart.timeline.details or Details()
    lists: dict[str, list[dict[str, object]]] = {name: [] for name in LISTS}
    tracked = follow_ups(chart)
    for item in items:
        advice = follow_up_of(item, tracked)
        facts = _item_facts(chart, item, advice, today)
        if not item.is_handled:
            lists[_list_of(item, advice)].append(facts)
        # New evidence reopens an item, and cancels no appointment.
        if item.status == "scheduled" or (facts["appointment"] and not facts["is_past"]):
            lists["booked"].append(facts)
    _mark_repeats(lists)
    carried = (details.exams.get(exam.report_id, {}) for exam in chart.exams)
    clinician = next((item.clinician for item in items if item.clinician), "")
    return {
        "today": day(today),
        "sender": sender,
        "site_phone": site_phone.strip() or _GAP,
        "patient_id": chart.timeline.patient_id,
        "name": as_addressed(details.name),
        "birth_date": day(details.birth_date),
        "phone": "" if callee.is_wrong_number else callee.phone,
        "clinician": as_addressed(clinician, is_clinician=True),
        "carried": defaultdict(str, (pair for own in carried for pair in own.items())),
        **lists,
    }


def _mark_repeats(lists: dict[str, list[dict[str, object]]]) -> None:
    """One sentence may advise two tests, or be the ground of advice and of a finding."""
    quoted = set()
    for own in lists.values():
        order = [(facts["exam_date"], facts["quote"]) for facts in own]
        own.sort(key=lambda facts: order.index((facts["exam_date"], facts["quote"])))
        for facts in own:
            facts.setdefault("is_quoted_above", (facts["exam_date"], facts["quote"]) in quoted)
            quoted.add((facts["exam_date"], facts["quote"]))


def _list_of(item: WorkItem, advice: FollowUp | None) -> str:
    if advice and advice.is_corrected:
        return "corrected"
    return "calculated" if item.basis == "guideline" else "advised" if item.test else "findings"


def _item_facts(
    chart: Chart, item: WorkItem, advice: FollowUp | None, today: datetime.date
) -> dict[str, object]:
    exam = chart.exam(item.report_id)
    # Where the report gives no interval, the worklist assumes one. That is no date to put in a letter.
    due = None if advice and advice.advice.days is None and not advice.urges else item.due
    appointment = item.action.date if item.action and item.action.kind == "scheduled" else None
    return {
        "exam": chart.title(exam),
        "exam_date": day(exam.date),
        "author": "pathologist" if advice and advice.is_of_pathology else "radiologist",
        "ordered_by": as_addressed(item.clinician, is_clinician=True),
        "organ": profiles()[item.organ].title.lower() if item.organ else "",
        "lesion": item.lesion or "",
        "size": f"{item.size_mm:g} mm" if item.size_mm else "",
        "test": _tests(advice) if advice else "",
        "test_name": _tests(advice, with_intervals=False) if advice else "",
        "due": (advice.due_words if advice else day(due)) if due else "",
        "is_late": bool(due and due < today),
        "is_conditional": bool(advice and not advice.is_firm),
        "appointment": day(appointment) if appointment else "",
        "is_past": bool(appointment and appointment < today),
        "reason": reason_apart(item),
        "quote": " ".join(item.citation.quote.split()) if item.citation else "",
    }


def _tests(item: FollowUp, with_intervals: bool = True) -> str:
    """Such as "referral (urology)". A person's change may no longer be what the report's words say."""
    whom = "" if item.is_corrected or item.guideline else _specialty(item.advice)
    names = dict.fromkeys(n for one in (item, *item.others) for n in (one.act, *one.advice.alternatives))
    tests = item.tests if with_intervals else " or ".join(names)
    return tests.replace("referral", f"referral ({whom})" if whom else "referral")


def _specialty(advice: Recommendation) -> str:
    """One that stands beside the word for a referral, and is not another organ's."""
    words = tag(advice.text, words=vocabulary("advice"))
    asking = words.among("referral", "visit")
    beside = (one for word in asking for one in (*words.after(word, 2), *words.before(word, 0)))
    own = (one for one in beside if one.kind == "specialty" and one.value in (advice.organ, "any"))
    clinics = (one for one in asking if one.kind == "referral" and one.text.endswith(" clinic"))
    named = (advice.text[one.start : one.end] for one in [*own] or clinics)
    return ", ".join(dict.fromkeys(name if len(name) <= 3 else name.lower() for name in named))
